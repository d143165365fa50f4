package emit

import (
	"fmt"
	"math"
	"strings"

	"github.com/h5gauge/h5gauge/storage"
)

// This file has the edits for C and Fortran, each with HDF5's interface and with netCDF's.

// moveOutOfLoop returns an editor's keepOpen, for a language in which that only moves calls.
func moveOutOfLoop(opens, closes string) func(fix) edit {
	return func(f fix) edit {
		return editf("For %s, move %s before the loop, and %s after it.", f.file(), opens, closes)
	}
}

// onFewLines joins statements into lines that fit a report.
func onFewLines(statements []string, separator string) (lines []string) {
	for _, statement := range statements {
		last := len(lines) - 1
		if last >= 0 && len(lines[last])+len(separator)+len(statement) <= lineWidth {
			lines[last] += separator + statement
		} else {
			lines = append(lines, statement)
		}
	}
	return lines
}

// beforeCreation returns the edit that sets up HDF5's creation property list.
func (f fix) beforeCreation(statements []string) []edit {
	return []edit{editf("Add this just before %s is created with the property list `dcpl`:", f.dataset()).with(statements...)}
}

var cEditor = editor{
	layout:   func(f fix) []edit { return f.beforeCreation(f.cLayout()) },
	cache:    cCacheEdit,
	keepOpen: moveOutOfLoop("`H5Fopen` and `H5Dopen2`", "their closes"),
}

// cLayout returns the statements that turn the old layout in dcpl into the new one.
func (f fix) cLayout() (lines []string) {
	if f.changesChunk() {
		lines = []string{f.cChunk()}
	}
	if !f.changesFilters() {
		return lines
	}
	var filters []string
	if len(f.subject.Filters) > 0 {
		filters = []string{"H5Premove_filter(dcpl, H5Z_FILTER_ALL);"}
	}
	return append(lines, onFewLines(append(filters, spell(f.Filters, cFilters, cOtherFilter)...), " ")...)
}

func cCacheEdit(f fix) edit {
	return editf("Add this before %s is opened or created, and give that call `dapl`:", f.dataset()).with(
		"hid_t dapl = H5Pcreate(H5P_DATASET_ACCESS);",
		fmt.Sprintf("H5Pset_chunk_cache(dapl, %d, %d, H5D_CHUNK_CACHE_W0_DEFAULT);", f.CacheSlots, f.CacheBytes))
}

var fortranEditor = editor{
	layout:   func(f fix) []edit { return f.beforeCreation(f.fortranLayout()) },
	cache:    fortranCacheEdit,
	keepOpen: moveOutOfLoop("`h5fopen_f` and `h5dopen_f`", "their closes"),
}

var fortranFilters = map[int]string{
	storage.Gzip:       "call h5pset_deflate_f(dcpl, %d, status)",
	storage.Shuffle:    "call h5pset_shuffle_f(dcpl, status)",
	storage.Fletcher32: "call h5pset_fletcher32_f(dcpl, status)",
}

func fortranOtherFilter(filter storage.Filter) string {
	if filter.ID == storage.Szip {
		return fmt.Sprintf("call h5pset_szip_f(dcpl, %s, status)", spaced(filter.Params))
	}
	var values []int64
	for _, value := range filter.Params {
		values = append(values, int64(int32(value))) // Fortran has no unsigned integers
	}
	return fmt.Sprintf("call h5pset_filter_f(dcpl, %d, H5Z_FLAG_OPTIONAL_F, %d_size_t, [%s], status)",
		filter.ID, len(values), spaced(append(values, 0)))
}

// fortranExtents returns an array of HDF5's sizes, with the axes in Fortran's order.
func fortranExtents(extents []int64) string {
	var words []string
	for _, extent := range reversed(extents) {
		word := fmt.Sprint(extent)
		if extent > math.MaxInt32 {
			word += "_hsize_t"
		}
		words = append(words, word)
	}
	return "[integer(hsize_t) :: " + strings.Join(words, ", ") + "]"
}

// fortranLayout returns the statements that turn the old layout in dcpl into the new one.
func (f fix) fortranLayout() (lines []string) {
	switch {
	case f.Chunk == nil:
		lines = []string{"call h5pset_layout_f(dcpl, H5D_CONTIGUOUS_F, status)"}
	case f.changesChunk():
		lines = []string{fmt.Sprintf("call h5pset_chunk_f(dcpl, %d, %s, status)", len(f.Chunk), fortranExtents(f.Chunk))}
	}
	if !f.changesFilters() {
		return lines
	}
	if len(f.subject.Filters) > 0 {
		lines = append(lines, "call h5premove_filter_f(dcpl, H5Z_FILTER_ALL_F, status)")
	}
	return append(lines, onFewLines(spell(f.Filters, fortranFilters, fortranOtherFilter), "; ")...)
}

