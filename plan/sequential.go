package plan

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/storage"
)

// Sequential returns the sweep in storage order whose boxes are contiguous in a row-major
// array and as close to boxBytes as they can be without exceeding it. It ignores chunks.
func Sequential(d storage.Dataset, boxBytes int64) Pattern {
	d.Chunk = nil
	return WholeChunks(d, boxBytes)
}

// The limits of DefaultBox. libhdf5 takes memory for each chunk that a call touches.
const (
	defaultBoxBytes  = 1 << 20
	defaultBoxChunks = 4096
)

// DefaultBox returns the sweep that stands for an access that nobody has described: about 1 MiB
// at a time, in whole chunks, so that no cost comes from the box.
func DefaultBox(d storage.Dataset) Pattern {
	if d.Chunk != nil && d.ChunkBytes() < defaultBoxBytes/defaultBoxChunks {
		return WholeChunks(d, defaultBoxChunks*d.ChunkBytes())
	}
	return WholeChunks(d, defaultBoxBytes)
}

// WholeChunks returns the cheapest way through a dataset: a sweep in storage order whose
// boxes are as many whole chunks as fit in boxBytes, and at least one.
func WholeChunks(d storage.Dataset, boxBytes int64) Pattern {
	box := make([]int64, len(d.Shape))
	room := max(boxBytes/max(d.ChunkBytes(), d.Type.Size), 1)
	for a, size := range slices.Backward(d.Shape) {
		chunk := int64(1)
		if d.Chunk != nil {
			chunk = d.Chunk[a]
		}
		chunks := arith.CeilDiv(size, chunk)
		if room < chunks {
			box[a] = room * chunk
		}
		room = max(room/chunks, 1)
	}
	return Pattern{Box: box}
}
