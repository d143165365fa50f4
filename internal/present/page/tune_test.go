package page

import (
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

func labelsOf(f figure) (labels []string) {
	for _, series := range f.Chart.(chart.Lines).Series {
		for _, point := range series.Points {
			labels = append(labels, point.Label)
		}
	}
	return labels
}

// pricedTuning has named axes, a second pipeline, and a read that its new layout makes 40 times as slow.
func pricedTuning() *record.Record {
	rec := presenttest.Tune()
	rec.Tuning().Subject.Axes = []string{"time", "channel"}
	c := rec.Candidate(record.Rechunk)
	c.Filters = presenttest.Pipeline("shuffle,gzip:1")
	c.OtherReads = []record.OtherRead{
		{Kind: record.WholeRead, BeforeSeconds: 1, AfterSeconds: 1},
		{Kind: record.SliceRead, Axis: 1, BeforeSeconds: 0.01, AfterSeconds: 0.4},
	}
	rec.Tuning().Pipelines = []storage.Pipeline{c.Filters}
	return rec
}

func TestTunePageHasThePriceThePipelinesAndEveryLabel(t *testing.T) {
	p := laidOut(pricedTuning(), view.Tune, Tune)
	hasTitles(t, p, "The layouts and caches tested", "The fix to paste", "What happens to other reads", "Compression", "Why", "The figures")
	want := []string{"64,16", "64,16; cache 1 MiB", "1,1024; shuffle,gzip:1", "8,8"}
	if got := labelsOf(p.Sections[0].Figures[1]); !slices.Equal(got, want) {
		t.Errorf("the trade-off's labels are %q", got)
	}
	price := p.Sections[2]
	if rows := price.Figures[0].Chart.(chart.Bars).Rows; !strings.Contains(price.Note, "40x") ||
		!strings.Contains(rows[0].Label, "channel") || !near(rows[1].Values[0], 40) {
		t.Errorf("the price is %q, with %+v", price.Note, rows)
	}
	if got := labelsOf(p.Sections[3].Figures[0]); !slices.Equal(got, []string{"no filter", "shuffle,gzip:1"}) {
		t.Errorf("the pipelines are %q", got)
	}
	if got := p.Sections[4].Figures[0].Caption; got != "read time=1, channel=all: bytes" {
		t.Errorf("the pattern is called %q", got)
	}
}

func TestAdviceWithoutTrialsHasOnlyItsPrice(t *testing.T) {
	rec := pricedTuning()
	rec.Candidate(record.Rechunk).Trials = nil
	rec.Candidate(record.Screened).Trials = nil
	p := compose(rec, "headline", nil, Tune)
	hasTitles(t, p, "The layouts and caches tested", "What happens to other reads", "Why")
	if got := labelsOf(p.Sections[0].Figures[1]); len(got) != 2 {
		t.Errorf("the points are %q", got)
	}
}

func TestUnitsSuitTheValues(t *testing.T) {
	for want, seconds := range map[string]float64{"us": 4e-4, "ms": 0.5, "seconds": 20} {
		if got := unitFor(timeUnits, []float64{1e-9, seconds}).name; got != want {
			t.Errorf("%g s is given in %s", seconds, got)
		}
	}
}

func TestAFindingNamesItsDataset(t *testing.T) {
	rec, other := presenttest.Tune(), presenttest.Tune()
	rec.Title, other.Title = "a.h5:/d", "a.h5:/e"
	rec.Parts = append(rec.Parts, other)
	findings := laidOut(rec, view.Tune, Tune).Answer[1:] // The answer for all datasets comes first.
	if !strings.HasPrefix(findings[0].Text, "a.h5:/d. ") || !strings.HasPrefix(findings[len(findings)-1].Text, "a.h5:/e. ") {
		t.Errorf("the findings are %v", findings)
	}
}

func TestTheTradeOffHasTheWeightedTime(t *testing.T) {
	rec := presenttest.Tune()
	rec.Tuning().Patterns[0].Weight = 3
	current := laidOut(rec, view.Tune, Tune).Sections[0].Figures[1].Chart.(chart.Lines).Series[0]
	if !near(current.Points[0].X, 0.3) {
		t.Errorf("the current layout is at %+v", current.Points)
	}
}
