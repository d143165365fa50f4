package sample

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// field returns the values for a trial with d's shape and chunk.
type field struct {
	*Sample
	inPlace bool

	chunk, cell []int64
	trialGrid   []int64 // chunks in the trial
	chunkGrid   []int64 // cells in a chunk
	patchGrid   []int64 // cells in a patch
}

// InPlace returns the values of a copy of the dataset with another chunk, or none. They are the
// dataset's own if the sample is Whole, and else like those at the same place. What was never
// written is zero.
func (s *Sample) InPlace(chunk []int64) payload.Field {
	f := s.field(storage.Dataset{Shape: s.slots.Shape, Chunk: chunk})
	f.inPlace = true
	return f
}

// Spread returns the values of a smaller dataset of the same rank. Each of its chunks is full,
// and like one of the sampled dataset; any few together are from all over its written part.
func (s *Sample) Spread(d storage.Dataset) payload.Field { return s.field(d) }

// Fills reports whether the sample has enough values for a chunk, so that none repeats in it.
func (s *Sample) Fills(chunk []int64) bool {
	if s.Whole && !s.Written.Sparse() {
		return true
	}
	f := s.field(storage.Dataset{Shape: s.slots.Shape, Chunk: chunk})
	return arith.Product(f.chunkGrid) <= arith.Product(f.patchGrid)*int64(len(s.fullPatches))
}

func (s *Sample) field(d storage.Dataset) *field {
	f := &field{Sample: s}
	if d.Chunk == nil {
		d.Chunk = s.slots.Chunk
	}
	for a, patch := range s.slots.Chunk {
		chunk := min(d.Chunk[a], s.slots.Shape[a])
		cell := min(chunk, patch)
		f.chunk = append(f.chunk, chunk)
		f.cell = append(f.cell, cell)
		f.patchGrid = append(f.patchGrid, patch/cell)
	}
	f.trialGrid = d.ChunkGrid().Counts()
	f.chunkGrid = storage.ChunkGrid{Shape: f.chunk, Chunk: f.cell}.Counts()
	return f
}

// numberIn returns the row-major number of a place in a grid.
func numberIn(place, grid []int64) int64 {
	var number int64
	for a, size := range grid {
		number = number*size + place[a]
	}
	return number
}

// Grain implements payload.Field.
func (*field) Grain() []int64 { return nil }

func (f *field) String() string {
	return fmt.Sprintf("sample %p %v %v %v", f.Sample, f.inPlace, f.chunk, f.trialGrid)
}

// Fill implements payload.Field.
func (f *field) Fill(box storage.Selection, p []byte) error {
	if !f.inPlace {
		return f.repeat(f.chunk, box, p, f.fillSpread)
	}
	return f.repeat(f.slots.Shape, box, p, func(_ []int64, inside storage.Selection, values []byte) error {
		if f.Whole {
			return f.repeat(f.slots.Chunk, inside, values, f.fillSlot)
		}
		err := f.repeat(f.chunk, inside, values, f.fillInPlace)
		f.clearGaps(inside, values)
		return err
	})
}

func (f *field) repeat(period []int64, box storage.Selection, p []byte, fill payload.TileFiller) error {
	return payload.Repeat(period, f.slots.Type.Size, box, p, fill)
}

// fillSlot is a payload.TileFiller that gives the dataset's own values. The sample must be Whole.
func (f *field) fillSlot(place []int64, inside storage.Selection, values []byte) error {
	bySlot := func(p patch, slot int64) int { return cmp.Compare(p.slot, slot) }
	i, held := slices.BinarySearchFunc(f.patches, numberIn(place, f.grid), bySlot)
	if !held {
		clear(values)
		return nil
	}
	box := storage.Box(inside.Start, inside.Count)
	for a, origin := range f.patches[i].origin {
		box.Start[a] += place[a]*f.slots.Chunk[a] - origin
	}
	return f.patches[i].Fill(box, values)
}

// fillInPlace is a payload.TileFiller for a chunk that stands for the dataset's at the same place.
func (f *field) fillInPlace(place []int64, inside storage.Selection, values []byte) error {
	origin := slices.Clone(place)
	for a, extent := range f.chunk {
		origin[a] *= extent
	}
	return f.fillSimilar(origin, inside, values)
}

// fillSpread is a payload.TileFiller for a chunk that stands for one from anywhere in the written part.
func (f *field) fillSpread(place []int64, inside storage.Selection, values []byte) error {
	origin := f.inside(f.Written.Spread(numberIn(place, f.trialGrid), f.chunk), f.chunk)
	if !f.Whole || f.Written.Sparse() {
		return f.fillSimilar(origin, inside, values)
	}
	box := storage.Box(inside.Start, inside.Count)
	for a := range origin {
		box.Start[a] += origin[a]
	}
	return f.repeat(f.slots.Chunk, box, values, f.fillSlot)
}

// fillSimilar fills a box inside a chunk with values like those of the chunk at origin.
func (f *field) fillSimilar(origin []int64, box storage.Selection, p []byte) error {
	return f.repeat(f.cell, box, p, func(place []int64, inside storage.Selection, values []byte) error {
		source, turn := f.fullPatch(origin, place)
		from := storage.Box(inside.Start, inside.Count)
		// The first cell lies in its patch as the chunk does in its slot, and the others follow it.
		for a, cells := range slices.Backward(f.patchGrid) {
			if f.cell[a] < f.slots.Chunk[a] {
				from.Start[a] += origin[a] + turn%cells*f.cell[a]
			}
			turn /= cells
		}
		return source.Fill(from, values)
	})
}

// fullPatch returns the patch for one cell of the chunk at origin, and which of its cells to take.
// No two cells of a chunk get the same, if the sample Fills it.
func (f *field) fullPatch(origin, cell []int64) (source patch, turn int64) {
	number := numberIn(cell, f.chunkGrid)
	if arith.Product(f.chunkGrid) > arith.Product(f.patchGrid) {
		fullPatches := int64(len(f.fullPatches))
		return f.fullPatches[(f.patchFor(origin)+number)%fullPatches], number / fullPatches
	}
	middle := slices.Clone(origin)
	for a, size := range f.slots.Shape {
		middle[a] = min(origin[a]+cell[a]*f.cell[a]+f.cell[a]/2, size-1)
	}
	return f.fullPatches[f.patchFor(middle)], number
}

// patchFor returns the index of the full patch that stands for an element.
func (f *field) patchFor(element []int64) int64 {
	slot := f.slots.ChunkGrid().Number(element)
	next := sort.Search(len(f.fullPatches), func(i int) bool { return f.fullPatches[i].from > slot })
	return int64(max(next-1, 0))
}

// clearGaps zeroes the values of a box that were never written.
func (f *field) clearGaps(box storage.Selection, p []byte) {
	size := f.slots.Type.Size
	f.Written.Gaps(box, func(gap storage.Selection) {
		for a, start := range box.Start {
			gap.Start[a] -= start
		}
		for piece := range plan.NewGrid(box.Count, nil).Pieces(gap) {
			for run := range piece.Runs(box.Count) {
				clear(p[run.Stored*size:][:run.Len*size])
			}
		}
	})
}
