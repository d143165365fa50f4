package rewrite

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// editFile runs Python with the file open as f.
func editFile(t *testing.T, filename, script string) {
	t.Helper()
	const head = "import ctypes, h5py, numpy as np, sys\nf = h5py.File(sys.argv[1], 'a')\n"
	if out, err := exec.Command("/usr/bin/python3", "-c", head+script+"\nf.close()", filename).CombinedOutput(); err != nil {
		t.Fatalf("%s\n%v: %s", script, err, out)
	}
}

const variedFile = `
f.create_dataset('d', data=np.arange(10, dtype='u1'), chunks=(5,), maxshape=(None,), fillvalue=7)
f.create_dataset('sparse', (12,), 'u1', chunks=(2,))[:4] = 1
f.create_dataset('raw', data=np.ones(5, 'u1'), chunks=(2,))
f.create_dataset('texts', (6,), h5py.string_dtype(), chunks=(2,))[:] = list('abcdef')
f['plain'] = np.arange(9)
f.create_dataset('unwritten', (2,), 'u1', fillvalue=7)
f['twin'] = f['plain']
unlinked = f.create_dataset(None, data=[1, 2, 3])
ctypes.CDLL(h5py.defs.__file__).H5Oincr_refcount(ctypes.c_int64(unlinked.id.id))
f.create_dataset('refs', (1,), h5py.ref_dtype)[0] = unlinked.ref
f.create_dataset('regions', (1,), h5py.regionref_dtype)[0] = f['plain'].regionref[[0, 2, 8]]`

func variedRequest(t *testing.T) Request {
	dir := t.TempDir()
	request := Request{
		In: filepath.Join(dir, "in.h5"), Out: filepath.Join(dir, "out.h5"),
		Changes: []Change{{Dataset: "/d", Chunk: []int64{4}}, {Dataset: "/sparse", Chunk: []int64{3}}},
		Options: Options{Memory: Memory{MemoryBytes: 16 * units.MiB}, Threads: 2, Verify: true},
	}
	editFile(t, request.In, variedFile)
	return request
}

// recreate is Python that replaces a dataset by one with only its first four values, or with another fill value.
const recreate = `
def recreate(name):
    old = f[name]
    del f[name]
    f.create_dataset(name, old.shape, old.dtype, chunks=old.chunks)[:4] = old[:4]
def refill(name, value):
    old = f.pop(name)
    f.create_dataset(name, old.shape, old.dtype, fillvalue=value)
`

// Each edit is a mistake that a copier could make, and that no checksum of the listed values shows.
func TestVerificationFindsWhatACopierCouldMiss(t *testing.T) {
	request := variedRequest(t)
	for edit, want := range map[string]string{
		"recreate('raw')":                                                "dataset /raw: the chunk at 4",
		"recreate('texts')":                                              "dataset /texts: the chunk at 4 is missing",
		"f['raw'][4] = 2":                                                "dataset /raw: the chunk at 4 differs",
		"refill('unwritten', 8)":                                         "its fill value or its fill time differs",
		"f['sparse'][11] = 1":                                            "dataset /sparse: its values differ",
		"f[f['refs'][0]][1] = 9":                                         "unlinked object",
		"f[f['refs'][0]].attrs['a'] = 1":                                 "number of its attributes",
		"f['refs'][0] = f['plain'].ref":                                  "dataset /refs",
		"f['refs'][0] = h5py.Reference()":                                "dataset /refs",
		"f['regions'][0] = f['plain'].regionref[[0, 3, 8]]":              "dataset /regions",
		"del f['twin']; f['twin'] = f['plain'][()]":                      `its links differ in "twin"`,
		"f['d'].id.write_direct_chunk((8,), bytes([8, 9, 7, 0]))":        "does not hold the fill value past",
		"f.close(); f = open(sys.argv[1], 'ab'); f.write(b'more bytes')": "the bytes after the end",
	} {
		err := runWith(t.Context(), t, request, func(pending string) {
			image, err := os.ReadFile(pending)
			must(t, err)
			edited := filepath.Join(t.TempDir(), "edited.h5")
			must(t, os.WriteFile(edited, image, 0o600))
			editFile(t, edited, recreate+edit)
			image, err = os.ReadFile(edited)
			must(t, err)
			must(t, os.WriteFile(pending, image, 0o600))
		})
		if err == nil || !strings.Contains(err.Error(), "verification failed") || !strings.Contains(err.Error(), want) {
			t.Errorf("after %s: %v", edit, err)
			must(t, os.RemoveAll(request.Out))
		}
	}
}

func TestOnlyWhatWasReadBackIsCalledVerified(t *testing.T) {
	request := variedRequest(t)
	request.Force = true
	for _, verify := range []bool{false, true} {
		request.Verify = verify
		job, err := Prepare(t.Context(), request)
		must(t, err)
		must(t, job.CheckOutput(t.Context()))
		result, err := job.Run(t.Context(), func(float64, string) {})
		job.Close()
		must(t, err)
		if result.Verified != verify || result.ReadBack != verify {
			t.Errorf("with Verify %v: %+v", verify, result)
		}
		editFile(t, request.Out, "assert f['d'].id.read_direct_chunk((8,))[1] == bytes([8, 9, 7, 7])")
	}
}

// If our codecs decoded a chunk wrongly, and encoded it wrongly to match, only the library could tell.
func TestTheLibraryIsAskedAboutTheFirstTheLastAndTheCutChunks(t *testing.T) {
	filename := filepath.Join(t.TempDir(), "in.h5")
	editFile(t, filename, "f.create_dataset('d', data=np.ones((6, 5), 'u1'), chunks=(2, 2), compression=1)")
	job, err := Prepare(t.Context(), Request{In: filename, Options: Options{Memory: Memory{MemoryBytes: units.MiB}}})
	must(t, err)
	defer job.Close()
	node, err := job.tree.Dataset("/d")
	must(t, err)
	dataset, err := job.in.OpenDatasetAt(node.Address, h5.Cache{})
	must(t, err)
	defer dataset.Close() //nolint:errcheck // read-only
	s, err := newChunkStore(dataset, node.Layout.Description, blocks.Grid{Shape: []int64{6, 5}, Cell: []int64{2, 2}}, []byte{0})
	must(t, err)
	workers := newWorkerPool(1, 2)
	defer workers.close()
	for _, cell := range []int64{0, 2, 5, 8} {
		chunk, err := s.read(workers[0], cell)
		must(t, err)
		must(t, s.checkEdge(workers[0], cell, chunk))
		chunk.Data[0]++
		if err := s.checkEdge(workers[0], cell, chunk); err == nil || !strings.Contains(err.Error(), "libhdf5 reads other values") {
			t.Errorf("chunk %d: %v", cell, err)
		}
	}
}
