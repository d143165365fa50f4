package h5

// #include "reader.h"
import "C"

import (
	"errors"
	"io"
	"runtime/cgo"
	"sync"
	"unsafe"

	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// A ReadFunc fills p with the bytes of a file from an offset. raw says that they are a dataset's values, or the global
// heap. It may return io.EOF only if it has filled p as far as the file reaches.
type ReadFunc func(p []byte, offset int64, raw bool) (int, error)

// failedRead is the first error of a ReadFunc in the call that is under way. It replaces whatever the library makes of
// the failure. lock guards it.
var failedRead error

//export h5gRead
func h5gRead(source C.uintptr_t, raw C.int, offset C.haddr_t, size C.size_t, buffer unsafe.Pointer) C.herr_t {
	p := unsafe.Slice((*byte)(buffer), size)
	n, err := cgo.Handle(source).Value().(ReadFunc)(p, int64(offset), raw != 0)
	if errors.Is(err, io.EOF) && !remote.IsFailure(err) {
		clear(p[n:])
		return 0
	}
	if err == nil {
		return 0
	}
	if failedRead == nil {
		failedRead = err
	}
	return -1
}

var readerDriver = sync.OnceValue(func() C.hid_t { return C.h5g_register_reader() })

// OpenReader opens, read-only, a file of the given size whose bytes come from read. The library shares nothing between
// it and another open file, and cannot follow its links to other files. All its datasets must be closed before it is.
func OpenReader(name string, size int64, read ReadFunc) (*File, error) {
	f := &File{input: inputAt(name), source: cgo.NewHandle(read)}
	err := f.do("open the file", func(c *call) {
		access := c.temp(C.H5Pcreate(C.H5P_CLS_FILE_ACCESS_ID_g))
		settings := C.h5g_reader_settings{source: C.uintptr_t(f.source), size: C.haddr_t(size)}
		if check(c, C.H5Pset_driver(access, check(c, readerDriver()), unsafe.Pointer(&settings))) >= 0 {
			f.id = check(c, C.H5Fopen(c.cString(name), C.H5G_READ_ONLY, access))
		}
	})
	if err != nil {
		f.source.Delete()
		return nil, err
	}
	return f, nil
}

// bytesOf returns the size and the bytes of a user's file, which may be remote.
func bytesOf(name string) (file remote.File, size int64, read ReadFunc, err error) {
	file, err = remote.Open(name)
	if err != nil {
		return nil, 0, nil, errors.Unwrap(err)
	}
	info, err := file.Stat()
	if err != nil {
		_ = file.Close() // read-only
		return nil, 0, nil, err
	}
	return file, info.Size(), func(p []byte, offset int64, _ bool) (int, error) {
		if remote.IsURL(name) {
			defer isolate.Pause()()
		}
		return file.ReadAt(p, offset)
	}, nil
}

// openURL opens a remote input.
func openURL(name string) (*File, error) {
	_, size, read, err := bytesOf(name) // A remote file need not be closed.
	if err != nil {
		return nil, err
	}
	return OpenReader(name, size, read)
}

// S3Credentials are what ros3 signs its requests with. Without a KeyID it signs none.
type S3Credentials struct{ Region, KeyID, Secret, Token string }

// CheckROS3 says why the linked library's own driver for S3 cannot be used with some credentials.
func CheckROS3(credentials S3Credentials) error {
	switch {
	case C.H5G_HAS_ROS3 == 0:
		return errors.New("h5gauge's libhdf5 was built without ros3")
	case credentials.Token != "" && C.H5G_ROS3_TAKES_TOKEN == 0:
		return errors.New("ros3 takes temporary credentials only from HDF5 1.14.2 on")
	}
	return nil
}

// OpenROS3 opens an object by its http or https URL, through the library's own driver.
func OpenROS3(url string, credentials S3Credentials) (*File, error) {
	f := &File{}
	err := f.do("open the object", func(c *call) {
		access := c.temp(C.H5Pcreate(C.H5P_CLS_FILE_ACCESS_ID_g))
		check(c, C.h5g_use_ros3(access,
			c.cString(credentials.Region), c.cString(credentials.KeyID), c.cString(credentials.Secret), c.cString(credentials.Token)))
		if c.err == nil {
			f.id = check(c, C.H5Fopen(c.cString(url), C.H5G_READ_ONLY, access))
		}
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}
