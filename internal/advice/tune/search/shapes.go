package search

import (
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// H5pyEmptyAxis is the length that h5py assumes for an axis of length 0 when it picks a chunk.
const H5pyEmptyAxis = 1024

// H5pyChunk returns the chunk that h5py picks for chunks=True: it halves the axes in turn
// until the chunk is near a target that grows with the logarithm of the dataset's size.
func H5pyChunk(d storage.Dataset) []int64 {
	target := 16 * units.KiB * math.Exp2(math.Log10(float64(d.Bytes())/units.MiB))
	target = min(max(target, 8*units.KiB), units.MiB)
	tooLarge := min(1.5*target, units.MiB)
	d.Chunk = slices.Clone(d.Shape)
	for a := 0; float64(d.ChunkBytes()) >= tooLarge && d.ChunkBytes() > d.Type.Size; a = (a + 1) % len(d.Chunk) {
		d.Chunk[a] = (d.Chunk[a] + 1) / 2
	}
	return d.Chunk
}

// boxChunks returns the different chunks that are shaped like the workload's typical boxes.
func boxChunks(w price.Workload, elementBytes int64) [][]int64 {
	var chunks [][]int64
	for _, access := range w {
		for _, extents := range typicalExtents(access.Sequence) {
			chunk := price.Halved(extents, elementBytes, largestChunk/4)
			if !slices.ContainsFunc(chunks, func(known []int64) bool { return slices.Equal(known, chunk) }) {
				chunks = append(chunks, chunk)
			}
		}
	}
	return chunks
}

// typicalExtents returns the extents of a sequence's largest box, and any others that more
// than a quarter of its boxes have.
func typicalExtents(s plan.Sequence) [][]int64 {
	var all [][]int64
	var largest []int64
	var most int64
	counts := map[string]int{}
	boxes := 0
	for op := range plan.Representatives(s) {
		for _, box := range op.Boxes {
			if box.Elements() == 0 {
				continue
			}
			extents := box.Extents()
			if box.Elements() > most {
				most = box.Elements()
				largest = extents
			}
			key := units.List(extents)
			if counts[key] == 0 {
				all = append(all, extents)
			}
			counts[key]++
			boxes++
		}
	}
	common := slices.DeleteFunc(all, func(extents []int64) bool {
		return 4*counts[units.List(extents)] <= boxes || slices.Equal(extents, largest)
	})
	return append([][]int64{largest}, common...)
}

// axisExtents holds the extents to try on each axis, in ascending order.
type axisExtents [][]int64

// newAxisExtents offers even divisions of each axis, which overhang little, and multiples of
// the boxes, which they do not straddle.
func newAxisExtents(shape []int64, boxes [][]int64) axisExtents {
	l := make(axisExtents, len(shape))
	for a, size := range shape {
		extents := []int64{1}
		for parts := int64(1); parts < size; parts *= 2 {
			extents = append(extents, arith.CeilDiv(size, parts), arith.CeilDiv(size, 3*parts))
		}
		for _, box := range boxes {
			for extent := box[a]; extent > 1 && extent < size; extent *= 2 {
				extents = append(extents, extent)
			}
		}
		slices.Sort(extents)
		l[a] = slices.Compact(extents)
	}
	return l
}

// neighbours returns the chunks that differ on one axis, and those that trade one for another.
func (l axisExtents) neighbours(chunk []int64) [][]int64 {
	var list [][]int64
	for a := range chunk {
		for _, steps := range []int{2, -2, 1, -1, 6, -6} {
			list = append(list, l.step(chunk, a, steps))
		}
	}
	for a := range chunk {
		for b := range chunk {
			if a != b {
				list = append(list, l.step(l.step(chunk, a, 2), b, -2))
			}
		}
	}
	return list
}

// step returns the chunk with one axis moved up or down its list of extents, as far as the list goes.
func (l axisExtents) step(chunk []int64, axis, steps int) []int64 {
	extents := l[axis]
	position, _ := slices.BinarySearch(extents, chunk[axis])
	moved := slices.Clone(chunk)
	moved[axis] = extents[min(max(position+steps, 0), len(extents)-1)]
	return moved
}

// Neighbours returns the chunks that are one step from a chunk, among the even divisions of a shape.
func Neighbours(shape, chunk []int64) [][]int64 { return newAxisExtents(shape, nil).neighbours(chunk) }
