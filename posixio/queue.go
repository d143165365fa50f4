package posixio

import (
	"cmp"
	"errors"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/aligned"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A queue gives transfers to an io_uring for as long as each is one plain request. From the first that is not,
// or if there is no io_uring, each slot has a thread.
type queue struct {
	*handle
	slots    []slot
	ring     *ring // nil once threads have taken over
	finished chan threadResult
	inFlight int
	done     []int // slots that Wait has not yet returned
	returned []int
	report   storage.QueueReport
}

// A slot is a transfer in flight.
type slot struct {
	p      []byte
	write  bool
	offset int64 // in the file, if the transfer goes through the ring

	box    storage.Selection // this and the next two are for the slot's thread
	own    *handle
	begins chan struct{}
}

// A threadResult is a thread's report that its slot's transfer has ended.
type threadResult struct {
	slot int
	err  error
}

// Queue implements storage.Queuer.
func (h *handle) Queue(depth int) (storage.Queue, error) {
	if err := h.requireDataset(); err != nil {
		return nil, err
	}
	if depth < 1 {
		return nil, errors.New("a queue's depth is at least 1")
	}
	q := &queue{handle: h, slots: make([]slot, depth)}
	q.ring, _ = newRing(depth) // without one there are threads, as the report says
	return q, nil
}

func (q *queue) Submit(number int, s storage.Selection, p []byte, write bool) error {
	if err := q.dataset.CheckSlab(&s, len(p)); err != nil {
		return err
	}
	const largestRequest = 1 << 30
	offset, single := q.singleRun(&s)
	offset *= q.dataset.Type.Size
	plain := single && !q.file.Mapped && len(p) <= largestRequest && (!q.file.Direct || offset%aligned.Block == 0 && aligned.Is(p))
	if q.finished == nil && (q.ring == nil || !plain) {
		if err := q.startThreads(); err != nil {
			return err
		}
	}
	taken := &q.slots[number]
	taken.p = p
	taken.write = write
	q.inFlight++
	if q.ring == nil {
		taken.box = s
		taken.begins <- struct{}{}
		return nil
	}
	taken.offset = offset
	q.request(number)
	// Submit at once: requests that travel in batches also end in batches, and the device idles between them.
	return q.ring.enter(0, q.file.Dedicated)
}

// request gives the ring what is left of a slot's transfer.
func (q *queue) request(number int) {
	s := &q.slots[number]
	opcode := uint8(opRead)
	calls := &q.report.Reads
	if s.write {
		opcode = opWrite
		calls = &q.report.Writes
	}
	*calls++
	q.ring.add(submission{
		opcode: opcode, fd: int32(q.file.fd), offset: uint64(s.offset),
		address: uint64(uintptr(unsafe.Pointer(&s.p[0]))), length: uint32(len(s.p)), tag: uint64(number),
	})
}

// complete accounts for a request that the ring has ended, and requests the rest if it was short.
func (q *queue) complete(c completion) error {
	s := &q.slots[c.tag]
	moved := max(int(c.result), 0)
	s.p = s.p[moved:]
	s.offset += int64(moved)
	name, bytes := "read", &q.report.ReadBytes
	if s.write {
		name, bytes = "write", &q.report.WrittenBytes
	}
	*bytes += int64(moved)
	var err error
	switch errno := unix.Errno(-c.result); {
	case c.result == 0:
		err = errShort
	case c.result < 0 && errno != unix.EINTR:
		err = os.NewSyscallError(name, errno)
	case len(s.p) > 0:
		q.request(int(c.tag))
		return nil
	}
	q.markDone(int(c.tag))
	return err
}

func (q *queue) markDone(number int) {
	q.inFlight--
	q.done = append(q.done, number)
}

// await waits for a transfer to end, and marks those that have. If broken is set, the error is the ring's own;
// otherwise it is a transfer's.
func (q *queue) await() (broken bool, err error) {
	if q.ring == nil {
		for more := true; more; more = len(q.finished) > 0 {
			f := <-q.finished
			q.markDone(f.slot)
			err = cmp.Or(err, f.err)
		}
		return false, err
	}
	if q.ring.idle() || q.ring.unsubmitted > 0 {
		if err := q.ring.enter(1, q.file.Dedicated); err != nil {
			return true, err
		}
	}
	// One at a time, as fio does: a transfer's time then lasts until its slot is used again.
	if c, ok := q.ring.take(); ok {
		err = q.complete(c)
	}
	return false, err
}

func (q *queue) Wait() ([]int, error) {
	for len(q.done) == 0 && q.inFlight > 0 {
		if _, err := q.await(); err != nil {
			return nil, err
		}
	}
	q.returned, q.done = q.done, q.returned[:0]
	return q.returned, nil
}

// drain waits for every transfer in flight, and lets go of the ring.
func (q *queue) drain() (first error) {
	for broken := false; q.inFlight > 0 && !broken; {
		var err error
		broken, err = q.await()
		first = cmp.Or(first, err)
	}
	if q.ring != nil {
		q.ring.close()
		q.ring = nil
	}
	return first
}

// startThreads drains and closes the ring, and starts a goroutine for each slot.
func (q *queue) startThreads() error {
	if err := q.drain(); err != nil {
		return err
	}
	q.report.Threads = true
	q.finished = make(chan threadResult, len(q.slots))
	patchLock := new(sync.Mutex)
	for number := range q.slots {
		s := &q.slots[number]
		s.own = &handle{file: q.file, dataset: q.dataset, grid: plan.NewGrid(q.dataset.Shape, q.dataset.Chunk)}
		s.own.file.patchLock = patchLock
		s.own.file.Dedicated = false // there may be more threads than GOMAXPROCS
		s.begins = make(chan struct{}, 1)
		go func() {
			for range s.begins {
				q.finished <- threadResult{number, s.own.transfer(&s.box, s.p, s.write)}
			}
		}()
	}
	return nil
}

func (q *queue) Close() (storage.QueueReport, error) {
	err := q.drain()
	for i := range q.slots {
		if s := &q.slots[i]; s.own != nil {
			close(s.begins)
			q.file.paddedEnd = max(q.file.paddedEnd, s.own.file.paddedEnd)
			s.own = nil
		}
	}
	return q.report, err
}
