package h5

// #include "clone.h"
import "C"

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// copyAttributes gives a new object its comment and attributes. Creating them at once puts them beside its header.
// Attributes that hold references get their values later, when every object exists.
func (k *Clone) copyAttributes(c *call, node *Node, original, copied C.hid_t) {
	k.useFormatOf(c, node)
	if node.settings.comment != "" {
		check(c, C.H5Oset_comment(copied, c.cString(node.settings.comment)))
	}
	for _, name := range node.attributes {
		c.onAttribute(original, name, func(attribute, datatype, space C.hid_t) {
			creation := c.temp(C.H5Aget_create_plist(attribute))
			newType := k.typeFor(c, datatype)
			made := c.temp(C.H5Acreate2(copied, c.cString(name), newType, k.spaceFor(c, space), creation, C.H5P_DEFAULT))
			numbers, replaced := k.changes.Layouts[node.Address].Attributes[name]
			switch {
			case replaced:
				c.writeNumbers(made, space, numbers)
			case !c.element(datatype).refers:
				k.copyAttributeValues(c, made, attribute, datatype, space)
			}
		})
	}
}

// writeNumbers replaces an attribute's values, and refuses numbers that do not match its size.
func (c *call) writeNumbers(attribute, space C.hid_t, numbers []int64) {
	if int(C.H5Sget_simple_extent_npoints(space)) != len(numbers) {
		c.refuse("it has no room for exactly %d numbers", len(numbers))
		return
	}
	check(c, C.H5Awrite(attribute, C.H5T_NATIVE_INT64_g, unsafe.Pointer(unsafe.SliceData(numbers))))
}

// holdsNumbers reports whether an attribute has the values that writeNumbers was given.
func (c *call) holdsNumbers(attribute, space C.hid_t, numbers []int64) bool {
	found := make([]int64, max(C.H5Sget_simple_extent_npoints(space), 0))
	check(c, C.H5Aread(attribute, C.H5T_NATIVE_INT64_g, unsafe.Pointer(unsafe.SliceData(found))))
	return slices.Equal(found, numbers)
}

// copyReferenceAttribute writes the values of an attribute that holds references.
func (k *Clone) copyReferenceAttribute(c *call, node *Node, name string) {
	copied := k.open(c, node)
	c.onAttribute(k.source.open(c, node), name, func(attribute, datatype, space C.hid_t) {
		k.copyAttributeValues(c, c.temp(C.H5Aopen(copied, c.cString(name), C.H5P_DEFAULT)), attribute, datatype, space)
	})
}

func (k *Clone) copyAttributeValues(c *call, to, from, datatype, space C.hid_t) {
	c.withAttributeValues(from, datatype, space, func(e *element, values []byte) {
		k.redirect(c, e, values)
		check(c, C.H5Awrite(to, datatype, pointerTo(values)))
	})
}

// CopyPart copies a part of one of the tree's datasets to its copy, through the library. If read is false, the error
// comes from the input.
func (k *Clone) CopyPart(to, from *Dataset, part Part) (read bool, err error) {
	err = from.do("read the dataset", func(c *call) {
		c.withPart(from, part, func(e *element, values []byte) {
			read = true
			k.redirect(c, e, values)
			c.action = "write the dataset"
			memory, selected := c.selectBox(to, part.Origin, part.Extent, part.Extent)
			check(c, C.H5Dwrite(to.state.id, from.state._type, memory, selected, C.H5P_DEFAULT, pointerTo(values)))
		})
	})
	return read, err
}

// redirect makes the references among the values point to the copies of their objects.
func (k *Clone) redirect(c *call, e *element, values []byte) {
	e.eachReference(values, func(kind elementKind, reference []byte) {
		node := k.source.referent(c, kind, reference)
		switch {
		case node == nil:
			k.Dangling++
			clear(reference)
		case kind == objectReference:
			binary.NativeEndian.PutUint64(reference, uint64(k.addresses[node.index]))
		default:
			held := len(c.handles)
			region := c.region(k.source.file, reference)
			check(c, C.H5Rcreate(pointerTo(reference), k.open(c, node), thisObject, C.H5R_DATASET_REGION, region))
			c.release(held)
		}
	})
}

// thisObject is the path of an object relative to itself.
var thisObject = C.CString(".")
