package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/advice/tune"
	"github.com/h5gauge/h5gauge/internal/bench/matrix"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// budgetOfEachMore is what a dataset after the first adds to the default budget.
const budgetOfEachMore = 10 * time.Second

// tuneRequest reads what a tuning has besides its question and its budget.
func (o *options) tuneRequest(dir string) tune.Request {
	return tune.Request{
		Pipelines: matrix.Distinct(parsedList(o, "filter", storage.ParseFilters)),
		Method:    o.method(),
		Limits:    o.tuneLimits(dir),
	}
}

// tuneTrace is tune for the datasets of a trace, which is nil after an error.
func tuneTrace(ctx context.Context, o *options, t *record.Trace) error {
	o.refuseBesideTrace("chunk")
	dir := o.scratchDir()
	request := o.tuneRequest(dir)
	request.Method.Sync = false // a trace shows no fsync, and the time to be gained is in the calls
	if o.err != nil {
		return o.err
	}
	studies := o.studies(t, traced.ForTuning(t))
	budgets := o.studyBudgets(request, studies)
	afterwards := o.rewriteAfterTrace(ctx, studies)
	j := o.destination("").orDated(o).job(o, dir)
	if o.stops() {
		return o.err
	}

	var tuned []*traced.Study
	err := j.eachStudy(ctx, studies, func(part *job, s *traced.Study) error {
		request.Question = s.Question
		request.Budget = budgets[slices.Index(studies, s)]
		if !o.given("page-cache") {
			request.Method.Cold = s.Traced().PageCache == record.Cold
		}
		if err := part.tune(ctx, request, dir); err != nil {
			return err
		}
		s.Describe(part.rec.Explanation())
		s.AddObserved(part.rec.Explanation())
		tuned = append(tuned, s)
		return nil
	})
	if j.rec.Section == nil || errors.Is(err, source.ErrUnreadable) {
		j.progress.clear()
		return err
	}
	if err == nil {
		traced.Promise(tuned, j.rec.WithParts())
		afterwards.priceLone(ctx, j.rec, budgets[0])
	}
	if err := j.finish(err); err != nil || !o.IsSet("apply") {
		return err
	}
	return afterwards.applyToTraced(ctx, j.rec, o.program, o.Bool("json") || o.IsSet("emit"))
}

// studyBudgets divides --budget, so that each study has the least that it needs, and the first most of the rest.
func (o *options) studyBudgets(request tune.Request, studies []*traced.Study) (budgets []time.Duration) {
	var least time.Duration
	for _, s := range studies {
		request.Question = s.Question
		budgets = append(budgets, request.LeastBudget())
		least += request.LeastBudget()
	}
	usual := defaultBudget + time.Duration(len(studies)-1)*budgetOfEachMore
	spare := o.budget(max(usual, least), least) - least
	for i := range budgets {
		share := budgetOfEachMore
		if i == 0 {
			share = defaultBudget
		}
		budgets[i] += time.Duration(float64(spare) * float64(share) / float64(usual))
	}
	return budgets
}
