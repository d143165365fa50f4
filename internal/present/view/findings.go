package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// runFindings returns a sentence for each phase: which group is fastest if there are several,
// and how the back ends compare in that one.
func runFindings(rec *record.Record, groups []record.Group) []string {
	var findings []string
	first := groups[0].Cases[0]
	for phase := range first.Phases {
		list := rankGroups(groups, func(c *record.Case) []float64 { return phaseRates(c, phase) })
		if len(list) == 0 {
			continue
		}
		fastest, slowest := list[0], list[len(list)-1]
		var sentence string
		if len(list) == 1 {
			sentence = compareBackends(rec, fastest.group, phase)
		} else {
			sentence = fmt.Sprintf("%s reaches its highest rate with %s (%s); against its lowest, with %s: %s.",
				fastest.name, fastest.group.Variant, fastest.rate(), slowest.group.Variant, fastest.against(rec, slowest))
			if versus, _ := compareWithPOSIX(rec, fastest.group, phase); versus != "" {
				sentence += " There, " + versus
			}
		}
		findings = append(findings, PhaseTitle(first, phase)+": "+sentence)
	}
	return findings
}

// phaseRates returns a case's rate in each repeat of a phase, or nil if that was not measured.
func phaseRates(c *record.Case, phase int) []float64 {
	if c.Phase(phase) == nil {
		return nil
	}
	return c.Phases[phase].Summary().Rates
}

// A ratedCase is a case with its rate in each repeat, for ranking it among others.
type ratedCase struct {
	*record.Case
	name  string
	group record.Group
	rates []float64
}

func (r ratedCase) rate() string { return units.Rate(record.Median(r.rates)) }

// fastestFirst sorts cases by their median rates, in place, and returns them.
func fastestFirst(list []ratedCase) []ratedCase {
	slices.SortStableFunc(list, func(a, b ratedCase) int {
		return cmp.Compare(record.Median(b.rates), record.Median(a.rates))
	})
	return list
}

// against returns the verdict on r's rate over other's, for a sentence.
func (r ratedCase) against(rec *record.Record, other ratedCase) string {
	return describeContrast(rec.Contrast(r.rates, other.rates))
}

// compareBackends compares a group's cases with POSIX, and ranks them too unless that covers them all.
func compareBackends(rec *record.Record, g record.Group, phase int) string {
	var list []ratedCase
	for _, c := range g.Cases {
		p := c.Phase(phase)
		if p == nil {
			continue
		}
		name := g.Name(c)
		cold := func(other *record.Case) bool { return other.Phase(phase) != nil && other.Phase(phase).BeganCold() }
		if !p.BeganCold() && slices.ContainsFunc(g.Cases, cold) {
			name = "warm " + name
		}
		list = append(list, ratedCase{c, name, g, p.Summary().Rates})
	}
	versus, covered := compareWithPOSIX(rec, g, phase)
	switch {
	case covered == 0:
		return rankBackends(rec, list)
	case covered < len(list):
		return rankBackends(rec, list) + " Like for like, " + versus
	}
	return versus
}

// compareWithPOSIX returns a sentence on the cases that share the group's first baseline, and the number of cases
// that it covers, the baseline included. It returns "" and 0 if no case has a baseline.
func compareWithPOSIX(rec *record.Record, g record.Group, phase int) (sentence string, covered int) {
	byVerdict := map[string][]string{}
	needed := 0
	var baseline *record.Case
	for _, c := range g.Cases {
		versus := rec.VersusPOSIX(c, phase)
		if versus == nil {
			continue
		}
		if baseline == nil {
			baseline = &rec.Cases[c.Baseline]
		}
		if baseline != &rec.Cases[c.Baseline] {
			continue
		}
		byVerdict[versus.Verdict] = append(byVerdict[versus.Verdict], fmt.Sprintf("%s (%s)", c.Name(), units.Times(versus.Ratio)))
		needed = max(needed, versus.Needed)
		covered++
	}
	if baseline == nil {
		return "", 0
	}
	sentence = baseline.Name() + " reaches " + units.Rate(baseline.Phases[phase].Summary().Rate.Median) + "."
	for _, verdict := range []string{record.Same, record.Faster, record.Slower, record.Unknown} {
		names := byVerdict[verdict]
		if len(names) == 0 {
			continue
		}
		sentence += " " + strings.ToUpper(verdict[:1]) + verdict[1:] + ": " + doc.List(names)
		if verdict == record.Unknown {
			sentence += "; " + wouldSettle(needed)
		}
		sentence += "."
	}
	return sentence, covered + 1
}

func rankBackends(rec *record.Record, list []ratedCase) string {
	fastestFirst(list)
	fastest, slowest := list[0], list[len(list)-1]
	if len(list) == 1 {
		return fmt.Sprintf("%s reaches %s.", fastest.name, fastest.rate())
	}
	return fmt.Sprintf("%s has the highest rate (%s); against the lowest, of %s (%s): %s.",
		fastest.name, fastest.rate(), slowest.name, slowest.rate(), fastest.against(rec, slowest))
}
