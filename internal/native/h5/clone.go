package h5

// #include "clone.h"
import "C"

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/h5gauge/h5gauge/storage"
)

// A NewLayout replaces a dataset's chunk, which is nil for contiguous storage, and its filters.
type NewLayout struct {
	storage.Layout

	OldIndex bool // use the chunk index of HDF5 1.8, whatever index the dataset had

	// Attributes has new numbers for some of the dataset's attributes, which keep their type and shape.
	Attributes map[string][]int64

	Reshape *Reshape // nil if the shape and the type stay
}

// A Reshape gives the copy of a dataset another shape, and perhaps another type. The copy gets no values.
type Reshape struct {
	Shape, Limit []int64
	Type         storage.Type // a plain number, or zero if the type stays
	Fill         []byte       // one element of the copy's type, or nil if the fill value stays
}

// An OtherKind is a way in which a file names another file.
type OtherKind int

// The kinds: an external link, a source of a virtual dataset, and external raw storage.
const (
	LinkedFile OtherKind = iota
	VirtualSourceFile
	RawDataFile
)

// An OtherFile is a file's name as another file stores it.
type OtherFile struct {
	Kind OtherKind
	Name string
}

// Changes are all the ways in which a copy is meant to differ from its original.
type Changes struct {
	Layouts   map[Address]NewLayout
	FileNames map[OtherFile]string // the new name to store for each of these

	OldSuperblock bool // use the oldest format for the superblock and the root group, whatever the original has

	PageBytes     int64 // the copy's page size; 0 for the original's, or NoPages
	MetadataBytes int64 // if not 0, the room for metadata at the start of a copy that has no pages
	Hollow        bool  // the copy has holes in the place of values, for a trial; it must be a file with no link
}

// fileName returns the name that the copy must store for another file.
func (ch Changes) fileName(kind OtherKind, name string) string {
	return cmp.Or(ch.FileNames[OtherFile{kind, name}], name)
}

// A Clone is a new file with the structure of a Tree, whose datasets are still to be filled.
type Clone struct {
	*File
	Dangling int64 // references that pointed to no object, and have become null

	source      *Tree
	changes     Changes
	addresses   []Address         // the address of each node's copy; 0 until it is made
	types       map[*Node]C.hid_t // the named types, kept open since one with no link yet would vanish
	early       map[*Node]bool    // the objects that were needed before their first link was made
	stubFilters stubFilters
	format      C.H5F_libver_t // the oldest format that new objects may have
}

// Clone creates a file with every group, link, type, attribute and dataset of the tree, and room for
// its user block. No dataset of any file may be open.
func (t *Tree) Clone(ctx context.Context, filename string, changes Changes) (*Clone, error) {
	k := &Clone{
		File: &File{}, source: t, changes: changes,
		addresses: make([]Address, len(t.Nodes)), types: map[*Node]C.hid_t{}, early: map[*Node]bool{},
	}
	if err := t.file.do("create the file", func(c *call) { k.createFile(c, filename) }); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	err := k.createObjects(ctx)
	closeErr := t.file.do("finish the structure", func(c *call) {
		for _, id := range k.types {
			c.temp(id)
		}
		k.stubFilters.remove(c)
	})
	if err != nil || closeErr != nil {
		_ = k.Close() // the first error is the cause
		return nil, cmp.Or(err, closeErr)
	}
	return k, nil
}

// AddressOf returns the address of a node's copy.
func (k *Clone) AddressOf(node *Node) Address { return k.addresses[node.index] }

// oldestFormat returns the lower bound on the format that gives a new file the same version of superblock as the
// tree's.
func (t *Tree) oldestFormat() C.H5F_libver_t {
	switch t.superblock {
	case 0, 1:
		return C.H5F_LIBVER_EARLIEST
	case 2:
		return C.H5F_LIBVER_V18
	}
	return C.H5F_LIBVER_V110
}

func (k *Clone) createFile(c *call, filename string) {
	root := k.source.Nodes[0]
	creation := c.temp(C.H5Fget_create_plist(k.source.file.id))
	c.copyGroupSettings(creation, c.creationListOf(k.source.open(c, root), root.kind), root)
	access := c.accessList(Access{})
	c.allowUnnamed(access, filename, k.changes.Hollow)
	k.place(c, creation, access)
	k.format = k.source.oldestFormat()
	if k.changes.OldSuperblock {
		k.format = C.H5F_LIBVER_EARLIEST
	}
	check(c, C.H5Pset_libver_bounds(access, k.format, C.H5F_LIBVER_LATEST))
	if c.err != nil {
		return
	}
	k.id = max(check(c, C.H5Fcreate(c.cString(filename), C.H5G_TRUNCATE, creation, access)), 0)
	k.addresses[0] = c.addressOf(k.id)
}

