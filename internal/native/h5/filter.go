package h5

// #include "shim.h"
// herr_t h5g_register_filter(H5Z_filter_t id, const char *name, H5Z_func_t filter);
// herr_t h5g_register_stub(H5Z_filter_t id, hbool_t readable);
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/h5gauge/h5gauge/storage"
)

// ownFilters has, for each filter that this program gave to the library, the function that registers it again.
var ownFilters = map[int]func(){}

// registerFilter gives the library a filter as an H5Z_func_t. The caller has the library to itself.
func registerFilter(f storage.Filter, function unsafe.Pointer) {
	name := C.CString(f.Name()) // the library keeps it
	ownFilters[f.ID] = func() { C.h5g_register_filter(C.H5Z_filter_t(f.ID), name, C.H5Z_func_t(function)) }
	ownFilters[f.ID]()
}

// RegisterFallback gives the library a filter as an H5Z_func_t, unless it has a plugin for it. It reports whether it did.
func RegisterFallback(f storage.Filter, function unsafe.Pointer) bool {
	if _, encode := FilterAvailable(f.ID); encode {
		return false
	}
	return do("add a filter", func(*call) { registerFilter(f, function) }) == nil
}

// stubFilters are the identifiers of plugins that are replaced by stubs while datasets are created with the filter
// values that another dataset stores. A plugin would take those for creation values and rewrite them, and it may not be
// installed.
type stubFilters []int

// register replaces the plugins of a dataset by stubs. Indirect values are written through the library, which first
// reads a chunk that was allocated early, so their stubs must leave readable chunks.
func (s *stubFilters) register(c *call, l *Layout) {
	for _, f := range l.Pipeline {
		if f.ID < C.H5Z_FILTER_RESERVED {
			continue
		}
		check(c, C.h5g_register_stub(C.H5Z_filter_t(f.ID), C.hbool_t(l.Indirect)))
		if !slices.Contains(*s, f.ID) {
			*s = append(*s, f.ID)
		}
	}
}

// remove unregisters the stubs, so that the library loads the plugins again. No open dataset may have these filters.
func (s *stubFilters) remove(c *call) {
	for _, id := range *s {
		check(c, C.H5Zunregister(C.H5Z_filter_t(id)))
		if register := ownFilters[id]; register != nil {
			register()
		}
	}
	*s = nil
}

// FilterAvailable reports what the library, with its plugins, can do with a filter.
func FilterAvailable(id int) (decode, encode bool) {
	_ = do("look for a filter", func(*call) {
		filter := C.H5Z_filter_t(id)
		var config C.uint
		if C.H5Zfilter_avail(filter) <= 0 || C.H5Zget_filter_info(filter, &config) < 0 {
			return
		}
		decode = config&C.H5Z_FILTER_CONFIG_DECODE_ENABLED != 0
		encode = config&C.H5Z_FILTER_CONFIG_ENCODE_ENABLED != 0
	})
	return decode, encode
}

// CheckReadable returns an error, with the package to install, if data with these filters cannot be read.
func CheckReadable(filters []storage.Filter) error {
	for _, f := range filters {
		decode, encode := FilterAvailable(f.ID)
		if !decode {
			return fmt.Errorf("libhdf5 cannot read filter %s; %s", f.Name(), f.Remedy())
		}
		if !encode {
			continue
		}
		if err := checkCodec(f); err != nil {
			return err
		}
	}
	return nil
}

// CheckFilters returns the reason why d cannot be written with its filters.
func CheckFilters(d storage.Dataset) error {
	if err := d.CheckFilters(); err != nil {
		return err
	}
	for _, f := range d.Filters {
		if _, encode := FilterAvailable(f.ID); !encode {
			return fmt.Errorf("libhdf5 cannot write filter %s; %s", f.Name(), f.Remedy())
		}
		if err := checkCodec(f); err != nil {
			return err
		}
	}
	return nil
}

// checkCodec refuses a codec that the plugin was built without. Such a plugin stores chunks as they are, and bitshuffle
// even labels them as compressed. The test is whether the plugin shrinks a chunk of zeros.
func checkCodec(f storage.Filter) (err error) {
	if !f.ChoosesCodec() {
		return nil
	}
	file, err := InMemory(Access{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	shape := []int64{4096}
	probe := storage.Dataset{
		Name: "zeros", Shape: shape, Chunk: shape, Type: storage.Type{Class: storage.Uint, Size: 1},
		Filters: []storage.Filter{f},
	}
	d, err := file.CreateDataset(probe, Cache{}, FillIfSet)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	whole := storage.Selection{Start: []int64{0}, Stride: shape, Count: []int64{1}, Block: shape}
	if err := d.Transfer(&whole, make([]byte, probe.Bytes()), true); err != nil {
		return err
	}
	stored, err := d.StoredBytes([]int64{0})
	if err == nil && stored >= probe.Bytes() {
		return fmt.Errorf("the installed plugin lacks the codec of %s; name the folder of another build, "+
			"such as conda-forge's hdf5plugin, in HDF5_PLUGIN_PATH", storage.FormatFilters(probe.Filters))
	}
	return err
}

// addFilter appends a filter to a creation list, with its creation values. Stored values are never passed on, since
// they describe another dataset's chunk.
func (c *call) addFilter(list C.hid_t, f storage.Filter) {
	f, err := storage.CreationValues(f)
	if err != nil {
		c.refuse("%w", err)
		return
	}
	if f.ID == storage.Szip && len(f.Params) >= 2 {
		check(c, C.H5Pset_szip(list, C.uint(f.Params[0]), C.uint(f.Params[1])))
		return
	}
	// As in the library's own setters, a chunk that a filter cannot shrink is stored as it is.
	flags := C.uint(C.H5Z_FLAG_OPTIONAL)
	if f.ID == storage.Fletcher32 {
		flags = C.H5Z_FLAG_MANDATORY
	}
	params := (*C.uint)(unsafe.SliceData(f.Params))
	check(c, C.H5Pset_filter(list, C.H5Z_filter_t(f.ID), flags, C.size_t(len(f.Params)), params))
}

// describeFilter returns stage i of a pipeline. The library's four plain filters have their creation values.
func (c *call) describeFilter(list C.hid_t, i C.uint) storage.Filter {
	f := c.storedFilter(list, i)
	if f.ID <= storage.Szip {
		f, _ = storage.CreationValues(f) // on failure it stays as stored
	}
	return f
}

// filterParams is a buffer for the most values that the library returns. Calls run one at a time, so they share it.
var filterParams [256]uint32

// storedFilter returns stage i of a pipeline, with exactly the values that the file stores.
func (c *call) storedFilter(list C.hid_t, i C.uint) storage.Filter {
	params := filterParams[:]
	clear(params)
	count := C.size_t(len(params))
	id := check(c, C.H5Pget_filter2(list, i, nil, &count, (*C.uint)(&params[0]), 0, nil, nil))
	f := storage.Filter{ID: int(id), Stored: true}
	if count > 0 {
		f.Params = slices.Clone(params[:min(int(count), len(params))])
	}
	return f
}
