package page

import (
	"fmt"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Overview is the Layout of a report on several results.
func Overview(d *Draft, rec *record.Record) {
	o := record.SectionOf[record.Overview](rec)
	d.context = append(d.context, "The environment at the end is that of "+o.Results[len(o.Results)-1].Label+".")
	s := section{Title: "Side by side", Note: "Longer is faster; thin bars are 95% intervals."}
	draw := sideBySide
	if o.Trend && len(o.Results) > 2 {
		s = section{Title: "Over time", Note: "Higher is faster; thin bars are 95% intervals."}
		draw = overTime
	}
	if len(o.Figures) > mostRows {
		s.Note += fmt.Sprintf(" These are the first %d of %d; the tables have them all.", mostRows, len(o.Figures))
	}
	for _, f := range atMost(o.Figures, mostRows) {
		s.Figures = append(s.Figures, figure{f.Name, draw(o, f)})
	}
	d.add(s)
}

func sideBySide(o *record.Overview, f record.Figure) chart.Chart {
	bars := chart.Bars{Unit: f.Unit}
	for _, level := range atMost(f.Rates, mostRows) {
		bars.Rows = append(bars.Rows, chart.Bar{
			Label: o.Results[level.Result].Label, Text: units.Figure(level.Median),
			Values: []float64{level.Median}, Low: level.Low, High: level.High,
		})
	}
	return bars
}

func overTime(o *record.Overview, f record.Figure) chart.Chart {
	started := func(result int) time.Time {
		when, _ := time.Parse(time.RFC3339, o.Results[result].Started) // a time that is not valid is zero, and was sorted first
		return when
	}
	span := started(len(o.Results) - 1).Sub(started(0))
	unit, name := 24*time.Hour, "days"
	if span < 2*unit {
		unit, name = time.Minute, "minutes"
	}
	series := chart.Series{Name: o.Results[0].Host}
	for _, level := range f.Rates {
		x := max(float64(started(level.Result).Sub(started(0)))/float64(unit), aboveZero)
		series.Points = append(series.Points, chart.Point{X: x, Y: level.Median, Low: level.Low, High: level.High})
	}
	axis := chart.Axis{
		Title: name + " since " + started(0).Format("2006-01-02 15:04"),
		Reach: max(float64(span)/float64(unit), 1),
	}
	return chart.Lines{X: axis, Y: chart.Axis{Title: f.Unit}, Series: []chart.Series{series}}
}
