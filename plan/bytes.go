package plan

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

// Bytes returns the size of all boxes together, in whole elements, without walking them.
func (p *Plan) Bytes() int64 {
	if p.walk == Random {
		return p.length * p.BoxBytes()
	}
	rank := len(p.axes)
	k := make([]int64, rank)
	p.locate(p.length, k)
	first := make([]int64, rank)
	end := make([]int64, rank)
	for n, a := range p.axes {
		end[n] = a.boxes
	}
	// elements counts the block of boxes from first to end on each axis.
	elements := func() int64 {
		count := int64(1)
		for n := range p.axes {
			count *= p.axes[n].selectedIn(first[n], end[n])
		}
		return count
	}
	total := p.length / p.sweep * elements()
	if p.walk == Shuffle {
		return total*p.elementSize + p.restBytes
	}
	// To size the unfinished sweep, narrow the block axis by axis to box number Len, and add what is passed over.
	narrow := func(n int, from, to int64) {
		end[n] = from
		total += elements()
		first[n], end[n] = from, to
	}
	if p.walk == Chunks {
		for n, a := range p.axes {
			from, to := a.tile(k[a.index])
			narrow(n, from, to)
		}
	}
	for n, a := range p.axes {
		narrow(n, k[a.index], k[a.index]+1)
	}
	return total * p.elementSize
}

// mostWalked is the most boxes that are summed one by one, which keeps that under a second.
const mostWalked = 1 << 23

// sumShuffledRest sets restBytes. If the dataset's edge clips some boxes, it has to walk those of the last,
// unfinished sweep.
func (p *Plan) sumShuffledRest() error {
	rest := p.length % p.sweep
	if p.walk != Shuffle || !slices.ContainsFunc(p.axes, func(a axis) bool { return a.selected(a.boxes-1) < a.full }) {
		p.restBytes = rest * p.BoxBytes()
		return nil
	}
	if rest > mostWalked {
		return fmt.Errorf("walk=shuffle takes a count of at most %s where selections are cut off at the dataset's edge; "+
			"lower the count, or leave it out", units.Size(mostWalked))
	}
	var box storage.Selection
	for i := range rest {
		p.Box(i, &box)
		p.restBytes += box.Elements() * p.elementSize
	}
	return nil
}

// Cut returns the last box at or before box i at which the sequence can be divided without
// dividing a chunk. That is i itself for contiguous data, for a random or shuffled walk, and for Len.
func (p *Plan) Cut(i int64) int64 {
	if p.walk.Scatters() || i >= p.length {
		return i
	}
	k := make([]int64, len(p.axes))
	p.locate(i, k)
	cut := i - i%p.sweep
	tileBoxes := int64(1)
	for _, a := range p.axes {
		if a.boxes == 1 {
			continue
		}
		// Every period-th box starts on a chunk boundary.
		period := a.chunk / arith.GCD(a.chunk, a.step)
		first := k[a.index] - k[a.index]%period
		end := k[a.index] + 1
		if p.walk == Chunks {
			first, end = a.tile(first)
		}
		cut += first * tileBoxes * a.faster
		partOfPeriod := end-first < min(period, a.boxes-first)
		sharesChunks := p.walk == Sweep && period > 1
		if partOfPeriod || sharesChunks {
			break // the faster axes come back to these chunks
		}
		tileBoxes *= end - first
	}
	return cut
}
