package main

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/storage"
)

var explainCommand = command{
	name:     "explain",
	usage:    "estimate how long a way of reading a file takes, and say why",
	operands: "FILE[:DATASET] | --shape SHAPE",
	guide: guide{
		summary: "Estimates how long a way of reading or writing a dataset takes with its chunks, and says what makes it slow." +
			" It reads the file's structure and at most a small sample of its values, and never changes the file." +
			" FILE may be an s3:// or https:// URL.",
		examples: []example{
			{"What is in this file, and is anything in it likely to be slow?", "h5gauge explain data.nc"},
			{
				"Why are time series of the variable tas slow? Time them too",
				"h5gauge explain data.nc:tas --read ':,1,1 walk=random count=100' --measure",
			},
			{
				"What would writing one map at a time cost, for a dataset that does not exist yet?",
				"h5gauge explain --shape 730,180,360 --chunk 730,4,4 --filter gzip --write '1,:,:'",
			},
		},
		common: []string{
			"read", "write", "measure", "shape", "type", "chunk", "filter", "chunk-cache", "trace", "remote", "out",
			"no-save", "json",
		},
		notes: []string{patternHelp, sizeHelp},
		moreExamples: []example{
			{"Is this file fit for object storage?", "h5gauge explain s3://bucket/granule.h5"},
			{"What would these reads cost if the file were on S3?", "h5gauge explain data.nc --read 'lat=1,lon=1 count=5' --remote all"},
			{"Explain the calls that h5gauge trace recorded", "h5gauge explain --trace trace.h5"},
		},
		moreNotes: []string{patternOptionsHelp},
	},
	oneProcess: true,
	define:     defineExplain,
}

func defineExplain(out *console.Options) ([]flag, finisher) {
	r := new(app.Explain)
	filter := datasetSection.listOfOne("filter",
		"take the dataset to be compressed with `FILTERS`, such as shuffle,gzip:4 (default: the file's filters)",
		onto(&r.Pipelines, storage.ParseFilters))
	flags := append(questionFlags(&r.Question, out, filter),
		repeatFlag(&r.Measuring),
		measuring.toggle("measure", "also time the patterns: on the file itself if they only read, or else on a temporary copy",
			&r.Measure))
	return flags, func(a arguments) (app.Request, error) { return r, finishQuestion(&r.Question, a, "chunk", "filter") }
}

// questionFlags are those that explain and tune share. They need finishQuestion.
func questionFlags(q *app.Question, out *console.Options, filter flag) []flag {
	parseLibrary := func(text string) (*reader.Library, error) {
		library, err := reader.Parse(text)
		return &library, err
	}
	return slices.Concat(datasetFlags(&q.Workload, "the input file's; with no file, this flag is needed"), []flag{
		datasetSection.listOfOne("chunk", "act as if the dataset's current chunk were `SHAPE`, such as 64,64 or lat=8,lon=8 or "+
			"1MiB, or none for contiguous storage (default: the file's chunks)", onto(&q.Chunks, anyText)),
		filter,
		access.list("read", "a `PATTERN` with which you read the dataset (default: all of it, in pieces of about 1 MiB; "+
			"with only --write, no reads at all)",
			onto(&q.Reads, anyText)),
		access.list("write", "the `PATTERN` with which you write a new dataset (default: writing is not counted)",
			onto(&q.Writes, anyText)),
		access.list("transfer",
			"a `PATTERN` with which you both write and read the dataset (default: those of --read and --write)",
			onto(&q.Transfers, anyText)),
		library.value("library",
			"the library that your program reads with, which decides its default chunk cache, as `NAME[:VERSION]`: hdf5 "+
				"or netcdf, such as netcdf:4.9.3 (default: netcdf for a netCDF-4 file, or else hdf5)",
			into(&q.Library, parseLibrary)),
	},
		traceFlags(&q.Trace, "take the datasets, reads and writes from `TRACE.h5`, which h5gauge trace saved"),
		remoteFlags(&q.Remotely), cacheFlags(&q.HDF5), methodFlags(&q.Measuring), savingFlags(out))
}

// finishQuestion takes the operand as the file to ask about or, beside a trace, as a choice from that.
// It refuses the named flags beside a trace.
func finishQuestion(q *app.Question, a arguments, notBesideTrace ...string) error {
	hint := "give one FILE or FILE:DATASET"
	if a.hasTrace() {
		hint = "with a trace, give at most one FILE or FILE:DATASET, which selects a part of that trace"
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
	if remote.IsURL(file) { // Only the process that reads it may drop its secrets.
		file = a.operands[0]
	}
	choice.Files = append(choice.Files, file)
	if dataset != "" {
		choice.Datasets = append(choice.Datasets, dataset)
	}
	return nil
}
