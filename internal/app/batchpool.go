package app

import (
	"context"
	"errors"
	"sync"

	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// A batchSetup is what is the same for all files of a batch.
type batchSetup struct {
	ID     string
	Order  rewriteOrder
	Copies []links.Copy
}

// A pool performs tasks in supervised children, each of which serves many files. Its caller keeps the tasks under way
// within the pool's slots, and takes the reply to each.
type pool struct {
	ctx     context.Context
	setup   batchSetup
	outputs func() map[string]*links.Copy

	replies  chan fileReply
	progress chan fileProgress // what finds it full is dropped

	mutex   sync.Mutex
	free    int // slots
	idle    []*poolChild
	closing sync.WaitGroup
}

// A fileProgress is the share of a task that is done.
type fileProgress struct {
	number int
	done   float64
}

type poolChild struct {
	isolate.Child
	files int // how many its present process has served
}

// filesPerChild bounds what a process can gather of memory that libhdf5 does not give back.
const filesPerChild = 1000

func newPool(ctx context.Context, setup batchSetup, slots int) *pool {
	return &pool{
		ctx: ctx, setup: setup, free: slots,
		outputs: sync.OnceValue(func() map[string]*links.Copy { return byOutput(setup.Copies) }),
		replies: make(chan fileReply, slots), progress: make(chan fileProgress, slots),
	}
}

// start begins a task. It ends the idle children whose slots the task takes, since they hold memory.
func (p *pool) start(t fileTask) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	child := new(poolChild)
	if len(p.idle) > 0 {
		child, p.idle = p.idle[0], p.idle[1:]
	}
	p.free -= t.Slots
	p.closeIdle(p.free)
	go func() {
		reply := p.perform(child, t)
		p.mutex.Lock()
		p.free += t.Slots
		p.idle = append(p.idle, child)
		p.mutex.Unlock()
		p.replies <- reply
	}()
}

func (p *pool) closeIdle(keep int) {
	for ; len(p.idle) > keep; p.idle = p.idle[1:] {
		p.closing.Go(p.idle[0].end)
	}
}

// close ends the children. No task may be under way.
func (p *pool) close() {
	p.closeIdle(0)
	p.closing.Wait()
}

func (c *poolChild) end() {
	_ = c.Close() // Each of its files has had its reply.
	c.files = 0
}

// perform has the child do a task. A file is blamed for the end of a process only if that has served no other file.
func (p *pool) perform(child *poolChild, t fileTask) fileReply {
	reply, err := p.call(child, t)
	if err != nil && child.files > 0 && !isSignal(exit.Status(err)) {
		child.end()
		reply, err = p.call(child, t)
	}
	if _, quiet := errors.AsType[exit.Quiet](err); quiet {
		err = exit.Failed(err)
	}
	reply.fail(err)
	reply.Number = t.Number
	child.files++
	harmed := reply.Status != 0 && !reply.Unopened // After a failure, libhdf5 may still hold the files.
	if harmed || t.Slots > 1 && reply.Result.Out != "" || child.files == filesPerChild {
		child.end()
	}
	return reply
}

func isSignal(status int) bool { return status > 128 }

// call gives the child a task, and whatever else it asks for.
func (p *pool) call(child *poolChild, t fileTask) (fileReply, error) {
	call := fileCall{Task: t, Batch: p.setup.ID}
	for p.ctx.Err() == nil {
		reply, err := performFileTask.CallIn(p.ctx, &child.Child, call, func(done float64, _ string) {
			select {
			case p.progress <- fileProgress{t.Number, done}:
			default:
			}
		})
		switch {
		case err != nil:
			return reply, err
		case reply.LacksOrder:
			call.Order = &p.setup.Order
		case reply.LacksOutputs:
			call.Outputs = p.outputs()
		default:
			return reply, nil
		}
	}
	return fileReply{}, isolate.InterruptionOf(p.ctx)
}
