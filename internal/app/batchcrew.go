package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"syscall"
	"time"

	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// A crew is the pools that work on a batch, as the leader sees them: its own, and under MPI that of each other rank.
type crew struct {
	shares []rankShare // by rank
	pool   *pool
	mail   *group.Mailbox[letter] // nil without other ranks

	stop    context.CancelCauseFunc // ends the work of the whole crew
	stopped bool                    // the other ranks have been told so
	failure error                   // of the mail; no further reply can be trusted
}

// A rankShare is the slots that one rank has of its host's budget.
type rankShare struct {
	budget rewrite.Budget
	slots  int
}

// A letter passes between the leader and another rank. It has one of its fields.
type letter struct {
	Task   *fileTask
	Reply  *fileReply
	Signal isolate.Interruption // the work is to stop, but each task under way still gets its reply
	End    bool
}

// mostChildren returns how many children this process has descriptors for.
func mostChildren() int {
	const each = 8
	return int(min(max((host.Limit(syscall.RLIMIT_NOFILE)-runner.SpareDescriptors)/each, 1), 1<<20))
}

// withCrew calls lead with a crew for the batch, and with a context that also ends when another rank is stopped. It
// returns why the work was cut short, or could not begin.
func (b *batch) withCrew(ctx context.Context, lead func(context.Context, *crew)) error {
	setup := batchSetup{ID: rand.Text(), Order: b.order, Copies: b.copies}
	setup.Order.Written = nil
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	leadWith := func(shares []rankShare, mail *group.Mailbox[letter]) error {
		c := &crew{shares: shares, pool: newPool(work, setup, shares[0].slots), mail: mail, stop: stop}
		lead(work, c)
		if c.failure == nil {
			c.tellOthers(letter{End: true})
			c.pool.close()
		}
		return c.failure
	}
	if b.ranks != nil {
		err := b.leadRanks(ctx, setup, leadWith)
		return cmp.Or(err, context.Cause(work))
	}
	budget := rewrite.NewBudget(b.order.Request.Threads, b.order.Request.Memory, mostChildren())
	err := leadWith([]rankShare{{budget, budget.Slots}}, nil)
	return cmp.Or(err, context.Cause(work))
}

func (c *crew) send(rank int, l letter) { c.failure = cmp.Or(c.failure, c.mail.Send(rank, l)) }

func (c *crew) tellOthers(l letter) {
	for rank := 1; rank < len(c.shares); rank++ {
		c.send(rank, l)
	}
}

// start begins a task on a rank that has the slots for it.
func (c *crew) start(rank int, t fileTask) {
	if rank == 0 {
		c.pool.start(t)
	} else {
		c.send(rank, letter{Task: &t})
	}
}

// await returns the next reply, or false after a failure. Meanwhile it passes on the progress of this rank's tasks.
func (c *crew) await(ctx context.Context, progress func(fileProgress)) (fileReply, bool) {
	for c.failure == nil {
		var pause <-chan time.Time
		if c.mail != nil {
			if len(c.pool.replies) == 0 {
				if reply := c.readMail(ctx); reply != nil {
					return *reply, true
				}
			}
			pause = time.After(c.mail.Pause())
		}
		select {
		case reply := <-c.pool.replies:
			return reply, true
		case p := <-c.pool.progress:
			progress(p)
		case <-pause:
		}
	}
	return fileReply{}, false
}

// readMail returns a reply that another rank has sent, or nil. It also spreads a signal that any rank has had.
func (c *crew) readMail(ctx context.Context) *fileReply {
	if ctx.Err() != nil && !c.stopped {
		c.stopped = true
		c.tellOthers(letter{Signal: isolate.InterruptionOf(ctx)})
	}
	l, err := c.mail.Receive()
	c.failure = cmp.Or(c.failure, err)
	if l == nil || err != nil {
		return nil
	}
	if l.Signal != 0 {
		c.stop(l.Signal)
	}
	return l.Reply
}

// follow is the part of a rank other than the leader: it performs the tasks that it is sent, until the end.
func follow(ctx context.Context, setup batchSetup, slots int, mail *group.Mailbox[letter]) error {
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	p := newPool(work, setup, slots)
	interrupted := ctx.Done()
	for {
		l, err := mail.Receive()
		switch {
		case err != nil:
		case l == nil:
			select {
			case reply := <-p.replies:
				err = mail.Send(0, letter{Reply: &reply})
			case <-interrupted:
				interrupted = nil
				err = mail.Send(0, letter{Signal: isolate.InterruptionOf(ctx)})
			case <-time.After(mail.Pause()):
			}
		case l.Task != nil:
			p.start(*l.Task)
		case l.End:
			p.close()
			return nil
		default:
			stop(l.Signal)
		}
		if err != nil {
			return err
		}
	}
}
