package emit

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// A fix is a piece of advice with what it applies to.
type fix struct {
	*record.Candidate
	record.Subject
	chunk      []int64
	filters    storage.Pipeline // with their creation values
	oldFilters storage.Pipeline
	unusable   error // why the filters cannot be written
	writes     bool  // the workload does
	output     string
}

func newFix(rec *record.Record, c *record.Candidate) fix {
	explanation := rec.Explanation()
	f := fix{Candidate: c, Subject: explanation.Subject, chunk: c.Chunk}
	f.writes = slices.ContainsFunc(explanation.Patterns, func(p record.Pattern) bool { return p.Op != record.Read })
	f.oldFilters = f.Subject.Filters
	f.filters = slices.Clone(c.Filters)
	f.unusable = c.Filters.Validate()
	f.output = OutputName(f.input())
	return f
}

// OutputName returns the file, in the current folder, that the advised command writes.
func OutputName(input string) string {
	suffix := filepath.Ext(input)
	return strings.TrimSuffix(filepath.Base(input), suffix) + ".rechunked" + suffix
}

func (f fix) input() string {
	if f.File == "" {
		return "data.h5"
	}
	return f.File
}

// mode returns how a form says to open the file for the workload.
func (f fix) mode(read, write string) string {
	if f.writes {
		return write
	}
	return read
}

// cache returns the cache's bytes and slots.
func (f fix) cache() (bytes, slots int64) { return f.Candidate.CacheBytes, f.Candidate.CacheSlots }

// spell returns what each filter is called in a form. The table has a format for the
// built-in filters that it knows; other gives that of any other.
func (f fix) spell(table map[int]string, other func(storage.Filter) string) (words []string) {
	for _, filter := range f.filters {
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

func spaced[T int64 | uint32](values []T) string {
	return strings.ReplaceAll(units.List(values), ",", ", ")
}
