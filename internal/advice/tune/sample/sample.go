// Package sample holds a part of a dataset's values in memory, and makes the data of trials from it.
package sample

import (
	"context"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/coverage"
	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/storage"
)

// Limits bound a sample. Grains are the blocks in which its field is read.
type Limits struct{ Bytes, Grains int64 }

const (
	// leastPatches is from how many places a sample comes, where it cannot hold everything.
	// More would be shorter, and hide what long chunks gain from neighbouring values.
	leastPatches = 8
	// grainsPerPatch is how many small grains take as long to read as it takes to begin a patch.
	grainsPerPatch = 32
	// mostSlots bounds the list from which the patches of a sparse dataset are chosen.
	mostSlots = 1 << 20
)

// A Sample is a few boxes of one shape, its patches, from all over a dataset's written part.
type Sample struct {
	Written coverage.Map
	// Whole says that the patches hold every written value.
	Whole bool

	slots       storage.Dataset // the dataset, with the patches' shape as its chunk
	grid        []int64         // of the slots
	patches     []patch         // in storage order
	fullPatches []patch         // those with no unwritten part, which may stand in for other places
}

// A patch holds the values of one slot.
type patch struct {
	*payload.Block
	slot   int64
	from   int64   // the first of the slots that it stands for
	origin []int64 // at the dataset's edge it lies before the slot, so that the patch is whole
}

// Take reads a sample of the field, which has d's shape and type.
func Take(
	ctx context.Context, field payload.Field, d storage.Dataset, written coverage.Map, limits Limits,
) (*Sample, error) {
	s := &Sample{Written: written, slots: storage.Dataset{Shape: d.Shape, Type: d.Type, Chunk: d.Shape}}
	s.choose(field.Grain(), limits)
	s.grid = s.slots.ChunkGrid().Counts()
	for i := range s.patches {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p := &s.patches[i]
		p.origin = s.inside(s.slots.ChunkGrid().Box(p.slot).Start, s.slots.Chunk)
		block, err := payload.NewBlock(field, p.origin, storage.Dataset{Shape: s.slots.Chunk, Type: d.Type})
		if err != nil {
			return nil, err
		}
		p.Block = block
		if s.isFull(p.slot) {
			s.fullPatches = append(s.fullPatches, *p)
		}
	}
	if s.fullPatches == nil {
		s.fullPatches = s.patches
	}
	return s, nil
}

// Bytes returns the size of the patches together.
func (s *Sample) Bytes() int64 { return int64(len(s.patches)) * s.slots.ChunkBytes() }

// Places returns the number of patches.
func (s *Sample) Places() int { return len(s.patches) }

// Elements returns the places of about count elements, spread evenly over the patches that stand in for other
// places.
func (s *Sample) Elements(count int) [][]int64 {
	patch := coverage.Full(storage.Dataset{Shape: s.slots.Chunk})
	single := slices.Repeat([]int64{1}, len(s.slots.Chunk))
	var elements [][]int64
	for _, full := range s.fullPatches {
		for i := range int64(count/len(s.fullPatches) + 1) {
			element := patch.Spread(i, single)
			for a, origin := range full.origin {
				element[a] += origin
			}
			elements = append(elements, element)
		}
	}
	return elements
}

// inside moves a box back until it lies in the dataset.
func (s *Sample) inside(origin, extent []int64) []int64 {
	for a, size := range s.slots.Shape {
		origin[a] = min(origin[a], size-extent[a])
	}
	return origin
}

// isFull reports whether all of a slot's patch was written.
func (s *Sample) isFull(slot int64) bool {
	origin := s.inside(s.slots.ChunkGrid().Box(slot).Start, s.slots.Chunk)
	return s.Written.In(origin, s.slots.Chunk)*s.slots.Type.Size == s.slots.ChunkBytes()
}

// choose sets the patches' shape and places. It halves the shape until the patches hold everything within the
// limits, or enough of them fit, and most are full of data. It keeps grains whole, unless one is over the limit.
func (s *Sample) choose(grain []int64, limits Limits) {
	bytes := limits.Bytes
	if grain == nil {
		grain = slices.Repeat([]int64{1}, len(s.slots.Shape))
	} else {
		grainBytes := storage.Dataset{Chunk: grain, Type: s.slots.Type}.ChunkBytes()
		bytes = min(bytes, limits.Grains*min(grainBytes, bytes))
	}
	for {
		fitting := bytes / s.slots.ChunkBytes()
		s.placePatches(max(min(fitting, max(limits.Grains/grainsPerPatch, leastPatches)), 1))
		if fitting > 0 && (s.Whole || fitting >= leastPatches) && s.mostlyFull() {
			return
		}
		smaller := halved(s.slots.Chunk, grain)
		if smaller == nil && fitting == 0 {
			smaller = halved(s.slots.Chunk, slices.Repeat([]int64{1}, len(grain)))
		}
		if smaller == nil {
			return
		}
		s.slots.Chunk = smaller
	}
}

// placePatches divides the slots that hold data into at most the given number of equal stretches, and puts a
// patch in each.
func (s *Sample) placePatches(most int64) {
	slots := s.slots.ChunkGrid().Len()
	slot := func(i int64) int64 { return i }
	if s.Written.Sparse() {
		held := s.heldSlots()
		slots = int64(len(held))
		slot = func(i int64) int64 { return held[i] }
	}
	count := min(most, slots)
	s.Whole = count == slots
	s.patches = make([]patch, count)
	start := func(i int64) int64 { return slots/count*i + slots%count*i/count }
	for i := range count {
		chosen := start(i) + coverage.Pick(i, start(i+1)-start(i))
		s.patches[i] = patch{slot: slot(chosen), from: slot(start(i))}
	}
}

// heldSlots returns the slots that hold data or, if there are too many, an even sample of them.
func (s *Sample) heldSlots() []int64 {
	held := s.Written.Held(s.slots.Chunk, mostSlots)
	if held != nil {
		return held
	}
	for i := range int64(mostSlots) {
		held = append(held, s.slots.ChunkGrid().Number(s.Written.Spread(i, s.slots.Chunk)))
	}
	slices.Sort(held)
	return slices.Compact(held)
}

func (s *Sample) mostlyFull() bool {
	var full int
	for _, p := range s.patches {
		if s.isFull(p.slot) {
			full++
		}
	}
	return 2*full >= len(s.patches)
}

// halved returns a box with the longest axis halved that has several grains, or nil if none has.
func halved(box, grain []int64) []int64 {
	longest := -1
	for a, extent := range box {
		if extent > grain[a] && (longest < 0 || extent > box[longest]) {
			longest = a
		}
	}
	if longest < 0 {
		return nil
	}
	grains := arith.CeilDiv(box[longest], grain[longest])
	box = slices.Clone(box)
	box[longest] = (grains + 1) / 2 * grain[longest]
	return box
}
