package h5

// #include "shim.h"
import "C"

import (
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// Flush writes out what the library has cached of the file and its open datasets.
func (f *File) Flush() error {
	return f.do("flush the file", func(c *call) { check(c, C.H5Fflush(f.id, C.H5F_SCOPE_LOCAL)) })
}

// TransferUnion writes or reads every element that any of the selections has, in row-major order,
// with one call of the library. It builds the selection as h5py does for an index list.
// The caller has checked the selections, and that p has room. With asPoints, single elements are selected as points,
// which takes a time in proportion to their number, where a union takes one in proportion to its square.
func (d *Dataset) TransferUnion(selections []storage.Selection, asPoints bool, p []byte, write bool) error {
	if len(p) == 0 {
		p = emptyBuffer[:]
	}
	action := "read the dataset"
	if write {
		action = "write the dataset"
	}
	return d.do(action, func(c *call) {
		c.markTransfer()
		s := &d.state
		union := c.temp(C.H5Dget_space(s.id))
		if asPoints && !slices.ContainsFunc(selections, func(box storage.Selection) bool { return box.Elements() != 1 }) {
			c.selectPoints(union, selections)
		} else {
			c.selectUnion(union, selections)
		}
		elements := int64(check(c, C.H5Sget_select_npoints(union)))
		if c.err != nil {
			return
		}
		shape := stackedShape(selections, elements)
		memory := c.temp(C.H5Screate_simple(C.int(len(shape)), sizes(shape), nil))
		if write {
			check(c, C.H5Dwrite(s.id, s._type, memory, union, s.transfer_list, pointerTo(p)))
			return
		}
		check(c, C.H5Dread(s.id, C.h5g_read_type(s), memory, union, s.transfer_list, pointerTo(p)))
	})
}

func (c *call) selectUnion(space C.hid_t, selections []storage.Selection) {
	check(c, C.H5Sselect_none(space))
	for _, box := range ascending(selections) {
		if box.Elements() > 0 {
			check(c, C.H5Sselect_hyperslab(space, C.H5S_SELECT_OR,
				sizes(box.Start), sizes(box.Stride), sizes(box.Count), sizes(box.Block)))
		}
	}
}

// selectPoints selects what selectUnion would, for selections of one element each.
func (c *call) selectPoints(space C.hid_t, selections []storage.Selection) {
	var coordinates, last []int64
	var points C.size_t
	for _, box := range ascending(selections) {
		if !slices.Equal(box.Start, last) {
			coordinates = append(coordinates, box.Start...)
			last = box.Start
			points++
		}
	}
	if points == 0 {
		check(c, C.H5Sselect_none(space))
		return
	}
	check(c, C.H5Sselect_elements(space, C.H5S_SELECT_SET, points, sizes(coordinates)))
}

// ascending returns the selections in the order of their starts, which is the only order that h5py allows. HDF5 1.10.8
// can corrupt a union when a box is added before the others, and then fails with "can't insert duplicate key".
func ascending(selections []storage.Selection) []storage.Selection {
	byStart := func(a, b storage.Selection) int { return slices.Compare(a.Start, b.Start) }
	if slices.IsSortedFunc(selections, byStart) {
		return selections
	}
	return slices.SortedFunc(slices.Values(selections), byStart)
}

// stackedShape returns the shape in memory for a union of selections. If they differ along one axis only, that is the
// array which NumPy's index list gives; otherwise it is flat. The shape decides how the library maps the selection to
// chunks.
func stackedShape(selections []storage.Selection, elements int64) []int64 {
	flat := []int64{elements}
	if elements == 0 {
		return flat
	}
	first := selections[0]
	listed := -1
	others := int64(1)
	shape := make([]int64, len(first.Start))
	for a := range shape {
		shape[a] = first.Count[a] * first.Block[a]
		if !slices.ContainsFunc(selections, func(s storage.Selection) bool { return s.Start[a] != first.Start[a] }) {
			others *= shape[a]
		} else if listed < 0 {
			listed = a
		} else {
			return flat
		}
	}
	if listed < 0 || others == 0 || elements%others != 0 {
		return flat
	}
	shape[listed] = elements / others
	return shape
}

// ReadAs makes reads deliver one field of each compound element, or the whole element if field is "". It returns the
// size of what they deliver. With native, a plain number comes in this machine's byte order.
func (d *Dataset) ReadAs(field string, native bool) (elementBytes int64, err error) {
	err = d.do("choose what to read", func(c *call) {
		s := &d.state
		element := s._type
		if field != "" {
			member := check(c, C.H5Tget_member_index(s._type, c.cString(field)))
			element = c.temp(C.H5Tget_member_type(s._type, C.uint(member)))
		}
		if c.err != nil {
			return
		}
		if field != "" && c.variableLength(element) {
			c.refuse("field %s has variable length, so its data lies outside the chunks; read another", field)
		}
		if t := describeType(element); native && t.Class != storage.Opaque {
			element = c.temp(C.H5Tcopy(element))
			check(c, C.H5Tset_order(element, C.H5Tget_order(C.H5T_NATIVE_INT_g)))
		}
		size := C.H5Tget_size(element)
		if field != "" {
			record := c.temp(C.H5Tcreate(C.H5T_COMPOUND, size))
			check(c, C.H5Tinsert(record, c.cString(field), 0, element))
			element = record
		}
		if c.err != nil {
			return
		}
		if s.read_type > 0 {
			c.temp(s.read_type)
		}
		s.read_type = check(c, C.H5Tcopy(element))
		elementBytes = int64(size)
	})
	return elementBytes, err
}
