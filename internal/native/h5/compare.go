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
	detached           map[Address]string // objects whose reference in a scale attribute is null in the copy, with that attribute
}

// A Pair is an object of the original, and the object that stands in its place in the copy.
type Pair struct {
	Path           string
	Original, Copy Address
	Layout         *Layout // the original's layout; nil unless it is a dataset
}

// Compare prepares a comparison of the file with a copy that is meant to differ by the changes alone.
func (f *File) Compare(copied *File, changes Changes) *Comparison {
	return &Comparison{
		original: f, copied: copied, changes: changes,
		copyOf: map[Address]Address{}, originalOf: map[Address]Address{}, detached: map[Address]string{},
	}
}

// ExtraBytes compares the superblocks, and returns the sizes of the user block and of the trailing bytes if both files
// agree on them.
func (k *Comparison) ExtraBytes() (extraBytes ExtraBytes, err error) {
	err = k.original.do("compare the superblock", func(c *call) {
		extraBytes = c.extraBytes(k.original.id)
		c.require(extraBytes == c.extraBytes(k.copied.id), "the user block or the bytes after the end differ in size")
		newer := c.superblockVersion(k.copied.id) > c.superblockVersion(k.original.id)
		needed := k.changes.PageBytes > 0 // Pages need version 2.
		c.require(!newer || needed, "its superblock has a newer version than the input's")
	})
	return extraBytes, err
}

// Walk compares every object, and returns the first difference. It leaves the values of each dataset to compareValues,
// which must pass all values that hold references to ComparePart.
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

// require makes the call fail with the text difference, unless same is true.
func (c *call) require(same bool, difference string) {
	if !same {
		c.refuse("%s", difference)
	}
}

// pair records that copied is the copy of original, and queues a new pair for comparison. It returns false if either
// object is already paired with another.
func (k *Comparison) pair(original, copied Address, path string) bool {
	if k.copyOf[original] == 0 && k.originalOf[copied] == 0 {
		k.copyOf[original] = copied
		k.originalOf[copied] = original
		k.pending = append(k.pending, Pair{Path: path, Original: original, Copy: copied})
	}
	return k.copyOf[original] == copied
}

// compareObjects compares everything about a pair except a dataset's values. For a dataset it sets p.Layout.
func (k *Comparison) compareObjects(c *call, p *Pair) {
	a := c.openAt(k.original.id, p.Original)
	b := c.openAt(k.copied.id, p.Copy)
	kind := c.objectInfo(a)._type
	c.require(kind == c.objectInfo(b)._type, "an object of another kind stands in its place")
	if c.err != nil {
		return
	}
	listA := c.creationListOf(a, kind)
	listB := c.creationListOf(b, kind)
	settings := c.settings(a, listA, kind)
	copied := c.settings(b, listB, kind)
	// In a file that shares attributes, libhdf5 tracks their order on every object that it creates.
	if settings.attributeOrder == 0 && copied.attributeOrder == C.H5P_CRT_ORDER_TRACKED && c.sharesAttributes(k.copied.id) {
		copied.attributeOrder = 0
	}
	c.require(settings == copied, "its comment or its tracking of creation order differs")
	switch kind {
	case C.H5O_TYPE_GROUP:
		k.compareLinks(c, p, a, b, settings)
	case C.H5O_TYPE_DATASET:
		k.compareDatasets(c, p, c.openDataset(a, listA), c.openDataset(b, listB))
	default:
		c.require(check(c, C.H5Tequal(a, b)) > 0, "the type differs")
	}
	k.compareAttributes(c, p, a, b, settings)
}

// memberNames lists a group's members in their order of creation if the group tracks that, and otherwise by name.
func (c *call) memberNames(group C.hid_t, settings objectSettings) []string {
	var list *C.char
	var length C.size_t
	check(c, C.h5g_link_names(group, C.int(settings.linkOrder&C.H5P_CRT_ORDER_TRACKED), &list, &length))
	return takeNames(list, length)
}

func (k *Comparison) compareLinks(c *call, p *Pair, a, b C.hid_t, settings objectSettings) {
	names := c.memberNames(a, settings)
	c.require(slices.Equal(names, c.memberNames(b, settings)), "the names or the order of its links differ")
	for _, name := range names {
		if c.err != nil {
			return
		}
		want := c.link(a, name)
		got := c.link(b, name)
		if want.Kind == ExternalLink {
			want.File = k.changes.fileName(LinkedFile, want.File)
		}
		same := got.Kind == want.Kind && got.File == want.File && got.Path == want.Path
		if want.Kind == HardLink {
			same = same && k.pair(want.Address, got.Address, memberPath(p.Path, name))
		}
		if !same || got.encoding != want.encoding {
			c.refuse("its links differ in %q", name)
		}
	}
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

func (k *Comparison) compareAttributes(c *call, p *Pair, a, b C.hid_t, settings objectSettings) {
	names := c.attributeNames(a, settings)
	copied := c.attributeNames(b, settings)
	c.require(len(names) == len(copied), "the number of its attributes differs")
	if settings.attributeOrder != 0 {
		c.require(slices.Equal(names, copied), "the names or the order of its attributes differ")
	}
	for _, name := range names {
		c.onAttribute(a, name, func(attribute, datatype, space C.hid_t) {
			other := c.temp(C.H5Aopen(b, c.cString(name), C.H5P_DEFAULT))
			otherType := c.temp(C.H5Aget_type(other))
			k.compareTypes(c, p, datatype, otherType)
			c.require(sameShape(space, c.temp(C.H5Aget_space(other))), "its shape differs")
			if numbers, replaced := k.changes.Layouts[p.Original].Attributes[name]; replaced {
				c.require(c.err == nil && c.holdsNumbers(other, space, numbers), "it does not hold its new value")
				return
			}
			c.withAttributeValues(attribute, datatype, space, func(e *element, before []byte) {
				c.withAttributeValues(other, otherType, space, func(_ *element, after []byte) {
					c.require(valueComparer{k, c, name}.same(e, before, after), "its value differs")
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

// sameShape compares two dataspaces without their limits, which some versions store for an attribute and others do not.
func sameShape(a, b C.hid_t) bool {
	var shapes [2][C.H5S_MAX_RANK]int64
	rankA := C.H5Sget_simple_extent_dims(a, sizes(shapes[0][:]), nil)
	rankB := C.H5Sget_simple_extent_dims(b, sizes(shapes[1][:]), nil)
	return rankA == rankB && shapes[0] == shapes[1] && C.H5Sget_simple_extent_type(a) == C.H5Sget_simple_extent_type(b)
}
