package matrix

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/factor"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// mostInABlockBox is the largest default box on a grid. A larger block is moved in slabs.
const mostInABlockBox = 256 * units.MiB

// BalancedGrid spreads workers over as many axes as have room, with the most along the longest.
func BalancedGrid(workers int, shape []int64) ([]int64, error) {
	byLength := make([]int, len(shape))
	for a := range byLength {
		byLength[a] = a
	}
	slices.SortStableFunc(byLength, func(a, b int) int { return cmp.Compare(shape[b], shape[a]) })
	for axes := min(len(shape), 3); axes > 0; axes-- { // as a simulation divides space
		grid := slices.Repeat([]int64{1}, len(shape))
		for i, length := range factor.Balanced(workers, axes) {
			grid[byLength[i]] = int64(length)
		}
		if CheckGrid(grid, workers, shape) == nil {
			return grid, nil
		}
	}
	return nil, fmt.Errorf("no balanced grid gives each of %d workers a block of %s; give --grid or a larger shape",
		workers, units.List(shape))
}

// CheckGrid returns an error unless the grid gives each worker one block of the shape.
func CheckGrid(grid []int64, workers int, shape []int64) error {
	if len(grid) != len(shape) {
		return fmt.Errorf("it has %d axes and the dataset (%s) has %d; give one value for each", len(grid), units.List(shape), len(shape))
	}
	places := 1.0
	for _, length := range grid {
		places *= float64(length)
	}
	if places != float64(workers) {
		return fmt.Errorf("it has %.0f blocks for %s; its product must be their number", places, units.Plural(workers, "worker"))
	}
	for a, extent := range blockOf(shape, grid) {
		if extent*(grid[a]-1) >= shape[a] {
			return fmt.Errorf("blocks of %d along axis %d of %s leave a worker without one", extent, a+1, units.List(shape))
		}
	}
	return nil
}

// blockOf returns the extents of a worker's block. The last along an axis may be shorter.
func blockOf(shape, grid []int64) []int64 {
	block := make([]int64, len(shape))
	for a := range block {
		block[a] = arith.CeilDiv(shape[a], grid[a])
	}
	return block
}

// blockPattern returns the default pattern on a grid: a worker's whole block, or slabs of a very large one.
func (m *Matrix) blockPattern(d storage.Dataset) plan.Pattern {
	block := storage.Dataset{Shape: blockOf(d.Shape, m.Grid), Type: d.Type}
	return plan.Sequential(block, mostInABlockBox)
}

// withinBlock cuts a sweep's box down to a worker's block.
func (m *Matrix) withinBlock(p plan.Pattern) plan.Pattern {
	if m.Grid == nil || !p.FollowsGrid() {
		return p
	}
	p.Box = slices.Clone(p.Box)
	for a, extent := range blockOf(m.Layouts[0].Shape, m.Grid) {
		if m.Grid[a] > 1 && (p.Box[a] == plan.Whole || p.Box[a] > extent) {
			p.Box[a] = extent
		}
	}
	return p
}

var errOffGrid = errors.New("on a grid each worker goes through its own block in order; leave out walk= and count=, or use --decompose block")

// gridNotes tells where the workers' parts are not the blocks that the user may expect.
func (m *Matrix) gridNotes(cases []runner.Case) (notes []string) {
	if m.Grid == nil || len(cases) == 0 || cases[0].Workers == 1 {
		return nil
	}
	block := blockOf(m.Layouts[0].Shape, m.Grid)
	var patterns []plan.Pattern
	for _, w := range m.workloads(m.Layouts[0]) { // on a grid they are the same for every layout
		patterns = slices.Concat(patterns, []plan.Pattern{w.write}, w.reads)
	}
	for _, p := range slices.Concat(patterns, m.Updates) {
		p = m.withinBlock(p)
		if !p.FollowsGrid() {
			notes = append(notes, fmt.Sprintf("'%s' does not go through the dataset in order, so its transfers are shared out regardless of the grid.", p))
			continue
		}
		for a, extent := range p.Box {
			if m.Grid[a] > 1 && block[a]%extent != 0 {
				note := fmt.Sprintf("'%s' does not divide a block of %s, so the workers' parts follow its transfers and not the blocks' edges.", p, units.List(block))
				notes = append(notes, note)
			}
		}
	}
	return Distinct(notes)
}
