package h5

// #include "clone.h"
// typedef struct { hobj_ref_t dataset; int dimension; } h5g_attachment;
import "C"

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/h5gauge/h5gauge/storage"
)

// onObject calls edit with the object at a path of hard links.
func (f *File) onObject(path string, edit func(c *call, id C.hid_t)) error {
	return f.do("edit "+path, func(c *call) {
		id := c.temp(C.H5Oopen(f.id, c.cString(path), C.H5P_DEFAULT))
		if c.err == nil {
			edit(c, id)
		}
	})
}

// RemoveAttribute deletes an attribute, if the object at path has it.
func (f *File) RemoveAttribute(path, name string) error {
	return f.onObject(path, func(c *call, id C.hid_t) { c.removeAttribute(id, name) })
}

// ReplaceNumbers gives the object at path an attribute with a list of numbers, in the place of any of that name.
func (f *File) ReplaceNumbers(path, name string, t storage.Type, data []byte) error {
	return f.onObject(path, func(c *call, id C.hid_t) {
		c.replaceList(id, name, c.elementType(t), len(data)/int(t.Size), pointerTo(data))
	})
}

// StateDimensionLength updates the length that a netCDF dimension with no variable states in its NAME.
func (f *File) StateDimensionLength(path string, length int64) error {
	return f.onObject(path, func(c *call, id C.hid_t) { c.replaceText(id, "NAME", bareDimensionName(length)) })
}

func bareDimensionName(length int64) string {
	return fmt.Sprintf("%s.%10d", bareDimensionPrefix, length)
}

func (c *call) removeAttribute(id C.hid_t, name string) {
	if c.hasAttribute(id, name) {
		check(c, C.H5Adelete(id, c.cString(name)))
	}
}

func (c *call) replaceAttribute(id C.hid_t, name string, element, space C.hid_t, values unsafe.Pointer) {
	c.removeAttribute(id, name)
	if c.err != nil {
		return
	}
	defer c.release(len(c.handles))
	attribute := c.temp(C.H5Acreate2(id, c.cString(name), element, space, C.H5P_DEFAULT, C.H5P_DEFAULT))
	check(c, C.H5Awrite(attribute, element, values))
}

func (c *call) replaceList(id C.hid_t, name string, element C.hid_t, count int, values unsafe.Pointer) {
	c.replaceAttribute(id, name, element, c.temp(C.H5Screate_simple(1, sizes([]int64{int64(count)}), nil)), values)
}

func (c *call) replaceText(id C.hid_t, name, text string) {
	element := c.temp(C.H5Tcopy(C.H5T_C_S1_g))
	check(c, C.H5Tset_size(element, C.size_t(len(text)+1)))
	c.replaceAttribute(id, name, element, c.temp(C.H5Screate(C.H5S_SCALAR)), unsafe.Pointer(c.cString(text)))
}

// readList returns the values of an attribute as a type of fixed size, or nil if there is no such attribute.
func readList[T any](c *call, id C.hid_t, name string, element C.hid_t) []T {
	defer c.release(len(c.handles))
	attribute, count := c.openAttribute(id, name)
	if count == 0 {
		return nil
	}
	values := make([]T, count)
	check(c, C.H5Aread(attribute, element, unsafe.Pointer(&values[0])))
	return values
}

// A NewAxis is an axis that some datasets have gained in front of their others.
type NewAxis struct {
	Name     string
	Length   int64
	Datasets []string // their paths
	Scales   []string // the paths of all the file's dimension scales

	// With NetCDF, the axis becomes a dimension of the root group. If one of the Datasets has its name, that becomes its
	// coordinate variable. Without NetCDF, the axis gets a label.
	NetCDF bool
}

