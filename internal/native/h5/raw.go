package h5

// #include "clone.h"
import "C"

import (
	"unsafe"

	"github.com/h5gauge/h5gauge/storage"
)

// OpenDatasetAt opens a dataset by its address, since no link may lead to it.
func (f *File) OpenDatasetAt(address Address, cache Cache) (*Dataset, error) {
	return f.dataset("open the dataset", func(c *call) C.hid_t {
		// Unlike the calls that open an address, this one takes an access list.
		reference := C.hobj_ref_t(address)
		return C.H5Rdereference2(f.id, c.cacheList(cache), C.H5R_OBJECT, unsafe.Pointer(&reference))
	})
}

// ReadChunk returns a chunk as it is stored, in memory that it gets from buffer. The mask has a bit for each filter
// that the chunk skipped. It must not be used on a dataset whose Totals are Uneven.
func (d *Dataset) ReadChunk(origin []int64, buffer func(bytes int64) []byte) (stored []byte, mask uint32, err error) {
	err = d.do("read the chunk", func(c *call) {
		var size C.hsize_t
		check(c, C.H5Dget_chunk_storage_size(d.state.id, sizes(origin), &size))
		if size == 0 {
			c.refuse("the index has no such chunk")
			return
		}
		stored = buffer(int64(size))
		check(c, C.h5g_read_chunk(d.state.id, sizes(origin), (*C.uint32_t)(&mask), pointerTo(stored), C.size_t(size)))
	})
	return stored, mask, err
}

// WriteChunk is the reverse of ReadChunk. Until the dataset is reopened, the library may read the last
// chunk with a wrong mask.
func (d *Dataset) WriteChunk(origin []int64, stored []byte, mask uint32) error {
	return d.do("write the chunk", func(c *call) {
		size := C.size_t(len(stored))
		check(c, C.H5Dwrite_chunk(d.state.id, C.H5P_DEFAULT, C.uint32_t(mask), sizes(origin), size, pointerTo(stored)))
	})
}

// ReadBox reads the box at origin into the first corner of array, which has the given shape. The values keep the file's
// own type, which must not be Indirect.
func (d *Dataset) ReadBox(origin, extent, shape []int64, array []byte) error {
	return d.do("read the dataset", func(c *call) {
		c.markTransfer()
		memory, selected := c.selectBox(d, origin, extent, shape)
		check(c, C.H5Dread(d.state.id, d.state._type, memory, selected, C.H5P_DEFAULT, pointerTo(array)))
	})
}

// WriteBox is the reverse of ReadBox.
func (d *Dataset) WriteBox(origin, extent, shape []int64, array []byte) error {
	return d.do("write the dataset", func(c *call) {
		memory, selected := c.selectBox(d, origin, extent, shape)
		check(c, C.H5Dwrite(d.state.id, d.state._type, memory, selected, C.H5P_DEFAULT, pointerTo(array)))
	})
}

// selectBox returns temporary spaces for a box in memory and in the file. With no axes, they are scalars.
func (c *call) selectBox(d *Dataset, origin, extent, shape []int64) (memory, selected C.hid_t) {
	memory = c.temp(C.H5Screate_simple(C.int(len(shape)), sizes(shape), nil))
	selected = c.temp(C.H5Scopy(d.state.file_space))
	if len(shape) > 0 {
		corner := make([]int64, len(shape))
		check(c, C.H5Sselect_hyperslab(memory, C.H5S_SELECT_SET, sizes(corner), nil, sizes(extent), nil))
		check(c, C.H5Sselect_hyperslab(selected, C.H5S_SELECT_SET, sizes(origin), nil, sizes(extent), nil))
	}
	return memory, selected
}

// CountStored reads the whole chunk index of the dataset that about describes, however long that takes.
func (d *Dataset) CountStored(about *Description) (totals Totals, err error) {
	err = d.do("read the chunk index", func(c *call) {
		c.markTransfer()
		totals = c.countStored(d.state.id, d.state.file_space, about)
	})
	return totals, err
}

// StorageBytes returns what the dataset stores, after the filters and without the index.
func (d *Dataset) StorageBytes() (bytes int64, err error) {
	err = d.do("read the chunk index", func(c *call) {
		c.markTransfer()
		bytes = c.storageBytes(d.state.id)
	})
	return bytes, err
}

// Pipeline returns the dataset's filters with the values that it stores.
func (d *Dataset) Pipeline() (filters []storage.Filter, err error) {
	err = d.do("read the filters", func(c *call) { filters = c.pipeline(c.temp(C.H5Dget_create_plist(d.state.id))) })
	return filters, err
}