// useFormatOf sets the format of the objects that are created next to the format of node. A file's objects may be newer
// than its superblock.
func (k *Clone) useFormatOf(c *call, node *Node) {
	format := k.source.oldestFormat()
	if node.header.version > 1 && node.settings.attributeOrder == 0 { // tracking that order needs such a header anyway
		format = max(format, C.H5F_LIBVER_V18)
	}
	switch l := node.Layout; {
	case l == nil || l.Chunk == nil:
	case l.oldIndex || k.changes.Layouts[node.Address].OldIndex:
		format = min(format, C.H5F_LIBVER_V18)
	default:
		format = C.H5F_LIBVER_V110
	}
	if format != k.format {
		check(c, C.H5Fset_libver_bounds(k.id, format, C.H5F_LIBVER_LATEST))
		k.format = format
	}
}

// createObjects creates the named types first, since any object may use them. It writes the attributes that hold
// references last, when every object exists.
func (k *Clone) createObjects(ctx context.Context) error {
	var err error
	step := func(path string, body func(*call)) {
		if err != nil {
			return
		}
		err = context.Cause(ctx)
		if failure := k.source.file.do("copy it", body); failure != nil {
			err = fmt.Errorf("%s: %w", path, failure)
		}
	}
	for _, node := range k.source.Nodes {
		if node.kind == C.H5O_TYPE_NAMED_DATATYPE {
			step(node.Path, func(c *call) { k.createType(c, node) })
		}
	}
	for _, node := range k.source.Nodes {
		if node.index == 0 || node.kind == C.H5O_TYPE_NAMED_DATATYPE {
			step(node.Path, func(c *call) { k.copyAttributes(c, node, k.source.open(c, node), k.open(c, node)) })
		}
		if node.unlinked {
			step(node.Path, func(c *call) { k.createUnlinked(c, node) })
		}
		for _, link := range node.Links {
			step(node.PathTo(link), func(c *call) { k.createLink(c, node, link) })
		}
	}
	for _, node := range k.source.Nodes {
		for _, name := range node.referenceAttributes {
			step(node.Path, func(c *call) { k.copyReferenceAttribute(c, node, name) })
		}
		if k.early[node] && !node.unlinked { // its links keep it now
			step(node.Path, func(c *call) { check(c, C.H5Odecr_refcount(k.open(c, node))) })
		}
	}
	return err
}

// open returns a temporary handle on a node's copy.
func (k *Clone) open(c *call, node *Node) C.hid_t { return c.openAt(k.id, k.AddressOf(node)) }

// createType commits the copy of a named type, which has no link yet.
func (k *Clone) createType(c *call, node *Node) {
	original := k.source.open(c, node)
	creation := c.temp(C.H5Pcreate(C.H5P_CLS_DATATYPE_CREATE_ID_g))
	c.copyObjectSettings(creation, c.creationListOf(original, node.kind), node)
	k.useFormatOf(c, node)
	copied := check(c, C.H5Tcopy(k.unshared(c, original)))
	if c.err != nil {
		return
	}
	k.types[node] = copied
	check(c, C.H5Tcommit_anon(k.id, copied, creation, C.H5P_DEFAULT))
	k.addresses[node.index] = c.addressOf(copied)
	if node.unlinked {
		check(c, C.H5Oincr_refcount(copied))
	}
}

// unshared returns a type that does not point to the shared messages of the tree's file.
func (k *Clone) unshared(c *call, datatype C.hid_t) C.hid_t {
	if !k.source.sharesMessages {
		return datatype
	}
	return c.temp(C.h5g_unshared_type(datatype))
}

// spaceFor returns a space that does not point to the shared messages of the tree's file.
func (k *Clone) spaceFor(c *call, space C.hid_t) C.hid_t {
	if !k.source.sharesMessages {
		return space
	}
	if class := C.H5Sget_simple_extent_type(space); class != C.H5S_SIMPLE {
		return c.temp(C.H5Screate(class))
	}
	var shape, limit [C.H5S_MAX_RANK]C.hsize_t
	rank := check(c, C.H5Sget_simple_extent_dims(space, &shape[0], &limit[0]))
	return c.temp(C.H5Screate_simple(rank, &shape[0], &limit[0]))
}

