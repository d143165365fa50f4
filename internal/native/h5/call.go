// Package h5 is a thin binding to libhdf5. Library handles never leave it, calls run one
// at a time, and the library's error stack becomes one short Go error.
package h5

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// Causes of a failed open that callers explain in their own words.
var (
	ErrNotHDF5    = errors.New("not an HDF5 file")
	ErrTruncated  = errors.New("the file is truncated")
	ErrLocked     = errors.New("another program has the file open for writing")
	ErrMarkedOpen = errors.New("the file is marked as open for writing")
	ErrNoLocks    = errors.New("the file system cannot lock files")
)

// lock lets one call into the library at a time, since not every build of it is thread-safe.
var lock sync.Mutex

// A call is a sequence of library calls on one OS thread, where the error stack lives.
// It keeps the first failure; later calls get invalid handles and fail harmlessly.
type call struct {
	action  string
	input   *isolate.Input // nil unless the call is on a user's file
	err     error
	handles []C.hid_t
	strings []*C.char
}

// do runs body with the library to itself, and releases what body marked as temporary.
func do(action string, body func(*call)) error { return doOn(nil, action, body) }

func doOn(input *isolate.Input, action string, body func(*call)) error {
	if err := Start(); err != nil {
		return err
	}
	lock.Lock()
	defer lock.Unlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	input.Enter()
	defer input.Leave()
	C.h5g_enter()
	c := call{action: action, input: input}
	body(&c)
	c.release(0)
	c.noteFailedRead()
	for _, s := range c.strings {
		C.free(unsafe.Pointer(s))
	}
	return c.err
}

// do runs every call on the file, so that the supervisor can blame a crash or a hang on that file.
func (f *File) do(action string, body func(*call)) error { return doOn(f.input, action, body) }

// do runs every call on the dataset, for the same reason as File.do.
func (d *Dataset) do(action string, body func(*call)) error { return doOn(d.input, action, body) }

// markTransfer tells the supervisor that the rest of the call moves data, which may take long without being a hang.
func (c *call) markTransfer() {
	c.input.EnterTransfer()
	c.input.Leave()
}

// check records a negative result as the failure, and passes the result on.
func check[T ~int32 | ~int64](c *call, result T) T {
	c.input.Step()
	c.noteFailedRead()
	if result < 0 && c.err == nil {
		var failure C.h5g_error
		C.h5g_collect(&failure)
		c.err = describeFailure(c.action, &failure)
	}
	return result
}

// noteFailedRead makes the failure of a ReadFunc that of the call, even if the library has passed over it.
func (c *call) noteFailedRead() {
	if failedRead != nil && c.err == nil {
		c.err = failedRead
	}
	failedRead = nil
}

// temp checks a new handle and has it released when the call ends.
func (c *call) temp(id C.hid_t) C.hid_t {
	if check(c, id) >= 0 {
		c.handles = append(c.handles, id)
	}
	return id
}

// release closes the temporary handles, except for the first keep of them.
func (c *call) release(keep int) {
	for _, id := range slices.Backward(c.handles[keep:]) {
		C.H5Idec_ref(id)
	}
	c.handles = c.handles[:keep]
}

// cString returns a C copy of s that lasts until the call ends.
func (c *call) cString(s string) *C.char {
	copied := C.CString(s)
	c.strings = append(c.strings, copied)
	return copied
}

// refuse makes the call fail with a message of our own, unless it has failed already.
func (c *call) refuse(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// The library's message names errno only sometimes. These values are never left over from a harmless probe, so they can
// be trusted as the cause.
var reliableErrnos = []syscall.Errno{
	syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EMFILE, syscall.ENFILE,
	syscall.ENOMEM, syscall.EIO, syscall.EACCES, syscall.EROFS,
}

func describeFailure(action string, failure *C.h5g_error) error {
	text := C.GoString(&failure.text[0])
	return fmt.Errorf("%s: %w", action, causeOf(text, syscall.Errno(failure.errnum)))
}

// namedErrno finds the last errno in a message, since a file's name comes before it.
var namedErrno = regexp.MustCompile(`(?s).*errno = (\d{1,4}), error message`)

// causeOf interprets the library's innermost message, and the errno that the failed call left.
func causeOf(text string, errno syscall.Errno) error {
	lockRefused := fmt.Sprintf("lock file, errno = %d,", syscall.EWOULDBLOCK)
	if named := namedErrno.FindStringSubmatch(text); named != nil { // The library's clean-up may have changed errno since.
		number, _ := strconv.Atoi(named[1]) // It has at most four digits.
		errno = syscall.Errno(number)
	}
	switch {
	case slices.Contains(reliableErrnos, errno):
		return errno
	case strings.Contains(text, "signature not found"):
		return ErrNotHDF5
	case strings.Contains(text, "truncated file"):
		return ErrTruncated
	case strings.Contains(text, lockRefused):
		return ErrLocked
	case strings.Contains(text, "already open for write"):
		return ErrMarkedOpen
	case strings.Contains(text, "unable to lock file"), strings.Contains(text, "file locking disabled"):
		return fmt.Errorf("%w; set HDF5_USE_FILE_LOCKING=FALSE, which is safe while no other program writes the file",
			ErrNoLocks)
	case errno != 0 && strings.Contains(text, fmt.Sprintf("errno = %d,", errno)):
		return errno
	}
	line, _, _ := strings.Cut(text, "\n")
	return errors.New("libhdf5 says: " + line)
}

// sizes passes extents or coordinates to the library, without a copy.
func sizes(values []int64) *C.hsize_t { return (*C.hsize_t)(unsafe.Pointer(unsafe.SliceData(values))) }

func pointerTo(p []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(p)) }

// IsReadFailure reports whether the system or a server failed to read a file. Such an error says nothing about what the
// file holds, and may not happen again. A file that is missing or forbidden is not a read failure.
func IsReadFailure(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && !slices.Contains(pathErrnos, errno) || remote.IsFailure(err)
}

// pathErrnos mean that a path leads to no file that may be opened.
var pathErrnos = []syscall.Errno{
	syscall.ENOENT, syscall.ENOTDIR, syscall.EISDIR, syscall.ELOOP, syscall.ENAMETOOLONG,
	syscall.EACCES, syscall.EPERM, syscall.EINVAL,
}

// ignoreMalformed clears the call's error, unless it is a read failure. It follows reads of attributes that may not
// keep to their convention.
func (c *call) ignoreMalformed() {
	if !IsReadFailure(c.err) {
		c.err = nil
	}
}
