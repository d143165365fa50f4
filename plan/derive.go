package plan

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// On returns the same accesses on another dataset of the same rank, such as one with another
// chunk. If its shape is smaller, boxes beyond it wrap around and are clipped, and a pattern
// that sweeps stops at its end.
func On(s Sequence, d storage.Dataset) (Sequence, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	if rank := len(s.Dataset().Shape); len(d.Shape) != rank {
		return nil, fmt.Errorf("the sequence has rank %d but the dataset has rank %d", rank, len(d.Shape))
	}
	if p, ok := s.(*Patterned); ok {
		return p.on(d)
	}
	if l, ok := s.(*List); ok && l.fits(d) {
		moved := *l
		moved.from.Layout = d
		return &moved, nil
	}
	ops := Collect(s)
	if !d.Extendable {
		ops = slices.DeleteFunc(ops, func(op Op) bool { return op.Kind == Extend })
	}
	for _, op := range ops {
		for a := range op.Shape {
			op.Shape[a] = min(op.Shape[a], d.Shape[a])
		}
		for _, box := range op.Boxes {
			wrap(box, d.Shape)
		}
	}
	return asSequence(NewList(d, s.String(), ops))
}

// on is On for a pattern, which stays a pattern.
func (p *Patterned) on(d storage.Dataset) (Sequence, error) {
	pattern := p.from.Source
	if slices.Equal(d.Shape, p.from.Layout.Shape) {
		return p.with(d, pattern)
	}
	pattern.At = slices.Clone(pattern.At)
	for a := range pattern.At {
		pattern.At[a] %= d.Shape[a]
	}
	pattern.Count = p.plan.length
	if pattern.Walk != Random {
		pattern.Count = 0
		sweep, err := New(d, pattern, p.from.Seed)
		if err != nil {
			return nil, err
		}
		pattern.Count = min(p.plan.length, sweep.length)
	}
	return p.with(d, pattern)
}

// with applies another pattern to d, with p's direction and seed.
func (p *Patterned) with(d storage.Dataset, pattern Pattern) (Sequence, error) {
	return asSequence(Apply(d, pattern, p.from.Kind, p.from.Seed))
}

// wrap moves a box into a shape, and keeps as much of its size as fits.
func wrap(box storage.Selection, shape []int64) {
	for a, size := range shape {
		if box.Count[a] == 0 || box.End(a) <= size {
			continue
		}
		box.Block[a] = min(box.Block[a], size)
		box.Count[a] = min(box.Count[a], (size-box.Block[a])/box.Stride[a]+1)
		span := box.End(a) - box.Start[a]
		box.Start[a] = min(box.Start[a]%size, size-span)
	}
}

// asSequence keeps a nil pointer from becoming a Sequence that is not nil.
func asSequence(s Sequence, err error) (Sequence, error) {
	if err != nil {
		return nil, err
	}
	return s, nil
}
