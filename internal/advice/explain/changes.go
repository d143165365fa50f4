package explain

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func withCache(bytes, slots int64) change {
	return func(s scenario) (scenario, error) {
		s.setup.CacheBytes = bytes
		s.setup.CacheSlots = slots
		return s, nil
	}
}

// editing returns the change that edits the program's calls.
func editing(edit func(plan.Sequence) (plan.Sequence, error)) change {
	return func(s scenario) (_ scenario, err error) {
		s.sequence, err = edit(s.sequence)
		return s, err
	}
}

func nativeOrder(s scenario) (scenario, error) {
	s.setup.Swaps = false
	return s, nil
}

// rechunk returns the change that rewrites the file with another chunk. Unless the program sets its cache, the
// new layout gets its library's default. A chunk that the file's producer does not allow changes nothing, and so
// is never a remedy.
func (d *diagnosis) rechunk(chunk []int64) change {
	return func(s scenario) (_ scenario, err error) {
		if !d.question.ChunkRule().Allows(d.dataset.Chunk, chunk) {
			return s, nil
		}
		s.rewritten = true
		s.setup.Dataset.Chunk = chunk
		if s.setup.CacheBytes == d.current.setup.CacheBytes {
			s.setup.CacheBytes, _ = d.question.CacheFor(s.setup.Dataset)
		}
		s.sequence, err = plan.On(s.sequence, s.setup.Dataset)
		return s, err
	}
}

// shortList is a number of boxes that costs little to merge into one selection.
const shortList = 100

func shortLists(s plan.Sequence) (plan.Sequence, error) { return plan.WithBatchLimit(s, shortList) }

// fieldApart stores the field that the program reads as a dataset of its own.
func (d *diagnosis) fieldApart(s scenario) (_ scenario, err error) {
	s.rewritten = true
	s.setup.Dataset.Type = d.field.Type
	s.setup.Dataset.Fields = nil
	s.sequence, err = plan.WithoutFields(s.sequence, s.setup.Dataset)
	return s, err
}

// atOnce is the change that transfers one box around all that the program wants, to be indexed in memory.
func (d *diagnosis) atOnce(s scenario) (_ scenario, err error) {
	var ops []plan.Op
	for _, kind := range d.kinds() {
		op := plan.Op{Kind: kind, Boxes: []storage.Selection{plan.Bounds(d.current.sequence)}}
		if kind == plan.Read {
			op.Field = d.field
		}
		ops = append(ops, op)
	}
	s.sequence, err = plan.NewList(s.setup.Dataset, s.sequence.String(), ops)
	return s, err
}

// grown returns a chunk that is doubled, the last axes first, until it holds the box and has least
// bytes. It stays within most bytes.
func (d *diagnosis) grown(chunk []int64, least, most int64) []int64 {
	layout := d.dataset
	layout.Chunk = slices.Clone(chunk)
	grow := func(extents []int64, below int64) {
		for a, extent := range slices.Backward(extents) {
			for layout.Chunk[a] < extent && layout.ChunkBytes() < below {
				layout.Chunk[a] = min(2*layout.Chunk[a], extent)
			}
		}
	}
	grow(d.box, most/2+1)
	grow(layout.Shape, least)
	for a, size := range layout.Shape {
		if d.box[a] == size { // no box starts inside this axis, so the chunk need only divide it
			layout.Chunk[a] = evenExtent(size, layout.Chunk[a])
		}
	}
	return layout.Chunk
}

// fittedChunk returns a chunk that follows the box, and that any default cache holds.
func (d *diagnosis) fittedChunk() []int64 {
	return d.grown(slices.Repeat([]int64{1}, len(d.box)), 2*tinyBytes, units.MiB)
}

// balancedChunk returns a chunk of which equally many lie along each axis. It serves boxes of every shape.
func (d *diagnosis) balancedChunk() []int64 {
	layout := d.dataset
	layout.Chunk = slices.Clone(layout.Shape)
	for a := 0; layout.ChunkBytes() > max(8*tinyBytes, layout.Type.Size); a = (a + 1) % len(layout.Chunk) {
		layout.Chunk[a] = (layout.Chunk[a] + 1) / 2
	}
	return layout.Chunk
}

// evenChunk returns the smallest chunk that covers the dataset with as many chunks as the present one.
func (d *diagnosis) evenChunk() []int64 {
	chunk := slices.Clone(d.dataset.Chunk)
	for a, size := range d.dataset.Shape {
		chunk[a] = evenExtent(size, chunk[a])
	}
	return chunk
}

// evenExtent returns the least extent that divides an axis of the given size into as many parts as extent does.
func evenExtent(size, extent int64) int64 { return arith.CeilDiv(size, arith.CeilDiv(size, extent)) }
