package h5

// #include "clone.h"
import "C"

import (
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A Layout is how a dataset stores its values.
type Layout struct {
	Description // its names, Totals, Axes, Fields and NetCDF are not set

	Empty    bool             // it has no element; a scalar has one
	Indirect bool             // its elements hold variable-length data or references, which are addresses in the file
	Refers   bool             // its elements hold references
	Pipeline []storage.Filter // the Filters with exactly the values that the file stores
	Fill     []byte           // what a program reads where nothing was written; nil if Indirect

	Sources       []SourceName // where a virtual dataset finds its values
	ExternalFiles []string

	fillTime   C.H5D_fill_time_t
	fillStatus C.H5D_fill_value_t
	oldIndex   bool // the chunk index is the version 1 B-tree of HDF5 1.8 and before
}

// layout describes the dataset id, given its datatype and its creation list.
func (c *call) layout(id, datatype, list C.hid_t) *Layout {
	l := &Layout{}
	space := c.temp(C.H5Dget_space(id))
	c.describe(id, space, datatype, list, &l.Description)
	l.Empty = C.H5Sget_simple_extent_type(space) == C.H5S_NULL || slices.Contains(l.Shape, 0)
	l.Pipeline = c.pipeline(list)
	l.oldIndex = l.Chunk != nil && c.indexType(id) == C.H5D_CHUNK_IDX_BTREE
	if l.Virtual {
		l.Sources = c.sourceNames(list)
	}
	for _, segment := range c.rawSegments(list) {
		l.ExternalFiles = append(l.ExternalFiles, segment.file)
	}
	c.readFill(datatype, list, l)
	return l
}

// readFill sets the fields of l that depend on the fill value, and on whether the elements are Indirect.
func (c *call) readFill(datatype, list C.hid_t, l *Layout) {
	e := c.element(datatype)
	l.Indirect = e.kind != plainElement
	l.Refers = e.refers
	check(c, C.H5Pget_fill_time(list, &l.fillTime))
	check(c, C.H5Pfill_value_defined(list, &l.fillStatus))
	if l.VariableLength && l.fillTime == C.H5D_FILL_TIME_IFSET && l.fillStatus == C.H5D_FILL_VALUE_DEFAULT {
		l.fillTime = C.H5D_FILL_TIME_ALLOC // as libhdf5 makes it in any copy; JLD2 writes IFSET
	}
	if c.err != nil || l.Indirect {
		return
	}
	// With a fill time of never, the library leaves the reader's buffer as it is, which h5py has zeroed.
	l.Fill = make([]byte, e.size)
	if l.fillStatus == C.H5D_FILL_VALUE_USER_DEFINED && !l.FillNever {
		check(c, C.H5Pget_fill_value(list, datatype, pointerTo(l.Fill)))
	}
}

// A rawSegment is the part of a raw data file that holds some of a dataset's values.
type rawSegment struct {
	file   string
	offset C.off_t
	bytes  C.hsize_t
}

func (c *call) rawSegments(list C.hid_t) (segments []rawSegment) {
	for i := range C.uint(max(C.H5Pget_external_count(list), 0)) {
		var name [maxNameBytes]C.char
		var offset C.off_t
		var bytes C.hsize_t
		check(c, C.H5Pget_external(list, i, maxNameBytes-1, &name[0], &offset, &bytes))
		segments = append(segments, rawSegment{C.GoString(&name[0]), offset, bytes})
	}
	return segments
}

// maxNameBytes is the size of a buffer for the name of another file, or of a dataset in it.
const maxNameBytes = 64 << 10

// A mapping says which part of a source fills which part of a virtual dataset.
type mapping struct {
	source            SourceName
	virtual, inSource C.hid_t // the two selections
}

// eachMapping visits the mappings of a virtual dataset in their order. The selections last until visit returns.
func (c *call) eachMapping(list C.hid_t, visit func(i C.size_t, m mapping)) {
	for i := range c.mappingCount(list) {
		held := len(c.handles)
		m := c.mapping(list, i)
		if c.err != nil {
			return
		}
		visit(i, m)
		c.release(held)
	}
}

func (c *call) mappingCount(list C.hid_t) (count C.size_t) {
	check(c, C.H5Pget_virtual_count(list, &count))
	return count
}

func (c *call) mapping(list C.hid_t, i C.size_t) mapping {
	return mapping{
		source:   c.sourceName(list, i),
		virtual:  c.temp(C.H5Pget_virtual_vspace(list, i)),
		inSource: c.temp(C.H5Pget_virtual_srcspace(list, i)),
	}
}

// pipeline returns the filters of a creation list, with exactly the values that the file stores.
func (c *call) pipeline(list C.hid_t) (filters []storage.Filter) {
	for i := range C.uint(max(C.H5Pget_nfilters(list), 0)) {
		filters = append(filters, c.storedFilter(list, i))
	}
	return filters
}

// HasFillValue reports whether the dataset's creator gave it a fill value, which is then what Fill holds.
func (l *Layout) HasFillValue() bool {
	return l.fillStatus == C.H5D_FILL_VALUE_USER_DEFINED && !l.FillNever
}

// Stores reports whether the dataset has values of its own in this file, or could have. An empty one may have
// chunks that were written ahead of its shape.
func (l *Layout) Stores() bool { return (!l.Empty || l.Chunk != nil) && !l.Virtual && !l.External }
