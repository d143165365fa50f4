package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// A fileTask is one attempt on one file of a batch. Its size does not depend on that of the batch.
type fileTask struct {
	Number       int
	Operand, Out string
	OnlyReach    bool // it only finds the files that the input reaches through links
	SkipExisting bool

	Keep              []string                  // the other inputs that Out is the same file as
	Written           map[string]rewrite.Result // this file's part of the order's
	Expected, Missing []string                  // the other outputs that the file may point to, and those that failed

	Slots      int
	Whole      bool // its rank has no more slots
	Threads    int
	Memory     rewrite.Memory
	SpaceBytes int64
}

// A fileReply is what became of a fileTask.
type fileReply struct {
	Number  int
	Result  rewrite.Result
	Skipped bool
	Error   string
	Status  int
	Needs   []string // the other outputs that the file points to
	Reached []string

	// If either of these is set, nothing was written, and the file must be tried again.
	Awaits    []string // the Needs that the task did not expect
	WantSlots int

	// The rest is for the pool. If the child lacks something, the call must be repeated with it.
	LacksOrder, LacksOutputs bool
	Unopened                 bool // the task ended before libhdf5 had a file, so a failure has not harmed the child
}

func (r *fileReply) fail(err error) {
	if err != nil {
		r.Error = err.Error()
		r.Status = exit.Status(err)
	}
}

// err returns the reply's error, or nil.
func (r fileReply) err() error {
	if r.Status == 0 {
		return nil
	}
	return exit.With(r.Status, errors.New(r.Error))
}

// A fileCall takes a task to a child. What is the same for all files travels only when the child asks for it.
type fileCall struct {
	Task    fileTask
	Batch   string
	Order   *rewriteOrder
	Outputs map[string]*links.Copy // by resolved name
}

// A batchMemory is what a child keeps from one call to the next.
type batchMemory struct {
	batch   string
	order   *rewriteOrder
	advice  *adviceIndex
	outputs map[string]*links.Copy
}

var remembered batchMemory

var performFileTask = isolate.Define("file of a batch",
	func(ctx context.Context, call fileCall, progress isolate.Progress) (fileReply, error) {
		if call.Order != nil {
			remembered = batchMemory{batch: call.Batch, order: call.Order, advice: newAdviceIndex(call.Order.Advice)}
		}
		if remembered.batch != call.Batch {
			return fileReply{LacksOrder: true}, nil
		}
		if call.Outputs != nil {
			remembered.outputs = call.Outputs
		}
		if isolate.Called() { // With a child on each core, none may start a thread for every core.
			runtime.GOMAXPROCS(min(call.Task.Threads, runtime.NumCPU()) + 1)
		}
		return remembered.perform(ctx, call.Task, progress), nil
	})

func (m *batchMemory) perform(ctx context.Context, t fileTask, progress isolate.Progress) (reply fileReply) {
	o := m.order.forOperand(t.Operand, t.Out)
	o.Written = t.Written
	o.Advice = m.advice.forFile(o.Request.In)
	o.useServers(ctx)
	defer remote.Forget()
	request := &o.Request
	request.Keep = slices.Concat(t.Keep, request.Keep)
	request.Threads = t.Threads
	request.Memory = t.Memory
	request.SpaceBytes = t.SpaceBytes
	if t.OnlyReach {
		return reach(ctx, request.In)
	}
	request.Siblings = m.siblings(t, &reply)
	err := checkExistingOutput(ctx, o, t.SkipExisting, &reply)
	if err == nil && !reply.Skipped && !reply.LacksOutputs {
		err = rewriteInBatch(ctx, o, t, &reply, progress)
	}
	if err != nil {
		reply.fail(fmt.Errorf("%s: %w", request.In, err))
	}
	if err != nil && !t.Whole && (wantsMemory(err.Error()) || errors.Is(err, rewrite.ErrOverSpace)) {
		reply.WantSlots = 2 * t.Slots
	}
	return reply
}

