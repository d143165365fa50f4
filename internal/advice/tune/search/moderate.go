package search

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/storage"
)

// A Harm tells how much a layout slows the reads that are not in the workload. It is 1 if it slows none.
type Harm func(storage.Dataset) float64

// Kindest returns the allowed layout that does the least harm, among those that take at most mostSeconds at the
// default cache. It starts from the kindest in a ranking, whose filters it keeps, and reports false if there is none.
func Kindest(p Problem, r Ranking, mostSeconds float64, harm Harm, stopped func() bool) (Ranked, bool, error) {
	fastEnough := func(c Ranked) bool { return c.Allowed() && c.Seconds <= mostSeconds }
	near := slices.DeleteFunc(slices.Clone(r), func(c Ranked) bool { return !fastEnough(c) })
	if len(near) == 0 {
		return Ranked{}, false, nil
	}
	byHarm := func(a, b storage.Dataset) int { return cmp.Compare(harm(a), harm(b)) }
	best := slices.MinFunc(near, func(a, b Ranked) int { return byHarm(a.Layout, b.Layout) })
	if best.Layout.Chunk == nil || p.ChunkRule.Fixed != "" {
		return best, true, nil
	}

	boxes := boxChunks(p.Workload, p.Current.Type.Size)
	s := &search{Problem: p, goal: FileAlone, axisExtents: newAxisExtents(p.Current.Shape, boxes), seen: map[string]Ranked{}}
	for moved := true; moved; {
		moved = false
		kinder := s.kinderNeighbours(best.Layout, harm)
		slices.SortStableFunc(kinder, byHarm)
		for _, d := range kinder {
			if stopped() {
				return best, true, nil
			}
			if _, err := s.consider(d.Chunk, d.Filters); err != nil {
				return Ranked{}, false, err
			}
			c, priced := s.seen[price.Key(d)]
			if priced && fastEnough(c) {
				best = c
				moved = true
				break
			}
		}
	}
	return best, true, nil
}

// kinderNeighbours returns the new layouts next to one that do less harm than it.
func (s *search) kinderNeighbours(layout storage.Dataset, harm Harm) []storage.Dataset {
	const worthAMove = 0.97
	limit := worthAMove * harm(layout)
	var kinder []storage.Dataset
	for _, chunk := range s.axisExtents.neighbours(layout.Chunk) {
		d := layout
		d.Chunk = chunk
		if harm(d) < limit && !price.Same(d, s.Current) {
			kinder = append(kinder, d)
		}
	}
	return kinder
}
