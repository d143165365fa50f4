package plan

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/storage"
)

// A Geometry is what is known of a sequence's boxes without walking them. The zero value promises nothing,
// and is what an explicit list of operations has.
type Geometry struct {
	// Uniform says that the sequence is the same all the way through: its boxes differ only where the
	// dataset's edge clips them, and each transfer is followed by the same operations.
	Uniform bool

	Ordered   bool // each box lies next to the one before, or in the same chunk
	Scattered bool // each box may lie anywhere
	Random    bool // each box's place is drawn uniformly, whatever the others are

	Covers   bool // every element of the dataset is selected
	Disjoint bool // boxes at different places share no element
	Distinct bool // no element is selected twice

	// Axes says where the boxes of a Uniform sequence lie along each axis of the dataset.
	// For Random boxes it describes adjacent boxes of the same size.
	Axes []Spacing
	// Loops, if not nil, says that the boxes come from nested loops of these lengths, the outermost
	// first. The loops start over if the sequence is longer.
	Loops []int64

	// LeastBytes is a lower bound on the size of the different elements that are selected.
	LeastBytes int64
}

// A Spacing is a row of equal boxes along one axis.
type Spacing struct {
	Start, Step, Boxes int64 // box k starts at Start+k*Step, for k below Boxes
	Extent             int64 // of a box, with the gaps of its stride
	Count, LastCount   int64 // the elements that the first and the last box select
}

// GeometryOf returns what is known of the boxes of s.
func GeometryOf(s Sequence) Geometry {
	p, ok := s.(*Patterned)
	if !ok {
		return Geometry{}
	}
	boxes := p.plan
	g := Geometry{
		Uniform:    true,
		Ordered:    !boxes.walk.Scatters(),
		Scattered:  boxes.walk.Scatters(),
		Random:     boxes.walk == Random,
		Covers:     boxes.Covers(),
		Disjoint:   !boxes.Overlaps(),
		Axes:       make([]Spacing, len(boxes.axes)),
		LeastBytes: boxes.BoxBytes(),
	}
	g.Distinct = g.Disjoint && !g.Random && boxes.length <= boxes.sweep
	if g.Distinct {
		g.LeastBytes = boxes.Bytes()
	}
	if p.from.Source.Walk == Sweep {
		g.Loops = boxes.Loops()
	}
	for _, a := range boxes.axes {
		if g.Random {
			a.step = a.box
			a.boxes = arith.CeilDiv(a.size-a.at, a.box)
		}
		g.Axes[a.index] = Spacing{
			Start: a.at, Step: a.step, Boxes: a.boxes, Extent: a.box, Count: a.full, LastCount: a.selected(a.boxes - 1),
		}
	}
	return g
}

// BytesBetween returns the size of the data of operations [from, to).
func BytesBetween(s Sequence, from, to int64) (bytes int64) {
	if l, ok := s.(*List); ok {
		return l.Bytes(from, to)
	}
	var op Op
	for i := from; i < to; i++ {
		s.Op(i, &op)
		bytes += op.Bytes(s.Dataset().Type)
	}
	return bytes
}

// A Span is the smallest box around some selections. The zero value holds none.
type Span struct{ from, to []int64 }

// Add widens the span to hold the boxes.
func (s *Span) Add(boxes ...storage.Selection) {
	for _, box := range boxes {
		if box.Elements() == 0 {
			continue
		}
		if s.from == nil {
			s.from = slices.Clone(box.Start)
			s.to = slices.Clone(box.Start)
		}
		for a, start := range box.Start {
			s.from[a] = min(s.from[a], start)
			s.to[a] = max(s.to[a], box.End(a))
		}
	}
}

// Box returns the span as a selection, which has no axes if the span holds nothing.
func (s *Span) Box() storage.Selection {
	box := storage.Box(s.from, s.to)
	for a, start := range s.from {
		box.Count[a] -= start
	}
	return box
}

// Around returns the smallest box that holds all the given ones.
func Around(boxes ...storage.Selection) storage.Selection {
	var span Span
	span.Add(boxes...)
	return span.Box()
}
