package h5

// #cgo noescape h5g_transfer
// #cgo nocallback h5g_transfer
// #include "shim.h"
import "C"

import (
	"slices"
	"unsafe"

	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/storage"
)

// A Cache is a dataset's chunk cache. The zero Cache leaves the library's default.
type Cache struct{ Bytes, Slots int64 }

// A FillTime says when chunks are first filled with zeros.
type FillTime int

// The fill times. The library's default is FillIfSet.
const (
	FillIfSet FillTime = iota
	FillAlloc
	FillNever
)

// A Dataset is an open dataset. Its elements are moved in the file's own type, unless Convert
// or ReadAs asks for another.
type Dataset struct {
	state C.h5g_dataset
	input *isolate.Input // its file's

	callsBack bool // its file is read through a ReadFunc
}

// Unlimited is H5S_UNLIMITED: the Limit of an axis that can grow without end.
const Unlimited = -1

// CreateDataset creates d, and the groups in its name. An extendable dataset starts empty.
func (f *File) CreateDataset(d storage.Dataset, cache Cache, fill FillTime) (*Dataset, error) {
	return f.dataset("create the dataset", func(c *call) C.hid_t {
		rank := C.int(len(d.Shape))
		extent := d.Shape
		var limit []int64
		if d.Extendable {
			extent = make([]int64, rank)
			limit = slices.Repeat([]int64{Unlimited}, len(d.Shape))
		}
		space := c.temp(C.H5Screate_simple(rank, sizes(extent), sizes(limit)))
		element := c.datasetType(d)
		creation := c.creationList(d, fill)
		access := c.cacheList(cache)
		links := c.temp(C.H5Pcreate(C.H5P_CLS_LINK_CREATE_ID_g))
		check(c, C.H5Pset_create_intermediate_group(links, 1))
		if c.err != nil {
			return -1
		}
		return C.H5Dcreate2(f.id, c.cString(d.Name), element, space, links, creation, access)
	})
}

// OpenDataset opens the dataset at name, following links.
func (f *File) OpenDataset(name string, cache Cache) (*Dataset, error) {
	return f.dataset("open the dataset", func(c *call) C.hid_t {
		return C.H5Dopen2(f.id, c.cString(name), c.cacheList(cache))
	})
}

// dataset makes a Dataset from the handle that open returns.
func (f *File) dataset(action string, open func(*call) C.hid_t) (*Dataset, error) {
	d := &Dataset{input: f.input, callsBack: f.source != 0}
	s := &d.state
	err := f.do(action, func(c *call) {
		s.id = check(c, open(c))
		if s.id < 0 {
			return
		}
		s._type = check(c, C.H5Dget_type(s.id))
		s.file_space = check(c, C.H5Dget_space(s.id))
		s.memory_space = check(c, C.H5Screate(C.H5S_SIMPLE))
		s.rank = check(c, C.H5Sget_simple_extent_ndims(s.file_space))
		s.transfer_list = c.transferList(f.driver)
	})
	if err != nil {
		_ = d.Close() // the first error is the cause
		return nil, err
	}
	return d, nil
}

// cacheList returns a temporary dataset access list with this chunk cache.
func (c *call) cacheList(cache Cache) C.hid_t {
	if cache == (Cache{}) {
		return C.H5P_DEFAULT
	}
	list := c.temp(C.H5Pcreate(C.H5P_CLS_DATASET_ACCESS_ID_g))
	check(c, C.H5Pset_chunk_cache(list, C.size_t(cache.Slots), C.size_t(cache.Bytes), C.H5D_CHUNK_CACHE_W0_DEFAULT))
	return list
}

var fillTimes = []C.H5D_fill_time_t{C.H5D_FILL_TIME_IFSET, C.H5D_FILL_TIME_ALLOC, C.H5D_FILL_TIME_NEVER}

