package emit

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/h5gauge/h5gauge/storage"
)

// netCDFFile returns the arguments that name a file. netCDF4 takes no bytes for a name, but any bytes can be given
// as Latin-1.
func netCDFFile(file string) (name, encoding string) {
	if utf8.ValidString(file) {
		return pythonString(file), ""
	}
	return cString(file), `, encoding="latin-1"`
}

// notUTF8 returns the sentence for a library that cannot open a name with such bytes.
func notUTF8(library string) string {
	return library + " cannot open a name that is not UTF-8; use --emit h5py."
}

func netCDFOpen(f fix, file string) string {
	if !utf8.ValidString(f.subject.Name) {
		return "# " + notUTF8("netCDF4") + "\n"
	}
	name, encoding := netCDFFile(file)
	return f.netCDFRemark() + fmt.Sprintf(`import netCDF4
file = netCDF4.Dataset(%s, %q%s)
data = file[%s]
size, slots, _ = data.get_var_chunk_cache()
data.set_var_chunk_cache(size=%s, nelems=max(slots, %d))
`, name, f.mode("r", "a"), encoding, pythonString(f.subject.Name), atLeast(f.CacheBytes), f.CacheSlots)
}

// netCDFRemark returns a comment for advice that was measured against HDF5's cache, and otherwise "".
func (f fix) netCDFRemark() string {
	if f.subject.Library == netCDF {
		return ""
	}
	return "# netCDF's default cache is larger than HDF5's. Where it is large enough, you have this gain already.\n"
}

// atLeast returns an expression for the cache's size that never lowers netCDF's own, unless the advice is to have
// none.
func atLeast(bytes int64) string {
	if bytes == 0 {
		return "0"
	}
	return fmt.Sprintf("max(size, %d)", bytes)
}

var netCDFFilters = map[int]string{
	storage.Gzip:       "zlib=True, complevel=%d",
	storage.Shuffle:    "shuffle=True",
	storage.Fletcher32: "fletcher32=True",
}

var netCDFBloscCodecs = map[uint32]string{0: "lz", 1: "lz4", 2: "lz4hc", 4: "zlib", 5: "zstd"}

// netCDFOtherFilter returns "" for a filter that netCDF4 cannot set.
func netCDFOtherFilter(filter storage.Filter) string {
	switch p := filter.Params; {
	case filter.ID == storage.Szip:
		return fmt.Sprintf(`compression="szip", szip_coding=%q, szip_pixels_per_block=%d`, szipCoding(filter), p[1])
	case (filter.ID == storage.Zstd || filter.ID == storage.Bzip2) && len(p) == 1:
		return fmt.Sprintf("compression=%q, complevel=%d", filter.Name(), int32(p[0]))
	case filter.ID == storage.Blosc && len(p) == 7 && netCDFBloscCodecs[p[6]] != "":
		return fmt.Sprintf(`compression="blosc_%s", complevel=%d, blosc_shuffle=%d`, netCDFBloscCodecs[p[6]], p[4], p[5])
	}
	return ""
}

// netCDFLayout returns the arguments of createVariable, which are also xarray's encoding. It returns ""
// for filters that they cannot say: they take one compressor, and shuffle only before gzip.
func (f fix) netCDFLayout() string {
	if f.Chunk == nil {
		return "contiguous=True, zlib=False, shuffle=False"
	}
	arguments := spell(f.Filters, netCDFFilters, netCDFOtherFilter)
	compressors := slices.DeleteFunc(slices.Clone(f.Filters), func(filter storage.Filter) bool {
		return filter.ID == storage.Shuffle || filter.ID == storage.Fletcher32
	})
	shuffles := slices.Contains(arguments, "shuffle=True")
	gzips := len(compressors) == 1 && compressors[0].ID == storage.Gzip
	if slices.Contains(arguments, "") || len(compressors) > 1 || shuffles && !gzips {
		return ""
	}
	if !shuffles { // it is on by default
		arguments = append(arguments, "shuffle=False")
	}
	return fmt.Sprintf("chunksizes=%s, %s", tuple(f.Chunk), strings.Join(arguments, ", "))
}

// netCDFWriter returns the layout, with the call that takes it.
func (f fix) netCDFWriter(call string) layoutCode {
	layout := f.netCDFLayout()
	if layout == "" {
		return refuse("netCDF4 cannot set the filters %s; use --emit rechunk.", f.Filters)
	}
	return layoutCode{onlyTheLayout, "layout = dict(" + layout + ")\n# Use it as " + call + "\n"}
}

func netCDFCreate(f fix) layoutCode {
	return f.netCDFWriter("group.createVariable(name, type, dimensions, **layout)")
}

// xarrayGroup returns the argument that names the dataset's group, if it is not the root.
func (f fix) xarrayGroup() string {
	if group := path.Dir(path.Join("/", f.subject.Name)); group != "/" {
		return ", group=" + pythonString(group)
	}
	return ""
}

func xarrayOpen(f fix, file string) string {
	if !utf8.ValidString(file) || !utf8.ValidString(f.subject.Name) {
		return "# " + notUTF8("xarray") + "\n"
	}
	return f.netCDFRemark() + fmt.Sprintf(`import netCDF4, xarray
size, slots, _ = netCDF4.get_chunk_cache()
netCDF4.set_chunk_cache(size=%s, nelems=max(slots, %d))
data = xarray.open_dataset(%s%s, engine="netcdf4")[%s]
`, atLeast(f.CacheBytes), f.CacheSlots, pythonString(file), f.xarrayGroup(), pythonString(path.Base(f.subject.Name)))
}

func xarrayCreate(f fix) layoutCode {
	return f.netCDFWriter(`dataset.to_netcdf(path, engine="netcdf4", encoding={name: layout})`)
}
