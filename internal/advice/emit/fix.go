package emit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/storage"
)

// A fix is a piece of advice with the dataset that it applies to.
type fix struct {
	*record.Candidate
	subject record.Subject
	writes  bool     // the workload writes to the dataset
	output  string   // the file that the advised command writes
	files   []string // the files that the program opens for the dataset, and for those like it

	engine    string // xarray's engine, if it is not the default
	setsCache bool   // a program that creates the dataset must ask for the cache
	appends   bool   // that program starts with an empty axis, and appends along it
	axis      int    // that axis
}

func newFix(rec *record.Record, c *record.Candidate) fix {
	explanation := rec.Explanation()
	f := fix{Candidate: c, subject: explanation.Subject}
	f.writes = slices.ContainsFunc(explanation.Patterns, func(p record.Pattern) bool { return p.Op != record.Read })
	f.output = OutputName(f.input())
	for _, use := range explanation.Uses {
		f.writes = f.writes || use.Writable
		f.files = append(f.files, cmp.Or(use.Opened, use.File))
	}
	slices.Sort(f.files)
	f.files = slices.Compact(f.files)
	return f
}

// OutputName returns the file, in the current folder, that the advised command writes.
func OutputName(input string) string {
	name := remote.Base(input)
	suffix := filepath.Ext(name)
	return strings.TrimSuffix(name, suffix) + ".rechunked" + suffix
}

// input returns the user's file, or a stand-in name if the dataset has none.
func (f fix) input() string { return cmp.Or(f.subject.File, "data.h5") }

// mode returns read or write, a form's two modes of opening a file, as the workload needs.
func (f fix) mode(read, write string) string {
	if f.writes {
		return write
	}
	return read
}

// spell returns the code for each filter in a form. The table has it for the built-in filters that the form knows,
// with a verb for gzip's level. The function other returns it for the rest.
func spell(filters storage.Pipeline, table map[int]string, other func(storage.Filter) string) (words []string) {
	for _, filter := range filters {
		format, ok := table[filter.ID]
		switch {
		case !ok:
			words = append(words, other(filter))
		case filter.ID == storage.Gzip:
			words = append(words, fmt.Sprintf(format, filter.Params[0]))
		default:
			words = append(words, format)
		}
	}
	return words
}

// szipCoding returns "ec" for entropy coding and "nn" for nearest neighbour.
func szipCoding(filter storage.Filter) string {
	const entropyCoding = 4 // H5_SZIP_EC_OPTION_MASK
	if filter.Params[0] == entropyCoding {
		return "ec"
	}
	return "nn"
}

// spaced joins values with a comma and a space.
func spaced[T int64 | uint32](values []T) string {
	return strings.ReplaceAll(units.List(values), ",", ", ")
}
