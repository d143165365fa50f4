package plan

import (
	"fmt"
	"sort"

	"github.com/h5gauge/h5gauge/internal/base/arith"
)

// Head returns the start of s, up to the given number of transfers, which must be at least one.
func Head(s Sequence, transfers int64) (Sequence, error) {
	if transfers < 1 {
		return nil, fmt.Errorf("a sequence cannot be cut to %d transfers", transfers)
	}
	if transfers >= s.Totals().Transfers() {
		return s, nil
	}
	if p, ok := s.(*Patterned); ok {
		pattern := p.from.Source
		pattern.Count = transfers * p.batch
		return p.with(p.from.Layout, pattern)
	}
	var ops []Op
	for i := int64(0); transfers > 0; i++ {
		var op Op
		s.Op(i, &op)
		ops = append(ops, op)
		if op.Kind.Transfers() {
			transfers--
		}
	}
	return asSequence(NewList(s.Dataset(), s.String(), ops))
}

const (
	mostStretches = 8
	// mostListed bounds the boxes of an excerpt in stretches. More are so small that their time
	// hardly depends on the data.
	mostListed = 4096
)

// Excerpt returns at most the given number of a sequence's transfers. Of a sweep or a list that only reads, it
// takes a few stretches from all along it, since a file's start is often unlike its rest. Otherwise it is Head.
func Excerpt(s Sequence, transfers int64) (Sequence, error) {
	if totals := s.Totals(); totals.Writes+totals.Extends > 0 {
		return Head(s, transfers)
	}
	p, ok := s.(*Patterned)
	if !ok {
		return listStretches(s, transfers)
	}
	if p.plan.walk.Scatters() || p.batch > 1 || transfers > mostListed {
		return Head(s, transfers)
	}
	for count := min(transfers, mostStretches); count > 1; count /= 2 {
		length := transfers / count
		if starts := p.plan.stretchStarts(count, length); starts != nil {
			chosen := p.Subset(count*length, func(turn int64) int64 { return starts[turn/length] + turn%length })
			return stretchesOf(s, count, Collect(chosen))
		}
	}
	return Head(s, transfers)
}

// stretchesOf returns the list of operations that were taken from count stretches of s.
func stretchesOf(s Sequence, count int64, ops []Op) (Sequence, error) {
	return asSequence(NewList(s.Dataset(), fmt.Sprintf("%d stretches of '%s'", count, s), ops))
}

// listStretches is Excerpt for a list, since a program may do one thing first and another later. Each
// stretch begins with a cold cache, so there are only as many as leave each a good length.
func listStretches(s Sequence, transfers int64) (Sequence, error) {
	const goodLength = 16
	count := min(transfers/goodLength, mostStretches)
	if count < 2 {
		return Head(s, transfers)
	}
	share, length := s.Totals().Transfers()/count, transfers/count
	var ops []Op
	var done int64
	for _, op := range Collect(s) {
		if done/share < count && done%share < length {
			ops = append(ops, op)
		}
		if op.Kind.Transfers() {
			done++
		}
	}
	return stretchesOf(s, count, ops)
}

// stretchStarts returns the first box of each of count stretches of a sweep. It returns nil if a stretch would be
// too short to finish the chunks that it begins on, since it would then do more work for each box than the sweep.
func (p *Plan) stretchStarts(count, length int64) []int64 {
	var starts []int64
	share := p.length / count
	for i := range count {
		start := p.Cut(i*share + (share-length)/2)
		overlaps := i > 0 && start < starts[i-1]+length
		if overlaps || p.Cut(start+length) == start {
			return nil
		}
		starts = append(starts, start)
	}
	return starts
}

// RoundToChunks returns the last number of transfers, up to the given one, after which s leaves no chunk
// unfinished; if there is none, it returns the first. Where that is not known, it returns transfers.
func RoundToChunks(s Sequence, transfers int64) int64 {
	p, ok := s.(*Patterned)
	if !ok {
		return transfers
	}
	end := p.plan.Cut(transfers * p.batch)
	if end == 0 {
		end = int64(sort.Search(int(p.plan.length), func(i int) bool { return p.plan.Cut(int64(i)) > 0 }))
	}
	return arith.CeilDiv(end, p.batch)
}
