package app

import (
	"cmp"
	"context"
	"fmt"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/join"
)

// Rechunk rewrites files with other chunks or filters.
type Rechunk struct {
	Inputs  []string // each is FILE[:DATASET]
	Output  string   // a file, or a folder
	Spec    apply.Spec
	Advice  string // a result of tune, which gives the chunk and the filters
	Options rewrite.Options
	Access  remote.Access
	DryRun  bool
	Join    join.Options // without an Axis, nothing is joined
	List    string       // the file from which some of the Inputs were read, or ""

	SkipExisting bool // in a folder, an output of an earlier run stays
	AllCores     bool // the user gave no number of threads, so each host of an MPI job uses its own cores
}

// ToFolder reports whether each input gets an output of its own in a folder.
func (r *Rechunk) ToFolder() bool {
	return r.Join.Axis == "" && (len(r.Inputs) > 1 || isFolder(r.Output))
}

// Isolation implements Request.
func (r *Rechunk) Isolation() Isolation {
	if r.ToFolder() {
		return Supervising
	}
	return Supervised
}

// Check implements Request.
func (r *Rechunk) Check(ctx context.Context, env Env) (Action, error) {
	if remote.IsURL(r.Output) {
		return nil, fmt.Errorf("%s: the output must be local; upload it afterwards", r.Output)
	}
	if dir := r.Options.Dir; dir != "" {
		if err := host.CheckWritable(dir); err != nil {
			return nil, Blame("dir", dir, err)
		}
	}
	order := newRewriteOrder(r.Options)
	order.Spec = r.Spec
	order.Request.Placement = r.Spec.Placement
	order.Access = r.Access
	order.DryRun = r.DryRun
	if r.Advice != "" {
		advice, err := env.Console.Load(ctx, r.Advice)
		if err != nil {
			return nil, err
		}
		if err := env.Console.CheckAdvice(advice); err != nil {
			return nil, Blame("advice", r.Advice, err)
		}
		order.Advice = advice
		order.Request.Keep = []string{r.Advice}
	}
	if r.ToFolder() {
		return func(ctx context.Context) error { return r.rewriteAll(ctx, env, order) }, nil
	}
	return func(ctx context.Context) error {
		reply, err := r.singleOrder(order).perform(ctx, env.Console)
		if err != nil {
			return err
		}
		return env.Console.Show(reply.Result)
	}, nil
}

// rewriteAll rewrites every input into the folder. One that fails does not stop the rest.
func (r *Rechunk) rewriteAll(ctx context.Context, env Env, order rewriteOrder) error {
	b, cleanUp, err := newFolderBatch(order, r.Inputs, r.Output)
	if err != nil {
		return err
	}
	defer cleanUp()
	b.skipExisting = r.SkipExisting
	b.allCores = r.AllCores
	b.ranks = env.Ranks
	failures := newFailureLog(env.Console)
	summary, worst, cutShort := b.run(ctx, env.Console, failures.add)
	if cutShort != nil && !isSignal(exit.Status(cutShort)) {
		return cutShort
	}
	failures.finish(summary)
	printErr := env.Console.Show(summary)
	failed := fmt.Errorf("%s of %s failed", units.Count(int64(summary.Failed)), units.Plural(len(r.Inputs), "file"))
	switch {
	case cutShort != nil || worst == 0:
		return cmp.Or(cutShort, printErr)
	case worst == exit.StatusUsage:
		return failed
	}
	return exit.Failed(failed)
}