// NameAxis names a new axis, and moves the scales and the labels of the other axes along.
func (f *File) NameAxis(axis NewAxis) error {
	return f.do("name the new axis", func(c *call) {
		n := axisNamer{call: c, NewAxis: axis, file: f.id, gained: map[Address]bool{}}
		n.attachment = c.temp(C.H5Tcreate(C.H5T_COMPOUND, C.sizeof_h5g_attachment))
		check(c, C.H5Tinsert(n.attachment, c.cString("dataset"), 0, C.H5T_STD_REF_OBJ_g))
		check(c, C.H5Tinsert(n.attachment, c.cString("dimension"), C.sizeof_hobj_ref_t, C.H5T_NATIVE_INT_g))
		n.each(axis.Datasets, func(id C.hid_t) { n.gained[c.addressOf(id)] = true })
		n.number = C.int(len(axis.Scales))
		n.each(axis.Scales, n.updateScale)
		var scale C.hid_t
		if axis.NetCDF {
			scale = n.createScale()
		}
		n.each(axis.Datasets, n.updateDataset)
		if len(n.attached) > 0 {
			c.replaceList(scale, "REFERENCE_LIST", n.attachment, len(n.attached), unsafe.Pointer(&n.attached[0]))
		}
	})
}

// An axisNamer does the work of NameAxis. It writes the attributes that H5DSattach_scale and netCDF-C would.
type axisNamer struct {
	*call
	NewAxis
	file       C.hid_t
	attachment C.hid_t // the type of an entry in a REFERENCE_LIST
	gained     map[Address]bool
	number     C.int   // netCDF's identifier for the new dimension
	scale      Address // the new dimension's; 0 without NetCDF
	attached   []C.h5g_attachment
}

func (n *axisNamer) each(paths []string, visit func(id C.hid_t)) {
	for _, path := range paths {
		held := len(n.handles)
		id := n.temp(C.H5Oopen(n.file, n.cString(path), C.H5P_DEFAULT))
		if n.err != nil {
			return
		}
		visit(id)
		n.release(held)
	}
}

func (n *axisNamer) updateScale(id C.hid_t) {
	for _, number := range readList[C.int](n.call, id, "_Netcdf4Dimid", C.H5T_NATIVE_INT_g) {
		n.number = max(n.number, number+1)
	}
	users := n.readAttachments(id)
	for i := range users {
		if n.gained[Address(users[i].dataset)] {
			users[i].dimension++
		}
	}
	if len(users) > 0 {
		n.replaceList(id, "REFERENCE_LIST", n.attachment, len(users), unsafe.Pointer(&users[0]))
	}
}

// readAttachments reads a scale's REFERENCE_LIST. Early versions of the library gave its two fields other names.
func (n *axisNamer) readAttachments(scale C.hid_t) []C.h5g_attachment {
	defer n.release(len(n.handles))
	attribute, count := n.openAttribute(scale, "REFERENCE_LIST")
	if count == 0 {
		return nil
	}
	stored := n.temp(C.H5Aget_type(attribute))
	if C.H5Tget_nmembers(stored) != 2 {
		return nil
	}
	element := n.temp(C.H5Tcreate(C.H5T_COMPOUND, C.sizeof_h5g_attachment))
	check(n.call, C.H5Tinsert(element, n.cString(memberName(stored, 0)), 0, C.H5T_STD_REF_OBJ_g))
	check(n.call, C.H5Tinsert(element, n.cString(memberName(stored, 1)), C.sizeof_hobj_ref_t, C.H5T_NATIVE_INT_g))
	return readList[C.h5g_attachment](n.call, scale, "REFERENCE_LIST", element)
}

