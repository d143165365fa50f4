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
	Chunk   []int64
	Filters []storage.Filter
}

// A Clone is a new file with the structure of a Tree, whose datasets are still to be filled.
type Clone struct {
	*File
	Dangling int64 // references that pointed to no object, and have become null

	source    *Tree
	changes   map[*Node]NewLayout
	addresses []Address         // of each node's copy; 0 until it is made
	types     map[*Node]C.hid_t // open, since one with no link yet would vanish
	standIns  standIns
	format    C.H5F_libver_t // the oldest that new objects may have
	referring []attributeOf  // attributes whose values wait for every object to exist
}

type attributeOf struct {
	node *Node
	name string
}

// Clone creates a file with every group, link, type, attribute and dataset of the tree, and room for
// its user block. No dataset of any file may be open.
func (t *Tree) Clone(ctx context.Context, filename string, changes map[*Node]NewLayout) (*Clone, error) {
	k := &Clone{
		File: &File{}, source: t, changes: changes,
		addresses: make([]Address, len(t.Nodes)), types: map[*Node]C.hid_t{},
	}
	if err := t.file.do("create the file", func(c *call) { k.createFile(c, filename) }); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	err := k.createObjects(ctx)
	tidied := t.file.do("finish the structure", func(c *call) {
		for _, id := range k.types {
			c.temp(id)
		}
		k.standIns.remove(c)
	})
	if err != nil || tidied != nil {
		_ = k.Close() // the first error is the cause
		return nil, cmp.Or(err, tidied)
	}
	return k, nil
}

// oldestFormat is the one that gives a new file the superblock of the tree's.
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
	c.copyGroupSettings(creation, c.creationOf(k.source.open(c, root), root.kind), root)
	access := c.accessList(Access{})
	c.allowUnnamed(access, filename)
	k.format = k.source.oldestFormat()
	check(c, C.H5Pset_libver_bounds(access, k.format, C.H5F_LIBVER_LATEST))
	if c.err != nil {
		return
	}
	k.id = max(check(c, C.H5Fcreate(c.text(filename), C.H5G_TRUNCATE, creation, access)), 0)
	k.addresses[0] = c.addressOf(k.id)
}

// useFormatOf lets the next objects have what this one has. A file's objects may be newer than its superblock.
func (k *Clone) useFormatOf(c *call, node *Node) {
	format := k.source.oldestFormat()
	if node.header.version > 1 && node.notes.attributeOrder == 0 { // that order alone gives such a header
		format = max(format, C.H5F_LIBVER_V18)
	}
	switch l := node.Layout; {
	case l == nil || l.Chunk == nil:
	case l.oldIndex:
		format = min(format, C.H5F_LIBVER_V18)
	default:
		format = C.H5F_LIBVER_V110
	}
	if format != k.format {
		check(c, C.H5Fset_libver_bounds(k.id, format, C.H5F_LIBVER_LATEST))
		k.format = format
	}
}

// createObjects makes the types first, which anything may use, and leaves references to the end.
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
			step(node.Path, func(c *call) { k.annotate(c, node, k.source.open(c, node), k.open(c, node)) })
		}
		for i, link := range node.Links {
			step(node.PathTo(link), func(c *call) { k.createLink(c, node, link, node.encodings[i]) })
		}
	}
	for _, attribute := range k.referring {
		step(attribute.node.Path, func(c *call) { k.fillReferring(c, attribute) })
	}
	return err
}

// open returns a temporary handle on a node's copy.
func (k *Clone) open(c *call, node *Node) C.hid_t {
	return c.temp(C.h5g_open_address(k.id, C.uint64_t(k.addresses[node.index])))
}

func (k *Clone) createType(c *call, node *Node) {
	original := k.source.open(c, node)
	creation := c.temp(C.H5Pcreate(C.H5P_CLS_DATATYPE_CREATE_ID_g))
	c.copyObjectSettings(creation, c.creationOf(original, node.kind), node)
	k.useFormatOf(c, node)
	copied := check(c, C.H5Tcopy(original))
	if c.err != nil {
		return
	}
	k.types[node] = copied
	check(c, C.H5Tcommit_anon(k.id, copied, creation, C.H5P_DEFAULT))
	k.addresses[node.index] = c.addressOf(copied)
}

