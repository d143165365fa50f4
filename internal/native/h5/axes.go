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

// netCDF stores a dimension that has no variable as a scale whose NAME attribute begins with this text.
const bareDimensionPrefix = "This is a netCDF dimension but not a netCDF variable"

// netCDF puts this before the name of a variable that is named as a dimension, but is not its coordinate.
const nonCoordinatePrefix = "_nc4_non_coord_"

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

	root := c.temp(C.H5Gopen2(id, c.cString("/"), C.H5P_DEFAULT))
	about.NetCDF = c.hasAttribute(root, "_NCProperties", "_nc3_strict") || c.madeByNetCDF(id)
	scales := c.scales(id, rank)
	linked := c.linkNames(root, path.Dir(about.Name), scales)
	for a, address := range scales {
		if address == 0 {
			continue
		}
		scale := c.openAt(id, address)
		about.NetCDF = about.NetCDF || c.madeByNetCDF(scale)
		own := c.firstText(scale, "NAME")
		if strings.HasPrefix(own, bareDimensionPrefix) {
			own = ""
		}
		names[a] = cmp.Or(names[a], linked[address], own)
	}
	for a, name := range names {
		names[a] = strings.TrimPrefix(strings.TrimSpace(name), nonCoordinatePrefix)
	}
	if strings.Join(names, "") != "" {
		about.Axes = names
	}
}

func (c *call) isScale(id C.hid_t) bool { return c.firstText(id, "CLASS") == "DIMENSION_SCALE" }

// madeByNetCDF reports whether a dataset has attributes that only netCDF writes.
func (c *call) madeByNetCDF(id C.hid_t) bool {
	return c.hasAttribute(id, "_Netcdf4Dimid", "_Netcdf4Coordinates") ||
		strings.HasPrefix(c.firstText(id, "NAME"), bareDimensionPrefix)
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

// linkNames returns the link names of the wanted objects. It searches group and the groups above it, which is where
// netCDF keeps dimensions. The library's own search for a name would open every object in the file.
func (c *call) linkNames(root C.hid_t, group string, wanted []Address) map[Address]string {
	names := map[Address]string{0: ""}
	missing := func(address Address) bool {
		_, found := names[address]
		return !found
	}
	for slices.ContainsFunc(wanted, missing) {
		for _, link := range c.links(c.temp(C.H5Gopen2(root, c.cString(group), C.H5P_DEFAULT))) {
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
