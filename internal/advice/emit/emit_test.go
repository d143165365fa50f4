package emit

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// advised returns a record in which each piece of advice is four times as fast as the current layout.
func advised(file, dataset string, advice ...record.Candidate) *record.Record {
	tuning := new(record.Tuning)
	tuning.Subject = record.Subject{
		File: file, Name: dataset, Shape: []int64{100, 200}, Type: "float32", Layout: storage.Layout{Chunk: []int64{1, 200}},
		CacheBytes: 1 << 20, CacheSlots: 521, Library: hdf5,
	}
	tuning.Patterns = []record.Pattern{{Op: record.Read, Weight: 1}}
	tuning.Candidates = []record.Candidate{{Role: record.Current, Trials: []record.Trial{{Scale: 4, Whole: true}}}}
	for _, c := range advice {
		c.Trials = []record.Trial{{Scale: 1, Whole: true}}
		tuning.Candidates = append(tuning.Candidates, c)
	}
	phase := record.Phase{Op: record.Read, Observations: []record.Observation{{Seconds: 1, Bytes: 1}}}
	return &record.Record{Section: tuning, Cases: []record.Case{{Workers: 1, Phases: []record.Phase{phase}}}}
}

var largerCache = record.Candidate{Role: record.NoRewrite, CacheBytes: 8 << 20, CacheSlots: 1009}

func newLayout(filters string) record.Candidate {
	layout := storage.Layout{Chunk: []int64{50, 4}, Filters: presenttest.Pipeline(filters)}
	return record.Candidate{Role: record.Rechunk, Layout: layout, CacheBytes: 1 << 20, CacheSlots: 521, DefaultCache: true}
}

func says(t *testing.T, rec *record.Record, form string, wants ...string) {
	t.Helper()
	snippet := Snippet(rec, form)
	for _, want := range wants {
		if !strings.Contains(snippet, want) {
			t.Errorf("%s lacks %q:\n%s", form, want, snippet)
		}
	}
}

func TestEveryFormHasTheCacheAndTheLayout(t *testing.T) {
	rec := advised("in/data.h5", "/v", largerCache, newLayout("shuffle,gzip:3"))
	wants := map[string][]string{
		"rechunk":        {"Only your program", "rechunk in/data.h5 data.rechunked.h5 --dataset /v --chunk 50,4 --filter shuffle,gzip:3\n"},
		"h5py":           {`"r", rdcc_nbytes=8388608, rdcc_nslots=1009`, `chunks=(50, 4), shuffle=True, compression="gzip", compression_opts=3`},
		"netcdf4":        {"size=max(size, 8388608), nelems=max(slots, 1009)", "chunksizes=(50, 4), shuffle=True, zlib=True, complevel=3"},
		"xarray":         {"set_chunk_cache(size=max(size, 8388608)", "encoding={name: layout}"},
		"c":              {"(dapl, 1009, 8388608,", "{50, 4});\nH5Pset_shuffle(dcpl);\nH5Pset_deflate(dcpl, 3);"},
		"pytables":       {"chunk_cache_size=8388608, chunk_cache_nelmts=1009", `chunkshape=(50,4), filters=tables.Filters(complevel=3`},
		"pandas":         {"chunk_cache_size=8388608", "pandas cannot set the chunk", `complevel=3, complib="zlib"`},
		"netcdf-c":       {"(ncid, varid, 8388608, 1009,", "{50, 4});\nnc_def_var_deflate(ncid, varid, 1, 1, 3);"},
		"fortran":        {"(dapl, 1009_size_t, 8388608_size_t,", ":: 4, 50]", "h5pset_deflate_f(dcpl, 3,"},
		"netcdf-fortran": {"cache_size=8388608, cache_nelems=1009", "NF90_CHUNKED, [4, 50]"},
		"julia":          {"chunk_cache=(1009, 8388608,", "chunk=(4, 50), filters=[Filters.Shuffle(), Filters.Deflate(3)]"},
		"r":              {"(dapl, 1009, 8388608,", "H5Pset_chunk(dcpl, c(4, 50))"},
	}
	for _, form := range Forms() {
		if wants[form] == nil {
			t.Errorf("%s is not tested", form)
		}
		says(t, rec, form, append(wants[form], "as fast, measured")...)
	}
}

func TestTheNewFileIsOpenedOnlyForAnotherCache(t *testing.T) {
	c := newLayout("none")
	if snippet := Snippet(advised("data.h5", "/v", c), "c"); strings.Contains(snippet, "H5Fopen") {
		t.Errorf("with the same cache:\n%s", snippet)
	}
	c.DefaultCache = false
	says(t, advised("data.h5", "/v", c), "c", `new_file = H5Fopen("data.rechunked.h5"`)
}

func TestAWorkloadThatWritesOpensForWriting(t *testing.T) {
	for _, op := range []string{record.Write, record.Update} {
		rec := advised("data.h5", "/v", largerCache)
		rec.Tuning().Patterns[0].Op = op
		says(t, rec, "h5py", `"r+"`)
	}
}

func TestSzip(t *testing.T) {
	says(t, advised("data.h5", "/v", newLayout("szip:4:16")), "h5py", `compression_opts=("ec", 16)`)
	says(t, advised("data.h5", "/v", newLayout("szip:32:8")), "c", "H5Pset_szip(dcpl, 32, 8)")
}

func TestNamesStayText(t *testing.T) {
	rec := advised("-a b.h5", "/$x\"?\n", largerCache, newLayout("none"))
	says(t, rec, "h5py", `file["/$x\"?\n"]`)
	says(t, rec, "julia", `"/\$x\"?\n"`)
	says(t, rec, "c", `"/$x\042\077\012"`)
	says(t, rec, "rechunk", "--dataset '/$x\"?\n'", "'./-a b.h5' './-a b.rechunked.h5'")
}

func TestWithoutAdvice(t *testing.T) {
	rec := advised("data.nc4", "/v")
	rec.Tuning().Subject.Library = netCDF
	says(t, rec, "c", "// Nothing that was tested is clearly faster")
	if got := languageOf(rec); got != "netcdf4" {
		t.Errorf("a netCDF file's form is %s", got)
	}
}

func TestContiguousStorageGetsNoChunkCache(t *testing.T) {
	c := newLayout("none")
	c.Chunk = nil
	rec := advised("d.nc", "/v", c)
	rec.Tuning().Subject.Library = netCDF
	for _, form := range Forms() {
		if snippet := Snippet(rec, form); strings.Contains(snippet, "chunk cache") {
			t.Errorf("%s:\n%s", form, snippet)
		}
	}
}

func TestCodeSetsACacheThatFlagsGave(t *testing.T) {
	for _, file := range []string{"", "in.h5"} {
		c := newLayout("none")
		if code := Snippet(advised(file, "v", c), "h5py"); strings.Contains(code, "rdcc_") {
			t.Errorf("the default cache is set:\n%s", code)
		}
		c.CacheBytes = 64 << 20
		rec := advised(file, "v", c)
		rec.Tuning().Subject.CacheBytes = c.CacheBytes
		says(t, rec, "h5py", "rdcc_nbytes=67108864")
		says(t, rec, "c", "dapl, 521, 67108864,")
	}
}
