package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/advice/tune"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/advice/tuneremote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/bench/matrix"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/storage"
)

// Tune finds the layout and the cache for a workload, and may rewrite the file that way.
type Tune struct {
	Question
	Limits tune.Limits
	Budget Budget

	PageCacheGiven bool // otherwise the trials for a trace are as cold or warm as the program's reads were
	OnlySuggests   bool // reruns will judge the candidates, so a program that follows the chunks may get others

	Apply   string // the file or the folder that gets the advised layout, if any
	Rewrite rewrite.Options
}

const variableLengthRemedy = "What helps such data is to read many values in one call, to keep a few thousand " +
	"in a chunk, or to store them with a fixed length, which filters can then compress"

// Check implements Request.
func (r *Tune) Check(ctx context.Context, env Env) (Action, error) {
	j := r.newJob(env, "tune")
	request, dir, err := r.trials()
	if err != nil {
		return nil, err
	}
	r.useServers(ctx, j, dir)
	defer env.Console.ClearProgress()
	if r.Trace.given() {
		return r.checkTrace(ctx, j, request, dir)
	}
	file, err := r.explore()
	if err != nil {
		return nil, err
	}
	workload := r.Workload
	request.Design = file == nil && len(r.Chunks) == 0
	if request.Design && r.Extendable {
		workload.Chunks, err = r.baselineChunk(env)
		if err != nil {
			return nil, err
		}
	}
	request.Question, err = r.resolve(resolver{workload, file, j}, r.currentFilters(file), true)
	if err != nil && file != nil && file.VariableLength {
		err = fmt.Errorf("%w. %s", err, variableLengthRemedy)
	}
	if err != nil {
		return nil, err
	}
	if request.Remote != nil {
		return r.checkRemote(ctx, j, tuneremote.Request{Question: request.Question, Limits: request.Limits}, dir)
	}
	budgets, err := r.Budget.divide([]time.Duration{request.LeastBudget()})
	if err != nil {
		return nil, err
	}
	request.Budget = budgets[0]
	j.describe(dir)
	results, err := env.Console.Open(ctx, r.useFile(j, file))
	if err != nil {
		return nil, err
	}
	order, err := r.orderForFile(ctx, file, results)
	return func(ctx context.Context) error { return r.tuneDataset(ctx, j, request, dir, order) }, err
}

// baselineChunk returns h5py's chunk, against which the designs of a dataset that can grow are measured.
func (r *Tune) baselineChunk(env Env) ([]string, error) {
	d, err := resolver{r.Workload, nil, r.newJob(env, "tune")}.dataset() // The notes of this job are not kept.
	if err != nil {
		return nil, err
	}
	d.Extendable = true
	d.Chunk = d.Shape // A dataset that can grow is valid only with some chunk.
	axis, appends := emit.AppendAxis(d, slices.Concat(r.Transfers, r.Writes))
	if appends {
		d.Shape = slices.Clone(d.Shape)
		d.Shape[axis] = search.H5pyEmptyAxis
	}
	return []string{units.List(search.H5pyChunk(d))}, nil
}

// trials returns a tuning without its question and its budget, and the folder for its files.
func (r *Tune) trials() (request tune.Request, dir string, err error) {
	request = tune.Request{Pipelines: matrix.Distinct(r.Pipelines), Method: r.Method, Limits: r.Limits}
	dir, dirErr := r.scratchDir()
	request.ScratchBytes, err = scratchLimit(dir, r.Limits.ScratchBytes, tune.MinScratch)
	return request, dir, cmp.Or(dirErr, err)
}

// currentFilters returns the file's filters. If there is no file and the dataset is chunked, the first pipeline
// is its own.
func (r *Tune) currentFilters(file *source.Source) storage.Pipeline {
	switch {
	case file != nil:
		return file.Filters
	case len(r.Chunks) > 0 && !isNone(r.Chunks[0]) && len(r.Pipelines) > 0:
		return r.Pipelines[0]
	}
	return nil
}

// tuneDataset is the action for one dataset. The order has no input if there is no file.
func (r *Tune) tuneDataset(ctx context.Context, j *job, request tune.Request, dir string, order rewriteOrder) error {
	err := j.tune(ctx, request, dir)
	if j.runner == nil || errors.Is(err, source.ErrUnreadable) {
		return j.refuse(err)
	}
	if err == nil && order.Request.In != "" {
		j.Console.Progress(1, "timing the rewrite")
		timeRewrite(ctx, j.rec, order.Request, request.Budget)
	}
	if err := j.finish(err); err != nil || r.Apply == "" || !j.hasAdvice() {
		return err
	}
	order.Advice = j.rec
	return newBatch(order, []string{order.Request.In}, []string{r.Apply}).runUntilFailure(ctx, j.Console)
}

