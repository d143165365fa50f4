package h5

// #include "shim.h"
import "C"

import (
	"bytes"
	"unsafe"

	"github.com/h5gauge/h5gauge/storage"
)

// A Value is a type that attributes and columns can hold.
type Value interface{ int64 | float64 | string }

// CreateGroup creates a group whose parent exists.
func (f *File) CreateGroup(path string) error {
	return f.do("create "+path, func(c *call) {
		c.temp(C.H5Gcreate2(f.id, c.cString(path), C.H5P_DEFAULT, C.H5P_DEFAULT, C.H5P_DEFAULT))
	})
}

// valueType returns the type of T in memory. A string has the given width, or a variable one for 0.
func valueType[T Value](c *call, width int) C.hid_t {
	switch any(*new(T)).(type) {
	case int64:
		return C.H5T_NATIVE_INT64_g
	case float64:
		return C.H5T_NATIVE_DOUBLE_g
	}
	id := c.temp(C.H5Tcopy(C.H5T_C_S1_g))
	check(c, C.H5Tset_cset(id, C.H5T_CSET_UTF8))
	if width == 0 {
		check(c, C.H5Tset_size(id, ^C.size_t(0))) // H5T_VARIABLE
	} else {
		check(c, C.H5Tset_size(id, C.size_t(width)))
		check(c, C.H5Tset_strpad(id, C.H5T_STR_NULLPAD))
	}
	return id
}

// SetAttribute attaches a scalar attribute to the object at path.
func SetAttribute[T Value](f *File, path, name string, value T) error {
	return f.do("write attribute "+name, func(c *call) {
		element := valueType[T](c, 0)
		data := unsafe.Pointer(&value)
		if text, ok := any(value).(string); ok {
			data = unsafe.Pointer(new(c.cString(text)))
		}
		space := c.temp(C.H5Screate(C.H5S_SCALAR))
		id := c.temp(C.H5Acreate_by_name(f.id, c.cString(path), c.cString(name), element, space,
			C.H5P_DEFAULT, C.H5P_DEFAULT, C.H5P_DEFAULT))
		check(c, C.H5Awrite(id, element, data))
	})
}

// Attribute reads a scalar attribute of the object at path.
func Attribute[T Value](f *File, path, name string) (value T, err error) {
	err = f.do("read attribute "+name, func(c *call) {
		id := c.temp(C.H5Aopen_by_name(f.id, c.cString(path), c.cString(name), C.H5P_DEFAULT, C.H5P_DEFAULT))
		space := c.temp(C.H5Aget_space(id))
		if C.H5Sget_simple_extent_npoints(space) != 1 {
			c.refuse("attribute %s is not a single value", name)
			return
		}
		text, isText := any(&value).(*string)
		if !isText {
			check(c, C.H5Aread(id, valueType[T](c, 0), unsafe.Pointer(&value)))
			return
		}
		var data *C.char
		if check(c, C.H5Aread(id, valueType[T](c, 0), unsafe.Pointer(&data))) >= 0 {
			*text = C.GoString(data)
			C.H5free_memory(unsafe.Pointer(data))
		}
	})
	return value, err
}

const columnChunkBytes = 4 << 20

// WriteColumn creates a one-dimensional dataset with a checksum, and at least one value.
// Strings get the width of the longest.
func WriteColumn[T Value](f *File, path string, values []T) error {
	data := unsafe.Pointer(unsafe.SliceData(values))
	width := 1
	if texts, ok := any(values).([]string); ok {
		var padded []byte
		padded, width = pad(texts)
		data = pointerTo(padded)
	}
	rows := int64(len(values))
	layout := storage.Dataset{
		Chunk:   []int64{columnChunk(rows, int64(max(width, 8)))},
		Filters: []storage.Filter{{ID: storage.Fletcher32}},
	}
	return f.do("write "+path, func(c *call) {
		element := valueType[T](c, width)
		space := c.temp(C.H5Screate_simple(1, sizes([]int64{rows}), nil))
		creation := c.creationList(layout, FillNever)
		id := c.temp(C.H5Dcreate2(f.id, c.cString(path), element, space, C.H5P_DEFAULT, creation, C.H5P_DEFAULT))
		check(c, C.H5Dwrite(id, element, C.H5S_ALL, C.H5S_ALL, C.H5P_DEFAULT, data))
	})
}

// pad lays texts end to end, each filled with NULs to the width of the longest.
func pad(texts []string) (padded []byte, width int) {
	width = 1
	for _, text := range texts {
		width = max(width, len(text))
	}
	padded = make([]byte, width*len(texts))
	for i, text := range texts {
		copy(padded[i*width:], text)
	}
	return padded, width
}

// columnChunk returns the number of rows in a chunk. It gives the fewest equal chunks of at most about
// columnChunkBytes.
func columnChunk(rows, rowBytes int64) int64 {
	chunks := (rows*rowBytes-1)/columnChunkBytes + 1
	return (rows-1)/chunks + 1
}

// ReadColumn reads a one-dimensional dataset that must have the given number of rows and
// take at most *budget bytes, which it subtracts from the budget.
func ReadColumn[T Value](f *File, path string, rows int64, budget *int64) (values []T, err error) {
	err = f.do("read "+path, func(c *call) {
		id := c.temp(C.H5Dopen2(f.id, c.cString(path), C.H5P_DEFAULT))
		stored := c.temp(C.H5Dget_type(id))
		space := c.temp(C.H5Dget_space(id))
		length := int64(C.H5Sget_simple_extent_npoints(space))
		width := max(int64(C.H5Tget_size(stored)), 1)
		switch {
		case length != rows:
			c.refuse("%s has %d rows, but its table has %d", path, length, rows)
		case rows > *budget/width:
			c.refuse("%s claims more data than the file holds", path)
		}
		if c.err != nil || rows == 0 {
			return
		}
		*budget -= rows * width
		values = make([]T, rows)
		readInto := func(data unsafe.Pointer) {
			element := valueType[T](c, int(width))
			check(c, C.H5Dread(id, element, C.H5S_ALL, C.H5S_ALL, C.H5P_DEFAULT, data))
		}
		texts, isText := any(values).([]string)
		if !isText {
			readInto(unsafe.Pointer(&values[0]))
			return
		}
		padded := make([]byte, rows*width)
		readInto(pointerTo(padded))
		for i := range rows {
			texts[i] = string(bytes.TrimRight(padded[i*width:][:width], "\x00"))
		}
	})
	return values, err
}
