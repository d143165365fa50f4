package view

import (
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// smallTransfer is the size up to which calls and their times say more than bytes.
const smallTransfer = 64 * units.KiB

// smallTransfers adds the table of a group's phases that have small transfers, or a mix of directions.
func smallTransfers(d *doc.Document, g record.Group) {
	var rows [][]string
	for phase := range g.Cases[0].Phases {
		for _, c := range g.Cases {
			p := c.Phase(phase)
			if p == nil || p.BoxBytes > smallTransfer && !p.Mixed() {
				continue
			}
			all := p.Summary().Latency
			rows = append(rows, callRow(phaseName(c, phase), g.Name(c), p.Samples(""), all.Median, all.P99, all.P999))
			if !p.Mixed() {
				continue
			}
			for _, direction := range []string{record.Read, record.Write} {
				s := p.Samples(direction)
				rows = append(rows, callRow("  its "+direction+"s", "", s, median(s.P50), median(s.P99), median(s.P999)))
			}
		}
	}
	if len(rows) > 0 {
		d.AddTable("", 2, "phase", "back end", "MiB/s", "IOPS", "95%\ninterval", "p50", "p99", "p99.9").Rows = rows
	}
}

func callRow(phase, backend string, s record.Samples, p50, p99, p999 float64) []string {
	iops := record.Estimated(s.PerSecond)
	return []string{
		phase, backend, units.Figure(median(s.MiBPerSecond)), units.Figure(iops.Median), interval(iops),
		units.Seconds(p50), units.Seconds(p99), units.Seconds(p999),
	}
}

// queues says what kept transfers in flight.
func queues(d *doc.Document, rec *record.Record) {
	var kinds []string
	for _, c := range rec.Cases {
		for _, p := range c.Phases {
			if p.Queue != "" {
				kinds = appendOnce(kinds, p.Queue)
			}
		}
	}
	if len(kinds) == 0 {
		return
	}
	text := "Transfers were kept in flight by " + strings.Join(kinds, ", or ") + "."
	if slices.ContainsFunc(kinds, func(kind string) bool { return kind != record.Threads }) {
		text += " The kernel calls of io_uring are counted at submission."
	}
	d.Add(doc.Item, text)
}

// Codecs returns the case that stands for each group, if their filters differ.
func Codecs(groups []record.Group) (cases []*record.Case, names []string) {
	for _, g := range rivals(groups) {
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

// codecs sets the filters side by side, and reports whether there are several.
func codecs(d *doc.Document, groups []record.Group) bool {
	cases, names := Codecs(groups)
	if cases == nil {
		return false
	}
	header := []string{"", "back end", "file", "ratio"}
	for i := range cases[0].Phases {
		header = append(header, phaseName(cases[0], i)+"\nMiB/s")
	}
	table := d.AddTable("Codecs", 2, header...)
	for i, c := range cases {
		plain := record.Subject{Shape: c.Shape, Type: c.Type}.Dataset().Bytes()
		row := []string{names[i], c.Backend, units.Bytes(c.FileBytes), units.Times(float64(plain) / float64(max(c.FileBytes, 1)))}
		for phase := 0; c.Phase(phase) != nil; phase++ {
			row = append(row, units.Figure(c.Phases[phase].Summary().Rate.Median))
		}
		table.Add(row...)
	}
	return true
}