// createScale returns a temporary handle on the new dimension's scale.
func (n *axisNamer) createScale() (id C.hid_t) {
	name := n.Name
	if slices.Contains(n.Datasets, "/"+n.Name) {
		id = n.temp(C.H5Oopen(n.file, n.cString(n.Name), C.H5P_DEFAULT))
	} else {
		name = bareDimensionName(n.Length)
		list := n.temp(C.H5Pcreate(C.H5P_CLS_DATASET_CREATE_ID_g))
		check(n.call, C.H5Pset_obj_track_times(list, false))
		check(n.call, C.H5Pset_attr_creation_order(list, C.H5P_CRT_ORDER_TRACKED|C.H5P_CRT_ORDER_INDEXED))
		space := n.temp(C.H5Screate_simple(1, sizes([]int64{n.Length}), nil))
		id = n.temp(C.H5Dcreate2(n.file, n.cString(n.Name), C.H5T_IEEE_F32BE_g, space, C.H5P_DEFAULT, list, C.H5P_DEFAULT))
	}
	n.replaceText(id, "CLASS", "DIMENSION_SCALE")
	n.replaceText(id, "NAME", name)
	number := n.number
	n.replaceAttribute(id, "_Netcdf4Dimid", C.H5T_NATIVE_INT_g, n.temp(C.H5Screate(C.H5S_SCALAR)), unsafe.Pointer(&number))
	n.scale = n.addressOf(id)
	return id
}

func (n *axisNamer) updateDataset(id C.hid_t) {
	if n.addressOf(id) == n.scale {
		return
	}
	rank := int(C.H5Sget_simple_extent_ndims(n.temp(C.H5Dget_space(id))))
	hasScales := n.hasAttribute(id, "DIMENSION_LIST")
	// netCDF cannot read a variable that has scales for only some of its axes.
	attach := n.NetCDF && (hasScales || rank == 1)
	if hasScales || attach {
		n.prependScale(id, rank, attach)
	}
	if numbers := readList[C.int](n.call, id, "_Netcdf4Coordinates", C.H5T_NATIVE_INT_g); numbers != nil {
		numbers = slices.Insert(numbers, 0, n.number)
		n.replaceList(id, "_Netcdf4Coordinates", C.H5T_NATIVE_INT_g, len(numbers), unsafe.Pointer(&numbers[0]))
	}
	held := len(n.handles)
	labels := n.texts(id, "DIMENSION_LABELS")
	names := n.firstText(id, "DimensionNames")
	n.release(held)
	if names != "" {
		n.replaceText(id, "DimensionNames", n.Name+","+names)
	}
	if labels == nil && attach {
		return
	}
	if labels == nil {
		labels = strings.Split(names, ",")
	}
	pointers := make([]*C.char, rank)
	for a, label := range slices.Concat([]string{n.Name}, labels, make([]string, rank))[:rank] {
		pointers[a] = n.cString(label)
	}
	text := n.temp(C.H5Tcopy(C.H5T_C_S1_g))
	check(n.call, C.H5Tset_size(text, ^C.size_t(0))) // H5T_VARIABLE
	n.replaceList(id, "DIMENSION_LABELS", text, rank, unsafe.Pointer(&pointers[0]))
}

// prependScale gives a dataset's DIMENSION_LIST an entry for the new axis, which is empty unless attach is set.
func (n *axisNamer) prependScale(id C.hid_t, rank int, attach bool) {
	listType := n.temp(C.H5Tvlen_create(C.H5T_STD_REF_OBJ_g))
	old := readList[C.hvl_t](n.call, id, "DIMENSION_LIST", listType)
	defer func() {
		for _, list := range old {
			C.H5free_memory(list.p)
		}
	}()
	if len(old) != rank-1 {
		n.refuse("a dataset's DIMENSION_LIST does not have one entry for each axis")
		return
	}
	// The library reads the reference through a pointer in the list, so it must lie outside Go's memory.
	reference := (*C.hobj_ref_t)(C.malloc(C.sizeof_hobj_ref_t))
	defer C.free(unsafe.Pointer(reference))
	*reference = C.hobj_ref_t(n.scale)
	lists := slices.Concat([]C.hvl_t{{}}, old)
	if attach {
		lists[0] = C.hvl_t{len: 1, p: unsafe.Pointer(reference)}
		n.attached = append(n.attached, C.h5g_attachment{dataset: C.hobj_ref_t(n.addressOf(id))})
	}
	n.replaceList(id, "DIMENSION_LIST", listType, rank, unsafe.Pointer(&lists[0]))
}
