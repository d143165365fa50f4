package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// RunHeadline returns the finding of a record's cases in one sentence.
func RunHeadline(rec *record.Record) string {
	list := rankGroups(rec.Groups(), overallRates)
	if len(list) == 0 {
		return "Nothing was measured."
	}
	if comparesSetups(rec) {
		return bestSetupHeadline(rec)
	}
	best, worst := list[0], list[len(list)-1]
	rates := describeRates(rec, best.Case)
	if len(list) == 1 {
		return rates
	}
	return fmt.Sprintf("The highest rate overall is with %s; against %s: %s. There, %s",
		best.group.Variant, worst.group.Variant, best.against(rec, worst), rates)
}

// headlinePhases is how many phases a headline has room for.
const headlinePhases = 3

// describeRates returns a sentence with the rates of a case's first phases.
func describeRates(rec *record.Record, c *record.Case) string {
	var rates, verdicts []string
	for phase := 0; phase < headlinePhases && c.Phase(phase) != nil; phase++ {
		p := c.Phase(phase)
		rates = append(rates, verbs[p.Op].does+whichPattern(c, phase)+" at "+units.Rate(p.Summary().Rate.Median))
		if versus := rec.VersusPOSIX(c, phase); versus != nil {
			verdicts = append(verdicts, phaseName(c, phase)+" "+describeContrast(*versus))
		}
	}
	name := c.Backend
	if c.Uncompressed {
		name += " (uncompressed)"
	}
	if c.HDF5() {
		name = "HDF5 (" + c.Backend + ")"
	}
	sentence := name + " " + strings.Join(rates, " and ") + "."
	if len(verdicts) > 0 {
		sentence += " Against POSIX: " + strings.Join(verdicts, ", ") + "."
	}
	return sentence
}

// BestGroup returns the group that is fastest over all its phases, or nil if nothing was measured.
func BestGroup(rec *record.Record) *record.Group {
	list := rankGroups(rec.Groups(), overallRates)
	if len(list) == 0 {
		return nil
	}
	return &list[0].group
}

// rankGroups returns the representative of each comparable group, from the fastest by ratesOf. It leaves
// out those for which ratesOf returns nil.
func rankGroups(groups []record.Group, ratesOf func(*record.Case) []float64) (list []ratedCase) {
	groups = comparableGroups(groups)
	for i, c := range representatives(groups) {
		if c == nil {
			continue
		}
		if rates := ratesOf(c); rates != nil {
			list = append(list, ratedCase{c, c.Name(), groups[i], rates})
		}
	}
	return fastestFirst(list)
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
