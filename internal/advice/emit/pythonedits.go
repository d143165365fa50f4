package emit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// shortTuple returns a tuple without spaces, which keeps a sentence on one line.
func shortTuple(values []int64) string { return strings.ReplaceAll(tuple(values), " ", "") }

// flag returns a keyword argument that is True or False.
func flag(name string, value bool) string {
	if value {
		return name + "=True"
	}
	return name + "=False"
}

// beforeTheLoop returns the edit that opens the dataset once.
func (f fix) beforeTheLoop(statements ...string) edit {
	return editf("Open %s once, before the loop, and use this for %s inside it:", f.file(), f.dataset()).with(statements...)
}

var h5pyEditor = editor{layout: h5pyLayoutEdits, cache: h5pyCacheEdit, keepOpen: h5pyKeepOpen, perFile: true}

func h5pyLayoutEdits(f fix) []edit {
	var keywords []string
	switch {
	case f.Chunk == nil:
		keywords = []string{"chunks=None"}
	case f.changesChunk():
		keywords = []string{"chunks=" + shortTuple(f.Chunk)}
	}
	if !f.changesFilters() {
		return []edit{f.keywordEdit(keywords)}
	}
	if !f.fitsKeywords() {
		arguments, before := f.h5pyArguments()
		e := editf("Give `%s` in place of the chunk and the filters of %s, after this:", arguments, f.dataset())
		return []edit{e.with(strings.TrimSpace(before))}
	}
	edits := []edit{f.keywordEdit(append(keywords, f.h5pyFilterChanges()...))}
	if slices.ContainsFunc(f.Filters, isPlugin) {
		edits = append(edits, editf("That filter needs its plugin, such as `import hdf5plugin` gives, in every reader too."))
	}
	return edits
}

// h5pyFilterChanges returns the keywords of create_dataset that turn the old filters into the new ones.
func (f fix) h5pyFilterChanges() (keywords []string) {
	before, after := stagesOf(f.subject.Filters), stagesOf(f.Filters)
	if !before.compressors.Equal(after.compressors) {
		keywords = spell(after.compressors, h5pyKeywords, h5pyOtherKeyword)
		if len(keywords) == 0 {
			keywords = []string{"compression=None"}
		}
		if len(before.compressors) > 0 && !strings.Contains(keywords[0], "compression_opts") {
			keywords = append(keywords, "compression_opts=None")
		}
	}
	if slices.ContainsFunc(before.compressors, func(old storage.Filter) bool { return old.ID == storage.ScaleOffset }) {
		keywords = append(keywords, "scaleoffset=None")
	}
	if before.shuffle != after.shuffle {
		keywords = append(keywords, flag("shuffle", after.shuffle))
	}
	if before.checksum != after.checksum {
		keywords = append(keywords, flag("fletcher32", after.checksum))
	}
	return keywords
}

func (f fix) h5pyCacheKeywords() string {
	return fmt.Sprintf("rdcc_nbytes=%d, rdcc_nslots=%d", f.CacheBytes, f.CacheSlots)
}

func h5pyCacheEdit(f fix) edit {
	return editf("Add `%s` where `h5py.File` opens %s.", f.h5pyCacheKeywords(), f.file())
}

func h5pyKeepOpen(f fix) edit {
	return f.beforeTheLoop(fmt.Sprintf("data = h5py.File(path, %q)[%s]", f.mode("r", "r+"), pythonString(f.subject.Name)))
}

var netCDF4Editor = editor{layout: netCDF4LayoutEdits, cache: netCDF4CacheEdit, keepOpen: netCDF4KeepOpen}

// netCDFChanges returns the arguments of createVariable, and of xarray's encoding, that turn the old layout into the
// new one. It returns false for filters that they cannot say.
func (f fix) netCDFChanges() (keywords []string, ok bool) {
	switch {
	case f.Chunk == nil:
		keywords = []string{"contiguous=True", "chunksizes=None"}
	case f.changesChunk():
		keywords = []string{"chunksizes=" + shortTuple(f.Chunk)}
	}
	if f.Chunk != nil && f.subject.Chunk == nil {
		keywords = append(keywords, "contiguous=False")
	}
	if !f.changesFilters() {
		return keywords, true
	}
	if f.netCDFLayout() == "" {
		return nil, false
	}
	before, after := stagesOf(f.subject.Filters), stagesOf(f.Filters)
	keywords = append(keywords, netCDFCompressorChanges(before, after)...)
	_, gzipped := before.gzipLevel()
	_, gzips := after.gzipLevel()
	if before.shuffle != after.shuffle || gzips && !gzipped { // with gzip, shuffle is on by default
		keywords = append(keywords, flag("shuffle", after.shuffle))
	}
	if before.checksum != after.checksum {
		keywords = append(keywords, flag("fletcher32", after.checksum))
	}
	return keywords, true
}

