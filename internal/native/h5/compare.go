package h5

// #include "clone.h"
import "C"

import (
	"context"
	"fmt"
	"slices"
)

// A Comparison walks through a file and its copy in step, as a reader would: from the root through every
// link, named type and reference. It uses no Tree, so it finds what a Tree has missed.
type Comparison struct {
	original, copied *File
	changes          Changes

	copyOf, originalOf map[Address]Address
	pending            []Pair
	detached           map[Address]string // objects that a scale's attribute refers to in the original alone
}

// A Pair is an object of the original, and the object that stands in its place in the copy.
type Pair struct {
	Path           string
	Original, Copy Address
	Layout         *Layout // of the original, if it is a dataset
}

// Compare prepares a comparison of the file with a copy that is meant to differ by the changes alone.
func (f *File) Compare(copied *File, changes Changes) *Comparison {
	return &Comparison{
		original: f, copied: copied, changes: changes,
		copyOf: map[Address]Address{}, originalOf: map[Address]Address{}, detached: map[Address]string{},
	}
}

// Ends returns the sizes of the user block and of the bytes after the end, once they are found equal.
func (k *Comparison) Ends() (ends Ends, err error) {
	err = k.original.do("compare the superblock", func(c *call) {
		ends = c.ends(k.original.id)
		c.require(ends == c.ends(k.copied.id), "the user block or the bytes after the end differ in size")
		newer := c.superblockVersion(k.copied.id) > c.superblockVersion(k.original.id)
		c.require(!newer, "its superblock has a newer version than the input's")
	})
	return ends, err
}

// Walk returns the first difference. It leaves the values of each dataset to compareValues, which must give
// all those that hold references to ComparePart.
func (k *Comparison) Walk(ctx context.Context, compareValues func(Pair) error) error {
	err := k.original.do("open the root group", func(c *call) {
		k.pair(c.addressOf(k.original.id), c.addressOf(k.copied.id), "/")
	})
	for err == nil && len(k.pending) > 0 {
		p := k.pending[0]
		k.pending = k.pending[1:]
		if err := k.original.do("compare it", func(c *call) { k.compareObjects(c, &p) }); err != nil {
			return fmt.Errorf("%s: %w", p.Path, err)
		}
		err = context.Cause(ctx)
		if err == nil && p.Layout != nil {
			err = compareValues(p)
		}
	}
	if err != nil {
		return err
	}
	for address, attribute := range k.detached {
		if k.copyOf[address] != 0 {
			return fmt.Errorf("a reference in an attribute %q has become null", attribute)
		}
	}
	return nil
}

// require records a difference.
func (c *call) require(same bool, difference string) {
	if !same {
		c.refuse("%s", difference)
	}
}

// pair reports whether two objects can stand for each other, which they cannot if either already stands
// for another. A new pair is compared later.
func (k *Comparison) pair(original, copied Address, path string) bool {
	if k.copyOf[original] == 0 && k.originalOf[copied] == 0 {
		k.copyOf[original] = copied
		k.originalOf[copied] = original
		k.pending = append(k.pending, Pair{Path: path, Original: original, Copy: copied})
	}
	return k.copyOf[original] == copied
}

func (k *Comparison) compareObjects(c *call, p *Pair) {
	a := c.temp(C.h5g_open_address(k.original.id, C.uint64_t(p.Original)))
	b := c.temp(C.h5g_open_address(k.copied.id, C.uint64_t(p.Copy)))
	var infoA, infoB C.h5g_object
	check(c, C.h5g_object_info(a, &infoA))
	check(c, C.h5g_object_info(b, &infoB))
	c.require(infoA._type == infoB._type, "an object of another kind stands in its place")
	if c.err != nil {
		return
	}
	kind := C.H5O_type_t(infoA._type)
	listA := c.creationOf(a, kind)
	listB := c.creationOf(b, kind)
	notes := c.notes(a, listA, kind)
	copied := c.notes(b, listB, kind)
	// In a file that shares attributes, libhdf5 tracks their order on every object that it creates.
	if notes.attributeOrder == 0 && copied.attributeOrder == C.H5P_CRT_ORDER_TRACKED && c.sharesAttributes(k.copied.id) {
		copied.attributeOrder = 0
	}
	c.require(notes == copied, "its comment or its tracking of creation order differs")
	switch kind {
	case C.H5O_TYPE_GROUP:
		k.compareLinks(c, p, a, b, notes)
	case C.H5O_TYPE_DATASET:
		k.compareDatasets(c, p, c.datasetSide(a, listA), c.datasetSide(b, listB))
	default:
		c.require(check(c, C.H5Tequal(a, b)) > 0, "the type differs")
	}
	k.compareAttributes(c, p, a, b, notes)
}

