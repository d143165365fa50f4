package runner

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// An origin is where a worker's own file starts in the dataset. It is nil for a file that
// holds the whole.
type origin []int64

// localise moves a box from the dataset's coordinates to the file's.
func (o origin) localise(box *storage.Selection) {
	for a, start := range o {
		box.Start[a] -= start
	}
}

// window returns the smallest part of d, in whole chunks, that holds every box of the shares.
// A worker with a file of its own stores only that.
func window(d storage.Dataset, shares []plan.Sequence) (origin, storage.Dataset) {
	var span plan.Span
	for _, share := range shares {
		for op := range plan.Ops(share) {
			span.Add(op.Boxes...)
		}
	}
	used := span.Box()
	start := make(origin, len(d.Shape))
	if len(used.Start) == 0 { // a worker with no boxes still creates a file
		used = storage.Box(start, slices.Repeat([]int64{1}, len(start)))
	}
	part := d
	part.Shape = make([]int64, len(d.Shape))
	for a, size := range d.Shape {
		chunk := int64(1)
		if d.Chunk != nil {
			chunk = d.Chunk[a]
		}
		// A fixed dataset must hold at least one whole chunk.
		start[a] = min(used.Start[a], max(size-chunk, 0)) / chunk * chunk
		part.Shape[a] = min(arith.CeilDiv(used.End(a), chunk)*chunk, size) - start[a]
	}
	return start, part
}
