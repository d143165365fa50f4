package plan

import (
	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/storage"
)

// An axis is a pattern's geometry along one dimension. Box k starts at at+k*step.
type axis struct {
	index                       int // in the dataset
	size, at, box, stride, step int64
	chunk                       int64 // 1 when contiguous
	boxes                       int64 // in a sweep
	faster                      int64 // the product of boxes over the faster axes
	full                        int64 // elements that an unclipped box selects
	grid, places                int64 // a random box starts at one of places multiples of grid
}

// newAxis returns the geometry of p along one axis of d, with defaults filled in and extents clipped to the
// dataset.
func newAxis(d storage.Dataset, p Pattern, index int) axis {
	valueOr := func(values []int64, otherwise int64) int64 {
		if values == nil || values[index] == 0 {
			return otherwise
		}
		return values[index]
	}
	a := axis{index: index, size: d.Shape[index]}
	a.at = valueOr(p.At, 0)
	a.chunk = valueOr(d.Chunk, 1)
	room := a.size - a.at
	a.box = min(valueOr(p.Box, room), room)
	a.stride = min(valueOr(p.Stride, 1), a.box)
	a.step = min(valueOr(p.Step, a.box), room)
	a.boxes = arith.CeilDiv(room, a.step)
	a.full = arith.CeilDiv(a.box, a.stride)
	a.grid = min(valueOr(p.Step, 1), room)
	a.places = (room-a.box)/a.grid + 1
	return a
}

// set makes s select count elements from start along this axis.
func (a *axis) set(s *storage.Selection, start, count int64) {
	index := a.index // read once: for all the compiler knows, each store changes it
	s.Start[index] = start
	s.Stride[index] = a.stride
	s.Count[index] = count
}

// selected returns how many elements box k selects.
func (a *axis) selected(k int64) int64 {
	if room := a.size - a.at - k*a.step; room < a.box {
		return arith.CeilDiv(room, a.stride)
	}
	return a.full
}

// selectedIn returns the sum of selected over boxes [first, end).
func (a *axis) selectedIn(first, end int64) int64 {
	unclipped := (a.size-a.at-a.box)/a.step + 1
	firstClipped := min(max(unclipped, first), end)
	// Counted from the last box back, each clipped box has one step more room.
	lastRoom := a.size - a.at - (end-1)*a.step
	inClipped := floorSum(end-firstClipped, a.stride, a.step, lastRoom+a.stride-1)
	return (firstClipped-first)*a.full + inClipped
}

// tile returns the boxes [first, end) that start in the same chunk as box k.
func (a *axis) tile(k int64) (first, end int64) {
	origin := (a.at + k*a.step) / a.chunk * a.chunk
	first = arith.CeilDiv(max(origin-a.at, 0), a.step)
	end = min(arith.CeilDiv(origin+a.chunk-a.at, a.step), a.boxes)
	return first, end
}

// floorSum returns the sum of (slope*i+offset)/divisor for i in [0, n), in logarithmic time.
func floorSum(n, divisor, slope, offset int64) (sum int64) {
	for n > 0 {
		sum += n*(n-1)/2*(slope/divisor) + n*(offset/divisor)
		slope %= divisor
		top := slope*n + offset%divisor
		// What is left counts the lattice points under a line. Count them with the axes exchanged.
		n = top / divisor
		offset = top % divisor
		divisor, slope = slope, divisor
	}
	return sum
}
