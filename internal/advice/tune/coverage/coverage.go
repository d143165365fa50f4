// Package coverage tells which parts of a dataset were written, and what that means for another
// chunk: a layout holds the chunks that overlap a stored one. It does no I/O.
package coverage

import (
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A Map is the written part of a dataset. It is immutable. The zero Map answers only Sparse.
type Map struct {
	d        storage.Dataset
	stored   []int64 // nil if everything is written
	elements int64
}

// Full returns the map of a dataset that is written everywhere.
func Full(d storage.Dataset) Map { return Map{d: d, elements: d.Elements()} }

// Of returns the map of a dataset that holds some chunks: at least one, by their ascending numbers in its ChunkGrid.
func Of(d storage.Dataset, stored []int64) Map {
	if int64(len(stored)) == d.ChunkGrid().Len() {
		return Full(d)
	}
	m := Map{d: d, stored: stored}
	m.elements = m.In(make([]int64, len(d.Shape)), d.Shape)
	return m
}

// Sparse reports whether a part of the dataset was never written.
func (m Map) Sparse() bool { return m.stored != nil }

// Shape returns the dataset's shape.
func (m Map) Shape() []int64 { return m.d.Shape }

// Elements returns how many elements the stored chunks hold.
func (m Map) Elements() int64 { return m.elements }

// A span is a box from one element to another, both included.
type span struct{ first, last []int64 }

// spanOf returns the part of a box that lies in the dataset.
func (m Map) spanOf(start, extent []int64) span {
	s := span{first: slices.Clone(start), last: make([]int64, len(start))}
	for a, size := range m.d.Shape {
		s.last[a] = min(start[a]+extent[a], size) - 1
	}
	return s
}

func (s span) elements() int64 {
	count := int64(1)
	for a, first := range s.first {
		count *= s.last[a] - first + 1
	}
	return count
}

func (s span) box() storage.Selection {
	box := storage.Box(s.first, s.last)
	for a, first := range s.first {
		box.Count[a] += 1 - first
	}
	return box
}

// bisect cuts the span in two between chunks, on the slowest axis that has several. It sets the span to each
// half in turn and calls visit. It reports false if the span lies in one chunk.
func (s span) bisect(chunk []int64, visit func()) bool {
	for a, extent := range chunk {
		first, last := s.first[a], s.last[a]
		if first/extent == last/extent {
			continue
		}
		middle := (first/extent + last/extent + 1) / 2 * extent
		s.last[a] = middle - 1
		visit()
		s.first[a] = middle
		s.last[a] = last
		visit()
		s.first[a] = first
		return true
	}
	return false
}

// gaps sets the span to each of its parts that were never written, in turn, and calls visit.
func (m Map) gaps(s span, visit func()) {
	if !m.Sparse() {
		return
	}
	first := m.d.ChunkGrid().Number(s.first)
	end := m.d.ChunkGrid().Number(s.last) + 1
	from, _ := slices.BinarySearch(m.stored, first)
	to, _ := slices.BinarySearch(m.stored, end)
	switch int64(to - from) {
	case 0:
		visit()
	case end - first:
	default:
		s.bisect(m.d.Chunk, func() { m.gaps(s, visit) })
	}
}

// Gaps calls visit with each part of a box that was never written. The box has no strides.
func (m Map) Gaps(box storage.Selection, visit func(storage.Selection)) {
	s := m.spanOf(box.Start, box.Count)
	m.gaps(s, func() { visit(s.box()) })
}

// In returns how many elements of a box were written. The box may reach past the dataset's edge.
func (m Map) In(start, extent []int64) int64 { return m.in(m.spanOf(start, extent)) }

func (m Map) in(s span) int64 {
	written := s.elements()
	m.gaps(s, func() { written -= s.elements() })
	return written
}

// Held returns the numbers of the chunks of a shape that hold data, or nil if there are more than limit.
func (m Map) Held(chunk []int64, limit int) []int64 {
	grid := storage.ChunkGrid{Shape: m.d.Shape, Chunk: chunk}
	s := m.spanOf(make([]int64, len(chunk)), m.d.Shape)
	var held []int64
	var search func()
	search = func() {
		if len(held) > limit || m.in(s) == 0 {
			return
		}
		if !s.bisect(chunk, search) {
			held = append(held, grid.Number(s.first))
		}
	}
	search()
	if len(held) > limit {
		return nil
	}
	return held
}

// HeldCount estimates how many chunks of a shape hold data, from the given number of samples.
func (m Map) HeldCount(chunk []int64, samples int) float64 {
	all := float64(storage.ChunkGrid{Shape: m.d.Shape, Chunk: chunk}.Len())
	switch {
	case !m.Sparse():
		return all
	case slices.Equal(chunk, m.d.Chunk):
		return float64(len(m.stored))
	}
	var shares float64 // a chunk is met as often as it has written elements
	for i := range int64(samples) {
		shares += 1 / float64(m.In(m.Spread(i, chunk), chunk))
	}
	return min(float64(m.elements)*shares/float64(samples), all)
}

// Spread returns the origin of the i-th in a series of chunks of a shape. Any stretch of the
// series lies evenly over the written elements.
func (m Map) Spread(i int64, chunk []int64) []int64 {
	box := storage.Box(make([]int64, len(chunk)), m.d.Shape)
	if m.Sparse() {
		box = m.d.ChunkGrid().Box(m.stored[Pick(i, int64(len(m.stored)))])
	}
	for a, extent := range chunk {
		step := math.Sqrt(nonSquares[a%len(nonSquares)])
		box.Start[a] += stepped(i, step, box.Count[a])
		box.Start[a] -= box.Start[a] % extent
	}
	return box.Start
}

// nonSquares have roots that share no period, so that the axes do not move in step.
var nonSquares = [...]float64{2, 3, 7, 11, 13, 19, 23, 29}

// Pick returns the i-th in a series of numbers below n, any stretch of which lies evenly over them.
func Pick(i, n int64) int64 { return stepped(i, math.Phi, n) }

// stepped returns the i-th term of a low-discrepancy series below n, which advances by an irrational step.
func stepped(i int64, step float64, n int64) int64 {
	_, share := math.Modf(0.5 + float64(i%(1<<24))*step)
	return min(int64(share*float64(n)), n-1)
}
