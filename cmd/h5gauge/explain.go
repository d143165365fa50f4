package main

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/storage"
)

var explainCommand = command{
	name:     "explain",
	usage:    "predict what a pattern costs on a layout, and say why",
	operands: "[FILE[:DATASET]]",
	description: `Simulates the library's cache on the file's real chunk index, without reading its data.
With no DATASET it also surveys the whole file, and takes the user's data as the dataset.
Without a file, --shape, --type, --chunk and --filter describe the dataset.

` + patternHelp + `

Examples:
  h5gauge explain --trace t.h5
  h5gauge explain data.nc:temperature --read ':,1,1 walk=random count=100' --measure
  h5gauge explain --shape 730,180,360 --chunk 730,4,4 --filter gzip --write '1,:,:'`,
	oneProcess: true,
	define:     defineExplain,
}

func defineExplain(out *console.Options) ([]flag, finisher) {
	r := new(app.Explain)
	flags := append(questionFlags(&r.Question, out, "filter `PIPELINE`, as in shuffle,gzip:4 (default: the file's)"),
		repeatFlag(&r.Measuring),
		measuring.toggle("measure", "also run the patterns: on the file, read-only, or else on a scratch copy", &r.Measure))
	return flags, func(a arguments) (app.Request, error) { return r, finishQuestion(&r.Question, a, "chunk", "filter") }
}

// questionFlags are those that explain and tune share. They need finishQuestion.
func questionFlags(q *app.Question, out *console.Options, filterUsage string) []flag {
	parseLibrary := func(text string) (*reader.Library, error) {
		library, err := reader.Parse(text)
		return &library, err
	}
	return slices.Concat(datasetFlags(&q.Workload), []flag{
		datasetSection.list("chunk", "the chunk's `EXTENTS` (64,64 or lat=8 or 1MiB), or none (default: the file's)",
			onto(&q.Chunks, anyText)),
		datasetSection.list("filter", filterUsage, onto(&q.Pipelines, storage.ParseFilters)),
		access.list("read", "a `PATTERN` that is read (default: about 1 MiB at a time, in whole chunks)", onto(&q.Reads, anyText)),
		access.list("write", "the `PATTERN` with which a new file is written", onto(&q.Writes, anyText)),
		access.list("transfer", "a `PATTERN` that is both written and read", onto(&q.Transfers, anyText)),
		library.value("library", "the `NAME[:VERSION]` of what your program reads with, which sets its cache: "+
			"hdf5 or netcdf, as in netcdf:4.9.3 (default: netcdf for a netCDF-4 file, else hdf5)", into(&q.Library, parseLibrary)),
	},
		traceFlags(&q.Trace, "take the datasets and their use from `RESULT.h5`, which trace saved"),
		cacheFlags(&q.HDF5), methodFlags(&q.Measuring), savingFlags(out))
}

// finishQuestion takes the operand as the file to ask about or, beside a trace, as a choice from that.
// It refuses the named flags beside a trace.
func finishQuestion(q *app.Question, a arguments, notBesideTrace ...string) error {
	hint := "give one FILE or FILE:DATASET"
	if a.hasTrace() {
		hint = "beside a trace, give at most a FILE[:DATASET] to choose from it"
	}
	if err := cmp.Or(checkBesideTrace(a, notBesideTrace...), a.countOperands(0, 1, hint)); err != nil || len(a.operands) == 0 {
		return err
	}
	if !a.hasTrace() {
		q.File = a.operands[0]
		return nil
	}
	choice := &q.Trace.Choice
	file, dataset := source.Split(a.operands[0])
	choice.Files = append(choice.Files, file)
	if dataset != "" {
		choice.Datasets = append(choice.Datasets, dataset)
	}
	return nil
}
