package blocks

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
)

// A Sample is some of a dataset's target chunks, or parts of large ones, from all over what is stored. It depends on
// neither the threads nor the memory of a plan.
//
// Where that is cheap, its cells are read ahead of the rewrite. But when maps become series, a few target chunks need
// most of the source decoded, and arrays that are pieced together from less compress quite differently. The sample is
// then taken from the cells as the rewrite reads them, and so becomes known one region at a time.
type Sample struct {
	Source Grid // the cells that Put takes
	Ahead  Some // the cells to read before the rewrite; nil if Source is the plan's, and the rewrite supplies them

	// Every plan has read the regions up to a chunk's own, in row-major order, before it writes that chunk. With
	// Ahead there is one region.
	Regions  Grid
	RegionOf []int64 // for each array, in rising order

	extent       []int64 // of each array
	elementBytes int64
	origins      [][]int64       // for each array
	arraysIn     map[int64][]int // for each stored cell, the arrays that it overlaps
}

// MinArrays is the fewest arrays that stand for a dataset or a region.
const MinArrays = 4

const (
	// A dataset gets no sample if it is smaller than this, or if MinArrays would be more than its largest share.
	// Choosing would then take longer than it saves.
	minSampledBytes = units.MiB
	ampleArrays     = 8
	maxArrays       = 256

	// A sample is the dataset divided by usualDivisor. To have ampleArrays, it may be divided by leastDivisor.
	usualDivisor   = 128
	leastDivisor   = 8
	maxSampleBytes = 4 * units.MiB

	// Larger chunks are cut to a size in this range, in which a byte plane still fills deflate's window.
	minCutBytes = 128 * units.KiB
	maxCutBytes = 256 * units.KiB

	// Source chunks are read ahead if they are at most those that are stored divided by this.
	aheadDivisor = 12
)

// Sample returns the sample for a dataset of totalBytes, of which the plan may be for an excerpt. It returns nil if the
// dataset is too small for one. If the source is not chunked, its cells are slabs that a plan sizes as it likes.
func (p Plan) Sample(chunked bool, totalBytes int64) *Sample {
	if totalBytes < minSampledBytes || p.Targets.Len() == 0 {
		return nil
	}
	shape := p.Target.Shape
	first := NewBox(len(shape))
	p.Target.Box(0, first)
	cutBytes := min(max(totalBytes/leastDivisor/ampleArrays, minCutBytes), maxCutBytes)
	s := &Sample{
		Source: p.Source, Regions: Grid{shape, shape},
		extent: Slab(first.Extent, cutBytes/p.ElementBytes), elementBytes: p.ElementBytes,
	}
	bytes := max(totalBytes/usualDivisor, min(totalBytes/leastDivisor, ampleArrays*s.ArrayBytes()))
	count := int(min(min(bytes, maxSampleBytes)/s.ArrayBytes(), maxArrays))
	if count < MinArrays {
		return nil
	}
	for i := range count {
		s.origins = append(s.origins, s.place(p.Target, p.Targets, i, count))
	}

	stored := p.Sources
	if !chunked {
		s.Source = Grid{shape, Slab(shape, smallestSlabBytes/p.ElementBytes)}
		stored = All(s.Source.Cells())
	}
	s.index(stored)
	if !chunked || int64(len(s.arraysIn)) <= stored.Len()/aheadDivisor {
		s.Ahead = s.Cells()
		return s
	}

	// The blocks of a single pass are runs of its least block, and the first of two passes reads everything.
	p.Passes = 1
	s.Regions.Cell = p.leastBlock()
	s.fillFirstRegion(p)
	s.index(stored)
	return s
}

// Cells returns the cells of the Source that the sample takes anything from.
func (s *Sample) Cells() Some {
	cells := slices.AppendSeq(Some{}, maps.Keys(s.arraysIn))
	slices.Sort(cells)
	return cells
}

// ArrayBytes returns the size of each array.
func (s *Sample) ArrayBytes() int64 { return arith.Product(s.extent) * s.elementBytes }

// Put copies what the sample takes of a cell into the arrays. from holds the cell's box. Several goroutines may put
// different cells at once.
func (s *Sample) Put(arrays [][]byte, cell int64, from Array, box Box) {
	for _, i := range s.arraysIn[cell] {
		to := Array{Box{s.origins[i], s.extent}, arrays[i]}
		common := NewBox(len(s.extent))
		common.Intersect(to.Box, box)
		Copy(to, from, common, s.elementBytes)
	}
}

// LastRegion returns the last region that a box overlaps.
func (s *Sample) LastRegion(box Box) int64 {
	overlapping := s.Regions.Overlapping(box)
	return overlapping.At(overlapping.Len() - 1)
}

// place returns the origin of array i of count, in a chunk of that share of the list. Steps of the golden ratio follow
// no period of the data or of the grid. At the dataset's edge, the array reaches back into the chunk before.
func (s *Sample) place(target Grid, chunks List, i, count int) []int64 {
	_, within := math.Modf(float64(i+1) * math.Phi)
	number, fraction := math.Modf((float64(i) + within) / float64(count) * float64(chunks.Len()))
	chunk := NewBox(len(s.extent))
	target.Box(chunks.At(int64(number)), chunk)
	cuts := Grid{chunk.Extent, s.extent}
	cut := NewBox(len(s.extent))
	cuts.Box(int64(fraction*float64(cuts.Cells())), cut)
	for a, extent := range s.extent {
		chunk.Start[a] = min(chunk.Start[a]+cut.Start[a], target.Shape[a]-extent)
	}
	return chunk.Start
}

// fillFirstRegion gives MinArrays to the region of the first chunk, since no earlier one can stand for it.
func (s *Sample) fillFirstRegion(p Plan) {
	box := NewBox(len(s.extent))
	p.Target.Box(p.Targets.At(0), box)
	region := s.Regions.At(box.Start)
	inFirst := func(origin []int64) bool { return s.regionOf(origin) == region }
	others := slices.DeleteFunc(slices.Clone(s.origins), inFirst)
	if len(s.origins)-len(others) >= MinArrays {
		return
	}
	s.Regions.Box(region, box)
	chunks := p.Target.Overlapping(box)
	if p.Targets.Len() < p.Target.Cells() {
		var written Some
		for i := range p.Targets.Len() {
			if Contains(chunks, p.Targets.At(i)) {
				written = append(written, p.Targets.At(i))
			}
		}
		chunks = written
	}
	s.origins = others
	for i := range MinArrays {
		s.origins = append(s.origins, s.place(p.Target, chunks, i, MinArrays))
	}
}

func (s *Sample) regionOf(origin []int64) int64 { return s.LastRegion(Box{origin, s.extent}) }

// index sorts the arrays by their regions, and finds the stored cells that they overlap.
func (s *Sample) index(stored List) {
	slices.SortStableFunc(s.origins, func(a, b []int64) int { return cmp.Compare(s.regionOf(a), s.regionOf(b)) })
	s.RegionOf = nil
	s.arraysIn = map[int64][]int{}
	for array, origin := range s.origins {
		s.RegionOf = append(s.RegionOf, s.regionOf(origin))
		overlapping := s.Source.Overlapping(Box{origin, s.extent})
		for i := range overlapping.Len() {
			if cell := overlapping.At(i); Contains(stored, cell) {
				s.arraysIn[cell] = append(s.arraysIn[cell], array)
			}
		}
	}
}

// Contains reports whether a list has a cell.
func Contains(list List, cell int64) bool {
	at := int64(sort.Search(int(list.Len()), func(i int) bool { return list.At(int64(i)) >= cell }))
	return at < list.Len() && list.At(at) == cell
}
