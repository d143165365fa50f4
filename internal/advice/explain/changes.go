package explain

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func keepOpen(s scenario) (_ scenario, err error) {
	s.sequence, err = plan.KeptOpen(s.sequence)
	return s, err
}

func withCache(bytes, slots int64) change {
	return func(s scenario) (scenario, error) {
		s.setup.CacheBytes = bytes
		s.setup.CacheSlots = slots
		return s, nil
	}
}

func nativeOrder(s scenario) (scenario, error) {
	s.setup.Swaps = false
	return s, nil
}

// rechunk rewrites the file with another chunk. A cache that the program does not set is the
// one that its library gives that layout. A chunk that the file's producer does not allow changes
// nothing, and so is never a remedy.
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

// An edit is one change to a program's calls, for each kind of sequence.
type edit struct {
	pattern func(*plan.Pattern)
	op      func(plan.Op) []plan.Op // what takes an operation's place
}

// edit returns the change that edits the calls, and lays them on the scenario's dataset.
func (d *diagnosis) edit(e edit) change {
	return func(s scenario) (_ scenario, err error) {
		if patterned, ok := s.sequence.(*plan.Patterned); ok {
			pattern := patterned.Pattern()
			e.pattern(&pattern)
			s.sequence, err = plan.Apply(s.setup.Dataset, pattern, d.kinds()[0], d.question.Seed)
			return s, err
		}
		var ops []plan.Op
		for i := range s.sequence.Len() {
			var op plan.Op
			s.sequence.Op(i, &op)
			ops = append(ops, e.op(op)...)
		}
		s.sequence, err = plan.NewList(s.setup.Dataset, s.sequence.String(), ops)
		return s, err
	}
}

var (
	neverFlush = edit{
		pattern: func(p *plan.Pattern) { p.Flush = false },
		op: func(op plan.Op) []plan.Op {
			if op.Kind == plan.Flush {
				return nil
			}
			return []plan.Op{op}
		},
	}
	wholeBoxes = edit{
		pattern: func(p *plan.Pattern) { p.Stride = nil },
		op: func(op plan.Op) []plan.Op {
			if len(op.Boxes) == 1 && op.Elements() > 0 { // several could come to overlap
				op.Boxes[0] = spanOf(op.Boxes)
			}
			return []plan.Op{op}
		},
	}
	wholeElements = edit{
		pattern: func(p *plan.Pattern) { p.Field = "" },
		op: func(op plan.Op) []plan.Op {
			op.Field = nil
			return []plan.Op{op}
		},
	}
	shortLists = edit{
		pattern: func(p *plan.Pattern) { p.Batch = min(p.Batch, shortList) },
		op: func(op plan.Op) []plan.Op {
			if len(op.Boxes) <= shortList {
				return []plan.Op{op}
			}
			var parts []plan.Op
			for boxes := range slices.Chunk(op.Boxes, shortList) {
				parts = append(parts, plan.Op{Kind: op.Kind, Boxes: boxes, Field: op.Field})
			}
			return parts
		},
	}
	chunkByChunk = edit{
		pattern: func(p *plan.Pattern) {
			if p.Walk == plan.Sweep {
				p.Walk = plan.Chunks
			}
		},
		op: func(op plan.Op) []plan.Op { return []plan.Op{op} }, // their order may matter
	}
)

// shortList is so many boxes that merging them costs little.
const shortList = 100

func spanOf(boxes []storage.Selection) storage.Selection {
	var span model.Span
	span.Add(boxes)
	return span.Box()
}

// fieldApart stores the field that the program reads as a dataset of its own.
func (d *diagnosis) fieldApart(s scenario) (scenario, error) {
	s.rewritten = true
	s.setup.Dataset.Type = d.field.Type
	s.setup.Dataset.Fields = nil
	return d.edit(wholeElements)(s)
}

// atOnce transfers the box around all that the program wants, which then indexes it in memory.
func (d *diagnosis) atOnce(s scenario) (_ scenario, err error) {
	var ops []plan.Op
	for _, kind := range d.kinds() {
		op := plan.Op{Kind: kind, Boxes: []storage.Selection{d.span.Box()}}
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

// evenChunk returns the smallest chunk of which as many cover the dataset.
func (d *diagnosis) evenChunk() []int64 {
	chunk := slices.Clone(d.dataset.Chunk)
	for a, size := range d.dataset.Shape {
		chunk[a] = evenExtent(size, chunk[a])
	}
	return chunk
}

func evenExtent(size, extent int64) int64 {
	parts := (size + extent - 1) / extent
	return (size + parts - 1) / parts
}
