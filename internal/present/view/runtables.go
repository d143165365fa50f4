package view

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/plan"
)

// smallTransfer is the largest transfer for which the report adds IOPS and latencies.
const smallTransfer = 64 * units.KiB

// hasSmallTransfers reports whether a phase is better told by its IOPS and latencies than by its rate alone.
func hasSmallTransfers(p *record.Phase) bool { return p.BoxBytes <= smallTransfer || p.Mixed() }

// addSmallTransfers adds the table of a group's phases that have small transfers, or a mix of directions.
func addSmallTransfers(d *doc.Document, g record.Group) {
	var rows [][]string
	for phase := range g.Cases[0].Phases {
		for _, c := range g.Cases {
			p := c.Phase(phase)
			if p == nil || !hasSmallTransfers(p) {
				continue
			}
			all := latencies(p)
			rows = append(rows, callRow(phaseName(c, phase), g.Name(c), p.Samples(""), all.Median, all.P99, all.P999))
			if !p.Mixed() {
				continue
			}
			for _, direction := range []string{record.Read, record.Write} {
				s := p.Samples(direction)
				rows = append(rows, callRow("  its "+direction+"s", "", s, record.Median(s.P50), record.Median(s.P99), record.Median(s.P999)))
			}
		}
	}
	if len(rows) > 0 {
		d.AddTable("", 2, "I/O", "back end", "MiB/s", "IOPS", "95% interval\nIOPS",
			"latency\np50", "latency\np99", "latency\np99.9").Rows = rows
	}
}

// latencies returns the median over the repeats of each percentile, which is what a suite's requirement judges. A
// result that kept none for each repeat has those of all its transfers together.
func latencies(p *record.Phase) record.Quantiles {
	q := p.Summary().Latency
	if s := p.Samples(""); len(s.P99) > 0 {
		q.Median, q.P99, q.P999 = record.Median(s.P50), record.Median(s.P99), record.Median(s.P999)
	}
	return q
}

// timeAtMedianRate returns the seconds that a repeat's work takes at the median rate. With an even number of repeats,
// the median of the times would disagree with that rate.
func timeAtMedianRate(p *record.Phase) float64 {
	s := p.Summary()
	switch {
	case s.Rate.Median == 0:
		return record.Median(s.Seconds)
	case p.CountsOperations():
		return float64(s.Transfers) / s.Rate.Median
	}
	return float64(s.Bytes) / units.MiB / s.Rate.Median
}

// callRow returns a row of the table of small transfers. The latencies are in seconds.
func callRow(phase, backend string, s record.Samples, p50, p99, p999 float64) []string {
	iops := record.Estimated(s.PerSecond)
	interval := "-"
	if iops.Low != nil {
		interval = units.Grouped(*iops.Low) + "-" + units.Grouped(*iops.High)
	}
	return []string{
		phase, backend, units.Grouped(record.Median(s.MiBPerSecond)), units.Grouped(iops.Median), interval,
		units.Seconds(p50), units.Seconds(p99), units.Seconds(p999),
	}
}

// Codecs returns a case through HDF5 for each group, and its name. It returns none unless their filters differ.
func Codecs(groups []record.Group) (cases []*record.Case, names []string) {
	for _, g := range comparableGroups(groups) {
		if c := firstMeasured(g.Cases); c != nil && c.HDF5() {
			cases = append(cases, c)
			names = append(names, strings.TrimPrefix(g.Variant, "filter "))
		}
	}
	if !slices.ContainsFunc(cases, func(c *record.Case) bool { return !c.Filters.Equal(cases[0].Filters) }) {
		return nil, nil
	}
	return cases, names
}

// addCodecs adds a table that sets the filter pipelines side by side, and reports whether there are several.
func addCodecs(d *doc.Document, groups []record.Group) bool {
	cases, names := Codecs(groups)
	if cases == nil {
		return false
	}
	header := []string{"filter", "back end", "file\nsize", "compression\nratio"}
	for i := range cases[0].Phases {
		header = append(header, phaseName(cases[0], i)+"\nMiB/s")
	}
	table := d.AddTable("The filters side by side", 2, header...)
	for i, c := range cases {
		plain := record.Subject{Shape: c.Shape, Type: c.Type}.Dataset().Bytes()
		row := []string{names[i], c.Backend, units.Bytes(c.FileBytes), units.Times(float64(plain) / float64(max(c.FileBytes, 1)))}
		for phase := 0; c.Phase(phase) != nil; phase++ {
			row = append(row, units.Grouped(c.Phases[phase].Summary().Rate.Median))
		}
		table.Add(row...)
	}
	return true
}

// addRates adds a group's table of rates, and reports whether it has any ratio to POSIX.
func addRates(d *doc.Document, rec *record.Record, g record.Group) (anyRatio bool) {
	header := []string{"I/O", "back end", "MiB/s", "95%\ninterval", "system\ncalls", "against POSIX"}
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
				row = append(row, pairedCell(*versus))
				anyRatio = true
			}
			table.Add(row...)
		}
	}
	if !anyRatio {
		table.Narrow(len(header) - 1)
	}
	return anyRatio
}

