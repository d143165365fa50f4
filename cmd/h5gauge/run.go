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
	usage: "measure how fast HDF5 writes and reads, compared with plain files (POSIX)",
	guide: guide{
		summary: "Measures how fast HDF5 writes and reads on your storage, compared with plain files (POSIX). For about 30 " +
			"seconds, it repeatedly writes and syncs a test file, drops it from the page cache, and reads it back.",
		examples: []example{
			{"What does HDF5 cost on this disk?", "h5gauge run --dir /scratch"},
			{
				"How does the cost depend on the size of each read and write, and which settings lower it?",
				"h5gauge run --transfer 4K..16M --why --out cost.html",
			},
			{"Is one folder faster than another?", "h5gauge run --dir /scratch --dir /home"},
			{
				"Which of two chunk shapes is faster for time series, on data like mine?",
				"h5gauge run --like data.nc --read ':,1,1 walk=random count=100' --chunk 1,90,90 --chunk 365,4,4",
			},
		},
		common: []string{
			"dir", "backend", "shape", "like", "chunk", "filter", "transfer", "read", "write", "workers", "why",
			"budget", "repeat", "out", "no-save", "json",
		},
		notes: []string{comparingHelp, patternHelp, sizeHelp},
		moreExamples: []example{
			{
				"Random 4 KiB reads and overwrites with O_DIRECT, as fio would make them",
				"h5gauge run --backend posix-direct --update '4KiB walk=random reads=70%' --duration 5s",
			},
			{"What does HDF5 cost on this S3 server?", "h5gauge run --dir s3://bucket/scratch --endpoint https://s3.example.org --depth 8"},
			{"Replay the calls that h5gauge trace recorded", "h5gauge run --trace trace.h5 --backend posix,sec2,core"},
			{"How does throughput grow with the number of processes?", "h5gauge run --workers 1,2,4 --backend posix,sec2"},
			{
				"How should 8 MPI ranks write one shared file?",
				"mpirun -n 8 h5gauge run --rank-shape 128,128,128 --shared --backend posix,mpio,mpio-collective",
			},
		},
		moreNotes: []string{patternOptionsHelp, backendHelp},
	},
	define: defineRun,
}

