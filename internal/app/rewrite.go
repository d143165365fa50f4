package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/join"
)

// A rewriteOrder is the rewrite of one file, for rechunk and for tune.
type rewriteOrder struct {
	Spec    apply.Spec
	Advice  *record.Record // if not nil, it gives the chunk and the filters
	Request rewrite.Request
	Access  remote.Access
	DryRun  bool
	Joined  []string // the inputs of a join, or nil
	Join    join.Options
	Written map[string]rewrite.Result // by input, earlier rewrites with the same changes, whose outputs may be moved

	// In a batch, mayWrite is asked about the checked job before anything is written.
	mayWrite func(*rewrite.Job) bool
	// If inspect is not nil, it gets the prepared job, and nothing else is done.
	inspect func(*rewrite.Job) error
}

// A rewriteReply is what became of an order.
type rewriteReply struct {
	Result    rewrite.Result
	Postponed bool // nothing was written, since mayWrite said so
}

// newRewriteOrder gives options without a memory limit the one that fits this process.
func newRewriteOrder(options rewrite.Options) rewriteOrder {
	if options.MemoryBytes == 0 {
		options.Memory = rewrite.DefaultMemory(host.SpareBytes())
	}
	return rewriteOrder{Request: rewrite.Request{Options: options}}
}

// forOperand returns the order for an input, FILE[:DATASET], and its output.
func (o rewriteOrder) forOperand(operand, out string) rewriteOrder {
	in, dataset := source.Split(operand)
	o.Request.In = in
	o.Request.Out = out
	if dataset != "" {
		o.Spec.Datasets = append([]string{dataset}, o.Spec.Datasets...)
	}
	return o
}

// useServers lets the order read URLs. What is fetched lies where the temporary file of two passes would.
func (o rewriteOrder) useServers(ctx context.Context) {
	remote.Use(ctx, o.Access, cmp.Or(o.Request.Dir, filepath.Dir(o.Request.Out)))
	remote.ExpectFetchAll(!o.DryRun)
}

// perform rewrites the file in a supervised process.
func (o rewriteOrder) perform(ctx context.Context, console Console) (rewriteReply, error) {
	defer console.ClearProgress()
	return rewriteApart.Call(ctx, o, console.Progress)
}

var rewriteApart = isolate.Define("rewrite",
	func(ctx context.Context, o rewriteOrder, progress isolate.Progress) (rewriteReply, error) {
		o.useServers(ctx)
		if o.Joined != nil {
			return o.joinHere(ctx, progress)
		}
		reply, err := o.performHere(ctx, progress)
		if err != nil {
			err = fmt.Errorf("%s: %w", o.Request.In, err)
		}
		return reply, err
	})

func (o rewriteOrder) performHere(ctx context.Context, progress isolate.Progress) (reply rewriteReply, err error) {
	specs, err := o.specs()
	if err != nil {
		return reply, err
	}
	job, err := apply.Prepare(ctx, o.Request, specs...)
	if err != nil {
		return reply, err
	}
	defer job.Close()
	if o.inspect != nil {
		return reply, o.inspect(job)
	}
	if written, found := o.Written[o.Request.In]; found && job.CanAdopt(written) {
		reply.Result, err = job.Adopt(ctx, written)
		return reply, exit.Failed(err)
	}
	if err := job.CheckOutput(ctx); err != nil {
		return reply, err
	}
	switch {
	case o.mayWrite != nil && !o.mayWrite(job):
		reply.Postponed = true
	case o.DryRun:
		reply.Result, err = job.Estimate(ctx, rewrite.LargeExcerptBytes)
	default:
		reply.Result, err = job.Run(ctx, progress)
		if !errors.Is(err, rewrite.ErrDamaged) { // Damage is the input's fault.
			err = exit.Failed(err)
		}
	}
	return reply, err
}
