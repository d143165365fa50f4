package h5

// #include "clone.h"
import "C"

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"syscall"
)

// eachReference visits the references among the values that are not null.
func (e *element) eachReference(values []byte, visit func(kind elementKind, reference []byte)) {
	if !e.refers {
		return
	}
	e.visit(values, func(kind elementKind, value []byte) {
		if (kind == objectReference || kind == regionReference) && !isNull(value) {
			visit(kind, value)
		}
	})
}

// dereference has the library open what a reference points to. It returns that object's address, or 0 if
// there is none. A read that the system fails is an error, and not a sign that the object is gone.
func (c *call) dereference(f *File, kind elementKind, reference []byte) Address {
	if c.err != nil || isNull(reference) {
		return 0
	}
	referenceType := C.H5R_type_t(C.H5R_OBJECT)
	if kind == regionReference {
		referenceType = C.H5R_DATASET_REGION
	}
	defer c.release(len(c.handles))
	object := c.temp(C.H5Rdereference2(f.id, C.H5P_DEFAULT, referenceType, pointerTo(reference)))
	if object >= 0 {
		return c.addressOf(object)
	}
	if _, systemFailed := errors.AsType[syscall.Errno](c.err); !systemFailed {
		c.err = nil
	}
	return 0
}

// region returns the selection of a region reference, as a temporary handle.
func (c *call) region(f *File, reference []byte) C.hid_t {
	return c.temp(C.H5Rget_region(f.id, C.H5R_DATASET_REGION, pointerTo(reference)))
}

// storedAddress returns the address that an object reference holds.
func storedAddress(reference []byte) Address { return Address(binary.NativeEndian.Uint64(reference)) }

// referent returns the node that a reference points to, or nil if the tree has none.
func (t *Tree) referent(c *call, kind elementKind, reference []byte) *Node {
	if kind == objectReference {
		return t.byAddress[storedAddress(reference)]
	}
	return t.byAddress[c.dereference(t.file, kind, reference)]
}

// isScaleAttribute reports whether an attribute ties datasets and their dimension scales together. Deleting either
// leaves the other's reference behind. The deleted header often still opens, although its data has been overwritten. So
// an object that only these references lead to is not copied.
func isScaleAttribute(attribute string) bool {
	return attribute == "REFERENCE_LIST" || attribute == "DIMENSION_LIST"
}

// unlinkedPath describes an object that has no path, for use in the place of one.
func unlinkedPath(address Address) string {
	return fmt.Sprintf("the unlinked object at address %d", address)
}

// AddReferents appends to the Nodes the objects that only a node's attributes or its fill value lead to.
func (t *Tree) AddReferents(ctx context.Context, node *Node) error {
	fillMayRefer := node.Layout != nil && node.Layout.Refers
	if len(node.referenceAttributes) == 0 && !fillMayRefer {
		return nil
	}
	err := t.file.do("follow its references", func(c *call) {
		object := t.open(c, node)
		for _, name := range node.referenceAttributes {
			if isScaleAttribute(name) {
				continue
			}
			c.onAttribute(object, name, func(attribute, datatype, space C.hid_t) {
				c.withAttributeValues(attribute, datatype, space, func(e *element, values []byte) {
					t.addReferents(c, e, values, func(*Node) {})
				})
			})
		}
		if !fillMayRefer {
			return
		}
		c.withFillValue(c.creationListOf(object, node.kind), c.temp(C.H5Dget_type(object)), func(e *element, value []byte) {
			t.addReferents(c, e, value, func(referred *Node) { node.fillReferents = append(node.fillReferents, referred) })
		})
	})
	if err != nil {
		return fmt.Errorf("%s: %w", node.Path, err)
	}
	return t.readNew(ctx)
}

// AddReferentsIn appends to the Nodes the objects that only a part of a dataset leads to.
func (t *Tree) AddReferentsIn(ctx context.Context, d *Dataset, part Part) error {
	err := d.do("follow its references", func(c *call) {
		c.withPart(d, part, func(e *element, values []byte) { t.addReferents(c, e, values, func(*Node) {}) })
	})
	if err != nil {
		return err
	}
	return t.readNew(ctx)
}

// addReferents appends a node for each new object that the references among values lead to. It calls found with the
// node of every reference that leads to an object, new or not.
func (t *Tree) addReferents(c *call, e *element, values []byte, found func(*Node)) {
	e.eachReference(values, func(kind elementKind, reference []byte) {
		node := t.referent(c, kind, reference)
		if node == nil {
			address := c.dereference(t.file, kind, reference)
			if address == 0 {
				return
			}
			node = t.add(address, unlinkedPath(address))
			node.unlinked = true
		}
		found(node)
	})
}