func defineRun(out *console.Options) ([]flag, finisher) {
	r := &app.Run{Decomposition: app.Decomposition{Decompose: app.Block}}
	settings := map[string][]string{}
	flags := slices.Concat(datasetFlags(&r.Workload, "4 to 256 MiB, to suit the speed of the storage; 128 MiB with --repeat"), []flag{
		datasetSection.value("like",
			"copy the test dataset's shape, type, chunks, filters and values from `FILE[:DATASET]` (default: generated "+
				"data)",
			into(&r.Like, someText)),
		datasetSection.list("chunk",
			"store the dataset in chunks of `SHAPE`, such as 64,64 or lat=8,lon=8 or 1MiB (default: none, which is "+
				"contiguous storage)",
			allOnto(&r.Chunks, boxRange)),
		datasetSection.list("filter",
			"compress the chunks with `FILTERS`, such as shuffle,gzip:4 or blosc:level=9; h5gauge info lists them "+
				"(default: none)",
			onto(&r.Pipelines, storage.ParseFilters)),
		access.list("write",
			"write the dataset with `PATTERN` (default: about 1 MiB at a time in storage order, or whole chunks with "+
				"--like)",
			allOnto(&r.Writes, boxRange)),
		access.list("read",
			"read the dataset with `PATTERN`, or none to skip reading (default: about 1 MiB at a time in storage order, "+
				"or whole chunks with --like)",
			allOnto(&r.Reads, boxRange)),
		access.list("transfer",
			"both write and read with `PATTERN`, which may be just a size such as 64K (default: about 1 MiB at a time)",
			allOnto(&r.Transfers, boxRange)),
		access.list("update",
			"after writing and reading, overwrite the dataset in place with `PATTERN`; add reads=70% to it for a mix of "+
				"reads and writes (default: no overwriting)",
			allOnto(&r.Updates, boxRange)),
		access.list("depth",
			"keep `N` reads or writes in flight, like fio's iodepth; only for posix, posix-direct and ranged GETs (default: 1)",
			allOnto(&r.Depths, numberList(1, runner.MaxDepth))),
		measuring.value("duration",
			"keep writing, and then reading, for `TIME` in each repeat (default: go through the pattern once)",
			into(&r.Method.Duration, measurableTime)),
		measuring.toggle("sync-each", "call fsync after every write, instead of once at the end", &r.Method.SyncEach),
		measuring.toggle("keep", "leave the last repeat's test files on disk (default: remove them, unless HDF5_NOCLEANUP is set)",
			&r.Method.Keep),
		measuring.toggle("why", "where HDF5 is slower than POSIX, try other HDF5 settings and show those that help; "+
			"this takes up to --budget once more", &r.Why),
		breakdownFlag(out),
	},
		traceFlags(&r.Trace, "replay the calls on the slowest dataset in `TRACE.h5`, which h5gauge trace saved"),
		decompositionFlags(r), backendFlags(&r.Backends), sweptFlags(settings),
		accessFlags(&r.Access), settlingFlags(&r.Measuring), methodFlags(&r.Measuring), savingFlags(out))
	var dirs []string
	flags[slices.IndexFunc(flags, func(f flag) bool { return f.name == "dir" })] = measuring.list("dir",
		"measure the storage of the folder `DIR`, or of s3://BUCKET/PREFIX; further folders are compared with the first (default: $HDF5_PREFIX,"+
			" or the current folder)",
		onto(&dirs, anyText))
	r.Method.InDetail = true
	r.Method.Keep = keepsFiles()
	return flags, func(a arguments) (_ app.Request, err error) {
		if len(dirs) > 0 {
			r.Dir, r.OtherDirs = dirs[0], dirs[1:]
		}
		r.Backends.Settings, err = combinations(settings)
		return r, cmp.Or(err, checkObjectFlags(r, a), finishRun(r, a))
	}
}

// settlingFlags are the verdictFlags, as they read for a command that repeats until its verdicts are settled.
func settlingFlags(m *app.Measuring) []flag {
	flags := verdictFlags(m)
	for i, f := range flags {
		switch f.name {
		case "repeat":
			flags[i].usage = "repeat each measurement `N` times (default: until the results are clear, or --budget is used up)"
		case "budget":
			flags[i].usage = "measure for about `TIME`, and as long again with --why " +
				"(default: 30s, up to 85s for many combinations, or 5m with --precision)"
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
		parallel.value("decompose",
			"`HOW` the processes divide the work: block gives each a consecutive part, cyclic has them take turns, and "+
				"grid gives each a block of the array (default: block)",
			into(&r.Decompose, oneOf(ways, ways...))),
		parallel.value("grid",
			"divide the array among the processes as a grid with `COUNTS` along its axes, such as 4,2,1 (default: a "+
				"balanced grid with --decompose grid)",
			into(&r.Grid, func(text string) ([]int64, error) { return units.ParseList(text, 1) })),
		parallel.value("rank-shape",
			"give each process a block of `SHAPE`, so that the dataset grows with their number (default: they divide "+
				"--shape)",
			into(&r.RankShape, someText)),
		parallel.toggle("shared", "make posix and posix-direct use one file for all processes, instead of one for each",
			&r.Shared),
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
		return errors.New("--keep saves the last repeat's files, but with --precision no repeat is known to be the last; " +
			"leave out one of them")
	case a.has("grid") && r.Decompose != app.Grid:
		return a.refuse("grid", "--decompose is not grid; leave out one of them")
	case a.has("rank-shape") && a.has("shape") && !a.fromVariable["shape"]:
		return errors.New("--rank-shape: --shape is set too; leave out one of them")
	}
	return cmp.Or(a.countOperands(0, 0, "run takes only flags, so give a folder with --dir or a file with --like"), checkBesideTrace(a, "like"))
}