// reach finds the files that an input links to. An input that cannot be read fails again in its own rewrite.
func reach(ctx context.Context, in string) (reply fileReply) {
	if h5.IsNetCDF3(in) {
		return reply
	}
	names, namesErr := links.NamesIn(ctx, in)
	reached, reachErr := links.Reach(ctx, in, names)
	reply.Reached = reached
	reply.fail(errors.Join(namesErr, reachErr))
	return reply
}

// siblings returns the batch's copies that have not failed. If they are needed and the child lacks them, the reply asks.
func (m *batchMemory) siblings(t fileTask, reply *fileReply) links.Siblings {
	missing := setOf(t.Missing)
	return func(resolved string) *links.Copy {
		reply.LacksOutputs = m.outputs == nil
		if c := m.outputs[resolved]; c != nil && !missing[c.To] {
			return c
		}
		return nil
	}
}

// rewriteInBatch writes the file, unless the reply must ask for something first.
func rewriteInBatch(ctx context.Context, o rewriteOrder, t fileTask, reply *fileReply, progress isolate.Progress) error {
	o.mayWrite = func(job *rewrite.Job) bool {
		expected := setOf(t.Expected)
		reply.Needs = job.Needs()
		reply.Awaits = slices.DeleteFunc(slices.Clone(reply.Needs), func(need string) bool { return expected[need] })
		switch wanted := rewrite.SlotsFor(job.ValueBytes()); {
		case t.Whole:
		case wanted > t.Slots:
			reply.WantSlots = wanted
		case job.IsShortOfMemory():
			reply.WantSlots = 2 * t.Slots
		}
		return !reply.LacksOutputs && len(reply.Awaits) == 0 && reply.WantSlots == 0
	}
	done, err := o.performHere(ctx, progress)
	reply.Result = done.Result
	return err
}

// wantsMemory reports whether a higher limit may cure an error. Every such error names the flag as its remedy.
func wantsMemory(failure string) bool { return strings.Contains(failure, "--max-memory") }

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}

// checkExistingOutput refuses an output that exists and must stay, before the input is read. With skip, it marks the
// reply as Skipped if the output is what the order would write. Any other is replaced or refused as without skip.
func checkExistingOutput(ctx context.Context, o rewriteOrder, skip bool, reply *fileReply) error {
	r := o.Request
	_, inErr := remote.Stat(r.In)
	out, outErr := os.Stat(r.Out)
	if inErr != nil || outErr != nil { // The rewrite explains what is wrong.
		return nil
	}
	keep := append([]string{r.In}, r.Keep...)
	isKept := slices.ContainsFunc(keep, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && os.SameFile(info, out)
	})
	if !skip || isKept || !out.Mode().IsRegular() {
		err := rewrite.CheckName(r.Out, r.Force, keep...)
		reply.Unopened = err != nil
		if err != nil && !isKept && out.Mode().IsRegular() && !r.Force {
			return fmt.Errorf("%s exists; give --skip-existing to leave it, or --force to replace it", r.Out)
		}
		return err
	}
	doubt := checkOpens(r.Out)
	var warnings []string
	if doubt == nil {
		o.inspect = func(job *rewrite.Job) (err error) {
			warnings, err = job.CheckEarlier(ctx)
			return err
		}
		_, doubt = o.performHere(ctx, nil)
		if doubt != nil && !errors.Is(doubt, rewrite.ErrOtherOutput) {
			return doubt
		}
	}
	switch {
	case doubt == nil:
		reply.Skipped = true
		reply.Result.Warnings = warnings
	case !r.Force:
		return fmt.Errorf("%s exists, but %w; remove it, or add --force to replace such files", r.Out, doubt)
	}
	return nil
}

// checkOpens says why an existing output cannot be opened.
func checkOpens(path string) error {
	if !h5.IsHDF5(path) {
		return errors.New("it is not an HDF5 file")
	}
	file, err := input.Open(path)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), ";") // The remedy is one for an input.
		return fmt.Errorf("it cannot be opened (%s)", cause)
	}
	return file.Close()
}
