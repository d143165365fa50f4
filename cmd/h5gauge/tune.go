package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/tune"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/bench/matrix"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/storage"
)

const limits section = "Limits"

const variableLengthRemedy = "What helps such data is to read many values in one call, to keep a few thousand " +
	"in a chunk, or to store them with a fixed length, which filters can then compress"

func tuneCommand() *cli.Command {
	return &cli.Command{
		Name:      "tune",
		Usage:     "find the chunk shape and chunk cache for a workload",
		ArgsUsage: "[FILE[:DATASET]] [-- PROGRAM [ARGUMENT...]]",
		Description: `Searches layouts and caches with a model, and measures the best on small copies of the file's
data. Gives the best fix that needs no rewrite, the best new layout for the program as it is, and
the best with a new cache as well. The file is only read. A program after -- is traced once, and gives
the workload.

` + patternHelp + `
With weight=3, a pattern counts three times in the workload.

Examples:
  h5gauge tune --apply fast.nc -- python analysis.py
  h5gauge tune --trace t.h5 --apply fast/
  h5gauge tune data.nc:temperature --read '1,:,: count=10' --read ':,1,1 walk=random count=10'
  h5gauge tune data.h5 --read '1,:,:' --filter gzip:1 --filter shuffle,gzip:4 --emit h5py
  h5gauge tune data.nc --read 'time=:,lat=1,lon=1 walk=random count=10' --apply fast.nc`,
		Flags: append(
			slices.Concat(
				questionFlags("a filter `PIPELINE` for new layouts; with no file, the first is the current one"),
				applyFlags()),
			limits.text("budget", "take at most `TIME` (default 30s, and 10s for each further traced dataset)"),
			limits.text("max-cache", "advise a chunk cache of at most `SIZE` (default 256M)"),
			limits.text("max-scratch", "use at most `SIZE` of scratch space (default 1G)"),
			limits.text("max-growth", "let the file grow by at most `PERCENT` (default 50%)"),
			keepArgumentsFlag(),
			emitFlag()),
		Before: oneProcess,
		Action: tuneAction,
	}
}

func emitFlag() cli.Flag {
	forms := strings.Join(emit.Forms(), ", ")
	return results.list("emit", "print only the fix, in `FORM`: "+forms+" or all; the tables go to standard error")
}

// emitForms returns the forms of --emit, joined by commas.
func (o *options) emitForms() string {
	return strings.Join(slices.Concat(parsedList(o, "emit", parseForms)...), ",")
}

// parseForms reads one value of --emit: forms with commas or slashes between them, or all.
func parseForms(text string) ([]string, error) {
	names := append(emit.Forms(), "all")
	text = strings.NewReplacer("/", ",", ", ", ",").Replace(text)
	var forms []string
	for word := range strings.SplitSeq(text, ",") {
		i, err := units.Choose(word, names...)
		if err != nil {
			return nil, err
		}
		if names[i] == "all" {
			return emit.Forms(), nil
		}
		forms = append(forms, names[i])
	}
	return forms, nil
}

// budget reads --budget.
func (o *options) budget(otherwise, least time.Duration) time.Duration {
	return parsed(o, "budget", otherwise, func(text string) (time.Duration, error) {
		budget, err := units.ParseDuration(text)
		if err == nil && budget < least {
			err = fmt.Errorf("too short to measure anything; the least that works is %v", least)
		}
		return budget, err
	})
}

var parsePercent = units.ParsePercent

// scratchLimit returns --max-scratch, lowered to nine tenths of what the folder has free.
func (o *options) scratchLimit(dir string, least int64) int64 {
	limit := o.size("max-scratch", units.GiB, least)
	disk, err := host.FileSystemOf(dir)
	if err != nil { // scratchDir refuses a folder that cannot be used
		return limit
	}
	limit = min(limit, disk.FreeBytes/10*9)
	if limit < least {
		free, needed := units.Bytes(disk.FreeBytes), units.Bytes(least/9*10)
		o.reject("dir", dir, fmt.Errorf("it has %s free, and this needs %s; choose another", free, needed))
	}
	return limit
}

// tuneQuestion reads the dataset, the workload and the pipelines. Where flags alone describe a
// chunked dataset, the first pipeline is its own.
func (o *options) tuneQuestion() (tune.Request, *source.Source) {
	pipelines := matrix.Distinct(parsedList(o, "filter", storage.ParseFilters))
	chunked := o.IsSet("chunk") && !isNone(o.StringSlice("chunk")[0])
	described := !o.Args().Present() && chunked && len(pipelines) > 0
	var current []storage.Filter
	if described {
		current = pipelines[0]
	}
	q, file := o.question(current, described)
	if file != nil && file.VariableLength && o.err != nil {
		o.err = fmt.Errorf("%w. %s", o.err, variableLengthRemedy)
	}
	return tune.Request{Question: q, Pipelines: pipelines}, file
}

const defaultBudget = 30 * time.Second

// tuneBudget reads --budget. The default is raised to what the request needs; a given one is not.
func (o *options) tuneBudget(request tune.Request) time.Duration {
	least := request.LeastBudget()
	return o.budget(max(defaultBudget, least), least)
}

// tuneLimits reads all but the budget.
func (o *options) tuneLimits(dir string) tune.Limits {
	return tune.Limits{
		CacheBytes:   o.size("max-cache", 256*units.MiB, 0),
		ScratchBytes: o.scratchLimit(dir, tune.MinScratch),
		Growth:       parsed(o, "max-growth", 0.5, parsePercent),
	}
}

func tuneAction(ctx context.Context, cmd *cli.Command) error {
	o := &options{Command: cmd}
	if program := programOf(ctx); program != nil {
		return tuneProgram(ctx, o, program)
	}
	if o.given("trace") {
		return tuneTrace(ctx, o, o.loadTrace())
	}
	o.refuseChoice()
	request, file := o.tuneQuestion()
	dir := o.scratchDir()
	request.Method = o.method()
	request.Limits = o.tuneLimits(dir)
	request.Budget = o.tuneBudget(request)
	j := questionJob(o, dir, file)
	afterwards := o.rewriteAfterTuning(ctx, file)
	if o.stops() {
		return o.err
	}
	err := j.tune(ctx, request, dir)
	if j.runner == nil {
		return err
	}
	if errors.Is(err, source.ErrUnreadable) {
		return j.refuse(err)
	}
	if err == nil && file != nil {
		j.progress.show(1, "timing the rewrite")
		afterwards.price(ctx, j.rec, request.Budget)
	}
	if err := j.finish(err); err != nil || !o.IsSet("apply") {
		return err
	}
	return afterwards.applyAdvice(ctx, j.rec, o.Bool("json") || o.IsSet("emit"))
}

// tune gives the job's record its tuning. The job has no runner if the request is refused.
func (j *job) tune(ctx context.Context, request tune.Request, dir string) error {
	warnings, err := request.CheckFilters()
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		j.rec.Warn(warning)
	}
	if err := j.start(ctx, group.Single(), dir, request.Method); err != nil {
		return err
	}
	j.warnNow()
	return tune.Run(ctx, j.runner, request, j.rec, j.progress.show)
}