// typeFor returns the type that the copy of a dataset or an attribute is to have.
func (k *Clone) typeFor(c *call, datatype C.hid_t) C.hid_t {
	if C.H5Tcommitted(datatype) <= 0 {
		return k.unshared(c, datatype)
	}
	return k.types[k.source.byAddress[c.addressOf(datatype)]]
}

// createLink copies a link of group. It also creates the object of a hard link, if this is the first link to it.
func (k *Clone) createLink(c *call, group *Node, link Link) {
	parent := k.open(c, group)
	name := c.cString(link.Name)
	links := c.temp(C.H5Pcreate(C.H5P_CLS_LINK_CREATE_ID_g))
	check(c, C.H5Pset_char_encoding(links, link.encoding))
	node := k.source.byAddress[link.Address]
	switch {
	case link.Kind == SoftLink:
		check(c, C.H5Lcreate_soft(c.cString(link.Path), parent, name, links, C.H5P_DEFAULT))
	case link.Kind == ExternalLink:
		file := c.cString(k.changes.fileName(LinkedFile, link.File))
		check(c, C.H5Lcreate_external(file, c.cString(link.Path), parent, name, links, C.H5P_DEFAULT))
	case k.addresses[node.index] != 0:
		check(c, C.H5Olink(k.open(c, node), parent, name, links, C.H5P_DEFAULT))
	default:
		k.createObject(c, node, &linkToCreate{parent, name, links})
	}
}

// A linkToCreate is the first link to an object that is being created.
type linkToCreate struct {
	parent C.hid_t
	name   *C.char
	list   C.hid_t
}

// createUnlinked creates an object with no link, unless it exists. Raising its link count keeps it in the file.
func (k *Clone) createUnlinked(c *call, node *Node) {
	if k.addresses[node.index] != 0 {
		return
	}
	if k.early[node] {
		c.refuse("its fill value refers back to itself, which cannot be carried over")
		return
	}
	k.early[node] = true
	held := len(c.handles)
	check(c, C.H5Oincr_refcount(k.createObject(c, node, nil)))
	c.release(held)
}

// createObject creates a group or a dataset with its attributes, and returns a temporary handle. The link may be nil.
func (k *Clone) createObject(c *call, node *Node, link *linkToCreate) C.hid_t {
	for _, referred := range node.fillReferents { // a fill value cannot be changed later
		k.createUnlinked(c, referred)
	}
	if _, changes := k.changes.Layouts[node.Address]; changes {
		k.stubFilters.remove(c)
	} else if node.Layout != nil {
		k.stubFilters.register(c, node.Layout)
	}
	k.useFormatOf(c, node)
	original := k.source.open(c, node)
	if c.err != nil {
		return -1
	}
	create := k.createDataset
	if node.Layout == nil {
		create = k.createGroup
	}
	copied := c.temp(create(c, node, original, link))
	k.addresses[node.index] = c.addressOf(copied)
	k.copyAttributes(c, node, original, copied)
	return copied
}

func (k *Clone) createGroup(c *call, node *Node, original C.hid_t, link *linkToCreate) C.hid_t {
	// The original's own list cannot be reused, since it holds the addresses of its links.
	creation := c.temp(C.H5Pcreate(C.H5P_CLS_GROUP_CREATE_ID_g))
	c.copyGroupSettings(creation, c.creationListOf(original, node.kind), node)
	if link == nil {
		return C.H5Gcreate_anon(k.id, creation, C.H5P_DEFAULT)
	}
	return C.H5Gcreate2(link.parent, link.name, link.list, creation, C.H5P_DEFAULT)
}

// copyObjectSettings copies what every kind of creation list has: how attributes are stored and whether times are kept.
func (c *call) copyObjectSettings(to, from C.hid_t, node *Node) {
	var compact, dense C.uint
	check(c, C.H5Pget_attr_phase_change(from, &compact, &dense))
	check(c, C.H5Pset_attr_phase_change(to, compact, dense))
	check(c, C.H5Pset_attr_creation_order(to, node.settings.attributeOrder))
	check(c, C.H5Pset_obj_track_times(to, node.header.timed != 0))
}

func (c *call) copyGroupSettings(to, from C.hid_t, node *Node) {
	c.copyObjectSettings(to, from, node)
	var compact, dense C.uint
	check(c, C.H5Pget_link_phase_change(from, &compact, &dense))
	check(c, C.H5Pset_link_phase_change(to, compact, dense))
	check(c, C.H5Pset_link_creation_order(to, node.settings.linkOrder))
}
