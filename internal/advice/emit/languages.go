package emit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/h5gauge/h5gauge/storage"
)

// cString returns text as a C literal. It uses octal escapes, which end after three digits, and escapes ? against
// trigraphs.
func cString(text string) string {
	var literal strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || strings.ContainsRune(`"\?`, rune(b)) {
			fmt.Fprintf(&literal, `\%03o`, b)
		} else {
			literal.WriteByte(b)
		}
	}
	return `"` + literal.String() + `"`
}

// Each language has a function that returns the source to open the file with a cache, and one that returns the source
// to create the dataset.
func cOpen(f fix, file string) string {
	prefix := ""
	if file == f.output {
		prefix = "new_"
	}
	return fmt.Sprintf(`hid_t %[1]sdapl = H5Pcreate(H5P_DATASET_ACCESS);
H5Pset_chunk_cache(%[1]sdapl, %[2]d, %[3]d, H5D_CHUNK_CACHE_W0_DEFAULT);
hid_t %[1]sfile = H5Fopen(%[4]s, %[6]s, H5P_DEFAULT);
hid_t %[1]sdata = H5Dopen2(%[1]sfile, %[5]s, %[1]sdapl);
`, prefix, f.CacheSlots, f.CacheBytes, cString(file), cString(f.subject.Name), f.mode("H5F_ACC_RDONLY", "H5F_ACC_RDWR"))
}

var cFilters = map[int]string{
	storage.Gzip:       "H5Pset_deflate(dcpl, %d);",
	storage.Shuffle:    "H5Pset_shuffle(dcpl);",
	storage.Fletcher32: "H5Pset_fletcher32(dcpl);",
}

func cOtherFilter(filter storage.Filter) string {
	if filter.ID == storage.Szip {
		return fmt.Sprintf("H5Pset_szip(dcpl, %s);", spaced(filter.Params))
	}
	values := append(slices.Clone(filter.Params), 0) // C has no empty arrays
	return fmt.Sprintf("H5Pset_filter(dcpl, %d, H5Z_FLAG_OPTIONAL, %d, (unsigned[]){%s});",
		filter.ID, len(filter.Params), spaced(values))
}

// cChunk returns the call that gives dcpl the fix's chunk, or none.
func (f fix) cChunk() string {
	if f.Chunk == nil {
		return "H5Pset_layout(dcpl, H5D_CONTIGUOUS);"
	}
	return fmt.Sprintf("H5Pset_chunk(dcpl, %d, (hsize_t[]){%s});", len(f.Chunk), spaced(f.Chunk))
}

func cCreate(f fix) layoutCode {
	lines := []string{"hid_t dcpl = H5Pcreate(H5P_DATASET_CREATE); // for H5Dcreate2", f.cChunk()}
	lines = append(lines, spell(f.Filters, cFilters, cOtherFilter)...)
	return layoutCode{onlyTheLayout, strings.Join(lines, "\n") + "\n"}
}

// reversed gives extents as column-major languages see them.
func reversed(extents []int64) []int64 {
	extents = slices.Clone(extents)
	slices.Reverse(extents)
	return extents
}

func juliaString(text string) string { return strings.ReplaceAll(strconv.Quote(text), "$", `\$`) }

func juliaOpen(f fix, file string) string {
	return fmt.Sprintf(`using HDF5
file = h5open(%s, %q)
data = open_dataset(file, %s; chunk_cache=(%d, %d, 0.75))
`, juliaString(file), f.mode("r", "r+"), juliaString(f.subject.Name), f.CacheSlots, f.CacheBytes)
}

var juliaFilters = map[int]string{
	storage.Gzip:       "Filters.Deflate(%d)",
	storage.Shuffle:    "Filters.Shuffle()",
	storage.Fletcher32: "Filters.Fletcher32()",
}

func juliaOtherFilter(filter storage.Filter) string {
	if filter.ID == storage.Szip {
		return fmt.Sprintf("Filters.Szip(:%s, %d)", szipCoding(filter), filter.Params[1])
	}
	return fmt.Sprintf("Filters.ExternalFilter(%d, 1, Cuint[%s])", filter.ID, spaced(filter.Params))
}

