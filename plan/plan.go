// Package plan turns an access pattern into a lazy sequence of selections, and tells which
// chunks and contiguous runs a selection touches. It does no I/O, and its memory does not
// depend on the size of the dataset or the number of boxes.
package plan

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/shuffle"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

// A Plan is a pattern applied to a dataset: a numbered sequence of boxes, any of which can
// be had in constant time. It is immutable and safe for concurrent use.
type Plan struct {
	axes        []axis // slowest first
	walk        Walk
	seed        uint64
	sweep       int64 // boxes in one sweep
	length      int64
	elementSize int64
	restBytes   int64 // of a shuffled walk, after its last whole sweep
}

// New applies p to d. Only a random or shuffled walk depends on the seed.
func New(d storage.Dataset, p Pattern, seed uint64) (*Plan, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	if err := p.check(d.Shape); err != nil {
		return nil, err
	}
	rank := len(d.Shape)
	plan := &Plan{axes: make([]axis, rank), walk: p.Walk, seed: mix(seed), sweep: 1, elementSize: d.Type.Size}
	if p.Walk == Chunks && d.Chunk == nil {
		plan.walk = Sweep
	}
	for speed := range rank {
		index := rank - 1 - speed
		if p.Order != nil {
			index = int(p.Order[speed] - 1)
		}
		a := newAxis(d, p, index)
		a.faster = plan.sweep
		plan.sweep *= a.boxes
		plan.axes[rank-1-speed] = a
	}
	plan.length = p.Count
	if p.Count == 0 {
		plan.length = plan.sweep
	}
	if plan.length > 4*storage.MaxBytes/plan.BoxBytes() {
		return nil, errors.New("the pattern moves more than 4 EiB; lower its count or raise its step")
	}
	return plan, plan.sumShuffledRest()
}

// check returns an error if the pattern does not fit a dataset of the given shape.
func (p Pattern) check(shape []int64) error {
	box := namedList{name: "the selection", values: append([]int64{}, p.Box...)} // never nil: it is not optional
	for _, list := range append([]namedList{box}, p.lists()...) {
		if list.values == nil {
			continue
		}
		if len(list.values) != len(shape) {
			return fmt.Errorf("%s has rank %d but the dataset (%s) has rank %d; give one value for each axis",
				list.name, len(list.values), units.List(shape), len(shape))
		}
		if slices.Min(list.values) < list.lowest {
			return fmt.Errorf("%s has a value below %d", list.name, list.lowest)
		}
	}
	for a, axis := range slices.Sorted(slices.Values(p.Order)) {
		if axis != int64(a+1) {
			return fmt.Errorf("order=%s is not a permutation; name each axis from 1 to %d once",
				units.List(p.Order), len(shape))
		}
	}
	for a, at := range p.At {
		if at >= shape[a] {
			return fmt.Errorf("at=%s is outside the dataset (%s); indices start at 0",
				units.List(p.At), units.List(shape))
		}
	}
	if p.Count < 0 || p.Batch < 0 || p.Walk < Sweep || p.Walk > Shuffle || p.Reads < 0 || p.Reads >= 100 {
		return errors.New("the count, the batch, the share of reads or the walk is out of range")
	}
	return nil
}

// Len returns the number of boxes.
func (p *Plan) Len() int64 { return p.length }

// Loops returns how many boxes a sweep has along each axis, from the slowest to the fastest.
func (p *Plan) Loops() []int64 {
	loops := make([]int64, len(p.axes))
	for n, a := range p.axes {
		loops[n] = a.boxes
	}
	return loops
}

// BoxBytes returns the size of the largest box, in whole elements.
func (p *Plan) BoxBytes() int64 {
	bytes := p.elementSize
	for i := range p.axes {
		bytes *= p.axes[i].selected(0)
	}
	return bytes
}

// Covers reports whether the boxes are sure to select every element of the dataset.
func (p *Plan) Covers() bool {
	if p.length < p.sweep {
		return false
	}
	if p.walk == Random && p.sweep > 1 {
		return false
	}
	for _, a := range p.axes {
		gapInBox := a.stride > 1 && a.box > 1
		gapAfterBox := a.box < min(a.step, a.size)
		if a.at > 0 || gapInBox || gapAfterBox {
			return false
		}
	}
	return true
}

// Overlaps reports whether two boxes at different places may share an element.
func (p *Plan) Overlaps() bool {
	return p.length > 1 && slices.ContainsFunc(p.axes, func(a axis) bool {
		if p.walk == Random {
			return a.places > 1 && a.grid < a.box
		}
		return a.boxes > 1 && a.step < a.box
	})
}

// All yields the boxes in order. The selection's slices are reused from one to the next.
func (p *Plan) All() iter.Seq[storage.Selection] {
	return func(yield func(storage.Selection) bool) {
		var s storage.Selection
		for i := range p.length {
			p.Box(i, &s)
			if !yield(s) {
				return
			}
		}
	}
}

// Box sets s to box i, for i in [0, Len). s is either the zero value or the result of an
// earlier call, whose slices are reused.
func (p *Plan) Box(i int64, s *storage.Selection) {
	if len(s.Start) != len(p.axes) {
		zeros := make([]int64, len(p.axes))
		*s = storage.Box(zeros, zeros)
	}
	if p.walk == Random {
		state := mix(p.seed + uint64(i))
		for n := range p.axes {
			a := &p.axes[n]
			place, _ := bits.Mul64(mix(state+uint64(a.index)), uint64(a.places))
			a.set(s, a.at+int64(place)*a.grid, a.full)
		}
		return
	}
	if p.walk == Shuffle {
		i = shuffle.At(i%p.sweep, p.sweep, p.seed)
	}
	p.locate(i, s.Start)
	for n := range p.axes {
		a := &p.axes[n]
		k := s.Start[a.index]
		a.set(s, a.at+k*a.step, a.selected(k))
	}
}

// locate sets k, by dataset axis, to the number of box i along that axis.
func (p *Plan) locate(i int64, k []int64) {
	if i >= p.sweep {
		i %= p.sweep
	}
	if p.walk != Chunks {
		for n := range p.axes {
			a := &p.axes[n]
			k[a.index] = 0
			if i >= a.faster { // otherwise the division is spared
				k[a.index], i = i/a.faster, i%a.faster
			}
		}
		return
	}
	// First find the tile, which is the boxes that start in one chunk, then the box in it.
	var width [storage.MaxRank]int64
	tileBoxes := int64(1)
	for n := range p.axes {
		a := &p.axes[n]
		first, end := a.tile(i / (tileBoxes * a.faster))
		i -= first * tileBoxes * a.faster
		k[a.index] = first
		width[n] = end - first
		tileBoxes *= end - first
	}
	for n := range p.axes {
		tileBoxes /= width[n]
		k[p.axes[n].index] += i / tileBoxes
		i %= tileBoxes
	}
}

// mix is the SplitMix64 step.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
