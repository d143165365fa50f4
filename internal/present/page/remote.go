package page

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// remoteSection charts each reader's time for each pattern, and for listing the file.
func remoteSection(e *record.Explanation) section {
	s := section{Title: "Time on object storage"}
	add := func(caption string, costs []record.RemoteCost) {
		bars := chart.Bars{Unit: "seconds", Parts: []string{"waiting for requests", "receiving bytes"}}
		for _, c := range costs {
			waiting := float64(c.Requests) * e.Remote.LatencySeconds
			bars.Rows = append(bars.Rows, chart.Bar{
				Label: c.Reader, Values: []float64{waiting, c.Seconds - waiting},
				Text: fmt.Sprintf("%s, %s", units.Seconds(c.Seconds), units.Plural(c.Requests, "request")),
			})
		}
		if len(costs) > 0 {
			s.Figures = append(s.Figures, figure{caption, bars})
		}
	}
	for _, p := range atMost(e.Patterns, mostCharts) {
		add(view.DescribeCalls(e, p), p.Remote)
	}
	add("Listing the file", e.Remote.Listing)
	return s
}

// remoteTuneSection charts each reader's time before and after the advice.
func remoteTuneSection(rec *record.Record) section {
	bars := chart.Bars{Unit: "seconds"}
	current := rec.Candidate(record.Current)
	for _, now := range current.Remote {
		bars.Rows = append(bars.Rows, chart.Bar{Label: now.Reader})
		for _, c := range []*record.Candidate{current, rec.Candidate(record.Rechunk)} {
			if c == nil {
				continue
			}
			seconds := c.Outcome(now.Reader).TotalSeconds()
			bars.Rows = append(bars.Rows, chart.Bar{
				Label: view.RoleName(c.Role), Values: []float64{seconds}, Text: units.Seconds(seconds), Color: roleColors[c.Role],
			})
		}
	}
	return section{Title: "Time on object storage", Figures: []figure{{"These reads, for each reader", bars}}}
}

// objectSection charts the rates of a run on object storage.
func objectSection(rec *record.Record) section {
	s := section{Title: "Throughput"}
	for _, g := range atMost(view.ObjectGroups(rec), mostCharts) {
		bars := chart.Bars{Unit: "MiB/s"}
		for _, c := range g.Cases {
			rate := c.Phases[g.Phase].Summary().Rate
			bar := chart.Bar{Label: view.ObjectCaseName(c), Values: []float64{rate.Median}, Text: units.Rate(rate.Median)}
			if rate.Low != nil {
				bar.Low, bar.High = *rate.Low, *rate.High
			}
			if c.Library == record.LibHDF5 {
				bar.Color = 1
			}
			bars.Rows = append(bars.Rows, bar)
		}
		s.Figures = append(s.Figures, figure{g.Title(), bars})
	}
	return s
}
