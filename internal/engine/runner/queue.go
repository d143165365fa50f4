package runner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/aligned"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// MaxDepth is the most transfers that a worker may have in flight.
const MaxDepth = 1024

// slotBytes is the room for one transfer of a sequence in a queue's buffer, which keeps each aligned.
func slotBytes(s plan.Sequence) int64 {
	return (s.Totals().LargestBytes + aligned.Block - 1) / aligned.Block * aligned.Block
}

// A flight replays a stint with several transfers under way.
type flight struct {
	*pass
	queue storage.Queue
	slots []slot
	free  []int
	now   time.Duration
}

// A slot holds one transfer.
type slot struct {
	op      plan.Op
	buffer  []byte
	bytes   int64
	began   time.Duration
	writing bool // now
}

// newFlight is for before the phase.
func (p *pass) newFlight() *flight {
	f := &flight{pass: p, slots: make([]slot, p.Case.Depth)}
	room := slotBytes(p.whole)
	for i := range f.slots {
		f.slots[i].buffer = p.buffer[int64(i)*room:][:room]
		f.free = append(f.free, i)
	}
	return f
}

// replay is that of a pass. A transfer's time is from its submission until its end is seen.
func (f *flight) replay() (err error) {
	defer func() { err = cmp.Or(err, f.closeQueue()) }()
	for again := true; again; {
		for i := int64(0); i < f.own.Len() && !f.over; i++ {
			if f.stopped.Load() {
				return context.Canceled
			}
			if err := f.launch(i); err != nil {
				return err
			}
		}
		if f.source != nil || f.duration == 0 || f.over {
			if err := f.drain(); err != nil {
				return err
			}
		}
		if again, err = f.startOver(); err != nil {
			return err
		}
	}
	f.countTransfers()
	return nil
}

// launch starts operation i, once it has a slot and overlaps no write that is under way.
func (f *flight) launch(i int64) error {
	if len(f.free) == 0 {
		if err := f.land(); err != nil {
			return err
		}
	}
	number := f.free[len(f.free)-1]
	s := &f.slots[number]
	f.own.Op(i, &s.op)
	f.done++
	if !s.op.Kind.Transfers() {
		return f.controlAlone(&s.op)
	}
	f.free = f.free[:len(f.free)-1]
	data, err := f.prepare(&s.op)
	if err != nil {
		return err
	}
	s.bytes = int64(len(data))
	if s.op.Kind == plan.Write {
		copy(s.buffer, data) // the source lends one box at a time
		for slices.ContainsFunc(f.slots, s.collides) {
			if err := f.land(); err != nil {
				return err
			}
		}
		s.writing = true
	}
	if f.queue == nil {
		if f.queue, err = f.file.handle.(storage.Queuer).Queue(len(f.slots)); err != nil { // Admit has seen that it is one
			return err
		}
	}
	s.began = clock()
	return f.queue.Submit(number, s.op.Boxes[0], s.buffer[:s.bytes], s.writing)
}

// collides reports whether another slot is writing within the bounds of this one's box.
func (s *slot) collides(other slot) bool {
	if !other.writing {
		return false
	}
	own, theirs := &s.op.Boxes[0], &other.op.Boxes[0]
	for a, start := range own.Start {
		if start >= theirs.End(a) || theirs.Start[a] >= own.End(a) {
			return false
		}
	}
	return true
}

// land waits for at least one transfer.
func (f *flight) land() error {
	ended, err := f.queue.Wait()
	f.now = clock()
	if f.now >= f.due {
		f.attend(f.now, 0)
	}
	for _, number := range ended {
		s := &f.slots[number]
		s.writing = false
		f.note(s.op.Kind, s.bytes, f.now-s.began)
		f.free = append(f.free, number)
	}
	return err
}

func (f *flight) drain() error {
	for len(f.free) < len(f.slots) {
		if err := f.land(); err != nil {
			return err
		}
	}
	return nil
}

// controlAlone makes a call that moves no data, with nothing in flight.
func (f *flight) controlAlone(op *plan.Op) error {
	if op.Kind == plan.Skip {
		return nil
	}
	if err := f.drain(); err != nil {
		return err
	}
	if op.Kind == plan.ReopenFile {
		if err := f.closeQueue(); err != nil {
			return err
		}
	}
	return f.control(op)
}

// closeQueue also counts the calls that the kernel's counters miss.
func (f *flight) closeQueue() error {
	if f.queue == nil {
		return nil
	}
	report, err := f.queue.Close()
	f.queue = nil
	f.addTraffic(record.Traffic{
		ReadCalls: report.Reads, ReadBytes: report.ReadBytes, WriteCalls: report.Writes, WrittenBytes: report.WrittenBytes,
	})
	if report.Reads+report.Writes > 0 {
		f.queues |= byRing
	}
	if report.Threads {
		f.queues |= byThreads
	}
	return err
}

// A queueKinds says what kept transfers in flight.
type queueKinds int

const (
	byRing queueKinds = 1 << iota
	byThreads
)

func (k queueKinds) String() string {
	return [...]string{"", record.Ring, record.Threads, record.Ring + " and " + record.Threads}[k]
}
