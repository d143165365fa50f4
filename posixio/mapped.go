package posixio

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// mapDataset maps the bytes of the dataset. A writer first makes the file that long, without allocating its blocks,
// as numpy.memmap does. A reader maps what there is.
func (f *file) mapDataset(bytes int64) error {
	size, err := f.size()
	if err != nil {
		return err
	}
	protection := unix.PROT_READ
	if f.writable {
		protection |= unix.PROT_WRITE
	}
	if f.writable && size < bytes {
		if err := unix.Ftruncate(f.fd, bytes); err != nil {
			return os.NewSyscallError("ftruncate", err)
		}
		size = bytes
	}
	if min(size, bytes) == 0 {
		return nil
	}
	f.mapping, err = unix.Mmap(f.fd, 0, int(min(size, bytes)), protection, unix.MAP_SHARED)
	return os.NewSyscallError("mmap", err)
}

// unmap leaves the dirty pages to the kernel, where an fsync of the file finds them. It fails if the file has
// shrunk, because a transfer in what is now the last page would have met no fault.
func (f *file) unmap() error {
	if f.mapping == nil {
		return nil
	}
	err := cmp.Or(f.requireSize(int64(len(f.mapping))), os.NewSyscallError("munmap", unix.Munmap(f.mapping)))
	f.mapping = nil
	return err
}

func (f *file) size() (int64, error) {
	var stat unix.Stat_t
	err := unix.Fstat(f.fd, &stat)
	return stat.Size, os.NewSyscallError("fstat", err)
}

func (f *file) requireSize(bytes int64) error {
	size, err := f.size()
	if err == nil && size < bytes {
		return errShort
	}
	return err
}

// moveMapped copies p to the mapping at offset, or from there.
func (f *file) moveMapped(p []byte, offset int64, write bool) error {
	end := offset + int64(len(p))
	if end > int64(len(f.mapping)) {
		return errShort
	}
	to, from := p, f.mapping[offset:end]
	if write {
		to, from = from, to
	}
	if copyUnlessFault(to, from) {
		return nil
	}
	// A fault has no errno, so the same transfer is tried as a system call, to learn the cause.
	err := f.requireSize(end)
	switch {
	case err != nil:
	case write:
		err = f.write(p, offset)
	default:
		err = f.read(p, offset, len(p))
	}
	return fmt.Errorf("a page of the mapped file faulted: %w", cmp.Or[error](err, unix.EIO))
}

// copyUnlessFault copies, and returns false where the program would otherwise die of SIGBUS.
func copyUnlessFault(to, from []byte) (copied bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { _ = recover() }() // only a fault can make copy panic
	copy(to, from)
	return true
}
