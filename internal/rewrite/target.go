package rewrite

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// maxChunkBytes is the most that HDF5 before 2.0 can store or read.
const maxChunkBytes = math.MaxUint32

// resolve gives the task its target.
func (j *Job) resolve(t *task, change Change) (err error) {
	switch {
	case len(t.old.Shape) == 0:
		return errors.New("it is a scalar, which has no layout")
	case t.old.Virtual:
		return errors.New("it is virtual, and has no layout of its own")
	case t.old.External:
		return fmt.Errorf("its data lies in the raw file %s, which is not HDF5's to rewrite", t.old.ExternalFiles[0])
	case change.Contiguous:
		t.target.Chunk = nil
	case change.Chunk != nil:
		t.target.Chunk, err = j.clip(t, change.Chunk)
	}
	if err != nil {
		return err
	}
	refiltered := change.Refilter && storage.FormatFilters(change.Filters) != storage.FormatFilters(t.old.Filters)
	t.changes = refiltered || !slices.Equal(t.target.Chunk, t.old.Chunk)
	if !t.changes {
		return nil
	}
	if err := j.chooseFilters(t, change); err != nil {
		return err
	}
	return t.checkTarget()
}

// clip shortens a chunk to the axes that cannot grow.
func (j *Job) clip(t *task, chunk []int64) ([]int64, error) {
	if len(chunk) != len(t.old.Shape) {
		return nil, fmt.Errorf("the chunk %s has %d extents, and its shape, %s, has %d; give one for each axis",
			units.List(chunk), len(chunk), units.List(t.old.Shape), len(t.old.Shape))
	}
	clipped := slices.Clone(chunk)
	for a, limit := range t.old.Limit {
		if limit != h5.Unlimited {
			clipped[a] = min(clipped[a], limit)
		}
		clipped[a] = max(clipped[a], 1)
	}
	if !slices.Equal(clipped, chunk) {
		j.note("%s: the chunk %s is clipped to %s, since those axes cannot grow.",
			t.name, units.List(chunk), units.List(clipped))
	}
	return clipped, nil
}

func (j *Job) chooseFilters(t *task, change Change) error {
	if change.Refilter {
		t.target.Filters = change.Filters
		if has(change.Filters, storage.Zstd) && ownZstd() {
			j.warn("%s: this machine's libhdf5 has no plugin for zstd; to read it, %s",
				t.name, storage.Filter{ID: storage.Zstd}.Remedy())
		}
		if slices.ContainsFunc(change.Filters, storage.Filter.Lossy) {
			t.loss = &Loss{}
		}
		return nil
	}
	filters, notice, err := storage.Recreate(t.old.Filters)
	t.target.Filters = filters
	if notice != "" {
		j.note("%s: %s.", t.name, notice)
	}
	return err
}

// checkTarget refuses a layout that HDF5 does not allow, or that cannot be written here.
func (t *task) checkTarget() error {
	d := t.newDescription().Dataset
	switch {
	case d.Chunk == nil && d.Extendable:
		return errors.New("it can grow, and HDF5 allows that only with chunks")
	case d.Chunk == nil && len(d.Filters) > 0 && t.old.Chunk == nil:
		return errors.New("filters work on chunks, and it is contiguous; add --chunk")
	case d.Chunk == nil && len(d.Filters) > 0:
		return fmt.Errorf("contiguous storage can have no filter (%s); add --filter none",
			storage.FormatFilters(d.Filters))
	case t.loss != nil && (d.Type.Class == storage.Opaque || d.Type.Class == storage.Float && d.Type.Size == 2):
		return fmt.Errorf("the error of a lossy filter cannot be told for its type (%s)", t.old.TypeName)
	case t.old.VariableLength && has(d.Filters, storage.Fletcher32):
		return errors.New("HDF5 allows no fletcher32 on variable-length data; give --filter without it")
	}
	d.Extendable = d.Chunk != nil // the chunk is clipped already
	d.Shape = slices.Clone(d.Shape)
	for a := range d.Shape {
		d.Shape[a] = max(d.Shape[a], 1)
	}
	if err := d.Validate(); err != nil {
		return err
	}
	if d.ChunkBytes() > maxChunkBytes {
		return fmt.Errorf("a chunk of %s has %s, and HDF5's limit is 4 GiB; give smaller extents",
			units.List(d.Chunk), units.Bytes(d.ChunkBytes()))
	}
	if err := checkReadable(t.old.Filters); err != nil {
		return err
	}
	return h5.CheckFilters(d)
}