func netCDFCompressorChanges(before, after stages) []string {
	_, gzipped := before.gzipLevel()
	level, gzips := after.gzipLevel()
	complevel := fmt.Sprintf("complevel=%d", level)
	switch {
	case before.compressors.Equal(after.compressors):
		return nil
	case len(after.compressors) == 0: // a level of 0 also switches off what compression= asks for
		return []string{"zlib=False", "complevel=0"}
	case !gzips:
		return []string{netCDFOtherFilter(after.compressors[0])}
	case gzipped:
		return []string{complevel}
	case len(before.compressors) == 0:
		return []string{"zlib=True", complevel}
	}
	return []string{`compression="zlib"`, complevel}
}

func netCDF4LayoutEdits(f fix) []edit {
	keywords, ok := f.netCDFChanges()
	if !ok {
		return f.cannotSet("netCDF4")
	}
	return []edit{f.keywordEdit(keywords)}
}

// variable returns the dataset's path as netCDF4 takes it.
func (f fix) variable() string { return pythonString(strings.TrimPrefix(f.subject.Name, "/")) }

// aboutNelems ends a line of Python that sets netCDF's cache.
const aboutNelems = "  # nelems: entries in its index"

func netCDF4CacheEdit(f fix) edit {
	return editf("Add this before %s is first read or written, where `file` is its `Dataset`:", f.dataset()).
		with(fmt.Sprintf("file[%s].set_var_chunk_cache(size=%d, nelems=%d)"+aboutNelems, f.variable(), f.CacheBytes, f.CacheSlots))
}

func netCDF4KeepOpen(f fix) edit {
	return f.beforeTheLoop(fmt.Sprintf("file = netCDF4.Dataset(path, %q)", f.mode("r", "a")), "data = file["+f.variable()+"]")
}

var xarrayEditor = editor{layout: xarrayLayoutEdits, cache: xarrayCacheEdit, keepOpen: xarrayKeepOpen, perFile: true}

// h5netcdf is the engine with which xarray goes through h5py.
const h5netcdf = "h5netcdf"

// engineOf returns xarray's engine for a traced interface, or "" for its default.
func engineOf(traced string) string {
	if traced == record.InterfaceXarrayOnH5py {
		return h5netcdf
	}
	return ""
}

// xarrayLayoutEdits updates the variable's own encoding. One that is given to to_netcdf would replace it, and with it
// the packing and the fill value. xarray drops a chunk from it if original_shape is another shape.
func xarrayLayoutEdits(f fix) []edit {
	keywords, ok := f.netCDFChanges()
	if !ok {
		return f.cannotSet("xarray")
	}
	variable := "ds[" + pythonString(path.Base(f.subject.Name)) + "]"
	if f.Chunk != nil && f.changesChunk() {
		keywords = append(keywords, "original_shape="+variable+".shape")
	}
	e := editf("Add this before `ds.to_netcdf`, and move into it any `encoding` given there for %s:", f.dataset())
	return []edit{e.with(wrappedCall(variable+".encoding.update", keywords))}
}

// wrappedCall returns a Python call, with its arguments on a line of their own if one line would be too long.
func wrappedCall(function string, arguments []string) string {
	list := strings.Join(arguments, ", ")
	if len(function)+len(list)+len("()") <= lineWidth {
		return function + "(" + list + ")"
	}
	half := (len(arguments) + 1) / 2
	return function + "(" + strings.Join(arguments[:half], ", ") + ",\n    " + strings.Join(arguments[half:], ", ") + ")"
}

// lineWidth is the width of a report.
const lineWidth = 100

func xarrayCacheEdit(f fix) edit {
	if f.engine == h5netcdf {
		return editf("Add `driver_kwds=dict(%s)` where xarray opens %s.", f.h5pyCacheKeywords(), f.file())
	}
	return editf("Add this before xarray opens %s:", f.file()).
		with("import netCDF4", fmt.Sprintf("netCDF4.set_chunk_cache(size=%d, nelems=%d)"+aboutNelems, f.CacheBytes, f.CacheSlots))
}

func xarrayKeepOpen(f fix) edit {
	arguments := f.xarrayGroup()
	if f.engine != "" {
		arguments += ", engine=" + pythonString(f.engine)
	}
	name := pythonString(path.Base(f.subject.Name))
	return f.beforeTheLoop(fmt.Sprintf("data = xarray.open_dataset(path%s)[%s]", arguments, name))
}
