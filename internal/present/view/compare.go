package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/compare"
)

// Comparison returns the report of the compare command.
func Comparison(c *compare.Comparison) doc.Document {
	var d doc.Document
	if len(c.Pairs) > 0 {
		oneUnit := !slices.ContainsFunc(c.Pairs, func(p compare.Pair) bool { return p.Unit != c.Pairs[0].Unit })
		header := []string{"case", "phase", "old", "new", "change", "new against old"}
		if oneUnit {
			header[2] += "\n" + c.Pairs[0].Unit
			header[3] += "\n" + c.Pairs[0].Unit
		}
		table := d.AddTable("", 2, header...)
		hasIntervals := false
		for _, p := range c.Pairs {
			contrast := record.Contrast{Ratio: 1 + p.Change, Verdict: p.Verdict}
			if p.Low != nil {
				contrast.Low, contrast.High, hasIntervals = new(1+*p.Low), new(1+*p.High), true
			}
			after := units.Figure(p.New)
			if !oneUnit {
				after += " " + p.Unit
			}
			table.Add(p.Case, p.Phase, units.Figure(p.Old), after, change(p), statementCell(contrast))
		}
		if hasIntervals {
			d.Addf(doc.Text, "%s The intervals allow for %s.", statementLegend(true), units.Plural(len(c.Pairs), "pair"))
		} else {
			d.Add(doc.Text, "There are too few repeats for an interval, so none of these differences is sure.")
		}
	}
	var facts []string
	for _, fact := range c.Differences {
		facts = append(facts, fact.Name+": "+cmp.Or(fact.Old, "none")+" -> "+cmp.Or(fact.New, "none"))
	}
	addList(&d, "Paired, though they differ", unlikePairs(c))
	addList(&d, "Only in the old result", c.OnlyOld)
	addList(&d, "Only in the new result", c.OnlyNew)
	addList(&d, "What else differs", facts)
	d.Add(doc.Finding, ComparisonFinding(c))
	return d
}

// unlikePairs returns a line for each way in which the two sides of some pairs differ, with those pairs.
func unlikePairs(c *compare.Comparison) (lines []string) {
	var differences []string
	names := map[string][]string{}
	for _, p := range c.Pairs {
		if p.Differs != "" {
			differences = appendOnce(differences, p.Differs)
			names[p.Differs] = append(names[p.Differs], p.Case+" "+p.Phase)
		}
	}
	for _, difference := range differences {
		which := "every pair"
		if len(names[difference]) < len(c.Pairs) {
			which = doc.List(names[difference])
		}
		lines = append(lines, difference+", in "+which)
	}
	return lines
}

// PairName returns a pair's case, phase and change, for a sentence.
func PairName(p compare.Pair) string { return fmt.Sprintf("%s %s (%s)", p.Case, p.Phase, change(p)) }

func change(p compare.Pair) string { return fmt.Sprintf("%+.1f%%", 100*p.Change) }

// addList adds items under a heading, unless there are none.
func addList(d *doc.Document, heading string, items []string) {
	if len(items) == 0 {
		return
	}
	d.Add(doc.Heading, heading)
	for _, item := range items {
		d.Add(doc.Item, item)
	}
}

// ComparisonFinding counts the verdicts, and names the largest change.
func ComparisonFinding(c *compare.Comparison) string {
	if len(c.Pairs) == 0 {
		return "The two results have no measured case in common."
	}
	byVerdict := map[string][]compare.Pair{}
	for _, p := range c.Pairs {
		byVerdict[p.Verdict] = append(byVerdict[p.Verdict], p)
	}
	var counts []string
	for _, verdict := range []string{record.Slower, record.Faster, record.Same, record.Unknown} {
		if n := len(byVerdict[verdict]); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, strings.Replace(verdict, record.Unknown, "not settled", 1)))
		}
	}
	finding := fmt.Sprintf("Of %s: %s.", units.Plural(len(c.Pairs), "pair"), doc.List(counts))
	byChange := func(a, b compare.Pair) int { return cmp.Compare(a.Change, b.Change) }
	if slower := byVerdict[record.Slower]; len(slower) > 0 {
		return finding + " The worst is " + PairName(slices.MinFunc(slower, byChange)) + "."
	}
	if faster := byVerdict[record.Faster]; len(faster) > 0 {
		return finding + " The best is " + PairName(slices.MaxFunc(faster, byChange)) + "."
	}
	return finding
}
