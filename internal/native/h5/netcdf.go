package h5

// #include "shim.h"
// typedef struct { hobj_ref_t dataset; int dimension; } h5g_scale_user;
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/storage"
)

// A NetCDF describes a netCDF file with one group and no types of its own. Its values are in the machine's byte order.
type NetCDF struct {
	Dimensions   []NetCDFDimension
	Variables    []NetCDFVariable
	Attributes   []NetCDFAttribute
	ClassicModel bool
}

// A NetCDFDimension is a named axis that variables share.
type NetCDFDimension struct {
	Name      string
	Length    int64
	Unlimited bool
}

// A NetCDFVariable is a variable, without its values unless it is a scalar.
type NetCDFVariable struct {
	Name       string
	Type       storage.Type // a number, or NetCDFChar
	Dimensions []int        // indexes of the file's Dimensions
	Attributes []NetCDFAttribute
	Chunk      []int64 // nil for contiguous storage
	Fill       []byte
	Scalar     []byte // the value of a variable with no dimensions
}

// A NetCDFAttribute is a list of numbers or of characters, which may be empty.
type NetCDFAttribute struct {
	Name   string
	Type   storage.Type // a number, or NetCDFChar
	Values []byte
}

// NetCDFChar is netCDF's type char, which is a string of one byte in HDF5.
var NetCDFChar = storage.Type{Class: storage.Opaque, Size: 1}

// NonCoordinatePrefix begins the dataset's name of a variable that is named as a dimension, but is not its coordinate.
const NonCoordinatePrefix = nonCoordinatePrefix

// isCoordinate reports whether netCDF stores a variable as the scale of its first dimension.
func (n *NetCDF) isCoordinate(v *NetCDFVariable) bool {
	return len(v.Dimensions) > 0 && n.Dimensions[v.Dimensions[0]].Name == v.Name
}

// DatasetNames returns the name in HDF5 of each variable.
func (n *NetCDF) DatasetNames() []string {
	isDimension := make(map[string]bool, len(n.Dimensions))
	for _, d := range n.Dimensions {
		isDimension[d.Name] = true
	}
	names := make([]string, len(n.Variables))
	for i := range n.Variables {
		v := &n.Variables[i]
		names[i] = v.Name
		if isDimension[v.Name] && !n.isCoordinate(v) {
			names[i] = nonCoordinatePrefix + v.Name
		}
	}
	return names
}

// Structure returns a file in memory with the objects that netCDF-C creates for n in a netCDF-4 file, as
// libhdf5/nc4hdf.c in its source has them. The datasets have their shapes, and only scalars have values.
func (n *NetCDF) Structure() (*File, error) {
	return n.create(memoryFileName(), drivers.Core{IncrementBytes: 16 << 10, NoBackingStore: true})
}

// WriteStructure writes the Structure to a file, which may be one with no name in /proc/self/fd.
func (n *NetCDF) WriteStructure(filename string) error {
	f, err := n.create(filename, nil)
	if err != nil {
		return err
	}
	return f.Close()
}

func (n *NetCDF) create(filename string, driver drivers.Driver) (*File, error) {
	f := &File{driver: driver}
	err := f.do("make the netCDF-4 structure", func(c *call) {
		w := netCDFWriter{call: c, NetCDF: n, types: map[storage.Type]C.hid_t{}}
		w.createFile(filename, driver)
		f.id = max(w.file, 0)
		if c.err == nil {
			w.writeRoot()
			w.createDatasets()
			w.attachScales()
		}
	})
	if err != nil {
		_ = f.Close() // the first error is the cause
		return nil, err
	}
	return f, nil
}

// A netCDFWriter makes a Structure. All of its handles but the file are temporary.
type netCDFWriter struct {
	*call
	*NetCDF
	file     C.hid_t
	scalar   C.hid_t // a dataspace
	types    map[storage.Type]C.hid_t
	scales   []C.hid_t // the dataset of each dimension
	datasets []C.hid_t // the dataset of each variable
}

const trackedAndIndexed = C.H5P_CRT_ORDER_TRACKED | C.H5P_CRT_ORDER_INDEXED

func (w *netCDFWriter) createFile(filename string, driver drivers.Driver) {
	c := w.call
	access := c.accessList(Access{Driver: driver})
	c.allowUnnamed(access, filename, false)
	check(c, C.H5Pset_libver_bounds(access, C.H5F_LIBVER_V18, C.H5F_LIBVER_LATEST))
	creation := w.objectList(C.H5P_CLS_FILE_CREATE_ID_g)
	check(c, C.H5Pset_link_creation_order(creation, trackedAndIndexed))
	w.scalar = c.temp(C.H5Screate(C.H5S_SCALAR))
	if c.err == nil {
		w.file = check(c, C.H5Fcreate(c.cString(filename), C.H5G_TRUNCATE, creation, access))
	}
}

