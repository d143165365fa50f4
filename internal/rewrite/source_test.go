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

const emptyStructure = `
import h5py, sys
with h5py.File(sys.argv[1], 'w') as f:
    f.create_dataset('chunked', (30, 7), 'u1', chunks=(4, 4), compression='gzip')
    f.create_dataset('contiguous', (30, 7), 'u1')`

func TestASourceFillsAStructureAndIsVerified(t *testing.T) {
	structure := filepath.Join(t.TempDir(), "structure.h5")
	if out, err := exec.Command("/usr/bin/python3", "-c", emptyStructure, structure).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	shape := []int64{30, 7}
	values := blocks.Array{Box: wholeBox(shape), Data: make([]byte, 210)}
	for i := range values.Data {
		values.Data[i] = byte(i)
	}
	source := BoxSource(shape, 1, func(origin, extent []int64, data []byte) error {
		box := blocks.Box{Start: origin, Extent: extent}
		blocks.Copy(blocks.Array{Box: box, Data: data}, values, box, 1)
		return nil
	})
	dir := t.TempDir()
	request := Request{
		In: filepath.Join(dir, "in"), Out: filepath.Join(dir, "out.h5"),
		Structure: structure, Sources: map[string]Source{"/chunked": source, "/contiguous": source},
		Options: Options{Memory: Memory{MemoryBytes: 16 * units.MiB}, Threads: 2, Verify: true},
	}
	must(t, os.WriteFile(request.In, nil, 0o600))

	err := runWith(t.Context(), t, request, func(string) { values.Data[100]++ })
	if err == nil || !strings.Contains(err.Error(), "values differ") {
		t.Errorf("with one value changed: %v", err)
	}
	must(t, runWith(t.Context(), t, request, func(string) {}))
	out, err := h5.Open(request.Out, h5.ReadOnly, h5.Access{})
	must(t, err)
	defer out.Close() //nolint:errcheck // read-only
	for name := range request.Sources {
		dataset, err := out.OpenDataset(name, h5.Cache{})
		must(t, err)
		got := make([]byte, len(values.Data))
		must(t, dataset.ReadBox([]int64{0, 0}, shape, shape, got))
		must(t, dataset.Close())
		if string(got) != string(values.Data) {
			t.Errorf("%s holds %v", name, got)
		}
	}
}
