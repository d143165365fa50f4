package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// These limit how much of a trace its report shows. The JSON has all of it.
const (
	shownTraced   = 10
	shownInDetail = 5
	shownPatterns = 3
	notableShare  = 0.02
)

func addTracedDatasets(d *doc.Document, t *record.Trace, groups []trace.Group) {
	if len(groups) == 0 {
		return
	}
	table := d.AddTable("Time in HDF5 by dataset"+whoseTime(t), 1,
		"", "time", "reads", "data\nread", "writes", "data\nwritten", "opens", "chunk\ncache")
	for i, g := range groups {
		if i == shownTraced {
			table.Add(fmt.Sprintf("and %s more", units.Count(int64(len(slices.Concat(groups[i:]...))))))
			break
		}
		used := g.Sum()
		cache := "-"
		if used.Chunk != nil {
			cache = units.Bytes(used.CacheBytes)
		}
		table.Add(shortTitle(t, g), units.Seconds(used.Seconds), units.Count(used.Reads), units.Bytes(used.BytesRead),
			units.Count(used.Writes), units.Bytes(used.BytesWritten), units.Count(used.Opens), cache)
	}
}

// whoseTime returns what follows a table's caption if its figures are those of several processes.
func whoseTime(t *record.Trace) string {
	if len(t.Processes) < 2 {
		return ""
	}
	return ", summed over " + units.Plural(len(t.Processes), "process")
}

// callKindInWords rewords the kinds of call whose saved names need it.
func callKindInWords(kind string) string {
	words := map[string]string{record.OtherOpens: "opens of groups and attributes", "extensions": "dataset resizes"}
	return cmp.Or(words[kind], kind)
}

// shortTitle returns as much of the end of a group's title as leaves the table room for its figures.
func shortTitle(t *record.Trace, g trace.Group) string {
	const width = 38
	title := []rune(g.Title(t))
	if len(title) <= width {
		return string(title)
	}
	return "..." + string(title[len(title)-width+3:])
}

func addTracedCalls(d *doc.Document, t *record.Trace) {
	if len(t.Calls) == 0 {
		return
	}
	calls := slices.Clone(t.Calls)
	slices.SortStableFunc(calls, func(a, b record.CallCount) int { return cmp.Compare(b.Seconds, a.Seconds) })
	table := d.AddTable("Time in HDF5 by kind of call"+whoseTime(t), 1, "", "calls", "time", "share")
	for _, c := range calls {
		table.Add(callKindInWords(c.Kind), units.Count(c.Calls), units.Seconds(c.Seconds),
			percent(c.Seconds/trace.CallSeconds(t)))
	}
	if slices.ContainsFunc(calls, func(c record.CallCount) bool { return c.Kind == record.FailedCalls }) {
		d.Add(doc.Text, "Failed calls are usually harmless: libraries probe for things that may not exist.")
	}
}

// NotableGroups returns the costliest group of a trace's datasets, and a few more that take a share of its calls' time.
func NotableGroups(t *record.Trace, groups []trace.Group) (notable []trace.Group) {
	for i, g := range groups[:min(len(groups), shownInDetail)] {
		if i == 0 || g.Seconds() >= notableShare*trace.CallSeconds(t) {
			notable = append(notable, g)
		}
	}
	return notable
}

// addTracedDetails adds the layout, the patterns and the findings of each notable group. It gives no finding twice, and
// none that costs next to nothing.
func addTracedDetails(d *doc.Document, t *record.Trace, groups []trace.Group) {
	told := map[string]bool{}
	if costs := trace.MainCosts(t); len(costs) > 0 {
		told[costs[0].Text] = true
	}
	untold := func(costs []trace.Cost) (texts []string) {
		for _, c := range costs {
			if !told[c.Text] && !c.Trivial(trace.CallSeconds(t)) {
				texts = append(texts, withCost(c.Finding))
			}
			told[c.Text] = true
		}
		return texts
	}
	for _, g := range NotableGroups(t, groups) {
		used := new(g.Sum())
		d.Add(doc.Heading, g.Title(t))
		d.Add(doc.Item, describeMembers(g))
		d.Add(doc.Item, describeTraced(used))
		for _, p := range used.Patterns[:min(len(used.Patterns), shownPatterns)] {
			d.Addf(doc.Item, "%s: %s in %s.", describePattern(used, p), units.Bytes(p.Bytes), units.Seconds(p.Seconds))
		}
		if more := len(used.Patterns) - shownPatterns; more > 0 {
			d.Addf(doc.Item, "`--json` lists %s.", units.Plural(more, "more pattern"))
		}
		for _, text := range untold(trace.Costs(g, nil)) {
			d.Add(doc.Item, text)
		}
	}
	for i, text := range untold(trace.Costs(nil, t.Findings)) {
		if i == 0 {
			d.Add(doc.Heading, "The program as a whole")
		}
		d.Add(doc.Item, text)
	}
	if slices.ContainsFunc(t.Datasets, func(used record.TracedDataset) bool { return used.Partial }) {
		d.Addf(doc.Text, "The patterns come from a partial list of the calls, but all counts and times are complete. %s.", trace.LimitText)
	}
}

// withCost returns a finding's text, and the time that its fix saves if that is known.
func withCost(f record.Finding) string {
	if f.Seconds == 0 || strings.Contains(f.Text, units.Seconds(f.Seconds)) {
		return f.Text
	}
	return fmt.Sprintf("%s Fixing this would save about %s.", f.Text, units.Seconds(f.Seconds))
}

// describeMembers names the datasets and counts the files of a group, or is "" for a single dataset.
func describeMembers(g trace.Group) string {
	const shownNames = 4
	if len(g) == 1 {
		return ""
	}
	var names []string
	files := map[string]bool{}
	for _, d := range g {
		names = append(names, cmp.Or(d.Name, "(no name)"))
		files[d.File] = true
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if more := len(names) - shownNames; more > 0 {
		names = append(names[:shownNames], units.Plural(more, "other name"))
	}
	return fmt.Sprintf("%s in %s have the same layout and are used alike: %s. The figures are their totals.",
		units.Plural(len(g), "dataset"), units.Plural(len(files), "file"), doc.List(names))
}

// tracedSubject returns a traced dataset as explain would describe it.
func tracedSubject(used *record.TracedDataset) record.Subject {
	return record.Subject{
		Shape: used.Shape, Type: used.Type, Axes: used.Axes, Layout: used.Layout,
		CacheBytes: used.CacheBytes, CacheSlots: used.CacheSlots,
	}
}

func describeTraced(used *record.TracedDataset) string {
	s := tracedSubject(used)
	text := "A scalar (" + describe.Type(used.Type) + ")."
	if used.Virtual {
		text = describe.Array(s.Dataset(), s.Type) + ". Virtual."
	} else if len(used.Shape) > 0 {
		text = describe.Array(s.Dataset(), s.Type) + ". " + describeLayout(s) + "."
	}
	switch url, _ := trace.RemoteObject(&record.TracedFile{Path: used.File}); {
	case used.Reads == 0 || url != "":
		return text
	case used.PageCache == record.Cold:
		return text + " The reads came mostly from storage (cold page cache)."
	}
	return text + " The reads came mostly from memory (warm page cache)."
}
