package rewrite

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/storage"
)

// A Source gives the values of a dataset whose structure holds none. The dataset has at least one axis, and elements of
// a fixed size with no references. Values have the dataset's own type and byte order. Several goroutines call the
// functions at once, each with its own Coder. A result lies in the Coder's Buffer, or outside the Coder.
type Source struct {
	Cell        []int64 // the boxes in which it is best read; nil for slabs in row-major order
	Chunk       []int64 // the input's, for the Result
	StoredBytes int64   // what the values take in the input
	ExtraBytes  int64   // the memory that a call needs beyond its Coder's two cells

	// Read returns an array that contains the box, which lies inside the dataset. Only that box need be valid.
	Read func(coder *codec.Coder, box blocks.Box) (blocks.Array, error)

	// Pieces yields every value once more, for verification. It must find their places without Read's arithmetic. If it
	// is nil, the request's Rereads give the values.
	Pieces iter.Seq2[Piece, error]

	// Observe, if it is not nil, is given a function to which Read may show the chunks that it decodes. The Rereads then
	// need not decode them again.
	Observe func(ChunkObserver)

	// Release, if it is not nil, closes what Read has left open. Read may be called again afterwards.
	Release func()
}

// A Piece returns some of a Source's values. The whole array is valid, and lies inside the dataset.
type Piece func(coder *codec.Coder) (blocks.Array, error)

// sourceSlabBytes is the size of the cells of a Source that names none.
const sourceSlabBytes = 256 * units.KiB

// BoxSource returns the Source of a row-major array, given a function that fills data with a box of it.
func BoxSource(shape []int64, elementBytes int64, readBox func(origin, extent []int64, data []byte) error) Source {
	read := func(coder *codec.Coder, box blocks.Box) (blocks.Array, error) {
		data := coder.Buffer(box.Elements() * elementBytes)
		return blocks.Array{Box: box, Data: data}, readBox(box.Start, box.Extent, data)
	}
	pieces := func(yield func(Piece, error) bool) {
		slabs := blocks.Grid{Shape: shape, Cell: blocks.Slab(shape, sourceSlabBytes/elementBytes)}
		for i := range slabs.Cells() {
			box := blocks.NewBox(len(shape))
			slabs.Box(i, box)
			if !yield(func(coder *codec.Coder) (blocks.Array, error) { return read(coder, box) }, nil) {
				return
			}
		}
	}
	return Source{StoredBytes: wholeBox(shape).Elements() * elementBytes, Read: read, Pieces: pieces}
}

// addSources gives a task to each dataset with a Source that no Change names. Such a dataset keeps the structure's layout.
func (j *Job) addSources(ctx context.Context) error {
	for _, node := range j.tree.Nodes {
		if _, found := j.sources[node.Address]; !found {
			continue
		}
		if err := j.addTask(ctx, Change{Dataset: node.Path}); err != nil {
			return fmt.Errorf("dataset %s: %w", node.Path, err)
		}
	}
	return nil
}

// findSources finds the datasets that the request's Sources are for.
func (j *Job) findSources() error {
	j.sources = map[h5.Address]*Source{}
	for path, source := range j.request.Sources {
		node, err := j.tree.Dataset(path)
		if err != nil {
			return fmt.Errorf("dataset %s: %w", path, err)
		}
		j.sources[node.Address] = &source
		if source.Observe != nil && j.request.Verify {
			source.Observe(j.known.observer(node))
		}
	}
	return nil
}

func (j *Job) releaseSources() {
	for _, source := range j.sources {
		if source.Release != nil {
			source.Release()
		}
	}
}

// Unreadable is for the errors of a Source. It adds the place in the input, and marks the error as ErrDamaged unless the
// system caused it. It returns nil for nil.
func Unreadable(chunked bool, origin []int64, err error) error {
	return unreadable(chunked, origin, err)
}

// Unusable marks an error of a Source as the input's fault, as ErrDamaged does, and leaves its words as they are.
func Unusable(err error) error { return unusableError{err} }

type unusableError struct{ error }

func (unusableError) Is(target error) bool { return target == ErrDamaged }

// CheckReadable returns an error if a filter is not installed.
func CheckReadable(filters []storage.Filter) error { return checkReadable(filters) }

// sourceCell returns the chunk in which the values are read, or nil if the plan may choose slabs.
func (t *task) sourceCell() []int64 {
	cell := t.old.Chunk
	if t.values != nil {
		cell = t.values.Cell
	}
	if cell == nil && t.target.Chunk == nil {
		return blocks.Slab(t.old.Shape, sourceSlabBytes/t.old.Type.Size)
	}
	return cell
}

// A sourceStore reads a Source in the cells of a grid.
type sourceStore struct {
	*Source
	grid         blocks.Grid
	elementBytes int64
	shift        []int64 // where the grid begins in the dataset; nil for its origin
}

func (s *sourceStore) chunkBytes() int64 { return s.grid.CellElements() * s.elementBytes }

func (s *sourceStore) workBytes() int64 { return max(s.chunkBytes(), minSharedBytes) }

func (s *sourceStore) read(w *worker, cell int64) (blocks.Array, error) {
	s.grid.Box(cell, w.box)
	if s.shift == nil {
		return s.Read(&w.Coder, w.box)
	}
	box := blocks.Box{Start: slices.Clone(w.box.Start), Extent: w.box.Extent}
	for a, shift := range s.shift {
		box.Start[a] += shift
	}
	array, err := s.Read(&w.Coder, box)
	if err != nil {
		return array, err
	}
	array.Start = slices.Clone(array.Start)
	for a, shift := range s.shift {
		array.Start[a] -= shift
	}
	return array, nil
}
