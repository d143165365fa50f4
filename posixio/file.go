package posixio

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/aligned"
)

// A file moves bytes at offsets, aligning them where O_DIRECT demands it.
type file struct {
	Options
	fd        int
	writable  bool
	mapping   []byte      // between Begin and End, if Mapped
	paddedEnd int64       // the end of the furthest block that was padded
	patchLock *sync.Mutex // held during patch by the threads that share the descriptor, if any do
}

var errShort = fmt.Errorf("the file ends before the selection: %w", io.ErrUnexpectedEOF)

// move writes p at offset, or reads it from there.
func (f *file) move(p []byte, offset int64, write bool) error {
	switch {
	case f.Mapped:
		return f.moveMapped(p, offset, write)
	case f.Direct && (offset%aligned.Block != 0 || !aligned.Is(p)):
		return f.bounce(p, offset, write)
	case write:
		return f.write(p, offset)
	}
	return f.read(p, offset, len(p))
}

// call makes one pread or pwrite, as trap says.
func (f *file) call(trap uintptr, p []byte, offset int64) (int, error) {
	var n uintptr
	var errno unix.Errno
	if f.Dedicated {
		n, _, errno = unix.RawSyscall6(trap, uintptr(f.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), uintptr(offset), 0, 0)
	} else {
		n, _, errno = unix.Syscall6(trap, uintptr(f.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), uintptr(offset), 0, 0)
	}
	if errno != 0 {
		return -1, errno
	}
	return int(n), nil
}

func (f *file) write(p []byte, offset int64) error {
	for len(p) > 0 {
		n, err := f.call(unix.SYS_PWRITE64, p, offset)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("write", err)
		}
		n = max(n, 0)
		p = p[n:]
		offset += int64(n)
	}
	return nil
}

// read fills at least the first needed bytes of p.
func (f *file) read(p []byte, offset int64, needed int) error {
	for done := 0; done < needed; {
		n, err := f.call(unix.SYS_PREAD64, p[done:], offset+int64(done))
		if n == 0 {
			return errShort
		}
		if err != nil && !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("read", err)
		}
		done += max(n, 0)
	}
	return nil
}

// bounce moves p through an aligned buffer, in whole blocks.
func (f *file) bounce(p []byte, offset int64, write bool) (err error) {
	buffer := copyBuffers.Get().(*[]byte)
	defer copyBuffers.Put(buffer)
	for len(p) > 0 && err == nil {
		skip := int(offset % aligned.Block)
		n := min(len(p), copyBufferBytes-skip)
		start := offset - int64(skip)
		blocks := (*buffer)[:(skip+n+aligned.Block-1)&^(aligned.Block-1)]
		if write {
			err = f.patch(blocks, start, skip, p[:n])
		} else {
			err = f.read(blocks, start, skip+n)
			copy(p, blocks[skip:skip+n])
		}
		p = p[n:]
		offset += int64(n)
	}
	return err
}

// patch writes p at skip bytes into the blocks at start, keeping what they hold around it.
func (f *file) patch(blocks []byte, start int64, skip int, p []byte) error {
	if f.patchLock != nil {
		f.patchLock.Lock()
		defer f.patchLock.Unlock()
	}
	if f.Shared { // another process may be patching the same blocks
		lock := unix.Flock_t{Type: unix.F_WRLCK, Start: start, Len: int64(len(blocks))}
		if err := unix.FcntlFlock(uintptr(f.fd), unix.F_OFD_SETLKW, &lock); err != nil {
			return os.NewSyscallError("lock", err)
		}
		lock.Type = unix.F_UNLCK
		defer unix.FcntlFlock(uintptr(f.fd), unix.F_OFD_SETLK, &lock) //nolint:errcheck // closing unlocks too
	}
	for at := 0; at < len(blocks); at += aligned.Block {
		if at >= skip && at+aligned.Block <= skip+len(p) {
			continue
		}
		block := blocks[at : at+aligned.Block]
		clear(block) // it may lie past the end of the file
		if err := f.read(block, start+int64(at), 1); err != nil && !errors.Is(err, errShort) {
			return err
		}
	}
	copy(blocks[skip:], p)
	f.paddedEnd = max(f.paddedEnd, start+int64(len(blocks)))
	return f.write(blocks, start)
}
