package rewrite

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/native/weighted"
	"github.com/h5gauge/h5gauge/storage"
)

// A checksum is a sum over a dataset's elements. Each adds its difference from the fill value, times a weight that
// depends on its position. So the sum is the same in any layout, and chunks that were never written add nothing.
// Weights are odd, so one wrong value always shows; several cancel with a chance of about one in 2^32 at worst.
//
// It shares no arithmetic with package blocks, whose work it checks.
type checksum struct {
	shape, chunk []int64
	fill         []byte
	keySteps     []uint64 // what one step along each axis adds to the key, from which a position's weight is made
	byteSteps    []int64  // what it adds to the offset in a chunk
	inner        int      // the last axis along which a chunk has several elements
}

func newChecksum(shape, chunk []int64, fill []byte) *checksum {
	const golden = 0x9e3779b97f4a7c15
	c := &checksum{
		shape: shape, chunk: chunk, fill: fill,
		keySteps: make([]uint64, len(shape)), byteSteps: make([]int64, len(shape)),
	}
	key := uint64(golden)
	bytes := int64(len(fill))
	for a := range slices.Backward(shape) {
		c.keySteps[a] = key
		c.byteSteps[a] = bytes
		key *= uint64(shape[a])
		bytes *= chunk[a]
		if chunk[a] > 1 {
			c.inner = max(c.inner, a)
		}
	}
	return c
}

// ofChunk returns the sum of the chunk at origin, leaving out what lies past the dataset's edge.
func (c *checksum) ofChunk(origin []int64, data []byte) uint64 {
	var key uint64
	for a, index := range origin {
		key += uint64(index) * c.keySteps[a]
	}
	axes := make([]weighted.Axis, 0, storage.MaxRank)
	for a := range c.inner + 1 {
		count := min(c.chunk[a], c.shape[a]-origin[a])
		axes = append(axes, weighted.Axis{Count: count, ByteStep: c.byteSteps[a], KeyStep: c.keySteps[a]})
	}
	return weighted.Sum(data, c.fill, key, axes)
}
