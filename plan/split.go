package plan

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/shuffle"
)

// A Split divides the boxes of a sequence among workers. By default each worker gets consecutive boxes,
// and no chunk is divided between two.
type Split struct {
	Workers int
	Cyclic  bool    // the workers take the boxes in turn
	Grid    []int64 // if not nil, the workers along each axis; each takes its block of a pattern that FollowsGrid
	Shuffle uint64  // if not 0, seeds the order of each worker's boxes
	// Padded gives every worker as many calls as the busiest has, as collective I/O needs.
	// The extra calls select nothing.
	Padded bool
}

// FollowsGrid reports whether the pattern's boxes can be divided among workers by their places.
func (p Pattern) FollowsGrid() bool { return p.Walk == Sweep && p.Count == 0 }

// changesNothing reports whether the only worker gets every sequence as it is.
func (sp Split) changesNothing() bool { return sp.Workers == 1 && sp.Shuffle == 0 }

// Check returns an error if s cannot be divided in this way.
func (sp Split) Check(s Sequence) error {
	if _, ok := s.(*Patterned); !ok && !sp.changesNothing() {
		return errors.New("only a pattern can be shuffled, or divided among workers")
	}
	return nil
}

// Share returns one worker's part of a sequence that has passed Check.
func (sp Split) Share(s Sequence, rank int) Sequence {
	if sp.changesNothing() {
		return s
	}
	p := s.(*Patterned)
	count, box := sp.boxesOf(p, int64(rank))
	turns := count
	if sp.Padded {
		for other := range int64(sp.Workers) {
			theirs, _ := sp.boxesOf(p, other)
			turns = max(turns, theirs)
		}
	}
	return p.Subset(turns, func(turn int64) int64 {
		if turn >= count {
			return NoBox
		}
		if sp.Shuffle != 0 {
			turn = shuffle.At(turn, count, sp.Shuffle)
		}
		return box(turn)
	})
}

// boxesOf returns how many boxes a worker has, and a function that gives each one's number in the Plan.
func (sp Split) boxesOf(p *Patterned, rank int64) (count int64, box func(turn int64) int64) {
	workers := int64(sp.Workers)
	if sp.Grid != nil && p.from.Source.FollowsGrid() {
		return sp.blockOf(p.plan, rank)
	}
	if sp.Cyclic {
		return arith.CeilDiv(p.plan.length-rank, workers), func(turn int64) int64 { return rank + turn*workers }
	}
	firstOf := func(rank int64) int64 {
		high, low := bits.Mul64(uint64(p.plan.length), uint64(rank))
		even, _ := bits.Div64(high, low, uint64(workers))
		return p.plan.Cut(int64(even))
	}
	first := firstOf(rank)
	return firstOf(rank+1) - first, func(turn int64) int64 { return first + turn }
}

// blockOf is boxesOf for a worker's place in the grid. Ranks count in row-major order, as in MPI_Cart_create.
func (sp Split) blockOf(p *Plan, rank int64) (count int64, box func(turn int64) int64) {
	place := make([]int64, len(sp.Grid))
	for a, workers := range slices.Backward(sp.Grid) {
		place[a], rank = rank%workers, rank/workers
	}
	first := make([]int64, len(p.axes))
	counts := make([]int64, len(p.axes))
	for n, a := range p.axes {
		workers, at := sp.Grid[a.index], place[a.index]
		each := arith.CeilDiv(a.boxes, workers)
		first[n] = each * at
		counts[n] = min(each, a.boxes-first[n])
		if each*(workers-1) >= a.boxes { // equal blocks would leave the last worker none
			first[n] = a.boxes * at / workers
			counts[n] = a.boxes*(at+1)/workers - first[n]
		}
	}
	return arith.Product(counts), func(turn int64) (number int64) {
		for n, count := range slices.Backward(counts) {
			number += (first[n] + turn%count) * p.axes[n].faster
			turn /= count
		}
		return number
	}
}
