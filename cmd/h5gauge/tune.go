package main

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune"
	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/console"
)

var tuneCommand = command{
	name:     "tune",
	usage:    "find the chunk shape and chunk cache for a workload",
	operands: "[FILE[:DATASET]] [-- PROGRAM [ARGUMENT...]]",
	description: `Searches layouts and caches with a model, and measures the best on small copies of the file's
data. Gives the best fix that needs no rewrite, the best new layout for the program as it is, and
the best with a new cache as well. The file is only read. A program after -- is traced once, and gives
the workload. With --rerun it is run again on the candidates, so that its gain is measured.

` + patternHelp + `
With weight=3, a pattern counts three times in the workload.

Examples:
  h5gauge tune --rerun --apply fast.nc -- python analysis.py
  h5gauge tune --trace t.h5 --apply fast/
  h5gauge tune data.nc:temperature --read '1,:,: count=10' --read ':,1,1 walk=random count=10'
  h5gauge tune data.h5 --read '1,:,:' --filter gzip:1 --filter shuffle,gzip:4 --emit h5py
  h5gauge tune data.nc --read 'time=:,lat=1,lon=1 walk=random count=10' --apply fast.nc`,
	oneProcess: true,
	define:     defineTune,
}

func defineTune(out *console.Options) ([]flag, finisher) {
	r := &app.Tune{Limits: tune.Limits{CacheBytes: 256 * units.MiB, Growth: 0.5}}
	var rerun bool
	flags := slices.Concat(
		questionFlags(&r.Question, out, "a filter `PIPELINE` for new layouts; with no file, the first is the current one"),
		rewriteFlags(&r.Rewrite),
		withoutVariables(rewriting.value("apply", "write the advised layout to `FILE` as rechunk does, and verify it; "+
			"for several traced files, to DIR/", into(&r.Apply, someText))),
		withoutVariables(tracing.toggle("rerun", "run the program again on each candidate, and choose by its wall time", &rerun)),
		[]flag{
			limits.value("budget", "take at most `TIME` (default 30s, 10s more for each further traced dataset; 10m with --rerun)",
				into(&r.Budget.Total, units.ParseDuration)),
			limits.value("max-cache", "advise a chunk cache of at most `SIZE` (default 256M)",
				into(&r.Limits.CacheBytes, size(0, largestSize))),
			scratchFlag(&r.Limits.ScratchBytes),
			limits.value("max-growth", "let the file grow by at most `PERCENT` (default 50%)",
				into(&r.Limits.Growth, units.ParsePercent)),
			keepArgumentsFlag(&r.Trace.KeepArguments),
			emitFlag(out),
		})
	return flags, func(a arguments) (app.Request, error) {
		r.Budget.Given = a.has("budget")
		r.PageCacheGiven = a.has("page-cache")
		out.View.Applying = r.Apply != ""
		err := finishQuestion(&r.Question, a, "chunk")
		if a.program == nil {
			return r, cmp.Or(a.refuse("rerun", "it needs the program, as in `h5gauge tune --rerun -- python analysis.py`"), err)
		}
		return &app.TuneProgram{
			Tune: *r, Program: a.program, StdoutTaken: out.StdoutTaken(), Save: out.Dated, SavesResult: a.has("out"),
			Rerun: rerun, ScratchGiven: a.has("max-scratch"),
		}, cmp.Or(a.refuse("trace", "a program is given too; leave out one of them"), err)
	}
}
