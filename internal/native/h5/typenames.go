package h5

// #include "shim.h"
import "C"

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

// typeName describes a datatype in words, such as "array of 3 float32".
func (c *call) typeName(id C.hid_t) string {
	t := describeType(id)
	if t.BigEndian {
		return "big-endian " + storage.Type{Class: t.Class, Size: t.Size}.String()
	}
	if t.Class != storage.Opaque {
		return t.String()
	}
	base := func() string { return c.typeName(c.temp(C.H5Tget_super(id))) }
	switch C.H5Tget_class(id) {
	case C.H5T_INTEGER:
		return fmt.Sprintf("%d-bit integer", 8*t.Size)
	case C.H5T_FLOAT:
		return fmt.Sprintf("float%d", 8*t.Size)
	case C.H5T_BITFIELD:
		return fmt.Sprintf("%d-bit field", 8*t.Size)
	case C.H5T_REFERENCE:
		return "reference"
	case C.H5T_STRING:
		if C.H5Tis_variable_str(id) > 0 {
			return "variable-length string"
		}
		return fmt.Sprintf("%d-byte string", t.Size)
	case C.H5T_VLEN:
		return "variable-length array of " + base()
	case C.H5T_ARRAY:
		return fmt.Sprintf("array of %d %s", arrayLength(id), base())
	case C.H5T_ENUM:
		if hasMembers(id, "FALSE", "TRUE") {
			return "bool"
		}
		return "enum of " + base()
	case C.H5T_COMPOUND:
		if hasMembers(id, "r", "i") && C.H5Tget_member_class(id, 0) == C.H5T_FLOAT {
			return fmt.Sprintf("complex%d", 8*t.Size)
		}
		return "compound of " + units.Plural(int(C.H5Tget_nmembers(id)), "field")
	}
	return fmt.Sprintf("%d-byte opaque", t.Size)
}

// hasMembers reports whether an enum or a compound has exactly these members. That identifies the types in which h5py
// stores NumPy's bool and complex.
func hasMembers(id C.hid_t, names ...string) bool {
	if int(C.H5Tget_nmembers(id)) != len(names) {
		return false
	}
	for member, name := range names {
		if !strings.EqualFold(memberName(id, C.uint(member)), name) {
			return false
		}
	}
	return true
}

func memberName(id C.hid_t, member C.uint) string {
	name := C.H5Tget_member_name(id, member)
	defer C.H5free_memory(unsafe.Pointer(name))
	return C.GoString(name)
}

func arrayLength(id C.hid_t) int64 {
	extents := make([]int64, storage.MaxRank)
	rank := max(C.H5Tget_array_dims2(id, sizes(extents)), 0)
	return storage.Dataset{Shape: extents[:rank]}.Elements()
}

// heapReferenceBytes is what a dataset stores for a variable-length value: its length and its place in a heap.
const heapReferenceBytes = 16

// storedType is describeType with the size that an element has in the file. For variable-length data the library
// reports the size in memory.
func (c *call) storedType(id C.hid_t) storage.Type {
	t := describeType(id)
	if t.Class != storage.Opaque || !c.variableLength(id) {
		return t
	}
	switch C.H5Tget_class(id) {
	case C.H5T_ARRAY:
		t.Size = arrayLength(id) * c.storedType(c.temp(C.H5Tget_super(id))).Size
	case C.H5T_COMPOUND:
		for member := range C.H5Tget_nmembers(id) {
			part := c.temp(C.H5Tget_member_type(id, C.uint(member)))
			t.Size += c.storedType(part).Size - int64(C.H5Tget_size(part))
		}
	default:
		t.Size = heapReferenceBytes
	}
	return t
}

// storedFields returns the fields of a compound type as they lie in the file, and nil for any other type.
func (c *call) storedFields(id C.hid_t) []storage.Field {
	if C.H5Tget_class(id) != C.H5T_COMPOUND {
		return nil
	}
	var fields []storage.Field
	var grown []storage.Field // the fields that are larger than in memory; each Type's size is the difference
	for member := range C.uint(max(C.H5Tget_nmembers(id), 0)) {
		part := c.temp(C.H5Tget_member_type(id, member))
		field := storage.Field{
			Name:   memberName(id, member),
			Offset: int64(C.H5Tget_member_offset(id, member)),
			Type:   c.storedType(part),
		}
		fields = append(fields, field)
		field.Type.Size -= int64(C.H5Tget_size(part))
		if field.Type.Size > 0 {
			grown = append(grown, field)
		}
	}
	for i, field := range slices.Clone(fields) {
		for _, other := range grown {
			if other.Offset < field.Offset {
				fields[i].Offset += other.Type.Size
			}
		}
	}
	return fields
}