func fortranCacheEdit(f fix) edit {
	e := editf("Add this before %s is opened or created, and give that call `dapl_id=dapl`:", f.dataset())
	return e.with("call h5pcreate_f(H5P_DATASET_ACCESS_F, dapl, status)",
		fmt.Sprintf("call h5pset_chunk_cache_f(dapl, %d_size_t, %d_size_t, 0.75, status)", f.CacheSlots, f.CacheBytes))
}

// netCDFCalls holds the formats of the calls that define a variable's layout in one language.
type netCDFCalls struct {
	language            string
	chunked, contiguous string
	deflate, checksum   string
	chunk               func([]int64) string
}

var (
	netCDFInC = netCDFCalls{
		language:   "C",
		chunked:    "nc_def_var_chunking(ncid, varid, NC_CHUNKED, (size_t[]){%s});",
		contiguous: "nc_def_var_chunking(ncid, varid, NC_CONTIGUOUS, NULL);",
		deflate:    "nc_def_var_deflate(ncid, varid, %d, 1, %d);",
		checksum:   "nc_def_var_fletcher32(ncid, varid, 1);",
		chunk:      spaced[int64],
	}
	netCDFInFortran = netCDFCalls{
		language:   "Fortran",
		chunked:    "status = nf90_def_var_chunking(ncid, varid, NF90_CHUNKED, [%s])",
		contiguous: "status = nf90_def_var_chunking(ncid, varid, NF90_CONTIGUOUS, spread(1, 1, NF90_MAX_VAR_DIMS))",
		deflate:    "status = nf90_def_var_deflate(ncid, varid, %d, 1, %d)",
		checksum:   "status = nf90_def_var_fletcher32(ncid, varid, 1)",
		chunk:      func(chunk []int64) string { return spaced(reversed(chunk)) },
	}
)

// layout returns the calls for what the fix changes. It returns false for filters that they cannot say.
func (c netCDFCalls) layout(f fix) (lines []string, ok bool) {
	switch {
	case f.Chunk == nil:
		lines = []string{c.contiguous}
	case f.changesChunk():
		lines = []string{fmt.Sprintf(c.chunked, c.chunk(f.Chunk))}
	}
	if !f.changesFilters() {
		return lines, true
	}
	after := stagesOf(f.Filters)
	level, gzips := after.gzipLevel()
	switch {
	case gzips && after.shuffle:
		lines = append(lines, fmt.Sprintf(c.deflate, 1, level))
	case gzips:
		lines = append(lines, fmt.Sprintf(c.deflate, 0, level))
	case after.shuffle || len(after.compressors) > 0:
		return nil, false
	}
	if after.checksum {
		lines = append(lines, c.checksum)
	}
	return lines, true
}

// edits is an editor's layout. netCDF has no call that takes a filter off again.
func (c netCDFCalls) edits(f fix) []edit {
	lines, ok := c.layout(f)
	switch {
	case !ok:
		return f.cannotSet("netCDF's " + c.language + " interface")
	case !f.changesFilters() || len(f.subject.Filters) == 0:
		return []edit{editf("Add this at the end of the definition of %s:", f.dataset()).with(lines...)}
	case len(lines) == 0:
		return []edit{editf("Take the filters out of the definition of %s.", f.dataset())}
	}
	return []edit{editf("Take the filters out of the definition of %s, and add this at its end:", f.dataset()).with(lines...)}
}

var netCDFCEditor = editor{
	layout: netCDFInC.edits, cache: netCDFCCacheEdit, keepOpen: moveOutOfLoop("`nc_open`", "`nc_close`"),
}

func netCDFCCacheEdit(f fix) edit {
	return editf("Add this before %s is first read or written:", f.dataset()).
		with(fmt.Sprintf("nc_set_var_chunk_cache(ncid, varid, %d, %d, 0.75);", f.CacheBytes, f.CacheSlots))
}

var netCDFFortranEditor = editor{
	layout: netCDFInFortran.edits, cache: netCDFFortranCacheEdit, keepOpen: moveOutOfLoop("`nf90_open`", "`nf90_close`"),
	perFile: true,
}

// netCDFFortranCacheKeywords returns arguments of nf90_open and nf90_create, which take default integers.
func (f fix) netCDFFortranCacheKeywords() string {
	return fmt.Sprintf("cache_size=%d, cache_nelems=%d", min(f.CacheBytes, math.MaxInt32), f.CacheSlots)
}

func netCDFFortranCacheEdit(f fix) edit {
	return editf("Add `%s` to `nf90_open` or `nf90_create` for %s.", f.netCDFFortranCacheKeywords(), f.file())
}
