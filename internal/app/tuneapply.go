package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// newOrder returns the rewrite that may follow a tuning. It refuses an output that has the name of a result.
func (r *Tune) newOrder(results []string) (rewriteOrder, error) {
	order := newRewriteOrder(r.Rewrite)
	order.Access = r.Access
	order.Request.Out = r.Apply
	order.Request.Keep = slices.Clone(results)
	if r.Trace.Path != "" {
		order.Request.Keep = append(order.Request.Keep, r.Trace.Path)
	}
	isOutput := func(result string) bool { return publish.Resolve(result) == publish.Resolve(r.Apply) }
	if r.Apply != "" && slices.ContainsFunc(results, isOutput) {
		return order, errors.New("--out has that name too; choose another")
	}
	return order, nil
}

// orderForFile returns the rewrite of the tuned file, which may be nil. It refuses now an Apply that would fail
// after the search.
func (r *Tune) orderForFile(ctx context.Context, file *source.Source, results []string) (rewriteOrder, error) {
	order, err := r.newOrder(results)
	if file != nil {
		order.Request.In = file.File
		order.Request.Out = cmp.Or(r.Apply, emit.OutputName(file.File))
	}
	named, _ := source.Split(r.File)
	switch {
	case r.Apply == "" || err != nil:
	case file == nil:
		err = errors.New("there is no file to rewrite; name one")
	case file.File != named && !r.Trace.given():
		err = fmt.Errorf("the dataset lies in %s; tune and rewrite that file", file.File)
	case isFolder(r.Apply) && r.Trace.given():
	default:
		err = rewrite.CheckAhead(ctx, order.Request)
	}
	return order, Blame("apply", r.Apply, err)
}

// orderForTrace opens the console, and is then orderForFile for the files of the studies. There are none
// before the program has run.
func (r *Tune) orderForTrace(ctx context.Context, console Console, studies []*traced.Study) (rewriteOrder, error) {
	results, err := console.Open(ctx, r.Trace.Path)
	if err != nil {
		return rewriteOrder{}, err
	}
	order, err := r.newOrder(results)
	if r.Apply == "" {
		return order, nil
	}
	var sources []string
	for _, s := range studies {
		var e record.Explanation
		s.Describe(&e)
		var files []string
		for _, use := range e.Uses {
			if !use.Created {
				files = append(files, use.File)
			}
		}
		err = cmp.Or(err, apply.CheckTraced(&e, files...))
		sources = append(sources, files...)
	}
	if err == nil {
		err = checkOutputs(ctx, order, slices.Compact(slices.Sorted(slices.Values(sources))))
	}
	return order, Blame("apply", r.Apply, err)
}

// checkOutputs says why the order's output, a file or a folder, could not take the rewrites of the sources.
func checkOutputs(ctx context.Context, order rewriteOrder, sources []string) error {
	request := order.Request
	switch {
	case isFolder(request.Out):
		b, cleanUp, err := newFolderBatch(order, sources, request.Out)
		if err != nil {
			return err
		}
		defer cleanUp()
		return b.checkAhead(ctx, request.Out)
	case len(sources) == 0:
		return rewrite.CheckName(request.Out, request.Force, request.Keep...)
	case len(sources) == 1:
		request.In = sources[0]
		return rewrite.CheckAhead(ctx, request)
	}
	return fmt.Errorf("the datasets that matter lie in %d files, such as %s and %s; "+
		"give a folder, as in fast/, or choose one with --file", len(sources), sources[0], sources[1])
}

// timeRewrite gives a tuning the time of its advised rewrite, in the tenth of its budget that the search leaves.
func timeRewrite(ctx context.Context, rec *record.Record, request rewrite.Request, budget time.Duration) {
	const least = 500 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, max(budget/10, least))
	defer cancel()
	apply.TimeRewrite(ctx, rec, request)
}

// timeLoneRewrite times the rewrite for a trace if it is of one dataset, since the report gives the time as
// that dataset's.
func timeLoneRewrite(ctx context.Context, rec *record.Record, request rewrite.Request, budget time.Duration) {
	parts := rec.Rewritable()
	if len(parts) != 1 || len(parts[0].Explanation().Uses) != 1 || !parts[0].Explanation().Uses[0].OnDisk {
		return
	}
	request.In = parts[0].Explanation().Uses[0].File
	if request.Out == "" || isFolder(request.Out) {
		request.Out = emit.OutputName(request.In)
	}
	timeRewrite(ctx, parts[0], request, budget)
}

// hasAdvice reports whether the job's tuning has a layout to apply. If not, it tells the user why.
func (j *job) hasAdvice() bool {
	err := j.Console.CheckAdvice(j.rec)
	if err != nil {
		j.Console.Tell("--apply: %v", err)
	}
	return err == nil
}

// applyToTraced rewrites each traced file that has advice, and says how to use the new files.
func (j *job) applyToTraced(ctx context.Context, order rewriteOrder) error {
	order.Advice = j.rec
	var sources []string
	for _, use := range j.rec.RewritableUses() {
		sources = append(sources, use.File)
	}
	var b *batch
	if out := order.Request.Out; isFolder(out) {
		inFolder, cleanUp, err := newFolderBatch(order, sources, out)
		if err != nil {
			return err
		}
		defer cleanUp()
		b = inFolder
	} else {
		b = newBatch(order, sources, []string{out})
	}
	if err := b.runUntilFailure(ctx, j.Console); err != nil {
		return err
	}
	return j.Console.ShowPart(j.program.Completed(emit.UseCopies(j.rec, b.outputs())))
}
