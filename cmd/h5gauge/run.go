package main

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/internal/targets/twophase"
	"github.com/h5gauge/h5gauge/storage"
)

var runCommand = command{
	name:  "run",
	usage: "compare back ends and layouts on a workload",
	description: `Writes a dataset, syncs it, reads it back cold and verifies it, for each back end and layout in
turn. It repeats that for about 30 s, and says what HDF5 costs against POSIX, why, and which driver to use.

` + patternHelp + `

Each value of a repeatable flag makes cases. A size may be a range in steps of four, as in 4K..16M.

Examples:
  h5gauge run --dir /scratch --dir /home
  h5gauge run --transfer 4K..16M --why --out cost.html
  h5gauge run --shape 8192,8192 --chunk none --chunk 256,256 --transfer '256,256' --backend all
  h5gauge run --like data.nc:temperature --read ':,1,1 walk=random count=100' --chunk 730,4,4
  h5gauge run --backend posix-direct --read '4KiB walk=random' --update '4KiB walk=random reads=70%' --duration 5s
  h5gauge run --trace t.h5 --backend posix,sec2,core
  h5gauge run --workers 1 --workers 2 --workers 4 --backend posix,sec2
  mpirun -n 4 h5gauge run --backend posix,mpio,mpio-collective --shared --decompose cyclic
  mpirun -n 8 h5gauge run --rank-shape 128,128,128 --backend sec2,mpio-collective --alignment 1 --alignment 1M`,
	define: defineRun,
}

func defineRun(out *console.Options) ([]flag, finisher) {
	r := &app.Run{Decomposition: app.Decomposition{Decompose: app.Block}}
	settings := map[string][]string{}
	flags := slices.Concat(datasetFlags(&r.Workload), []flag{
		datasetSection.value("like", "take shape, type, chunks, filters and data from `FILE[:DATASET]`", into(&r.Like, someText)),
		datasetSection.list("chunk", "the chunk's `EXTENTS` (64,64 or lat=8 or 1MiB), or none (default)", allOnto(&r.Chunks, boxRange)),
		datasetSection.list("filter", "filter `PIPELINE`, as in shuffle,gzip:4, blosc:level=9 or none; h5gauge info lists the filters",
			onto(&r.Pipelines, storage.ParseFilters)),
		access.list("write", "write with `PATTERN` (default: about 1 MiB at a time, in storage order; with --like, in whole chunks)",
			allOnto(&r.Writes, boxRange)),
		access.list("read", "read with `PATTERN` (same default), or none", allOnto(&r.Reads, boxRange)),
		access.list("transfer", "write and read with `PATTERN`", allOnto(&r.Transfers, boxRange)),
		access.list("update", "last, overwrite in place with `PATTERN`; with reads=70%, that share is read instead",
			allOnto(&r.Updates, boxRange)),
		access.list("depth", "keep `N` transfers in flight, on posix and posix-direct (default 1)",
			allOnto(&r.Depths, numberList(1, runner.MaxDepth))),
		measuring.value("duration", "each phase makes transfers for `TIME`, and starts its pattern over as needed",
			into(&r.Method.Duration, measurableTime)),
		measuring.toggle("sync-each", "fsync after every write of a box", &r.Method.SyncEach),
		measuring.toggle("keep", "leave the last repeat's files (default if HDF5_NOCLEANUP is set)", &r.Method.Keep),
		measuring.toggle("why", "try the settings that may remove each loss against POSIX, and show those that help", &r.Why),
		breakdownFlag(out),
	},
		traceFlags(&r.Trace, "replay the calls on the costliest dataset of `RESULT.h5`, which trace saved"),
		decompositionFlags(r), backendFlags(&r.Backends), sweptFlags(settings),
		settlingFlags(&r.Measuring), methodFlags(&r.Measuring), savingFlags(out))
	var dirs []string
	flags[slices.IndexFunc(flags, func(f flag) bool { return f.name == "dir" })] = measuring.list("dir",
		"measure in `DIR`, and hold any others against the first (default HDF5_PREFIX, or the current folder)", onto(&dirs, anyText))
	r.Method.InDetail = true
	r.Method.Keep = keepsFiles()
	return flags, func(a arguments) (_ app.Request, err error) {
		if len(dirs) > 0 {
			r.Dir, r.OtherDirs = dirs[0], dirs[1:]
		}
		r.Backends.Settings, err = combinations(settings)
		return r, cmp.Or(err, finishRun(r, a))
	}
}

// settlingFlags are the verdictFlags, as they read for a command that repeats until its verdicts are settled.
func settlingFlags(m *app.Measuring) []flag {
	flags := verdictFlags(m)
	for i, f := range flags {
		switch f.name {
		case "repeat":
			flags[i].usage = "make `N` repeats after one warm-up (default: until each case is settled, within --budget)"
		case "budget":
			flags[i].usage = "measure for about `TIME` (default 30s, and up to 85s for many cases; 5m with --precision)"
		}
	}
	return flags
}

func keepsFiles() bool {
	_, set := os.LookupEnv("HDF5_NOCLEANUP")
	return set
}

func decompositionFlags(r *app.Run) []flag {
	ways := []string{app.Block, app.Cyclic, app.Grid}
	return []flag{
		workersFlag(&r.Measuring),
		parallel.value("decompose", "`HOW` workers share the boxes: block (default), cyclic, or grid for a block of the array each",
			into(&r.Decompose, oneOf(ways, ways...))),
		parallel.value("grid", "the number of workers along each axis, as `EXTENTS` such as 4,2,1 (default: balanced)",
			into(&r.Grid, func(text string) ([]int64, error) { return units.ParseList(text, 1) })),
		parallel.value("rank-shape", "the `EXTENTS` of one worker's block, in place of --shape (weak scaling)",
			into(&r.RankShape, someText)),
		parallel.toggle("shared", "posix and posix-direct use one file, instead of one for each worker", &r.Shared),
	}
}

func finishRun(r *app.Run, a arguments) error {
	// A duration says how long to measure, and kept files must be those of a repeat that is known to be the last.
	r.Settle = !a.has("repeat", "precision", "duration") && !r.Method.Keep
	if !r.Settle {
		finishVerdicts(&r.Measuring, a)
	}
	if !a.has("decompose") && a.has("grid", "rank-shape") {
		r.Decompose = app.Grid
	}
	for _, f := range collectiveFlags(new(twophase.Options)) {
		if a.has(f.name) {
			r.Backends.Collective = append(r.Backends.Collective, f.name)
		}
	}
	switch m := r.Method; {
	case m.SyncEach && !m.Sync:
		return errors.New("--sync-each: --no-sync is set too; leave out one of them")
	case m.Keep && m.Precision > 0:
		return errors.New("--keep: with --precision, no repeat is known to be the last; leave out one of them")
	case a.has("grid") && r.Decompose != app.Grid:
		return a.refuse("grid", "--decompose is not grid; leave out one of them")
	case a.has("rank-shape") && a.has("shape") && !a.fromVariable["shape"]:
		return errors.New("--rank-shape: --shape is set too; leave out one of them")
	}
	return cmp.Or(a.countOperands(0, 0, "run takes only flags: a folder goes in --dir, a file in --like"), checkBesideTrace(a, "like"))
}
