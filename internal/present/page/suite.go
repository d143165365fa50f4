package page

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Suite lays out the verdicts, and then the first charts of each job. The function layoutOf returns a job's own
// Layout.
func Suite(d *Draft, rec *record.Record, layoutOf func(*record.Record) Layout) {
	// The report goes on with the heading of the requirements, and the next heading is that of the first job.
	end := len(d.report)
	if i := slices.IndexFunc(d.report[1:], func(b doc.Block) bool { return b.Kind == doc.Heading }); i >= 0 {
		end = i + 1
	}
	d.add(section{Title: d.report[0].Text, Body: d.report[1:end]})
	d.report = d.report[end:]
	requirements := section{Title: "Measured against required", Note: "Bars are medians; thin bars are 95% intervals."}
	for _, job := range record.SectionOf[record.Suite](rec).Jobs {
		for _, r := range job.Requirements {
			if bars := requirementBars(r); len(bars.Rows) > 0 && len(requirements.Figures) < mostRows {
				requirements.Figures = append(requirements.Figures, figure{job.Name + ": " + r.Text, bars})
			}
		}
	}
	d.add(requirements)
	for _, part := range atMost(rec.Parts, mostRows) {
		var own Draft
		layoutOf(part)(&own, part)
		for _, s := range atMost(own.sections, sectionsOfJob) {
			s.Title = part.Title + ": " + s.Title
			d.add(s)
		}
	}
}

// sectionsOfJob is how many of a job's sections a suite's page shows: its rates, and its rate over time.
const sectionsOfJob = 2

func requirementBars(r record.Requirement) chart.Bars {
	bars := chart.Bars{Unit: r.Unit, Mark: "the requirement"}
	scale := 1.0
	if r.Unit == record.InSeconds {
		bars.Unit = "ms"
		scale = 1000
	}
	for _, c := range atMost(r.Checks, mostRows) {
		if c.Median > 0 {
			bars.Rows = append(bars.Rows, chart.Bar{
				Label: c.Case, Text: view.Quantity(c.Median, r.Unit) + ", " + view.StatusInWords(c.Status),
				Values: []float64{scale * c.Median}, Low: scale * c.Low, High: scale * c.High, Mark: scale * r.Bound,
			})
		}
	}
	return bars
}
