package view

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/scope"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// addBreakdown adds each phase's scopes, calls and latency.
func addBreakdown(d *doc.Document, rec *record.Record) {
	if record.SectionOf[record.Meta](rec) != nil {
		addMetaBreakdown(d, rec)
		return
	}
	for i, name := range rec.Names() {
		c := &rec.Cases[i]
		for phase := 0; c.Phase(phase) != nil; phase++ {
			p := c.Phase(phase)
			s, q := p.Summary(), latencies(p)
			scopes := p.Breakdown(c.Workers)
			addScopeTable(d, fmt.Sprintf("%s, %s '%s': where the time of an average repeat goes", name, p.Op, p.Pattern), scopes, c.Workers)
			addTwoPhaseRates(d, scopes, s.Bytes)
			d.Addf(doc.Item, "Time per transfer: median %s, p99 %s, p99.9 %s, max %s. CPU: %s user, %s system.",
				units.Seconds(q.Median), units.Seconds(q.P99),
				units.Seconds(q.P999), units.Seconds(q.Max),
				units.Seconds(s.UserSeconds), units.Seconds(s.SystemSeconds))
		}
	}
}

func addScopeTable(d *doc.Document, caption string, scopes []record.ScopeSummary, workers int) {
	header := []string{"step", "operation", "calls", "bytes\nper call", "times\ndone"}
	if workers > 1 {
		header = append(header, "average\ntime", "longest\ntime", "slowest\nrank")
	} else {
		header = append(header, "time")
	}
	table := d.AddTable(caption, 2, header...)
	for _, s := range scopes {
		times := []string{roundedCount(s.Visits), units.Seconds(s.Seconds)}
		if workers > 1 {
			times = append(times, units.Seconds(s.MaxSeconds), strconv.Itoa(s.Slowest))
		}
		operations := operationCells(s)
		name := strings.Repeat("  ", s.Depth()) + s.Name()
		table.Add(slices.Concat([]string{name}, operations[0], times)...)
		for _, cells := range operations[1:] {
			table.Add(slices.Concat([]string{""}, cells)...)
		}
	}
}

// operationCells returns the name, calls and average volume of each of a scope's operations,
// or one row of blanks if it has none.
func operationCells(s record.ScopeSummary) [][]string {
	var rows [][]string
	for _, op := range s.Operations {
		if op.Calls < 0.5 {
			continue
		}
		name, _, _ := strings.Cut(op.Name, ":") // a reason would not fit
		volume := int64(math.Round(op.Bytes / op.Calls))
		rows = append(rows, []string{name, roundedCount(op.Calls), units.Bytes(volume)})
	}
	if rows == nil {
		return [][]string{{"", "", ""}}
	}
	return rows
}

func roundedCount(mean float64) string { return units.Count(int64(math.Round(mean))) }

// twoPhaseLevels are the scopes of two-phase I/O that have a bandwidth, from the innermost.
var twoPhaseLevels = []struct{ scope, words string }{
	{scope.POSIXCall, "the POSIX calls"},
	{scope.ContiguousIO, "contiguous I/O"},
	{scope.CollectiveCall, "the whole collective call"},
}

// addTwoPhaseRates adds the bandwidth at each level of two-phase I/O, if the phase used it.
func addTwoPhaseRates(d *doc.Document, scopes []record.ScopeSummary, bytes int64) {
	var rates []string
	for _, level := range twoPhaseLevels {
		for _, s := range scopes {
			if s.Name() == level.scope && s.MaxSeconds > 0 {
				rates = append(rates, units.Rate(float64(bytes)/units.MiB/s.MaxSeconds)+" in "+level.words)
			}
		}
	}
	if len(rates) > 0 {
		d.Addf(doc.Item, "Bandwidth, as all workers' bytes over the slowest one's time: %s.", doc.List(rates))
	}
}

// secondsIn returns the time that an observation spent in the scopes with the given paths.
func secondsIn(o record.Observation, paths ...string) float64 {
	var seconds float64
	for _, s := range o.Scopes {
		if slices.Contains(paths, s.Path) {
			seconds += s.Seconds
		}
	}
	return seconds
}
