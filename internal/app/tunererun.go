package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/rerun"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/advice/tune"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

const (
	// defaultRerunBudget is raised to what the fewest runs need.
	defaultRerunBudget = 10 * time.Minute
	// The trials only suggest what to run, so they get a quarter of the budget, and at most usualTrialTime.
	usualTrialTime = 12 * time.Second
)

// A rerunPlan is the time and the space for tuning with reruns, known once the program has run.
type rerunPlan struct {
	budget, trials time.Duration
	schedule       rerun.Schedule
	dir            string // gets the copies
	spaceBytes     int64
}

// planReruns refuses a program or limits with which no rerun is possible.
func (r *TuneProgram) planReruns(t *record.Trace) (p rerunPlan, err error) {
	if err := rerun.CheckRepeatable(t); err != nil {
		return p, fmt.Errorf("--rerun: %w", err)
	}
	var fileBytes int64
	for _, name := range traced.Sources(t) {
		if info, err := os.Stat(name); err == nil {
			fileBytes += info.Size()
		}
	}
	runs := rerun.LeastTime(t.Seconds, fileBytes)
	least := runs + tune.MinBudget
	p.budget = max(defaultRerunBudget, runs+usualTrialTime)
	if given := r.Tune.Budget; given.Given {
		p.budget = given.Total
	}
	if p.budget < least {
		return p, Blame("budget", p.budget.String(), fmt.Errorf(
			"the program takes %s, so --rerun needs a budget of at least %v", units.Seconds(t.Seconds), least))
	}
	p.trials = max(min(usualTrialTime, p.budget/4, p.budget-runs), tune.MinBudget)
	p.schedule = rerun.NewSchedule(p.budget, t.Seconds)
	p.dir, err = r.copiesDir()
	if err == nil {
		p.spaceBytes, err = r.spaceForCopies(p.dir, t, fileBytes)
	}
	return p, err
}

// copiesDir returns the folder of the output, so that the winner is measured where it will be and need only be moved.
func (r *TuneProgram) copiesDir() (string, error) {
	if r.Tune.Apply == "" {
		return r.Tune.scratchDir()
	}
	out := publish.Resolve(filepath.Clean(r.Tune.Apply))
	if info, err := os.Stat(out); err == nil && info.IsDir() {
		return out, nil
	}
	return filepath.Dir(out), nil
}

// spaceForCopies returns the space for the best copy so far, the next one, and the temporary file of its rewrite. A
// limit or a disk that is smaller must still hold one copy.
func (r *TuneProgram) spaceForCopies(dir string, t *record.Trace, fileBytes int64) (int64, error) {
	var temporary int64
	memoryBytes := newRewriteOrder(r.Tune.Rewrite).Request.MemoryBytes
	for _, d := range t.Datasets {
		if bytes := d.Dataset().Bytes(); bytes > memoryBytes/4 && !d.Created {
			temporary = max(temporary, bytes)
		}
	}
	space := 2*int64((1+r.Tune.Limits.Growth)*float64(fileBytes)) + temporary
	if limit := r.Tune.Limits.ScratchBytes; r.ScratchGiven {
		if limit < fileBytes {
			return 0, Blame("max-scratch", units.Size(limit), fmt.Errorf(
				"--rerun needs %s for one copy of the program's files, and twice that to compare layouts", units.Bytes(fileBytes)))
		}
		space = min(space, limit)
	}
	if disk, err := host.FileSystemOf(dir); err == nil {
		space = min(space, disk.FreeBytes/10*9)
		if space < fileBytes {
			return 0, fmt.Errorf("--rerun: %s has %s free, and one copy of the program's files takes %s",
				dir, units.Bytes(disk.FreeBytes), units.Bytes(fileBytes))
		}
	}
	return space, nil
}

