package h5

// #include "shim.h"
import "C"

import "github.com/h5gauge/h5gauge/storage"

// datasetType returns a temporary library type for d's elements: a compound, if it has fields.
func (c *call) datasetType(d storage.Dataset) C.hid_t {
	if len(d.Fields) == 0 || d.Type.Class != storage.Opaque {
		return c.elementType(d.Type)
	}
	id := c.temp(C.H5Tcreate(C.H5T_COMPOUND, C.size_t(d.Type.Size)))
	for _, field := range d.Fields {
		check(c, C.H5Tinsert(id, c.cString(field.Name), C.size_t(field.Offset), c.elementType(field.Type)))
	}
	return id
}

// elementType returns a temporary library type for t.
func (c *call) elementType(t storage.Type) C.hid_t {
	var id C.hid_t
	switch {
	case t.Class == storage.Opaque:
		return c.temp(C.H5Tcreate(C.H5T_OPAQUE, C.size_t(t.Size)))
	case t.Class == storage.Float && t.Size == 8:
		id = c.temp(C.H5Tcopy(C.H5T_IEEE_F64LE_g))
	case t.Class == storage.Float:
		id = c.temp(C.H5Tcopy(C.H5T_IEEE_F32LE_g))
		if t.Size == 2 { // 1.10 has no half-precision type of its own
			check(c, C.H5Tset_fields(id, 15, 10, 5, 0, 10))
			check(c, C.H5Tset_size(id, 2))
			check(c, C.H5Tset_ebias(id, 15))
		}
	default:
		id = c.temp(C.H5Tcopy(C.H5T_STD_I64LE_g))
		check(c, C.H5Tset_size(id, C.size_t(t.Size)))
		if t.Class == storage.Uint {
			check(c, C.H5Tset_sign(id, C.H5T_SGN_NONE))
		}
	}
	if t.BigEndian {
		check(c, C.H5Tset_order(id, C.H5T_ORDER_BE))
	}
	return id
}

// describeType maps a library type to ours. Whatever is no plain number is opaque.
func describeType(id C.hid_t) storage.Type {
	t := storage.Type{Class: storage.Opaque, Size: int64(C.H5Tget_size(id))}
	class := C.H5Tget_class(id)
	plain := t.Size <= 8 && t.Size&(t.Size-1) == 0 // 1, 2, 4 or 8 bytes
	switch {
	case class == C.H5T_INTEGER && plain && C.H5Tget_sign(id) == C.H5T_SGN_NONE:
		t.Class = storage.Uint
	case class == C.H5T_INTEGER && plain:
		t.Class = storage.Int
	case class == C.H5T_FLOAT && plain && t.Size > 1:
		t.Class = storage.Float
	default:
		return t
	}
	t.BigEndian = t.Size > 1 && C.H5Tget_order(id) == C.H5T_ORDER_BE
	return t
}

// variableLength reports whether elements of the type point to data elsewhere in the file.
func (c *call) variableLength(id C.hid_t) bool {
	switch C.H5Tget_class(id) {
	case C.H5T_VLEN:
		return true
	case C.H5T_STRING:
		return C.H5Tis_variable_str(id) > 0
	case C.H5T_ARRAY:
		return c.variableLength(c.temp(C.H5Tget_super(id)))
	case C.H5T_COMPOUND:
		for member := range C.H5Tget_nmembers(id) {
			if c.variableLength(c.temp(C.H5Tget_member_type(id, C.uint(member)))) {
				return true
			}
		}
	}
	return false
}
