// Package search finds the layouts and caches that cost least. It is a pure function of the
// costs that it is given, and touches neither the disk nor the clock.
package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/storage"
)

// Bounds on the chunks that the search proposes.
const (
	smallestChunk       = 1 * units.KiB
	largestChunk        = 16 * units.MiB
	mostChunksATransfer = 32 * 1024 // the library maps each, in memory
)

// mostBoxStarts bounds the work that a search does however small its budget.
const mostBoxStarts = 4

// A Problem is a dataset for which to find a better layout.
type Problem struct {
	Current   storage.Dataset
	Design    bool               // the dataset does not exist yet, so no reader can get slower
	Workload  price.Workload     // its boxes suggest chunks
	Pipelines [][]storage.Filter // for new layouts
	ChunkRule input.ChunkRule    // of the file's producer

	Price     price.Func
	FileBytes func(storage.Dataset) float64

	Caches         Caches
	Others         []Reader // other versions that the reader may be
	MostChunkBytes int64    // a bound beside the search's own
	Growth         float64  // of the file, as a share of its size
}

// A Goal says with which cache layouts are compared.
type Goal int

// The goals.
const (
	FileAlone    Goal = iota // the one that the unedited program gets
	FileAndCache             // the best for each
)

// A Stop reports whether the given share of the search's budget is spent. The search asks before each move, with
// the share that it may have used when the present hill climb ends.
type Stop func(share float64) bool

// Rank climbs from several chunk shapes to better ones, one or two axes at a time, for each
// pipeline. However small the budget, it prices those shapes and contiguous storage.
func Rank(p Problem, goal Goal, stop Stop) (Ranking, error) {
	d := p.Current
	boxes := boxChunks(p.Workload, d.Type.Size)
	starts := [][]int64{H5pyChunk(d), price.Halved(d.Shape, d.Type.Size, 32*units.KiB)}
	starts = append(starts, boxes[:min(len(boxes), mostBoxStarts)]...)
	s := &search{Problem: p, goal: goal, axisExtents: newAxisExtents(d.Shape, boxes), seen: map[string]Ranked{}}
	if p.ChunkRule.Fixed != "" {
		return s.rankPipelines()
	}
	climbs := float64(len(p.Pipelines) * len(starts))
	for i, filters := range p.Pipelines {
		for j, start := range starts {
			share := float64(i*len(starts)+j+1) / climbs
			if err := s.climb(start, filters, func() bool { return stop(share) }); err != nil {
				return nil, err
			}
		}
	}
	if !d.Extendable && p.ChunkRule.Allows(d.Chunk, nil) {
		if _, err := s.consider(nil, nil); err != nil {
			return nil, err
		}
	}
	return s.ranking(), nil
}

// rankPipelines is Rank for a dataset whose chunk must stay.
func (s *search) rankPipelines() (Ranking, error) {
	if s.Current.Chunk == nil {
		return nil, nil
	}
	for _, filters := range s.Pipelines {
		if _, err := s.consider(s.Current.Chunk, filters); err != nil {
			return nil, err
		}
	}
	return s.ranking(), nil
}

// A search remembers the layouts that it has priced, by their price.Key.
type search struct {
	Problem
	goal        Goal
	axisExtents axisExtents
	seen        map[string]Ranked
}

// climb moves to the best neighbour until none is better, or it is stopped.
func (s *search) climb(chunk []int64, filters []storage.Filter, stopped func() bool) error {
	const worthAMove = 0.995
	best, err := s.consider(chunk, filters)
	if err != nil {
		return err
	}
	for moved := true; moved; {
		moved = false
		for _, next := range s.axisExtents.neighbours(chunk) {
			if stopped() {
				return nil
			}
			score, err := s.consider(next, filters)
			if err != nil {
				return err
			}
			if score < best*worthAMove {
				chunk, best = next, score
				moved = true
			}
		}
	}
	return nil
}

// consider returns a layout's score, which is infinite if it is out of the search's bounds.
func (s *search) consider(chunk []int64, filters []storage.Filter) (float64, error) {
	d := s.Current
	d.Chunk, d.Filters = chunk, filters
	key := price.Key(d)
	if known, ok := s.seen[key]; ok {
		return known.score(), nil
	}
	if !s.inBounds(d) {
		return math.Inf(1), nil
	}
	candidate, err := s.priced(d)
	if err != nil {
		return 0, err
	}
	breach, err := s.breach(d)
	if err != nil {
		return 0, err
	}
	s.seen[key] = Ranked{Candidate: candidate, Breach: breach}
	return s.seen[key].score(), nil
}

// priced prices a layout with the cache that the goal asks for.
func (s *search) priced(d storage.Dataset) (price.Candidate, error) {
	if s.goal == FileAlone {
		return s.Price.Candidate(s.Caches.Unedited(d))
	}
	return s.Caches.choose(s.Price, price.Option{Layout: d}, roughly)
}

// inBounds reports whether the search may propose a layout's chunk.
func (p *Problem) inBounds(d storage.Dataset) bool {
	if d.Chunk == nil || p.ChunkRule.Fixed != "" {
		return true
	}
	if d.ChunkBytes() < min(smallestChunk, d.Bytes()) || d.ChunkBytes() > max(largestChunk, d.Type.Size) {
		return false
	}
	return p.Workload.MostChunks(d.Chunk) <= max(mostChunksATransfer, d.Bytes()/largestChunk*2)
}

// ranking returns the new layouts that were priced, the cheapest first.
func (s *search) ranking() Ranking {
	var ranking Ranking
	for _, c := range s.seen {
		if !price.Same(c.Layout, s.Current) {
			ranking = append(ranking, c)
		}
	}
	slices.SortFunc(ranking, func(a, b Ranked) int {
		if order := cmp.Compare(a.Seconds, b.Seconds); order != 0 {
			return order
		}
		return cmp.Compare(price.Key(a.Layout), price.Key(b.Layout))
	})
	return ranking
}
