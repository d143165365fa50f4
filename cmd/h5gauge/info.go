package main

import (
	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/present/console"
)

var infoCommand = command{
	name:  "info",
	usage: "show the HDF5 version, its drivers and filters, and the file system",
	guide: guide{
		summary: "Shows the HDF5 library that h5gauge uses, which drivers and compression filters it has, and the machine and " +
			"file system that would be measured.",
		examples: []example{
			{"Which drivers and filters can I use?", "h5gauge info"},
			{"What file system is this folder on?", "h5gauge info --dir /scratch"},
		},
	},
	define: defineInfo,
}

func defineInfo(out *console.Options) ([]flag, finisher) {
	r := new(app.Info)
	flags := []flag{
		unsorted.value("dir", "describe the file system of the folder `DIR` (default: $HDF5_PREFIX, or the current folder)",
			into(&r.Dir, anyText)),
		unsorted.toggle("json", "print the description as JSON", &out.JSON),
	}
	return flags, func(a arguments) (app.Request, error) {
		return r, a.countOperands(0, 0, "info takes only flags, so give a folder with --dir")
	}
}
