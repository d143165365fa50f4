package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune"
	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/storage"
)

var tuneCommand = command{
	name:     "tune",
	usage:    "find the best chunk shape and chunk cache for a program or a way of reading",
	operands: "-- PROGRAM [ARGUMENT...] | FILE[:DATASET] | --shape SHAPE",
	guide: guide{
		summary: "Finds the chunk shape and chunk cache that make your reads and writes fastest, by timing the most promising " +
			"ones on small test files. Your own file is never changed; --apply writes a faster copy of it.",
		examples: []example{
			{
				"Make a slow script fast: watch it, write a better file, and time the script on that",
				"h5gauge tune --rerun --apply fast.nc -- python analysis.py",
			},
			{
				"Which chunks suit this file, if I read both maps and time series of the variable tas?",
				"h5gauge tune data.nc:tas --read '1,:,: count=10' --read ':,1,1 walk=random count=10'",
			},
			{
				"Which chunks suit a new dataset that is written map by map and read as time series?",
				"h5gauge tune --shape 730,180,360 --write '1,:,:' --read ':,1,1 walk=random count=100'",
			},
		},
		common: []string{
			"read", "write", "shape", "type", "extendable", "filter", "apply", "rerun", "trace", "remote", "emit", "budget", "out",
			"no-save", "json",
		},
		notes: []string{patternHelp, sizeHelp},
		moreExamples: []example{
			{
				"Write the copy that s3fs reads fastest from object storage",
				"h5gauge tune data.nc --read ':,1,1 walk=random count=5' --remote s3fs --apply cloud.nc",
			},
			{"Rewrite all the files of a saved trace into a folder", "h5gauge tune --trace trace.h5 --apply fast/"},
			{
				"Choose between two kinds of compression too, and print the answer as h5py code",
				"h5gauge tune data.h5 --read '1,:,:' --filter gzip:1 --filter shuffle,gzip:4 --emit h5py",
			},
		},
		moreNotes: []string{patternOptionsHelp},
	},
	oneProcess: true,
	define:     defineTune,
}

func defineTune(out *console.Options) ([]flag, finisher) {
	r := &app.Tune{Limits: tune.Limits{CacheBytes: 256 * units.MiB, Growth: 0.5}}
	var rerun bool
	filter := datasetSection.list("filter", "try the compression `FILTERS`, such as shuffle,gzip:4, or the word none for no "+
		"compression; a new dataset is advised to have compression only if your first --filter has it, and then gets the "+
		"best of those that you give (default: the file's filters, and others if those are slow)",
		onto(&r.Pipelines, storage.ParseFilters))
	flags := slices.Concat(
		questionFlags(&r.Question, out, filter),
		rewriteFlags(&r.Rewrite),
		withoutVariables(rewriting.value("apply",
			"write a copy with the advised chunks to `FILE`, and check it; give FOLDER/ if the program reads several "+
				"files (default: only give advice)",
			into(&r.Apply, someText))),
		withoutVariables(tracing.toggle("rerun", "run the program again on each promising file, and choose by its measured time",
			&rerun)),
		[]flag{
			limits.value("budget",
				"search for about `TIME` (default: 30s, plus 10s for each further traced dataset; 10m with --rerun)",
				into(&r.Budget.Total, units.ParseDuration)),
			limits.value("max-cache", "advise a chunk cache of at most `SIZE` (default: 256M)",
				into(&r.Limits.CacheBytes, size(0, largestSize))),
			scratchFlag(&r.Limits.ScratchBytes),
			limits.value("max-growth", "advise no chunks that make the file more than `PERCENT` larger (default: 50%)",
				into(&r.Limits.Growth, units.ParsePercent)),
			keepArgumentsFlag(&r.Trace.KeepArguments),
			emitFlag(out),
		})
	return flags, func(a arguments) (app.Request, error) {
		r.Budget.Given = a.has("budget")
		r.PageCacheGiven = a.has("page-cache")
		out.View.Applying = r.Apply != ""
		err := finishQuestion(&r.Question, a, "chunk")
		if rerun && a.has("remote", "latency", "bandwidth") {
			return nil, errors.New("--rerun times the program on local copies, and --remote counts requests; leave out one of them")
		}
		if a.program == nil {
			return r, cmp.Or(a.refuse("rerun", "it needs the program, as in `h5gauge tune --rerun -- python analysis.py`"), err)
		}
		return &app.TuneProgram{
			Tune: *r, Program: a.program, StdoutTaken: out.StdoutTaken(), Save: out.Dated, SavesResult: a.has("out"),
			Rerun: rerun, ScratchGiven: a.has("max-scratch"),
		}, cmp.Or(a.refuse("trace", "a program is given too; leave out one of them"), err)
	}
}
