package runner

import (
	"context"
	"slices"

	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// A dispatcher gives tasks to the first size members of a group. After the first error, which it keeps, it does
// nothing.
type dispatcher struct {
	ctx   context.Context
	group group.Group
	size  int
	err   error
}

// working reports whether there has been no error, and no cancellation.
func (c *dispatcher) working() bool {
	if c.err == nil {
		c.err = c.ctx.Err()
	}
	return c.err == nil
}

// collect runs a task and returns the workers' replies.
func collect[Reply any](c *dispatcher, t group.Task) (replies []Reply) {
	if c.working() {
		replies, c.err = group.Do[Reply](c.ctx, c.group, c.size, t)
	}
	return replies
}

// do runs a task that has no reply.
func (c *dispatcher) do(t group.Task) {
	if c.working() {
		_, c.err = c.group.Run(c.ctx, c.size, t)
	}
}

// files runs a filesTask, and joins the workers' lists.
func (c *dispatcher) files(t filesTask) fileList {
	var all fileList
	for _, list := range collect[fileList](c, t) {
		all.Paths = append(all.Paths, list.Paths...)
		all.Bytes += list.Bytes
	}
	return all
}

// A repeat is a Repeat with what else was seen of its files.
type repeat struct {
	Repeat
	paths  []string
	copies float64 // how many times over the workers' files span the dataset
}

// runRepeat takes a case through its phases, with its files at path.
func (b *Batch) runRepeat(ctx context.Context, c *Case, path string, keep bool) (repeat, error) {
	workers := &dispatcher{ctx: ctx, group: b.runner.group, size: c.Workers}
	var seen repeat
	seen.Verified = c.Write != nil && b.method.Verify && !c.Lossy
	for _, bytes := range collect[float64](workers, assignTask{Case: *c, Method: b.method, Path: path}) {
		seen.copies += bytes / float64(c.Dataset.Bytes())
	}
	if c.updates() {
		workers.do(fillTask{})
	}
	seen.Phases = b.measureAll(workers, c, seen.Verified)
	ours := c.Existing == ""
	files := workers.files(filesTask{Remove: ours && !keep})
	seen.paths = files.Paths
	seen.FileBytes = files.Bytes
	if workers.err != nil && ours && b.runner.group.Size() == 1 { // make room for the other cases
		cleaner := &dispatcher{ctx: ctx, group: b.runner.group, size: 1}
		cleaner.files(filesTask{Remove: true})
	}
	return seen, workers.err
}

// measureAll times a case's phases. What a phase wrote is verified as late as possible, so that
// this sees the bytes that cold reads fetched from storage.
func (b *Batch) measureAll(workers *dispatcher, c *Case, verify bool) (phases []record.Phase) {
	var unverified *verifyTask
	check := func() {
		if verify && unverified != nil {
			workers.do(*unverified)
		}
		unverified = nil
	}
	for index := range c.phases() {
		if c.op(index) != record.Read {
			check()
		}
		phase, timings := b.measure(workers, c, index)
		phases = append(phases, phase)
		if c.op(index) != record.Read {
			unverified = &verifyTask{Phase: index, Done: b.operationsDone(timings)}
		}
		cutShort := slices.ContainsFunc(timings, func(t Timing) bool { return t.CutShort })
		if c.op(index) == record.Write && (c.leavesHoles() || cutShort && len(c.phases()) > 1) {
			check()
			workers.files(filesTask{Remove: true})
			workers.do(fillTask{})
			unverified = &verifyTask{Fill: true}
		}
	}
	check()
	return phases
}

// operationsDone returns how many operations each worker made, or nil if each goes through its sequence exactly
// once.
func (b *Batch) operationsDone(timings []Timing) (done []int64) {
	if b.method.Duration == 0 {
		return nil
	}
	for _, t := range timings {
		done = append(done, t.Done)
	}
	return done
}

// measure times one phase on all of a case's workers.
func (b *Batch) measure(workers *dispatcher, c *Case, index int) (phase record.Phase, timings []Timing) {
	state, note := b.prepareCache(workers, c, index)
	if workers.working() {
		phase, timings, workers.err = b.runner.Measure(workers.ctx, workers.size, measureTask{Phase: index}, b.method.InDetail)
	}
	phase.PageCache = state
	phase.CacheNote = note
	var readBytes int64
	for _, t := range timings {
		readBytes += t.Moved[plan.Read].Bytes
	}
	noteStorageShare(&phase, c, c.phases()[index], readBytes)
	return phase, timings
}
