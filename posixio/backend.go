// Package posixio is the storage.Backend on plain files, with no header.
//
// A contiguous dataset is stored row-major. A chunked one is its chunks in storage order,
// each row-major and clipped to the dataset. Each contiguous stretch of the file that a
// transfer touches costs one pread or pwrite, or one copy if the file is mapped.
package posixio

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/storage"
)

// Options configure a Backend.
type Options struct {
	// Direct opens files with O_DIRECT. Transfers that are not aligned to 4 KiB, in the file
	// and in memory, go through a copy buffer and read the blocks that they partly overwrite.
	Direct bool
	// Mapped maps the file from Begin to End, and makes each transfer a copy. A writer's file has the dataset's
	// size from Begin on. A fault, as on a full disk, is returned as an error. It excludes Direct.
	Mapped bool
	// Shared lets several processes write disjoint parts of one file. Create then keeps
	// what is there.
	Shared bool
	// Dedicated makes transfers without telling Go's scheduler, whose hand-overs cost a tenth of the rate of small ones
	// that wait for a device. Each then holds one of GOMAXPROCS, and keeps the collector waiting, until it ends.
	Dedicated bool
}

// A Backend stores datasets in plain files. It is a storage.Updater.
type Backend struct{ options Options }

// New returns a back end.
func New(o Options) *Backend { return &Backend{o} }

// Check implements storage.Backend.
func (b *Backend) Check(d storage.Dataset) error {
	if err := d.Validate(); err != nil {
		return err
	}
	if b.options.Mapped && b.options.Direct {
		return storage.Unsupported("a mapped file cannot bypass the page cache; choose one of the two")
	}
	if len(d.Filters) > 0 {
		return storage.Unsupported("plain files have no filters; leave them out or use an HDF5 driver")
	}
	return nil
}

// Create implements storage.Backend.
func (b *Backend) Create(path string) (storage.Writer, error) {
	if b.options.Shared {
		return b.writer(path, unix.O_CREAT)
	}
	return b.writer(path, unix.O_CREAT|unix.O_TRUNC)
}

// Update implements storage.Updater.
func (b *Backend) Update(path string) (storage.Writer, error) { return b.writer(path, 0) }

func (b *Backend) writer(path string, flags int) (storage.Writer, error) {
	h, err := b.open(path, flags|unix.O_RDWR)
	if err != nil {
		return nil, err
	}
	return writer{h}, nil
}

// Open implements storage.Backend.
func (b *Backend) Open(path string) (storage.Reader, error) {
	h, err := b.open(path, unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return h, nil
}

// Files implements storage.Backend.
func (b *Backend) Files(path string) ([]string, error) {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return []string{path}, nil
}

func (b *Backend) open(path string, flags int) (*handle, error) {
	if b.options.Direct {
		flags |= unix.O_DIRECT
	}
	fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0o666)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return &handle{backend: b, file: file{fd: fd, Options: b.options, writable: flags&unix.O_RDWR != 0}}, nil
}
