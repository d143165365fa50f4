package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// mainRoles are the roles of the candidates that the charts name, in order.
var mainRoles = []string{record.Current, record.NoRewrite, record.Rechunk, record.RechunkAndCache, record.H5py}

var roleColors = map[string]int{
	record.Rechunk: 0, record.Current: 1, record.NoRewrite: 2, record.RechunkAndCache: 3, record.H5py: 5,
}

// Tune is the Layout of the tune command.
func Tune(d *Draft, rec *record.Record) {
	if view.WasRerun(rec) {
		rerunPage(d, rec)
		return
	}
	d.eachPart(rec, tunePart)
}

func tunePart(d *Draft, rec *record.Record) {
	if rec.Candidate(record.Current) == nil {
		d.add(gridSection(rec.Explanation()), movesSection(rec))
		return
	}
	var main []*record.Candidate
	for _, role := range mainRoles {
		if c := rec.Candidate(role); c != nil {
			main = append(main, c)
		}
	}
	fix, rest := view.SplitFix(d.report)
	d.report = rest
	d.add(candidatesSection(rec, main), section{Title: "The fix to paste", Body: fix}, trialsSection(rec, main))
}

func candidatesSection(rec *record.Record, main []*record.Candidate) section {
	s := section{
		Title:   "The candidates",
		Note:    "Longer bars are faster. On the trade-off, down and to the left is better.",
		Figures: []figure{{"The whole workload", speedups(rec, main)}},
	}
	// The first pattern is set against each other one or, if there is none, against the file's size.
	patterns := len(atMost(rec.Tuning().Patterns, mostCharts))
	if patterns == 1 {
		s.Figures = append(s.Figures, tradeOff(rec, main, timeOf(rec, 0), fileSize))
	}
	for other := 1; other < patterns; other++ {
		s.Figures = append(s.Figures, tradeOff(rec, main, timeOf(rec, 0), timeOf(rec, other)))
	}
	return s
}

func speedups(rec *record.Record, main []*record.Candidate) chart.Bars {
	current := rec.Candidate(record.Current)
	bars := chart.Bars{Unit: "times as fast as now"}
	for _, c := range main {
		speedup := rec.Speedup(c, current)
		seconds := record.Median(rec.WorkloadSeconds(c))
		bar := chart.Bar{
			Label:  " ",
			Text:   units.Times(speedup.Median) + ", " + units.Seconds(seconds),
			Values: []float64{speedup.Median},
			Color:  roleColors[c.Role],
		}
		if c != current {
			bar.Low, bar.High = bounds(speedup)
		}
		bars.Rows = append(bars.Rows, chart.Bar{Label: candidateName(c)}, bar)
	}
	return bars
}

func candidateName(c *record.Candidate) string {
	if c.Chunk == nil {
		return view.RoleName(c.Role) + ": contiguous"
	}
	name := fmt.Sprintf("%s: chunk %s, cache %s", view.RoleName(c.Role), c.Chunk, units.Bytes(c.CacheBytes))
	if c.KeepOpen {
		name += ", kept open"
	}
	return name
}

// A cost is one axis of a trade-off.
type cost struct {
	axis chart.Axis
	of   func(*record.Candidate) float64
}

var fileSize = cost{
	axis: chart.Axis{Title: "file size in MiB"},
	of:   func(c *record.Candidate) float64 { return float64(c.FileBytes) / units.MiB },
}

// timeOf returns the cost that is a candidate's time for one pattern.
func timeOf(rec *record.Record, pattern int) cost {
	p := rec.Tuning().Patterns[pattern]
	box, _, _ := strings.Cut(strings.TrimSpace(p.Pattern), " ") // the options would not fit
	return cost{
		axis: timeAxis("time to " + p.Op + " '" + box + "'"),
		of:   func(c *record.Candidate) float64 { return record.Median(rec.PatternSeconds(c, pattern)) },
	}
}

// tradeOff places every candidate by two of its costs.
func tradeOff(rec *record.Record, main []*record.Candidate, x, y cost) figure {
	place := func(c *record.Candidate) chart.Point { return chart.Point{X: x.of(c), Y: y.of(c)} }
	lines := chart.Lines{X: x.axis, Y: y.axis}
	for _, c := range main {
		series := chart.Series{Name: view.RoleName(c.Role), Color: roleColors[c.Role], NoLine: true}
		series.Points = []chart.Point{place(c)}
		lines.Series = append(lines.Series, series)
	}
	rest := chart.Series{Name: "others tried", Color: chart.Neutral, NoLine: true}
	candidates := rec.Tuning().Candidates
	for i := range candidates {
		if !slices.Contains(main, &candidates[i]) {
			rest.Points = append(rest.Points, place(&candidates[i]))
		}
	}
	if len(rest.Points) > 0 {
		lines.Series = append(lines.Series, rest)
	}
	return figure{"The trade-off", lines}
}

// trialsSection compares the candidates on each whole pattern, since their trials differ in size.
func trialsSection(rec *record.Record, main []*record.Candidate) section {
	s := section{Title: "Why", Note: "For each whole pattern. Where a trial was a part of it, the model scales it up."}
	for i, p := range atMost(rec.Tuning().Patterns, mostCharts/2) {
		var moved []chart.Bar
		times := chart.Bars{Unit: "ms"}
		for _, c := range main {
			name := view.RoleName(c.Role)
			if i < len(c.MovedBytes) { // a result need not have them
				moved = append(moved, trafficBar(name, c.MovedBytes[i], p.WantedBytes))
			}
			seconds := record.Median(rec.PatternSeconds(c, i))
			times.Rows = append(times.Rows, chart.Bar{
				Label:  name,
				Text:   units.Seconds(seconds),
				Values: []float64{1000 * seconds},
				Color:  roleColors[c.Role],
			})
		}
		if len(moved) > 0 {
			s.Figures = append(s.Figures, figure{view.PatternName(p) + ": bytes", trafficBars(moved)})
		}
		s.Figures = append(s.Figures, figure{view.PatternName(p) + ": time", times})
	}
	return s
}