// memberNames lists a group's members in the order that a program can rely on.
func (c *call) memberNames(group C.hid_t, notes nodeNotes) []string {
	var list *C.char
	var length C.size_t
	check(c, C.h5g_link_names(group, C.int(notes.linkOrder&C.H5P_CRT_ORDER_TRACKED), &list, &length))
	return takeNames(list, length)
}

func (k *Comparison) compareLinks(c *call, p *Pair, a, b C.hid_t, notes nodeNotes) {
	names := c.memberNames(a, notes)
	c.require(slices.Equal(names, c.memberNames(b, notes)), "the names or the order of its links differ")
	for _, name := range names {
		if c.err != nil {
			return
		}
		want, wantEncoding := c.encodedLink(a, name)
		got, encoding := c.encodedLink(b, name)
		if want.Kind == ExternalLink {
			want.File = k.changes.fileName(LinkedFile, want.File)
		}
		same := got == want
		if want.Kind == HardLink {
			same = got.Kind == HardLink && k.pair(want.Address, got.Address, memberPath(p.Path, name))
		}
		if !same || encoding != wantEncoding {
			c.refuse("its links differ in %q", name)
		}
	}
}

func (c *call) encodedLink(group C.hid_t, name string) (Link, C.H5T_cset_t) {
	var details C.h5g_link_details
	check(c, C.h5g_link_details_of(group, c.text(name), &details))
	return c.link(group, name), details.encoding
}

// sharesAttributes reports whether a file keeps one copy of the attributes that its objects have in common.
func (c *call) sharesAttributes(file C.hid_t) bool {
	list := c.temp(C.H5Fget_create_plist(file))
	var indexes, shared C.uint
	check(c, C.H5Pget_shared_mesg_nindexes(list, &indexes))
	for i := range indexes {
		var kinds C.uint
		check(c, C.H5Pget_shared_mesg_index(list, i, &kinds, nil))
		shared |= kinds
	}
	return shared&C.H5O_SHMESG_ATTR_FLAG != 0
}

func (k *Comparison) compareAttributes(c *call, p *Pair, a, b C.hid_t, notes nodeNotes) {
	names := c.attributeNames(a, notes)
	copied := c.attributeNames(b, notes)
	c.require(len(names) == len(copied), "the number of its attributes differs")
	if notes.attributeOrder != 0 {
		c.require(slices.Equal(names, copied), "the names or the order of its attributes differ")
	}
	for _, name := range names {
		c.onAttribute(a, name, func(attribute, kind, space C.hid_t) {
			other := c.temp(C.H5Aopen(b, c.text(name), C.H5P_DEFAULT))
			otherKind := c.temp(C.H5Aget_type(other))
			k.compareTypes(c, p, kind, otherKind)
			c.require(sameShape(space, c.temp(C.H5Aget_space(other))), "its shape differs")
			if numbers, replaced := k.changes.Layouts[p.Original].Attributes[name]; replaced {
				c.require(c.err == nil && c.holdsNumbers(other, space, numbers), "it does not hold its new value")
				return
			}
			c.withAttributeValues(attribute, kind, space, func(e *element, before []byte) {
				c.withAttributeValues(other, otherKind, space, func(_ *element, after []byte) {
					c.require(valueCheck{k, c, name}.same(e, before, after), "its value differs")
				})
			})
		})
	}
}

// compareTypes compares the types of two datasets or attributes. Named types become a pair.
func (k *Comparison) compareTypes(c *call, user *Pair, a, b C.hid_t) {
	if c.err != nil {
		return
	}
	named := C.H5Tcommitted(a) > 0
	c.require(check(c, C.H5Tequal(a, b)) > 0 && named == (C.H5Tcommitted(b) > 0), "its type differs")
	if named && c.err == nil {
		c.require(k.pair(c.addressOf(a), c.addressOf(b), typePath(user.Path)), "its named type differs")
	}
}

// sameShape leaves out the limits, which some versions store for an attribute and others do not.
func sameShape(a, b C.hid_t) bool {
	var shapes [2][C.H5S_MAX_RANK]int64
	rankA := C.H5Sget_simple_extent_dims(a, sizes(shapes[0][:]), nil)
	rankB := C.H5Sget_simple_extent_dims(b, sizes(shapes[1][:]), nil)
	return rankA == rankB && shapes[0] == shapes[1] && C.H5Sget_simple_extent_type(a) == C.H5Sget_simple_extent_type(b)
}
