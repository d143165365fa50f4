package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/compare"
)

// Comparison returns the report of the compare command.
func Comparison(c *compare.Comparison) doc.Document {
	var d doc.Document
	addEachSentence(&d, ComparisonFinding(c))
	if len(c.Pairs) > 0 {
		oneUnit := !slices.ContainsFunc(c.Pairs, func(p compare.Pair) bool { return p.Unit != c.Pairs[0].Unit })
		header := []string{"configuration", "I/O", "old", "new", "change", "new against old"}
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
			after := units.Grouped(p.New)
			if !oneUnit {
				after += " " + p.Unit
			}
			table.Add(p.Case, p.Phase, units.Grouped(p.Old), after, change(p), statementCell(contrast))
		}
		if hasIntervals {
			d.Add(doc.Text, statementLegend(true))
			if len(c.Pairs) > 1 {
				d.Addf(doc.Text, "They are widened to allow for making %s at once.", units.Plural(len(c.Pairs), "comparison"))
			}
		} else {
			d.Add(doc.Text, "There are too few repeats for an interval, so none of these differences is sure.")
		}
	}
	var facts []string
	for _, fact := range c.Differences {
		facts = append(facts, fact.Name+": "+cmp.Or(fact.Old, "none")+" -> "+cmp.Or(fact.New, "none"))
	}
	addList(&d, "Compared, though not measured in the same way", unlikePairs(c))
	addList(&d, "Only in the old result", c.OnlyOld)
	addList(&d, "Only in the new result", c.OnlyNew)
	addList(&d, "What else differs", facts)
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
		which := "every measurement"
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

// addEachSentence adds an answer as a finding for each sentence, so that each starts a line.
func addEachSentence(d *doc.Document, answer string) {
	for _, sentence := range doc.Sentences(answer) {
		d.Add(doc.Finding, sentence)
	}
}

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

// ComparisonFinding says whether the new result is slower or faster, names the largest change, and counts the rest.
func ComparisonFinding(c *compare.Comparison) string {
	if len(c.Pairs) == 0 {
		return "The two results have no measurement in common."
	}
	byVerdict := map[string][]compare.Pair{}
	for _, p := range c.Pairs {
		byVerdict[p.Verdict] = append(byVerdict[p.Verdict], p)
	}
	all := units.Plural(len(c.Pairs), "measurement")
	byChange := func(a, b compare.Pair) int { return cmp.Compare(a.Change, b.Change) }
	var text string
	rest := "Of the others"
	switch slower, faster := byVerdict[record.Slower], byVerdict[record.Faster]; {
	case len(slower) > 0:
		text = fmt.Sprintf("The new result is slower in %d of %s. The worst is %s.", len(slower), all, PairName(slices.MinFunc(slower, byChange)))
		delete(byVerdict, record.Slower)
	case len(faster) > 0:
		text = fmt.Sprintf("The new result is faster in %d of %s. The best is %s.", len(faster), all, PairName(slices.MaxFunc(faster, byChange)))
		delete(byVerdict, record.Faster)
	case len(byVerdict[record.Unknown]) == 0:
		return fmt.Sprintf("The new result is as fast as the old in %d of %s.", len(c.Pairs), all)
	case len(byVerdict[record.Same]) == 0:
		return "The new result is not clearly slower or faster than the old. The repeats are too few or too noisy to tell."
	default:
		text, rest = "The new result is not clearly slower or faster than the old.", "Of "+all
	}
	var counts []string
	for _, kind := range [][2]string{{record.Faster, "faster"}, {record.Same, "the same"}, {record.Unknown, "too noisy to tell"}} {
		if n := len(byVerdict[kind[0]]); n == 1 {
			counts = append(counts, "1 is "+kind[1])
		} else if n > 1 {
			counts = append(counts, fmt.Sprintf("%d are %s", n, kind[1]))
		}
	}
	if len(counts) == 0 {
		return text
	}
	return fmt.Sprintf("%s %s, %s.", text, rest, doc.List(counts))
}