// creationList returns a temporary dataset creation list with the chunk and the filters of d.
func (c *call) creationList(d storage.Dataset, fill FillTime) C.hid_t {
	list := c.temp(C.H5Pcreate(C.H5P_CLS_DATASET_CREATE_ID_g))
	check(c, C.H5Pset_fill_time(list, fillTimes[fill]))
	if d.Chunk != nil {
		check(c, C.H5Pset_chunk(list, C.int(len(d.Chunk)), sizes(d.Chunk)))
	}
	for _, f := range d.Filters {
		c.addFilter(list, f)
	}
	return list
}

// Transfer writes p at s, or reads it from there. The caller has checked s and p's length.
// It allocates nothing.
func (d *Dataset) Transfer(s *storage.Selection, p []byte, write bool) error {
	if len(p) == 0 {
		p = emptyBuffer[:]
	}
	action, direction := "read the dataset", C.int(0)
	if write {
		action, direction = "write the dataset", 1
	}
	if d.callsBack {
		return d.readCallingBack(s, p)
	}
	if !threadSafe { // otherwise the library's own lock serves
		lock.Lock()
		defer lock.Unlock()
	}
	d.input.EnterTransfer()
	defer d.input.Leave()
	status := C.h5g_transfer(&d.state, (*C.int64_t)(&s.Start[0]), (*C.int64_t)(&s.Stride[0]),
		(*C.int64_t)(&s.Count[0]), (*C.int64_t)(&s.Block[0]), (*C.char)(unsafe.Pointer(&p[0])), direction)
	if status < 0 {
		return describeFailure(action, &d.state.error)
	}
	return nil
}

// readCallingBack is Transfer for a file that is read through Go, which h5g_transfer promises cgo never to call.
func (d *Dataset) readCallingBack(s *storage.Selection, p []byte) error {
	return d.do("read the dataset", func(c *call) {
		c.markTransfer()
		status := C.h5g_read(&d.state, (*C.int64_t)(&s.Start[0]), (*C.int64_t)(&s.Stride[0]),
			(*C.int64_t)(&s.Count[0]), (*C.int64_t)(&s.Block[0]), (*C.char)(unsafe.Pointer(&p[0])))
		check(c, status)
	})
}

// emptyBuffer is passed for an empty selection, since the library wants a buffer even then.
var emptyBuffer [1]byte

// Extent returns the current shape and the size of an element.
func (d *Dataset) Extent() (shape []int64, elementBytes int64, err error) {
	shape = make([]int64, d.state.rank)
	err = d.do("read the dataset's shape", func(c *call) {
		check(c, C.H5Sget_simple_extent_dims(d.state.file_space, sizes(shape), nil))
		elementBytes = int64(C.H5Tget_size(d.state._type))
	})
	return shape, elementBytes, err
}

// Convert makes transfers use elements of type t instead of the file's own.
func (d *Dataset) Convert(t storage.Type) error {
	return d.do("convert the elements", func(c *call) {
		c.temp(d.state._type)
		d.state._type = check(c, C.H5Tcopy(c.elementType(t)))
	})
}

// Extend grows an extendable dataset to shape.
func (d *Dataset) Extend(shape []int64) error {
	return d.do("extend the dataset", func(c *call) {
		s := &d.state
		if check(c, C.H5Dset_extent(s.id, sizes(shape))) < 0 {
			return
		}
		c.temp(s.file_space)
		s.file_space = check(c, C.H5Dget_space(s.id))
		s.selected = 0 // the last selection was in the old space
	})
}

// Close writes out cached chunks and closes the dataset. A second call does nothing.
func (d *Dataset) Close() error {
	s := d.state
	d.state.id = 0
	if s.id <= 0 {
		return nil
	}
	return d.do("close the dataset", func(c *call) {
		check(c, C.H5Dclose(s.id))
		for _, id := range []C.hid_t{s._type, s.read_type, s.file_space, s.memory_space, s.transfer_list} {
			if id > 0 {
				c.temp(id)
			}
		}
	})
}
