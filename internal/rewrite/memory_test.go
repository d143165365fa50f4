package rewrite

import (
	"path/filepath"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

func TestTheDefaultLimitLeavesRoomInTheProcess(t *testing.T) {
	for spare, want := range map[int64]Memory{
		20*units.GiB + overheadBytes: {units.GiB, 10 * units.GiB},
		500 * units.MiB:              {200 * units.MiB, 200 * units.MiB},
		10 * units.MiB:               {units.MiB, units.MiB},
	} {
		if got := DefaultMemory(spare); got != want {
			t.Errorf("with %d to spare: %+v, want %+v", spare, got, want)
		}
	}
}

func TestLargeValuesAreReadAFewAtATime(t *testing.T) {
	const count, large, valueBytes = 100_000, 40, 500_000
	filename := filepath.Join(t.TempDir(), "in.h5")
	editFile(t, filename, `
d = f.create_dataset('d', (100_000,), h5py.vlen_dtype('u1'))
for i in range(40): d[i] = np.zeros(500_000, 'u1')`)
	job, err := Prepare(t.Context(), Request{In: filename, Options: Options{Memory: Memory{MemoryBytes: 16 * units.MiB}}})
	must(t, err)
	defer job.Close()
	node, err := job.tree.Dataset("/d")
	must(t, err)
	dataset, err := job.in.OpenDatasetAt(node.Address, h5.Cache{})
	must(t, err)
	defer dataset.Close() //nolint:errcheck // read-only

	var next int64
	_, err = job.eachStoredPart(t.Context(), new(Job).taskFor(node), dataset, func(part h5.Part) error {
		if err := job.tree.AddReferentsIn(t.Context(), dataset, part); err != nil { // it reads the part
			return err
		}
		held := (min(part.Origin[0]+part.Extent[0], large) - part.Origin[0]) * valueBytes
		if part.Origin[0] != next || held > partValueBytes {
			t.Errorf("after %d values it read %+v, which holds %d bytes", next, part, held)
		}
		next += part.Extent[0]
		return nil
	})
	if err != nil || next != count {
		t.Errorf("it read %d values: %v", next, err)
	}
}
