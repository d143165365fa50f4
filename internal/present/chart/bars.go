package chart

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars is a horizontal bar for each row, from zero.
type Bars struct {
	Unit  string
	Rows  []Bar
	Parts []string // the names of the parts of stacked bars
	Mark  string   // what the rows' marks stand for
}

// A Bar is a row. One with no values is a heading.
type Bar struct {
	Label, Text string
	Values      []float64 // stacked
	Color       int       // that of the first value; the others take the next ones
	Low, High   float64   // an interval, if High is not 0
	Mark        float64   // a reference value, if not 0
}

// end returns how far the bar, its interval and its mark reach.
func (b Bar) end() (end float64) {
	for _, v := range b.Values {
		if drawable(v) {
			end += v
		}
	}
	for _, v := range []float64{b.High, b.Mark} {
		if drawable(v) {
			end = max(end, v)
		}
	}
	return end
}

// SVG implements Chart.
func (b Bars) SVG() string {
	labels, labelWidth := b.labels()
	top := b.top(width - labelWidth - 24)

	p := newPlot(b.Unit, "")
	p.X.Min, p.X.Max = 0, top
	p.X.Tick.Marker = roundTicks(top, formatNumber)
	p.Y.Min, p.Y.Max = 0.4-float64(len(b.Rows)), 0.6 // row i is at -i
	p.Y.Tick.Marker = labels
	p.Y.Tick.Length = 0
	p.Add(painter(b.paint))

	height := 42 + (lineHeight+3)*vg.Length(len(b.Rows))
	return render(p, height, b.legend())
}

// labels returns a tick for each row that is no heading, and the width of the widest.
func (b Bars) labels() (ticks plot.ConstantTicks, widest vg.Length) {
	for i, row := range b.Rows {
		if row.Values == nil {
			continue
		}
		label := shorten(row.Label, 140) + "  "
		ticks = append(ticks, plot.Tick{Value: -float64(i), Label: label})
		widest = max(widest, textStyle().Width(label))
	}
	return ticks, widest
}

// top returns the value at which an axis of the given length must end, so that each bar leaves room for its text.
func (b Bars) top(length vg.Length) float64 {
	top := leastDrawable
	for _, row := range b.Rows {
		barLength := max(length-textStyle().Width(row.Text)-5, length/4)
		top = max(top, row.end()*float64(length/barLength))
	}
	return top
}

// legend returns an entry for each part, interval and mark that some row shows.
func (b Bars) legend() []legendEntry {
	var legend []legendEntry
	for i, name := range b.Parts {
		hasPart := func(row Bar) bool { return i < len(row.Values) && row.Values[i] > 0 }
		if slices.ContainsFunc(b.Rows, hasPart) {
			legend = append(legend, swatch(name, colorOf(i)))
		}
	}
	if slices.ContainsFunc(b.Rows, func(row Bar) bool { return drawable(row.High) }) {
		legend = append(legend, legendEntry{"95% interval", func(c draw.Canvas, at vg.Point) {
			whisker(c, at.Sub(vg.Point{X: 8}), at.Add(vg.Point{X: 8}))
		}})
	}
	if slices.ContainsFunc(b.Rows, func(row Bar) bool { return drawable(row.Mark) }) {
		legend = append(legend, legendEntry{b.Mark, mark})
	}
	return legend
}

func (b Bars) paint(c draw.Canvas, at func(x, y float64) vg.Point) {
	for i, row := range b.Rows {
		y := -float64(i)
		if row.Values == nil {
			c.FillText(textStyle(), at(0, y-0.1).Add(vg.Point{X: 3}), shorten(row.Label, c.Size().X+10))
			continue
		}
		from := 0.0
		for part, v := range row.Values {
			if drawable(v) {
				c.FillPolygon(colorOf(row.Color+part), corners(at(from, y-0.36), at(from+v, y+0.36)))
				from += v
			}
		}
		if drawable(row.Low) && drawable(row.High) {
			whisker(c, at(row.Low, y), at(row.High, y))
		}
		if drawable(row.Mark) {
			mark(c, at(row.Mark, y))
		}
		c.FillText(textStyle(), at(row.end(), y).Add(vg.Point{X: 4}), row.Text)
	}
}

// whisker draws an interval as a line with a tick at each end.
func whisker(c draw.Canvas, from, to vg.Point) {
	tip := vg.Point{Y: 2.5}
	if from.X == to.X {
		tip = vg.Point{X: 2.5}
	}
	segment(c, thin, from, to)
	segment(c, thin, from.Sub(tip), from.Add(tip))
	segment(c, thin, to.Sub(tip), to.Add(tip))
}

// mark draws a row's reference value.
func mark(c draw.Canvas, at vg.Point) {
	segment(c, draw.LineStyle{Color: colorOf(3), Width: 1.8}, at.Sub(vg.Point{Y: 9}), at.Add(vg.Point{Y: 9}))
}
