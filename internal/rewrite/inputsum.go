package rewrite

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// An inputSum is the checksum of a dataset's input, taken from each chunk as it is decoded for the copy, so that
// verification need not decode it again. It also sums the places of those chunks. Verification trusts the checksum only
// once it has listed the chunks for itself, and found the same places.
type inputSum struct {
	checksum       *checksum
	values, places atomic.Uint64
	chunks         atomic.Int64

	held    []int64     // the shape that the input's chunks hold, if that is more than is copied; else nil
	dropped atomic.Bool // there are values in that part
}

// newInputSum returns an empty sum for a task's source.
func newInputSum(t *task, source *chunkStore) *inputSum {
	sum := &inputSum{checksum: newChecksum(source.Shape, source.Cell, source.fill)}
	if source.raw && !slices.Equal(allocatedShape(t.old), source.Shape) {
		sum.held = allocatedShape(t.old)
	}
	return sum
}

// add takes a chunk, with the origin and the extents by which it was asked of the library.
func (sum *inputSum) add(source *chunkStore, origin, extent []int64, data []byte) {
	sum.values.Add(sum.checksum.ofChunk(origin, data))
	sum.places.Add(hashOfPlace(origin, extent))
	sum.chunks.Add(1)
	if sum.held != nil && !source.fillsOutside(origin, data, extent, sum.held) {
		sum.dropped.Store(true)
	}
}

var placeSeed = maphash.MakeSeed()

func hashOfPlace(origin, extent []int64) (hash uint64) {
	for a := range origin {
		hash = maphash.Comparable(placeSeed, [3]uint64{hash, uint64(origin[a]), uint64(extent[a])})
	}
	return hash
}

// checkPlaces returns an error unless the sum is of exactly the chunks that a reader finds in the source, once each.
func (sum *inputSum) checkPlaces(ctx context.Context, source *chunkStore, about h5.Description) error {
	about, err := withTotals(source.dataset, about)
	if err != nil {
		return asInputError(err)
	}
	cell := about.Chunk
	if cell == nil {
		cell = source.Cell
	}
	var places uint64
	var chunks int64
	extent := make([]int64, len(cell))
	visit := func(origin []int64) error {
		for a := range extent {
			extent[a] = min(cell[a], source.Shape[a]-origin[a])
		}
		places += hashOfPlace(origin, extent)
		chunks++
		return nil
	}
	switch {
	case float64(about.Stored.Chunks) == about.GridChunks(): // reading a chunk has looked it up
		err = eachOrigin(about.Shape, cell, visit)
	case about.Chunk != nil:
		err = eachReachable(ctx, source.dataset, about, visit)
	}
	switch {
	case err != nil:
		return asInputError(err)
	case chunks != sum.chunks.Load():
		return fmt.Errorf("the input has %d chunks, and %d were read", chunks, sum.chunks.Load())
	case places != sum.places.Load():
		return errors.New("the chunks that were read are not those of the input")
	}
	return nil
}

// eachOrigin visits the origin of every cell of a grid that is not empty, without the arithmetic of package blocks.
func eachOrigin(shape, cell []int64, visit func(origin []int64) error) error {
	origin := make([]int64, len(shape))
	for {
		if err := visit(origin); err != nil {
			return err
		}
		a := len(shape) - 1
		for a >= 0 && origin[a]+cell[a] >= shape[a] {
			origin[a] = 0
			a--
		}
		if a < 0 {
			return nil
		}
		origin[a] += cell[a]
	}
}
