package h5

// #include "clone.h"
import "C"

import (
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A Mapping says which part of a source fills which part of a virtual dataset. A selection of everything has no axes,
// and a count or a block may be Unlimited.
type Mapping struct {
	Source              SourceName
	InVirtual, InSource storage.Selection
}

// Mappings returns those mappings of the virtual dataset at an address whose selections are regular. It opens no other
// file.
func (f *File) Mappings(address Address) (mappings []Mapping, err error) {
	err = f.do("read its mappings", func(c *call) {
		list := c.temp(C.H5Dget_create_plist(c.openAt(f.id, address)))
		c.eachMapping(list, func(_ C.size_t, m mapping) {
			inVirtual, virtualIsRegular := regularSelection(m.virtual)
			inSource, sourceIsRegular := regularSelection(m.inSource)
			if virtualIsRegular && sourceIsRegular {
				mappings = append(mappings, Mapping{m.source, inVirtual, inSource})
			}
		})
	})
	return mappings, err
}

func regularSelection(space C.hid_t) (s storage.Selection, regular bool) {
	if C.H5Sget_select_type(space) == C.H5S_SEL_ALL {
		return s, true
	}
	slab, regular := regularHyperslab(space)
	if !regular {
		return s, false
	}
	s.Start = slices.Clone(slab.start[:slab.rank])
	s.Stride = slices.Clone(slab.stride[:slab.rank])
	s.Count = slices.Clone(slab.count[:slab.rank])
	s.Block = slices.Clone(slab.block[:slab.rank])
	return s, true
}
