package h5

// #include "clone.h"
import "C"

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

// MaxDepth is how deeply groups may be nested. Each object's path is held in memory, so without a limit
// the memory would grow with the square of the depth.
const MaxDepth = 1000

// ErrTooDeep is the failure to read a file whose groups are nested more than MaxDepth deep.
var ErrTooDeep = fmt.Errorf("its groups are nested more than %d deep, which is the limit", MaxDepth)

// A Tree is the objects of a file, with all that a copy must know before it writes.
type Tree struct {
	Nodes []*Node // the root first, and a group before its members
	ExtraBytes

	file           *File
	superblock     int  // the superblock's version
	sharesMessages bool // objects with equal types, spaces, filters or fill values share one copy of them
	byAddress      map[Address]*Node
	read           int // how many of the Nodes have been read
}

// ExtraBytes are the bytes of a file that the library does not read.
type ExtraBytes struct {
	UserBlockBytes int64 // before the HDF5 file proper
	TrailingBytes  int64 // after it
}

// A Node is a group, a dataset or a named type.
type Node struct {
	Path    string // a path of hard links, or a description if the object has none
	Address Address
	Links   []Link  // a group's links, in their order of creation if it tracks that, and else by name
	Layout  *Layout // nil unless it is a dataset

	index               int
	depth               int
	unlinked            bool // it was found through a reference, and no link from the root leads to it
	kind                C.H5O_type_t
	header              C.h5g_header
	attributes          []string // in their order of creation, as far as it is known
	referenceAttributes []string // the attributes that hold references
	fillReferents       []*Node  // the objects that a dataset's fill value refers to
	settings            objectSettings
}

// objectSettings are an object's comment and its flags for tracking creation order, which a copy must keep.
type objectSettings struct {
	linkOrder, attributeOrder C.uint
	comment                   string
}

// PathTo returns the path of one of a group's Links.
func (n *Node) PathTo(link Link) string { return memberPath(n.Path, link.Name) }

func memberPath(group, name string) string { return strings.TrimSuffix(group, "/") + "/" + name }

// Tree reads the objects that hard links lead to. It follows no link to another file, and refuses what a
// Clone cannot carry over. AddReferents finds the objects that only references lead to.
func (f *File) Tree(ctx context.Context) (*Tree, error) {
	t := &Tree{file: f, byAddress: map[Address]*Node{}}
	if err := f.do("read the superblock", t.readSuperblock); err != nil {
		return nil, err
	}
	return t, t.readNew(ctx)
}

