package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/bench/beff"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
)

// Beff measures the effective bandwidth of storage, or of the network between MPI ranks.
type Beff struct {
	Measuring
	Network, Acyclic bool
	Budget           time.Duration
	Loop             int64 // if not 0, the turns in every loop, whatever the Budget
	MaxSize          int64 // 0 for the default
	ScratchBytes     int64
}

// Isolation implements Request.
func (*Beff) Isolation() Isolation { return Unsupervised }

// Check implements Request.
func (r *Beff) Check(ctx context.Context, env Env) (Action, error) {
	workers, err := r.workerCounts(env)
	if err != nil {
		return nil, err
	}
	if len(workers) > 1 {
		return nil, Blame("workers", units.List(workers), errors.New("beff gives one figure; give one number"))
	}
	if r.Network {
		return r.checkNetwork(ctx, r.newJob(env, "beff"), workers[0])
	}
	return r.checkStorage(ctx, r.newJob(env, "beff"), workers[0])
}

func (r *Beff) checkStorage(ctx context.Context, j *job, workers int) (Action, error) {
	dir, dirErr := r.scratchDir()
	scratchBytes, err := scratchLimit(dir, r.ScratchBytes, int64(workers)*beff.MinScratch)
	if err := cmp.Or(dirErr, err); err != nil {
		return nil, err
	}
	method := r.Method
	method.Repeats = beff.Repetitions
	method.ByScope = false
	return func(ctx context.Context) error {
		g, err := j.startGroup(workers)
		if err != nil {
			return err
		}
		if err := j.start(ctx, g, dir, method); err != nil {
			return err
		}
		j.showWarnings()
		return r.measure(ctx, j, beff.Storage{Runner: j.runner, Method: method, ScratchBytes: scratchBytes})
	}, j.open(ctx, dir)
}

func (r *Beff) checkNetwork(ctx context.Context, j *job, workers int) (Action, error) {
	if j.Ranks == nil || workers < 2 {
		tooFew := errors.New("an exchange needs two ranks or more; raise mpirun -n")
		return nil, fmt.Errorf("--network: %w", cmp.Or(mpi.Require(), tooFew))
	}
	return func(ctx context.Context) error {
		g, err := j.startGroup(workers)
		if err != nil {
			return err
		}
		j.runner, err = runner.New(ctx, g, ".") // It only describes the machines, and ends the ranks.
		if err != nil {
			return err
		}
		j.rec.Hosts = j.runner.Hosts()
		j.rec.Method.Seed = int64(r.Method.Seed)
		return r.measure(ctx, j, beff.Network{Group: j.Ranks, Acyclic: r.Acyclic, Seed: r.Method.Seed})
	}, j.open(ctx, ".")
}

func (r *Beff) measure(ctx context.Context, j *job, subject beff.Subject) error {
	hooks := j.hooks()
	b := beff.Benchmark{
		Subject: subject, Machines: j.runner.Machines(), Budget: r.Budget, Loop: r.Loop, MaxSize: r.MaxSize,
		Progress: hooks.Progress, AfterSize: hooks.AfterRound,
	}
	err := b.Run(ctx, j.rec)
	if errors.Is(err, beff.ErrBudget) {
		return j.refuse(err)
	}
	j.runner.ReviewCache(j.rec)
	return j.finish(err)
}
