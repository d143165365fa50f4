package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// An outcome is the end of one file of a batch.
type outcome struct {
	result  rewrite.Result // it has the file's names in any case
	skipped bool
	err     error
	share   float64 // of all the slots, what the file had
}

// run rewrites each file after those that it points to, and tells report of each outcome at once. A written file gets
// a second outcome if it must be removed again. The files that ctx cut short, or left no time for, have none.
//
// It returns the summary, the highest exit status of a file, and why the batch was cut short or could not begin.
func (b *batch) run(ctx context.Context, console Console, report func(outcome)) (*rewrite.Batch, int, error) {
	began := time.Now()
	outcomes := make([]*outcome, len(b.copies))
	settle := func(i int, o outcome) {
		o.result.In = b.copies[i].From
		o.result.Out = b.copies[i].To
		outcomes[i] = &o
		report(o)
	}
	err := b.withCrew(ctx, func(ctx context.Context, c *crew) {
		refusals := b.linkedOutputs(ctx, c, console.Progress)
		console.ClearProgress()
		d := newDispatcher(b, c, false, console.Progress)
		d.refusals = refusals
		var signalled []fileReply // A child may hear of a signal before this process does.
		d.run(ctx, func(reply fileReply, share float64) {
			if isSignal(reply.Status) {
				signalled = append(signalled, reply)
			} else {
				settle(reply.Number, outcome{reply.Result, reply.Skipped, reply.err(), share})
			}
		})
		console.ClearProgress()
		for i := 0; i < len(signalled) && ctx.Err() == nil; i++ {
			settle(signalled[i].Number, outcome{err: signalled[i].err()})
		}
		broken := d.sequence.Broken()
		for _, i := range slices.Sorted(maps.Keys(broken)) {
			settle(i, outcome{err: b.withdraw(b.copies[i], broken[i])})
		}
	})
	summary, status := b.summarize(outcomes, time.Since(began))
	return summary, status, err
}

// summarize sums up the outcomes, and returns their highest exit status. The time of a dry run is that of the
// estimates, side by side as the files would be written.
func (b *batch) summarize(outcomes []*outcome, elapsed time.Duration) (summary *rewrite.Batch, status int) {
	summary = rewrite.NewBatch(b.order.DryRun)
	var shared, longest float64
	for _, o := range outcomes {
		if o == nil {
			summary.Verified = false
			continue
		}
		attempt := rewrite.Attempt{Result: o.result, Skipped: o.skipped}
		if o.err != nil {
			attempt.Error = o.err.Error()
		}
		summary.Add(attempt)
		status = max(status, exit.Status(o.err))
		shared += o.result.Seconds * o.share
		longest = max(longest, o.result.Seconds)
	}
	summary.Seconds = elapsed.Seconds()
	if b.order.DryRun {
		summary.Seconds = max(shared, longest)
	}
	return summary, status
}

// runUntilFailure stops at the first file that fails, and shows the summary of those that were written.
func (b *batch) runUntilFailure(ctx context.Context, console Console) error {
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	summary, _, err := b.run(work, console, func(o outcome) {
		switch {
		case o.err == nil:
		case work.Err() == nil:
			stop(o.err)
		default:
			console.ClearProgress()
			console.Tell("h5gauge: %v", o.err)
		}
	})
	return cmp.Or(err, console.ShowPart(summary))
}

// withdraw removes an output that points to another one, missing, which was never written. It returns why.
func (b *batch) withdraw(c links.Copy, missing string) error {
	cause := fmt.Sprintf("%s: %s points to %s, which was not written", c.From, c.To, missing)
	if b.order.DryRun {
		return errors.New(cause)
	}
	if err := os.Remove(publish.Resolve(c.To)); err != nil {
		return fmt.Errorf("%s; do not use it: %w", cause, err)
	}
	return fmt.Errorf("%s, so it was removed", cause)
}

// linkedOutputs says, by their numbers, which outputs must not be replaced, since an input links to them.
func (b *batch) linkedOutputs(ctx context.Context, c *crew, show isolate.Progress) map[int]string {
	refusals := map[int]string{}
	if !b.order.Request.Force || len(b.copies) < 2 {
		return refusals
	}
	existing := newFileIndex(b.outputs())
	if len(existing) == 0 {
		return refusals
	}
	newDispatcher(b, c, true, show).run(ctx, func(reply fileReply, _ float64) {
		for _, path := range reply.Reached {
			for _, i := range existing.find(path) {
				if err := rewrite.CheckNotLinked(b.copies[i].To, b.copies[reply.Number].From, []string{path}); err != nil {
					refusals[i] = err.Error()
				}
			}
		}
	})
	return refusals
}
