package main

import (
	"errors"
	"runtime"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
	"github.com/h5gauge/h5gauge/storage"
)

const (
	changing  section = "What changes"
	rewriting section = "Rewriting"
)

var rechunkCommand = command{
	name:     "rechunk",
	usage:    "rewrite a file with other chunks or filters, and verify it",
	operands: "IN OUT | IN... FOLDER/ | IN... OUT --join AXIS",
	description: `Copies an HDF5 or netCDF-4 file on all cores, and changes only what is asked. IN is only read.
OUT appears when it is whole, synced and verified. Axes by name apply to every variable that has
them all, except coordinates and bounds; an axis that is left out keeps its extent.
Several inputs go to a folder, side by side; under mpirun, the ranks share them.

Examples:
  h5gauge rechunk in.nc out.nc --chunk time=365,lat=8,lon=8
  h5gauge rechunk in.h5 out.h5 --dataset /g/d --chunk 64,64,64 --filter shuffle,gzip:4
  h5gauge rechunk days/*.nc all.nc --join time --chunk time=365,lat=8,lon=8
  h5gauge rechunk 19*.nc fast/ --advice result.h5 --skip-existing`,
	oneProcess: !mpi.Built,
	forRanks:   true,
	define:     defineRechunk,
}

func defineRechunk(out *console.Options) ([]flag, finisher) {
	r := new(app.Rechunk)
	var chunk string
	var filters []storage.Filter
	flags := slices.Concat(withoutVariables(
		changing.list("dataset", "a dataset's `NAME`, or a glob (default: the one that explain takes)",
			onto(&r.Spec.Datasets, someText)),
		changing.value("chunk", "the new chunk's `EXTENTS` (64,64 or lat=8 or 1MiB), or none for contiguous", into(&chunk, someText)),
		changing.value("filter", "the new filter `PIPELINE`, or none (default: lossless ones stay)",
			into(&filters, storage.ParseFilters)),
		changing.value("advice", "apply the new layout that tune saved in `RESULT.h5`", into(&r.Advice, someText)),
		rewriting.value("dir", "`DIR` gets the temporary file of two passes (default: OUT's folder)", into(&r.Options.Dir, someText)),
		rewriting.negation("no-verify", "do not read the output back", &r.Options.Verify),
		rewriting.toggle("skip-existing", "carry on a batch: leave each output that an earlier run wrote", &r.SkipExisting),
		rewriting.toggle("dry-run", "print the plan, with its memory, space and time, and write nothing", &r.DryRun),
	), rewriteFlags(&r.Options), joinFlags(r), []flag{jsonFlag(out)})
	return flags, func(a arguments) (app.Request, error) {
		if err := takeInputs(r, a); err != nil {
			return nil, err
		}
		r.Spec.Chunk = apply.TypedChunk(chunk)
		r.Spec.Refilter = a.has("filter")
		r.Spec.Filters = filters
		r.AllCores = !a.has("threads")
		if err := checkBatchOnly(r); err != nil {
			return nil, err
		}
		switch {
		case a.has("chunk", "filter"):
			return r, a.refuse("advice", "it gives the chunk and the filters; leave out --chunk and --filter")
		case !a.has("advice", "join", "stack"):
			return nil, errors.New("say what is to change: give --chunk, --filter or --advice")
		}
		return r, nil
	}
}

// checkBatchOnly refuses, for a single output, what needs several.
func checkBatchOnly(r *app.Rechunk) error {
	switch {
	case r.ToFolder():
		return nil
	case mpi.Launched().Size > 1:
		return errors.New("rechunk writes a single output on one process; start it without mpirun, " +
			"or give several inputs and a folder")
	case r.SkipExisting:
		return errors.New("--skip-existing carries on a batch; give a folder as the output, or leave it out")
	}
	return nil
}

// rewriteFlags are those that rechunk and tune share. It also gives o its defaults.
func rewriteFlags(o *rewrite.Options) []flag {
	const maxThreads = 1024
	o.Verify = true
	o.Threads = min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	return withoutVariables(
		rewriting.value("max-memory", "hold at most `SIZE` of data in a rewrite (default: 1G, or what fits)",
			into(&o.MemoryBytes, size(units.MiB, largestSize))),
		rewriting.value("threads", "rewrite on `N` threads (default: all cores)", into(&o.Threads, count[int](1, maxThreads))),
		rewriting.toggle("force", "replace an output that exists", &o.Force),
		rewriting.value("links", "`WHAT` becomes of a link that would find another file from the output, or none: "+
			"keep or absolute (default: refuse)", into(&o.Links, oneOf([]string{"keep", "absolute"}, links.Keep, links.Absolute))))
}
