package page

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A measured is one phase of a case, with its ratio to POSIX if it has one.
type measured struct {
	*record.Case
	phase  *record.Phase
	versus *record.Contrast
}

// A level is the value of a dimension in one measurement. The zero level means that the dimension does not apply.
type level struct {
	size  float64 // its place on an axis, or 0 if it has none
	label string
}

func compareLevels(a, b level) int { return cmp.Compare(a.size, b.size) }

// A dimension is a way in which measurements of one back end can differ.
type dimension struct {
	title   string
	inBytes bool
	of      func(measured) level
}

// levels returns the dimension's distinct values, in ascending order of size.
func (d dimension) levels(all []measured) (levels []level) {
	for _, m := range all {
		if l := d.of(m); l.label != "" && !slices.Contains(levels, l) {
			levels = append(levels, l)
		}
	}
	slices.SortStableFunc(levels, compareLevels)
	return levels
}

// follows reports whether, within each back end, the dimension is settled by the others.
func (d dimension) follows(others []dimension, all []measured) bool {
	seen := map[string]level{}
	for _, m := range all {
		key := m.Backend + describe(others, m)
		if earlier, ok := seen[key]; ok && earlier != d.of(m) {
			return false
		}
		seen[key] = d.of(m)
	}
	return true
}

// describe names a measurement's levels in some dimensions.
func describe(dimensions []dimension, m measured) string {
	var parts []string
	for _, d := range dimensions {
		if label := d.of(m).label; label != "" {
			parts = append(parts, strings.TrimSuffix(d.title, " size")+" "+label)
		}
	}
	return strings.Join(parts, ", ")
}

func sizeLabel(bytes int64) string { return strings.Replace(units.Bytes(bytes), ".0 ", " ", 1) }

// boxDimension is the size of a box, such as a chunk. Where two shapes have one size, all are named by their shapes.
func boxDimension(title string, all []measured, box func(measured) (bytes int64, shape string)) dimension {
	shapes := map[int64]string{}
	ambiguous := false
	for _, m := range all {
		bytes, shape := box(m)
		earlier, ok := shapes[bytes]
		ambiguous = ambiguous || ok && earlier != shape
		shapes[bytes] = shape
	}
	return dimension{title, true, func(m measured) level {
		bytes, shape := box(m)
		if ambiguous || bytes == 0 {
			return level{float64(bytes), shape}
		}
		return level{float64(bytes), sizeLabel(bytes)}
	}}
}

// varied returns the dimensions in which the measurements differ, from the one that best suits a horizontal axis. It
// leaves out one that only follows those before it, as the write's pattern follows the read's in a sweep of both.
func varied(rec *record.Record, all []measured) (found []dimension) {
	counted := func(n int) level { return level{float64(n), strconv.Itoa(n)} }
	candidates := []dimension{
		{record.ByWorkers, false, func(m measured) level { return counted(m.Workers) }},
		boxDimension(record.ByTransfer, all, func(m measured) (int64, string) { return m.phase.BoxBytes, m.phase.Pattern }),
		boxDimension(record.ByChunk, all, func(m measured) (int64, string) {
			return m.ChunkBytes(), strings.TrimPrefix(m.ChunkInWords(), "chunk ")
		}),
		boxDimension("write size", all, func(m measured) (int64, string) { return m.Phases[0].BoxBytes, m.Phases[0].Pattern }),
	}
	for _, name := range rec.SettingNames() {
		isCount := name == "chunk-slots" || name == "aggregators" || strings.HasPrefix(name, "hint ")
		candidates = append(candidates, dimension{name, !isCount, func(m measured) level {
			if size := m.SettingNumber(name); size > 0 {
				return level{size, m.Settings[name]}
			}
			return level{label: cmp.Or(m.Settings[name], "none")}
		}})
	}
	candidates = append(candidates,
		dimension{"depth", false, func(m measured) level { return counted(m.Depth) }},
		dimension{"filter", false, func(m measured) level { return level{label: cmp.Or(m.Filters.String(), "none")} }},
		dimension{"folder", false, func(m measured) level { return level{label: m.Dir} }},
		dimension{"configuration", false, func(m measured) level { return level{label: m.Label} }})
	for _, d := range candidates {
		if !d.follows(found, all) {
			found = append(found, d)
		}
	}
	if len(found) > 1 && found[0].title == record.ByWorkers { // It came first since a worker's block follows it.
		found = append(found[1:], found[0])
	}
	return found
}

// groupBy splits measurements by a key, in the order in which the keys first appear.
func groupBy(all []measured, key func(measured) string) (groups [][]measured) {
	index := map[string]int{}
	for _, m := range all {
		k := key(m)
		if _, ok := index[k]; !ok {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], m)
	}
	return groups
}
