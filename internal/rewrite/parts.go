package rewrite

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// eachStoredPart visits what a dataset stores, in parts that fit in memory. It returns how many entries of the chunk
// index lie outside the dataset's shape.
func (j *Job) eachStoredPart(ctx context.Context, t *task, d *h5.Dataset, visit func(h5.Part) error) (int64, error) {
	if t.old.Unallocated {
		return 0, nil
	}
	if t.old.Chunk == nil {
		return 0, j.eachPart(ctx, t, wholeBox(t.old.Shape), visit)
	}
	about, err := withTotals(d, t.old.Description)
	if err != nil {
		return 0, err
	}
	return eachStored(ctx, d, about, func(chunk h5.Chunk) error {
		return j.eachPart(ctx, t, chunkBox(about, chunk.Origin), visit)
	})
}

func wholeBox(shape []int64) blocks.Box {
	return blocks.Box{Start: make([]int64, len(shape)), Extent: shape}
}

// chunkBox returns the part of a chunk that lies in its dataset.
func chunkBox(about h5.Description, origin []int64) blocks.Box {
	box := blocks.NewBox(len(origin))
	box.Intersect(wholeBox(about.Shape), blocks.Box{Start: origin, Extent: about.Chunk})
	return box
}

// eachPart visits a box of a dataset in parts that fit in memory. A part for which visit returns an
// h5.TooLargeError is visited again in halves.
func (j *Job) eachPart(ctx context.Context, t *task, whole blocks.Box, visit func(h5.Part) error) error {
	parts := blocks.Grid{Shape: whole.Extent, Cell: j.partShape(t, whole.Extent)}
	box := blocks.NewBox(len(whole.Extent))
	for i := range parts.Cells() {
		parts.Box(i, box)
		for a := range box.Start {
			box.Start[a] += whole.Start[a]
		}
		j.meter.add(box.Elements() * t.old.Type.Size)
		if err := j.visitOrHalve(ctx, box, visit); err != nil {
			return err
		}
	}
	return nil
}

// visitOrHalve visits a box, or else its two halves in turn if its values are too large. A single value that is too
// large is an error.
func (j *Job) visitOrHalve(ctx context.Context, box blocks.Box, visit func(h5.Part) error) error {
	part := h5.Part{Origin: box.Start, Extent: box.Extent, LimitBytes: j.request.valueLimit(box.Elements())}
	err := cmp.Or(context.Cause(ctx), visit(part))
	large, tooLarge := errors.AsType[h5.TooLargeError](err)
	if !tooLarge {
		return err
	}
	axis := slices.IndexFunc(box.Extent, func(extent int64) bool { return extent > 1 })
	if axis < 0 {
		what := "a value of at least " + units.Bytes(large.MinBytes)
		return cmp.Or(j.request.checkFits(what, valueCopies*large.MinBytes), err)
	}
	half := blocks.Box{Start: slices.Clone(box.Start), Extent: slices.Clone(box.Extent)}
	half.Extent[axis] /= 2
	if err := j.visitOrHalve(ctx, half, visit); err != nil {
		return err
	}
	half.Start[axis] += half.Extent[axis]
	half.Extent[axis] = box.Extent[axis] - half.Extent[axis]
	return j.visitOrHalve(ctx, half, visit)
}

// maxTouchedChunks bounds one transfer, since the library takes about 6.5 KiB for each chunk that it touches.
const maxTouchedChunks = 2048

// partShape returns the parts into which a box is first divided.
func (j *Job) partShape(t *task, extent []int64) []int64 {
	const allocationBytes = 64
	elementBytes := t.old.Type.Size
	if t.old.VariableLength { // such values are stored unfiltered, so the file's size bounds their mean size
		elements := 1.0
		for _, length := range t.old.Shape {
			elements *= float64(length)
		}
		elementBytes += allocationBytes + int64(float64(j.state.Size())/elements)
	}
	elements := min(j.request.MemoryBytes/8, 4*units.MiB) / elementBytes
	part := blocks.Slab(extent, elements)
	for touchedChunks(part, t.old.Chunk)+touchedChunks(part, t.target.Chunk) > maxTouchedChunks {
		elements /= 2
		part = blocks.Slab(extent, elements)
	}
	return part
}

// touchedChunks returns the most chunks that a box of these extents overlaps.
func touchedChunks(extent, chunk []int64) int64 {
	touched := int64(1)
	for a, length := range chunk {
		touched *= (extent[a]+length-2)/length + 1
	}
	return touched
}
