package h5

// #include "clone.h"
import "C"

import (
	"fmt"
	"unsafe"
)

// An element is a type as it lies in memory, as far as it points to something else.
type element struct {
	kind    elementKind
	size    int
	members []member // of a record
	inner   *element // of an array or a sequence
	refers  bool     // it holds a reference somewhere
}

type elementKind int

const (
	plainElement elementKind = iota // bytes that mean the same in any file
	textElement
	sequenceElement
	arrayElement
	recordElement
	objectReference
	regionReference
)

type member struct {
	offset int
	*element
}

func (c *call) element(id C.hid_t) *element {
	e := &element{size: int(C.H5Tget_size(id))}
	switch C.H5Tget_class(id) {
	case C.H5T_STRING:
		if C.H5Tis_variable_str(id) > 0 {
			e.kind = textElement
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
				e.kind = recordElement
			}
		}
	case C.H5T_REFERENCE:
		e.refers = true
		e.kind = c.referenceKind(e.size)
	}
	return e
}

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

// visit calls leaf for each part of the values that is no array or record. A sequence comes before its items.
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
		case recordElement:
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

// buffer returns zeroed memory for the elements of a space, or nil if there are none. The caller frees it.
// It is C's memory, so a size that damage has made absurd is an error and no crash.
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

// A valueUser is given values that last until it returns.
type valueUser func(e *element, values []byte)

// withValues has read fill a buffer for the elements of a space, gives that to use, and frees what it points to.
func (c *call) withValues(kind, space C.hid_t, read func(unsafe.Pointer) C.herr_t, use valueUser) {
	e := c.element(kind)
	values := c.buffer(e, space)
	defer C.free(start(values))
	if values == nil || check(c, read(start(values))) < 0 {
		return
	}
	use(e, values)
	if e.kind != plainElement {
		C.h5g_reclaim(kind, space, start(values))
	}
}

// withAttributeValues calls use unless the attribute is empty.
func (c *call) withAttributeValues(attribute, kind, space C.hid_t, use valueUser) {
	c.withValues(kind, space, func(buffer unsafe.Pointer) C.herr_t { return C.H5Aread(attribute, kind, buffer) }, use)
}

// withFillValue calls use if the creation list has a fill value that its program chose.
func (c *call) withFillValue(list, kind C.hid_t, use valueUser) {
	var status C.H5D_fill_value_t
	check(c, C.H5Pfill_value_defined(list, &status))
	if status != C.H5D_FILL_VALUE_USER_DEFINED {
		return
	}
	read := func(buffer unsafe.Pointer) C.herr_t { return C.H5Pget_fill_value(list, kind, buffer) }
	c.withValues(kind, c.temp(C.H5Screate(C.H5S_SCALAR)), read, use)
}

// A Part is a box of a dataset of any type, to be read at once. A scalar's box has no axes.
type Part struct {
	Origin, Extent []int64
	LimitBytes     int64 // the most that its variable-length values may take in memory
}

// A TooLargeError says that the variable-length values of a Part pass its limit. Nothing was done with them.
type TooLargeError struct{ LeastBytes int64 }

func (e TooLargeError) Error() string {
	return fmt.Sprintf("its values take at least %d bytes of memory", e.LeastBytes)
}

// withPart gives use the values of a part of a dataset.
func (c *call) withPart(d *Dataset, part Part, use valueUser) {
	c.transfer()
	memory, selected := c.selectBox(d, part.Origin, part.Extent, part.Extent)
	e := c.element(d.state._type)
	values := c.buffer(e, memory)
	defer C.free(start(values))
	if values == nil {
		return
	}
	pool := (*C.h5g_pool)(C.malloc(C.sizeof_h5g_pool))
	defer C.free(unsafe.Pointer(pool))
	*pool = C.h5g_pool{limit_bytes: C.size_t(part.LimitBytes)}
	defer C.h5g_empty_pool(pool)
	list := c.temp(C.H5Pcreate(C.H5P_CLS_DATASET_XFER_ID_g))
	check(c, C.h5g_use_pool(list, pool))

	status := C.H5Dread(d.state.id, d.state._type, memory, selected, list, start(values))
	if pool.wanted_bytes > 0 {
		c.refuse("%w", TooLargeError{int64(pool.wanted_bytes)})
	}
	check(c, status)
	if c.err == nil {
		use(e, values)
	}
}

func start(p []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(p)) }
