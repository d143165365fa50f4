package emit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/h5gauge/h5gauge/storage"
)

// pythonString returns text as a Python literal, of bytes if it is not UTF-8. Go's escapes are a subset of Python's.
func pythonString(text string) string {
	if !utf8.ValidString(text) {
		return "b" + cString(text)
	}
	return strconv.Quote(text)
}

func tuple[T int64 | uint32](values []T) string {
	if len(values) == 1 {
		return "(" + spaced(values) + ",)"
	}
	return "(" + spaced(values) + ")"
}

// isPlugin reports whether h5py has a filter only with a plugin.
func isPlugin(filter storage.Filter) bool {
	return filter.ID > storage.ScaleOffset && filter.ID != storage.LZF
}

// h5pyImport returns the import of modules, and of hdf5plugin if a filter needs a plugin and that package is there.
func (f fix) h5pyImport(modules string) string {
	code := "import " + modules + "\n"
	if slices.ContainsFunc(slices.Concat(f.subject.Filters, f.Filters), isPlugin) {
		code += "try:\n    import hdf5plugin\nexcept ImportError:\n    pass  # libhdf5 looks for the plugin itself\n"
	}
	return code
}

func h5pyOpen(f fix, file string) string {
	return f.h5pyImport("h5py") + fmt.Sprintf(`file = h5py.File(%s, %q, rdcc_nbytes=%d, rdcc_nslots=%d)
data = file[%s]
`, pythonString(file), f.mode("r", "r+"), f.CacheBytes, f.CacheSlots, pythonString(f.subject.Name))
}

var h5pyKeywords = map[int]string{
	storage.Gzip:       `compression="gzip", compression_opts=%d`,
	storage.Shuffle:    "shuffle=True",
	storage.Fletcher32: "fletcher32=True",
	storage.LZF:        `compression="lzf"`,
}

func h5pyOtherKeyword(filter storage.Filter) string {
	if filter.ID == storage.Szip {
		return fmt.Sprintf(`compression="szip", compression_opts=(%q, %d)`, szipCoding(filter), filter.Params[1])
	}
	return fmt.Sprintf("compression=%d, compression_opts=%s", filter.ID, tuple(filter.Params))
}

// fitsKeywords reports whether create_dataset's keywords can say the pipeline. They give at most
// shuffle, one compressor and fletcher32, in that order.
func (f fix) fitsKeywords() bool {
	last := 0
	for _, filter := range f.Filters {
		place := 2
		switch filter.ID {
		case storage.Nbit, storage.ScaleOffset:
			return false
		case storage.Shuffle:
			place = 1
		case storage.Fletcher32:
			place = 3
		}
		if place <= last {
			return false
		}
		last = place
	}
	return true
}

var h5pySetters = map[int]string{
	storage.Gzip:       "dcpl.set_deflate(%d)\n",
	storage.Shuffle:    "dcpl.set_shuffle()\n",
	storage.Fletcher32: "dcpl.set_fletcher32()\n",
}

func h5pyOtherSetter(filter storage.Filter) string {
	if filter.ID == storage.Szip {
		return fmt.Sprintf("dcpl.set_szip(%s)\n", spaced(filter.Params))
	}
	return fmt.Sprintf("assert h5py.h5z.filter_avail(%[1]d)\ndcpl.set_filter(%[1]d, h5py.h5z.FLAG_OPTIONAL, %[2]s)\n",
		filter.ID, tuple(filter.Params))
}

// h5pyLayout returns arguments of create_dataset, and lines that put the rest in the property list dcpl.
func (f fix) h5pyLayout() (arguments, setters string) {
	if f.Chunk == nil {
		return "chunks=None", ""
	}
	words := []string{"chunks=" + tuple(f.Chunk)}
	if !f.fitsKeywords() {
		return words[0], strings.Join(spell(f.Filters, h5pySetters, h5pyOtherSetter), "")
	}
	return strings.Join(append(words, spell(f.Filters, h5pyKeywords, h5pyOtherKeyword)...), ", "), ""
}

// h5pyArguments returns the layout's arguments of create_dataset, and the lines that must come before that call.
func (f fix) h5pyArguments() (arguments, before string) {
	arguments, setters := f.h5pyLayout()
	if setters == "" {
		return arguments, ""
	}
	return arguments + ", dcpl=dcpl", "dcpl = h5py.h5p.create(h5py.h5p.DATASET_CREATE)\n" + setters
}

func h5pyCreate(f fix) layoutCode {
	arguments, before := f.h5pyArguments()
	return layoutCode{onlyTheLayout, f.h5pyImport("h5py") + before + "layout = dict(" + arguments + ")\n" +
		"# Use it as group.create_dataset(name, shape, dtype, **layout)\n"}
}
