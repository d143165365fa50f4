package view

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// This file has the sections of a beffReport that reduce its bandwidths. In a record.Subset, indices count from 1.

// rate returns a subset's bandwidth per process in one phase.
func (r beffReport) rate(phase int, subset record.Subset) string {
	return r.perProcess(r.tables[phase].Effective(subset))
}

// methodRates returns a subset's rate with each method alone.
func (r beffReport) methodRates(phase int, subset record.Subset) []string {
	var cells []string
	for method := range r.Methods {
		subset.Method = method + 1
		cells = append(cells, r.rate(phase, subset))
	}
	return cells
}

type beffColumn struct {
	name   string
	subset record.Subset
}

// byPattern adds a table for each phase, with a row for each pattern and a last one for all.
func (r beffReport) byPattern(caption string, columns []beffColumn) {
	header := []string{"pattern"}
	for _, column := range columns {
		header = append(header, column.name)
	}
	for phase := range r.tables {
		table := r.phaseTable(phase, caption, 1, header)
		addRow := func(name string, pattern int) {
			row := []string{name}
			for _, column := range columns {
				column.subset.Pattern = pattern
				row = append(row, r.rate(phase, column.subset))
			}
			table.Add(row...)
		}
		for i, p := range r.Patterns {
			addRow(p.Name, i+1)
		}
		addRow("b_eff", 0)
	}
}

func (r beffReport) byMethods() {
	var columns []beffColumn
	for i, name := range r.Methods {
		columns = append(columns, beffColumn{name, record.Subset{Method: i + 1}})
	}
	columns = append(columns, beffColumn{name: "best at\neach size"})
	r.byPattern("MiB/s per process, mean over the sizes", columns)
}

func (r beffReport) byRepetitions() {
	var columns []beffColumn
	for i := range r.rec.Cases[0].Phases[0].Repeats() {
		columns = append(columns, beffColumn{fmt.Sprintf("repeat %d", i+1), record.Subset{Repetition: i + 1}})
	}
	columns = append(columns, beffColumn{name: "best at\neach size"})
	r.byPattern("MiB/s per process, mean over the sizes", columns)
}

// byPatternAndSize shows every fourth size, which include the first, 4 KiB and Lmax.
func (r beffReport) byPatternAndSize() {
	var columns []beffColumn
	for i := 0; i < len(r.Sizes); i += 4 {
		columns = append(columns, beffColumn{units.Bytes(r.Sizes[i]), record.Subset{Size: i + 1}})
	}
	columns = append(columns, beffColumn{name: "mean of\nall sizes"})
	r.byPattern("MiB/s per process", columns)
}

func (r beffReport) byMethodAndSize() {
	header := slices.Concat([]string{"pattern", "size"}, r.Methods, []string{"best"})
	for phase := range r.tables {
		table := r.phaseTable(phase, "MiB/s per process", 2, header)
		for pattern, p := range r.Patterns {
			label := p.Name
			for size, bytes := range r.Sizes {
				subset := record.Subset{Pattern: pattern + 1, Size: size + 1}
				row := []string{label, units.Bytes(bytes)}
				row = append(row, r.methodRates(phase, subset)...)
				row = append(row, r.rate(phase, subset))
				table.Add(row...)
				label = ""
			}
		}
	}
}

func (r beffReport) bySize() {
	header := slices.Concat([]string{"size", "all\nprocesses", "per\nprocess", "regular\npatterns", "random\npatterns"}, r.Methods)
	withSync := slices.Concat(header, []string{"time in\nfsync"})
	for phase, bandwidths := range r.tables {
		table := r.phaseTable(phase, "MiB/s; after the first column of rates, all are per process", 0, header)
		for i, bytes := range r.Sizes {
			subset := record.Subset{Size: i + 1}
			row := []string{
				units.Bytes(bytes),
				units.Figure(bandwidths.Effective(subset)),
				r.rate(phase, subset),
				r.rate(phase, record.Subset{Size: i + 1, OnlyCartesian: true}),
				r.rate(phase, record.Subset{Size: i + 1, OnlyRandom: true}),
			}
			row = append(row, r.methodRates(phase, subset)...)
			if total, sync := r.times(i, phase); sync > 0 {
				table.Header = withSync
				row = append(row, percent(sync/total))
			}
			table.Add(row...)
		}
	}
}

// figure adds the section BEFF: the effective bandwidth, and the conditions that it was measured under.
func (r beffReport) figure() {
	header := slices.Concat([]string{"", "all processes", "per process"}, r.Methods)
	table := r.AddTable("MiB/s, with each method's per process, for sizes up to "+exactBytes(r.Lmax), 1, header...)
	addRow := func(name string, tables ...record.Bandwidths) {
		total := record.Effective(tables, record.Subset{})
		row := []string{name, units.Figure(total), r.perProcess(total)}
		for method := range r.Methods {
			row = append(row, r.perProcess(record.Effective(tables, record.Subset{Method: method + 1})))
		}
		table.Add(row...)
	}
	if len(r.tables) > 1 {
		for phase, bandwidths := range r.tables {
			addRow(r.op(phase), bandwidths)
		}
	}
	addRow("b_eff", r.tables...)

	env := r.rec.Environment
	r.Addf(doc.Text, "%s with %s of memory each, on %s; %s, Linux %s",
		processes(r.rec), units.Bytes(r.MemoryBytes), hostCount(r.rec), env.CPU, env.Kernel)
	if r.Subject == record.Network {
		r.Add(doc.Text, env.MPI+"; received data checked")
	} else {
		r.Addf(doc.Text, "%s (%s), HDF5 %s; %s", env.Dir, env.FileSystem, env.HDF5, describeConditions(r.rec))
	}
	addNotes(r.Document, r.rec)
}
