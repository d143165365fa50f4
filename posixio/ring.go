package posixio

import (
	"cmp"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The structures and constants of linux/io_uring.h.
type (
	ringParameters struct {
		submissions, completions, flags, cpu, idle, features, workQueue uint32
		_                                                               [3]uint32
		submit                                                          submitOffsets
		complete                                                        completeOffsets
	}
	submitOffsets struct {
		head, tail, mask, entries, flags, dropped, array uint32
		_                                                [3]uint32
	}
	completeOffsets struct {
		head, tail, mask, entries, overflow, array, flags uint32
		_                                                 [3]uint32
	}
	submission struct {
		opcode, flags   uint8
		priority        uint16
		fd              int32
		offset, address uint64
		length, options uint32
		tag             uint64
		_               [3]uint64
	}
	completion struct {
		tag    uint64
		result int32
		flags  uint32
	}
)

const (
	opRead           = 22
	opWrite          = 23
	submissionsAt    = 0x10000000
	enterGetEvents   = 1
	featureFilePlace = 1 << 3 // came in Linux 5.6, with those two operations
)

// A ring is an io_uring that one goroutine uses.
type ring struct {
	fd          uintptr
	indices     []byte // both queues' heads and tails, and the completions
	entries     []byte // the submissions
	params      ringParameters
	unsubmitted uintptr
}

// newRing fails on an old kernel, and where io_uring is forbidden, as in most containers.
func newRing(depth int) (*ring, error) {
	r := new(ring)
	fd, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, uintptr(depth), uintptr(unsafe.Pointer(&r.params)), 0)
	if errno != 0 {
		return nil, errno
	}
	r.fd = fd
	mapAt := func(offset int64, bytes uint32) ([]byte, error) {
		return unix.Mmap(int(fd), offset, int(bytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
	}
	var indicesErr, entriesErr, tooOld error
	r.indices, indicesErr = mapAt(0, max(
		r.params.submit.array+4*r.params.submissions,
		r.params.complete.array+uint32(unsafe.Sizeof(completion{}))*r.params.completions))
	r.entries, entriesErr = mapAt(submissionsAt, uint32(unsafe.Sizeof(submission{}))*r.params.submissions)
	if r.params.features&featureFilePlace == 0 {
		tooOld = unix.ENOSYS
	}
	if err := cmp.Or(tooOld, indicesErr, entriesErr); err != nil {
		r.close()
		return nil, err
	}
	for i := range r.params.submissions {
		r.word(r.params.submit.array + 4*i).Store(i)
	}
	return r, nil
}

// word returns the shared 32-bit value at an offset in the ring's mapping.
func (r *ring) word(offset uint32) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Pointer(&r.indices[offset]))
}

// add queues a request, whose buffer the caller keeps alive. The next enter submits it.
func (r *ring) add(s submission) {
	tail := r.word(r.params.submit.tail)
	all := unsafe.Slice((*submission)(unsafe.Pointer(&r.entries[0])), r.params.submissions)
	all[tail.Load()%r.params.submissions] = s
	tail.Add(1)
	r.unsubmitted++
}

// enter submits what is queued, and waits for the given number of completions. A signal may end the wait early.
func (r *ring) enter(completions uintptr, dedicated bool) error {
	call := unix.Syscall6
	if dedicated {
		call = unix.RawSyscall6
	}
	submitted, _, errno := call(unix.SYS_IO_URING_ENTER, r.fd, r.unsubmitted, completions, enterGetEvents, 0, 0)
	switch errno {
	case 0:
		r.unsubmitted -= submitted
	case unix.EINTR, unix.EAGAIN:
	default:
		return os.NewSyscallError("io_uring_enter", errno)
	}
	return nil
}

// idle reports whether there is no completion to take.
func (r *ring) idle() bool {
	return r.word(r.params.complete.head).Load() == r.word(r.params.complete.tail).Load()
}

// take returns the next completion, if there is one.
func (r *ring) take() (c completion, ok bool) {
	if r.idle() {
		return c, false
	}
	head := r.word(r.params.complete.head)
	all := unsafe.Slice((*completion)(unsafe.Pointer(&r.indices[r.params.complete.array])), r.params.completions)
	c = all[head.Load()%r.params.completions]
	head.Add(1)
	return c, true
}

// close releases the ring. It has nothing to report, since all that could fail has been waited for.
func (r *ring) close() {
	_ = unix.Munmap(r.indices)
	_ = unix.Munmap(r.entries)
	_ = unix.Close(int(r.fd))
}
