package rerun

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
	"github.com/h5gauge/h5gauge/storage"
)

// A window is an estimate, for each axis, of the region that a program wants when it reads chunk by chunk.
type window []windowAxis

type windowAxis struct {
	extent float64
	chunk  int64 // of the trace that gave the estimate; a shorter chunk gives a better one
}

// observe improves the estimate with the reads in a trace. d may be nil.
func (w *window) observe(d *record.TracedDataset) {
	boxes := boxesRead(d)
	if len(boxes) == 0 {
		return
	}
	if *w == nil {
		*w = make(window, len(d.Shape))
	}
	for axis := range *w {
		chunk := d.Shape[axis]
		if d.Chunk != nil {
			chunk = d.Chunk[axis]
		}
		if known := (*w)[axis].chunk; known == 0 || chunk <= known {
			(*w)[axis] = windowAxis{wantedAlong(axis, boxes, chunk, d.Shape[axis]), chunk}
		}
	}
}

// boxesRead returns the boxes that all processes read, as far as the trace has them.
func boxesRead(d *record.TracedDataset) (boxes []storage.Selection) {
	if d == nil {
		return nil
	}
	for i := range d.Sequences {
		calls, _ := trace.Calls(d, &d.Sequences[i]) // the trace was made by this process
		for _, call := range calls {
			boxes = append(boxes, call.Boxes...)
		}
	}
	return boxes
}

// A span is an interval of one axis.
type span struct{ start, end int64 }

// wantedAlong joins the boxes that touch along an axis, and returns the mean length of what results. A span of whole
// chunks is on average one chunk longer than what was wanted. A single chunk tells only that the wanted length lies
// between 1 and its own, so their geometric mean is taken.
func wantedAlong(axis int, boxes []storage.Selection, chunk, length int64) float64 {
	lines := map[string][]span{} // by the place on the other axes
	for _, box := range boxes {
		others := slices.Delete(slices.Clone(box.Start), axis, axis+1)
		key := fmt.Sprint(others)
		lines[key] = append(lines[key], span{box.Start[axis], box.End(axis)})
	}
	var sum, count float64
	for _, line := range lines {
		for _, s := range joined(line) {
			wanted := float64(s.end - s.start)
			if s.start%chunk == 0 && (s.end%chunk == 0 || s.end == length) {
				wanted = max(wanted-float64(chunk), 0) + math.Sqrt(float64(chunk))
			}
			sum += wanted
			count++
		}
	}
	return sum / count
}

// joined merges the spans that touch or overlap.
func joined(spans []span) (merged []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// chunk returns a chunk of about the given number of elements in the window's proportions, which wastes least when
// the window lies anywhere. Each extent is a power of two, or the whole axis.
func (w window) chunk(shape []int64, elements int64) []int64 {
	chunk := slices.Repeat([]int64{1}, len(shape))
	for size := 1.0; size*math.Sqrt2 < float64(elements); {
		shortest := -1 // the axis that can grow and is shortest for its window
		for axis := range chunk {
			if chunk[axis] < shape[axis] &&
				(shortest < 0 || float64(chunk[axis])/w[axis].extent <= float64(chunk[shortest])/w[shortest].extent) {
				shortest = axis
			}
		}
		if shortest < 0 {
			break
		}
		grown := min(2*chunk[shortest], shape[shortest])
		size *= float64(grown) / float64(chunk[shortest])
		chunk[shortest] = grown
	}
	return chunk
}
