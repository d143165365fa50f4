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

// Run is the Layout of the run command. It suits any record that has cases.
func Run(d *Draft, rec *record.Record) {
	if rec.OnObjectStorage() {
		d.add(objectSection(rec))
		return
	}
	best := view.BestGroup(rec)
	if best == nil {
		return
	}
	d.add(ratioSections(rec)...)
	groups := rec.Groups()
	sweeps := []section{codecSection(groups)}
	for _, sweep := range rec.Sweeps() {
		sweeps = append(sweeps, sweepSection(rec, sweep))
	}
	// Contiguous storage has no place on an axis of chunk sizes, so if it wins, the bars lead.
	anyChunked := slices.ContainsFunc(rec.Cases, func(c record.Case) bool { return c.Chunk != nil })
	if best.Cases[0].Chunk == nil && anyChunked {
		d.add(throughputSection(rec, groups))
		d.add(sweeps...)
	} else {
		d.add(sweeps...)
		d.add(throughputSection(rec, groups))
	}

	cases, note := detailedCases(rec, groups, best)
	d.add(timelineSection(cases, note))
	latencyTitle := "Time per operation"
	if record.SectionOf[record.Meta](rec) == nil {
		latencyTitle = "Time per transfer"
		d.add(section{Title: "Where the time goes", Note: note, Figures: eachPhase(cases, scopeTimes)})
	}
	d.add(section{Title: latencyTitle, Note: note, Figures: eachPhase(cases, latencies)})
	d.add(section{
		Title:   "Bytes asked for and bytes moved",
		Note:    strings.TrimSpace("What the kernel read and wrote, beside what the pattern asked for. " + note),
		Figures: eachPhase(cases, traffic),
	})
}

// mostDetailed is how many cases of different groups one chart can tell apart.
const mostDetailed = 8

// detailedCases returns the cases to show in detail: all if they are few, or else those of the best
// group, with a note that says so.
func detailedCases(rec *record.Record, groups []record.Group, best *record.Group) (cases []namedCase, note string) {
	if len(groups) > 1 && len(rec.Cases) <= mostDetailed {
		for i, name := range rec.Names() {
			cases = append(cases, namedCase{name, &rec.Cases[i], i})
		}
		return cases, ""
	}
	color := backendColors(rec.Cases)
	for _, c := range atMost(best.Cases, mostSeries) {
		cases = append(cases, namedCase{best.Name(c), c, color[c.Name()]})
	}
	if len(groups) > 1 {
		note = "For the fastest configuration: " + best.Variant + "."
	}
	return cases, note
}

// backendColors gives each back end the same color in every chart. The first that does not use the library gets the
// neutral one.
func backendColors(cases []record.Case) map[string]int {
	all := map[string]int{}
	plain := slices.IndexFunc(cases, func(c record.Case) bool { return !c.HDF5() && c.Status != record.Skipped })
	if plain >= 0 {
		all[cases[plain].Name()] = chart.Neutral
	}
	next := 0
	for _, c := range cases {
		if _, ok := all[c.Name()]; !ok && c.Status != record.Skipped {
			all[c.Name()] = next
			next++
		}
	}
	return all
}

func throughputSection(rec *record.Record, groups []record.Group) section {
	s := section{Title: "Throughput", Note: "Median rate from open to close; longer is faster. Any words beside a bar compare it with POSIX."}
	var shown []namedCase
	variants := map[*record.Case]string{}
	for i, g := range groups {
		if i > 0 && len(shown)+len(g.Cases) > mostRows {
			s.Note += fmt.Sprintf(" These are the first %d of %d configurations; the tables have them all.", i, len(groups))
			break
		}
		for _, c := range atMost(g.Cases, mostRows) {
			shown = append(shown, namedCase{name: g.Name(c), Case: c})
			variants[c] = g.Variant
		}
	}
	s.Figures = eachPhase(shown, func(cases []namedCase, phase int) chart.Chart {
		bars := chart.Bars{Unit: "MiB/s", Mark: "POSIX, doing the same work"}
		heading := ""
		for _, c := range cases {
			if variants[c.Case] != heading {
				heading = variants[c.Case]
				bars.Rows = append(bars.Rows, chart.Bar{Label: heading})
			}
			bars.Rows = append(bars.Rows, rateBar(rec, c, phase))
		}
		return bars
	})
	return s
}

// rateBar returns a case's rate in a phase, with its POSIX baseline as the mark.
func rateBar(rec *record.Record, c namedCase, phase int) chart.Bar {
	rate := c.Phases[phase].Summary().Rate
	bar := chart.Bar{Label: c.name, Values: []float64{rate.Median}, Text: units.Figure(rate.Median)}
	bar.Low, bar.High = bounds(rate)
	if !c.HDF5() {
		bar.Color = chart.Neutral
	}
	if versus := rec.VersusPOSIX(c.Case, phase); versus != nil {
		bar.Mark = rec.Cases[c.Baseline].Phases[phase].Summary().Rate.Median
		bar.Text += ", " + strings.Replace(versus.Verdict, record.Unknown, "no clear difference", 1)
	}
	return bar
}

