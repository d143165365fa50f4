package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/record"
)

// ratioSections draws a heat map if a run swept two things, and then the ratio to POSIX against what it swept.
func ratioSections(rec *record.Record) []section {
	var hdf5, plain []measured
	for i := range rec.Cases {
		c := &rec.Cases[i]
		for phase := 0; c.Phase(phase) != nil; phase++ {
			m := measured{c, c.Phase(phase), rec.VersusPOSIX(c, phase)}
			if m.versus != nil && m.versus.Low == nil { // The ratio of a few noisy pairs can contradict the rates.
				m.versus = nil
			}
			if c.HDF5() {
				hdf5 = append(hdf5, m)
			} else if m.versus != nil {
				plain = append(plain, m)
			}
		}
	}
	lines := section{Title: "Speed relative to POSIX", Note: "Below the line at 1 is slower than POSIX; thin bars are 95% intervals."}
	maps := section{Title: "Heat map"}
	kinds := groupBy(append(hdf5, plain...), measured.kind)
	for _, kind := range atMost(kinds, mostCharts) {
		withRatio := slices.DeleteFunc(slices.Clone(kind), func(m measured) bool { return m.versus == nil })
		lines.Figures = append(lines.Figures, ratioFigures(rec, withRatio, max(mostCharts/len(kinds), 1))...)
		maps.Figures = append(maps.Figures, heatMap(rec, kind)...)
	}
	return []section{maps, lines}
}

// kind names the measurements that belong in one chart: those of one operation, with the same options.
func (m measured) kind() string { return strings.TrimSpace(m.phase.Op + " " + m.phase.Options()) }

func (m measured) backend() string { return m.Backend }

// ratioFigures draws the ratios along the first dimension that has several sizes. Each variant gets a chart with a line
// for each back end. If that would make more than most charts, there is one, with the variants of the first back end.
func ratioFigures(rec *record.Record, all []measured, most int) (figures []figure) {
	dimensions := varied(rec, all)
	i := slices.IndexFunc(dimensions, func(d dimension) bool {
		sizes := slices.DeleteFunc(d.levels(all), func(l level) bool { return l.size == 0 })
		return len(sizes) > 1 && sizes[0].size != sizes[len(sizes)-1].size
	})
	if i < 0 {
		return nil
	}
	x := dimensions[i]
	others := slices.Delete(dimensions, i, i+1)
	variant := func(m measured) string { return describe(others, m) }
	all = slices.DeleteFunc(all, func(m measured) bool { return x.of(m).size == 0 })
	backends, variants := groupBy(all, measured.backend), groupBy(all, variant)
	sharedByAll := !slices.ContainsFunc(variants, func(v []measured) bool { return len(groupBy(v, measured.backend)) < len(backends) })
	if len(variants) > 1 && (len(backends) == 1 || len(variants) > most || !sharedByAll) {
		name := func(m measured) string { return m.Backend + ", " + variant(m) }
		if len(groupBy(all, name)) <= mostSeries && len(backends) > 1 {
			return []figure{{all[0].kind(), ratioLines(x, all, name)}}
		}
		return []figure{{all[0].kind() + ", " + all[0].Backend, ratioLines(x, backends[0], variant)}}
	}
	for _, group := range variants {
		caption := strings.TrimSuffix(group[0].kind()+", "+variant(group[0]), ", ")
		figures = append(figures, figure{caption, ratioLines(x, group, measured.backend)})
	}
	return figures
}

// ratioLines draws a line for each name. Shapes that share a size stay off the line, each under its own name.
func ratioLines(x dimension, all []measured, name func(measured) string) chart.Lines {
	lines := chart.Lines{X: sizeAxis(x.title), Y: chart.Axis{Title: "speed relative to POSIX", Base: 2, Reach: 1}, Level: 1}
	if !x.inBytes {
		lines.X.Format = nil
	}
	levels := x.levels(all)
	nameApart := func(m measured) string {
		own := x.of(m)
		if slices.ContainsFunc(levels, func(l level) bool { return l.size == own.size && l != own }) {
			return name(m) + ", " + describe([]dimension{x}, m)
		}
		return name(m)
	}
	for i, group := range atMost(groupBy(all, nameApart), mostSeries) {
		slices.SortStableFunc(group, func(a, b measured) int { return compareLevels(x.of(a), x.of(b)) })
		series := chart.Series{Name: nameApart(group[0]), Color: i, NoLine: len(group) == 1}
		for _, m := range group {
			low, high := bounds(record.Estimate{Low: m.versus.Low, High: m.versus.High})
			series.Points = append(series.Points, chart.Point{X: x.of(m).size, Y: m.versus.Ratio, Low: low, High: high})
		}
		lines.Series = append(lines.Series, series)
	}
	return lines
}

// heatMap returns a map of the first back end in which exactly two dimensions vary, or none.
func heatMap(rec *record.Record, all []measured) []figure {
	const mostColumns = 10
	for _, own := range groupBy(all, measured.backend) {
		d := varied(rec, own)
		if len(d) != 2 {
			continue
		}
		across, up := d[0], d[1]
		if len(across.levels(own)) > mostColumns {
			across, up = up, across
		}
		if len(across.levels(own)) <= mostColumns && len(up.levels(own)) <= mostRows {
			return []figure{matrixFigure(across, up, own)}
		}
	}
	return nil
}

// matrixFigure shows the ratios to POSIX. If some case has none, as with filters, it shows the rates instead.
func matrixFigure(across, up dimension, all []measured) figure {
	columns, rows := across.levels(all), up.levels(all)
	matrix := chart.Matrix{
		XTitle: across.title, YTitle: up.title, Columns: labels(columns), Rows: labels(rows),
		Below: "slower than POSIX", Above: "faster; ? is too noisy to tell",
	}
	figures := "speed relative to POSIX"
	var fastest float64
	if slices.ContainsFunc(all, func(m measured) bool { return m.versus == nil }) {
		figures, matrix.Below, matrix.Above = "MiB/s", "slower than the fastest", ""
		for _, m := range all {
			fastest = max(fastest, m.phase.Summary().Rate.Median)
		}
	}
	for _, m := range all {
		cell := chart.Cell{Column: slices.Index(columns, across.of(m)), Row: slices.Index(rows, up.of(m))}
		if fastest > 0 {
			rate := m.phase.Summary().Rate.Median
			cell.Ratio, cell.Text = rate/fastest, units.Figure(rate)
		} else {
			cell.Ratio, cell.Text = m.versus.Ratio, ratioText(m.versus)
		}
		matrix.Cells = append(matrix.Cells, cell)
	}
	return figure{fmt.Sprintf("%s, %s: %s", all[0].kind(), all[0].Backend, figures), matrix}
}

func ratioText(c *record.Contrast) string {
	if c.Verdict == record.Unknown {
		return fmt.Sprintf("%.2f?", c.Ratio)
	}
	return fmt.Sprintf("%.2f", c.Ratio)
}

func labels(levels []level) (texts []string) {
	for _, l := range levels {
		texts = append(texts, l.label)
	}
	return texts
}
