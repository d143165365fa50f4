package main

import (
	"os"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/bench/h5perf"
	"github.com/h5gauge/h5gauge/internal/present/console"
)

// Under this name the program is its h5perf command.
const h5perfLink = "h5perf_serial"

const h5perfHelp = `Takes the flags of h5perf_serial and prints its report. Like it, this neither syncs nor empties
the page cache, so it mostly measures memory; h5gauge run measures the storage.

  -A, --api LIST            posix, hdf5 or both (default)
  -e LIST                   the dataset's extents, in bytes (default 100,200,...)
  -x LIST                   the transfer buffer's extents (default 10,20,...)
  -r, --order LIST          the axes from fastest to slowest (default 1,2,...)
  -c LIST                   store the HDF5 dataset in chunks of these extents
  -t, --extendable          with -c, grow the dataset as it is written
  -v, --file-driver NAME    sec2 (default), stdio, core, split, multi, family or direct
  -i, --num-iterations N    how often to measure (default 1)
  -w, --write-only          do not read
  -o, --output FILE         put the report in FILE
  -D, --debug LIST          r: the transfers alone; t: times; v: verify; 1 to 4: more detail
  -a, --align SIZE          accepted, with no effect
  -T, --threshold SIZE      accepted, with no effect
      --out FILE            also save the record, as h5gauge run does; repeatable
      --dir DIR             where the files go, in place of HDF5_PREFIX
      --cube-derived        add bandwidth to a .cubex
  -h, --help                show this

A list has one value for each axis, and K, M and G are powers of 1024. The files go in
HDF5_PREFIX/$USER or the current folder, and stay there if HDF5_NOCLEANUP is set.

Example:
  h5gauge h5perf -e 4K,4K -x 64,4K -r 2,1 -c 64,4K -i 5`

var h5perfCommand = command{
	name: "h5perf", usage: "stand in for h5perf_serial", description: h5perfHelp, oneProcess: true, ownParser: true,
	define: defineH5perf,
}

func defineH5perf(out *console.Options) ([]flag, finisher) {
	return nil, func(a arguments) (app.Request, error) {
		o, err := h5perf.Parse(a.operands)
		if err != nil {
			return nil, err
		}
		if o.Help {
			return nil, printAndEnd("usage: h5gauge h5perf [flags]\n\n" + h5perfHelp + "\n")
		}
		out.Out = o.Out
		out.CubeDerived = o.CubeDerived
		out.H5perfFile = o.Report
		return &app.H5perf{Options: *o, Keep: keepsFiles(), Suggest: console.IsTerminal(os.Stderr)}, nil
	}
}
