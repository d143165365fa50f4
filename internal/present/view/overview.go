package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// resultsAcross is how many results fit side by side in a table.
const resultsAcross = 4

// Overview returns the report on several results.
func Overview(rec *record.Record, _ Options) doc.Document {
	var d doc.Document
	o := record.SectionOf[record.Overview](rec)
	addEachSentence(&d, OverviewHeadline(rec))
	if o.Trend {
		d.Addf(doc.Text, "All are from one file system on %s, and are shown from the oldest to the newest.", o.Results[0].Host)
	}
	d.Add(doc.Text, "Median rates with their 95% intervals. Each row is the same work, measured in the same way.")
	for from := 0; from < len(o.Results); from += resultsAcross {
		addOverviewTable(&d, o, from, min(from+resultsAcross, len(o.Results)))
	}
	d.Add(doc.Heading, "The results")
	for _, r := range o.Results {
		d.Addf(doc.Item, "%s (%s, %s): %s", r.File, r.Host, r.Started, r.Headline)
	}
	var facts []string
	for _, fact := range o.Facts {
		var values []string
		for i, value := range fact.Values {
			if i == 0 || !o.Trend || value != fact.Values[i-1] {
				values = append(values, cmp.Or(value, "none")+" ("+o.Results[i].Label+")")
			}
		}
		facts = append(facts, fact.Name+": "+doc.List(values))
	}
	addList(&d, "What else differs", facts)
	return d
}

func addOverviewTable(d *doc.Document, o *record.Overview, from, to int) {
	header := []string{"measurement", "unit"}
	for _, r := range o.Results[from:to] {
		header = append(header, r.Label)
	}
	table := d.AddTable("", 2, header...)
	for _, f := range o.Figures {
		cells := slices.Repeat([]string{"-"}, to-from)
		for _, level := range f.Rates {
			if level.Result < from || level.Result >= to {
				continue
			}
			cells[level.Result-from] = units.Grouped(level.Median)
			if level.High > 0 {
				cells[level.Result-from] += fmt.Sprintf(" (%s-%s)", units.Grouped(level.Low), units.Grouped(level.High))
			}
		}
		table.Add(append([]string{f.Name, f.Unit}, cells...)...)
	}
}

// OverviewHeadline names the largest ratio between two medians of one figure whose intervals lie apart. It is no
// statistical test; compare makes those.
func OverviewHeadline(rec *record.Record) string {
	return widestGap(record.SectionOf[record.Overview](rec))
}

func widestGap(o *record.Overview) string {
	all := "The " + units.Plural(len(o.Results), "result")
	if !slices.ContainsFunc(o.Figures, func(f record.Figure) bool { return len(f.Rates) > 1 }) {
		return all + " have no measurement in common."
	}
	finding := all + " have too few repeats to tell a difference from noise."
	widest := 1.0
	for _, f := range o.Figures {
		levels := slices.DeleteFunc(slices.Clone(f.Rates), func(l record.ResultRate) bool { return l.High == 0 })
		if len(levels) < 2 {
			continue
		}
		if widest == 1 {
			finding = all + " show no clear difference: wherever they have 95% intervals, those overlap."
		}
		for _, high := range levels {
			for _, low := range levels {
				if high.Low <= low.High || high.Median/low.Median <= widest {
					continue
				}
				widest = high.Median / low.Median
				finding = fmt.Sprintf("%s clearly differ, by a factor of up to %.2f. The widest clear gap is in %s: %s %s in %s and %s in %s.",
					all, widest, f.Name,
					units.Grouped(high.Median), f.Unit, o.Results[high.Result].Label, units.Grouped(low.Median), o.Results[low.Result].Label)
			}
		}
	}
	return finding
}
