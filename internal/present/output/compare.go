package output

import (
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/page"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/compare"
)

func comparisonOf(rec *record.Record) *compare.Comparison {
	return record.SectionOf[compare.Comparison](rec)
}

// comparison says how a comparison is shown. It is not among the commands, since no result file holds one.
var comparison = command{
	report:   func(rec *record.Record, _ view.Options) doc.Document { return view.Comparison(comparisonOf(rec)) },
	headline: func(rec *record.Record) string { return view.ComparisonFinding(comparisonOf(rec)) },
	page:     page.Comparison,
	csv:      pairRows,
}

// pairRows writes the CSV of a comparison, with a row for each pair.
func pairRows(rec *record.Record, row rowFunc) {
	row("case", "phase", "unit", "old", "new", "change", "change_low", "change_high", "p", "verdict", "differs", "disturbance")
	for _, p := range comparisonOf(rec).Pairs {
		var low, high any = "", ""
		if p.Low != nil {
			low, high = *p.Low, *p.High
		}
		row(p.Case, p.Phase, p.Unit, p.Old, p.New, p.Change, low, high, p.P, p.Verdict, p.Differs, p.Disturbance)
	}
}
