package main

import (
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/bench/meta"
	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/internal/record"
)

const items section = "What is created"

var metaCommand = command{
	name:  "meta",
	usage: "measure how fast files, datasets and attributes are created, opened and listed",
	guide: guide{
		summary: "Measures metadata operations: how fast many small files, or many groups, datasets and attributes in one HDF5" +
			" file, are created, looked up, opened, listed and removed.",
		examples: []example{
			{
				"Are many small files faster here, or many datasets in one file?",
				"h5gauge meta --dir /scratch --count 10000 --size 4K",
			},
			{
				"How does the file system cope when 16 MPI ranks work in one folder?",
				"mpirun -n 16 h5gauge meta --kind files,hdf5-files --shared",
			},
		},
		common: []string{"dir", "count", "size", "kind", "workers", "shared", "no-sync", "repeat", "out", "no-save", "json"},
	},
	define: defineMeta,
}

func defineMeta(out *console.Options) ([]flag, finisher) {
	r := &app.Meta{Items: record.Meta{Count: 1000}}
	flags := slices.Concat([]flag{
		items.value("count", "make `N` files or HDF5 objects of each kind, counted over all processes (default: 1000)",
			into(&r.Items.Count, count[int64](1, meta.MaxCount))),
		items.value("size", "write `SIZE` of data to each file and dataset (default: 0)",
			into(&r.Items.ItemBytes, size(0, meta.MaxItemBytes))),
		items.list("kind", "measure these `KINDS` of item: "+strings.Join(meta.Kinds, ", ")+" (default: all)",
			allOnto(&r.Kinds, someOf(meta.Kinds))),
		items.list("format", "the `VERSION` of the HDF5 file format: oldest or newest (default: both)",
			allOnto(&r.Formats, someOf(meta.Formats))),
		workersFlag(&r.Measuring),
		parallel.toggle("shared", "put the files of all processes in one folder, and have each process open another's files",
			&r.Shared),
	}, verdictFlags(&r.Measuring), methodFlags(&r.Measuring), savingFlags(out))
	return flags, func(a arguments) (app.Request, error) {
		finishVerdicts(&r.Measuring, a)
		r.Kinds = inOrderOf(meta.Kinds, r.Kinds)
		r.Formats = inOrderOf(meta.Formats, r.Formats)
		return r, a.countOperands(0, 0, "meta takes only flags, so give a folder with --dir")
	}
}

// inOrderOf returns the chosen ones of all the names, each once. If none is chosen, all are.
func inOrderOf(all, chosen []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return chosen != nil && !slices.Contains(chosen, name) })
}
