package main

import (
	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/present/console"
)

var infoCommand = command{
	name:        "info",
	usage:       "show the library, its drivers and filters, and the file system",
	description: "Example:\n  h5gauge info --dir /scratch",
	define:      defineInfo,
}

func defineInfo(out *console.Options) ([]flag, finisher) {
	r := new(app.Info)
	flags := []flag{
		unsorted.value("dir", "describe the file system of `DIR` (default HDF5_PREFIX, or the current folder)", into(&r.Dir, anyText)),
		unsorted.toggle("json", "print JSON", &out.JSON),
	}
	return flags, func(a arguments) (app.Request, error) { return r, a.countOperands(0, 0, "a folder goes in --dir") }
}
