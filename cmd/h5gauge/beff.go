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
	usage: "sum up the bandwidth of storage or of an MPI network in one figure",
	guide: guide{
		summary: "Measures effective bandwidth: one figure that averages 21 transfer sizes and both regular and random access," +
			" by the method of the b_eff benchmark. Two figures can be compared only if they have the same --max-size.",
		examples: []example{
			{"Measure a file system", "h5gauge beff --dir /scratch --max-size 16M"},
			{"Measure the network between 8 MPI ranks, and print every table", "mpirun -n 8 h5gauge beff --network --full"},
		},
		common: []string{"dir", "max-size", "workers", "budget", "network", "full", "out", "no-save", "json"},
	},
	define: defineBeff,
}

func defineBeff(out *console.Options) ([]flag, finisher) {
	r := &app.Beff{Budget: time.Minute}
	flags := slices.Concat([]flag{
		measuring.toggle("network", "measure the network between MPI ranks, instead of storage", &r.Network),
		measuring.toggle("acyclic", "with --network, do not join the opposite edges of the grids in which ranks exchange messages",
			&r.Acyclic),
		measuring.list("workers", "use `N` processes on this machine (default: 1, or the MPI ranks under mpirun)",
			workersFlag(&r.Measuring).set),
		limits.value("max-size",
			"the `SIZE` of the largest transfer, which b_eff calls Lmax (default: 1/128 of the memory per process, or "+
				"less to fit --budget)",
			into(&r.MaxSize, size(beff.MinLmax, largestSize))),
		limits.value("budget", "measure for about `TIME` (default: 60s)", into(&r.Budget, units.ParseDuration)),
		limits.value("loop",
			"time `N` transfers of each size and pattern, however long that takes (default: as many as fit --budget)",
			into(&r.Loop, count[int64](1, 1_000_000))),
		scratchFlag(&r.ScratchBytes),
		fullFlag(out),
	}, methodFlags(&r.Measuring), savingFlags(out))
	return flags, func(a arguments) (app.Request, error) {
		if r.Loop > 0 {
			r.Budget = 0
		}
		if r.Acyclic && !r.Network {
			return nil, errors.New("--acyclic applies only when the network is measured; add --network")
		}
		return r, cmp.Or(a.countOperands(0, 0, "beff takes only flags, so give a folder with --dir"), a.exclusive("loop", "budget"))
	}
}
