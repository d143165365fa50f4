package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// A batch is the files that one command rewrites. They may point to each other.
type batch struct {
	order    rewriteOrder // its States change as the batch runs
	operands []string
	copies   []links.Copy
}

// newBatch takes an output for each operand, which is FILE[:DATASET].
func newBatch(order rewriteOrder, operands, outputs []string) *batch {
	for i, operand := range operands {
		file, _ := source.Split(operand)
		order.Copies = append(order.Copies, links.Copy{From: file, To: outputs[i]})
		order.States = append(order.States, links.Waiting)
	}
	return &batch{order, operands, order.Copies}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return strings.HasSuffix(path, "/") || err == nil && info.IsDir()
}

// newFolderBatch gives each output its input's name in a folder, which it makes. cleanUp removes a new folder
// again if it has stayed empty.
func newFolderBatch(order rewriteOrder, operands []string, folder string) (b *batch, cleanUp func(), err error) {
	if !isFolder(folder) {
		return nil, nil, fmt.Errorf("several inputs go to a folder, and %s is none; end a new one's name with /", folder)
	}
	var outputs []string
	takenBy := map[string]string{}
	for _, operand := range operands {
		file, _ := source.Split(operand)
		out := filepath.Join(folder, filepath.Base(file))
		actual := publish.Resolve(out)
		if other, taken := takenBy[actual]; taken {
			return nil, nil, fmt.Errorf("%s and %s would both become %s; rewrite them into different folders",
				other, file, actual)
		}
		takenBy[actual] = file
		outputs = append(outputs, out)
	}
	cleanUp = func() {}
	err = os.Mkdir(folder, 0o777)
	if err == nil {
		cleanUp = func() { _ = os.Remove(folder) }
	} else if !errors.Is(err, os.ErrExist) {
		return nil, nil, fmt.Errorf("cannot make the folder %s: %w", folder, errors.Unwrap(err))
	}
	return newBatch(order, operands, outputs), cleanUp, nil
}

func (b *batch) outputs() (outputs []string) {
	for _, c := range b.copies {
		outputs = append(outputs, c.To)
	}
	return outputs
}

func (b *batch) orderOf(i int) rewriteOrder { return b.order.forOperand(b.operands[i], b.copies[i].To) }

// checkAhead says why an output could not be written to the folder, whatever its layout will be.
func (b *batch) checkAhead(ctx context.Context, folder string) error {
	for i := range b.copies {
		if err := rewrite.CheckAhead(ctx, b.orderOf(i).Request); err != nil {
			return err
		}
	}
	for _, refusal := range b.linkedOutputs(ctx) {
		return errors.New(refusal)
	}
	return host.CheckWritable(folder)
}

// An outcome is the end of one file of a batch.
type outcome struct {
	result rewrite.Result
	err    error
}

// failure returns the error's text, or "".
func (o outcome) failure() string {
	if o.err == nil {
		return ""
	}
	return o.err.Error()
}

// run rewrites each file after those that it points to, and tells report of each outcome at once. A written
// file gets a second outcome if it must be removed again. The files that ctx left no time for have none.
func (b *batch) run(ctx context.Context, console Console, report func(outcome)) []*outcome {
	outcomes := make([]*outcome, len(b.copies))
	settle := func(i int, o outcome) {
		outcomes[i] = &o
		report(o)
	}
	refusals := b.linkedOutputs(ctx)
	broken := links.InOrder(ctx, b.copies, b.order.States, func(i int) links.Outcome {
		if refusal, refused := refusals[i]; refused {
			settle(i, outcome{err: errors.New(refusal)})
			return links.Outcome{}
		}
		reply, err := b.orderOf(i).perform(ctx, console)
		switch {
		case err != nil:
			settle(i, outcome{err: err})
		case !reply.Postponed:
			settle(i, outcome{result: reply.Result})
		}
		return links.Outcome{Needs: reply.Needs, Written: err == nil && !reply.Postponed}
	})
	for _, i := range slices.Sorted(maps.Keys(broken)) {
		settle(i, outcome{err: b.withdraw(b.copies[i], broken[i])})
	}
	return outcomes
}

// fewFiles is the most files of which runUntilFailure shows every rewrite.
const fewFiles = 3

// reportKey is equal for rewrites whose reports differ only in their file, sizes and times.
func reportKey(r rewrite.Result) string {
	key := fmt.Sprint(r.Verified, r.Notes, r.Warnings)
	for _, d := range r.Datasets {
		key += fmt.Sprintln(d.Name, d.OldChunk, d.Chunk, d.Filters)
		if d.Loss != nil {
			key += fmt.Sprintln(d.MaxError)
		}
	}
	return key
}

// runUntilFailure shows the rewrites, and stops at the first that fails. Of many files it shows the first of each
// kind, and then their sum.
func (b *batch) runUntilFailure(ctx context.Context, console Console) error {
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	began := time.Now()
	many := len(b.copies) > fewFiles
	shown := map[string]bool{}
	outcomes := b.run(work, console, func(o outcome) {
		switch {
		case o.err == nil && many && shown[reportKey(o.result)]:
		case o.err == nil:
			shown[reportKey(o.result)] = true
			if err := console.ShowPart(o.result); err != nil {
				stop(err)
			}
		case work.Err() == nil:
			stop(o.err)
		case !errors.Is(o.err, context.Cause(work)):
			console.Tell("h5gauge: %v", o.err)
		}
	})
	if !many {
		return context.Cause(work)
	}
	return cmp.Or(context.Cause(work), console.ShowPart(b.summary(outcomes, began)))
}

// summary sums up the outcomes of a run that began at the given time.
func (b *batch) summary(outcomes []*outcome, began time.Time) *rewrite.Batch {
	summary := rewrite.NewBatch(b.order.DryRun)
	for i, o := range outcomes {
		if o != nil {
			summary.Add(b.copies[i].From, b.copies[i].To, o.result, o.failure())
		}
	}
	summary.Finish(time.Since(began))
	return summary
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
func (b *batch) linkedOutputs(ctx context.Context) map[int]string {
	refusals := map[int]string{}
	replaces := func(c links.Copy) bool { return publish.Replacing(c.To).Replaces() }
	if !b.order.Request.Force || len(b.copies) < 2 || !slices.ContainsFunc(b.copies, replaces) {
		return refusals
	}
	for i := 0; i < len(b.copies) && ctx.Err() == nil; i++ {
		// An input that cannot be read fails in its own rewrite.
		found, _ := findLinkedOutputs.Call(ctx, b.orderOf(i), nil)
		maps.Copy(refusals, found)
	}
	return refusals
}

// findLinkedOutputs is linkedOutputs for the input of one order.
var findLinkedOutputs = isolate.Define("find linked outputs",
	func(ctx context.Context, o rewriteOrder, _ isolate.Progress) (map[int]string, error) {
		names, namesErr := links.NamesIn(ctx, o.Request.In)
		reached, reachErr := links.Reach(ctx, o.Request.In, names)
		refusals := map[int]string{}
		for i := 0; i < len(o.Copies) && len(reached) > 0; i++ {
			if err := rewrite.CheckNotLinked(o.Copies[i].To, o.Request.In, reached); err != nil {
				refusals[i] = fmt.Sprintf("%s: %v", o.Copies[i].From, err)
			}
		}
		return refusals, errors.Join(namesErr, reachErr)
	})
