package tune

import (
	"context"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/contest"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/advice/tune/tradeoff"
	"github.com/h5gauge/h5gauge/storage"
)

// moderateSlacks are the shares by which the model lets a moderate layout slow the program, against the fastest
// layout. Both are inside a contest.Tie. The second is for a trial that shows the first to be outside it.
var moderateSlacks = []float64{0.035, 0.01}

// harm tells what a layout costs the other users of the file: how much it slows the plain ways of reading, and how
// much it grows. A design has no earlier layout, so it is held against h5py's chunk, which favours no axis.
func (s *tuner) harm(layout storage.Dataset) float64 {
	const growthPower = 3 // A file that is a quarter larger counts as much as a read that is twice as slow.
	reference := s.Dataset
	if s.Design {
		reference.Chunk = search.H5pyChunk(reference)
		reference.Filters = layout.Filters
	}
	growth := max(s.prices.FileBytes(layout)/s.prices.FileBytes(reference), 1)
	return tradeoff.Harm(tradeoff.Of(reference, layout)) * math.Pow(growth, growthPower)
}

// programSeconds returns the modelled time of the whole program, if its workload takes the given time.
func (s *tuner) programSeconds(workload, current float64) float64 { return workload + s.Rest*current }

// addLeaders proposes the layouts, of which the first is the fastest in the ranking, and kinder ones that are nearly
// as fast. Those are sure of a place in the final.
func (d *proposer) addLeaders(ctx context.Context, ranking search.Ranking, leaders []storage.Dataset) error {
	moderate, err := d.moderateLayouts(ctx, ranking, leaders[0])
	if err != nil {
		return err
	}
	for i, layout := range slices.Concat(moderate, leaders) {
		before := len(d.proposed)
		e, err := d.addUnedited(contest.Leader, layout)
		if err != nil {
			return err
		}
		if len(d.proposed) > before {
			e.expected = i == 0
			e.optional = i > 0
			e.alwaysFinalist = i < len(moderate) || i == 0 && d.Design
		}
	}
	return nil
}

// moderateLayouts returns layouts that are nearly as fast as the fastest and do clearly less harm, the kindest first.
func (d *proposer) moderateLayouts(ctx context.Context, ranking search.Ranking, fastest storage.Dataset) ([]storage.Dataset, error) {
	current, err := d.quick(d.caches.Unedited(d.Dataset))
	if err != nil {
		return nil, err
	}
	best, err := d.quick(d.caches.Unedited(fastest))
	if err != nil {
		return nil, err
	}
	ranking = ranking.Only(func(layout storage.Dataset) bool { return layout.Filters.Equal(fastest.Filters) })
	var layouts []storage.Dataset
	for _, slack := range moderateSlacks {
		most := best.Seconds + slack*d.programSeconds(best.Seconds, current.Seconds)
		if !d.Design { // It must still gain clearly, with room for the trials' error.
			most = min(most, max(best.Seconds, current.Seconds/3))
		}
		end := d.budget.spent() + moderateSearchShare
		stopped := func() bool { return d.budget.spent() > end || ctx.Err() != nil }
		c, found, err := search.Kindest(d.problem(), ranking, most, d.harm, stopped)
		if err != nil {
			return nil, err
		}
		if found && search.WorthMore*d.harm(c.Layout) < d.harm(fastest) && d.usable(c.Layout) {
			layouts = append(layouts, c.Layout)
		}
	}
	return layouts, nil
}
