package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A Group is datasets that have one layout and are used alike, the costliest first. That one stands for all.
type Group []*record.TracedDataset

// Seconds returns the time of all its datasets.
func (g Group) Seconds() (sum float64) {
	for _, d := range g {
		sum += d.Seconds
	}
	return sum
}

// Bytes returns the size of all reads and writes of its datasets.
func (g Group) Bytes() (sum int64) {
	for _, d := range g {
		sum += d.Bytes()
	}
	return sum
}

// Title names the datasets if that is short, and otherwise names the costliest and counts the others.
func (g Group) Title(t *record.Trace) string {
	if len(g) == 1 {
		return Name(t, g[0])
	}
	const few, widest = 3, 38
	if len(g) <= few {
		if names := g.names(t); len(names) <= widest {
			return names
		}
	}
	return fmt.Sprintf("%s and %s like it", Name(t, g[0]), units.Count(int64(len(g)-1)))
}

// names lists several datasets, without repeating the name of a file that they all share.
func (g Group) names(t *record.Trace) string {
	oneFile := !slices.ContainsFunc(g, func(d *record.TracedDataset) bool { return d.File != g[0].File || d.Name == "" })
	names := []string{Name(t, g[0])}
	for _, d := range g[1:] {
		if oneFile {
			names = append(names, d.Name)
		} else {
			names = append(names, Name(t, d))
		}
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// Sum returns the costliest dataset with the counts, times and patterns of all. It has no sequences and no findings.
func (g Group) Sum() record.TracedDataset {
	sum := *g[0]
	sum.Patterns = slices.Clone(sum.Patterns)
	sum.Sequences = nil
	sum.Findings = nil
	for _, d := range g[1:] {
		sum.Reads += d.Reads
		sum.Writes += d.Writes
		sum.BytesRead += d.BytesRead
		sum.BytesWritten += d.BytesWritten
		sum.Opens += d.Opens
		sum.Seconds += d.Seconds
		sum.OpenSeconds += d.OpenSeconds
		sum.FlushSeconds += d.FlushSeconds
		sum.Partial = sum.Partial || d.Partial
		sum.Patterns = mergePatterns(sum.Patterns, d.Patterns)
	}
	return sum
}

// Groups sorts all datasets of a trace into groups, the costliest first. Datasets are alike if they have one layout and
// their main access has one box, whatever their files and names. A dataset whose calls were not kept joins the first
// group of its layout.
func Groups(t *record.Trace) (groups []Group) {
	known := map[string]int{}
	for i := range t.Datasets {
		d := &t.Datasets[i]
		layout := fmt.Sprint(LayoutKey(d), d.Reads > 0, d.Writes > 0)
		key := layout
		if len(d.Patterns) > 0 {
			key += mainBox(d)
		}
		row, found := known[key]
		if !found {
			row = len(groups)
			known[key] = row
			groups = append(groups, nil)
		}
		if _, found := known[layout]; !found {
			known[layout] = row
		}
		groups[row] = append(groups[row], d)
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(b.Seconds(), a.Seconds()) })
	return groups
}

// LayoutKey is equal for datasets that have one layout. The first axis may differ, as with a file for each month.
func LayoutKey(d *record.TracedDataset) string {
	return fmt.Sprint(len(d.Shape), d.Shape[min(len(d.Shape), 1):], d.Type, d.Chunk, d.Filters, d.Virtual, d.Created)
}

// UseKey is equal for datasets whose main patterns are the same. It leaves out the order of reads that follow the
// chunks, since a scheduler takes those in any order.
func UseKey(d *record.TracedDataset) string {
	if d.FollowsChunks {
		return mainBox(d)
	}
	return d.Patterns[0].Op + " " + WithoutPositions(MainPatterns(d.Patterns))
}

// mainBox returns the operation and the box of a dataset's pattern with the most bytes.
func mainBox(d *record.TracedDataset) string {
	p := slices.MaxFunc(d.Patterns, func(a, b record.TracedPattern) int { return cmp.Compare(a.Bytes, b.Bytes) })
	box, _, _ := strings.Cut(p.Pattern, " ")
	return p.Op + " like " + box
}
