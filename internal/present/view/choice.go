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

// ties says which of the rest cannot be told from the winner, as a clause that follows its name. It is "" if none.
func (ch choice) ties() string {
	const mostNamed = 4
	if len(ch.tied) == 0 {
		return ""
	}
	var names []string
	for _, c := range ch.tied {
		names = append(names, c.name)
	}
	others := doc.List(names)
	if len(names) > mostNamed {
		others = units.Plural(len(names), "other")
	}
	return "ties with " + others
}

// tooFewRepeats reports whether the winner could not be compared with some of the rest, and so is no advice.
func (ch choice) tooFewRepeats() bool {
	few := func(c ratedCase) bool { return len(c.rates) < record.MinRepeats }
	return len(ch.tied) > 0 && (few(ch.winner) || slices.ContainsFunc(ch.tied, few))
}

// addOthers lists how the rest compare with the winner.
func (ch choice) addOthers(d *doc.Document, rec *record.Record) {
	if ch.tooFewRepeats() {
		d.Addf(doc.Item, "There are too few repeats to compare %s with the others.", ch.winner.name)
	} else if ties := ch.ties(); ties != "" {
		d.Addf(doc.Item, "That choice (%s) %s.", ch.winner.name, ties)
	}
	ch.addSlowest(d, rec, "choice")
}

func (ch choice) addSlowest(d *doc.Document, rec *record.Record, noun string) {
	if len(ch.slower) > 0 {
		slowest := ch.slower[len(ch.slower)-1]
		d.Addf(doc.Item, "The slowest %s, %s, is %s.", noun, slowest.name, slowest.against(rec, ch.winner))
	}
}

// changedSettings lists the main settings of a case that are not HDF5's defaults, each as its name and its value.
func changedSettings(rec *record.Record, c *record.Case) (changed []string) {
	defaults := map[string]string{
		"alignment": "1", "fill-time": "ifset", "page-size": "",
		"chunk-cache": units.Size(rec.Environment.CacheBytes), "sieve-buffer": units.Size(rec.Environment.SieveBytes),
	}
	for name, value := range c.Settings {
		if usual, known := defaults[name]; known && value != usual || strings.HasPrefix(name, "hint ") {
			changed = append(changed, name+" "+value)
		}
	}
	slices.Sort(changed)
	return changed
}

