package model

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A visit is what one transfer wants of one chunk.
type visit struct {
	chunk, slot int64   // chunk is its number in storage order
	origin      []int64 // its first element
	validBytes  int64   // those that lie inside the dataset
	bytes, runs int64

	// Where the runs lie is known from the piece of a lone box, or else from the list.
	piece *plan.Piece
	list  []plan.Run
}

// eachRun yields the runs in storage order. For a visit of several boxes, they are known only if the chunk
// bypasses the cache.
func (v *visit) eachRun(chunk []int64) iter.Seq[plan.Run] {
	if v.piece != nil {
		return v.piece.Runs(chunk)
	}
	return slices.Values(v.list)
}

// locate returns a visit to a piece's chunk that wants nothing yet.
func (c *chunked) locate(piece *plan.Piece) visit {
	v := visit{slot: c.cache.slotOf(piece.Chunk), origin: piece.Origin, validBytes: c.Dataset.Type.Size}
	for a, chunks := range c.cache.grid {
		v.chunk = v.chunk*chunks + piece.Chunk[a]
		v.validBytes *= piece.Extent[a]
	}
	return v
}

// evenRuns reports whether the box's runs in any one chunk are equally long. They are, unless
// the chunk's edge can cut a block.
func evenRuns(box storage.Selection) bool {
	for a, block := range box.Block {
		if block > 1 && box.Count[a] > 1 && box.Stride[a] > block {
			return false
		}
	}
	return true
}

// countRuns returns how many runs a piece has. Even ones need not be walked.
func (c *chunked) countRuns(piece *plan.Piece, even bool) int64 {
	var runs, elements int64
	for run := range piece.Runs(c.Dataset.Chunk) {
		if even {
			return piece.Elements() / run.Len
		}
		runs++
		elements += run.Len
		if runs == mostRuns {
			break
		}
	}
	c.work += float64(runs) * runWork
	return int64(float64(piece.Elements()) / float64(elements) * float64(runs))
}

// gather returns a visit to each chunk that the boxes touch, in storage order. Where the
// effort does not last, it leaves out the last pieces.
func (c *chunked) gather(boxes []storage.Selection) []*visit {
	visits := map[int64]*visit{}
	for _, box := range boxes {
		c.gatherBox(box, visits)
		if len(visits) > 0 && c.overBudget() {
			break
		}
	}
	ordered := slices.SortedFunc(maps.Values(visits), func(a, b *visit) int { return cmp.Compare(a.chunk, b.chunk) })
	for _, v := range ordered {
		if c.bypasses(v) {
			v.list = joinRuns(v.list, c.rowElements())
			v.runs = int64(len(v.list))
			for _, run := range v.list {
				v.bytes += run.Len * c.Dataset.Type.Size
			}
		}
	}
	return ordered
}

// gatherBox adds a box's pieces to the visits. Only runs that are system calls are worth listing.
func (c *chunked) gatherBox(box storage.Selection, visits map[int64]*visit) {
	even := evenRuns(box)
	for piece := range c.pieces.Pieces(box) {
		located := c.locate(piece)
		v := visits[located.chunk]
		if v == nil {
			v = &located
			v.origin = slices.Clone(piece.Origin)
			visits[v.chunk] = v
		}
		c.work += 8 + mapWork(len(visits))
		if c.bypasses(v) {
			v.list = c.appendRuns(v.list, piece, c.Dataset.Chunk)
		} else {
			v.bytes += piece.Elements() * c.Dataset.Type.Size
			v.runs += c.countRuns(piece, even)
		}
		if c.overBudget() {
			return
		}
	}
}

// rowElements returns the length of the stretches of a chunk that are also contiguous in the dataset.
func (c *chunked) rowElements() int64 {
	elements := int64(1)
	for a, extent := range slices.Backward(c.Dataset.Chunk) {
		elements *= extent
		if extent < c.Dataset.Shape[a] {
			break
		}
	}
	return elements
}

// appendRuns appends a piece's runs for as long as the effort lasts, and at least one.
func (s *simulation) appendRuns(runs []plan.Run, piece *plan.Piece, extent []int64) []plan.Run {
	for run := range piece.Runs(extent) {
		runs = append(runs, run)
		s.work += 8 // it is sorted, too
		if s.overBudget() {
			break
		}
	}
	return runs
}

// joinRuns sorts the runs of several boxes, and joins those that meet inside a row.
func joinRuns(runs []plan.Run, rowElements int64) []plan.Run {
	slices.SortFunc(runs, func(a, b plan.Run) int { return cmp.Compare(a.Stored, b.Stored) })
	joined := runs[:0]
	for _, run := range runs {
		if n := len(joined); n > 0 && run.Stored%rowElements != 0 {
			last := &joined[n-1]
			if last.Stored+last.Len == run.Stored {
				last.Len += run.Len
				continue
			}
		}
		joined = append(joined, run)
	}
	return joined
}
