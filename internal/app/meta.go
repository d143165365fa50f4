package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/h5gauge/h5gauge/internal/bench/meta"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Meta measures creating, opening and listing many items.
type Meta struct {
	Measuring
	Items          record.Meta // how many files, datasets or attributes, and their size
	Kinds, Formats []string    // from meta.Kinds and meta.Formats
	Shared         bool        // all workers use one folder
}

// Isolation implements Request.
func (*Meta) Isolation() Isolation { return Unsupervised }

// Check implements Request.
func (r *Meta) Check(ctx context.Context, env Env) (Action, error) {
	workers, workersErr := r.workerCounts(env)
	dir, dirErr := r.scratchDir()
	if err := cmp.Or(workersErr, dirErr); err != nil {
		return nil, err
	}
	b := meta.Benchmark{Meta: r.Items, Kinds: r.Kinds, Formats: r.Formats, Workers: workers, Shared: r.Shared, Method: r.Method}
	if disk, err := host.FileSystemOf(dir); err == nil {
		if err := b.Check(disk.FreeBytes); err != nil {
			return nil, err
		}
	}
	j := r.newJob(env, "meta")
	return func(ctx context.Context) error {
		g, err := env.startGroup(slices.Max(workers))
		if err != nil {
			return err
		}
		if err := j.start(ctx, g, dir, b.Method); err != nil {
			return err
		}
		j.showWarnings()
		err = b.Run(ctx, j.runner, g, j.rec, j.hooks())
		if j.rec.Section == nil { // Nothing was measured.
			return j.refuse(err)
		}
		j.runner.ReviewFigures(j.rec, b.Method)
		return j.finish(err)
	}, j.open(ctx, dir)
}
