package tune

import (
	"context"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/storage"
)

// designPipelines returns the pipelines that the user named, and then one with compression and one without, where
// those lack it. With none named, the one without comes first.
func designPipelines(named [][]storage.Filter, element storage.Type) [][]storage.Filter {
	pipelines := slices.Clone(named)
	if !slices.ContainsFunc(named, func(filters []storage.Filter) bool { return !compresses(filters) }) {
		pipelines = append(pipelines, nil)
	}
	if !slices.ContainsFunc(named, compresses) {
		pipelines = append(pipelines, shuffled(element, gzip(1)))
	}
	return pipelines
}

func compresses(filters []storage.Filter) bool {
	return model.Compresses(storage.Dataset{Filters: filters})
}

// addDesigns proposes the best chunks for each pipeline.
func (d *proposer) addDesigns(ctx context.Context) error {
	ranking, err := d.rank(ctx, search.FileAlone, fileSearchShare+cacheSearchShare)
	if err != nil {
		return err
	}
	for _, filters := range d.Pipelines {
		with := ranking.Only(func(layout storage.Dataset) bool { return layout.Chunk != nil && layout.Filters.Equal(filters) })
		leaders := with.Leaders(max(d.budget.leaders()/len(d.Pipelines), 1), d.usable)
		if len(leaders) == 0 {
			continue
		}
		if err := d.addLeaders(ctx, with, leaders); err != nil {
			return err
		}
	}
	return nil
}
