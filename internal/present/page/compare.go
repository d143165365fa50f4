package page

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/compare"
)

// Comparison is the Layout of a comparison of two results.
func Comparison(d *Draft, rec *record.Record) {
	pairs := record.SectionOf[compare.Comparison](rec).Pairs
	d.context = append(d.context, "The environment at the end is that of the new result.")
	if len(pairs) == 0 {
		return
	}
	bars := chart.Bars{Unit: "new speed relative to old", Mark: "no change"}
	for _, p := range atMost(pairs, mostRows) {
		bar := chart.Bar{
			Label: p.Case + " " + p.Phase, Text: fmt.Sprintf("%+.1f%%", 100*p.Change), Values: []float64{1 + p.Change}, Mark: 1,
		}
		if p.Low != nil {
			bar.Low, bar.High = 1+*p.Low, 1+*p.High
		}
		bars.Rows = append(bars.Rows, bar)
	}
	s := section{Title: "The changes", Note: "Longer is faster; thin bars are intervals.", Figures: []figure{{"New against old", bars}}}
	if len(pairs) > mostRows {
		s.Note += fmt.Sprintf(" These are the first %d of %d; the table has them all.", mostRows, len(pairs))
	}
	d.add(s)
}
