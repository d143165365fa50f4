package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// These limit how much of a trace its report shows. The JSON has all of it.
const (
	shownTraced   = 10
	shownInDetail = 5
	shownPatterns = 3
	notableShare  = 0.02
)

func addTracedDatasets(d *doc.Document, t *record.Trace) {
	if len(t.Datasets) == 0 {
		return
	}
	table := d.AddTable("Datasets", 1, "", "time", "reads", "read", "writes", "written", "opens", "cache")
	for i := range t.Datasets {
		if i == shownTraced {
			table.Add(fmt.Sprintf("and %s more", units.Count(int64(len(t.Datasets)-i))))
			break
		}
		used := &t.Datasets[i]
		cache := "-"
		if used.Chunk != nil {
			cache = units.Bytes(used.CacheBytes)
		}
		table.Add(trace.Name(t, used), units.Seconds(used.Seconds), units.Count(used.Reads), units.Bytes(used.BytesRead),
			units.Count(used.Writes), units.Bytes(used.BytesWritten), units.Count(used.Opens), cache)
	}
}

func addTracedCalls(d *doc.Document, t *record.Trace) {
	if len(t.Calls) == 0 {
		return
	}
	calls := slices.Clone(t.Calls)
	slices.SortStableFunc(calls, func(a, b record.CallCount) int { return cmp.Compare(b.Seconds, a.Seconds) })
	table := d.AddTable("Calls", 1, "", "calls", "time", "share")
	for _, c := range calls {
		table.Add(c.Kind, units.Count(c.Calls), units.Seconds(c.Seconds), percent(c.Seconds/callSeconds(t)))
	}
}

// NotableDatasets returns the costliest dataset of a trace, and a few more that take a share of its calls' time.
func NotableDatasets(t *record.Trace) (notable []*record.TracedDataset) {
	for i := range t.Datasets[:min(len(t.Datasets), shownInDetail)] {
		if i == 0 || t.Datasets[i].Seconds >= notableShare*callSeconds(t) {
			notable = append(notable, &t.Datasets[i])
		}
	}
	return notable
}

// addTracedDetails adds the layout, the patterns and the findings of each notable dataset. It gives no finding
// twice.
func addTracedDetails(d *doc.Document, t *record.Trace) {
	told := map[string]bool{}
	if f := mainFinding(t); f != nil {
		told[f.Text] = true
	}
	tell := func(findings []record.Finding) {
		for _, f := range findings {
			if !told[f.Text] {
				d.Add(doc.Item, f.Text)
			}
			told[f.Text] = true
		}
	}
	for _, used := range NotableDatasets(t) {
		d.Add(doc.Heading, trace.Name(t, used))
		d.Add(doc.Item, describeTraced(used))
		for _, p := range used.Patterns[:min(len(used.Patterns), shownPatterns)] {
			d.Addf(doc.Item, "%s: %s in %s.", describePattern(used, p), units.Bytes(p.Bytes), units.Seconds(p.Seconds))
		}
		if more := len(used.Patterns) - shownPatterns; more > 0 {
			d.Addf(doc.Item, "--json has %s.", units.Plural(more, "more pattern"))
		}
		tell(used.Findings)
	}
	if slices.ContainsFunc(t.Findings, func(f record.Finding) bool { return !told[f.Text] }) {
		d.Add(doc.Heading, "The program as a whole")
		tell(t.Findings)
	}
	if slices.ContainsFunc(t.Datasets, func(used record.TracedDataset) bool { return used.Partial }) {
		d.Addf(doc.Text, "A sequence of calls is partial, while all counts and times are whole. %s.", trace.LimitText)
	}
}

func describeTraced(used *record.TracedDataset) string {
	text := "A scalar " + used.Type
	if used.Virtual {
		text = describeDataset(used.Shape, used.Type) + ". Virtual"
	} else if len(used.Shape) > 0 {
		text = describeDataset(used.Shape, used.Type) + ". " + describeLayout(record.Subject{
			Shape: used.Shape, Type: used.Type, Layout: used.Layout,
			CacheBytes: used.CacheBytes, CacheSlots: used.CacheSlots,
		})
	}
	if used.Reads > 0 {
		text += "; the page cache was " + used.PageCache
	}
	return text + "."
}