// sweepSection has a chart for each variant and phase, with a line for each back end.
func sweepSection(rec *record.Record, sweep record.Sweep) section {
	s := section{Title: "Rate against " + sweep.Setting, Note: "Higher is faster; thin bars are 95% intervals."}
	var variants []string
	byVariant := map[string][]record.Series{}
	var firsts record.Group // the first case of each series, to tell whether any has filters
	for _, series := range sweep.Series {
		if byVariant[series.Variant] == nil {
			variants = append(variants, series.Variant)
		}
		byVariant[series.Variant] = append(byVariant[series.Variant], series)
		firsts.Cases = append(firsts.Cases, series.Cases[0])
	}
	axes := chart.Lines{X: sizeAxis(sweep.Setting), Y: chart.Axis{Title: "MiB/s"}}
	if sweep.Setting == record.ByWorkers {
		axes.X.Format = nil
	}
	if firsts.Filters() != "" { // plain files would dwarf filtered ones
		axes.Y.Base = 10
	}
	color := backendColors(rec.Cases)
	for _, variant := range variants {
		all := byVariant[variant]
		lead := all[0].Cases[0]
		for phase := 0; lead.Phase(phase) != nil && len(s.Figures) < mostCharts; phase++ {
			if !variesInPhase(sweep, all[0], phase) {
				continue
			}
			lines := axes
			for _, series := range atMost(all, mostSeries) {
				c := series.Cases[0]
				line := chart.Series{Name: firsts.Name(c), Color: color[c.Name()]}
				for _, c := range series.Cases {
					if p := c.Phase(phase); p != nil {
						line.Points = append(line.Points, ratePoint(float64(sweep.Value(c)), p))
					}
				}
				lines.Series = append(lines.Series, line)
			}
			caption := view.PhaseTitle(lead, phase)
			if variant != "" {
				caption += ", " + variant
			}
			s.Figures = append(s.Figures, figure{caption, lines})
		}
	}
	return s
}

// variesInPhase reports whether the swept setting changes in a phase. It is false for a read that stayed the same
// while the size of the writes varied.
func variesInPhase(sweep record.Sweep, series record.Series, phase int) bool {
	last := series.Cases[len(series.Cases)-1].Phase(phase)
	if sweep.Setting != record.ByTransfer || last == nil {
		return true
	}
	return series.Cases[0].Phases[phase].BoxBytes != last.BoxBytes
}

func timelineSection(cases []namedCase, note string) section {
	s := section{Title: "Rate over time", Note: "From the repeat with the median time; a write ends with its sync. " + note}
	if len(cases) > 0 && len(cases[0].Phases[0].Timeline) > 0 {
		s.Figures = eachPhase(cases, rateOverTime)
	}
	return s
}

// codecSection sets each filter pipeline's rate against its file's size. It is empty unless the pipelines differ.
func codecSection(groups []record.Group) section {
	codecs, names := view.Codecs(groups)
	var cases []namedCase
	for i, c := range atMost(codecs, mostSeries) {
		cases = append(cases, namedCase{names[i], c, i})
	}
	tradeOff := func(cases []namedCase, phase int) chart.Chart {
		lines := chart.Lines{X: chart.Axis{Title: "file size in MiB"}, Y: chart.Axis{Title: "MiB/s", Base: 10}}
		for _, c := range cases {
			point := ratePoint(float64(c.FileBytes)/units.MiB, &c.Phases[phase])
			lines.Series = append(lines.Series, chart.Series{Name: c.name, Color: c.color, NoLine: true, Points: []chart.Point{point}})
		}
		return lines
	}
	return section{Title: "Size against speed", Note: "Up and to the left is better.", Figures: eachPhase(cases, tradeOff)}
}

// Meta is the Layout of the meta command.
func Meta(d *Draft, rec *record.Record) {
	var cases []namedCase
	for i, name := range atMost(rec.MetaNames(), mostRows) {
		cases = append(cases, namedCase{name: name, Case: &rec.Cases[i]})
	}
	rates := func(cases []namedCase, phase int) chart.Chart {
		bars := chart.Bars{Unit: "operations a second"}
		for _, c := range cases {
			bars.Rows = append(bars.Rows, rateBar(rec, c, phase))
		}
		return bars
	}
	d.add(section{Title: "Operations", Note: "Median rate; longer is faster.", Figures: eachPhase(cases, rates)})
}
