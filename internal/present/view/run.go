package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Run returns the report of the run command. It suits any record that has cases.
func Run(rec *record.Record, _ Options) doc.Document {
	if len(rec.Cases) == 0 {
		return nil
	}
	var d doc.Document
	env := rec.Environment
	dataset := describeDataset(rec.Cases[0].Shape, rec.Cases[0].Type)
	if run := record.SectionOf[record.Run](rec); run != nil && run.RankShape != nil {
		dataset = describeDataset(run.RankShape, rec.Cases[0].Type) + " for each worker,"
	}
	d.Addf(doc.Text, "Dataset %s in %s (%s), HDF5 %s", dataset, env.Dir, env.FileSystem, env.HDF5)
	span := "open to close"
	if rec.Method.DurationSeconds > 0 {
		span += ", with transfers for " + units.Seconds(rec.Method.DurationSeconds)
	}
	d.Addf(doc.Text, "Median of %s, %s; %s", units.Plural(repeats(rec), "repeat"), span, conditions(rec))
	sharing(&d, rec)
	notes(&d, rec)

	groups := rec.Groups()
	judgedAny := false
	for _, g := range groups {
		judgedAny = rates(&d, rec, g) || judgedAny
		smallTransfers(&d, g)
	}
	sweeps := rec.Sweeps()
	byWorkers := slices.IndexFunc(sweeps, func(s record.Sweep) bool { return s.Setting == record.ByWorkers })
	if byWorkers >= 0 {
		scaling(&d, rec, sweeps[byWorkers])
	} else if len(groups) > 1 && !codecs(&d, groups) {
		costs(&d, groups)
	}
	if judgedAny || byWorkers >= 0 {
		d.Add(doc.Text, verdictLegend(rec.Margin()))
	}

	storageShares(&d, rec)
	queues(&d, rec)
	collectiveness(&d, rec)
	exceptions(&d, rec)
	if seeksAWay(rec) {
		bestWays(&d, rec)
		return d
	}
	for _, finding := range runFindings(rec, groups) {
		d.Add(doc.Finding, finding)
	}
	return d
}

// repeats returns the most that any case completed.
func repeats(rec *record.Record) int {
	most := 0
	for _, c := range rec.Cases {
		if len(c.Phases) > 0 {
			most = max(most, len(c.Phases[0].Observations)/c.Workers)
		}
	}
	return most
}

// conditions tells about syncing, the page cache and verification, as they really were.
func conditions(rec *record.Record) string {
	wrote := false
	var states []string
	for _, c := range rec.Cases {
		for _, p := range c.Phases {
			if writes(p.Op) {
				wrote = true
			}
			if reads(p.Op) && p.PageCache != "" {
				states = appendOnce(states, p.PageCache)
			}
		}
	}
	var facts []string
	if wrote {
		facts = append(facts, syncing(rec))
	}
	if len(states) == 1 && states[0] == record.Warm && anyPartlyCached(rec) {
		facts = append(facts, "reads warm (evicted first, but mostly cached)")
	} else if len(states) == 1 {
		facts = append(facts, "reads "+states[0])
	} else if len(states) > 1 {
		facts = append(facts, "reads cold unless marked warm")
	}
	if wrote {
		facts = append(facts, verification(rec))
	}
	return strings.Join(facts, ", ")
}

func anyPartlyCached(rec *record.Record) bool {
	return slices.ContainsFunc(rec.Cases, func(c record.Case) bool {
		return slices.ContainsFunc(c.Phases, func(p record.Phase) bool { return p.PartlyCached() })
	})
}

// storageShares tells of the reads that were evicted, and yet came in part from a cache.
func storageShares(d *doc.Document, rec *record.Record) {
	var subjects []string
	names := map[string][]string{} // by subject
	variants := rec.Variants()
	for i := range rec.Cases {
		c := &rec.Cases[i]
		for phase := 0; c.Phase(phase) != nil; phase++ {
			if !c.Phases[phase].PartlyCached() {
				continue
			}
			subject := PhaseTitle(c, phase)
			if variants[i] != "" {
				subject += " with " + variants[i]
			}
			subjects = appendOnce(subjects, subject)
			share := units.Figure(100 * c.Phases[phase].StorageShare)
			names[subject] = append(names[subject], fmt.Sprintf("%s %s%%", c.Name(), share))
		}
	}
	for _, subject := range subjects {
		d.Addf(doc.Item, "%s comes back to the same bytes, and finds them in a cache. The share from storage: %s.",
			subject, strings.Join(names[subject], ", "))
	}
}

