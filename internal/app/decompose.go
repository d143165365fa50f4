package app

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/bench/matrix"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// The ways in which workers share a dataset.
const (
	Block  = "block"  // each takes a run of the boxes
	Cyclic = "cyclic" // they take the boxes in turn
	Grid   = "grid"   // each takes a block of the array
)

// A Decomposition is how the workers of a Run share its dataset.
type Decomposition struct {
	Decompose string  // Block, Cyclic or Grid
	Grid      []int64 // the workers along each axis; if nil, a balanced grid
	RankShape string  // one worker's block, as it was typed; the dataset then grows with their number
}

// matrices returns one matrix for all numbers of workers, or one for each number where the dataset or the boxes
// depend on it. It also returns the RankShape.
func (r *Run) matrices(with resolver, counts []int) (all []matrix.Matrix, rankShape []int64, err error) {
	d, err := with.dataset()
	if err != nil {
		return nil, nil, err
	}
	if r.RankShape == "" && r.Decompose != Grid {
		m, err := r.matrix(with, d, r.Backends, counts)
		return []matrix.Matrix{m}, nil, err
	}
	if r.RankShape != "" {
		rankShape, err = with.extents("rank-shape", r.RankShape, d, plan.ParseShape)
		if err != nil {
			return nil, nil, err
		}
		d.Shape = rankShape
	}
	if len(d.Axes) != len(d.Shape) {
		d.Axes = nil
	}
	for _, workers := range counts {
		whole, grid, err := r.spread(d, workers)
		if err != nil {
			return nil, nil, err
		}
		m, err := r.matrix(with, whole, r.Backends, []int{workers})
		if err != nil {
			return nil, nil, err
		}
		if r.Decompose == Grid {
			m.Grid = grid
		}
		all = append(all, m)
	}
	return all, rankShape, nil
}

// spread returns the whole dataset for a number of workers, and how many of them lie along each axis. With a
// RankShape, d is one worker's block.
func (c Decomposition) spread(d storage.Dataset, workers int) (whole storage.Dataset, grid []int64, err error) {
	grid, err = c.grid(d.Shape, workers)
	if err != nil || c.RankShape == "" {
		return d, grid, err
	}
	whole = d
	whole.Shape = make([]int64, len(d.Shape))
	for a, extent := range d.Shape {
		whole.Shape[a] = min(extent, storage.MaxBytes/grid[a]+1) * grid[a] // The limit keeps this from overflowing.
	}
	return whole, grid, Blame("rank-shape", c.RankShape, whole.Validate())
}

func (c Decomposition) grid(shape []int64, workers int) ([]int64, error) {
	if c.Decompose != Grid {
		return append([]int64{int64(workers)}, slices.Repeat([]int64{1}, len(shape)-1)...), nil
	}
	room := slices.Clone(shape)
	if c.RankShape != "" { // The dataset grows with the workers, so any axis has room for all.
		for a := range room {
			room[a] = min(room[a], units.GiB) * int64(workers)
		}
	}
	if c.Grid != nil {
		return c.Grid, Blame("grid", units.List(c.Grid), matrix.CheckGrid(c.Grid, workers, room))
	}
	grid, err := matrix.BalancedGrid(workers, room)
	return grid, Blame("decompose", Grid, err)
}
