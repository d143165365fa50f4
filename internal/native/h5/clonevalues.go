package h5

// #include "clone.h"
import "C"

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// annotate gives a new object its comment and attributes. Made now, they lie beside its header.
// The values of attributes that hold references wait until every object exists.
func (k *Clone) annotate(c *call, node *Node, original, copied C.hid_t) {
	k.useFormatOf(c, node)
	if node.notes.comment != "" {
		check(c, C.H5Oset_comment(copied, c.text(node.notes.comment)))
	}
	for _, name := range node.attributes {
		c.onAttribute(original, name, func(attribute, kind, space C.hid_t) {
			creation := c.temp(C.H5Aget_create_plist(attribute))
			newKind := k.typeFor(c, kind)
			made := c.temp(C.H5Acreate2(copied, c.text(name), newKind, k.spaceFor(c, space), creation, C.H5P_DEFAULT))
			numbers, replaced := k.changes.Layouts[node.Address].Attributes[name]
			switch {
			case replaced:
				c.writeNumbers(made, space, numbers)
			case !c.element(kind).refers:
				k.copyAttribute(c, made, attribute, kind, space)
			}
		})
	}
}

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

func (k *Clone) fillReferring(c *call, node *Node, name string) {
	copied := k.open(c, node)
	c.onAttribute(k.source.open(c, node), name, func(attribute, kind, space C.hid_t) {
		k.copyAttribute(c, c.temp(C.H5Aopen(copied, c.text(name), C.H5P_DEFAULT)), attribute, kind, space)
	})
}

func (k *Clone) copyAttribute(c *call, to, from, kind, space C.hid_t) {
	c.withAttributeValues(from, kind, space, func(e *element, values []byte) {
		k.redirect(c, e, values)
		check(c, C.H5Awrite(to, kind, start(values)))
	})
}

// CopyPart copies a part of a dataset of the tree to its copy, through the library. If the part was not
// read, the error is the input's.
func (k *Clone) CopyPart(to, from *Dataset, part Part) (read bool, err error) {
	err = from.do("read the dataset", func(c *call) {
		c.withPart(from, part, func(e *element, values []byte) {
			read = true
			k.redirect(c, e, values)
			c.action = "write the dataset"
			memory, selected := c.selectBox(to, part.Origin, part.Extent, part.Extent)
			check(c, C.H5Dwrite(to.state.id, from.state._type, memory, selected, C.H5P_DEFAULT, start(values)))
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
			check(c, C.H5Rcreate(start(reference), k.open(c, node), here, C.H5R_DATASET_REGION, region))
			c.release(held)
		}
	})
}

var here = C.CString(".")
