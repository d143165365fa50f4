package h5

// #include "clone.h"
// #include <string.h>
import "C"

import (
	"bytes"
	"slices"
)

// ComparePart reports whether a part of a dataset and of its copy hold the same values, of any type. The objects
// that they refer to are compared later in the Walk. If the original was not read, the error is the input's.
func (k *Comparison) ComparePart(original, copied *Dataset, part Part) (read, same bool, err error) {
	err = original.do("read the dataset", func(c *call) {
		c.withPart(original, part, func(e *element, before []byte) {
			read = true
			c.withPart(copied, part, func(_ *element, after []byte) {
				same = valueComparer{Comparison: k, call: c}.same(e, before, after)
			})
		})
	})
	return read, same, err
}

// A valueComparer compares values of the original with those of the copy.
type valueComparer struct {
	*Comparison
	*call
	attribute string // the attribute that holds the values, or ""
}

// same reports whether two arrays of elements of one type hold the same values.
func (v valueComparer) same(e *element, before, after []byte) bool {
	if e.kind == plainElement || len(before) != len(after) {
		return bytes.Equal(before, after)
	}
	for at := 0; at < len(before); at += e.size {
		if !v.sameElement(e, before[at:][:e.size], after[at:][:e.size]) {
			return false
		}
	}
	return true
}

func (v valueComparer) sameElement(e *element, before, after []byte) bool {
	switch e.kind {
	case stringElement:
		return sameText(unaligned[*C.char](before), unaligned[*C.char](after))
	case sequenceElement:
		return v.same(e.inner, e.items(before), e.items(after))
	case arrayElement:
		return v.same(e.inner, before, after)
	case compoundElement:
		for _, m := range e.members {
			if !v.same(m.element, before[m.offset:][:m.size], after[m.offset:][:m.size]) {
				return false
			}
		}
		return true
	}
	return v.sameReference(e.kind, before, after)
}

// sameText compares two C strings. A null string differs from an empty one, as it does in netCDF.
func sameText(a, b *C.char) bool {
	if a == nil || b == nil {
		return a == b
	}
	return C.strcmp(a, b) == 0
}

// sameReference reports whether two references lead to an object and its copy, or both to nothing.
func (v valueComparer) sameReference(kind elementKind, before, after []byte) bool {
	if kind == objectReference && !isNull(after) && v.copyOf[storedAddress(before)] == storedAddress(after) {
		return true
	}
	original := v.dereference(v.original, kind, before)
	if original == 0 {
		return isNull(after)
	}
	if isNull(after) && isScaleAttribute(v.attribute) {
		v.detached[original] = v.attribute
		return true
	}
	copied := v.dereference(v.copied, kind, after)
	if copied == 0 || !v.pair(original, copied, unlinkedPath(original)) {
		return false
	}
	if kind == objectReference {
		return true
	}
	defer v.release(len(v.handles))
	return v.sameSelection(v.region(v.original, before), v.region(v.copied, after))
}

// A hyperslab is a regular selection. A count or a block may be Unlimited.
type hyperslab struct {
	rank                        int
	start, stride, count, block [C.H5S_MAX_RANK]int64
}

func regularHyperslab(space C.hid_t) (slab hyperslab, regular bool) {
	if C.H5Sget_select_type(space) != C.H5S_SEL_HYPERSLABS || C.H5Sis_regular_hyperslab(space) <= 0 {
		return slab, false
	}
	slab.rank = int(C.H5Sget_simple_extent_ndims(space))
	status := C.H5Sget_regular_hyperslab(space,
		sizes(slab.start[:]), sizes(slab.stride[:]), sizes(slab.count[:]), sizes(slab.block[:]))
	return slab, status >= 0
}

// sameSelection reports whether two spaces select the same elements in the same order.
func (c *call) sameSelection(a, b C.hid_t) bool {
	kind := C.H5Sget_select_type(a)
	if c.err != nil || kind != C.H5Sget_select_type(b) {
		return false
	}
	slabA, regularA := regularHyperslab(a)
	slabB, regularB := regularHyperslab(b)
	if regularA && regularB && slabA == slabB {
		return true
	}
	return slices.Equal(c.coordinates(a), c.coordinates(b))
}

// coordinates lists the points of a selection, or the corners of its blocks. It is nil for all or none.
func (c *call) coordinates(space C.hid_t) (list []int64) {
	rank := int64(C.H5Sget_simple_extent_ndims(space))
	switch C.H5Sget_select_type(space) {
	case C.H5S_SEL_POINTS:
		points := max(int64(check(c, C.H5Sget_select_elem_npoints(space))), 0)
		list = make([]int64, points*rank+1) // the library wants a buffer even for nothing
		check(c, C.H5Sget_select_elem_pointlist(space, 0, C.hsize_t(points), sizes(list)))
	case C.H5S_SEL_HYPERSLABS:
		blocks := max(int64(check(c, C.H5Sget_select_hyper_nblocks(space))), 0)
		list = make([]int64, 2*blocks*rank+1)
		check(c, C.H5Sget_select_hyper_blocklist(space, 0, C.hsize_t(blocks), sizes(list)))
	}
	return list
}
