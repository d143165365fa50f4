package main

import (
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/bench/meta"
	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/internal/record"
)

const items section = "Items"

var metaCommand = command{
	name:  "meta",
	usage: "measure creating, opening and listing files, datasets and attributes",
	description: `Creates, looks up, opens, lists and removes many items: plain files and HDF5 files in a folder,
and groups, datasets and attributes in one file. Answers: many files, or many datasets in one file?

Examples:
  h5gauge meta --dir /scratch --count 10000 --size 4K
  mpirun -n 16 h5gauge meta --kind files,hdf5-files --shared`,
	define: defineMeta,
}

func defineMeta(out *console.Options) ([]flag, finisher) {
	r := &app.Meta{Items: record.Meta{Count: 1000}}
	flags := slices.Concat([]flag{
		items.value("count", "`N` items of each kind, over all workers (default 1000)",
			into(&r.Items.Count, count[int64](1, meta.MaxCount))),
		items.value("size", "`SIZE` of the data in each file and dataset (default 0)",
			into(&r.Items.ItemBytes, size(0, meta.MaxItemBytes))),
		items.list("kind", "`NAMES` from "+strings.Join(meta.Kinds, ", ")+" (default: all)", allOnto(&r.Kinds, someOf(meta.Kinds))),
		items.list("format", "HDF5's file `FORMAT`: oldest or newest (default: both)", allOnto(&r.Formats, someOf(meta.Formats))),
		workersFlag(&r.Measuring),
		parallel.toggle("shared", "all workers' files lie in one folder, and each opens another's", &r.Shared),
	}, verdictFlags(&r.Measuring), methodFlags(&r.Measuring), savingFlags(out))
	return flags, func(a arguments) (app.Request, error) {
		finishVerdicts(&r.Measuring, a)
		r.Kinds = inOrderOf(meta.Kinds, r.Kinds)
		r.Formats = inOrderOf(meta.Formats, r.Formats)
		return r, a.countOperands(0, 0, "meta takes only flags: a folder goes in --dir")
	}
}

// inOrderOf returns the chosen ones of all the names, each once. If none is chosen, all are.
func inOrderOf(all, chosen []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return chosen != nil && !slices.Contains(chosen, name) })
}
