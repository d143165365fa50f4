package h5

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

var filterShape = []int64{16, 32, 32}

// steps returns four-byte numbers that every filter can shrink.
func steps(class storage.Class) (data []byte) {
	for i := range 16 * 32 * 32 {
		value := uint32(i / 200)
		if class == storage.Float {
			value = math.Float32bits(float32(value) / 3)
		}
		data = binary.LittleEndian.AppendUint32(data, value)
	}
	return data
}

func wholeOf(shape []int64) *storage.Selection {
	return &storage.Selection{Start: make([]int64, 3), Stride: shape, Count: []int64{1, 1, 1}, Block: shape}
}

// A filtered is what a dataset became.
type filtered struct {
	stored []storage.Filter
	values []byte
	bytes  int64 // of its first chunk
}

func readFiltered(t *testing.T, file *File, name string) (got filtered) {
	t.Helper()
	d, err := file.OpenDataset(name, Cache{})
	if err != nil {
		t.Fatal(err)
	}
	about, describeErr := d.Describe()
	got.stored = about.Filters
	got.values = make([]byte, about.Bytes())
	got.bytes, err = d.StoredBytes(make([]int64, 3))
	err = errors.Join(describeErr, err, d.Transfer(wholeOf(filterShape), got.values, false), d.Close())
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func writeFiltered(t *testing.T, file *File, d storage.Dataset) filtered {
	t.Helper()
	created, err := file.CreateDataset(d, Cache{}, FillIfSet)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(created.Transfer(wholeOf(d.Shape), steps(d.Type.Class), true), created.Close())
	if err != nil {
		t.Fatal(err)
	}
	return readFiltered(t, file, d.Name)
}

func filteredDataset(t *testing.T, text string) storage.Dataset {
	filters, err := storage.ParseFilters(text)
	if err != nil {
		t.Fatal(err)
	}
	d := storage.Dataset{
		Name: "d", Shape: filterShape, Chunk: []int64{1, 32, 32},
		Type: storage.Type{Class: storage.Float, Size: 4}, Filters: filters,
	}
	if strings.Contains(text, "scaleoffset:bits") {
		d.Type.Class = storage.Int
	}
	return d
}

// A dataset that is made from another's stored values, in a chunk of another shape and rank,
// must equal one that is made there from the first one's creation values.
func TestStoredValuesCreateTheSameFilterInAnotherChunk(t *testing.T) {
	for _, text := range []string{
		"shuffle,gzip:2,fletcher32", "szip", "szip:ec:block=8", "scaleoffset:bits=0", "scaleoffset:digits=2",
		"lzf", "fletcher32,shuffle,lzf", "bzip2:3", "lz4", "lz4:block=1024", "zstd:7",
		"blosc", "blosc:zstd:level=9:shuffle=bit", "blosc2", "blosc2:zstd:level=2:shuffle=bit",
		"bitshuffle", "bitshuffle:block=256", "bitshuffle:zstd:level=5",
		"zfp", "zfp:accuracy=0.125", "zfp:rate=7.5", "zfp:precision=20", "zfp:4:0:10:500:20:4294967286",
	} {
		t.Run(text, func(t *testing.T) {
			d := filteredDataset(t, text)
			if err := CheckFilters(d); err != nil {
				if !strings.Contains(err.Error(), "install") || strings.Contains(text, "lzf") {
					t.Fatal(err)
				}
				t.Skip(err)
			}
			file, err := InMemory(Access{})
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = file.Close() }()
			first := writeFiltered(t, file, d)
			if got, want := storage.FormatFilters(first.stored), storage.FormatFilters(d.Filters); got != want {
				t.Errorf("it is described as %s, want %s", got, want)
			}
			d.Name, d.Chunk = "direct", []int64{16, 16, 8}
			direct := writeFiltered(t, file, d)
			d.Name, d.Filters = "recreated", first.stored
			recreated := writeFiltered(t, file, d)
			if recreated.bytes != direct.bytes || !bytes.Equal(recreated.values, direct.values) {
				t.Errorf("recreated it takes %d B, against %d B, or has other values", recreated.bytes, direct.bytes)
			}
			if recreated.bytes > d.ChunkBytes()*9/10 {
				t.Errorf("a chunk of %d B takes %d B", d.ChunkBytes(), recreated.bytes)
			}
			if !first.stored[0].Lossy() && !bytes.Equal(recreated.values, steps(d.Type.Class)) {
				t.Error("it is called lossless, and changes values")
			}
		})
	}
}

func TestAnUnknownFiltersStoredValuesCreateNothing(t *testing.T) {
	d := filteredDataset(t, "40000:1:2")
	d.Filters[0].Stored = true
	file, err := InMemory(Access{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	if _, err := file.CreateDataset(d, Cache{}, FillIfSet); err == nil || !strings.Contains(err.Error(), "a guess") {
		t.Errorf("got %v", err)
	}
}

func TestACodecThatThePluginLacksIsRefused(t *testing.T) {
	if _, encode := FilterAvailable(storage.Bitshuffle); !encode {
		t.Skip("this needs the bitshuffle plugin")
	}
	err := CheckFilters(filteredDataset(t, "bitshuffle:0:99"))
	if err == nil || !strings.Contains(err.Error(), "lacks the codec") {
		t.Errorf("got %v", err)
	}
}

func TestLZFIsInterchangeableWithH5pys(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lzf.h5")
	file, err := Open(path, Create, Access{})
	if err != nil {
		t.Fatal(err)
	}
	ours := writeFiltered(t, file, filteredDataset(t, "shuffle,lzf"))
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	script := fmt.Sprintf(`import h5py, numpy as np
with h5py.File(%q, "r+") as f:
    values = (np.arange(16 * 32 * 32) // 200).astype("f4").reshape(16, 32, 32) / 3
    assert f["d"].compression == "lzf" and (f["d"][:] == values).all()
    f.create_dataset("theirs", data=values, chunks=(1, 32, 32), shuffle=True, compression="lzf")`, path)
	if out, err := exec.Command("/usr/bin/python3", "-c", script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	file, err = Open(path, ReadOnly, Access{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	theirs := readFiltered(t, file, "theirs")
	if !bytes.Equal(theirs.values, ours.values) || fmt.Sprint(theirs.stored) != fmt.Sprint(ours.stored) {
		t.Errorf("h5py stores %v and we store %v, or the values differ", theirs.stored, ours.stored)
	}
}
