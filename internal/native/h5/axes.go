package h5

// #include "objects.h"
import "C"

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unsafe"
)

// netCDF stores a dimension that has no variable as a scale whose NAME begins so.
const bareDimension = "This is a netCDF dimension but not a netCDF variable"

// netCDF puts this before the name of a variable that is named as a dimension, but is not its coordinate.
const nonCoordinate = "_nc4_non_coord_"

// maxLabelBytes is far above any attribute that holds names.
const maxLabelBytes = 1 << 20

// describeAxes names the axes by their labels, or else by their dimension scales. Names are a
// convenience, so attributes that do not follow the conventions give none.
func (c *call) describeAxes(id C.hid_t, about *Description) {
	if c.err != nil {
		return
	}
	defer c.ignoreMalformed()

	rank := len(about.Shape)
	names := c.texts(id, "DIMENSION_LABELS")
	if len(names) != rank {
		names = strings.Split(c.firstText(id, "DimensionNames"), ",") // as NASA's products have it
	}
	if len(names) != rank {
		names = make([]string, rank)
	}
	if rank > 0 && c.isScale(id) {
		names[0] = cmp.Or(names[0], path.Base(about.Name))
	}

	root := c.temp(C.H5Gopen2(id, c.text("/"), C.H5P_DEFAULT))
	about.NetCDF = c.hasAttribute(root, "_NCProperties", "_nc3_strict") || c.madeByNetCDF(id)
	scales := c.scales(id, rank)
	linked := c.linkNames(root, path.Dir(about.Name), scales)
	for a, address := range scales {
		if address == 0 {
			continue
		}
		scale := c.temp(C.h5g_open_address(id, C.uint64_t(address)))
		about.NetCDF = about.NetCDF || c.madeByNetCDF(scale)
		own := c.firstText(scale, "NAME")
		if strings.HasPrefix(own, bareDimension) {
			own = ""
		}
		names[a] = cmp.Or(names[a], linked[address], own)
	}
	for a, name := range names {
		names[a] = strings.TrimPrefix(strings.TrimSpace(name), nonCoordinate)
	}
	if strings.Join(names, "") != "" {
		about.Axes = names
	}
}

func (c *call) isScale(id C.hid_t) bool { return c.firstText(id, "CLASS") == "DIMENSION_SCALE" }

func (c *call) madeByNetCDF(id C.hid_t) bool {
	return c.hasAttribute(id, "_Netcdf4Dimid", "_Netcdf4Coordinates") ||
		strings.HasPrefix(c.firstText(id, "NAME"), bareDimension)
}

// scales returns the first dimension scale of each axis, or 0 where it has none.
func (c *call) scales(id C.hid_t, rank int) []Address {
	attribute, count := c.openAttribute(id, "DIMENSION_LIST")
	if count != rank || rank == 0 {
		return nil
	}
	lists := make([]C.hvl_t, rank)
	listType := c.temp(C.H5Tvlen_create(C.H5T_STD_REF_OBJ_g))
	if check(c, C.H5Aread(attribute, listType, unsafe.Pointer(&lists[0]))) < 0 {
		return nil
	}
	scales := make([]Address, rank)
	for a, list := range lists {
		if list.len > 0 {
			scales[a] = Address(*(*C.hobj_ref_t)(list.p))
		}
		C.H5free_memory(list.p)
	}
	return scales
}

// linkNames looks for objects in a group and in those above it, which is where netCDF keeps
// dimensions. The library's own search for a name would open every object in the file.
func (c *call) linkNames(root C.hid_t, group string, wanted []Address) map[Address]string {
	names := map[Address]string{0: ""}
	missing := func(address Address) bool {
		_, found := names[address]
		return !found
	}
	for slices.ContainsFunc(wanted, missing) {
		for _, link := range c.links(c.temp(C.H5Gopen2(root, c.text(group), C.H5P_DEFAULT))) {
			if slices.Contains(wanted, link.Address) && missing(link.Address) {
				names[link.Address] = link.Name
			}
		}
		if group == path.Dir(group) {
			break
		}
		group = path.Dir(group)
	}
	return names
}

// hasAttribute reports whether an object has any of the attributes.
func (c *call) hasAttribute(id C.hid_t, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		text := []byte(name + "\x00") // c.text would cross to C twice more, for each dataset of a listing
		return check(c, C.H5Aexists(id, (*C.char)(unsafe.Pointer(&text[0])))) > 0
	})
}

// openAttribute returns a temporary attribute and the number of its values, which is 0 if there is none.
func (c *call) openAttribute(id C.hid_t, name string) (attribute C.hid_t, count int) {
	if !c.hasAttribute(id, name) {
		return -1, 0
	}
	attribute = c.temp(C.H5Aopen(id, c.text(name), C.H5P_DEFAULT))
	return attribute, max(int(C.H5Sget_simple_extent_npoints(c.temp(C.H5Aget_space(attribute)))), 0)
}

func (c *call) firstText(id C.hid_t, name string) string { return cmp.Or(c.texts(id, name)...) }

// texts returns the strings of an attribute, or nil if it is missing or holds something else.
func (c *call) texts(id C.hid_t, name string) []string {
	attribute, count := c.openAttribute(id, name)
	if count == 0 {
		return nil
	}
	element := c.temp(C.H5Aget_type(attribute))
	width := int(C.H5Tget_size(element))
	if C.H5Tget_class(element) != C.H5T_STRING || width == 0 || count > maxLabelBytes/width {
		return nil
	}
	texts := make([]string, count)
	if C.H5Tis_variable_str(element) > 0 {
		pointers := make([]*C.char, count)
		check(c, C.H5Aread(attribute, element, unsafe.Pointer(&pointers[0])))
		for i, pointer := range pointers {
			texts[i] = C.GoString(pointer)
			C.H5free_memory(unsafe.Pointer(pointer))
		}
		return texts
	}
	padded := make([]byte, count*width)
	check(c, C.H5Aread(attribute, element, unsafe.Pointer(&padded[0])))
	for i := range texts {
		text, _, _ := strings.Cut(string(padded[i*width:][:width]), "\x00")
		texts[i] = strings.TrimRight(text, " ")
	}
	return texts
}
