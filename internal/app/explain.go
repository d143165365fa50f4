package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/survey"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/storage"
)

// Explain predicts what patterns cost on a layout, and says why.
type Explain struct {
	Question
	Measure bool // also run the patterns
}

// Check implements Request.
func (r *Explain) Check(ctx context.Context, env Env) (Action, error) {
	j := r.newJob(env, "explain")
	if r.Measure && remote.IsURL(r.File) {
		return nil, errMeasuringURL
	}
	r.useServers(ctx, j, r.Dir)
	defer env.Console.ClearProgress()
	if r.Trace.given() {
		return r.checkTrace(ctx, j)
	}
	if len(r.Pipelines) > 1 {
		return nil, Blame("filter", storage.FormatFilters(r.Pipelines[1]),
			errors.New("give one pipeline, with commas between its filters; `h5gauge tune` compares several"))
	}
	file, err := r.explore()
	if noLayout, ok := errors.AsType[*source.NoLayoutError](err); ok && r.isEmpty() && !r.Measure {
		return r.checkSurvey(ctx, j, noLayout.Contents)
	}
	if err != nil {
		return nil, err
	}
	filters := slices.Concat(r.Pipelines...)
	j.warn(storage.FilterWarnings(filters)...)
	if file != nil && len(r.Pipelines) == 0 {
		filters = file.Filters
	}
	asked, err := r.resolve(resolver{r.Workload, file, j}, filters, r.Measure)
	if err != nil {
		return nil, err
	}
	dir, err := r.storageOf(asked.File)
	if err != nil {
		return nil, err
	}
	answer := func(ctx context.Context) error { return r.answer(ctx, j, asked, file, dir) }
	return answer, j.open(ctx, dir, r.useFile(j, file))
}

// storageOf returns a path on the storage that an explanation is about: the file, if it is read as it is.
func (r *Explain) storageOf(file *source.Source) (string, error) {
	switch {
	case file != nil:
		return file.File, nil
	case r.Measure:
		return r.scratchDir()
	}
	return ".", nil
}

func (r *Explain) answer(ctx context.Context, j *job, asked explain.Question, file *source.Source, dir string) error {
	explanation, notes, err := asked.Answer(ctx, 1, j.Console.Progress)
	if remote.IsFailure(err) {
		err = asked.AboutFile(err)
	}
	if err != nil {
		return j.refuse(err)
	}
	if file != nil {
		explanation.Datasets = survey.Datasets(file.Contents())
	}
	j.rec.Section = &explanation
	j.note(notes...)
	if !r.Measure {
		return j.finish(nil)
	}
	cases, notes, err := asked.Cases()
	j.note(notes...)
	if err != nil || len(cases) == 0 {
		return j.finish(err)
	}
	return j.measure(ctx, group.Single(), dir, r.Method, cases)
}

// checkSurvey is Check for a file in which no dataset has a layout to examine.
func (r *Explain) checkSurvey(ctx context.Context, j *job, contents *source.Contents) (Action, error) {
	explanation := record.Explanation{Datasets: survey.Datasets(contents)}
	if err := survey.Examine(contents, &explanation); err != nil {
		return nil, err
	}
	if !explanation.HasFigures() {
		return nil, errors.New(contents.File + ": the file holds no dataset; choose another")
	}
	if err := r.surveyRemotely(ctx, j, contents, &explanation); err != nil {
		return nil, fmt.Errorf("%s: %w", contents.File, err)
	}
	j.rec.Input = record.Input{File: contents.File}
	j.rec.Section = &explanation
	return func(context.Context) error { return j.finish(nil) }, j.open(ctx, contents.File, contents.File)
}

// checkTrace is Check for the datasets of a trace.
func (r *Explain) checkTrace(ctx context.Context, j *job) (Action, error) {
	studies, err := r.studies(ctx, j, func(*record.Trace) traced.Options {
		return traced.Options{MostStudies: traced.MostStudies, MostAccesses: maxPatterns, NeedsData: r.Measure, Virtual: true}
	})
	if err != nil {
		return nil, err
	}
	dir, err := r.storageOf(nil)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		err := j.eachStudy(ctx, studies, func(part *job, s *traced.Study) error { return r.answerStudy(ctx, part, s, dir) })
		if j.rec.Section == nil {
			return j.refuse(err)
		}
		return j.finish(err)
	}, j.open(ctx, dir, r.Trace.Path)
}

func (r *Explain) answerStudy(ctx context.Context, j *job, s *traced.Study, dir string) error {
	explanation, notes, err := s.Answer(ctx, 1, j.Console.Progress)
	if err != nil {
		return err
	}
	s.Describe(&explanation)
	s.AddObserved(&explanation)
	j.rec.Section = &explanation
	j.note(notes...)
	if !r.Measure {
		return nil
	}
	if s.File != nil && remote.IsURL(s.File.File) {
		return errMeasuringURL
	}
	cases, notes, err := s.Cases()
	j.note(notes...)
	if err != nil || len(cases) == 0 {
		return err
	}
	if s.File != nil {
		dir = s.File.File
	}
	if err := j.start(ctx, group.Single(), dir, r.Method); err != nil {
		return err
	}
	batch, err := j.runner.Admit(ctx, r.Method, cases)
	if err != nil {
		return err
	}
	defer batch.Review(j.rec)
	return batch.Run(ctx, j.rec, runner.Hooks{Progress: j.Console.Progress})
}
