package view

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A ratedCase is a case with its rate in each repeat, for ranking it among others.
type ratedCase struct {
	*record.Case
	name  string
	group record.Group
	rates []float64
}

func (r ratedCase) rate() string { return units.Rate(record.Median(r.rates)) }

// against states how r's rate compares with other's, and names that one.
func (r ratedCase) against(rec *record.Record, other ratedCase) string {
	return statementAgainst(rec.Contrast(r.rates, other.rates), other.name)
}

// headlinePhases is how many phases an answer has room for.
const headlinePhases = 3

// defaultDriver is the driver that a program gets unless it asks for another.
const defaultDriver = "sec2"

// rateClauses returns the rates of a case's first phases, as in "reads at 60.0 MiB/s (30,701 IOPS)".
func rateClauses(c *record.Case) (clauses []string) {
	for phase := 0; phase < headlinePhases && c.Phase(phase) != nil; phase++ {
		p := c.Phase(phase)
		text := verbs[p.Op].does + whichPattern(c, phase) + " at " + units.Rate(p.Summary().Rate.Median)
		if hasSmallTransfers(p) {
			text += " (" + units.Grouped(record.Median(p.Samples("").PerSecond)) + " IOPS)"
		}
		clauses = append(clauses, text)
	}
	return clauses
}

// addCaseRates says how fast a case is. If all its transfers have one size, it names that.
func addCaseRates(d *doc.Document, c *record.Case) {
	subject := subjectOf(c)
	if c.Workers > 1 {
		subject += " on " + units.Plural(c.Workers, "process") + " together"
	}
	size := c.Phases[0].BoxBytes
	if !slices.ContainsFunc(c.Phases, func(p record.Phase) bool { return p.BoxBytes != size }) {
		subject = "With " + sizeInWords(size) + " transfers, " + subject
	}
	clauses := rateClauses(c)
	if len(*d) > 0 { // Only the headline must fit a line.
		d.Add(doc.Finding, subject+" "+doc.List(clauses)+".")
		return
	}
	addClauses(d, subject, clauses, clauses)
}

// subjectOf names a case's back end as the subject of a sentence.
func subjectOf(c *record.Case) string {
	switch {
	case c.HDF5() && c.Name() == defaultDriver:
		return "HDF5"
	case c.HDF5():
		return "HDF5 (" + c.Name() + ")"
	case c.Uncompressed:
		return c.Backend + " (uncompressed)"
	}
	return c.Backend
}

// BestGroup returns the group that is fastest over all its phases, or nil if nothing was measured.
func BestGroup(rec *record.Record) *record.Group {
	list := rankGroups(rec.Groups())
	if len(list) == 0 {
		return nil
	}
	return &list[0].group
}

// rankGroups returns the representative of each comparable group, from the fastest over all its phases.
func rankGroups(groups []record.Group) (list []ratedCase) {
	groups = comparableGroups(groups)
	for i, c := range representatives(groups) {
		if c != nil {
			list = append(list, ratedCase{c, c.Name(), groups[i], overallRates(c)})
		}
	}
	slices.SortStableFunc(list, func(a, b ratedCase) int { return cmp.Compare(record.Median(b.rates), record.Median(a.rates)) })
	return list
}

// comparableGroups returns the groups that can be ranked against each other. A group that was only measured
// uncompressed is a baseline for the filtered ones, and is left out unless there is no other.
func comparableGroups(groups []record.Group) []record.Group {
	others := slices.DeleteFunc(slices.Clone(groups), func(g record.Group) bool {
		c := firstMeasured(g.Cases)
		return c == nil || c.Uncompressed
	})
	if len(others) == 0 {
		return groups
	}
	return others
}

// overallRates returns a case's rate in each repeat over all its phases together, in bytes a second.
func overallRates(c *record.Case) []float64 {
	seconds := make([]float64, len(c.Phases[0].Repeats()))
	var bytes float64
	for phase := 0; c.Phase(phase) != nil; phase++ {
		s := c.Phases[phase].Summary()
		for repeat := range min(len(seconds), len(s.Seconds)) {
			seconds[repeat] += s.Seconds[repeat]
		}
		bytes += float64(s.Bytes)
	}
	rates := make([]float64, len(seconds))
	for repeat := range rates {
		rates[repeat] = bytes / seconds[repeat]
	}
	return rates
}

// representatives returns, for each group, the case that stands for it when groups are compared, or nil if it has no
// measured case. They are all of one back end, if there is one that every group has measured.
func representatives(groups []record.Group) (cases []*record.Case) {
	groupsWith := map[string]int{}
	measured := 0
	for _, g := range groups {
		for _, c := range g.Cases {
			if c.Phase(0) != nil {
				groupsWith[c.Name()]++
			}
		}
		if firstMeasured(g.Cases) != nil {
			measured++
		}
	}
	for _, g := range groups {
		common := slices.DeleteFunc(slices.Clone(g.Cases), func(c *record.Case) bool { return groupsWith[c.Name()] < measured })
		cases = append(cases, cmp.Or(firstMeasured(common), firstMeasured(g.Cases)))
	}
	return cases
}

// firstMeasured returns the first measured case that goes through HDF5, or else the first measured case, or else
// nil.
func firstMeasured(cases []*record.Case) *record.Case {
	var first *record.Case
	for _, c := range cases {
		if c.Phase(0) == nil {
			continue
		}
		if c.HDF5() {
			return c
		}
		if first == nil {
			first = c
		}
	}
	return first
}