// rateCells returns a phase's rate, interval and system calls. It marks a warm read, unless all in its table are
// warm.
func rateCells(p *record.Phase, allWarm bool) []string {
	s := p.Summary()
	rate := units.Grouped(s.Rate.Median)
	if reads(p.Op) && p.PageCache == record.Warm && !allWarm {
		rate = "warm " + rate
	}
	return []string{rate, formatInterval(s.Rate), units.Count(s.OS.ReadCalls + s.OS.WriteCalls)}
}

func ratesCaption(rec *record.Record, g record.Group, phases []record.Phase) string {
	first := g.Cases[0]
	dataset := datasetOf(first.Shape, first.Type)
	dataset.Chunk = first.Chunk
	parts := []string{"Contiguous"}
	if first.Chunk != nil {
		parts[0] = "Chunks of " + describe.Chunk(dataset)
	}
	if filters := g.Filters(); filters != "" {
		parts = append(parts, filters)
	}
	if len(rec.Dirs()) > 1 {
		parts = append(parts, "folder "+first.Dir)
	}
	if len(rec.Hosts) > 1 {
		noun := "worker"
		if rec.Environment.MPI != "" {
			noun = "rank"
		}
		parts = append(parts, units.Plural(first.Workers, noun))
	}
	if first.Grid != nil && first.Workers > 1 {
		parts = append(parts, fmt.Sprintf("a %s grid of them over %s elements", first.Grid, first.Shape))
	}
	if first.Depth > 1 {
		parts = append(parts, fmt.Sprintf("queue depth %d", first.Depth))
	}
	var ops []string
	for i, p := range phases {
		ops = append(ops, p.Op)
		if i+1 < len(phases) && phases[i+1].Pattern == p.Pattern && phases[i+1].BoxBytes == p.BoxBytes {
			continue
		}
		if name := first.SizeAndOrder(i); name != "" {
			parts = append(parts, name+" "+strings.Join(ops, "s and ")+"s"+howMany(p.Pattern))
			ops = nil
			continue
		}
		covers := fmt.Sprintf("%s ('%s')", sizeInWords(p.BoxBytes), p.Pattern)
		// On a grid, a pattern is about a worker's block and not about the whole dataset.
		if words := describe.Each(dataset, p.Pattern); words != "" && (first.Grid == nil || first.Workers == 1) {
			covers = fmt.Sprintf("%s (%s, '%s')", words, sizeInWords(p.BoxBytes), p.Pattern)
		}
		parts = append(parts, "each "+doc.List(ops)+" covers "+covers)
		ops = nil
	}
	return strings.Join(parts, "; ")
}

// howMany returns what a pattern says beyond the size and order of its transfers, as the end of a phrase.
func howMany(pattern string) string {
	p, err := plan.Parse(pattern)
	switch {
	case err != nil:
		return ""
	case p.Count > 0:
		return " (" + units.Count(p.Count) + " of them)"
	case p.Walk == plan.Shuffle:
		return " (each place once)"
	}
	return ""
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

// addCosts adds a table that sets the groups side by side, each by its POSIX baseline and its representative.
func addCosts(d *doc.Document, rec *record.Record, groups []record.Group) {
	table := d.AddTable("The configurations side by side", 3,
		"configuration", "back end", "I/O", "MiB/s", "time", "bytes\nrequested", "bytes really\nmoved", "file\nsize")
	for group, representative := range representatives(groups) {
		if representative == nil {
			continue
		}
		g := groups[group]
		choice := g.Variant
		for _, c := range g.Cases {
			isBaseline := representative.Baseline >= 0 && c == &rec.Cases[representative.Baseline]
			if c != representative && !isBaseline && c.Backend != "posix" {
				continue
			}
			backend, file := c.Name(), units.Bytes(c.FileBytes)
			for i := 0; c.Phase(i) != nil; i++ {
				s := c.Phases[i].Summary()
				table.Add(choice, backend, phaseName(c, i), units.Grouped(s.Rate.Median), units.Seconds(timeAtMedianRate(c.Phase(i))),
					units.Bytes(s.Bytes), units.Bytes(s.OS.ReadBytes+s.OS.WrittenBytes), file)
				choice, backend, file = "", "", ""
			}
		}
	}
}

// addPairingNote explains the ratios to POSIX if one of them is visibly not that of the two medians.
func addPairingNote(d *doc.Document, rec *record.Record) {
	const visible = 0.03
	differs := func(c cost) bool {
		own, base := c.summaries(rec)
		return c.Low != nil && math.Abs(own.Rate.Median/base.Rate.Median/c.Ratio-1) > visible
	}
	if slices.ContainsFunc(costsOf(rec, func(*record.Case) bool { return true }), differs) {
		d.Add(doc.Text, "Each repeat is compared with the POSIX repeat next to it in time, "+
			"so a difference need not match that of the two medians.")
	}
}
