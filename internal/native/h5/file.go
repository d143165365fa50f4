package h5

// #include "shim.h"
import "C"

import (
	"fmt"
	"runtime/cgo"
	"strings"
	"sync/atomic"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// Access says how a file is opened. A zero field leaves the library's default.
type Access struct {
	Driver               drivers.Driver // resolved
	Alignment, Threshold int64
	SieveBytes           int64 // negative for none
	PageBytes            int64 // a new file is allocated in pages of this size
	PageBufferBytes      int64
	Format               Format
}

// A Format is a version of HDF5's file format.
type Format int

// The formats that can be asked for.
const (
	OldestFormat Format = iota + 1
	NewestFormat
)

// A Mode is a way to open a file.
type Mode int

// The modes.
const (
	ReadOnly Mode = iota
	ReadWrite
	Create
)

// A File is an open HDF5 file.
type File struct {
	id     C.hid_t
	driver drivers.Driver
	input  *isolate.Input // nil for a file of our own
	source cgo.Handle     // its ReadFunc, or 0 if it has a driver of the library
}

// Open opens or creates the file at path. To be read, that may be a URL.
func Open(path string, mode Mode, a Access) (*File, error) {
	if mode == ReadOnly && remote.IsURL(path) {
		return openURL(path)
	}
	name := drivers.LibraryName(a.Driver, path)
	f, err := open(name, mode, a)
	// ROMIO takes what comes before a colon for the file system's type; Open MPI's own I/O does not.
	_, mpio := a.Driver.(drivers.MPIO)
	if err != nil && mpio && strings.Contains(name, ":") {
		if f, again := open("ufs:"+name, mode, a); again == nil {
			return f, nil
		}
	}
	return f, err
}

func open(name string, mode Mode, a Access) (*File, error) {
	f := &File{driver: a.Driver}
	action := "open the file"
	if mode == Create {
		action = "create the file"
	}
	if mode == ReadOnly {
		f.input = inputAt(name)
	}
	err := f.do(action, func(c *call) {
		access := c.accessList(a)
		c.allowUnnamed(access, name, false)
		creation := C.hid_t(C.H5P_DEFAULT)
		if mode == Create && a.PageBytes > 0 {
			creation = c.temp(C.H5Pcreate(C.H5P_CLS_FILE_CREATE_ID_g))
			check(c, C.H5Pset_file_space_strategy(creation, C.H5F_FSPACE_STRATEGY_PAGE, false, 1))
			check(c, C.H5Pset_file_space_page_size(creation, C.hsize_t(a.PageBytes)))
		}
		if c.err != nil {
			return
		}
		switch mode {
		case Create:
			f.id = check(c, C.H5Fcreate(c.cString(name), C.H5G_TRUNCATE, creation, access))
		case ReadWrite:
			f.id = check(c, C.H5Fopen(c.cString(name), C.H5G_READ_WRITE, access))
		default:
			f.id = check(c, C.H5Fopen(c.cString(name), C.H5G_READ_ONLY, access))
		}
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// memoryFiles counts the files of InMemory, to give each its own name.
var memoryFiles atomic.Int64

// InMemory creates a file that never reaches a disk. It ignores a.Driver.
func InMemory(a Access) (*File, error) {
	a.Driver = drivers.Core{IncrementBytes: 64 << 10, NoBackingStore: true}
	return Open(memoryFileName(), Create, a)
}

// memoryFileName returns a new name that no file has. The library tells open files apart by name, and first tries to
// open this one.
func memoryFileName() string { return fmt.Sprintf("/dev/null/%d", memoryFiles.Add(1)) }

// accessList returns a temporary file access list with the settings of a.
func (c *call) accessList(a Access) C.hid_t {
	list := c.temp(C.H5Pcreate(C.H5P_CLS_FILE_ACCESS_ID_g))
	switch d := a.Driver.(type) {
	case drivers.Stdio:
		check(c, C.H5Pset_fapl_stdio(list))
	case drivers.Core:
		check(c, C.H5Pset_fapl_core(list, C.size_t(d.IncrementBytes), C.hbool_t(!d.NoBackingStore)))
		if d.WriteTracking {
			check(c, C.H5Pset_core_write_tracking(list, true, 512<<10))
		}
	case drivers.Family:
		check(c, C.H5Pset_fapl_family(list, C.hsize_t(d.MemberBytes), C.H5P_DEFAULT))
	case drivers.Split:
		check(c, C.H5Pset_fapl_split(list, c.cString("-m.h5"), C.H5P_DEFAULT, c.cString("-r.h5"), C.H5P_DEFAULT))
	case drivers.Multi: // with no tables, the library makes one member for each kind of data
		check(c, C.H5Pset_fapl_multi(list, nil, nil, nil, nil, false))
	case drivers.Direct:
		check(c, C.H5Pset_fapl_direct(list, C.size_t(d.MemoryAlignment), C.size_t(d.BlockBytes), C.size_t(d.BufferBytes)))
	case drivers.MPIO:
		c.useMPIO(list, d)
	default: // set, because HDF5_DRIVER can change the library's default
		check(c, C.H5Pset_fapl_sec2(list))
	}
	switch a.Format {
	case OldestFormat:
		check(c, C.H5Pset_libver_bounds(list, C.H5F_LIBVER_EARLIEST, C.H5F_LIBVER_LATEST))
	case NewestFormat:
		check(c, C.H5Pset_libver_bounds(list, C.H5F_LIBVER_LATEST, C.H5F_LIBVER_LATEST))
	}
	if a.Alignment > 0 {
		check(c, C.H5Pset_alignment(list, C.hsize_t(a.Threshold), C.hsize_t(a.Alignment)))
	}
	if a.SieveBytes != 0 {
		check(c, C.H5Pset_sieve_buf_size(list, C.size_t(max(a.SieveBytes, 0))))
	}
	if a.PageBufferBytes > 0 {
		check(c, C.H5Pset_page_buffer_size(list, C.size_t(a.PageBufferBytes), 0, 0))
	}
	return list
}

// Close closes the file. It never tries twice: a second close after a failed one crashes 1.10.
func (f *File) Close() error {
	id := f.id
	f.id = 0
	if id == 0 {
		return nil
	}
	if f.source != 0 {
		defer f.source.Delete()
	}
	return f.do("close the file", func(c *call) { check(c, C.H5Fclose(id)) })
}

// UseChecksums makes objects created from now on use the metadata format of HDF5 1.8, which has checksums. The
// superblock keeps its format, since Image would spoil the checksum of a newer one.
func (f *File) UseChecksums() error {
	return f.do("choose the file's format", func(c *call) {
		check(c, C.H5Fset_libver_bounds(f.id, C.H5F_LIBVER_V18, C.H5F_LIBVER_V18))
	})
}

// Image returns the bytes of the file.
func (f *File) Image() (image []byte, err error) {
	err = f.do("copy the file's image", func(c *call) {
		check(c, C.H5Fflush(f.id, C.H5F_SCOPE_LOCAL))
		if size := check(c, C.H5Fget_file_image(f.id, nil, 0)); size > 0 {
			image = make([]byte, size)
			check(c, C.H5Fget_file_image(f.id, pointerTo(image), C.size_t(size)))
		}
	})
	return image, err
}
