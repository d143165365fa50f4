package page

import (
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Beff is the Layout of the beff command.
func Beff(d *Draft, rec *record.Record) {
	bySize := section{
		Title: "Bandwidth against size",
		Note:  "Each method over all patterns; b_eff takes the best method at each size.",
	}
	byPattern := section{Title: "Bandwidth by pattern", Note: "The mean over the sizes."}
	for phase, table := range rec.Bandwidths() {
		title := view.PhaseTitle(&rec.Cases[0], phase)
		bySize.Figures = append(bySize.Figures, figure{title, methodLines(rec, table)})
		byPattern.Figures = append(byPattern.Figures, figure{title, patternBars(rec, table)})
	}
	d.context = append(d.context, rec.Notes...)
	d.add(bySize, byPattern)
}

const perProcessUnit = "MiB/s per process"

func perProcess(rec *record.Record, table record.Bandwidths, part record.Subset) float64 {
	return table.Effective(part) / float64(len(rec.Hosts))
}

// methodLines charts each method's bandwidth against the size.
func methodLines(rec *record.Record, table record.Bandwidths) chart.Lines {
	b := rec.Beff()
	lines := chart.Lines{X: sizeAxis("size"), Y: chart.Axis{Title: perProcessUnit}}
	for method, name := range b.Methods {
		series := chart.Series{Name: name, Color: method}
		for size, bytes := range b.Sizes {
			rate := perProcess(rec, table, record.Subset{Size: size + 1, Method: method + 1})
			series.Points = append(series.Points, chart.Point{X: float64(bytes), Y: rate})
		}
		lines.Series = append(lines.Series, series)
	}
	return lines
}

// patternBars charts each pattern's bandwidth, with b_eff as the mark.
func patternBars(rec *record.Record, table record.Bandwidths) chart.Bars {
	bars := chart.Bars{Unit: perProcessUnit, Mark: "b_eff"}
	overall := perProcess(rec, table, record.Subset{})
	for pattern, p := range rec.Beff().Patterns {
		rate := perProcess(rec, table, record.Subset{Pattern: pattern + 1})
		bar := chart.Bar{Label: p.Name, Values: []float64{rate}, Text: units.Figure(rate), Mark: overall}
		bars.Rows = append(bars.Rows, bar)
	}
	return bars
}
