package storage

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
)

// A Selection is a regular hyperslab. Along each axis it takes Count blocks of Block
// elements, the first at Start and the next Stride further on. All four slices have one
// entry per axis. A zero Count on any axis makes it empty.
type Selection struct {
	Start, Stride, Count, Block []int64
}

// Box returns the selection of every element in the box at start with the given extent.
func Box(start, extent []int64) Selection {
	ones := slices.Repeat([]int64{1}, len(start))
	return Selection{
		Start:  slices.Clone(start),
		Stride: ones,
		Count:  slices.Clone(extent),
		Block:  slices.Clone(ones),
	}
}

// Elements returns how many elements are selected.
func (s Selection) Elements() int64 { return arith.Product(s.Count) * arith.Product(s.Block) }

// End returns the index just past the last selected element along an axis.
func (s Selection) End(axis int) int64 {
	return s.Start[axis] + (s.Count[axis]-1)*s.Stride[axis] + s.Block[axis]
}

// Extents returns how far the selection spans along each axis, with the gaps of its strides.
func (s Selection) Extents() []int64 {
	extents := make([]int64, len(s.Start))
	for a, start := range s.Start {
		extents[a] = s.End(a) - start
	}
	return extents
}

// CheckSlab returns an error unless s and a buffer of bufferBytes are a valid transfer in d. It allocates
// nothing when they are.
func (d *Dataset) CheckSlab(s *Selection, bufferBytes int) error {
	rank := len(d.Shape)
	if len(s.Start) != rank || len(s.Stride) != rank || len(s.Count) != rank || len(s.Block) != rank {
		return fmt.Errorf("the selection does not have the dataset's rank, %d", rank)
	}
	bytes := d.Type.Size
	for a, size := range d.Shape {
		start, stride, count, block := s.Start[a], s.Stride[a], s.Count[a], s.Block[a]
		bytes *= count * block
		if count == 0 {
			continue
		}
		overlapping := count > 1 && stride < block
		if start < 0 || count < 0 || block < 1 || stride < 1 || overlapping {
			return fmt.Errorf("the selection is malformed along axis %d", a+1)
		}
		// The span, from the first block to the last, may overflow 64 bits.
		overflow, span := bits.Mul64(uint64(count-1), uint64(stride))
		if overflow != 0 || block > size-start || span > uint64(size-start-block) {
			return fmt.Errorf("the selection leaves the dataset along axis %d", a+1)
		}
	}
	if bytes != int64(bufferBytes) {
		return fmt.Errorf("the selection has %d bytes but the buffer has %d", bytes, bufferBytes)
	}
	return nil
}
