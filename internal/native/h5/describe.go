package h5

// #include "shim.h"
import "C"

import (
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/storage"
)

// A Description is what a file says about one of its datasets.
type Description struct {
	storage.Dataset        // Name is the path in File
	File            string // differs from the file that was opened if a link leads elsewhere

	TypeName string  // for people, as in "compound of 3 fields"
	Limit    []int64 // how far each axis can grow
	Stored   Totals  // zero, unless the caller sets it from Dataset.CountStored

	NetCDF         bool // the file is netCDF-4
	RawEdges       bool // chunks that reach past the dataset's edge are stored unfiltered
	Text           bool // elements are strings
	VariableLength bool // Type then has the size of the stored pointer to the values, not of the values
	Virtual        bool
	External       bool // the raw data is in other, plain files
	Compact        bool // the raw data is in the dataset's header
	Unallocated    bool // contiguous, and never written
	FillNever      bool
}

// Describe reads the dataset's description, without touching its chunk index.
func (d *Dataset) Describe() (Description, error) {
	var about Description
	s := &d.state
	err := d.do("describe the dataset", func(c *call) {
		name := make([]C.char, 64<<10)
		check(c, C.H5Fget_name(s.id, &name[0], C.size_t(len(name))))
		about.File = C.GoString(&name[0])
		check(c, C.H5Iget_name(s.id, &name[0], C.size_t(len(name))))
		about.Name = C.GoString(&name[0])

		c.describe(s.id, s.file_space, s._type, c.temp(C.H5Dget_create_plist(s.id)), &about)
		about.Fields = c.storedFields(s._type)
		c.describeAxes(s.id, &about)
	})
	return about, err
}

// describe fills in what a dataset's dataspace, datatype and creation list say.
func (c *call) describe(dataset, space, datatype, list C.hid_t, about *Description) {
	rank := max(check(c, C.H5Sget_simple_extent_ndims(space)), 0)
	about.Limit = make([]int64, rank)
	about.Shape = make([]int64, rank)
	check(c, C.H5Sget_simple_extent_dims(space, sizes(about.Shape), sizes(about.Limit)))
	about.Extendable = !slices.Equal(about.Limit, about.Shape)

	about.Type = c.storedType(datatype)
	about.TypeName = c.typeName(datatype)
	if about.Type.Class == storage.Opaque {
		about.Text = C.H5Tget_class(datatype) == C.H5T_STRING
		about.VariableLength = c.variableLength(datatype)
	}
	c.describeLayout(dataset, list, about)
}

// describeLayout fills in what the dataset's creation list holds. about must have its Shape already.
func (c *call) describeLayout(dataset, list C.hid_t, about *Description) {
	var fill C.H5D_fill_time_t
	check(c, C.H5Pget_fill_time(list, &fill))
	about.FillNever = fill == C.H5D_FILL_TIME_NEVER
	about.External = C.H5Pget_external_count(list) > 0
	switch C.H5Pget_layout(list) {
	case C.H5D_VIRTUAL:
		about.Virtual = true
	case C.H5D_COMPACT:
		about.Compact = true
	case C.H5D_CHUNKED:
		about.Chunk = make([]int64, len(about.Shape))
		check(c, C.H5Pget_chunk(list, C.int(len(about.Chunk)), sizes(about.Chunk)))
		var options C.uint
		check(c, C.H5Pget_chunk_opts(list, &options))
		about.RawEdges = options&C.H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS != 0
	default:
		about.Unallocated = C.H5Dget_storage_size(dataset) == 0
	}
	for i := range C.H5Pget_nfilters(list) {
		about.Filters = append(about.Filters, c.describeFilter(list, C.uint(i)))
	}
}

// StoredBytes returns the size in the file of the chunk that starts at origin, or 0 if it
// was never written. It reads the chunk index as a transfer would, and no data.
func (d *Dataset) StoredBytes(origin []int64) (int64, error) {
	var size C.hsize_t
	err := d.do("read the chunk index", func(c *call) {
		check(c, C.H5Dget_chunk_storage_size(d.state.id, sizes(origin), &size))
	})
	if err != nil && neverWritten(err) {
		return 0, nil
	}
	return int64(size), err
}

// neverWritten recognises the library's failures for a chunk that the index lacks.
func neverWritten(err error) bool {
	return strings.Contains(err.Error(), "not allocated") || strings.Contains(err.Error(), "isn't defined")
}

// Describe returns the description of the dataset at name, with the parts that a listing leaves out.
func (f *File) Describe(name string) (Description, error) {
	dataset, err := f.OpenDataset(name, Cache{})
	if err != nil {
		return Description{}, err
	}
	defer dataset.Close() //nolint:errcheck // nothing was written
	return dataset.Describe()
}
