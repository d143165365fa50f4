package blocks

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/storage"
)

// A Box is a part of an array, without gaps.
type Box struct{ Start, Extent []int64 }

// NewBox returns a box of a rank for Grid.Box or Intersect to set.
func NewBox(rank int) Box { return Box{Start: make([]int64, rank), Extent: make([]int64, rank)} }

// Elements returns the box's size.
func (b Box) Elements() int64 { return arith.Product(b.Extent) }

// Intersect sets b to what two boxes that overlap have in common.
func (b Box) Intersect(x, y Box) {
	for a := range b.Start {
		start := max(x.Start[a], y.Start[a])
		b.Extent[a] = min(x.Start[a]+x.Extent[a], y.Start[a]+y.Extent[a]) - start
		b.Start[a] = start
	}
}

// A Grid is a storage.ChunkGrid whose cells are an array's chunks, or blocks of them.
type Grid struct{ Shape, Cell []int64 }

func (g Grid) chunks() storage.ChunkGrid { return storage.ChunkGrid{Shape: g.Shape, Chunk: g.Cell} }

// Cells returns the number of cells.
func (g Grid) Cells() int64 { return g.chunks().Len() }

// CellElements returns the size of a whole cell.
func (g Grid) CellElements() int64 { return arith.Product(g.Cell) }

// Box sets box to the part of a cell that lies inside the array.
func (g Grid) Box(cell int64, box Box) { g.chunks().Locate(cell, box.Start, box.Extent) }

// At returns the cell that holds an element.
func (g Grid) At(element []int64) int64 { return g.chunks().Number(element) }

// A List is cells of a grid, in rising order.
type List interface {
	Len() int64
	At(i int64) int64
}

// All is the List of every cell below a number.
type All int64

// Len implements List.
func (all All) Len() int64 { return int64(all) }

// At implements List.
func (All) At(i int64) int64 { return i }

// Some is a List of the cells that it holds.
type Some []int64

// Len implements List.
func (some Some) Len() int64 { return int64(len(some)) }

// At implements List.
func (some Some) At(i int64) int64 { return some[i] }

// A span is the List of the cells in a box of the grid.
type span struct {
	first         int64
	count, stride []int64 // for each axis
}

// Overlapping returns the cells that share an element with a box.
func (g Grid) Overlapping(box Box) List {
	s := span{first: g.At(box.Start), count: make([]int64, len(g.Shape)), stride: make([]int64, len(g.Shape))}
	stride := int64(1)
	for a := range slices.Backward(g.Shape) {
		s.count[a] = arith.CeilDiv(box.Start[a]+box.Extent[a], g.Cell[a]) - box.Start[a]/g.Cell[a]
		s.stride[a] = stride
		stride *= g.chunks().Along(a)
	}
	return s
}

func (s span) Len() int64 { return arith.Product(s.count) }

func (s span) At(i int64) int64 {
	cell := s.first
	for a, count := range slices.Backward(s.count) {
		cell += i % count * s.stride[a]
		i /= count
	}
	return cell
}

// touchedBy returns the cells of g that overlap any of some cells of another grid.
func (g Grid) touchedBy(other Grid, cells List) List {
	if cells.Len() == other.Cells() {
		return All(g.Cells())
	}
	seen := map[[2]int64]bool{} // many small cells touch the same ones
	var touched Some
	box := NewBox(len(g.Shape))
	for i := range cells.Len() {
		other.Box(cells.At(i), box)
		overlapping := g.Overlapping(box)
		ends := [2]int64{overlapping.At(0), overlapping.At(overlapping.Len() - 1)}
		if seen[ends] {
			continue
		}
		seen[ends] = true
		for j := range overlapping.Len() {
			touched = append(touched, overlapping.At(j))
		}
	}
	slices.Sort(touched)
	return slices.Compact(touched)
}

// Slab returns the largest box that lies in one piece in a row-major array, and has at most the given number of
// elements, but at least one.
func Slab(shape []int64, elements int64) []int64 {
	slab := make([]int64, len(shape))
	for a, length := range slices.Backward(shape) {
		slab[a] = max(min(length, elements), 1)
		elements /= max(length, 1)
	}
	return slab
}
