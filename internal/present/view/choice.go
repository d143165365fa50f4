package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
)

// A choice is the best of several cases. A tie goes to the simplest.
type choice struct {
	winner, simplest ratedCase
	tied, slower     []ratedCase // than the winner; the slowest comes last
}

// choose takes at least one case, with the simplest first. Another wins only if it is clearly faster than all
// before it, by more than the margin.
func choose(rec *record.Record, list []ratedCase) choice {
	ch := choice{winner: list[0], simplest: list[0]}
	for _, c := range list[1:] {
		if lead := rec.Contrast(c.rates, ch.winner.rates); lead.Verdict == record.Faster && lead.Ratio > 1+rec.Margin() {
			ch.winner = c
		}
	}
	ratio := func(c ratedCase) float64 { return rec.Contrast(c.rates, ch.winner.rates).Ratio }
	for _, c := range list {
		switch {
		case c.Case == ch.winner.Case:
		case rec.Contrast(c.rates, ch.winner.rates).Verdict == record.Slower:
			ch.slower = append(ch.slower, c)
		default:
			ch.tied = append(ch.tied, c)
		}
	}
	slices.SortStableFunc(ch.slower, func(a, b ratedCase) int { return cmp.Compare(ratio(b), ratio(a)) })
	return ch
}

// others says how the rest compare with the winner, as sentences that follow one about it.
func (ch choice) others(rec *record.Record) string {
	const mostNamed = 4
	var text string
	names := func(list []ratedCase) string {
		if len(list) > mostNamed {
			return units.Plural(len(list), "other")
		}
		var all []string
		for _, c := range list {
			all = append(all, c.name)
		}
		return doc.List(all)
	}
	switch {
	case len(ch.tied) == 0:
	case len(ch.winner.rates) < record.MinRepeats:
		text += " There are too few repeats to tell it from " + names(ch.tied) + "."
	default:
		text += " It ties with " + names(ch.tied) + "."
	}
	if len(ch.slower) > 0 {
		slowest := ch.slower[len(ch.slower)-1]
		text += fmt.Sprintf(" The slowest, %s, is %s.", slowest.name, statement(rec.Contrast(slowest.rates, ch.winner.rates)))
	}
	return text
}

// simplestFirst sorts cases by how much a program must set up for them: the driver, and then its other settings.
func simplestFirst(rec *record.Record, list []ratedCase) []ratedCase {
	backends := targets.Names()
	defaults := map[string]string{
		"alignment": "1", "fill-time": "ifset", "page-size": "",
		"chunk-cache": units.Size(rec.Environment.CacheBytes), "sieve-buffer": units.Size(rec.Environment.SieveBytes),
	}
	changed := func(c ratedCase) (count int) {
		for name, value := range c.Settings {
			if usual, known := defaults[name]; known && value != usual || strings.HasPrefix(name, "hint ") {
				count++
			}
		}
		return count
	}
	slices.SortStableFunc(list, func(a, b ratedCase) int {
		return cmp.Or(cmp.Compare(slices.Index(backends, a.Backend), slices.Index(backends, b.Backend)), cmp.Compare(changed(a), changed(b)))
	})
	return list
}

// chooseDriver returns the choice among a group's cases through HDF5, over all phases together. It returns false
// unless there are several.
func chooseDriver(rec *record.Record, g record.Group) (choice, bool) {
	var list []ratedCase
	for _, c := range g.Cases {
		if c.HDF5() && c.Status == record.OK && c.Phase(0) != nil {
			list = append(list, ratedCase{c, c.Name(), g, overallRates(c)})
		}
	}
	if len(list) < 2 {
		return choice{}, false
	}
	return choose(rec, simplestFirst(rec, list)), true
}

// driverConclusion says which driver to use, or returns "".
func driverConclusion(rec *record.Record, groups []record.Group) string {
	var choices []choice
	wins := map[string]int{}
	for _, g := range groups {
		if ch, ok := chooseDriver(rec, g); ok {
			choices = append(choices, ch)
			wins[ch.winner.name]++
		}
	}
	if len(choices) == 0 {
		return ""
	}
	usual := slices.MaxFunc(choices, func(a, b choice) int { return cmp.Compare(wins[a.winner.name], wins[b.winner.name]) })
	text := "Use the " + usual.winner.name + " driver"
	if usual.winner.name == "sec2" {
		text = "Use the default driver, sec2"
	}
	if len(choices) == 1 {
		if usual.winner.Case != usual.simplest.Case {
			text += ": over all phases it is " + usual.winner.against(rec, usual.simplest)
		}
		return text + "." + usual.others(rec)
	}
	var exceptions []string
	for _, ch := range choices {
		i := slices.IndexFunc(ch.slower, func(c ratedCase) bool { return c.name == usual.winner.name })
		if ch.winner.name != usual.winner.name && i >= 0 {
			exceptions = append(exceptions, fmt.Sprintf("%s, %s is %s",
				withVariant(ch.winner.group.Variant)[1:], ch.winner.name, ch.winner.against(rec, ch.slower[i])))
		}
	}
	if exceptions == nil {
		return text + ". No other is clearly faster in any of the cases."
	}
	return text + ". But " + strings.Join(exceptions, "; ") + "."
}

// comparesSetups reports whether the run asks how to set the library up: it ran under MPI, or varied a setting of a
// back end.
func comparesSetups(rec *record.Record) bool {
	asked := rec.Environment.MPI != "" || slices.ContainsFunc(rec.Cases, func(c record.Case) bool { return c.Knobs != "" })
	return asked && len(setups(rec, 0)) > 1
}

// setups returns the cases through HDF5 that measured a phase without failing, with the simplest first.
func setups(rec *record.Record, phase int) (list []ratedCase) {
	for i, name := range rec.Names() {
		if c := &rec.Cases[i]; c.Status == record.OK && c.Phase(phase) != nil && c.HDF5() {
			if c.Workers > 1 && !c.Shared {
				name += " with a file each"
			}
			list = append(list, ratedCase{Case: c, name: name, rates: c.Phases[phase].Summary().Rates})
		}
	}
	return simplestFirst(rec, list)
}

// setupConclusions names the best way through HDF5 for each phase. It gives the C calls for one only if it was shown
// to be faster than the simplest.
func setupConclusions(rec *record.Record) (d doc.Document) {
	add := func(list []ratedCase, phase int, what string) choice {
		ch := choose(rec, list)
		text := fmt.Sprintf("To %s%s%s, use %s (%s).", ch.winner.Phases[phase].Op, whichPattern(ch.winner.Case, phase), what,
			ch.winner.name, ch.winner.rate())
		if ch.winner.Case == ch.simplest.Case {
			d.Add(doc.Finding, text+ch.others(rec))
			return ch
		}
		ch.slower = slices.DeleteFunc(ch.slower, func(c ratedCase) bool { return c.Case == ch.simplest.Case })
		d.Addf(doc.Finding, "%s It is %s.%s", text, ch.winner.against(rec, ch.simplest), ch.others(rec))
		d.Add(doc.Code, emit.PropertyLists(rec, ch.winner.Case, phase))
		return ch
	}
	for phase := 0; len(setups(rec, phase)) > 0; phase++ {
		all := setups(rec, phase)
		best := add(all, phase, " through HDF5").winner
		if shared := slices.DeleteFunc(all, func(c ratedCase) bool { return !c.Shared }); len(shared) > 0 && !best.Shared {
			add(shared, phase, " one shared file")
		}
	}
	return d
}
