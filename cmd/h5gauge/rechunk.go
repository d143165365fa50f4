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
	rewriting section = "Writing the copy"
)

var rechunkCommand = command{
	name:     "rechunk",
	usage:    "copy a file with new chunks or compression, or join many files into one",
	operands: "INPUT OUTPUT | INPUT... FOLDER/ | INPUT... OUTPUT --join AXIS",
	guide: guide{
		summary: "Copies an HDF5 or netCDF file with new chunks or compression, and keeps everything else as it is. The input " +
			"is never changed, and the output appears only after it has been checked against the input.",
		examples: []example{
			{
				"Give new chunks to every variable that has the axes time, lat and lon",
				"h5gauge rechunk in.nc out.nc --chunk time=365,lat=8,lon=8",
			},
			{
				"Rechunk and compress one dataset",
				"h5gauge rechunk in.h5 out.h5 --dataset /g/d --chunk 64,64,64 --filter shuffle,gzip:4",
			},
			{"Join daily files into one", "h5gauge rechunk days/*.nc all.nc --join time --chunk time=365,lat=8,lon=8"},
			{
				"Apply the advice that h5gauge tune saved to many files, which go to the folder fast",
				"h5gauge rechunk 19*.nc fast/ --advice result.h5",
			},
		},
		common: []string{"chunk", "filter", "dataset", "advice", "join", "metadata", "dry-run", "force", "max-memory"},
		notes: []string{`A chunk that is given by axis names applies to every variable that has all those axes, except
coordinates and their bounds. An axis that you leave out keeps its present chunk length.`},
		moreExamples: []example{
			{"Fetch a file, and lay it out for object storage", "h5gauge rechunk https://host/data.nc cloud.nc --chunk 4M --metadata first"},
			{
				"Continue an interrupted conversion of many files, shared among MPI ranks",
				"mpirun -n 4 h5gauge rechunk 19*.nc fast/ --advice result.h5 --skip-existing",
			},
		},
	},
	oneProcess: !mpi.Built,
	forRanks:   true,
	define:     defineRechunk,
}

func defineRechunk(out *console.Options) ([]flag, finisher) {
	r := new(app.Rechunk)
	var chunk string
	var filters []storage.Filter
	flags := slices.Concat(withoutVariables(
		changing.list("dataset",
			"change the datasets that match `NAME`, which may have wildcards (default: all that have the axes named in "+
				"--chunk, or else the file's main dataset)",
			onto(&r.Spec.Datasets, someText)),
		changing.value("chunk",
			"the new chunk `SHAPE`, such as 64,64 or lat=8,lon=8 or 1MiB, or none for contiguous storage (default: keep "+
				"the chunks)",
			into(&chunk, someText)),
		changing.value("filter",
			"compress with `FILTERS`, such as shuffle,gzip:4, or none (default: keep lossless filters, and replace lossy "+
				"ones with shuffle,gzip:4)",
			into(&filters, storage.ParseFilters)),
		changing.value("advice",
			"take the chunks and filters from `RESULT.h5`, which h5gauge tune saved (default: from --chunk and --filter)",
			into(&r.Advice, someText)),
		rewriting.value("dir",
			"put the temporary file of a copy that needs two passes in the folder `DIR` (default: the output's folder)",
			into(&r.Options.Dir, someText)),
		rewriting.negation("no-verify", "do not check the output against the input", &r.Options.Verify),
		rewriting.toggle("skip-existing", "when writing to a folder, skip the files that an earlier run finished",
			&r.SkipExisting),
		rewriting.toggle("dry-run", "print the memory, disk space and time that the copy would need, and write nothing",
			&r.DryRun),
	), placementFlags(&r.Spec.Placement), rewriteFlags(&r.Options), joinFlags(r), accessFlags(&r.Access), []flag{jsonFlag(out)})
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
		case a.has("dataset") && !a.has("advice", "join", "stack"):
			return nil, a.refuse("dataset", "say what is to change in it: give --chunk, --filter or --advice")
		case !a.has("advice", "join", "stack", "metadata", "page-size"):
			return nil, errors.New("say what is to change: give --chunk, --filter, --metadata, --page-size or --advice")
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
		return errors.New("--skip-existing is for writing many files; give a folder as the output, or leave the flag out")
	}
	return nil
}

// rewriteFlags are those that rechunk and tune share. It also gives o its defaults.
func rewriteFlags(o *rewrite.Options) []flag {
	const maxThreads = 1024
	o.Verify = true
	o.Threads = min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	return withoutVariables(
		rewriting.value("max-memory",
			"hold at most `SIZE` of data in memory while copying a file (default: 1G, or less if memory is short)",
			into(&o.MemoryBytes, size(units.MiB, largestSize))),
		rewriting.value("threads", "copy a file with `N` threads (default: one for each core)",
			into(&o.Threads, count[int](1, maxThreads))),
		rewriting.toggle("force", "overwrite the output file if it exists", &o.Force),
		rewriting.value("links",
			"`WHAT` to do with a relative link to another file that would lead elsewhere from the output's folder: keep "+
				"it, or make it absolute (default: stop with an error)",
			into(&o.Links, oneOf([]string{"keep", "absolute"}, links.Keep, links.Absolute))))
}
