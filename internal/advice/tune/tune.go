// Package tune finds the chunk shape and cache that make a workload fastest. It ranks
// candidates by the model with prices measured here, measures the leaders on small copies
// of the data, and measures the finalists afresh.
//
// The subpackages decide, as pure functions: price what a workload costs, search which layouts
// and caches are worth trying, trial how to try them within the limits, and contest which won.
// This package reads the data, the disk and the clock for them.
package tune

import (
	"context"
	"fmt"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/advice/tune/sample"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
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
}

func (q *Request) workload() price.Workload { return q.Accesses }

// A tuner holds what is known before any candidate is tried. Once it has its prices, it does not change.
type tuner struct {
	Request
	budget budget
	setup  model.Setup    // the dataset as it is, in the reader's library
	sample *sample.Sample // the data of trials
	prices price.Table
}

// Run gives the record its Tuning, and the trials as its cases. The runner has one member.
// Progress hears what share of the budget is spent, and what is next.
func Run(ctx context.Context, r *runner.Runner, q Request, rec *record.Record, progress func(float64, string)) error {
	b := budget{began: time.Now(), seconds: q.Budget.Seconds(), progress: progress}
	tuning := &record.Tuning{Limits: record.Limits{
		BudgetSeconds: q.Budget.Seconds(),
		CacheBytes:    q.CacheBytes,
		ScratchBytes:  q.ScratchBytes,
		Growth:        q.Growth,
	}}
	rec.Section = tuning

	b.report("reading a sample")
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

	b.report("calibrating")
	s := &tuner{Request: q, budget: b, setup: setup, sample: sample}
	s.prices, err = calibrator{s, newTrialFiles(r)}.measurePrices(ctx)
	if err != nil {
		return fmt.Errorf("calibrate: %w", err)
	}

	proposed, err := s.proposals(ctx, rejected)
	if err != nil {
		return err
	}
	candidates, err := s.evaluate(ctx, r, rec, proposed, rejected)
	if err != nil {
		return err
	}
	tuning.Candidates = s.correctSizes(rec, candidates)
	tuning.Rejections = rejected.list
	if s.comparesPipelines() {
		for _, filters := range s.Pipelines {
			tuning.Pipelines = append(tuning.Pipelines, storage.Pipeline(filters).Created())
		}
	}
	if b.spent() > overrunShare {
		rec.Warn(fmt.Sprintf("the least that gives an answer took %s here, which is over the budget; raise --budget",
			units.Seconds(b.spent()*b.seconds)))
	}
	return nil
}
