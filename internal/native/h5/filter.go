package h5

// #include "clone.h"
// herr_t h5g_register_lzf(H5Z_func_t filter);
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/h5gauge/h5gauge/internal/native/lzf"
	"github.com/h5gauge/h5gauge/storage"
)

// registerLZF leaves the filter to a plugin where liblzf is absent.
func registerLZF() {
	if filter := lzf.Filter(); filter != nil {
		C.h5g_register_lzf(C.H5Z_func_t(filter))
	}
}

// supplied registers again each filter that Supply was given.
var supplied = map[int]func(){storage.LZF: registerLZF}

// Supply gives the library a filter as an H5Z_func_t, unless it has a plugin for it. It reports whether it did.
func Supply(f storage.Filter, function unsafe.Pointer) bool {
	if _, encode := FilterAvailable(f.ID); encode {
		return false
	}
	name := C.CString(f.Name()) // the library keeps it
	register := func() { C.h5g_register_filter(C.H5Z_filter_t(f.ID), name, C.H5Z_func_t(function)) }
	err := do("add a filter", func(*call) {
		supplied[f.ID] = register
		register()
	})
	return err == nil
}

// standIns take the place of plugins while datasets are created with the values that another stores.
// A plugin would take those for creation values and rewrite them, and it may not be installed.
type standIns []int

// cover registers the stand-ins that a dataset needs. Values that are Indirect are written through the library,
// which first reads a chunk that was allocated early.
func (s *standIns) cover(c *call, l *Layout) {
	for _, f := range l.Pipeline {
		if f.ID < C.H5Z_FILTER_RESERVED {
			continue
		}
		check(c, C.h5g_register_stand_in(C.H5Z_filter_t(f.ID), C.hbool_t(l.Indirect)))
		if !slices.Contains(*s, f.ID) {
			*s = append(*s, f.ID)
		}
	}
}

// remove lets the library load the plugins again. No open dataset may have these filters.
func (s *standIns) remove(c *call) {
	for _, id := range *s {
		check(c, C.H5Zunregister(C.H5Z_filter_t(id)))
		if register := supplied[id]; register != nil {
			register()
		}
	}
	*s = nil
}

// FilterAvailable reports what the library, with its plugins, can do with a filter.
func FilterAvailable(id int) (decode, encode bool) {
	_ = do("look for a filter", func(*call) {
		filter := C.H5Z_filter_t(id)
		if C.H5Zfilter_avail(filter) <= 0 {
			return
		}
		var config C.uint
		if C.H5Zget_filter_info(filter, &config) < 0 {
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

// checkCodec refuses a codec that the plugin was built without. Such a plugin stores chunks as they are,
// and bitshuffle even labels them as compressed. So it is given a chunk of zeros to shrink.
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

// addFilter never passes stored values on: they describe another dataset's chunk.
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

// filterParams is room for the most values that the library hands out. Calls run one at a time, so they share it.
var filterParams [256]uint32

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
