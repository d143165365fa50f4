package meta

import (
	"io"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These system calls take a path that ends in NUL, allocate nothing, and go past Go's scheduler. Those of
// package unix would add a quarter to a call that the kernel answers from its cache.

var workingFolder = unix.AT_FDCWD

// callOnPath makes a system call of the form name(AT_FDCWD, path, second, third), and retries it after a signal.
func callOnPath(trap uintptr, path []byte, second, third uintptr) (result int, err error) {
	for {
		r, _, errno := unix.RawSyscall6(trap, uintptr(workingFolder), uintptr(unsafe.Pointer(&path[0])), second, third, 0, 0)
		if errno == 0 {
			return int(r), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

func stat(path []byte) error {
	var about unix.Stat_t
	for {
		_, _, errno := unix.RawSyscall6(unix.SYS_NEWFSTATAT, uintptr(workingFolder), uintptr(unsafe.Pointer(&path[0])),
			uintptr(unsafe.Pointer(&about)), 0, 0, 0)
		if errno == 0 {
			return nil
		}
		if errno != unix.EINTR {
			return errno
		}
	}
}

func unlink(path []byte) error {
	_, err := callOnPath(unix.SYS_UNLINKAT, path, 0, 0)
	return err
}

// transferPlain opens a file, reads or writes all of data with move, and closes it.
func transferPlain(path []byte, flags uintptr, move func(int, []byte) (int, error), data []byte) error {
	fd, err := callOnPath(unix.SYS_OPENAT, path, flags|unix.O_CLOEXEC, 0o666)
	if err != nil {
		return err
	}
	for len(data) > 0 && err == nil {
		var n int
		if n, err = move(fd, data); n == 0 && err == nil {
			err = io.ErrUnexpectedEOF
		}
		data = data[max(n, 0):]
	}
	if _, _, errno := unix.RawSyscall(unix.SYS_CLOSE, uintptr(fd), 0, 0); errno != 0 && err == nil {
		return errno
	}
	return err
}
