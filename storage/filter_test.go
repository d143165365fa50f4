package storage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

func parseFilters(t *testing.T, text string) []storage.Filter {
	t.Helper()
	filters, err := storage.ParseFilters(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return filters
}

func stored(t *testing.T, text string) []storage.Filter {
	filters := parseFilters(t, text)
	for i := range filters {
		filters[i].Stored = true
	}
	return filters
}

func TestNamedParametersAreTheFiltersRawValues(t *testing.T) {
	for text, want := range map[string][]uint32{
		"blosc":                               {0, 0, 0, 0, 5, 1, 1},
		"blosc:level=9":                       {0, 0, 0, 0, 9, 1, 1},
		"Blosc:zstd, clevel = 1, shuffle=BIT": {0, 0, 0, 0, 1, 2, 5},
		"blosc2 codec=zlib block=4096":        {0, 4096, 0, 0, 5, 1, 4},
		"blosc:9":                             {9},
		"bitshuffle":                          {0, 2},
		"bitshuffle:zstd":                     {0, 3, 3},
		"bitshuffle:codec=none":               {0, 0},
		"zfp":                                 {5, 0, 0, 0, 0, 0},
		"zfp:accuracy=0.01":                   {3, 0, 1202590843, 1065646817, 0, 0},
		"zfp:accuracy=1e+30":                  nil,
		"zfp:rate=0.8e+1":                     {1, 0, 0, 1075838976, 0, 0},
		"zfp:precision=20":                    {2, 0, 20, 0, 0, 0},
		"zfp:rate=8:precision=3":              nil,
		"zfp:accuracy=nan":                    nil,
		"zfp:0.01":                            nil,
		"scaleoffset":                         {2, 0},
		"scaleoffset:digits=2":                {0, 2},
		"zstd:level=-1":                       {1<<32 - 1},
		"gzip:level=9":                        {9},
		"szip:ec:block=8":                     {4, 8},
		"lz4:block=65536":                     {65536},
		"blosc:level=10":                      nil,
		"blosc:level":                         nil,
		"blosc:level=1:level=2":               nil,
		"blosc:speed=1":                       nil,
		"blosc:1:level=2":                     nil,
		"lzf:level=1":                         nil,
		"gzip,4":                              nil,
		"9":                                   nil,
		"level=1":                             nil,
	} {
		got, err := storage.ParseFilters(text)
		if want == nil {
			if err == nil {
				t.Errorf("%q gives %v, want an error", text, got)
			}
			continue
		}
		if err != nil || len(got) != 1 || !slices.Equal(got[0].Params, want) {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
			continue
		}
		printed := storage.FormatFilters(got)
		if again := parseFilters(t, printed); !slices.Equal(again[0].Params, want) {
			t.Errorf("%q is printed as %q, which reads as %v", text, printed, again)
		}
	}
	if got := parseFilters(t, "blosc,shuffle"); len(got) != 2 {
		t.Errorf("the filter shuffle is taken for blosc's parameter: %v", got)
	}
}

// The stored values are those that the real filters wrote.
func TestRecreate(t *testing.T) {
	const lossless = "shuffle,gzip:4"
	for text, want := range map[string]string{
		"bitshuffle:0:3:2:0:2":                         "bitshuffle:codec=lz4",
		"bitshuffle:0:4:4:0:3:5":                       "bitshuffle:codec=zstd:level=5",
		"bitshuffle:0:3:4":                             "bitshuffle:codec=none",
		"blosc:2:2:4:16384":                            "blosc:codec=blosclz:level=5:shuffle=byte",
		"blosc2:1:0:4:16384:7:2:5:2:64:64":             "blosc2:codec=zstd:level=7:shuffle=bit",
		"shuffle,lzf:4:261:16384":                      "shuffle,lzf",
		"szip:169:8":                                   "szip:32:8",
		"zfp:268456208:91252346:4026532854:2281701379": "zfp:reversible",
		"zfp:268456208:91252346:4026532854:2167406595": lossless,
		"scaleoffset:2:0:4096:0:4,gzip:1":              "scaleoffset:bits=0,gzip:1",
		"scaleoffset:2:7:4096:0:4":                     lossless,
		"scaleoffset:0:2:4096:1:4,fletcher32":          lossless + ",fletcher32",
		"nbit:8:1:4096:1:4:0:32:0":                     "nbit",
		"nbit:8:0:4096:1:4:0:17:0":                     lossless,
		"sz:1:2":                                       lossless,
		"40000":                                        "40000",
	} {
		got, notice, err := storage.Recreate(stored(t, text))
		if err != nil || storage.FormatFilters(got) != want || (notice != "") != strings.HasPrefix(want, lossless) {
			t.Errorf("%s gives %v, %q, %v; want %s", text, got, notice, err, want)
		}
		if again, _, _ := storage.Recreate(got); storage.FormatFilters(again) != want {
			t.Errorf("%s is converted twice, to %v", text, again)
		}
	}
	for _, text := range []string{"40000:1:2", "bitshuffle:0"} {
		if _, _, err := storage.Recreate(stored(t, text)); !says(err, "bitshuffle, blosc, blosc2") {
			t.Errorf("%s gives %v, want the known filters", text, err)
		}
	}
	if got, _, _ := storage.Recreate(parseFilters(t, "zfp:rate=8")); storage.FormatFilters(got) != "zfp:rate=8" {
		t.Errorf("a lossy filter that the user named becomes %v", got)
	}
}

func TestFilterWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"blosc:9":              "ignores",
		"lzf:9":                "ignores",
		"bitshuffle:0:2:9":     "ignores",
		"bitshuffle:1024":      "nothing is compressed",
		"zfp:accuracy=0.1":     "lossy",
		"scaleoffset:digits=2": "lossy",
		"nbit":                 "no ordinary type",
		"shuffle,gzip,blosc:0:0:0:0:9,blosc2:block=8,bitshuffle:zstd,zfp,scaleoffset,zstd,40000:1": "",
	} {
		got := strings.Join(storage.FilterWarnings(parseFilters(t, text)), "\n")
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s warns %q, want %q", text, got, want)
		}
	}
	if got := storage.FilterWarnings(stored(t, "blosc:2:2:4:16384")); got != nil {
		t.Errorf("a file's own values warn %q", got)
	}
}

