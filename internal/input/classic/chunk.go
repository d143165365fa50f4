package classic

import (
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

const (
	// These are DEFAULT_CHUNK_SIZE and DEFAULT_1D_UNLIM_SIZE in netCDF-C.
	defaultChunkBytes = 4 * units.MiB
	seriesChunkBytes  = 4 * units.KiB

	largestChunkBytes = 4 * defaultChunkBytes

	// A smaller chunk compresses poorly, and its entry in the index costs more than a filter saves.
	leastFilteredBytes = 64 * units.KiB
)

// defaultChunk returns the chunk that netCDF-C's nc4_find_default_chunksizes2 gives a variable: one record, or all of a
// fixed variable, cut along every axis alike to about defaultChunkBytes.
func defaultChunk(shape []int64, elementBytes int64, hasRecords bool) []int64 {
	if hasRecords && len(shape) == 1 {
		return []int64{seriesChunkBytes / elementBytes}
	}
	var chunk []int64
	if hasRecords {
		chunk = append(chunk, 1)
	}
	fixed := shape[len(chunk):]
	share := math.Pow(float64(defaultChunkBytes)/float64(arith.Product(fixed)*elementBytes), 1/float64(len(fixed)))
	for _, length := range fixed {
		extent := int64(max(min(share*float64(length)-0.5, float64(length)), 1))
		chunk = append(chunk, arith.CeilDiv(length, arith.CeilDiv(length, extent)))
	}
	// netCDF-C's rule leaves a chunk of any size where short axes cannot be cut any further.
	for a := 0; arith.Product(chunk) > largestChunkBytes/elementBytes; a = (a + 1) % len(chunk) {
		chunk[a] = arith.CeilDiv(chunk[a], 2)
	}
	return chunk
}

// FilteredChunk returns the chunk for a dataset of a Structure that is given filters and no chunk. It is netCDF-C's
// default, but holds several records where they are small.
func FilteredChunk(d storage.Dataset) []int64 {
	if d.Chunk == nil {
		return defaultChunk(d.Shape, d.Type.Size, false)
	}
	chunk := slices.Clone(d.Chunk)
	records := arith.CeilDiv(leastFilteredBytes, arith.Product(chunk[1:])*d.Type.Size)
	chunk[0] = max(chunk[0], arith.CeilDiv(d.Shape[0], max(d.Shape[0]/records, 1)))
	return chunk
}
