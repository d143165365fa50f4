package h5

// #include "clone.h"
import "C"

import (
	"fmt"
	"unsafe"
)

// An element describes a datatype's layout in memory, in enough detail to find the pointers and references in a value.
type element struct {
	kind    elementKind
	size    int
	members []member // the fields of a compound
	inner   *element // the base type of an array or a sequence
	refers  bool     // it holds a reference somewhere
}

type elementKind int

const (
	plainElement elementKind = iota // bytes that mean the same in any file
	stringElement
	sequenceElement
	arrayElement
	compoundElement
	objectReference
	regionReference
)

// A member is a field of a compound element.
type member struct {
	offset int
	*element
}

// element describes a datatype. An array or a compound with no pointer or reference in it is a plainElement.
func (c *call) element(id C.hid_t) *element {
	e := &element{size: int(C.H5Tget_size(id))}
	switch C.H5Tget_class(id) {
	case C.H5T_STRING:
		if C.H5Tis_variable_str(id) > 0 {
			e.kind = stringElement
		}
	case C.H5T_VLEN:
		e.inner = c.element(c.temp(C.H5Tget_super(id)))
		e.kind = sequenceElement
		e.refers = e.inner.refers
	case C.H5T_ARRAY:
		e.inner = c.element(c.temp(C.H5Tget_super(id)))
		e.refers = e.inner.refers
		if e.inner.kind != plainElement {
			e.kind = arrayElement
		}
	case C.H5T_COMPOUND:
		for i := range C.uint(max(C.H5Tget_nmembers(id), 0)) {
			part := c.element(c.temp(C.H5Tget_member_type(id, i)))
			e.members = append(e.members, member{int(C.H5Tget_member_offset(id, i)), part})
			e.refers = e.refers || part.refers
			if part.kind != plainElement {
				e.kind = compoundElement
			}
		}
	case C.H5T_REFERENCE:
		e.refers = true
		e.kind = c.referenceKind(e.size)
	}
	return e
}

// referenceKind tells the kind of a reference from its size, and refuses the kind that cannot be copied.
func (c *call) referenceKind(size int) elementKind {
	switch size {
	case C.sizeof_hobj_ref_t:
		return objectReference
	case C.sizeof_hdset_reg_ref_t:
		return regionReference
	}
	c.refuse("it holds references of the kind that HDF5 1.12 introduced (H5R_ref_t), which cannot be carried over")
	return plainElement
}

// visit calls leaf for each part of the values that is neither an array nor a compound. It visits a variable-length
// sequence before the items in it.
func (e *element) visit(values []byte, leaf func(kind elementKind, value []byte)) {
	if e.kind == plainElement {
		leaf(plainElement, values)
		return
	}
	for ; len(values) > 0; values = values[e.size:] {
		value := values[:e.size]
		switch e.kind {
		case arrayElement:
			e.inner.visit(value, leaf)
		case compoundElement:
			for _, m := range e.members {
				m.visit(value[m.offset:][:m.size], leaf)
			}
		case sequenceElement:
			leaf(e.kind, value)
			e.inner.visit(e.items(value), leaf)
		default:
			leaf(e.kind, value)
		}
	}
}

// items returns the items of one value of a sequence.
func (e *element) items(value []byte) []byte {
	sequence := unaligned[C.hvl_t](value)
	return unsafe.Slice((*byte)(sequence.p), int(sequence.len)*e.inner.size)
}

// unaligned reads a value that a packed record may hold at any address.
func unaligned[T any](from []byte) (value T) {
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&value)), unsafe.Sizeof(value)), from)
	return value
}

func isNull(value []byte) bool {
	for _, b := range value {
		if b != 0 {
			return false
		}
	}
	return true
}

// buffer returns zeroed memory for the elements of a space, or nil if there are none. The caller frees it. The memory
// is C's, so that an absurd size in a damaged file is an error and not a crash.
func (c *call) buffer(e *element, space C.hid_t) []byte {
	count := int64(check(c, C.H5Sget_simple_extent_npoints(space)))
	if c.err != nil || count == 0 {
		return nil
	}
	memory := C.calloc(C.size_t(count), C.size_t(e.size))
	if memory == nil {
		c.refuse("%s: its %d values of %d bytes do not fit in memory", c.action, count, e.size)
		return nil
	}
	return unsafe.Slice((*byte)(memory), count*int64(e.size))
}

// A valueFunc receives values that are valid only until it returns.
type valueFunc func(e *element, values []byte)

// withValues allocates a buffer for the elements of space, fills it with read and passes it to use. It then frees the
// buffer and the variable-length data that it points to.
func (c *call) withValues(datatype, space C.hid_t, read func(unsafe.Pointer) C.herr_t, use valueFunc) {
	e := c.element(datatype)
	values := c.buffer(e, space)
	defer C.free(pointerTo(values))
	if values == nil || check(c, read(pointerTo(values))) < 0 {
		return
	}
	use(e, values)
	if e.kind != plainElement {
		C.h5g_reclaim(datatype, space, pointerTo(values))
	}
}

// withAttributeValues passes an attribute's values to use, unless it has none.
func (c *call) withAttributeValues(attribute, datatype, space C.hid_t, use valueFunc) {
	c.withValues(datatype, space, func(buffer unsafe.Pointer) C.herr_t { return C.H5Aread(attribute, datatype, buffer) }, use)
}

// withFillValue passes the fill value of a creation list to use, if the list has a user-defined one.
func (c *call) withFillValue(list, datatype C.hid_t, use valueFunc) {
	var status C.H5D_fill_value_t
	check(c, C.H5Pfill_value_defined(list, &status))
	if status != C.H5D_FILL_VALUE_USER_DEFINED {
		return
	}
	read := func(buffer unsafe.Pointer) C.herr_t { return C.H5Pget_fill_value(list, datatype, buffer) }
	c.withValues(datatype, c.temp(C.H5Screate(C.H5S_SCALAR)), read, use)
}

// A Part is a box of a dataset of any type, to be read at once. A scalar's box has no axes.
type Part struct {
	Origin, Extent []int64
	LimitBytes     int64 // the most that its variable-length values may take in memory
}

// A TooLargeError says that the variable-length values of a Part exceed its LimitBytes. Nothing was done with them.
type TooLargeError struct{ MinBytes int64 }

func (e TooLargeError) Error() string {
	return fmt.Sprintf("its values take at least %d bytes of memory", e.MinBytes)
}

// withPart reads a part of a dataset and passes its values to use.
func (c *call) withPart(d *Dataset, part Part, use valueFunc) {
	c.markTransfer()
	memory, selected := c.selectBox(d, part.Origin, part.Extent, part.Extent)
	e := c.element(d.state._type)
	values := c.buffer(e, memory)
	defer C.free(pointerTo(values))
	if values == nil {
		return
	}
	pool := (*C.h5g_pool)(C.malloc(C.sizeof_h5g_pool))
	defer C.free(unsafe.Pointer(pool))
	*pool = C.h5g_pool{limit_bytes: C.size_t(part.LimitBytes)}
	defer C.h5g_empty_pool(pool)
	list := c.temp(C.H5Pcreate(C.H5P_CLS_DATASET_XFER_ID_g))
	check(c, C.h5g_use_pool(list, pool))

	status := C.H5Dread(d.state.id, d.state._type, memory, selected, list, pointerTo(values))
	if pool.wanted_bytes > 0 {
		c.refuse("%w", TooLargeError{int64(pool.wanted_bytes)})
	}
	check(c, status)
	if c.err == nil {
		use(e, values)
	}
}
