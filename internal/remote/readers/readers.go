// Package readers knows how the common readers of remote HDF5 files turn the library's reads into requests. It follows
// H5FDros3.c and H5PB.c of libhdf5, and caching.py of fsspec. It makes no request itself.
package readers

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// A Read is one call of libhdf5 to its file driver.
type Read struct {
	Offset, Bytes int64
	Raw           bool // it is for a dataset's values, or for the global heap
}

// End returns the offset just after the read.
func (r Read) End() int64 { return r.Offset + r.Bytes }

// A File is what a reader's cache depends on.
type File struct {
	Bytes     int64
	PageBytes int64 // 0 unless the file is allocated in pages
	OpenReads int   // those of the superblock, which come before libhdf5 has a page buffer
}

// Traffic is what a reader asks of the server.
type Traffic struct{ Requests, Bytes int64 }

// A Network is the time that a server takes.
type Network struct {
	LatencySeconds float64 // until the first byte of each answer
	BytesPerSecond float64 // after that
}

// Typical is Amazon S3 from within its own region, by the figures in AWS's own transfer manager.
var Typical = Network{LatencySeconds: 0.030, BytesPerSecond: 90e6}

// Seconds returns the time of requests that are made one after the other.
func (n Network) Seconds(t Traffic) float64 {
	return float64(t.Requests)*n.LatencySeconds + float64(t.Bytes)/n.BytesPerSecond
}

// The names of the readers.
const (
	Plain      = "plain"
	ROS3v114   = "ros3:1.14"
	ROS3v2     = "ros3:2"
	S3FS       = "s3fs"
	FSSpec     = "fsspec"
	BlockCache = "blockcache"
)

// A Reader is a way to read a remote file, with its settings.
type Reader struct {
	Name string
	Who  string // who reads that way, for a report

	// FileObject says that h5py gets a Python file object. libhdf5 has no sieve buffer for those.
	FileObject bool
	// HDF5 is the version of libhdf5 that the name stands for, or "" if it may be any.
	HDF5 string

	BlockBytes      int64 // for BlockCache
	PageBufferBytes int64 // libhdf5's page buffer, which only a paged file uses
}

// All lists the readers with their default settings.
var All = []Reader{
	{Name: Plain, Who: "HDF5 1.10 with ros3, or netCDF with #mode=bytes"},
	{Name: ROS3v114, Who: "HDF5 1.14 with ros3", HDF5: "1.14"},
	{Name: ROS3v2, Who: "HDF5 2.2 with ros3", HDF5: "2.2", PageBufferBytes: 64 * units.MiB},
	{Name: S3FS, Who: "h5py on a file object of s3fs", FileObject: true},
	{Name: FSSpec, Who: "h5py on fsspec's file object for HTTP", FileObject: true},
	{Name: BlockCache, Who: "h5py on fsspec's block cache, as under xarray", FileObject: true, BlockBytes: 4 * units.MiB},
}

// Names lists the names of All.
func Names() (names []string) {
	for _, r := range All {
		names = append(names, r.Name)
	}
	return names
}

// Named returns the reader of a name. One that is not among Names has no cache.
func Named(name string) Reader {
	if i := slices.IndexFunc(All, func(r Reader) bool { return r.Name == name }); i >= 0 {
		return All[i]
	}
	return Reader{Name: name}
}

// Replay returns the traffic for opening a file once and making the reads. The open asks for the file's size.
func (r Reader) Replay(file File, reads []Read) Traffic {
	s := &server{size: file.Bytes, Traffic: Traffic{Requests: 1}}
	read := r.cache(s, file)
	for i, one := range reads {
		if i == file.OpenReads && file.PageBytes > 0 && r.PageBufferBytes >= file.PageBytes {
			read = pageBuffer(read, file, r.PageBufferBytes)
		}
		if end := min(one.End(), file.Bytes); end > one.Offset {
			read(one.Offset, end)
		}
	}
	return s.Traffic
}

// cache returns the reader's driver or file object, as it is after the open.
func (r Reader) cache(s *server, file File) readFunc {
	const ros3Bytes = 16 * units.MiB
	switch r.Name {
	case ROS3v114:
		return firstBytes(s.get, min(ros3Bytes, file.Bytes))
	case ROS3v2:
		get := inParts(s, 8*units.MiB)
		if file.PageBytes > 0 {
			return pinned(get, min(ros3Bytes, file.Bytes), get)
		}
		return pinned(get, min(ros3Bytes, file.Bytes), blocks(get, ros3Bytes, 7))
	case S3FS:
		return readAhead(s, 50*units.MiB)
	case FSSpec:
		return growingWindow(s, 5*units.MiB)
	case BlockCache:
		return blocks(s.get, r.BlockBytes, 32)
	}
	return s.get
}
