package app

import (
	"context"

	"github.com/h5gauge/h5gauge/internal/targets"
)

// Info shows the library, its drivers and filters, and a folder's file system.
type Info struct{ Dir string }

// Isolation implements Request.
func (*Info) Isolation() Isolation { return Unsupervised }

// Check implements Request.
func (r *Info) Check(_ context.Context, env Env) (Action, error) {
	dir := defaultDir(r.Dir)
	capabilities, err := targets.Probe(dir)
	capabilities.Environment.H5gauge = env.Version
	return func(context.Context) error { return env.Console.Show(capabilities) }, Blame("dir", dir, err)
}
