package page

import (
	"html"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

func laidOut(rec *record.Record, report func(*record.Record, view.Options) doc.Document, layout Layout) page {
	return compose(rec, "headline", report(rec, view.Options{}), layout)
}

func hasTitles(t *testing.T, p page, want ...string) {
	t.Helper()
	var got []string
	for _, s := range p.Sections {
		got = append(got, s.Title)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the sections are %q, want %q", got, want)
	}
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-3*math.Abs(want) }

var details = []string{"Where the time goes", "Time per transfer", "Bytes asked for and bytes moved", "The figures"}

func TestRunPage(t *testing.T) {
	rec := presenttest.Pair()
	rec.Warnings = []string{"noisy"}
	p := laidOut(rec, view.Run, Run)
	hasTitles(t, p, slices.Concat([]string{"Throughput"}, details)...)
	first := p.Sections[0]
	if len(p.Context) != 2 || len(p.Warnings) != 1 || len(p.Answer) != 3 || !strings.HasPrefix(p.Answer[0].Text, "HDF5 writes") {
		t.Errorf("the context is %q, under %v and above %q", p.Context, p.Answer, p.Warnings)
	}
	rates := first.Figures[0].Chart.(chart.Bars).Rows
	if rates[0].Color != chart.Neutral || rates[1].Color == chart.Neutral || !near(rates[1].Values[0], 50) || !near(rates[1].Mark, 100) {
		t.Errorf("the rates are %+v", rates)
	}
	times := p.Sections[1].Figures[0].Chart.(chart.Bars).Rows[0].Values
	if !near(times[partOpen], 2.5) || !near(times[partTransfer], 7.5) {
		t.Errorf("the times are %v", times)
	}
	if moved := p.Sections[3].Figures[1].Chart.(chart.Bars).Rows[0]; moved.Values[0] != 2 || moved.Text != "2.0 MiB for 1.0 MiB" {
		t.Errorf("the traffic is %+v", moved)
	}
}

func TestTheSweepLeadsUnlessContiguousWins(t *testing.T) {
	measured := func(chunk record.Extents, rate float64) record.Case {
		c := presenttest.HDF5("sec2", -1, presenttest.Phase(record.Write, "256,:", rate))
		c.Chunk = chunk
		return c
	}
	rec := presenttest.Run(measured(record.Extents{16, 16}, 200), measured(record.Extents{8, 8}, 100), measured(nil, 50))
	p := laidOut(rec, view.Run, Run)
	hasTitles(t, p, slices.Concat([]string{"Rate against chunk size", "Throughput"}, details)...)
	points := p.Sections[0].Figures[0].Chart.(chart.Lines).Series[0].Points
	if len(points) != 2 || points[0].X != 64 || !near(points[0].Y, 100) || points[1].X != 256 {
		t.Errorf("the points are %+v", points)
	}
	rec.Cases[2] = measured(nil, 500)
	hasTitles(t, laidOut(rec, view.Run, Run), slices.Concat([]string{"Throughput", "Rate against chunk size"}, details)...)
}

func TestInks(t *testing.T) {
	skipped := presenttest.Plain("skipped")
	skipped.Status = record.Skipped
	got := backendColors([]record.Case{
		skipped, presenttest.HDF5("a", -1), presenttest.Plain("mine"), presenttest.Plain("yours"), presenttest.HDF5("a", -1),
	})
	if want := map[string]int{"mine": chart.Neutral, "a": 0, "yours": 1}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheBoxIsDrawnOnlyForAPattern(t *testing.T) {
	rec := presenttest.Explain()
	p := laidOut(rec, view.Explain, Explain)
	hasTitles(t, p, "One call on the chunk grid", "Bytes read and written", "Next step", "The figures")
	want := [2]chart.TileAxis{
		{Title: "index on axis 2", Length: 1024, Tile: 16, To: 1024},
		{Title: "index on axis 1", Length: 1024, Tile: 64, To: 1},
	}
	if got := p.Sections[0].Figures[0].Chart.(chart.Tiles).Axes; got != want {
		t.Errorf("the axes are %+v", got)
	}

	rec.Explanation().Patterns[0].Pattern = "what pid 7 did"
	grid := gridSection(rec.Explanation())
	if len(grid.Figures) > 0 || grid.Note != "" || len(grid.Body) != 2 {
		t.Errorf("for a named sequence the section is %+v", grid)
	}
}

func TestTunePage(t *testing.T) {
	p := laidOut(presenttest.Tune(), view.Tune, Tune)
	hasTitles(t, p, "The layouts and caches tested", "The fix to paste", "Why", "The figures")
	isCode := func(b doc.Block) bool { return b.Kind == doc.Code }
	if !slices.ContainsFunc(p.Sections[1].Body, isCode) || slices.ContainsFunc(p.Sections[3].Body, isCode) {
		t.Error("the fix is not in its own section alone")
	}
	if bars := p.Sections[0].Figures[0].Chart.(chart.Bars).Rows; len(bars) != 6 || bars[5].Text != "10x, 10.0 ms" {
		t.Errorf("the bars are %+v", bars)
	}
	series := p.Sections[0].Figures[1].Chart.(chart.Lines).Series
	if rest := series[len(series)-1].Points; len(series) != 4 || len(rest) != 1 || !near(rest[0].X, 0.2) || rest[0].Y != 1 {
		t.Errorf("the trade-off is %+v", series)
	}
}

func TestBeffPage(t *testing.T) {
	rec := presenttest.Beff()
	p := laidOut(rec, view.Beff, Beff)
	hasTitles(t, p, "Bandwidth against size", "Bandwidth by pattern", "The figures")
	if second := p.Sections[0].Figures[0].Chart.(chart.Lines).Series[1]; second.Name != "two" || !near(second.Points[0].Y, 100) {
		t.Errorf("the second method is %+v", second)
	}
	if rows := p.Sections[1].Figures[0].Chart.(chart.Bars).Rows[0]; !near(rows.Values[0], 400) || !near(rows.Mark, 200) {
		t.Errorf("the first pattern is %+v", rows)
	}
}

func TestTextStaysText(t *testing.T) {
	rec := presenttest.Run(presenttest.Plain(presenttest.Hostile, presenttest.Phase(record.Read, presenttest.Hostile, 1)))
	rec.CommandLine = presenttest.Hostile
	rec.Warnings = []string{presenttest.Hostile}
	var out strings.Builder
	if err := Write(&out, rec, presenttest.Hostile, view.Run(rec, view.Options{}), Run, doc.Prose{}); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(out.String(), "<script") {
		t.Error("the page has a script")
	}
	for _, start := range []string{"<h1>", `<td class="label">`, "Warning: ", "<pre>"} {
		if !strings.Contains(html.UnescapeString(out.String()), start+presenttest.Hostile) {
			t.Errorf("the text does not follow %s", start)
		}
	}
}