func juliaCreate(f fix) layoutCode {
	layout := "layout=:contiguous"
	if f.Chunk != nil {
		layout = "chunk=" + tuple(reversed(f.Chunk))
	}
	if filters := spell(f.Filters, juliaFilters, juliaOtherFilter); len(filters) > 0 {
		layout += ", filters=[" + strings.Join(filters, ", ") + "]"
	}
	space := tuple(reversed(f.firstShape()))
	if f.subject.Extendable {
		space = fmt.Sprintf("(%s, %s)", space, tupleOf(f.reversedLimits("-1")))
	}
	return layoutCode{onlyTheLayout, fmt.Sprintf(`# Julia lists the axes in reverse. T is your element type.
using HDF5, HDF5.Filters
create_new(file, T) = create_dataset(file, %s, T, %s;
    %s)
`, juliaString(f.subject.Name), space, layout)}
}

// rString returns text as an R literal. It uses octal escapes where Go would write \x, which R refuses beside \u.
func rString(text string) string {
	if !utf8.ValidString(text) || strings.Contains(strconv.Quote(text), `\x`) {
		return cString(text)
	}
	return strconv.Quote(text)
}

// rCache returns the call that puts the fix's cache in dapl.
func (f fix) rCache() string {
	bytes := min(f.CacheBytes, math.MaxInt32) // rhdf5 takes an integer
	return fmt.Sprintf("H5Pset_chunk_cache(dapl, %d, %d, 0.75)", f.CacheSlots, bytes)
}

func rOpen(f fix, file string) string {
	return fmt.Sprintf(`library(rhdf5)
dapl <- H5Pcreate("H5P_DATASET_ACCESS")
%s
file <- H5Fopen(%s, %q)
data <- H5Dopen(file, %s, dapl)
`, f.rCache(), rString(file), f.mode("H5F_ACC_RDONLY", "H5F_ACC_RDWR"), rString(f.subject.Name))
}

var rFilters = map[int]string{
	storage.Gzip:    "H5Pset_deflate(dcpl, %d)",
	storage.Shuffle: "H5Pset_shuffle(dcpl)",
	storage.Nbit:    "H5Pset_nbit(dcpl)",
}

// rOtherFilter returns "" for a filter that rhdf5 2.42 cannot set.
func (f fix) rOtherFilter(filter storage.Filter) string {
	size := f.subject.Dataset().Type.Size
	sized := slices.Contains([]int64{1, 2, 4, 8}, size)
	element := fmt.Sprintf(`H5Tcopy("H5T_STD_U%dLE")`, 8*size) // The filters use only the type's size.
	switch p := filter.Params; {
	case filter.ID == storage.Szip:
		return fmt.Sprintf("H5Pset_szip(dcpl, %s)", spaced(p))
	case filter.ID == storage.Bzip2 && len(p) == 1:
		return fmt.Sprintf("H5Pset_bzip2(dcpl, %d)", p[0])
	case filter.ID == storage.LZF && sized:
		return fmt.Sprintf("H5Pset_lzf(dcpl, %s)", element)
	case filter.ID == storage.Blosc && sized && len(p) == 7 && p[5] <= 1: // rhdf5 has no bit shuffle, and counts the codecs from 1.
		return fmt.Sprintf("H5Pset_blosc(dcpl, %s, method = %d, level = %d, shuffle = %d)", element, p[6]+1, p[4], p[5])
	}
	return ""
}

func rCreate(f fix) layoutCode {
	filters := spell(f.Filters, rFilters, f.rOtherFilter)
	if i := slices.Index(filters, ""); i >= 0 {
		return refuse("rhdf5 2.42 cannot set filter %s; use --emit h5py or rechunk.",
			f.Filters[i:i+1])
	}
	lines := []string{
		"# R lists the axes in reverse. Pass dcpl to H5Dcreate.",
		"library(rhdf5)",
		`dcpl <- H5Pcreate("H5P_DATASET_CREATE")`,
	}
	if f.Chunk != nil {
		lines = append(lines, fmt.Sprintf("H5Pset_chunk(dcpl, c(%s))", spaced(reversed(f.Chunk))))
	}
	return layoutCode{onlyTheLayout, strings.Join(append(lines, filters...), "\n") + "\n"}
}