func TestCheckFilters(t *testing.T) {
	for _, c := range []struct {
		filters, element string
		chunk            []int64
		want             string
	}{
		{"shuffle,zfp", "f4", []int64{1, 4, 4, 4, 4}, ""},
		{"zfp", "f4", []int64{4, 4, 4, 4, 4}, "one to four axes"},
		{"zfp", "f4", []int64{1, 1}, "one to four axes"},
		{"zfp", "f4", []int64{65537, 2, 2}, "none longer than 65536"},
		{"zfp", "i2", []int64{8}, "4 or 8 bytes"},
		{"zfp:3", "f4", []int64{8}, "raw values"},
		{"zfp:268456208:91252346:4026532854:2281701379", "f4", []int64{8}, "raw values"},
		{"gzip,zfp", "f4", []int64{8}, "put it first"},
		{"shuffle,scaleoffset:digits=1", "f4", []int64{8}, "put it first"},
		{"scaleoffset", "f4", []int64{8}, "digits=N"},
		{"scaleoffset:digits=1", "i4", []int64{8}, "bits=N"},
		{"bitshuffle:2", "f4", []int64{8}, "multiple of 8"},
		{"bzip2:10", "f4", []int64{8}, "level=1..9"},
	} {
		element, _ := storage.ParseType(c.element)
		d := storage.Dataset{Type: element, Chunk: c.chunk, Filters: parseFilters(t, c.filters)}
		if err := d.CheckFilters(); !says(err, c.want) {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

func TestAPipelineIsTheSameAfterItsText(t *testing.T) {
	for text, want := range map[string]string{
		"none":                 "none",
		"shuffle:4,gzip:12":    "shuffle,gzip:12",
		"bitshuffle:0:3:2:0:2": "bitshuffle:codec=lz4",
		"szip:169:8":           "szip:32:8",
		"77:1":                 "77:1",
		"40000:1:2":            "40000:1:2",
		"zfp:268456208:91252346:4026532854:2281701379": "zfp:reversible",
	} {
		var inFile, loaded storage.Pipeline
		if err := inFile.UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
		for i := range inFile {
			inFile[i].Stored = true
		}
		saved, _ := inFile.MarshalText()
		err := loaded.UnmarshalText(saved)
		if err != nil || string(saved) != want || fmt.Sprintf("%#v", loaded) != fmt.Sprintf("%#v", inFile.Created()) {
			t.Errorf("%s is saved as %s, want %s, and loaded as %#v, %v", text, saved, want, loaded, err)
		}
		if !loaded.Equal(inFile) || loaded.Equal(parseFilters(t, "shuffle,gzip:1")) {
			t.Errorf("%s is not equal to just itself", text)
		}
	}
}
