package main

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/bench/beff"
	"github.com/h5gauge/h5gauge/internal/present/console"
)

var beffCommand = command{
	name:  "beff",
	usage: "measure effective bandwidth as one figure, for storage or the MPI network",
	description: `Averages 21 sizes, from 1 B to Lmax, over friendly and hostile patterns, as b_eff does.
Figures compare only at the same Lmax.

Examples:
  h5gauge beff --dir /scratch --max-size 16M
  mpirun -n 8 h5gauge beff --network --full`,
	define: defineBeff,
}

func defineBeff(out *console.Options) ([]flag, finisher) {
	r := &app.Beff{Budget: time.Minute}
	flags := slices.Concat([]flag{
		measuring.toggle("network", "measure the exchange between MPI ranks, instead of storage", &r.Network),
		measuring.toggle("acyclic", "with --network, the process grids do not wrap around", &r.Acyclic),
		measuring.list("workers", "use `N` local processes (default 1; under mpirun, the ranks)", workersFlag(&r.Measuring).set),
		limits.value("max-size", "Lmax, the largest `SIZE` (default: a 128th of the memory per process, lowered to suit --budget)",
			into(&r.MaxSize, size(beff.MinLmax, largestSize))),
		limits.value("budget", "take about `TIME` (default 60s)", into(&r.Budget, units.ParseDuration)),
		limits.value("loop", "make `N` turns in every loop, however long that takes, instead of fitting --budget",
			into(&r.Loop, count[int64](1, 1_000_000))),
		scratchFlag(&r.ScratchBytes),
		fullFlag(out),
	}, methodFlags(&r.Measuring), savingFlags(out))
	return flags, func(a arguments) (app.Request, error) {
		if r.Loop > 0 {
			r.Budget = 0
		}
		if r.Acyclic && !r.Network {
			return nil, errors.New("--acyclic: only the network has process grids; add --network")
		}
		return r, cmp.Or(a.countOperands(0, 0, "beff takes only flags: a folder goes in --dir"), a.exclusive("loop", "budget"))
	}
}
