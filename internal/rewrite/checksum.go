package rewrite

import (
	"hash/maphash"
	"slices"
	"unsafe"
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
	return c.sumFromAxis(0, origin, key, data)
}

// sumFromAxis sums the part of a chunk that begins at data, over this axis and the faster ones.
func (c *checksum) sumFromAxis(axis int, origin []int64, key uint64, data []byte) (sum uint64) {
	count := min(c.chunk[axis], c.shape[axis]-origin[axis])
	step := c.keySteps[axis]
	if axis < c.inner {
		for i := range count {
			sum += c.sumFromAxis(axis+1, origin, key+uint64(i)*step, data[i*c.byteSteps[axis]:])
		}
		return sum
	}
	row := data[:count*int64(len(c.fill))]
	switch len(c.fill) {
	case 1:
		return sumWords[uint8](row, c.fill, key, step)
	case 2:
		return sumWords[uint16](row, c.fill, key, step)
	case 4:
		return sumWords[uint32](row, c.fill, key, step)
	case 8:
		return sumWords[uint64](row, c.fill, key, step)
	}
	return sumRecords(row, c.fill, key, step)
}

func weight(key uint64) uint64 { return key ^ key>>29 | 1 }

// spread mixes the high bits into the low ones. Otherwise changed sign bits would cancel in pairs.
func spread(value uint64) uint64 { return value ^ value>>32 }

func sumWords[T uint8 | uint16 | uint32 | uint64](row, fill []byte, key, step uint64) (sum uint64) {
	base := spread(uint64(words[T](fill)[0]))
	for _, word := range words[T](row) {
		sum += (spread(uint64(word)) - base) * weight(key)
		key += step
	}
	return sum
}

func words[T any](data []byte) []T {
	var word T
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), len(data)/int(unsafe.Sizeof(word)))
}

var recordSeed = maphash.MakeSeed()

// sumRecords sums a row of elements of any size, by their hashes.
func sumRecords(row, fill []byte, key, step uint64) (sum uint64) {
	base := maphash.Bytes(recordSeed, fill)
	for record := range slices.Chunk(row, len(fill)) {
		sum += (maphash.Bytes(recordSeed, record) - base) * weight(key)
		key += step
	}
	return sum
}