// readNew reads the nodes that were added since its last call, and all that their links lead to.
func (t *Tree) readNew(ctx context.Context) error {
	for ; t.read < len(t.Nodes); t.read++ {
		node := t.Nodes[t.read]
		if node.depth > MaxDepth {
			return ErrTooDeep
		}
		if err := t.file.do("read it", func(c *call) { t.readNode(c, node) }); err != nil {
			return fmt.Errorf("%s: %w", node.Path, err)
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Dataset returns the dataset that a path of hard links leads to.
func (t *Tree) Dataset(path string) (node *Node, err error) {
	err = t.file.do("open the dataset", func(c *call) {
		node = t.byAddress[c.addressOf(c.temp(C.H5Dopen2(t.file.id, c.cString(path), C.H5P_DEFAULT)))]
	})
	return node, err
}

func (t *Tree) readSuperblock(c *call) {
	id := t.file.id
	var indexes C.uint
	check(c, C.H5Pget_shared_mesg_nindexes(c.temp(C.H5Fget_create_plist(id)), &indexes))
	t.sharesMessages = indexes > 0
	t.superblock = c.superblockVersion(id)
	t.ExtraBytes = c.extraBytes(id)
	t.add(c.addressOf(id), "/")
}

func (c *call) superblockVersion(file C.hid_t) int {
	var info C.H5F_info2_t
	check(c, C.H5Fget_info2(file, &info))
	return int(info.super.version)
}

func (c *call) extraBytes(file C.hid_t) ExtraBytes {
	var userBlock, size C.hsize_t
	var end C.haddr_t
	check(c, C.H5Pget_userblock(c.temp(C.H5Fget_create_plist(file)), &userBlock))
	check(c, C.H5Fget_filesize(file, &size))
	check(c, C.H5Fget_eoa(file, &end))
	return ExtraBytes{UserBlockBytes: int64(userBlock), TrailingBytes: max(int64(size)-int64(end), 0)}
}

// add returns the node at an address, and first appends one if there is none.
func (t *Tree) add(address Address, path string) *Node {
	if t.byAddress[address] == nil {
		node := &Node{Path: path, Address: address, index: len(t.Nodes)}
		t.Nodes = append(t.Nodes, node)
		t.byAddress[address] = node
	}
	return t.byAddress[address]
}

// open returns a temporary handle on a node's object.
func (t *Tree) open(c *call, node *Node) C.hid_t { return c.openAt(t.file.id, node.Address) }

// readNode fills in a node, and appends the objects that its links and its named types lead to.
func (t *Tree) readNode(c *call, node *Node) {
	id := t.open(c, node)
	node.kind = c.objectInfo(id)._type
	check(c, C.h5g_header_of(id, &node.header))
	if c.err != nil {
		return
	}
	list := c.creationListOf(id, node.kind)
	node.settings = c.settings(id, list, node.kind)
	switch node.kind {
	case C.H5O_TYPE_GROUP:
		t.readLinks(c, node, id)
	case C.H5O_TYPE_DATASET:
		datatype := c.temp(C.H5Dget_type(id))
		node.Layout = c.layout(id, datatype, list)
		t.addNamedType(c, datatype, node)
	}
	t.readAttributes(c, node, id) // libhdf5 counts no attributes in the headers that JLD2 writes, but lists them
}

// creationListOf returns a temporary copy of an object's creation list.
func (c *call) creationListOf(object C.hid_t, kind C.H5O_type_t) C.hid_t {
	switch kind {
	case C.H5O_TYPE_GROUP:
		return c.temp(C.H5Gget_create_plist(object))
	case C.H5O_TYPE_DATASET:
		return c.temp(C.H5Dget_create_plist(object))
	}
	return c.temp(C.H5Tget_create_plist(object))
}

func (c *call) settings(object, list C.hid_t, kind C.H5O_type_t) objectSettings {
	var linkOrder, attributeOrder C.uint
	check(c, C.H5Pget_attr_creation_order(list, &attributeOrder))
	if kind == C.H5O_TYPE_GROUP {
		check(c, C.H5Pget_link_creation_order(list, &linkOrder))
	}
	return objectSettings{linkOrder, attributeOrder, c.comment(object)}
}

func (c *call) comment(object C.hid_t) string {
	length := check(c, C.H5Oget_comment(object, nil, 0))
	if length <= 0 {
		return ""
	}
	text := make([]C.char, length+1)
	check(c, C.H5Oget_comment(object, &text[0], C.size_t(len(text))))
	return C.GoString(&text[0])
}

// addNamedType appends a node for the datatype that user has, if that is a named (committed) type. Such a type may have
// no link.
func (t *Tree) addNamedType(c *call, datatype C.hid_t, user *Node) {
	if C.H5Tcommitted(datatype) > 0 {
		t.add(c.addressOf(datatype), typePath(user.Path))
	}
}

func typePath(user string) string { return "the type of " + user }

func (t *Tree) readLinks(c *call, node *Node, group C.hid_t) {
	node.Links = c.linksWithTargets(group)
	slices.SortStableFunc(node.Links, func(a, b Link) int { return cmp.Compare(a.order, b.order) })
	for _, link := range node.Links {
		if !slices.Contains([]LinkKind{HardLink, SoftLink, ExternalLink}, link.Kind) {
			c.refuse("its link %q is of a kind that only its own program knows, and cannot be carried over", link.Name)
		}
		if link.Kind == HardLink && t.byAddress[link.Address] == nil {
			t.add(link.Address, node.PathTo(link)).depth = node.depth + 1
		}
	}
}

func (t *Tree) readAttributes(c *call, node *Node, object C.hid_t) {
	node.attributes = c.attributeNames(object, node.settings)
	for _, name := range node.attributes {
		c.onAttribute(object, name, func(_, datatype, _ C.hid_t) {
			if c.element(datatype).refers {
				node.referenceAttributes = append(node.referenceAttributes, name)
			}
			t.addNamedType(c, datatype, node)
		})
	}
}

// attributeNames lists an object's attributes in their order of creation, as far as it is known.
func (c *call) attributeNames(object C.hid_t, settings objectSettings) []string {
	var list *C.char
	var length C.size_t
	byCreation := C.int(settings.attributeOrder & C.H5P_CRT_ORDER_TRACKED)
	check(c, C.h5g_attribute_names(object, byCreation, &list, &length))
	return takeNames(list, length)
}

// takeNames splits and frees a list of names that each end in a NUL.
func takeNames(list *C.char, length C.size_t) []string {
	defer C.free(unsafe.Pointer(list))
	if length == 0 {
		return nil
	}
	return strings.Split(C.GoStringN(list, C.int(length-1)), "\x00")
}

// onAttribute opens an attribute with its type and space, calls use, and closes them at once, since the library slows
// down with each attribute that is open. A failure gets the attribute's name.
func (c *call) onAttribute(object C.hid_t, name string, use func(attribute, datatype, space C.hid_t)) {
	if c.err != nil {
		return
	}
	held := len(c.handles)
	attribute := c.temp(C.H5Aopen(object, c.cString(name), C.H5P_DEFAULT))
	datatype := c.temp(C.H5Aget_type(attribute))
	space := c.temp(C.H5Aget_space(attribute))
	if c.err == nil {
		use(attribute, datatype, space)
	}
	if c.err != nil {
		c.err = fmt.Errorf("attribute %q: %w", name, c.err)
	}
	c.release(held)
}
