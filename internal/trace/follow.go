package trace

import (
	"encoding/binary"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// maxComparedReads limits the reads of one dataset that are held against its chunks.
const maxComparedReads = 50_000

// appendReads adds the reads among calls to a list, until that has maxComparedReads.
func appendReads(reads []plan.Op, calls []Call) []plan.Op {
	for _, call := range calls {
		if call.Kind == plan.Read && len(reads) < maxComparedReads {
			reads = append(reads, call.Op)
		}
	}
	return reads
}

// followsChunks reports whether a program may shape its reads after a dataset's chunks, as dask and GDAL do. That is so
// if half of its reads, or of their elements, are each one whole chunk or a part of a region that is cut only at chunk
// borders. A loop whose step happens to equal the chunk makes the same reads, and is taken for such a program.
func followsChunks(d *record.TracedDataset, reads []plan.Op) bool {
	if d.Chunk == nil || d.Created || len(reads) == 0 {
		return false
	}
	grid := readGrid{shape: d.Shape, chunk: d.Chunk, starts: map[string]bool{}, ends: map[string]bool{}}
	var boxes []storage.Selection
	var elements float64
	for _, read := range reads {
		elements += float64(read.Elements())
		if box := read.Boxes[0]; len(read.Boxes) == 1 && plan.Around(box).Elements() == box.Elements() {
			boxes = append(boxes, box)
			grid.add(box)
		}
	}
	var following int
	var followingElements float64
	for _, box := range boxes {
		if grid.isOneChunkOfSeveral(box) || grid.isCutAtBorders(box) {
			following++
			followingElements += float64(box.Elements())
		}
	}
	return 2*following > len(reads) || 2*followingElements > elements
}

// A readGrid holds the faces of the boxes that were read, so that it can tell where two of them meet.
type readGrid struct {
	shape, chunk []int64
	starts, ends map[string]bool
}

// face returns a key for the side of a box that lies at an index of an axis.
func face(box storage.Selection, axis int, index int64) string {
	key := binary.AppendVarint([]byte{byte(axis)}, index)
	for a, start := range box.Start {
		if a != axis {
			key = binary.AppendVarint(key, start)
			key = binary.AppendVarint(key, box.End(a))
		}
	}
	return string(key)
}

func (g readGrid) add(box storage.Selection) {
	for a, start := range box.Start {
		g.starts[face(box, a, start)] = true
		g.ends[face(box, a, box.End(a))] = true
	}
}

// isOneChunkOfSeveral reports whether a box is exactly one chunk, and not the whole dataset.
func (g readGrid) isOneChunkOfSeveral(box storage.Selection) bool {
	several := false
	for a, start := range box.Start {
		if start%g.chunk[a] != 0 || box.End(a) != min(start+g.chunk[a], g.shape[a]) {
			return false
		}
		several = several || g.chunk[a] < g.shape[a]
	}
	return several
}

// isCutAtBorders reports whether a box meets another one, and meets others only at chunk borders. Where a chunk's extent
// is 1 every index is a border, so a cut there counts only for a box that stays inside one chunk.
func (g readGrid) isCutAtBorders(box storage.Selection) bool {
	found := false
	for a := range box.Start {
		cuts := g.cuts(box, a)
		if slices.ContainsFunc(cuts, func(index int64) bool { return index%g.chunk[a] != 0 }) {
			return false
		}
		found = found || len(cuts) > 0 && (g.chunk[a] > 1 || g.isInsideOneChunk(box))
	}
	return found
}

// cuts returns the indices of an axis at which a box meets another one of the same cross-section.
func (g readGrid) cuts(box storage.Selection, axis int) (indices []int64) {
	if start := box.Start[axis]; g.ends[face(box, axis, start)] {
		indices = append(indices, start)
	}
	if end := box.End(axis); g.starts[face(box, axis, end)] {
		indices = append(indices, end)
	}
	return indices
}

func (g readGrid) isInsideOneChunk(box storage.Selection) bool {
	for a, start := range box.Start {
		if start/g.chunk[a] != (box.End(a)-1)/g.chunk[a] {
			return false
		}
	}
	return true
}
