package h5

// #include "objects.h"
import "C"

import (
	"bytes"
	"slices"
	"strings"
	"unsafe"
)

// A LinkKind is a kind of link. A program may define kinds of its own.
type LinkKind int

// The library's kinds.
const (
	HardLink     LinkKind = C.H5L_TYPE_HARD
	SoftLink     LinkKind = C.H5L_TYPE_SOFT
	ExternalLink LinkKind = C.H5L_TYPE_EXTERNAL
)

// A Link is a member of a group. Reading one never follows it, and so never opens another file.
type Link struct {
	Name    string
	Kind    LinkKind
	Address Address // the object of a hard link
	File    string  // the file that an external link names
	Path    string  // the path that a soft or an external link names

	order    int64        // its place in the order of creation; 0 if the group does not track that
	encoding C.H5T_cset_t // of the Name
}

func newLink(name string, info C.h5g_link) Link {
	return Link{
		Name: name, Kind: LinkKind(info._type), Address: Address(info.address),
		order: int64(info.order), encoding: info.encoding,
	}
}

// Links lists a group by name. With an error, it returns the links that could be read.
func (f *File) Links(group Address) (links []Link, err error) {
	err = f.do("list the group", func(c *call) { links = c.linksWithTargets(c.openAt(f.id, group)) })
	return links, err
}

// linksWithTargets lists a group by name, with the targets of its soft and external links.
func (c *call) linksWithTargets(group C.hid_t) []Link {
	links := c.links(group)
	for i, link := range links {
		if link.Kind != HardLink {
			links[i] = c.link(group, link.Name)
		}
	}
	slices.SortFunc(links, func(a, b Link) int { return strings.Compare(a.Name, b.Name) })
	return links
}

// Link returns one member of a group, if it has that name.
func (f *File) Link(group Address, name string) (link Link, found bool, err error) {
	err = f.do("look in the group", func(c *call) {
		id := c.openAt(f.id, group)
		found = C.H5Iget_type(id) == C.H5I_GROUP && check(c, C.H5Lexists(id, c.cString(name), C.H5P_DEFAULT)) > 0
		if found {
			link = c.link(id, name)
		}
	})
	return link, found, err
}

// links lists a group, without the targets of soft and external links.
func (c *call) links(group C.hid_t) []Link {
	var list *C.char
	var length C.size_t
	check(c, C.h5g_links(group, &list, &length))
	defer C.free(unsafe.Pointer(list))

	var links []Link
	rest := unsafe.Slice((*byte)(unsafe.Pointer(list)), length)
	for len(rest) > C.sizeof_h5g_link {
		name, after, _ := bytes.Cut(rest[C.sizeof_h5g_link:], []byte{0})
		links = append(links, newLink(string(name), unaligned[C.h5g_link](rest)))
		rest = after
	}
	return links
}

// link reads one member of a group, with its target.
func (c *call) link(group C.hid_t, name string) Link {
	var info C.h5g_link
	text := c.cString(name)
	check(c, C.h5g_find_link(group, text, &info))
	link := newLink(name, info)
	if link.Kind != SoftLink && link.Kind != ExternalLink {
		return link
	}
	value := make([]byte, info.value_bytes+1)
	check(c, C.H5Lget_val(group, text, pointerTo(value), info.value_bytes, C.H5P_DEFAULT))
	target := string(value)
	if link.Kind == ExternalLink { // a byte of flags, the file and the path
		link.File, target, _ = strings.Cut(target[1:], "\x00")
	}
	link.Path, _, _ = strings.Cut(target, "\x00")
	return link
}