// tuneByReruns is the action after the program's first run, whose job is first.
func (r *TuneProgram) tuneByReruns(ctx context.Context, first *job, watch trace.Watch, input *trace.Input) error {
	began := time.Now()
	t := first.rec.Trace()
	plan, err := r.planReruns(t)
	if err != nil {
		return err
	}
	results, err := first.Console.Open(ctx)
	if err != nil {
		return err
	}
	first.Console.Tell("The program will be run up to %d more times, within %s.",
		plan.schedule.MostRuns, units.Seconds(plan.budget.Seconds()))
	first.Console.Tell("Copies of its files will take up to %s in %s", units.Bytes(plan.spaceBytes), publish.Resolve(plan.dir))

	request := r.forTrace(first)
	request.Budget = Budget{Total: plan.trials}
	request.OnlySuggests = true
	tried, err := tuneApart.Call(ctx, trialOrder{request, first.Version, first.CommandLine, results}, first.Console.Progress)
	if err != nil {
		first.Console.ClearProgress()
		return err
	}
	j := &job{Env: first.Env, rec: tried.Record, program: first.program}
	contest := rerun.Request{
		Trace: t, Targets: tried.Targets, Cache: rerun.AdvisedCache(j.rec), Growth: request.Limits.Growth, Schedule: plan.schedule,
	}
	order, err := request.newOrder(results)
	if err != nil || !contest.HasWork() {
		j.note("The program was not run again, since the tests found no layout or cache to run it with.")
		return r.deliverAndApply(ctx, j, order, err)
	}

	b, err := newRerunBench(j, plan, order)
	if err != nil {
		return j.refuse(err)
	}
	defer b.folder.Remove() //nolint:errcheck // the next run points out a scratch folder that stays
	b.watch = watch
	b.input = input
	b.first = t
	b.began = began
	b.cold = cmp.Or(request.PageCacheGiven && request.Method.Cold, !request.PageCacheGiven && mostlyCold(t))
	result, err := rerun.Run(ctx, b, contest)
	if err != nil {
		return j.refuse(err)
	}
	j.note(result.Notes...)
	j.warn(b.warnings...)
	if result.Decided {
		contest.Advise(j.rec, result.Reruns)
		traced.WithdrawSmallJoin(j.rec)
	}
	order.Written = b.written[result.Winner]
	defer func() {
		for _, line := range result.Evidence {
			j.Console.Tell("%s", line)
		}
	}()
	if result.Failure != "" {
		j.note("--rerun: " + result.Failure + ".")
		err = exit.Failed(errors.New("--rerun: " + result.Failure + "; nothing is applied"))
	}
	return r.deliverAndApply(ctx, j, order, err)
}

// mostlyCold reports whether the program's costliest dataset came from storage.
func mostlyCold(t *record.Trace) bool { return t.Datasets[0].PageCache == record.Cold }

// deliverAndApply gives the tuning's result and, unless there is a failure, rewrites the files as it advises.
func (r *TuneProgram) deliverAndApply(ctx context.Context, j *job, order rewriteOrder, failure error) error {
	j.Console.ClearProgress()
	delivered := j.Console.Deliver(j.rec, j.program, j.rec.Warnings)
	if err := cmp.Or(failure, delivered); err != nil || r.Tune.Apply == "" || !j.hasAdvice() {
		return err
	}
	return j.applyToTraced(ctx, order)
}

// A trialOrder asks a supervised process for a Tune's record, with nothing shown, saved or applied.
type trialOrder struct {
	Tune                 Tune
	Version, CommandLine string
	Results              []string // the files that the record will be saved to
}

type trialReply struct {
	Record  *record.Record
	Targets []rerun.Target
}

var tuneApart = isolate.Define("tune",
	func(ctx context.Context, o trialOrder, progress isolate.Progress) (trialReply, error) {
		console := &keepingConsole{results: o.Results, progress: progress}
		if err := Perform(ctx, Env{Console: console, Version: o.Version, CommandLine: o.CommandLine}, &o.Tune); err != nil {
			return trialReply{}, err
		}
		reply := trialReply{Record: console.delivered}
		for _, part := range reply.Record.WithParts() {
			reply.Targets = append(reply.Targets, rerun.TargetOf(part, o.Tune.Pipelines))
		}
		return reply, nil
	})

// A keepingConsole is as much of a Console as a Tune on a fresh trace uses. It keeps the record, which has the
// warnings too, and allows no advice to be applied.
type keepingConsole struct {
	Console
	results   []string
	progress  isolate.Progress
	delivered *record.Record
}

func (c *keepingConsole) Open(context.Context, ...string) ([]string, error) { return c.results, nil }

func (c *keepingConsole) Deliver(rec *record.Record, _ trace.Command, _ []string) error {
	c.delivered = rec
	return nil
}

func (*keepingConsole) CheckAdvice(*record.Record) error { return errors.New("the reruns decide") }

func (c *keepingConsole) Progress(done float64, doing string) { c.progress(done, doing) }

func (*keepingConsole) ClearProgress() {}

func (*keepingConsole) Warn(...string) {}

func (*keepingConsole) Tell(string, ...any) {}
