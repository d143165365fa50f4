package tune

import (
	"context"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/advice/tune/tradeoff"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// joinSearchShare is the share of the budget for finding the joined dataset's chunk.
const joinSearchShare = 0.05

// Joined is a dataset that many files would make together, with the reads of a program that is edited to use it.
type Joined struct {
	Dataset       storage.Dataset // with the chunk that the files have now
	Accesses      []model.Access
	RestSeconds   float64 // what is left of the program's time besides those reads
	FollowsChunks bool
}

// priceJoin chooses the joined dataset's chunk by the model alone, with the prices that were measured on one of the
// files. It sets only the chunk and the model's figures.
func (s *tuner) priceJoin(ctx context.Context) (record.Join, error) {
	now := s.newProposer(&rejections{limits: s.Limits})
	current, err := now.thorough(now.caches.Unedited(s.Dataset))
	if err != nil {
		return record.Join{}, err
	}

	joined := *s
	joined.Dataset = s.Joined.Dataset
	joined.Dataset.Filters = s.Dataset.Filters
	joined.Pipelines = [][]storage.Filter{s.Dataset.Filters}
	joined.Accesses = s.Joined.Accesses
	joined.FollowsChunks = s.Joined.FollowsChunks
	d := joined.newProposer(&rejections{limits: s.Limits})
	best, err := d.thorough.Candidate(d.caches.Unedited(joined.Dataset))
	if err != nil {
		return record.Join{}, err
	}
	joined.Rest = s.Joined.RestSeconds / best.Seconds
	layout, err := d.joinedLayout(ctx)
	if err != nil {
		return record.Join{}, err
	}
	rechunked, err := d.thorough.Candidate(d.caches.Unedited(layout))
	if err != nil {
		return record.Join{}, err
	}
	join := record.Join{ModelSeconds: s.withoutOpens(current)}
	if search.WorthMore*rechunked.Seconds < best.Seconds {
		best = rechunked
		join.OtherReads = tradeoff.Of(joined.Dataset, layout)
	}
	join.Chunk = best.Layout.Chunk
	join.ModelJoinedSeconds = joined.withoutOpens(best.Cost)
	return join, nil
}

// joinedLayout returns the moderate layout if there is one, else the fastest, else the present one.
func (d *proposer) joinedLayout(ctx context.Context) (storage.Dataset, error) {
	ranking, err := d.rank(ctx, search.FileAlone, joinSearchShare)
	if err != nil {
		return storage.Dataset{}, err
	}
	ranking = ranking.Only(func(layout storage.Dataset) bool { return layout.Chunk != nil })
	leaders := ranking.Leaders(1, d.usable)
	if len(leaders) == 0 {
		return d.Dataset, nil
	}
	moderate, err := d.moderateLayouts(ctx, ranking, leaders[0])
	return append(moderate, leaders[0])[0], err
}

// withoutOpens returns a workload's time without that of opening files, which a trace counts apart.
func (s *tuner) withoutOpens(cost price.Cost) float64 {
	prices := s.prices.Of(s.Dataset.Filters).Prices
	seconds := cost.Seconds
	for i, work := range cost.Work {
		opening := work[model.Opens]*prices[model.Opens] + work[model.DatasetReopens]*prices[model.DatasetReopens]
		seconds -= s.Accesses[i].Weight * opening
	}
	return max(seconds, cost.Seconds/10)
}