// objectList returns a creation list of a class, with the settings that netCDF gives every object.
func (w *netCDFWriter) objectList(class C.hid_t) C.hid_t {
	list := w.temp(C.H5Pcreate(class))
	check(w.call, C.H5Pset_obj_track_times(list, false))
	check(w.call, C.H5Pset_attr_creation_order(list, trackedAndIndexed))
	return list
}

func (w *netCDFWriter) writeRoot() {
	if w.ClassicModel {
		w.writeInt(w.file, "_nc3_strict", 1)
	}
	w.writeAttributes(w.file, w.Attributes)
	if !w.hasAttribute(w.file, "_NCProperties") {
		w.writeText(w.file, "_NCProperties", []byte("version=2,creator=h5gauge"))
	}
}

// createDatasets creates the variables in their order. The dimensions that have no variable go between them, so that
// the scales are in the order of the dimensions where that is possible.
func (w *netCDFWriter) createDatasets() {
	coordinates := map[int]int{} // the variable of each dimension that has one
	for i := range w.Variables {
		if v := &w.Variables[i]; w.isCoordinate(v) {
			coordinates[v.Dimensions[0]] = i
		}
	}
	names := w.DatasetNames()
	createUpTo := func(last int) {
		for i := len(w.datasets); i <= last && w.err == nil; i++ {
			w.datasets = append(w.datasets, w.createVariable(&w.Variables[i], names[i]))
		}
	}
	for id := range w.Dimensions {
		variable, found := coordinates[id]
		if found {
			createUpTo(variable)
		}
		switch {
		case w.err != nil:
			return
		case found:
			w.scales = append(w.scales, w.datasets[variable])
		default:
			w.scales = append(w.scales, w.createBareDimension(id))
		}
	}
	createUpTo(len(w.Variables) - 1)
}

// createBareDimension creates the scale of a dimension that has no variable. netCDF takes the length of an unlimited one
// from the variables that use it, and leaves the scale empty.
func (w *netCDFWriter) createBareDimension(id int) C.hid_t {
	d := w.Dimensions[id]
	list := w.objectList(C.H5P_CLS_DATASET_CREATE_ID_g)
	shape := []int64{d.Length}
	limit := []int64{d.Length}
	if d.Unlimited {
		shape[0] = 0
		limit[0] = Unlimited
		w.setChunk(list, []int64{1}, false)
	}
	scale := w.createDataset(d.Name, C.H5T_IEEE_F32BE_g, shape, limit, list)
	w.markScale(scale, id, fmt.Sprintf("%s.%10d", bareDimensionPrefix, shape[0]))
	return scale
}

func (w *netCDFWriter) createVariable(v *NetCDFVariable, name string) C.hid_t {
	var shape, limit []int64
	var ids []C.int
	for a, id := range v.Dimensions {
		ids = append(ids, C.int(id))
		shape = append(shape, w.Dimensions[id].Length)
		limit = append(limit, w.Dimensions[id].Length)
		if w.Dimensions[id].Unlimited {
			limit[a] = Unlimited
		}
	}
	element := w.typeOf(v.Type)
	list := w.objectList(C.H5P_CLS_DATASET_CREATE_ID_g)
	check(w.call, C.H5Pset_fill_value(list, element, pointerTo(v.Fill)))
	if v.Chunk != nil {
		w.setChunk(list, v.Chunk, false)
	}
	dataset := w.createDataset(name, element, shape, limit, list)
	if len(ids) > 0 {
		w.writeList(dataset, "_Netcdf4Coordinates", C.H5T_NATIVE_INT_g, len(ids), unsafe.Pointer(&ids[0]))
	} else {
		check(w.call, C.H5Dwrite(dataset, element, C.H5S_ALL, C.H5S_ALL, C.H5P_DEFAULT, pointerTo(v.Scalar)))
	}
	if w.isCoordinate(v) {
		w.markScale(dataset, v.Dimensions[0], v.Name)
	}
	w.writeAttributes(dataset, v.Attributes)
	return dataset
}

func (w *netCDFWriter) createDataset(name string, element C.hid_t, shape, limit []int64, list C.hid_t) C.hid_t {
	space := w.temp(C.H5Screate_simple(C.int(len(shape)), sizes(shape), sizes(limit)))
	return w.temp(C.H5Dcreate2(w.file, w.cString(name), element, space, C.H5P_DEFAULT, list, C.H5P_DEFAULT))
}

// markScale does what H5DSset_scale does, and gives the scale the number of its dimension.
func (w *netCDFWriter) markScale(dataset C.hid_t, id int, name string) {
	w.writeText(dataset, "CLASS", []byte("DIMENSION_SCALE\x00"))
	w.writeText(dataset, "NAME", []byte(name+"\x00"))
	w.writeInt(dataset, "_Netcdf4Dimid", C.int(id))
}

