package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// comparesSetups reports whether the run asks how to set the library up, and not what it costs: it ran under MPI, or
// varied a setting of a back end.
func comparesSetups(rec *record.Record) bool {
	asked := rec.Environment.MPI != "" || slices.ContainsFunc(rec.Cases, func(c record.Case) bool { return c.Knobs != "" })
	return asked && len(rankSetups(rec, 0, (*record.Case).HDF5)) > 0
}

func (r ratedCase) nameAndRate() string { return r.name + ", at " + r.rate() }

// rankSetups returns the wanted cases that measured a phase without failing, from the fastest.
func rankSetups(rec *record.Record, phase int, wanted func(*record.Case) bool) (list []ratedCase) {
	for i, name := range rec.Names() {
		if c := &rec.Cases[i]; c.Status == record.OK && c.Phase(phase) != nil && wanted(c) {
			if c.Workers > 1 && !c.Shared {
				name += " with a file each"
			}
			list = append(list, ratedCase{Case: c, name: name, rates: phaseRates(c, phase)})
		}
	}
	return fastestFirst(list)
}

// addBestSetups names the fastest case through HDF5 in each phase, and gives the C calls that set it up.
func addBestSetups(d *doc.Document, rec *record.Record) {
	for phase := 0; ; phase++ {
		list := rankSetups(rec, phase, (*record.Case).HDF5)
		if len(list) == 0 {
			return
		}
		best := list[0]
		text := fmt.Sprintf("The best way to %s through HDF5 is %s.", phaseVerb(best.Case, phase), best.nameAndRate())
		against := func(role string, other ratedCase) {
			text += fmt.Sprintf(" Against %s, %s: %s.", role, other.nameAndRate(), best.against(rec, other))
		}
		if len(list) > 1 {
			against("the next", list[1])
		}
		if plain := rankSetups(rec, phase, func(c *record.Case) bool { return !c.HDF5() }); len(plain) > 0 {
			against("the best without the library", plain[0])
		}
		d.Add(doc.Finding, text)
		d.Add(doc.Code, emit.PropertyLists(rec, best.Case, phase))
		if shared := slices.IndexFunc(list, func(w ratedCase) bool { return w.Shared }); shared > 0 && !best.Shared {
			d.Addf(doc.Finding, "The best way to %s one shared file is %s; against the above: %s.",
				phaseVerb(best.Case, phase), list[shared].nameAndRate(), list[shared].against(rec, best))
			d.Add(doc.Code, emit.PropertyLists(rec, list[shared].Case, phase))
		}
	}
}

func phaseVerb(c *record.Case, phase int) string { return c.Phases[phase].Op + whichPattern(c, phase) }

func bestSetupHeadline(rec *record.Record) string {
	var sentences []string
	for phase := range headlinePhases {
		list := rankSetups(rec, phase, (*record.Case).HDF5)
		if len(list) == 0 {
			break
		}
		text := fmt.Sprintf("Best to %s: %s", phaseVerb(list[0].Case, phase), list[0].nameAndRate())
		if len(list) > 1 {
			text += "; against the next, " + list[0].against(rec, list[1])
		}
		sentences = append(sentences, text+".")
	}
	return strings.Join(sentences, " ")
}
