package view

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

func TestRowsOfOneFilterAreToldApart(t *testing.T) {
	rows := make([]record.Candidate, 2)
	rows[0].Filters = presenttest.Pipeline("blosc:codec=lz4:level=5")
	rows[1].Filters = presenttest.Pipeline("blosc:codec=zstd:level=5")
	equal(t, briefFilters(rows[0].Filters, rows), "blosc:lz4")
	equal(t, briefFilters(rows[1].Filters, rows), "blosc:zstd")
	equal(t, briefFilters(rows[0].Filters, rows[:1]), "blosc")
}

func TestAJoinLeadsAndGainsAtLeastItsEstimateOnlyIfTimeWasLeftOut(t *testing.T) {
	for high, want := range map[float64]string{90: "at least 18x", 19: "about 18x"} {
		rec := tracedTune()
		rec.Tuning().Join = record.Join{Files: []string{"a", "b"}, Shape: record.Extents{4}, Program: 18, ProgramHigh: high}
		first := doc.Sentences(Tune(rec, Options{})[0].Text)[0]
		equal(t, first, "With its 2 files joined into one, the program should be "+want+" as fast (estimated).")
	}
}

func TestARewriteLeadsWithItsAnswerAndUsesNetCDFsNames(t *testing.T) {
	report := Rewrite(rewrite.Result{
		In: "a.nc", Out: "b.nc", Verified: true, Seconds: 2, InBytes: 900, OutBytes: 800,
		Datasets: []rewrite.Outcome{{Name: "/_nc4_non_coord_x", InBytes: 90, OutBytes: 80}},
		Notes:    []string{"Using /_nc4_non_coord_x."},
	})
	equal(t, report[0].Text, "Wrote b.nc in 2.00 s. Verified: its values, structure and attributes equal the input's. "+
		"The file has 800 B; a.nc has 900 B.")
	equal(t, strings.Join(report[1].Table.Rows[0], "|"), "/x|contiguous|contiguous|none|90 B|80 B")
	says(t, report, "Using /x.")
}
