package storage

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
)

// A ChunkGrid divides an array into chunks. They are numbered from 0 in row-major order, and those
// at the far edges may reach past the array.
type ChunkGrid struct{ Shape, Chunk []int64 }

// ChunkGrid returns the grid of d's chunks. A contiguous dataset's grid has no axes, and one chunk.
func (d Dataset) ChunkGrid() ChunkGrid { return ChunkGrid{Shape: d.Shape, Chunk: d.Chunk} }

// Along returns the number of chunks along an axis.
func (g ChunkGrid) Along(axis int) int64 { return arith.CeilDiv(g.Shape[axis], g.Chunk[axis]) }

// Counts returns the number of chunks along each axis.
func (g ChunkGrid) Counts() []int64 {
	counts := make([]int64, len(g.Chunk))
	for a := range counts {
		counts[a] = g.Along(a)
	}
	return counts
}

// Len returns the number of chunks. It can overflow only for a shape that Validate refuses.
func (g ChunkGrid) Len() int64 {
	chunks := int64(1)
	for a := range g.Chunk {
		chunks *= g.Along(a)
	}
	return chunks
}

// Number returns the number of the chunk that holds an element.
func (g ChunkGrid) Number(element []int64) int64 {
	var number int64
	for a, chunk := range g.Chunk {
		number = number*g.Along(a) + element[a]/chunk
	}
	return number
}

// Locate sets start and extent to the part of a numbered chunk that lies inside the array.
func (g ChunkGrid) Locate(number int64, start, extent []int64) {
	for a, chunk := range slices.Backward(g.Chunk) {
		along := g.Along(a)
		start[a] = number % along * chunk
		extent[a] = min(chunk, g.Shape[a]-start[a])
		number /= along
	}
}

// Box returns the part of a numbered chunk that lies inside the array.
func (g ChunkGrid) Box(number int64) Selection {
	box := Box(g.Chunk, g.Chunk)
	g.Locate(number, box.Start, box.Count)
	return box
}

// PaddedElements returns the size of all chunks together, with their parts beyond the array's edges.
// It is a float64 because it may exceed any integer.
func (g ChunkGrid) PaddedElements() float64 {
	return float64(g.Len()) * float64(arith.Product(g.Chunk))
}
