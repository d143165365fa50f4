package h5

// #include "objects.h"
import "C"

import (
	"strings"
)

// An Object is a group, a dataset or a named type, as a listing of the file needs it.
type Object struct {
	IsGroup, IsDataset bool
	Attributes         int64

	Description // of a dataset, with its Totals, and without its names, Axes, Fields and NetCDF
	Conventions
	Sources []SourceName // of a virtual dataset, each once
}

// Conventions are what a dataset's attributes say about itself and its neighbours.
type Conventions struct {
	Scale         bool     // it is a dimension scale
	BareDimension bool     // a scale that stands for a netCDF dimension with no variable
	Coordinates   []string // the variables that are its coordinates, as CF names them
	Bounds        []string // those that are its cells' bounds
}

// A SourceName is a source of a virtual dataset. A File of "." is the dataset's own. In both names,
// %b stands for the number of a block, and %% for %.
type SourceName struct{ File, Dataset string }

// Object describes the object at an address. It opens no other file, so a virtual dataset that can
// grow has the shape that was last written down.
func (f *File) Object(address Address) (Object, error) {
	var object Object
	err := f.do("read its header", func(c *call) {
		id := c.temp(C.h5g_open_address(f.id, C.uint64_t(address)))
		var info C.h5g_object
		if check(c, C.h5g_object_info(id, &info)) < 0 {
			return
		}
		object.IsGroup = info._type == C.H5O_TYPE_GROUP
		object.IsDataset = info._type == C.H5O_TYPE_DATASET
		object.Attributes = int64(info.attributes)
		if object.IsDataset {
			c.listDataset(id, &object)
		}
	})
	return object, err
}

func (c *call) listDataset(id C.hid_t, object *Object) {
	about := &object.Description
	list := c.temp(C.H5Dget_create_plist(id))
	var space C.hid_t
	if C.H5Pget_layout(list) == C.H5D_VIRTUAL {
		object.Sources = c.sourceNames(list)
	}
	if len(object.Sources) > 0 {
		space = c.temp(C.H5Pget_virtual_vspace(list, 0))
	} else {
		space = c.temp(C.H5Dget_space(id))
	}
	c.describeShape(space, about)
	c.describeElements(c.temp(C.H5Dget_type(id)), about)
	c.describeLayout(id, list, about)
	if c.err != nil {
		return
	}
	c.action = "read its chunk index"
	about.Stored = c.totals(id, space, about)
	if c.err == nil && object.Attributes > 0 {
		object.Conventions = c.conventions(id)
		c.ignoreMalformed()
	}
}

func (c *call) conventions(id C.hid_t) Conventions {
	words := func(name string) []string { return strings.Fields(strings.Join(c.texts(id, name), " ")) }
	scale := c.isScale(id)
	return Conventions{
		Scale:         scale,
		BareDimension: scale && strings.HasPrefix(c.firstText(id, "NAME"), bareDimension),
		Coordinates:   words("coordinates"),
		Bounds:        append(words("bounds"), words("climatology")...),
	}
}

func (c *call) sourceNames(list C.hid_t) []SourceName {
	var names []SourceName
	seen := map[SourceName]bool{}
	for i := range c.mappingCount(list) {
		name := c.sourceName(list, i)
		if !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	return names
}

// sourceText is room for the names of a mapping. Calls run one at a time, so they share it.
var sourceText [maxNameBytes]C.char

func (c *call) sourceName(list C.hid_t, mapping C.size_t) (name SourceName) {
	text := &sourceText[0]
	check(c, C.H5Pget_virtual_filename(list, mapping, text, maxNameBytes-1))
	name.File = C.GoString(text)
	check(c, C.H5Pget_virtual_dsetname(list, mapping, text, maxNameBytes-1))
	name.Dataset = C.GoString(text)
	return name
}

// RestrainCache keeps the metadata cache small. That suits a reader that visits each object once,
// for which the library would grow it to hundreds of megabytes of memory. What the cache holds is
// then freed while the processor still has it at hand. Listing a large group makes it grow again.
func (f *File) RestrainCache() error { return f.restrainCache(libraryCacheBytes) }

// RestrainHeaps keeps the metadata cache from filling with the heaps that hold variable-length values.
// Large groups are slow to search until RestrainCache is called again.
func (f *File) RestrainHeaps() error { return f.restrainCache(heapCacheBytes) }

const (
	libraryCacheBytes = 32 << 20 // the most that the library's metadata cache takes by default
	heapCacheBytes    = 2 << 20
)

func (f *File) restrainCache(mostBytes C.size_t) error {
	return f.do("limit the metadata cache", func(c *call) { check(c, C.h5g_restrain_metadata_cache(f.id, mostBytes)) })
}

// A Touch is what to read of an object, beyond its header.
type Touch int

// The touches.
const (
	TouchHeader Touch = iota
	TouchIndex        // of a dataset that is not virtual
	TouchAttributes
)

// Touch opens an object by its path and reads its metadata as a program would, for a caller that
// counts the reads. The path must hold only hard links.
func (f *File) Touch(path string, what Touch) error {
	return f.do("open "+path, func(c *call) {
		id := c.temp(C.H5Oopen(f.id, c.text(path), C.H5P_DEFAULT))
		switch what {
		case TouchIndex:
			C.H5Dget_storage_size(id)
		case TouchAttributes:
			check(c, C.h5g_touch_attributes(id))
		}
	})
}