// tune gives the job's record its tuning. The job has no runner if the request is refused.
func (j *job) tune(ctx context.Context, request tune.Request, dir string) error {
	warnings, err := request.CheckFilters()
	if err != nil {
		return err
	}
	j.warn(warnings...)
	if err := j.start(ctx, group.Single(), dir, request.Method); err != nil {
		return err
	}
	j.showWarnings()
	return tune.Run(ctx, j.runner, request, j.rec, j.Console.Progress)
}

// checkTrace is Check for the datasets of a trace.
func (r *Tune) checkTrace(ctx context.Context, j *job, request tune.Request, dir string) (Action, error) {
	request.Method.Sync = false // A trace shows no fsync, and the time to be gained is in the calls.
	fetchable := r.fetchable
	if r.OnlySuggests { // A program cannot be run again on a copy of a remote file.
		fetchable = nil
	}
	t, err := j.loadTrace(ctx, r.Trace, fetchable)
	if err != nil {
		return nil, err
	}
	if advice := traced.OnlyVirtual(t); advice != nil {
		advice.Program = j.program.Completed(advice.Program)
		j.showWarnings()
		return func(context.Context) error { return j.Console.Show(advice) }, nil
	}
	studies, err := r.studiesOf(t, traced.ForTuning(t))
	if err != nil {
		return nil, err
	}
	switch url := studies[0].UnnamedURL(); {
	case url != "" && r.OnlySuggests:
		return nil, fmt.Errorf("the program reads the remote file %s, so it cannot be run again on copies; leave out --rerun", url)
	case url != "": // Advice for a local disk could make it far slower.
		return nil, fmt.Errorf("the program reads the remote file %s, which was not fetched; give its whole URL or a local copy, "+
			"as in `h5gauge tune --trace TRACE.h5 URL`, with any --endpoint that it needs", url)
	}
	if first := studies[0]; first.Remote != nil {
		j.note(first.Notes...)
		if len(studies) > 1 {
			j.note(fmt.Sprintf("Only %s, the slowest dataset, is tuned; choose another with --dataset.", first.Title))
		}
		return r.checkRemote(ctx, j, tuneremote.Request{Question: first.Question, Limits: request.Limits}, dir)
	}
	studies = slices.DeleteFunc(studies, func(s *traced.Study) bool {
		isRemote := s.Remote != nil || s.UnnamedURL() != ""
		if isRemote {
			j.note(fmt.Sprintf("%s is read remotely, and is left out; choose it with --file.", s.Title))
		}
		return isRemote
	})
	var requests []tune.Request
	var least []time.Duration
	request.Rest = traced.Rest(studies)
	for _, s := range studies {
		request.Question = s.Question
		request.Interface = s.Traced().Interface
		request.FollowsChunks = s.FollowsChunks() && !r.OnlySuggests
		if !r.PageCacheGiven {
			request.Method.Cold = s.Traced().PageCache == record.Cold
		}
		requests = append(requests, request)
		least = append(least, request.LeastBudget())
	}
	budgets, err := r.Budget.divide(least)
	if err != nil {
		return nil, err
	}
	for i := range requests {
		requests[i].Budget = budgets[i]
	}
	series := findSeries(ctx, j.Console, studies)
	if series != nil {
		requests[slices.Index(studies, series.Study)].Joined = &tune.Joined{
			Dataset: series.Dataset, Accesses: series.Accesses, RestSeconds: series.RestSeconds(),
			FollowsChunks: series.Study.FollowsChunks(),
		}
	}
	j.describe(dir)
	order, err := r.orderForTrace(ctx, j.Console, studies)
	return func(ctx context.Context) error { return r.tuneStudies(ctx, j, studies, series, requests, dir, order) }, err
}

// tuneStudies is the action for a trace, with a request for each study. The series may be nil.
func (r *Tune) tuneStudies(
	ctx context.Context, j *job, studies []*traced.Study, series *traced.Series, requests []tune.Request,
	dir string, order rewriteOrder,
) error {
	var tuned []*traced.Study
	err := j.eachStudy(ctx, studies, func(part *job, s *traced.Study) error {
		if err := part.tune(ctx, requests[slices.Index(studies, s)], dir); err != nil {
			return err
		}
		s.Describe(part.rec.Explanation())
		s.AddObserved(part.rec.Explanation())
		tuned = append(tuned, s)
		return nil
	})
	if j.rec.Section == nil || errors.Is(err, source.ErrUnreadable) {
		return j.refuse(err)
	}
	if err == nil {
		traced.Promise(tuned, j.rec.WithParts())
		if series != nil {
			series.Promise(j.rec)
		}
		timeLoneRewrite(ctx, j.rec, order.Request, requests[0].Budget)
	}
	if err := j.finish(err); err != nil || r.Apply == "" || !j.hasAdvice() {
		return err
	}
	return j.applyToTraced(ctx, order)
}
