package rewrite

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// maxChunkBytes is the most that HDF5 before 2.0 can store or read.
const maxChunkBytes = math.MaxUint32

// resolve works out the task's new chunk and filters from a Change, and refuses what cannot be done.
func (j *Job) resolve(t *task, change Change) (err error) {
	if t.old.Virtual {
		if err := checkVirtual(t, change); err != nil {
			return err
		}
	}
	switch {
	case len(t.old.Shape) == 0:
		return errors.New("it is a scalar, which has no layout")
	case t.old.External:
		return fmt.Errorf("its data lies in the raw file %s, which rechunk does not rewrite", t.old.ExternalFiles[0])
	case change.Contiguous:
		t.target.Chunk = nil
	case change.Chunk != nil:
		t.target.Chunk, err = j.clip(t, change.Chunk)
	}
	if err != nil {
		return err
	}
	refiltered := change.Refilter && !change.Filters.Equal(t.old.Filters)
	t.changes = t.values != nil || t.old.Virtual || refiltered || !slices.Equal(t.target.Chunk, t.old.Chunk)
	if !t.changes {
		return nil
	}
	if err := j.chooseFilters(t, change); err != nil {
		return err
	}
	if err := j.followConventions(t); err != nil {
		return err
	}
	return t.checkTarget()
}

// CheckConventions returns the input.Refusal with which Prepare would refuse a change to a dataset, so
// that a caller can leave that dataset out.
func CheckConventions(conventions *input.Conventions, old *h5.Description, change Change) error {
	chunk := old.Chunk
	if change.Contiguous {
		chunk = nil
	} else if len(change.Chunk) == len(old.Shape) {
		chunk = clipped(change.Chunk, old.Limit)
	}
	filters := old.Filters
	if change.Refilter {
		filters = change.Filters
	}
	if slices.Equal(chunk, old.Chunk) && filters.Equal(old.Filters) {
		return nil
	}
	return conventions.Check(old, chunk, filters)
}

// readConventions finds what the input's producer needs of any copy.
func (j *Job) readConventions() error {
	j.conventions = input.NewConventions(j.in, j.request.StructureName())
	terms, err := j.conventions.FileTerms()
	j.oldSuperblock = terms.OldSuperblock
	j.notes = append(j.notes, terms.Notes...)
	return err
}

// followConventions refuses a new layout that would harm the file for the program that produced it, and adds what that
// program needs with the layout.
func (j *Job) followConventions(t *task) error {
	old := t.old.Description
	old.Name = t.name
	if err := j.conventions.Check(&old, t.target.Chunk, t.target.Filters); err != nil {
		return err
	}
	terms, err := j.conventions.Terms(&old, t.target.Chunk, t.target.Filters)
	if err != nil {
		return err
	}
	t.target.OldIndex = terms.OldIndex
	t.target.Attributes = terms.Attributes
	for _, note := range terms.Notes {
		if !slices.Contains(j.notes, note) {
			j.note("%s", note)
		}
	}
	if t.loss == nil || !isMeasurable(old.Type) {
		return nil
	}
	t.missing, err = j.conventions.Missing(&old, input.Number(old.Type, t.old.Fill))
	return err
}

// clip limits a chunk to the length of each axis that cannot grow, and notes any change.
func (j *Job) clip(t *task, chunk []int64) ([]int64, error) {
	if len(chunk) != len(t.old.Shape) {
		return nil, fmt.Errorf("the chunk %s has %d numbers, and its shape, %s, has %d; give one for each axis",
			units.List(chunk), len(chunk), units.List(t.old.Shape), len(t.old.Shape))
	}
	fitted := clipped(chunk, t.old.Limit)
	if !slices.Equal(fitted, chunk) {
		j.note("%s: the chunk %s is clipped to %s, since it is larger than the dataset can become.",
			t.name, units.List(chunk), units.List(fitted))
	}
	const notedBytes = 64 * units.KiB // The waste in a smaller dataset does not matter.
	for a, length := range t.old.Shape {
		if fitted[a] >= 2*length && t.old.Bytes() >= notedBytes {
			j.note("%s: the chunk is %d long on axis %d, which can grow but has only %d elements now. "+
				"The empty part of each chunk takes space too, so give a shorter chunk unless you will append.",
				t.name, fitted[a], a, length)
		}
	}
	return fitted, nil
}

func clipped(chunk, limits []int64) []int64 {
	chunk = slices.Clone(chunk)
	for a, limit := range limits {
		if limit != h5.Unlimited {
			chunk[a] = min(chunk[a], limit)
		}
		chunk[a] = max(chunk[a], 1)
	}
	return chunk
}

// chooseFilters gives the task the filters of the Change, or else those that the dataset has.
func (j *Job) chooseFilters(t *task, change Change) error {
	if change.Refilter {
		t.target.Filters = change.Filters
		if hasFilter(change.Filters, storage.Zstd) && usesOwnZstd() {
			j.warn("%s: this machine's libhdf5 has no plugin for zstd; to read it, %s",
				t.name, storage.Filter{ID: storage.Zstd}.Remedy())
		}
		if change.Filters.Lossy() {
			t.loss = &Loss{}
		}
		return nil
	}
	filters, notice, err := storage.Recreate(j.inheritedFilters(t))
	t.target.Filters = filters
	if notice != "" {
		j.note("%s: %s.", t.name, notice)
	}
	return err
}

// inheritedFilters returns the dataset's filters, without those that libhdf5 cannot set up for variable-length
// data. Older versions of it could, so files have them.
func (j *Job) inheritedFilters(t *task) (filters []storage.Filter) {
	for _, f := range t.old.Filters {
		if t.old.VariableLength && !f.SuitsVariableLength() {
			j.note("%s loses its filter %s, which HDF5 does not allow on new variable-length data.", t.name, f.Name())
			continue
		}
		filters = append(filters, f)
	}
	return filters
}

// checkTarget refuses a layout that HDF5 does not allow, or that cannot be written here.
func (t *task) checkTarget() error {
	d := t.newDescription().Dataset
	switch {
	case d.Chunk == nil && d.Extendable:
		return errors.New("it can grow, and HDF5 allows that only with chunks; give a chunk")
	case d.Chunk == nil && len(d.Filters) > 0 && t.old.Chunk == nil:
		return errors.New("filters work on chunks, and it is contiguous; add --chunk")
	case d.Chunk == nil && len(d.Filters) > 0:
		return fmt.Errorf("contiguous storage can have no filter (%s); add --filter none",
			storage.FormatFilters(d.Filters))
	case t.loss != nil && !isMeasurable(d.Type):
		return fmt.Errorf("the error of a lossy filter cannot be measured for its type (%s); choose a lossless filter", t.old.TypeName)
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
		return fmt.Errorf("a chunk of %s has %s, and HDF5's limit is 4 GiB; give a smaller chunk",
			units.List(d.Chunk), units.Bytes(d.ChunkBytes()))
	}
	if err := checkReadable(t.old.Filters); err != nil {
		return err
	}
	return cmp.Or(h5.CheckFilters(d), t.checkLossyEdge())
}
