package h5

// #include "clone.h"
import "C"

import (
	"encoding/binary"
	"fmt"
	"hash"
	"slices"
	"strings"
	"unsafe"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/storage"
)

// An Inventory is the links, layouts and attributes of a file, in a form that can be compared with another file's.
type Inventory struct {
	Items []*Item // the root first, and the members of each group by name
	ExtraBytes

	paths map[Address]string
}

// An Item is a name in a file.
type Item struct {
	Path       string
	Kind       string // what it is, in words that are equal for equal kinds, such as "a soft link to /x"
	Link       Link
	Attributes map[string]StoredAttribute // without those that only tie dimensions together

	// These are set for a dataset.
	Layout        *Layout
	StoredBytes   int64
	Scales        []string // the path of each axis's dimension scale, or ""; a scale is its own
	BareDimension bool     // it stands for a netCDF dimension that has no variable

	depth  int
	scales []Address
}

// IsScale reports whether the item is a dimension scale.
func (i *Item) IsScale() bool { return i.Attributes["CLASS"].Text == "DIMENSION_SCALE" }

// A StoredAttribute is the value of an attribute, in a form that does not depend on its file.
type StoredAttribute struct {
	Text string       // its strings, or the paths that its references lead to, one on a line
	Type storage.Type // set if it holds plain numbers
	Data []byte

	referents []Address
}

// bookkeeping lists the attributes that an Item leaves out.
var bookkeeping = []string{
	"DIMENSION_LIST", "REFERENCE_LIST", "_Netcdf4Dimid", "_Netcdf4Coordinates", "_NCProperties", "_nc3_strict",
}

// Inventory reads every object that hard links lead to. It opens no other file.
func (f *File) Inventory() (*Inventory, error) {
	v := &Inventory{paths: map[Address]string{}}
	err := f.do("read the superblock", func(c *call) {
		if _, inMemory := f.driver.(drivers.Core); !inMemory { // the library cannot tell the end of such a file
			v.ExtraBytes = c.extraBytes(f.id)
		}
		v.add(&Item{Path: "/", Link: Link{Kind: HardLink, Address: c.addressOf(f.id)}})
	})
	for i := 0; err == nil && i < len(v.Items); i++ {
		item := v.Items[i]
		if item.depth > MaxDepth {
			return nil, ErrTooDeep
		}
		if item.Kind != "" {
			continue
		}
		if err := f.do("read it", func(c *call) { v.read(c, f, item) }); err != nil {
			return nil, fmt.Errorf("%s: %w", item.Path, err)
		}
	}
	for _, item := range v.Items {
		v.nameReferents(item)
	}
	return v, err
}

// add appends an item. It leaves the Kind empty for an object that is still to be read.
func (v *Inventory) add(item *Item) {
	switch link := item.Link; {
	case link.Kind == SoftLink:
		item.Kind = "a soft link to " + link.Path
	case link.Kind != HardLink:
		item.Kind = "a link to " + link.File + ":" + link.Path
	case v.paths[link.Address] != "":
		item.Kind = "another name of " + v.paths[link.Address]
	default:
		v.paths[link.Address] = item.Path
	}
	v.Items = append(v.Items, item)
}

func (v *Inventory) read(c *call, f *File, item *Item) {
	id := c.openAt(f.id, item.Link.Address)
	item.Attributes = map[string]StoredAttribute{}
	names := c.attributeNames(id, objectSettings{})
	for _, name := range names {
		if slices.Contains(bookkeeping, name) {
			continue
		}
		c.onAttribute(id, name, func(attribute, datatype, space C.hid_t) {
			item.Attributes[name] = c.storedAttribute(attribute, datatype, space)
		})
	}
	switch C.H5Iget_type(id) {
	case C.H5I_GROUP:
		item.Kind = "a group"
		for _, link := range c.linksWithTargets(id) {
			v.add(&Item{Path: memberPath(item.Path, link.Name), Link: link, depth: item.depth + 1})
		}
	case C.H5I_DATASET:
		c.readDatasetItem(id, item, slices.Contains(names, "DIMENSION_LIST"))
	default:
		item.Kind = "a named type"
	}
}

func (c *call) readDatasetItem(id C.hid_t, item *Item, hasScales bool) {
	item.Kind = "a dataset"
	item.Layout = c.layout(id, c.temp(C.H5Dget_type(id)), c.temp(C.H5Dget_create_plist(id)))
	if c.err != nil {
		return
	}
	c.markTransfer()
	item.StoredBytes = c.storageBytes(id)
	item.Scales = make([]string, len(item.Layout.Shape))
	if hasScales && c.err == nil {
		item.scales = c.scales(id, len(item.Scales))
		c.ignoreMalformed()
	}
	if !item.IsScale() || len(item.Scales) == 0 {
		return
	}
	item.Scales[0] = item.Path
	if strings.HasPrefix(item.Attributes["NAME"].Text, bareDimensionPrefix) {
		item.Kind = "a dimension with no variable"
		item.BareDimension = true
		delete(item.Attributes, "NAME") // it states the length
	}
}