// attachScales does what H5DSattach_scale does for each axis of each variable, but writes every list only once. A scale
// cannot have scales, so the axes of a coordinate are known only from its _Netcdf4Coordinates.
func (w *netCDFWriter) attachScales() {
	if w.err != nil {
		return
	}
	c := w.call
	// The library reads the references through pointers in the lists, so they must lie outside Go's memory.
	memory := C.calloc(C.size_t(len(w.scales)+1), C.sizeof_hobj_ref_t)
	if memory == nil {
		c.refuse("there is no memory for the dimensions")
		return
	}
	defer C.free(memory)
	references := unsafe.Slice((*C.hobj_ref_t)(memory), len(w.scales))
	for id, scale := range w.scales {
		references[id] = C.hobj_ref_t(c.addressOf(scale))
	}

	listType := c.temp(C.H5Tvlen_create(C.H5T_STD_REF_OBJ_g))
	users := make([][]C.h5g_scale_user, len(w.scales))
	for i, dataset := range w.datasets {
		v := &w.Variables[i]
		if len(v.Dimensions) == 0 || w.isCoordinate(v) {
			continue
		}
		address := C.hobj_ref_t(c.addressOf(dataset))
		lists := make([]C.hvl_t, len(v.Dimensions))
		for a, id := range v.Dimensions {
			lists[a] = C.hvl_t{len: 1, p: unsafe.Pointer(&references[id])}
			users[id] = append(users[id], C.h5g_scale_user{dataset: address, dimension: C.int(a)})
		}
		w.writeList(dataset, "DIMENSION_LIST", listType, len(lists), unsafe.Pointer(&lists[0]))
	}

	var user C.h5g_scale_user
	userType := c.temp(C.H5Tcreate(C.H5T_COMPOUND, C.sizeof_h5g_scale_user))
	check(c, C.H5Tinsert(userType, c.cString("dataset"), 0, C.H5T_STD_REF_OBJ_g))
	check(c, C.H5Tinsert(userType, c.cString("dimension"), C.size_t(unsafe.Offsetof(user.dimension)), C.H5T_NATIVE_INT_g))
	for id, list := range users {
		if len(list) > 0 {
			w.writeList(w.scales[id], "REFERENCE_LIST", userType, len(list), unsafe.Pointer(&list[0]))
		}
	}
}

// typeOf returns the library's type for a netCDF type, in the machine's byte order.
func (w *netCDFWriter) typeOf(t storage.Type) C.hid_t {
	if t == NetCDFChar {
		return C.H5T_C_S1_g
	}
	if w.types[t] == 0 {
		w.types[t] = w.temp(C.H5Tget_native_type(w.elementType(t), C.H5T_DIR_ASCEND))
	}
	return w.types[t]
}

func (w *netCDFWriter) writeAttributes(object C.hid_t, attributes []NetCDFAttribute) {
	for _, a := range attributes {
		element := w.typeOf(a.Type)
		switch {
		case len(a.Values) == 0:
			w.writeAttribute(object, a.Name, element, w.temp(C.H5Screate(C.H5S_NULL)), nil)
		case a.Type == NetCDFChar:
			w.writeText(object, a.Name, a.Values)
		default:
			w.writeList(object, a.Name, element, len(a.Values)/int(a.Type.Size), pointerTo(a.Values))
		}
	}
}

// writeText stores exactly the bytes of text, which is not empty, as one string.
func (w *netCDFWriter) writeText(object C.hid_t, name string, text []byte) {
	defer w.release(len(w.handles))
	element := w.temp(C.H5Tcopy(C.H5T_C_S1_g))
	check(w.call, C.H5Tset_size(element, C.size_t(len(text))))
	w.writeAttribute(object, name, element, w.scalar, pointerTo(text))
}

func (w *netCDFWriter) writeInt(object C.hid_t, name string, value C.int) {
	w.writeAttribute(object, name, C.H5T_NATIVE_INT_g, w.scalar, unsafe.Pointer(&value))
}

func (w *netCDFWriter) writeList(object C.hid_t, name string, element C.hid_t, count int, values unsafe.Pointer) {
	defer w.release(len(w.handles))
	w.writeAttribute(object, name, element, w.temp(C.H5Screate_simple(1, sizes([]int64{int64(count)}), nil)), values)
}

// writeAttribute creates an attribute, and writes its values unless they are nil.
func (w *netCDFWriter) writeAttribute(object C.hid_t, name string, element, space C.hid_t, values unsafe.Pointer) {
	if w.err != nil {
		return
	}
	defer w.release(len(w.handles))
	attribute := w.temp(C.H5Acreate2(object, w.cString(name), element, space, C.H5P_DEFAULT, C.H5P_DEFAULT))
	if values != nil {
		check(w.call, C.H5Awrite(attribute, element, values))
	}
}
