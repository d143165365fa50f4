package page

import (
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/latency"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// These limit how much of a large result the charts show. The tables have all of it.
const (
	mostRows   = 60
	mostSeries = 12
	mostCharts = 8 // in a section
)

func atMost[T any](list []T, n int) []T { return list[:min(len(list), n)] }

// A namedCase is a case with the name and the color that a chart gives it.
type namedCase struct {
	name string
	*record.Case
	color int
}

// eachPhase draws a chart for each phase, from the cases that have measured it.
func eachPhase(cases []namedCase, draw func(cases []namedCase, phase int) chart.Chart) []figure {
	var figures []figure
	for phase := range mostCharts {
		measured := slices.DeleteFunc(slices.Clone(cases), func(s namedCase) bool { return s.Phase(phase) == nil })
		if len(measured) > 0 {
			figures = append(figures, figure{view.PhaseTitle(measured[0].Case, phase), draw(measured, phase)})
		}
	}
	return figures
}

// bounds returns the ends of an interval, or zeros, which charts do not draw, if there is none.
func bounds(e record.Estimate) (low, high float64) {
	if e.Low == nil {
		return 0, 0
	}
	return *e.Low, *e.High
}

func sizeAxis(title string) chart.Axis {
	format := func(v float64) string { return sizeLabel(int64(v)) }
	return chart.Axis{Title: title, Base: 2, Format: format}
}

var noZeros = strings.NewReplacer(".00 ", " ", ".0 ", " ")

func timeAxis(title string) chart.Axis {
	format := func(v float64) string { return noZeros.Replace(units.Seconds(v)) }
	return chart.Axis{Title: title, Base: 10, Format: format}
}

// The parts of a bar of scopeTimes.
const (
	partOpen = iota
	partTransfer
	partExchange
	partClose
	partSync
)

var partNames = []string{
	partOpen:     "open, create",
	partTransfer: "transfer",
	partExchange: "exchange",
	partClose:    "flush, close",
	partSync:     "sync",
}

// partOf returns the part that an outermost scope counts in.
func partOf(scope string) int {
	switch scope {
	case record.ScopeTransfer:
		return partTransfer
	case record.ScopeFlush, record.ScopeClose:
		return partClose
	case record.ScopeSync:
		return partSync
	}
	return partOpen
}

// scopeTimes charts where each case's time went in a phase.
func scopeTimes(cases []namedCase, phase int) chart.Chart {
	bars := chart.Bars{Unit: "ms, mean of a repeat", Parts: partNames}
	for _, c := range cases {
		milliseconds := make([]float64, len(partNames))
		var total float64
		for _, b := range c.Phases[phase].Breakdown(c.Workers) {
			switch {
			case b.Depth() == 0:
				milliseconds[partOf(b.Path)] += 1000 * b.Seconds
				total += b.Seconds
			case b.Name() == record.Exchange: // which is inside the transfer
				milliseconds[partTransfer] -= 1000 * b.Seconds
				milliseconds[partExchange] += 1000 * b.Seconds
			}
		}
		bars.Rows = append(bars.Rows, chart.Bar{Label: c.name, Values: milliseconds, Text: units.Seconds(total)})
	}
	return bars
}

// latencies charts the cumulative distribution of the time of one transfer.
func latencies(cases []namedCase, phase int) chart.Chart {
	noun := "transfer"
	if len(cases) > 0 && cases[0].Phases[phase].CountsOperations() {
		noun = "operation"
	}
	lines := chart.Lines{X: timeAxis("time of one " + noun), Y: chart.Axis{Title: "% of " + noun + "s done by then"}}
	for _, c := range cases {
		series := chart.Series{Name: c.name, Color: c.color, NoGlyphs: true}
		for percent := 0.0; percent <= 100; percent++ {
			share := max(percent/100, 1e-9)
			seconds := latency.Quantile(c.Phases[phase].Latency, share)
			series.Points = append(series.Points, chart.Point{X: seconds, Y: 100 * share})
		}
		lines.Series = append(lines.Series, series)
	}
	return lines
}

// trafficBar returns a bar of the bytes moved for each byte requested.
func trafficBar(label string, moved, wanted int64) chart.Bar {
	return chart.Bar{
		Label:  label,
		Text:   units.Bytes(moved) + " for " + units.Bytes(wanted),
		Values: []float64{float64(moved) / float64(wanted)},
		Mark:   1,
	}
}

func trafficBars(rows []chart.Bar) chart.Bars {
	return chart.Bars{Unit: "bytes moved for each byte requested", Mark: "only what was requested", Rows: rows}
}

// traffic charts the bytes that the kernel moved for each byte that was requested.
func traffic(cases []namedCase, phase int) chart.Chart {
	var rows []chart.Bar
	for _, c := range cases {
		s := c.Phases[phase].Summary()
		rows = append(rows, trafficBar(c.name, s.OS.ReadBytes+s.OS.WrittenBytes, s.Bytes))
	}
	return trafficBars(rows)
}

// aboveZero stands for 0, which charts leave out.
const aboveZero = 1e-9

// step returns the points of a level line between two places on the X axis, either of which may be 0.
func step(from, to, level float64) []chart.Point {
	level = max(level, aboveZero)
	return []chart.Point{{X: max(from, aboveZero), Y: level}, {X: to, Y: level}}
}

// ratePoint returns a phase's median rate with its interval, at x.
func ratePoint(x float64, p *record.Phase) chart.Point {
	rate := p.Summary().Rate
	low, high := bounds(rate)
	return chart.Point{X: x, Y: rate.Median, Low: low, High: high}
}

func rateOverTime(cases []namedCase, phase int) chart.Chart {
	lines := chart.Lines{X: chart.Axis{Title: "seconds"}, Y: chart.Axis{Title: "MiB/s"}}
	for _, c := range cases {
		series := chart.Series{Name: c.name, Color: c.color, NoGlyphs: true}
		p := &c.Phases[phase]
		from := 0.0
		for _, interval := range p.TimelineOf(p.Summary().Middle) {
			rate := float64(interval.Bytes) / units.MiB / (interval.Seconds - from)
			series.Points = append(series.Points, step(from, interval.Seconds, rate)...)
			from = interval.Seconds
		}
		lines.Series = append(lines.Series, series)
	}
	return lines
}
