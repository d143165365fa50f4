package rewrite

import (
	"slices"
	"sync"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// A ChunkObserver is shown a chunk of an input as it is decoded. The chunk starts at the place that a Reread would give
// it, and used is the extents of its valid values.
type ChunkObserver func(input int, chunk blocks.Array, used []int64)

// maxKnownSums keeps the knownSums below 16 MiB. Further chunks are decoded again.
const maxKnownSums = 200_000

// knownSums has the checksums of chunks that were decoded for the copy. It only saves decoding: verification lists the
// chunks for itself, and reads those that it does not find here. The zero value is ready.
type knownSums struct {
	mutex sync.Mutex
	sums  map[inputChunk]uint64
}

// An inputChunk is a box of a dataset, with the input that its values come from.
type inputChunk struct {
	dataset h5.Address
	input   int
	place   uint64
}

func (k *knownSums) find(dataset h5.Address, input int, box blocks.Box) (sum uint64, found bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	sum, found = k.sums[inputChunk{dataset, input, hashOfPlace(box.Start, box.Extent)}]
	return sum, found
}

// observer returns a function that keeps the checksums of a dataset's chunks.
func (k *knownSums) observer(node *h5.Node) ChunkObserver {
	return func(input int, chunk blocks.Array, used []int64) {
		c := newChecksum(node.Layout.Shape, chunk.Extent, node.Layout.Fill)
		c.shape = slices.Clone(chunk.Start) // the sum ends where the input does
		for a, extent := range used {
			c.shape[a] += extent
		}
		sum := c.ofChunk(chunk.Start, chunk.Data)

		k.mutex.Lock()
		defer k.mutex.Unlock()
		if k.sums == nil {
			k.sums = map[inputChunk]uint64{}
		}
		if len(k.sums) < maxKnownSums {
			k.sums[inputChunk{node.Address, input, hashOfPlace(chunk.Start, used)}] = sum
		}
	}
}
