package h5

// #include "reader.h"
import "C"

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/h5gauge/h5gauge/internal/remote/readers"
	"github.com/h5gauge/h5gauge/storage"
)

// A Recording is a read-only file that logs the reads which the library makes of it.
type Recording struct {
	*File
	Extent readers.File
	Reads  []readers.Read

	bytes    io.Closer
	limit    int64  // a read of metadata beyond this fails with errBeyondLimit
	locating bool   // a raw read is neither made nor logged
	located  int64  // the offset of the last such read
	unused   []byte // the buffer for it
}

var errBeyondLimit = errors.New("the metadata reaches too far")

// Record opens a file, which may be remote, and logs the reads from the first on.
func Record(name string) (*Recording, error) {
	file, size, read, err := bytesOf(name)
	if err != nil {
		return nil, err
	}
	r := &Recording{bytes: file, limit: size}
	r.Extent.Bytes = size
	r.File, err = OpenReader(name, size, func(p []byte, offset int64, raw bool) (int, error) {
		switch {
		case raw && r.locating:
			r.located = offset
			return len(p), nil
		case !raw && offset > r.limit:
			return 0, errBeyondLimit
		}
		r.Reads = append(r.Reads, readers.Read{Offset: offset, Bytes: int64(len(p)), Raw: raw})
		return read(p, offset, raw)
	})
	if err != nil {
		_ = file.Close() // read-only
		return nil, err
	}
	r.Extent.OpenReads = len(r.Reads)
	r.Extent.PageBytes, err = r.PageBytes()
	if err != nil {
		return nil, cmp.Or(err, r.Close())
	}
	return r, nil
}

// Close closes the file. The log stays.
func (r *Recording) Close() error { return cmp.Or(r.File.Close(), r.bytes.Close()) }

// Offset returns where a stored chunk of one of the file's datasets begins or, for a nil origin, its contiguous values.
// It reads none of the values.
func (r *Recording) Offset(d *Dataset, origin []int64) (offset int64, err error) {
	if origin == nil {
		err = d.do("find the values", func(*call) { offset = int64(C.H5Dget_offset(d.state.id)) })
		return offset, err
	}
	r.locating = true
	defer func() { r.locating = false }()
	// H5Dget_chunk_info_by_coord would walk the whole index in older versions of the library.
	_, _, err = d.ReadChunk(origin, func(bytes int64) []byte {
		r.unused = slices.Grow(r.unused[:0], int(bytes))
		return r.unused[:bytes]
	})
	return r.located, err
}

// List reads what h5py's visititems reads: the header and the whole chunk index of every object.
func (f *File) List() error { return f.visitAll(nil) }

func (f *File) visitAll(storedBytes *C.hsize_t) error {
	return f.do("list the file", func(c *call) {
		c.markTransfer()
		check(c, C.h5g_visit_all(f.id, storedBytes))
	})
}

// PageBytes returns the size of the pages in which the file is allocated, or 0 if it has none.
func (f *File) PageBytes() (bytes int64, err error) {
	err = f.do("read the superblock", func(c *call) { bytes = c.pageBytes(c.temp(C.H5Fget_create_plist(f.id))) })
	return bytes, err
}

func (c *call) pageBytes(creation C.hid_t) int64 {
	var strategy C.H5F_fspace_strategy_t
	var bytes C.hsize_t
	check(c, C.H5Pget_file_space_strategy(creation, &strategy, nil, nil))
	if strategy == C.H5F_FSPACE_STRATEGY_PAGE {
		check(c, C.H5Pget_file_space_page_size(creation, &bytes))
	}
	return int64(bytes)
}

// A Placement is where a file has its metadata.
type Placement struct {
	storage.FileLayout
	FrontBytes int64 // with MetadataFirst, the bytes of the file that are not values of datasets
}

// PlacementOf lists a file to find where its metadata lies. The global heap does not count, since libhdf5 stores it
// among the values. With quick, it stops at the first metadata in the second half of the file, and says that it is not first.
func PlacementOf(name string, quick bool) (p Placement, err error) {
	r, err := Record(name)
	if err != nil {
		return p, err
	}
	defer r.Close() //nolint:errcheck // read-only
	p.PageBytes = r.Extent.PageBytes
	if quick {
		r.limit = r.Extent.Bytes / 2
	}
	var stored C.hsize_t
	err = cmp.Or(r.LimitMetadataCache(), r.visitAll(&stored))
	if errors.Is(err, errBeyondLimit) {
		return p, nil
	}
	p.FrontBytes = r.Extent.Bytes - int64(stored)
	// A header is first read with more bytes than it may have, so only the start of a read tells.
	front := cmp.Or(p.PageBytes, p.FrontBytes)
	p.MetadataFirst = !slices.ContainsFunc(r.Reads, func(read readers.Read) bool { return !read.Raw && read.Offset >= front })
	return p, err
}
