package main

import (
	"os"
	"slices"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/bench/h5perf"
	"github.com/h5gauge/h5gauge/internal/present/console"
)

// Under this name the program is its h5perf command.
const h5perfLink = "h5perf_serial"

const h5perfFlags = `Flags:
  -A, --api LIST          the interfaces to measure: posix, hdf5 or both (default: both)
  -e, --num-bytes LIST    the dataset's shape, in bytes (default: 100,200,...)
  -x, --min-xfer-size LIST
                          the shape of each read and write, in bytes (default: 10,20,...)
  -r, --order LIST        the axes from fastest to slowest (default: 1,2,...)
  -c, --chunk LIST        store the HDF5 dataset in chunks of this shape (default: contiguous)
  -t, --extendable        with -c, extend the dataset as it is written
  -v, --file-driver NAME  sec2, stdio, core, split, multi, family or direct (default: sec2)
  -i, --num-iterations N  repeat each measurement N times (default: 1)
  -w, --write-only        measure only writing
  -o, --output FILE       write the report to FILE (default: standard output)
  -D, --debug LIST        r adds the speed without open and close, t prints times, v checks the
                          data, and 1 to 4 print more detail (default: none)
  -a, --align SIZE        accepted for old scripts, and has no effect
  -T, --threshold SIZE    accepted for old scripts, and has no effect
      --out FILE          save the result to FILE, as h5gauge run does (default: save nothing);
                          repeatable
      --dir DIR           put the test files in DIR (default: $HDF5_PREFIX, or the current folder)
      --cube-derived      add bandwidth to a saved .cubex file as a derived metric

A shape has one value for each axis, and K, M and G are powers of 1024. The files go in
HDF5_PREFIX/$USER or the current folder, and stay there if HDF5_NOCLEANUP is set.`

var h5perfCommand = command{
	name: "h5perf", usage: "stand in for h5perf_serial, with its flags and its report",
	guide: h5perfGuide, oneProcess: true, ownParser: true, define: defineH5perf,
}

var h5perfGuide = guide{
	summary: "Takes the flags of h5perf_serial and prints its report. Like h5perf_serial, it neither syncs nor empties the " +
		"page cache, so it mostly measures memory; use h5gauge run to measure the storage.",
	examples: []example{
		{"Write and read 4096 x 4096 bytes in chunks of 64 rows, five times", "h5gauge h5perf -e 4K,4K -x 64,4K -r 2,1 -c 64,4K -i 5"},
	},
	notes: []string{h5perfFlags},
}

func defineH5perf(out *console.Options) ([]flag, finisher) {
	return nil, func(a arguments) (app.Request, error) {
		if slices.Equal(a.operands, []string{"--" + helpAllFlag}) {
			a.operands = []string{"--help"}
		}
		o, err := h5perf.Parse(a.operands)
		if err != nil {
			return nil, err
		}
		if o.Help {
			return nil, printAndEnd(command{name: "h5perf", guide: h5perfGuide}.help(false))
		}
		out.Out = o.Out
		out.CubeDerived = o.CubeDerived
		out.H5perfFile = o.Report
		return &app.H5perf{Options: *o, Keep: keepsFiles(), Suggest: console.IsTerminal(os.Stderr)}, nil
	}
}
