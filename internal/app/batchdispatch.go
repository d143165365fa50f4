package app

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// A dispatcher takes every file of a batch through a crew once. It gives each its slots on a rank that is free.
type dispatcher struct {
	*batch
	crew      *crew
	onlyReach bool
	refusals  map[int]string // the files that fail without an attempt

	sequence   *links.Order
	wanted     []int // the slots of each file, if a rank has that many
	free       []int // the slots of each rank
	allSlots   int
	running    map[int]*assignment // by file
	spaceBytes int64               // what is neither written nor promised to a running task

	show            isolate.Progress
	shown           time.Time
	work            []int64 // of each file, for the progress bar
	allWork, done   int64
	settled, failed int
}

// An assignment is a task under way.
type assignment struct {
	rank, slots int
	spaceBytes  int64
	done        float64
}

// fileWork is the number of bytes that take about as long to rewrite as an empty file does.
const fileWork = 256 * units.KiB

// newDispatcher puts the largest files first, so that the ranks and the cores finish together.
func newDispatcher(b *batch, c *crew, onlyReach bool, show isolate.Progress) *dispatcher {
	d := &dispatcher{
		batch: b, crew: c, onlyReach: onlyReach, show: show,
		running: map[int]*assignment{}, spaceBytes: b.order.Request.SpaceBytes,
	}
	for _, share := range c.shares {
		d.free = append(d.free, share.slots)
		d.allSlots += share.slots
	}
	var numbers []int
	for i, c := range b.copies {
		var bytes int64
		if info, err := os.Stat(c.From); err == nil && !onlyReach {
			bytes = info.Size()
		}
		numbers = append(numbers, i)
		d.wanted = append(d.wanted, max(rewrite.SlotsFor(bytes), d.allSlots/len(b.copies)))
		d.work = append(d.work, fileWork+bytes)
		d.allWork += fileWork + bytes
	}
	slices.SortStableFunc(numbers, func(i, j int) int { return d.wanted[j] - d.wanted[i] })
	d.sequence = links.NewOrder(b.copies, numbers)
	return d
}

// run tells settle of the last reply for each file, with the share of the crew that it had. The files that ctx left
// no time for have none.
func (d *dispatcher) run(ctx context.Context, settle func(reply fileReply, share float64)) {
	for {
		if ctx.Err() == nil && d.startNext(settle) {
			continue
		}
		if len(d.running) == 0 {
			return
		}
		reply, ok := d.crew.await(ctx, func(p fileProgress) {
			if a := d.running[p.number]; a != nil {
				a.done = min(p.done, 1)
			}
			d.showProgress()
		})
		if !ok {
			return
		}
		d.receive(reply, settle)
	}
}

// startNext starts the next file. It returns false if there is none for now, or if no rank has its slots free.
func (d *dispatcher) startNext(settle func(fileReply, float64)) bool {
	i, ok := d.sequence.Peek()
	if !ok {
		return false
	}
	if refusal, refused := d.refusals[i]; refused {
		reply := fileReply{Number: i}
		reply.fail(fmt.Errorf("%s: %s", d.copies[i].From, refusal))
		d.sequence.Begin()
		d.conclude(reply)
		settle(reply, 0)
		return true
	}
	rank := d.freeRank(d.wanted[i])
	if rank < 0 {
		return false
	}
	d.sequence.Begin()
	t := d.taskFor(i, rank)
	d.free[rank] -= t.Slots
	d.spaceBytes -= t.SpaceBytes
	d.running[i] = &assignment{rank: rank, slots: t.Slots, spaceBytes: t.SpaceBytes}
	d.crew.start(rank, t)
	return true
}

// freeRank returns the rank with the most free slots among those that can take a file now, or -1.
func (d *dispatcher) freeRank(wanted int) int {
	best := -1
	for rank, free := range d.free {
		if free > 0 && free >= min(wanted, d.crew.shares[rank].slots) && (best < 0 || free > d.free[best]) {
			best = rank
		}
	}
	return best
}

func (d *dispatcher) taskFor(i, rank int) fileTask {
	share, c := d.crew.shares[rank], d.copies[i]
	t := fileTask{
		Number: i, Operand: d.operands[i], Out: c.To, OnlyReach: d.onlyReach, SkipExisting: d.skipExisting,
		Keep: d.inputsAt(c.To), Slots: min(d.wanted[i], share.slots),
	}
	t.Whole = t.Slots == share.slots
	t.Threads, t.Memory = share.budget.Share(t.Slots)
	t.Expected, t.Missing = d.sequence.Known(i)
	if written, found := d.order.Written[c.From]; found {
		t.Written = map[string]rewrite.Result{c.From: written}
	}
	if d.order.Request.SpaceBytes > 0 { // 0 would mean no limit.
		t.SpaceBytes = max(d.spaceBytes/int64(d.free[rank])*int64(t.Slots), 1)
	}
	return t
}

// receive frees a task's slots, and settles its file or has it tried again.
func (d *dispatcher) receive(reply fileReply, settle func(fileReply, float64)) {
	i := reply.Number
	a := d.running[i]
	delete(d.running, i)
	d.free[a.rank] += a.slots
	d.spaceBytes += a.spaceBytes - reply.Result.OutBytes
	if len(reply.Awaits) > 0 || reply.WantSlots > 0 {
		d.wanted[i] = max(d.wanted[i], reply.WantSlots)
		d.sequence.Postpone(i, reply.Awaits)
		return
	}
	if share := d.crew.shares[a.rank]; d.ranks != nil && share.slots < share.budget.Slots && wantsMemory(reply.Error) {
		reply.Error += " for each rank, since those of a host share the limit"
	}
	d.conclude(reply)
	settle(reply, float64(a.slots)/float64(d.allSlots))
	d.showProgress()
}

func (d *dispatcher) conclude(reply fileReply) {
	d.settled++
	d.done += d.work[reply.Number]
	switch {
	case reply.Status != 0:
		d.failed++
		d.sequence.Failed(reply.Number)
	case reply.Skipped:
		d.sequence.Kept(reply.Number)
	default:
		d.sequence.Written(reply.Number, reply.Needs)
	}
}

func (d *dispatcher) showProgress() {
	const interval = 50 * time.Millisecond
	if time.Since(d.shown) < interval {
		return
	}
	d.shown = time.Now()
	done := float64(d.done)
	for i, a := range d.running {
		done += a.done * float64(d.work[i])
	}
	doing := units.Count(int64(d.settled)) + " of " + units.Plural(len(d.copies), "file")
	switch {
	case d.onlyReach:
		doing = "following the links of " + doing
	case d.failed > 0:
		doing += ", " + units.Count(int64(d.failed)) + " failed"
	}
	d.show(done/float64(d.allWork), doing)
}
