package h5

// #include "objects.h"
import "C"

import "strings"

// An Address identifies an object within its file.
type Address uint64

// openAt returns a temporary handle on the object at an address, in the file that location belongs to.
func (c *call) openAt(location C.hid_t, address Address) C.hid_t {
	return c.temp(C.h5g_open_address(location, C.uint64_t(address)))
}

func (c *call) objectInfo(object C.hid_t) (info C.h5g_object) {
	check(c, C.h5g_object_info(object, &info))
	return info
}

func (c *call) addressOf(object C.hid_t) Address { return Address(c.objectInfo(object).address) }

// Root returns the address of the root group.
func (f *File) Root() (address Address, err error) {
	err = f.do("open the root group", func(c *call) { address = c.addressOf(f.id) })
	return address, err
}

// AddressOf returns the address of the object at a path, which must hold only hard links.
func (f *File) AddressOf(path string) (address Address, err error) {
	err = f.do("open "+path, func(c *call) {
		address = c.addressOf(c.temp(C.H5Oopen(f.id, c.cString(path), C.H5P_DEFAULT)))
	})
	return address, err
}

// IsGroup reports whether the object at an address is a group.
func (f *File) IsGroup(address Address) (isGroup bool, err error) {
	err = f.do("read its header", func(c *call) { isGroup = C.H5Iget_type(c.openAt(f.id, address)) == C.H5I_GROUP })
	return isGroup, err
}

// Traits are the facts about a dataset that its Description leaves out.
type Traits struct {
	Address    Address
	HardLinks  int64
	References bool // its elements are or hold references
}

// Traits reads the traits of the dataset at a path, which must hold only hard links.
func (f *File) Traits(path string) (traits Traits, err error) {
	err = f.do("open "+path, func(c *call) {
		id := c.temp(C.H5Dopen2(f.id, c.cString(path), C.H5P_DEFAULT))
		info := c.objectInfo(id)
		traits.Address = Address(info.address)
		traits.HardLinks = int64(info.hard_links)
		traits.References = C.H5Tdetect_class(c.temp(C.H5Dget_type(id)), C.H5T_REFERENCE) > 0
	})
	return traits, err
}

// An Object is a group, a dataset or a named type, as a listing of the file needs it.
type Object struct {
	IsGroup, IsDataset bool
	Attributes         int64

	Description // set for a dataset, with its Totals but without its names, Axes, Fields and NetCDF
	Conventions
	Sources []SourceName // the distinct sources of a virtual dataset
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
		id := c.openAt(f.id, address)
		info := c.objectInfo(id)
		if c.err != nil {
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

// listDataset fills in the fields of object that only a dataset has.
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
	c.describe(id, space, c.temp(C.H5Dget_type(id)), list, about)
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
		BareDimension: scale && strings.HasPrefix(c.firstText(id, "NAME"), bareDimensionPrefix),
		Coordinates:   words("coordinates"),
		Bounds:        append(words("bounds"), words("climatology")...),
	}
}

// sourceNames returns the distinct sources in the creation list of a virtual dataset.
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

// sourceText is a buffer for the names in a mapping. Calls run one at a time, so they share it.
var sourceText [maxNameBytes]C.char

func (c *call) sourceName(list C.hid_t, mapping C.size_t) (name SourceName) {
	text := &sourceText[0]
	check(c, C.H5Pget_virtual_filename(list, mapping, text, maxNameBytes-1))
	name.File = C.GoString(text)
	check(c, C.H5Pget_virtual_dsetname(list, mapping, text, maxNameBytes-1))
	name.Dataset = C.GoString(text)
	return name
}

// LimitMetadataCache keeps the metadata cache small. That suits a reader that visits each object once, for which the library
// would grow the cache to hundreds of megabytes. Entries are then freed while they are still in the processor's cache.
// Listing a large group makes the cache grow again.
func (f *File) LimitMetadataCache() error { return f.limitCache(libraryCacheBytes) }

// LimitHeapCache keeps the metadata cache from filling with the heaps that hold variable-length values.
// Large groups are slow to search until LimitMetadataCache is called again.
func (f *File) LimitHeapCache() error { return f.limitCache(heapCacheBytes) }

const (
	libraryCacheBytes = 32 << 20 // the library's default limit on its metadata cache
	heapCacheBytes    = 2 << 20
)

func (f *File) limitCache(maxBytes C.size_t) error {
	return f.do("limit the metadata cache", func(c *call) { check(c, C.h5g_limit_metadata_cache(f.id, maxBytes)) })
}

// A Metadata selects the metadata that File.ReadMetadata reads of an object, in addition to its header.
type Metadata int

// The kinds of metadata.
const (
	HeaderMetadata Metadata = iota
	IndexMetadata           // the chunk index of a dataset that is not virtual
	AttributeMetadata
)

// ReadMetadata opens an object by its path and reads its metadata as a program would, for a caller that
// counts the reads. The path must hold only hard links.
func (f *File) ReadMetadata(path string, what Metadata) error {
	return f.do("open "+path, func(c *call) {
		id := c.temp(C.H5Oopen(f.id, c.cString(path), C.H5P_DEFAULT))
		switch what {
		case IndexMetadata:
			C.H5Dget_storage_size(id)
		case AttributeMetadata:
			check(c, C.h5g_load_attributes(id))
		}
	})
}

// ReadHeader reads what netCDF reads of each object when it opens a file: the header, the
// attributes and the list of dimension scales. It returns a group's members.
func (f *File) ReadHeader(object Address) (members []Link, err error) {
	err = f.do("read an object's header", func(c *call) {
		id := c.openAt(f.id, object)
		switch C.H5Iget_type(id) {
		case C.H5I_GROUP:
			members = c.links(id)
		case C.H5I_DATASET:
			check(c, C.h5g_load_attributes(id))
			c.scales(id, int(C.H5Sget_simple_extent_ndims(c.temp(C.H5Dget_space(id)))))
		}
	})
	return members, err
}
