package h5

// #include "clone.h"
import "C"

import "unsafe"

// createDataset creates the copy of a dataset, with no values. The link may be nil.
func (k *Clone) createDataset(c *call, node *Node, original C.hid_t, link *linkToCreate) C.hid_t {
	datatype := c.temp(C.H5Dget_type(original))
	space := k.spaceFor(c, c.temp(C.H5Dget_space(original)))
	list := k.datasetSettings(c, node, c.creationListOf(original, node.kind), datatype)
	datatype = k.typeFor(c, datatype)
	if r := k.changes.Layouts[node.Address].Reshape; r != nil {
		space = c.temp(C.H5Screate_simple(C.int(len(r.Shape)), sizes(r.Shape), sizes(r.Limit)))
		if r.Type.Size > 0 {
			datatype = c.elementType(r.Type)
		}
		if r.Fill != nil {
			check(c, C.H5Pset_fill_value(list, datatype, pointerTo(r.Fill)))
		}
		check(c, C.H5Pset_alloc_time(list, C.H5D_ALLOC_TIME_DEFAULT))
	}
	if c.err != nil {
		return -1
	}
	c.markTransfer() // a dataset that is allocated early is filled now
	if link == nil {
		return C.H5Dcreate_anon(k.id, datatype, space, list, C.H5P_DEFAULT)
	}
	return C.H5Dcreate2(link.parent, link.name, datatype, space, link.list, list, C.H5P_DEFAULT)
}

// datasetSettings returns the creation list of a dataset's copy. It may change and return the original's list.
func (k *Clone) datasetSettings(c *call, node *Node, original, datatype C.hid_t) C.hid_t {
	l := node.Layout
	list := original
	// A list cannot be made to forget the shared messages that it points to, nor the files that it names.
	renames := len(k.changes.FileNames) > 0 && (l.Virtual || l.External)
	change, changes := k.changes.Layouts[node.Address]
	becomesReal := l.Virtual && changes
	if k.source.sharesMessages || renames || becomesReal {
		list = c.temp(C.H5Pcreate(C.H5P_CLS_DATASET_CREATE_ID_g))
		c.copyObjectSettings(list, original, node)
		if !becomesReal {
			k.copyStorage(c, list, original, l)
		}
		c.copyFillSettings(list, original, l)
		if becomesReal {
			check(c, C.H5Pset_alloc_time(list, C.H5D_ALLOC_TIME_DEFAULT))
		}
	}
	if list != original || l.Refers {
		c.withFillValue(original, datatype, func(e *element, value []byte) {
			k.redirect(c, e, value)
			check(c, C.H5Pset_fill_value(list, k.unshared(c, datatype), pointerTo(value)))
		})
	}
	check(c, C.H5Pset_obj_track_times(list, node.header.timed != 0))
	if changes {
		c.changeLayout(list, l, change)
	}
	return list
}

// copyStorage copies a dataset's layout, filters, raw data files and virtual mappings into a new creation list.
func (k *Clone) copyStorage(c *call, to, from C.hid_t, l *Layout) {
	check(c, C.H5Pset_layout(to, C.H5Pget_layout(from)))
	if l.Chunk != nil {
		c.setChunk(to, l.Chunk, l.RawEdges)
	}
	for i, f := range l.Pipeline {
		params := (*C.uint)(unsafe.SliceData(f.Params))
		check(c, C.H5Pset_filter(to, C.H5Z_filter_t(f.ID), c.filterFlags(from, i), C.size_t(len(f.Params)), params))
	}
	for _, segment := range c.rawSegments(from) {
		file := c.cString(k.changes.fileName(RawDataFile, segment.file))
		check(c, C.H5Pset_external(to, file, segment.offset, segment.bytes))
	}
	if !l.Virtual {
		return
	}
	c.eachMapping(from, func(_ C.size_t, m mapping) {
		file := c.cString(k.changes.fileName(VirtualSourceFile, m.source.File))
		check(c, C.H5Pset_virtual(to, m.virtual, file, c.cString(m.source.Dataset), c.sourceSpace(m)))
	})
}

// sourceSpace returns a mapping's selection in its source, as H5Pset_virtual wants it. A file does not store the
// shape of a source that is taken whole, and so any shape with the right number of elements will do.
func (c *call) sourceSpace(m mapping) C.hid_t {
	if C.H5Sget_select_type(m.inSource) != C.H5S_SEL_ALL {
		return m.inSource
	}
	elements := C.hsize_t(C.H5Sget_select_npoints(m.virtual))
	if slab, regular := regularHyperslab(m.virtual); regular {
		elements = 1
		for a, count := range slab.count[:slab.rank] {
			elements *= C.hsize_t(slab.block[a])
			if count != Unlimited { // an unlimited count repeats the block, with one source for each
				elements *= C.hsize_t(count)
			}
		}
	}
	return c.temp(C.H5Screate_simple(1, &elements, nil))
}

func (c *call) filterFlags(list C.hid_t, i int) (flags C.uint) {
	check(c, C.H5Pget_filter2(list, C.uint(i), &flags, nil, nil, 0, nil, nil))
	return flags
}

func (c *call) allocationTime(list C.hid_t) (when C.H5D_alloc_time_t) {
	check(c, C.H5Pget_alloc_time(list, &when))
	return when
}

// copyFillSettings copies when space is allocated and filled, into a list that has its layout. It copies no value.
func (c *call) copyFillSettings(to, from C.hid_t, l *Layout) {
	// A layout's default time is left unset, so that it follows a change of layout.
	if when := c.allocationTime(from); when != c.allocationTime(to) {
		check(c, C.H5Pset_alloc_time(to, when))
	}
	check(c, C.H5Pset_fill_time(to, l.fillTime))
	if l.fillStatus == C.H5D_FILL_VALUE_UNDEFINED {
		check(c, C.H5Pset_fill_value(to, C.H5P_DEFAULT, nil))
	}
}

func (c *call) setChunk(list C.hid_t, chunk []int64, rawEdges bool) {
	check(c, C.H5Pset_chunk(list, C.int(len(chunk)), sizes(chunk)))
	if rawEdges {
		check(c, C.H5Pset_chunk_opts(list, C.H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS))
	}
}

// changeLayout replaces the chunk and the filters in a creation list.
func (c *call) changeLayout(list C.hid_t, old *Layout, change NewLayout) {
	if len(old.Pipeline) > 0 {
		check(c, C.H5Premove_filter(list, C.H5Z_FILTER_ALL))
	}
	if change.Chunk == nil {
		check(c, C.H5Pset_layout(list, C.H5D_CONTIGUOUS))
		return
	}
	c.setChunk(list, change.Chunk, old.RawEdges)
	for _, f := range change.Filters {
		c.addFilter(list, f)
	}
}
