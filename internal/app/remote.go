package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/requests"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/advice/tune"
	"github.com/h5gauge/h5gauge/internal/advice/tuneremote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// Remotely is how a Question's file is reached if it has a URL, and for which remote readers it is priced.
type Remotely struct {
	Access  remote.Access
	Readers []string // if empty, all for a URL, and none for a local file
	Network readers.Network
}

// useServers lets the request read URLs, and shows how much it has fetched. dir is as for remote.Use.
func (q *Question) useServers(ctx context.Context, j *job, dir string) {
	remote.Use(ctx, q.Access, dir)
	remote.Watch(func(t remote.Traffic) {
		j.Console.Progress(0, fmt.Sprintf("fetched %s in %s", units.Bytes(t.Bytes), units.Plural(t.Requests, "request")))
	})
}

// fetchable reports whether the URL of a traced file object may be read unasked.
func (q *Question) fetchable(url string) bool { return traced.Fetchable(url, q.Access) }

// remoteOptions returns what the flags say of the remote readers.
func (q *Question) remoteOptions() requests.Options {
	return requests.Options{Readers: q.Readers, Network: q.Network, Library: q.Library}
}

// isRemote reports whether a file, which may be "", is to be priced on object storage.
func (q *Question) isRemote(file string) bool {
	return len(q.Readers) > 0 || q.Network != readers.Network{} || remote.IsURL(file)
}

// useRemote makes a question remote, if the flags or its file's name ask for that.
func (q *Question) useRemote(asked *explain.Question) error {
	if !q.isRemote(q.File) {
		return nil
	}
	return asked.UseRemote(q.remoteOptions())
}

var errMeasuringURL = errors.New("--measure times a local file; `h5gauge run --dir s3://BUCKET` measures a server")

// recordFetched ends the reading of URLs. It returns an error if any read has failed, and else gives the record the traffic.
func (j *job) recordFetched() error {
	remote.Watch(nil)
	if err := remote.Confirm(); err != nil {
		return fmt.Errorf("%s: %w", j.rec.Input.File, err)
	}
	if t, e := remote.Fetched(), j.rec.Explanation(); t.Requests > 0 && e != nil {
		e.Remote.Fetched = record.Fetched{Requests: t.Requests, Bytes: t.Bytes, Retries: t.Retries}
		if seconds := remote.FirstBytes(); len(seconds) > 0 {
			e.Remote.Fetched.FirstByteSeconds = record.Median(seconds)
		}
	}
	return nil
}

// surveyRemotely adds the remote costs of a file in which no dataset has a layout.
func (r *Explain) surveyRemotely(ctx context.Context, j *job, contents *source.Contents, e *record.Explanation) error {
	if !r.isRemote(contents.File) {
		return nil
	}
	file := requests.File{Options: r.remoteOptions().WithDefaults(), Path: contents.File}
	notes, err := file.Explain(ctx, e, contents, nil, false)
	j.note(notes...)
	return err
}

// checkRemote is the rest of Tune's Check for a remote question.
func (r *Tune) checkRemote(ctx context.Context, j *job, request tuneremote.Request, dir string) (Action, error) {
	if len(r.Pipelines) > 0 {
		return nil, Blame("filter", storage.FormatFilters(r.Pipelines[0]),
			errors.New("a search for object storage keeps the file's filters; change them first, with `h5gauge rechunk --filter`"))
	}
	if request.Undescribed {
		if err := request.SetPatterns(nil, []plan.Pattern{{Box: request.Dataset.Shape}}); err != nil {
			return nil, err
		}
		request.Undescribed = true
		j.note("No pattern was given, so the workload is to list the file, and to open it again and read the whole dataset. " +
			"Describe your own reads with --read.")
	}
	budgets, err := r.Budget.divide([]time.Duration{tune.MinBudget})
	if err != nil {
		return nil, err
	}
	request.Limits.Budget = budgets[0]
	j.describe(request.File.File)
	results, err := j.Console.Open(ctx, j.useFile(request.File), r.Trace.Path)
	if err != nil {
		return nil, err
	}
	order, err := r.orderForFile(ctx, request.File, results)
	request.Rewrite = order.Request
	request.Rewrite.Dir = dir
	return func(ctx context.Context) error { return r.tuneRemotely(ctx, j, request, order) }, err
}

func (r *Tune) tuneRemotely(ctx context.Context, j *job, request tuneremote.Request, order rewriteOrder) error {
	remote.Watch(nil) // The search shows its own progress.
	notes, err := tuneremote.Run(ctx, request, j.rec, j.Console.Progress)
	if err != nil {
		return j.refuse(request.AboutFile(err))
	}
	j.note(notes...)
	if err := j.finish(nil); err != nil || r.Apply == "" || !j.hasAdvice() {
		return err
	}
	order.Advice = j.rec
	if isFolder(r.Apply) {
		if err := os.MkdirAll(r.Apply, 0o777); err != nil {
			return Blame("apply", r.Apply, errors.Unwrap(err))
		}
		order.Request.Out = filepath.Join(r.Apply, remote.Base(order.Request.In))
	}
	reply, err := order.perform(ctx, j.Console) // This process has what was fetched.
	if err != nil {
		return err
	}
	return j.Console.ShowPart(reply.Result)
}
