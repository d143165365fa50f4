// Package tradeoff tells what the other plain ways of reading a dataset pay for a new layout: a slice along each
// axis, a line along each axis, and the whole. It counts one such read of a file that has just been opened, and
// measures nothing.
package tradeoff

import (
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
	"github.com/h5gauge/h5gauge/storage"
)

// Of returns what each plain way of reading pays on a new layout, at typical prices.
func Of(current, layout storage.Dataset) []record.OtherRead {
	return Priced(current, layout, model.Typical, model.Typical)
}

// Worst returns the read that a new layout slows most, and false if it clearly slows none.
func Worst(current, layout storage.Dataset) (record.OtherRead, bool) {
	return record.WorstRead(Of(current, layout))
}

// Priced is Of with the prices of each layout's filters.
func Priced(current, layout storage.Dataset, before, after model.Prices) []record.OtherRead {
	var reads []record.OtherRead
	for _, w := range ways(current.Shape) {
		read := w.OtherRead
		now, then := cost(current, w.box), cost(layout, w.box)
		read.BeforeSeconds = before.Seconds(now)
		read.AfterSeconds = after.Seconds(then)
		read.BeforeRequests, read.BeforeRemoteSeconds = remotely(now)
		read.AfterRequests, read.AfterRemoteSeconds = remotely(then)
		reads = append(reads, read)
	}
	return reads
}

// remotely returns the requests and the time of a read on object storage, with no cache.
func remotely(c model.Cost) (requests int64, seconds float64) {
	t := readers.Traffic{Requests: int64(math.Ceil(c[model.ReadCalls])), Bytes: int64(c[model.ReadBytes])}
	return t.Requests, readers.Typical.Seconds(t)
}

// Harm sums up the reads in one figure, by which layouts can be compared. It is 1 if none is slower, and about the
// factor of the worst if that stands out. A read that takes well under a millisecond counts for little.
func Harm(reads []record.OtherRead) float64 {
	const floorSeconds = 1e-3
	harm := 1.0
	for _, r := range reads {
		harm += max(r.AfterSeconds-r.BeforeSeconds, 0) / (r.BeforeSeconds + floorSeconds)
	}
	return harm
}

// A way is a read, with the extents of its box.
type way struct {
	record.OtherRead
	box []int64
}

// ways returns the plain reads of a shape, each box once.
func ways(shape []int64) []way {
	if len(shape) == 0 || slices.Min(shape) < 1 {
		return nil
	}
	all := []way{{record.OtherRead{Kind: record.WholeRead}, shape}}
	add := func(kind string, axis int, box []int64) {
		known := slices.ContainsFunc(all, func(w way) bool { return slices.Equal(w.box, box) })
		if shape[axis] > 1 && !known {
			all = append(all, way{record.OtherRead{Kind: kind, Axis: axis}, box})
		}
	}
	for axis := range shape {
		box := slices.Clone(shape)
		box[axis] = 1
		add(record.SliceRead, axis, box)
	}
	for axis := range shape {
		box := slices.Repeat([]int64{1}, len(shape))
		box[axis] = shape[axis]
		add(record.LineRead, axis, box)
	}
	return all
}

// The library's defaults before HDF5 2.0.
const (
	cacheBytes = units.MiB
	sieveBytes = 64 * units.KiB
)

// cost returns the work of reading a box, each of whose extents is 1 or the whole axis.
func cost(d storage.Dataset, box []int64) model.Cost {
	size := float64(d.Type.Size)
	wanted := float64(arith.Product(box)) * size
	c := model.Cost{model.Opens: 1, model.Transfers: 1, model.WantedBytes: wanted}
	if d.Chunk == nil {
		runBytes := runLength(box, d.Shape) * size
		callBytes := max(runBytes, sieveBytes)
		c[model.Runs] = wanted / runBytes
		c[model.ReadBytes] = min(c[model.Runs]*callBytes, max(span(box, d.Shape)*size, callBytes))
		c[model.ReadCalls] = c[model.ReadBytes] / callBytes
		return c
	}

	chunks := 1.0
	dataBytes := size // of those chunks, without what overhangs the dataset
	piece := make([]int64, len(box))
	for a, extent := range box {
		chunks *= float64(arith.CeilDiv(extent, d.Chunk[a]))
		dataBytes *= float64(max(extent, min(d.Chunk[a], d.Shape[a])))
		piece[a] = min(extent, d.Chunk[a])
	}
	c[model.Visits] = chunks
	c[model.Runs] = wanted / size / min(runLength(piece, d.Chunk), runLength(piece, box))
	c[model.ReadCalls] = chunks
	c[model.ReadBytes] = chunks * float64(d.ChunkBytes())
	switch {
	case len(d.Filters) > 0:
		c[model.Inflations] = chunks
		c[model.InflatedBytes] = c[model.ReadBytes]
		c[model.InflatedData] = dataBytes
	case d.ChunkBytes() > cacheBytes: // Such a chunk bypasses the cache, with a call for each run.
		c[model.ReadCalls] = c[model.Runs]
		c[model.ReadBytes] = wanted
	}
	return c
}

// runLength returns how many elements of a box lie side by side in an array of the given shape.
func runLength(box, shape []int64) float64 {
	length := 1.0
	for a := len(box) - 1; a >= 0; a-- {
		length *= float64(box[a])
		if box[a] != shape[a] {
			break
		}
	}
	return length
}

// span returns the number of elements from a box's first to its last, in an array of the given shape.
func span(box, shape []int64) float64 {
	elements := 1.0
	stride := 1.0
	for a := len(box) - 1; a >= 0; a-- {
		elements += float64(box[a]-1) * stride
		stride *= float64(shape[a])
	}
	return elements
}