func syncing(rec *record.Record) string {
	if rec.Method.SyncEach {
		return "each write synced"
	}
	if rec.Method.Sync {
		return "writes synced"
	}
	return "writes not synced"
}

func verification(rec *record.Record) string {
	unverified := func(c record.Case) bool { return !c.Verified && c.Status != record.Skipped }
	switch {
	case !slices.ContainsFunc(rec.Cases, unverified):
		return "data verified"
	case rec.Method.Verify:
		return "not all data verified"
	}
	return "data not verified"
}

// rates adds a group's table, and reports whether it has any ratio.
func rates(d *doc.Document, rec *record.Record, g record.Group) (anyRatio bool) {
	header := slices.Concat([]string{"phase", "back end", "MiB/s", "95%\ninterval", "kernel\ncalls", "vs\nPOSIX"}, contrastHeader)
	table := d.AddTable(ratesCaption(rec, g, g.Cases[0].Phases), 2, header...)
	for phase := range g.Cases[0].Phases {
		name := phaseName(g.Cases[0], phase)
		for _, c := range g.Cases {
			p := c.Phase(phase)
			if p == nil && phase > 0 {
				continue
			}
			row := []string{name, g.Name(c), "-", c.Status}
			name = ""
			if p != nil {
				row = append(row[:2], rateCells(p, allWarm(g, phase))...)
			}
			if versus := rec.VersusPOSIX(c, phase); versus != nil {
				row = append(row, contrastCells(*versus)...)
				anyRatio = true
			}
			table.Add(row...)
		}
	}
	if !anyRatio {
		table.Narrow(len(header) - 1 - len(contrastHeader))
	}
	return anyRatio
}

func rateCells(p *record.Phase, allWarm bool) []string {
	s := p.Summary()
	rate := units.Figure(s.Rate.Median)
	if reads(p.Op) && p.PageCache == record.Warm && !allWarm {
		rate = "warm " + rate
	}
	return []string{rate, interval(s.Rate), shortCount(s.OS.ReadCalls + s.OS.WriteCalls)}
}

func ratesCaption(rec *record.Record, g record.Group, phases []record.Phase) string {
	first := g.Cases[0]
	parts := []string{first.ChunkInWords()}
	if filters := g.Filters(); filters != "" {
		parts = append(parts, filters)
	}
	if len(rec.Hosts) > 1 {
		noun := "worker"
		if rec.Environment.MPI != "" {
			noun = "rank"
		}
		parts = append(parts, units.Plural(first.Workers, noun))
	}
	if first.Grid != nil && first.Workers > 1 {
		parts = append(parts, fmt.Sprintf("grid %s over %s", first.Grid, first.Shape))
	}
	if first.Depth > 1 {
		parts = append(parts, fmt.Sprintf("depth %d", first.Depth))
	}
	for _, p := range phases {
		parts = append(parts, fmt.Sprintf("%s '%s' (%s)", p.Op, p.Pattern, units.Bytes(p.BoxBytes)))
	}
	return strings.Join(parts, "; ")
}

// allWarm reports whether every case that measured a phase found the page cache warm.
func allWarm(g record.Group, phase int) bool {
	for _, c := range g.Cases {
		if p := c.Phase(phase); p != nil && p.PageCache != record.Warm {
			return false
		}
	}
	return true
}

// costs sets the groups side by side.
func costs(d *doc.Document, groups []record.Group) {
	table := d.AddTable("What each choice costs", 3,
		"choice", "back end", "phase", "MiB/s", "time", "wanted", "kernel\nmoved", "file")
	representative := representatives(groups)
	for _, g := range groups {
		c := representative(g)
		if c == nil {
			continue
		}
		for i := 0; c.Phase(i) != nil; i++ {
			var choice, backend, file string
			if i == 0 {
				choice = g.Variant
				backend = g.Name(c)
				file = units.Bytes(c.FileBytes)
			}
			s := c.Phases[i].Summary()
			table.Add(choice, backend, phaseName(c, i), units.Figure(s.Rate.Median), units.Seconds(median(s.Seconds)),
				units.Bytes(s.Bytes), units.Bytes(s.OS.ReadBytes+s.OS.WrittenBytes), file)
		}
	}
}
