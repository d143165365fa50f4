package page

import (
	"cmp"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// mainRoles are the roles of the candidates that the charts name, in order.
var mainRoles = []string{
	record.Current, record.NoRewrite, record.Rechunk, record.Alternative, record.RechunkAndCache, record.H5py,
}

var roleColors = map[string]int{
	record.Rechunk: 0, record.Current: 1, record.NoRewrite: 2, record.RechunkAndCache: 3, record.H5py: 5,
	record.Alternative: 2, // a design has no advice without a rewrite
}

// Tune is the Layout of the tune command. The fix is for all parts, and follows the first section.
func Tune(d *Draft, rec *record.Record) {
	if rec.Tuning().IsRemote() {
		d.add(remoteTuneSection(rec))
		return
	}
	if view.WasRerun(rec) {
		rerunPage(d, rec)
		d.eachPart(rec, func(d *Draft, part *record.Record) { d.add(priceSection(part)) })
		return
	}
	d.eachPart(rec, tunePart)
	var fix doc.Document
	fix, d.report = takeCode(d.report)
	if len(fix) > 0 {
		d.sections = slices.Insert(d.sections, min(1, len(d.sections)), section{Title: "The fix to paste", Body: fix})
	}
}

// takeCode splits a report into its code, with the headings directly above it, and the rest.
func takeCode(report doc.Document) (code, rest doc.Document) {
	for i, b := range report {
		introduces := b.Kind == doc.Heading && i+1 < len(report) && report[i+1].Kind == doc.Code
		switch {
		case introduces && strings.HasPrefix(b.Text, "The fix to paste"): // the section has that title
		case introduces || b.Kind == doc.Code:
			code = append(code, b)
		default:
			rest = append(rest, b)
		}
	}
	return code, rest
}

// A tuningCharts draws the candidates of one tuning that have trials.
type tuningCharts struct {
	rec     *record.Record
	subject record.Subject
	current *record.Candidate
	main    []*record.Candidate // those with one of the mainRoles, in that order
	others  []*record.Candidate
}

func tunePart(d *Draft, rec *record.Record) {
	t := tuningCharts{rec: rec, subject: rec.Tuning().Subject, current: rec.Candidate(record.Current)}
	if t.current == nil || len(t.current.Trials) == 0 {
		d.add(gridSection(rec.Explanation()), priceSection(rec), movesSection(rec))
		return
	}
	for _, role := range mainRoles {
		if c := rec.Candidate(role); c != nil && len(c.Trials) > 0 {
			t.main = append(t.main, c)
		}
	}
	for i := range rec.Tuning().Candidates {
		if c := &rec.Tuning().Candidates[i]; len(c.Trials) > 0 && !slices.Contains(t.main, c) {
			t.others = append(t.others, c)
		}
	}
	d.add(t.candidatesSection(), priceSection(rec), t.pipelinesSection(), t.trialsSection())
}

func (t tuningCharts) candidatesSection() section {
	s := section{
		Title: "The layouts and caches tested",
		Note: strings.TrimSpace("Longer bars are faster. In the trade-off, down and to the left is better, " +
			"and each point is labelled with its chunk. " + axisOrder(t.subject)),
		Figures: []figure{{"Speed-up of all patterns together", t.speedups()}},
	}
	// The first pattern is set against each other one or, if there is none, against the file's size.
	patterns := len(atMost(t.rec.Tuning().Patterns, mostCharts))
	if patterns == 1 {
		s.Figures = append(s.Figures, figure{"The trade-off", t.tradeOff(t.workloadTime(), t.fileSize())})
	}
	for other := 1; other < patterns; other++ {
		s.Figures = append(s.Figures, figure{"The trade-off", t.tradeOff(t.timeOf(0), t.timeOf(other))})
	}
	return s
}

func (t tuningCharts) speedups() chart.Bars {
	bars := chart.Bars{Unit: "times as fast as now"}
	if t.rec.Tuning().Design {
		bars.Unit = "times as fast as the baseline"
	}
	for _, c := range t.main {
		speedup := t.rec.Speedup(c, t.current)
		bar := chart.Bar{
			Label:  " ",
			Text:   units.Times(speedup.Median) + ", " + units.Seconds(t.workloadSeconds(c)),
			Values: []float64{speedup.Median},
			Color:  roleColors[c.Role],
		}
		if c != t.current {
			bar.Low, bar.High = bounds(speedup)
		}
		bars.Rows = append(bars.Rows, chart.Bar{Label: view.CandidateName(t.rec, c) + ": " + t.describe(c)}, bar)
	}
	return bars
}

func (t tuningCharts) workloadSeconds(c *record.Candidate) float64 {
	return record.Median(t.rec.WorkloadSeconds(c))
}

// describe returns a candidate's chunk, and whatever else sets it apart from the current one.
func (t tuningCharts) describe(c *record.Candidate) string {
	if c.Chunk == nil {
		return "contiguous"
	}
	words := []string{c.Chunk.String()}
	if !c.Filters.Equal(t.current.Filters) {
		words = append(words, filtersName(c))
	}
	if !c.DefaultCache && c != t.current {
		words = append(words, "cache "+noZeros.Replace(units.Bytes(c.CacheBytes)))
	}
	if c.KeepOpen {
		words = append(words, "kept open")
	}
	return strings.Join(words, "; ")
}

// shorterFilters leaves out the parts of a pipeline's text that --filter does not need.
var shorterFilters = strings.NewReplacer("codec=", "", ":shuffle=byte", "")

func filtersName(c *record.Candidate) string {
	if len(c.Filters) == 0 {
		return "no filter"
	}
	return shorterFilters.Replace(c.Filters.String())
}

// A cost is one axis of a trade-off.
type cost struct {
	axis chart.Axis
	of   func(*record.Candidate) float64
}

func (t tuningCharts) fileSize() cost {
	var sizes []float64
	for _, c := range slices.Concat(t.main, t.others) {
		sizes = append(sizes, float64(c.FileBytes))
	}
	u := unitFor(byteUnits, sizes)
	const roomForLabels = 1.3 // sizes are often alike, and would all lie at the top
	return cost{
		axis: chart.Axis{Title: "dataset on disk in " + u.name, Reach: roomForLabels * slices.Max(sizes) / u.size},
		of:   func(c *record.Candidate) float64 { return float64(c.FileBytes) / u.size },
	}
}

func (t tuningCharts) workloadTime() cost {
	return cost{axis: timeAxis("time of all patterns"), of: t.workloadSeconds}
}

// timeOf returns the cost that is a candidate's time for one pattern.
func (t tuningCharts) timeOf(pattern int) cost {
	p := t.rec.Tuning().Patterns[pattern]
	if _, isBox := firstBox(t.subject.Dataset(), p.Pattern); isBox {
		p.Pattern, _, _ = strings.Cut(strings.TrimSpace(p.Pattern), " ") // the options would not fit
	}
	return cost{
		axis: timeAxis("time to " + patternTitle(t.subject, p)),
		of:   func(c *record.Candidate) float64 { return record.Median(t.rec.PatternSeconds(c, pattern)) },
	}
}

// mostPoints is how many labelled points a chart has room for. The tables have every candidate.
const mostPoints = 10

// tradeOff places the candidates by two of their costs. One that was tried in two roles appears once.
func (t tuningCharts) tradeOff(x, y cost) chart.Lines {
	lines := chart.Lines{X: x.axis, Y: y.axis}
	rest := chart.Series{Name: "also tested", Color: chart.Neutral, NoLine: true}
	shown := map[string]bool{}
	for _, c := range slices.Concat(t.main, t.others) {
		point := chart.Point{X: x.of(c), Y: y.of(c), Label: t.describe(c)}
		switch {
		case slices.Contains(t.main, c):
			lines.Series = append(lines.Series, t.seriesOf(c, point))
		case !shown[point.Label] && len(shown) < mostPoints:
			rest.Points = append(rest.Points, point)
		default:
			continue
		}
		shown[point.Label] = true
	}
	if len(rest.Points) > 0 {
		lines.Series = append(lines.Series, rest)
	}
	return lines
}

func (t tuningCharts) seriesOf(c *record.Candidate, point chart.Point) chart.Series {
	name := view.CandidateName(t.rec, c)
	return chart.Series{Name: name, Color: roleColors[c.Role], NoLine: true, Points: []chart.Point{point}}
}

// pipelinesSection sets time against size for the current layout, and for one layout of each pipeline that was tried.
func (t tuningCharts) pipelinesSection() section {
	size := t.fileSize()
	lines := chart.Lines{X: t.workloadTime().axis, Y: size.axis}
	rest := chart.Series{Name: "also tested", Color: chart.Neutral, NoLine: true}
	chosen := t.pipelineCandidates()
	for _, c := range atMost(chosen, mostPoints) {
		point := chart.Point{X: t.workloadSeconds(c), Y: size.of(c), Label: filtersName(c)}
		if slices.Contains(t.main, c) {
			lines.Series = append(lines.Series, t.seriesOf(c, point))
		} else {
			rest.Points = append(rest.Points, point)
		}
	}
	if len(rest.Points) > 0 {
		lines.Series = append(lines.Series, rest)
	}
	if !slices.ContainsFunc(chosen, func(c *record.Candidate) bool { return !c.Filters.Equal(chosen[0].Filters) }) {
		return section{}
	}
	return section{
		Title:   "Compression",
		Note:    "Each choice of filters is shown with its advised chunk, or else its fastest. Down and to the left is better.",
		Figures: []figure{{"Time against size", lines}},
	}
}

// pipelineCandidates returns the candidate that stands for each pipeline, after the current one if there is a file.
func (t tuningCharts) pipelineCandidates() (chosen []*record.Candidate) {
	if len(t.rec.Tuning().Pipelines) == 0 {
		return nil
	}
	if !t.rec.Tuning().Design {
		chosen = append(chosen, t.current)
	}
	advised := func(c *record.Candidate) bool { return c.Role == record.Rechunk || c.Role == record.Alternative }
	for _, filters := range t.rec.Tuning().Pipelines {
		var best *record.Candidate
		for _, c := range slices.Concat(t.main, t.others) {
			fits := c.Filters.Equal(filters) && c.DefaultCache && c != t.current && c.Role != record.NoRewrite
			if fits && (advised(c) || best == nil || !advised(best) && t.workloadSeconds(c) < t.workloadSeconds(best)) {
				best = c
			}
		}
		if best != nil {
			chosen = append(chosen, best)
		}
	}
	return chosen
}

// priceSection shows what the other plain ways of reading pay for the advised layout. It needs no trials.
func priceSection(rec *record.Record) section {
	c := cmp.Or(rec.Candidate(record.Rechunk), rec.Candidate(record.RechunkAndCache))
	if c == nil || rec.Tuning().Design {
		return section{}
	}
	subject := rec.Tuning().Subject
	reads := slices.DeleteFunc(slices.Clone(c.OtherReads), func(r record.OtherRead) bool {
		return r.BeforeSeconds <= 0 || r.AfterSeconds <= 0
	})
	if len(reads) == 0 {
		return section{}
	}
	slices.SortStableFunc(reads, func(a, b record.OtherRead) int { return cmp.Compare(b.Slowdown(), a.Slowdown()) })
	bars := chart.Bars{Unit: "times as long as now", Mark: "as long as now"}
	for _, r := range atMost(reads, mostSeries) {
		bar := chart.Bar{
			Label:  " ",
			Text:   units.Times(r.Slowdown()) + ", " + units.Seconds(r.BeforeSeconds) + " to " + units.Seconds(r.AfterSeconds),
			Values: []float64{r.Slowdown()},
			Mark:   1,
		}
		if _, slower := record.WorstRead([]record.OtherRead{r}); slower {
			bar.Color = 1
		}
		bars.Rows = append(bars.Rows, chart.Bar{Label: view.OtherReadName(subject, r)}, bar)
	}
	return section{
		Title:   "What happens to other reads",
		Note:    cmp.Or(view.WorstPrice(subject, c), "By estimate, none of these gets clearly slower."),
		Figures: []figure{{"One read, with an empty chunk cache", bars}},
	}
}

// trialsSection compares the candidates on each whole pattern, since their trials differ in size.
func (t tuningCharts) trialsSection() section {
	s := section{Title: "Why", Note: "The bytes and the time of each pattern. They are extrapolated where only a part of it was tested."}
	for i, p := range atMost(t.rec.Tuning().Patterns, mostCharts/2) {
		var moved []chart.Bar
		var seconds []float64
		for _, c := range t.main {
			if i < len(c.MovedBytes) { // a result need not have them
				bar := trafficBar(view.CandidateName(t.rec, c), c.MovedBytes[i], p.WantedBytes)
				bar.Color = roleColors[c.Role]
				moved = append(moved, bar)
			}
			seconds = append(seconds, record.Median(t.rec.PatternSeconds(c, i)))
		}
		u := unitFor(timeUnits, seconds)
		times := chart.Bars{Unit: u.name}
		for k, c := range t.main {
			times.Rows = append(times.Rows, chart.Bar{
				Label:  view.CandidateName(t.rec, c),
				Text:   units.Seconds(seconds[k]),
				Values: []float64{seconds[k] / u.size},
				Color:  roleColors[c.Role],
			})
		}
		title := patternTitle(t.subject, p)
		if len(moved) > 0 {
			s.Figures = append(s.Figures, figure{title + ": bytes", trafficBars(moved)})
		}
		s.Figures = append(s.Figures, figure{title + ": time", times})
	}
	return s
}
