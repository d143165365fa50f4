package app

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// Rechunk rewrites files with other chunks or filters.
type Rechunk struct {
	Inputs  []string // each is FILE[:DATASET]
	Output  string   // a file, or a folder
	Spec    apply.Spec
	Advice  string // a result of tune, which gives the chunk and the filters
	Options rewrite.Options
	DryRun  bool
}

func (r *Rechunk) toFolder() bool { return len(r.Inputs) > 1 || isFolder(r.Output) }

// Isolation implements Request.
func (r *Rechunk) Isolation() Isolation {
	if r.toFolder() {
		return Supervising
	}
	return Supervised
}

// Check implements Request.
func (r *Rechunk) Check(ctx context.Context, env Env) (Action, error) {
	if dir := r.Options.Dir; dir != "" {
		if err := host.CheckWritable(dir); err != nil {
			return nil, Blame("dir", dir, err)
		}
	}
	order := newRewriteOrder(r.Options)
	order.Spec = r.Spec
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
	if r.toFolder() {
		return func(ctx context.Context) error { return r.rewriteAll(ctx, env.Console, order) }, nil
	}
	return func(ctx context.Context) error {
		reply, err := order.forOperand(r.Inputs[0], r.Output).perform(ctx, env.Console)
		if err != nil {
			return err
		}
		return env.Console.Show(reply.Result)
	}, nil
}

// rewriteAll rewrites every input into the folder. One that fails does not stop the rest.
func (r *Rechunk) rewriteAll(ctx context.Context, console Console, order rewriteOrder) error {
	b, cleanUp, err := newFolderBatch(order, r.Inputs, r.Output)
	if err != nil {
		return err
	}
	defer cleanUp()
	began := time.Now()
	var printErr error
	outcomes := b.run(ctx, console, func(o outcome) {
		if o.err == nil {
			printErr = cmp.Or(printErr, console.ShowPart(o.result))
		} else if ctx.Err() == nil { // A signal is named once, at the end.
			console.Tell("h5gauge: %v", o.err)
		}
	})
	summary := b.summary(outcomes, began)
	var worst int
	for _, o := range outcomes {
		if o != nil {
			worst = max(worst, exit.Status(o.err))
		}
	}
	printErr = cmp.Or(printErr, console.Show(summary))
	failed := fmt.Errorf("%d of %d files failed", summary.Failed, len(r.Inputs))
	switch worst {
	case 0:
		return printErr
	case exit.StatusUsage:
		return failed
	}
	return exit.Failed(failed)
}
