package app

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/h5gauge/h5gauge/internal/bench/h5perf"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
)

// H5perf stands in for h5perf_serial.
type H5perf struct {
	Options h5perf.Options
	Keep    bool // the files stay
	Suggest bool // afterwards, tell the run command that does the same work by the measuring rules
}

// Isolation implements Request.
func (*H5perf) Isolation() Isolation { return Unsupervised }

// Check implements Request.
func (r *H5perf) Check(ctx context.Context, env Env) (Action, error) {
	cases, err := r.Options.Cases()
	if err != nil {
		return nil, err
	}
	_, err = env.Console.Open(ctx)
	return func(ctx context.Context) error { return r.measure(ctx, env.newJob("h5perf"), cases) }, err
}

func (r *H5perf) measure(ctx context.Context, j *job, cases []runner.Case) error {
	o := &r.Options
	prefix, made := h5perf.Folder(o.Dir)
	dir := cmp.Or(prefix, ".")
	if err := host.CheckWritable(dir); err != nil {
		return fmt.Errorf("%s: %w with HDF5_PREFIX", dir, err)
	}
	j.describe(dir)
	o.Describe(j.rec, prefix)
	batch, err := j.admit(ctx, group.Single(), dir, o.Method(r.Keep), cases)
	if err != nil {
		if made {
			_ = os.Remove(dir) // the refusal is the cause
		}
		return h5perf.WithSerialFlags(err)
	}
	ran := batch.Run(ctx, j.rec, j.hooks())
	moved := o.Deliver(j.rec, prefix)
	if err := j.finish(cmp.Or(ran, moved)); err != nil {
		return err
	}
	if r.Suggest && !j.inSuite {
		j.Console.Tell("With sync and cold reads: %s", o.RunCommand(prefix))
	}
	return nil
}