// simplestFirst sorts cases by how much a program must set up for them: the driver, and then its other settings.
func simplestFirst(rec *record.Record, list []ratedCase) []ratedCase {
	backends := targets.Names()
	changed := func(c ratedCase) int { return len(changedSettings(rec, c.Case)) }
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

// addBasis says how drivers were compared, if they had several phases.
func (ch choice) addBasis(d *doc.Document) {
	if len(ch.winner.Phases) > 1 {
		d.Add(doc.Item, "Drivers are compared by the total time of all their writes and reads.")
	}
}

// addDriverConclusion says which driver to use, if several were measured.
func addDriverConclusion(d *doc.Document, rec *record.Record, groups []record.Group) {
	var choices []choice
	wins := map[string]int{}
	for _, g := range groups {
		if ch, ok := chooseDriver(rec, g); ok {
			choices = append(choices, ch)
			wins[ch.winner.name]++
		}
	}
	if len(choices) == 0 {
		return
	}
	if slices.ContainsFunc(choices, choice.tooFewRepeats) {
		d.Add(doc.Item, "There are too few repeats to choose among HDF5's drivers.")
		return
	}
	usual := slices.MaxFunc(choices, func(a, b choice) int { return cmp.Compare(wins[a.winner.name], wins[b.winner.name]) })
	text := "Use HDF5's " + usual.winner.name + " driver"
	switch {
	case usual.winner.name == defaultDriver:
		text = "Use HDF5's default driver, " + defaultDriver
	case usual.winner.Knobs != "":
		text = fmt.Sprintf("Use HDF5's %s driver with %s", usual.winner.Backend, usual.winner.Knobs)
	}
	if len(choices) == 1 {
		if usual.winner.Case != usual.simplest.Case {
			text += ", which is " + usual.winner.against(rec, usual.simplest) + " overall"
		}
		if ties := usual.ties(); ties != "" {
			text += "; it " + ties
		}
		d.Add(doc.Finding, text+".")
		usual.addSlowest(d, rec, "driver")
		usual.addBasis(d)
		return
	}
	var exceptions []string
	for _, ch := range choices {
		i := slices.IndexFunc(ch.slower, func(c ratedCase) bool { return c.name == usual.winner.name })
		if ch.winner.name != usual.winner.name && i >= 0 {
			exceptions = append(exceptions, fmt.Sprintf("%s, %s is %s",
				strings.TrimSpace(withVariant(ch.winner.group.Variant)), ch.winner.name, ch.winner.against(rec, ch.slower[i])))
		}
	}
	if exceptions == nil {
		d.Add(doc.Finding, text+"; no other is clearly faster in any test.")
		return
	}
	d.Add(doc.Finding, text+", except as listed below.")
	for _, exception := range exceptions {
		d.Add(doc.Item, strings.ToUpper(exception[:1])+exception[1:]+".")
	}
	usual.addBasis(d)
}

func variesSettings(rec *record.Record) bool {
	return slices.ContainsFunc(rec.Cases, func(c record.Case) bool { return c.Knobs != "" })
}

// comparesSetups reports whether the run asks for the one best way to set the library up: it ran under MPI, or varied a
// setting of a back end for one pattern. With several patterns, each may need another setting.
func comparesSetups(rec *record.Record) bool {
	list := setups(rec, 0)
	otherPattern := func(c ratedCase) bool { return c.Phases[0].Pattern != list[0].Phases[0].Pattern }
	asked := rec.Environment.MPI != "" || variesSettings(rec) && !slices.ContainsFunc(list, otherPattern)
	return asked && len(list) > 1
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

// A setupChoice is the best way through HDF5 for one phase.
type setupChoice struct {
	choice
	phase int
	task  string // such as "write one shared file"
}

// chooseSetups returns the best way for each phase and, where that has a file for each worker, the best with one file.
func chooseSetups(rec *record.Record) (all []setupChoice) {
	add := func(list []ratedCase, phase int, what string) ratedCase {
		ch := choose(rec, list)
		all = append(all, setupChoice{ch, phase, ch.winner.Phases[phase].Op + whichPattern(ch.winner.Case, phase) + what})
		return ch.winner
	}
	for phase := 0; len(setups(rec, phase)) > 0; phase++ {
		list := setups(rec, phase)
		best := add(list, phase, " through HDF5")
		if shared := slices.DeleteFunc(list, func(c ratedCase) bool { return !c.Shared }); len(shared) > 0 && !best.Shared {
			add(shared, phase, " one shared file")
		}
	}
	return all
}

// addSetupConclusions names the best way through HDF5 for each phase, and lists how the others compare.
func addSetupConclusions(d *doc.Document, rec *record.Record) {
	for _, ch := range chooseSetups(rec) {
		if ch.tooFewRepeats() {
			d.Addf(doc.Finding, "There are too few repeats to choose how to %s.", ch.task)
			continue
		}
		d.Addf(doc.Finding, "To %s, use %s (%s).", ch.task, ch.winner.name, ch.winner.rate())
		var clauses []string
		if ch.winner.Case != ch.simplest.Case {
			clauses = append(clauses, "is "+ch.winner.against(rec, ch.simplest))
			ch.slower = slices.DeleteFunc(ch.slower, func(c ratedCase) bool { return c.Case == ch.simplest.Case })
		}
		if ties := ch.ties(); ties != "" {
			clauses = append(clauses, ties)
		}
		if len(clauses) > 0 {
			d.Addf(doc.Item, "To %s, %s %s.", ch.task, ch.winner.name, doc.List(clauses))
		}
		ch.addSlowest(d, rec, "way to "+ch.task)
	}
}

// addSetupCode gives the C calls for each way through HDF5 that was shown to be faster than the simplest.
func addSetupCode(d *doc.Document, rec *record.Record) {
	if !comparesSetups(rec) {
		return
	}
	for _, ch := range chooseSetups(rec) {
		if ch.winner.Case != ch.simplest.Case && !ch.tooFewRepeats() {
			d.Addf(doc.Heading, "To %s as %s does, in C", ch.task, ch.winner.name)
			d.Add(doc.Code, emit.PropertyLists(rec, ch.winner.Case, ch.phase))
		}
	}
}
