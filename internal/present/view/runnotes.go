package view

import (
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// addRunTerms says what the names in a run's tables mean.
func addRunTerms(d *doc.Document, rec *record.Record) {
	var drivers, terms []string
	var posix, cold bool
	for _, c := range rec.Cases {
		if c.Phase(0) == nil {
			continue
		}
		if c.HDF5() {
			drivers = appendOnce(drivers, c.Backend)
		}
		posix = posix || c.Backend == "posix"
		cold = cold || slices.ContainsFunc(c.Phases, func(p record.Phase) bool { return reads(p.Op) && p.PageCache == record.Cold })
	}
	if posix {
		terms = append(terms, "posix is plain file I/O, without HDF5.")
	}
	switch {
	case slices.Equal(drivers, []string{defaultDriver}):
		terms = append(terms, defaultDriver+" is HDF5's default file driver.")
	case len(drivers) == 1:
		terms = append(terms, drivers[0]+" goes through HDF5.")
	case len(drivers) > 1:
		terms = append(terms, doc.List(drivers)+" are HDF5 with those file drivers.")
	}
	d.Add(doc.Text, strings.Join(terms, " "))
	if cold {
		d.Add(doc.Text, "A cold read starts with none of the file in this host's page cache.")
	}
}

// addNextRun suggests the flags that would answer what a run against POSIX leaves open.
func addNextRun(d *doc.Document, rec *record.Record) {
	run, costs := record.SectionOf[record.Run](rec), mainCosts(rec)
	if run == nil || len(costs) == 0 {
		return
	}
	var aims, flags []string
	if len(rec.Groups()) == 1 && costs[0].c.Workers == 1 && !hasFlag(rec, "write", "read", "trace") {
		aims = append(aims, "find how large each read or write must be for HDF5 to cost under "+percent(smallCost))
		flags = append(flags, "--transfer 4K..16M")
	}
	worst := worstOf(costs)
	if loss := rec.Loss(worst.c, worst.phase); loss != nil && !run.Why && loss.Ratio < 1-smallCost {
		aims = append(aims, "try the settings that may win the lost time back")
		flags = append(flags, "--why")
	}
	if len(flags) == 0 {
		return
	}
	aim, added := doc.List(aims), strings.Join(flags, " ")
	d.Add(doc.Heading, "Next")
	if strings.HasPrefix(added, "--transfer") && hasFlag(rec, "transfer") {
		d.Addf(doc.Text, "To %s, run again with `%s` in place of your `--transfer`.", aim, added)
		return
	}
	// The same command would replace the files that it saved, and not every flag goes together with the new ones.
	if rec.CommandLine == "" || hasFlag(rec, "out", "keep", "precision") {
		d.Addf(doc.Text, "To %s, run again with `%s`.", aim, added)
		return
	}
	d.Addf(doc.Text, "To %s:", aim)
	d.Addf(doc.Code, "%s %s", rec.CommandLine, added)
}

// hasFlag reports whether the record's command line seems to set any of the named flags, or its variable.
func hasFlag(rec *record.Record, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.Contains(rec.CommandLine, " --"+name) || strings.Contains(rec.CommandLine, "H5GAUGE_"+strings.ToUpper(name))
	})
}
