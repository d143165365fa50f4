package h5

// #include "objects.h"
import "C"

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"
)

// maxAttributeBytes limits what is read of an attribute. It is far above any attribute that holds names.
const maxAttributeBytes = 1 << 20

// An AttributeValue is the value of an attribute. It is empty for a type that is neither text nor a number.
type AttributeValue struct {
	Texts   []string
	Numbers []float64
	Integer bool // the Numbers are stored as integers
}

// Attributes returns the values of those of the named attributes that the object at path has. The path must hold only
// hard links.
func (f *File) Attributes(path string, names ...string) (map[string]AttributeValue, error) {
	found := map[string]AttributeValue{}
	err := f.do("read the attributes of "+path, func(c *call) {
		id := c.temp(C.H5Oopen(f.id, c.cString(path), C.H5P_DEFAULT))
		for _, name := range names {
			if c.err == nil && c.hasAttribute(id, name) {
				found[name] = c.annotation(id, name)
			}
		}
	})
	return found, err
}

func (c *call) annotation(id C.hid_t, name string) AttributeValue {
	attribute, count := c.openAttribute(id, name)
	class := C.H5Tget_class(c.temp(C.H5Aget_type(attribute)))
	if class != C.H5T_INTEGER && class != C.H5T_FLOAT {
		return AttributeValue{Texts: c.texts(id, name)}
	}
	if count == 0 || count > maxAttributeBytes {
		return AttributeValue{}
	}
	numbers := make([]float64, count)
	check(c, C.H5Aread(attribute, C.H5T_NATIVE_DOUBLE_g, unsafe.Pointer(&numbers[0])))
	return AttributeValue{Numbers: numbers, Integer: class == C.H5T_INTEGER}
}

// hasAttribute reports whether an object has any of the attributes.
func (c *call) hasAttribute(id C.hid_t, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		text := []byte(name + "\x00") // c.cString would cross to C twice more, for each dataset of a listing
		return check(c, C.H5Aexists(id, (*C.char)(unsafe.Pointer(&text[0])))) > 0
	})
}

// openAttribute returns a temporary attribute and the number of its values, which is 0 if there is none.
func (c *call) openAttribute(id C.hid_t, name string) (attribute C.hid_t, count int) {
	if !c.hasAttribute(id, name) {
		return -1, 0
	}
	attribute = c.temp(C.H5Aopen(id, c.cString(name), C.H5P_DEFAULT))
	return attribute, max(int(C.H5Sget_simple_extent_npoints(c.temp(C.H5Aget_space(attribute)))), 0)
}

func (c *call) firstText(id C.hid_t, name string) string { return cmp.Or(c.texts(id, name)...) }

// texts returns the strings of an attribute, or nil if it is missing or holds something else.
func (c *call) texts(id C.hid_t, name string) []string {
	attribute, count := c.openAttribute(id, name)
	if count == 0 {
		return nil
	}
	element := c.temp(C.H5Aget_type(attribute))
	width := int(C.H5Tget_size(element))
	if C.H5Tget_class(element) != C.H5T_STRING || width == 0 || count > maxAttributeBytes/width {
		return nil
	}
	texts := make([]string, count)
	if C.H5Tis_variable_str(element) > 0 {
		pointers := make([]*C.char, count)
		check(c, C.H5Aread(attribute, element, unsafe.Pointer(&pointers[0])))
		for i, pointer := range pointers {
			texts[i] = C.GoString(pointer)
			C.H5free_memory(unsafe.Pointer(pointer))
		}
		return texts
	}
	padded := make([]byte, count*width)
	check(c, C.H5Aread(attribute, element, pointerTo(padded)))
	for i := range texts {
		text, _, _ := strings.Cut(string(padded[i*width:][:width]), "\x00")
		texts[i] = strings.TrimRight(text, " ")
	}
	return texts
}
