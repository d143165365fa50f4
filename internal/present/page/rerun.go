package page

import (
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// rerunPage is the Layout of a tuning in which the program's own times decide.
func rerunPage(d *Draft, rec *record.Record) {
	reruns := rec.Tuning().Reruns
	bars := chart.Bars{Unit: "times as fast as now"}
	for i := range reruns {
		r := &reruns[i]
		if r.Excluded != "" || len(r.Times()) == 0 {
			continue
		}
		gain := r.Gain(&reruns[0])
		bar := chart.Bar{
			Label:  " ",
			Text:   units.Times(gain.Median) + ", " + units.Seconds(record.Median(r.Times())),
			Values: []float64{gain.Median},
			Color:  chart.Neutral,
		}
		if color, named := roleColors[r.Role]; named {
			bar.Color = color
		}
		if i > 0 && r.HasInterval() {
			bar.Low, bar.High = bounds(gain)
		}
		bars.Rows = append(bars.Rows, chart.Bar{Label: view.RerunName(rec, r)}, bar)
	}
	fix, rest := view.SplitFix(d.report)
	d.report = rest
	runs := section{Title: "The program's runs", Note: "Longer bars are faster.", Figures: []figure{{"Wall time", bars}}}
	d.add(runs, section{Title: "The fix to paste", Body: fix})
}