func (v *Inventory) nameReferents(item *Item) {
	for a, address := range item.scales {
		item.Scales[a] = v.paths[address]
	}
	for name, attribute := range item.Attributes {
		for _, address := range attribute.referents {
			attribute.Text += v.paths[address] + "\n"
			item.Attributes[name] = attribute
		}
	}
}

func (c *call) storedAttribute(attribute, datatype, space C.hid_t) (stored StoredAttribute) {
	isText := C.H5Tget_class(datatype) == C.H5T_STRING
	if t := describeType(datatype); t.Class != storage.Opaque {
		stored.Type = t
	}
	c.withAttributeValues(attribute, datatype, space, func(e *element, values []byte) {
		if isText {
			stored.Text = textOf(e, values)
			return
		}
		write := func(data []byte) { stored.Data = append(stored.Data, data...) }
		c.flatten(e, values, write, func(address Address) { stored.referents = append(stored.referents, address) })
	})
	return stored
}

// textOf returns strings without their padding, one on a line.
func textOf(e *element, values []byte) string {
	var lines []string
	for value := range slices.Chunk(values, e.size) {
		if e.kind == stringElement {
			lines = append(lines, C.GoString(unaligned[*C.char](value)))
		} else {
			lines = append(lines, strings.TrimRight(string(value), "\x00 "))
		}
	}
	return strings.Join(lines, "\n")
}

// flatten passes values to write as bytes that are equal for equal values in any file, and object references to refer.
func (c *call) flatten(e *element, values []byte, write func([]byte), refer func(Address)) {
	writeLength := func(length int) { write(binary.LittleEndian.AppendUint64(nil, uint64(length))) }
	e.visit(values, func(kind elementKind, value []byte) {
		switch {
		case kind == plainElement:
			write(value)
		case kind == sequenceElement:
			writeLength(int(unaligned[C.hvl_t](value).len))
		case isNull(value):
			writeLength(0)
		case kind == stringElement:
			text := C.GoString(unaligned[*C.char](value))
			writeLength(len(text))
			write(unsafe.Slice(unsafe.StringData(text), len(text)))
		case kind == objectReference:
			writeLength(1)
			refer(storedAddress(value))
		default:
			c.refuse("it holds region references, which would not point to the same values in a joined file")
		}
	})
}

// Digest adds the values of a part of a dataset to a hash. Parts that follow each other in row-major order give the
// same hash as their union. A reference counts as the path of its object in the inventory of the dataset's file, which
// may be nil if there are no references.
func (d *Dataset) Digest(sum hash.Hash, part Part, inventory *Inventory) error {
	return d.do("read the dataset", func(c *call) {
		c.withPart(d, part, func(e *element, values []byte) {
			c.flatten(e, values, func(data []byte) { sum.Write(data) }, func(address Address) {
				if inventory.paths[address] == "" {
					c.refuse("it refers to an object that has no name, and so cannot be compared with another file's")
				}
				sum.Write([]byte(inventory.paths[address] + "\x00"))
			})
		})
	})
}

// Layout returns how the dataset stores its values.
func (d *Dataset) Layout() (layout *Layout, err error) {
	err = d.do("describe the dataset", func(c *call) {
		layout = c.layout(d.state.id, d.state._type, c.temp(C.H5Dget_create_plist(d.state.id)))
	})
	return layout, err
}

// SameType reports whether the datasets at a path in two files have equal types.
func (f *File) SameType(other *File, path string) (same bool, err error) {
	err = other.do("compare the types", func(c *call) {
		typeIn := func(file *File) C.hid_t {
			return c.temp(C.H5Dget_type(c.temp(C.H5Dopen2(file.id, c.cString(path), C.H5P_DEFAULT))))
		}
		same = check(c, C.H5Tequal(typeIn(f), typeIn(other))) > 0
	})
	return same, err
}

// CopyPartTo copies a part of a dataset whose elements hold no references to a box of as many elements in another.
func (d *Dataset) CopyPartTo(to *Dataset, part Part, origin, extent []int64) error {
	return d.do("read the dataset", func(c *call) {
		c.withPart(d, part, func(_ *element, values []byte) {
			c.action = "write the dataset"
			memory, selected := c.selectBox(to, origin, extent, extent)
			check(c, C.H5Dwrite(to.state.id, d.state._type, memory, selected, C.H5P_DEFAULT, pointerTo(values)))
		})
	})
}