// typeFor returns the copy of a named type, and any other type as it is.
func (k *Clone) typeFor(c *call, kind C.hid_t) C.hid_t {
	if C.H5Tcommitted(kind) <= 0 {
		return kind
	}
	return k.types[k.source.byAddress[c.addressOf(kind)]]
}

// createLink also creates the object of a hard link, if this is the first to it.
func (k *Clone) createLink(c *call, group *Node, link Link, encoding C.H5T_cset_t) {
	parent := k.open(c, group)
	name := c.text(link.Name)
	links := c.temp(C.H5Pcreate(C.H5P_CLS_LINK_CREATE_ID_g))
	check(c, C.H5Pset_char_encoding(links, encoding))
	node := k.source.byAddress[link.Address]
	switch {
	case link.Kind == SoftLink:
		check(c, C.H5Lcreate_soft(c.text(link.Path), parent, name, links, C.H5P_DEFAULT))
	case link.Kind == ExternalLink:
		check(c, C.H5Lcreate_external(c.text(link.File), c.text(link.Path), parent, name, links, C.H5P_DEFAULT))
	case k.addresses[node.index] != 0:
		check(c, C.H5Olink(k.open(c, node), parent, name, links, C.H5P_DEFAULT))
	default:
		k.createObject(c, node, parent, name, links)
	}
}

func (k *Clone) createObject(c *call, node *Node, parent C.hid_t, name *C.char, links C.hid_t) {
	change, changes := k.changes[node]
	if changes {
		k.standIns.remove(c)
	} else if node.Layout != nil {
		k.standIns.cover(c, node.Layout.Pipeline)
	}
	k.useFormatOf(c, node)
	original := k.source.open(c, node)
	settings := c.creationOf(original, node.kind)
	if c.err != nil {
		return
	}
	var copied C.hid_t
	if node.Layout == nil {
		// The group's own list holds addresses of its links.
		creation := c.temp(C.H5Pcreate(C.H5P_CLS_GROUP_CREATE_ID_g))
		c.copyGroupSettings(creation, settings, node)
		copied = c.temp(C.H5Gcreate2(parent, name, links, creation, C.H5P_DEFAULT))
	} else {
		check(c, C.H5Pset_obj_track_times(settings, node.header.timed != 0))
		if changes {
			c.changeLayout(settings, node.Layout, change)
		}
		kind := k.typeFor(c, c.temp(C.H5Dget_type(original)))
		space := c.temp(C.H5Dget_space(original))
		c.transfer() // a dataset that is allocated early is filled now
		copied = c.temp(C.H5Dcreate2(parent, name, kind, space, links, settings, C.H5P_DEFAULT))
	}
	k.addresses[node.index] = c.addressOf(copied)
	k.annotate(c, node, original, copied)
}

func (c *call) changeLayout(list C.hid_t, old *Layout, change NewLayout) {
	if len(old.Pipeline) > 0 {
		check(c, C.H5Premove_filter(list, C.H5Z_FILTER_ALL))
	}
	if change.Chunk == nil {
		check(c, C.H5Pset_layout(list, C.H5D_CONTIGUOUS))
		return
	}
	check(c, C.H5Pset_chunk(list, C.int(len(change.Chunk)), sizes(change.Chunk)))
	if old.RawEdges {
		check(c, C.H5Pset_chunk_opts(list, C.H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS))
	}
	for _, f := range change.Filters {
		c.addFilter(list, f)
	}
}

func (c *call) copyObjectSettings(to, from C.hid_t, node *Node) {
	var compact, dense C.uint
	check(c, C.H5Pget_attr_phase_change(from, &compact, &dense))
	check(c, C.H5Pset_attr_phase_change(to, compact, dense))
	check(c, C.H5Pset_attr_creation_order(to, node.notes.attributeOrder))
	check(c, C.H5Pset_obj_track_times(to, node.header.timed != 0))
}

func (c *call) copyGroupSettings(to, from C.hid_t, node *Node) {
	c.copyObjectSettings(to, from, node)
	var compact, dense C.uint
	check(c, C.H5Pget_link_phase_change(from, &compact, &dense))
	check(c, C.H5Pset_link_phase_change(to, compact, dense))
	check(c, C.H5Pset_link_creation_order(to, node.notes.linkOrder))
}
