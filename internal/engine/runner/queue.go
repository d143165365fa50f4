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

// slotBytes returns the room that one transfer of a sequence takes in a queue's buffer, rounded up so that each
// is aligned.
func slotBytes(s plan.Sequence) int64 {
	return (s.Totals().LargestBytes + aligned.Block - 1) / aligned.Block * aligned.Block
}

// A queuedRun is a phaseRun with several transfers in flight.
type queuedRun struct {
	*phaseRun
	queue storage.Queue
	slots []slot
	free  []int
}

// A slot holds one transfer.
type slot struct {
	op      plan.Op
	buffer  []byte
	bytes   int64
	began   time.Duration
	writing bool // it holds a write that is in flight
}

// newQueuedRun divides the buffer into slots. It allocates, so it is called before the phase is timed.
func (p *phaseRun) newQueuedRun() *queuedRun {
	q := &queuedRun{phaseRun: p, slots: make([]slot, p.Case.Depth)}
	room := slotBytes(p.whole)
	for i := range q.slots {
		q.slots[i].buffer = p.buffer[int64(i)*room:][:room]
		q.free = append(q.free, i)
	}
	return q
}

// replay issues the sequence with up to Depth transfers in flight. A transfer's time is from its submission
// until its end is seen.
func (q *queuedRun) replay() (err error) {
	defer func() { err = cmp.Or(err, q.closeQueue()) }()
	for again := true; again; {
		for i := int64(0); i < q.own.Len() && !q.over; i++ {
			if q.stopped.Load() {
				return context.Canceled
			}
			if err := q.submit(i); err != nil {
				return err
			}
		}
		if q.source != nil || q.duration == 0 || q.over {
			if err := q.drain(); err != nil {
				return err
			}
		}
		if again, err = q.restart(); err != nil {
			return err
		}
	}
	q.countTransfers()
	return nil
}

// submit starts operation i, once it has a slot and overlaps no write that is under way.
func (q *queuedRun) submit(i int64) error {
	if len(q.free) == 0 {
		if err := q.reap(); err != nil {
			return err
		}
	}
	number := q.free[len(q.free)-1]
	s := &q.slots[number]
	q.own.Op(i, &s.op)
	q.done++
	if !s.op.Kind.Transfers() {
		return q.controlWhenIdle(&s.op)
	}
	q.free = q.free[:len(q.free)-1]
	data, err := q.prepare(&s.op)
	if err != nil {
		return err
	}
	s.bytes = int64(len(data))
	if s.op.Kind == plan.Write {
		copy(s.buffer, data) // the source lends one box at a time
		for slices.ContainsFunc(q.slots, s.collides) {
			if err := q.reap(); err != nil {
				return err
			}
		}
		s.writing = true
	}
	if q.queue == nil {
		if q.queue, err = q.file.handle.(storage.Queuer).Queue(len(q.slots)); err != nil { // Admit has seen that it is one
			return err
		}
	}
	s.began = clock()
	return q.queue.Submit(number, s.op.Boxes[0], s.buffer[:s.bytes], s.writing)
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

// reap waits for at least one transfer to end, and records and frees those that have.
func (q *queuedRun) reap() error {
	ended, err := q.queue.Wait()
	now := clock()
	if now >= q.due {
		q.checkTimers(now, 0)
	}
	for _, number := range ended {
		s := &q.slots[number]
		s.writing = false
		q.note(s.op.Kind, s.bytes, now-s.began)
		q.free = append(q.free, number)
	}
	return err
}

// drain waits until no transfer is in flight.
func (q *queuedRun) drain() error {
	for len(q.free) < len(q.slots) {
		if err := q.reap(); err != nil {
			return err
		}
	}
	return nil
}

// controlWhenIdle makes a call that moves no data, with nothing in flight.
func (q *queuedRun) controlWhenIdle(op *plan.Op) error {
	if op.Kind == plan.Skip {
		return nil
	}
	if err := q.drain(); err != nil {
		return err
	}
	if op.Kind == plan.ReopenFile {
		if err := q.closeQueue(); err != nil {
			return err
		}
	}
	return q.control(op)
}

// closeQueue closes the queue if it is open, and counts the calls that the kernel's counters miss.
func (q *queuedRun) closeQueue() error {
	if q.queue == nil {
		return nil
	}
	report, err := q.queue.Close()
	q.queue = nil
	q.addTraffic(record.Traffic{
		ReadCalls: report.Reads, ReadBytes: report.ReadBytes, WriteCalls: report.Writes, WrittenBytes: report.WrittenBytes,
	})
	if report.Reads+report.Writes > 0 {
		q.queues |= byRing
	}
	if report.Threads {
		q.queues |= byThreads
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
