// Package tune finds the chunk shape and cache that make a workload fastest. It ranks
// candidates by the model with prices measured here, measures the leaders on small copies
// of the data, and measures the finalists afresh.
//
// The subpackages decide, as pure functions: price what a workload costs, search which layouts
// and caches are worth trying, trial how to try them within the limits, and contest which won.
// This package reads the data, the disk and the clock for them.
package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/advice/tune/sample"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// The least limits with which tuning works.
const (
	MinBudget  = 2 * time.Second
	MinScratch = 2 * units.MiB
)

// Limits bound the search and the advice.
type Limits struct {
	Budget       time.Duration
	CacheBytes   int64
	ScratchBytes int64
	Growth       float64 // of the file, as a share of its size
}

// A Request is a question, with what may be changed and how to measure.
type Request struct {
	explain.Question
	Limits
	Pipelines [][]storage.Filter // for new layouts; with none, they keep the dataset's filters
	Method    runner.Method      // tune sets the repeats, the warm-up and the scopes itself

	// Design says that the dataset does not exist yet. Its layout in the question is only a baseline.
	Design bool

	// These describe a traced program.
	Rest          float64 // its time that no advice changes, as a multiple of the time that advice may change
	Interface     string  // the library that its own code calls
	FollowsChunks bool    // it shapes its reads after the chunks
	Joined        *Joined // its reads if its files were one; nil if they cannot be
}

// chunkRule returns the limits on the chunk. The workload of a program that follows the chunks holds only for the
// current one.
func (q *Request) chunkRule() input.ChunkRule {
	rule := q.ChunkRule()
	if q.FollowsChunks {
		rule.Fixed = cmp.Or(rule.Fixed, "the program's reads depend on it")
	}
	return rule
}

// mayChangeFilters reports whether pipelines that the user did not name may be tried. That takes the real values, and
// compression that changes none of them.
func (q *Request) mayChangeFilters() bool {
	return len(q.Pipelines) == 0 && q.File != nil && !isEmpty(q.File) &&
		compresses(q.Dataset.Filters) && !q.Dataset.Filters.Lossy()
}

func (q *Request) workload() price.Workload { return q.Accesses }

// A tuner holds what is known before any candidate is tried. Once it has its prices, it does not change.
type tuner struct {
	Request
	budget budget
	setup  model.Setup    // the dataset as it is, in the reader's library
	sample *sample.Sample // the data of trials
	prices price.Table
	others otherPipelines // those that were priced
}

// Run gives the record its Tuning, and the trials as its cases. The runner has one member.
// Progress hears what share of the budget is spent, and what is next.
func Run(ctx context.Context, r *runner.Runner, q Request, rec *record.Record, progress func(float64, string)) error {
	b := budget{began: time.Now(), seconds: q.Budget.Seconds(), progress: progress}
	tuning := &record.Tuning{Design: q.Design, Limits: record.Limits{
		BudgetSeconds: q.Budget.Seconds(),
		CacheBytes:    q.CacheBytes,
		ScratchBytes:  q.ScratchBytes,
		Growth:        q.Growth,
	}}
	tuning.ChunkFixed = q.ChunkRule().Fixed != ""
	rec.Section = tuning

	b.report("reading a sample of the dataset")
	setup, survey, err := q.Setup()
	if err != nil {
		return err
	}
	explanation, notes, err := q.Answer(ctx, b.explainShare(), func(float64, string) {})
	if err != nil {
		return err
	}
	tuning.Explanation = explanation
	rec.Notes = append(rec.Notes, notes...)
	sample, err := takeSample(ctx, rec, q, survey, b.sampleLimits())
	if err != nil {
		return err
	}

	mayChangeFilters := q.mayChangeFilters()
	if q.Design {
		q.Pipelines = designPipelines(q.Pipelines, q.Dataset.Type)
	}
	// From here on, every layout has the values that create its filters.
	chosen, err := choosePipelines(q.Dataset.Filters, q.Pipelines)
	if err != nil {
		return err
	}
	q.Dataset.Filters = chosen.current
	q.Pipelines = chosen.new
	rejected := &rejections{limits: q.Limits}
	if chosen.lossless {
		rejected.lossy = chosen.current
	}

	b.report("timing the storage and the filters")
	s := &tuner{Request: q, budget: b, setup: setup, sample: sample}
	s.prices, err = calibrator{s, newTrialFiles(r)}.measurePrices(ctx)
	if err != nil {
		return fmt.Errorf("calibrate: %w", err)
	}

	if q.Joined != nil {
		tuning.Join, err = s.priceJoin(ctx)
		if err != nil {
			return fmt.Errorf("cannot estimate the gain of joining the files: %w", err)
		}
	}
	proposed, err := s.proposals(ctx, rejected)
	if err != nil {
		return err
	}
	if mayChangeFilters {
		b.report("timing other filters")
		s, proposed, err = s.withOtherPipelines(ctx, newTrialFiles(r), proposed)
		if err != nil {
			return err
		}
	}
	candidates, err := s.evaluate(ctx, r, rec, proposed, rejected)
	if err != nil {
		return err
	}
	tuning.Candidates = s.correctSizes(rec, candidates)
	tuning.Rejections = rejected.list
	tuning.Pipelines = s.comparedPipelines(candidates)
	if b.spent() > overrunShare {
		rec.Warn(fmt.Sprintf("even the fewest tests took %s, which is more than --budget; for more repeats, give a budget well above that",
			units.Seconds(b.spent()*b.seconds)))
	}
	return nil
}

// comparedPipelines returns the pipelines that the user named, if any differs from the current one, and the others
// that got a trial.
func (s *tuner) comparedPipelines(candidates []record.Candidate) (compared []storage.Pipeline) {
	if s.comparesPipelines() {
		for _, filters := range s.Pipelines {
			compared = append(compared, storage.Pipeline(filters).Created())
		}
	}
	for _, filters := range slices.Concat(s.others.sure, s.others.plugins) {
		if slices.ContainsFunc(candidates, func(c record.Candidate) bool { return c.Filters.Equal(filters) }) {
			compared = append(compared, filters)
		}
	}
	return compared
}
