package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines is series of points, each in its own color, glyph and dashes.
type Lines struct {
	X, Y   Axis
	Series []Series
	Level  float64 // if not 0, where a horizontal line marks the Y axis
}

// An Axis starts at zero, unless it has a base.
type Axis struct {
	Title  string
	Base   float64 // the base of a logarithmic axis, or 0
	Reach  float64 // a value that the axis includes even if no point does
	Format func(float64) string
}

// A Series is drawn as a line with glyphs, unless one of the two is left out.
type Series struct {
	Name             string
	Color            int
	Points           []Point
	NoLine, NoGlyphs bool
}

// A Point may have an interval along Y, and a label.
type Point struct {
	X, Y, Low, High float64
	Label           string
}

var glyphs = []draw.GlyphDrawer{
	draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{},
	draw.RingGlyph{}, draw.SquareGlyph{}, draw.PyramidGlyph{},
	draw.CrossGlyph{}, // the last is also Neutral's
}

// dashes returns the dash pattern for a Color. It tells apart the lines whose colors are alike or repeat.
func dashes(index int) []vg.Length {
	switch {
	case index == Neutral:
		return []vg.Length{5, 3}
	case index < 3:
		return nil
	case index < len(palette):
		return []vg.Length{7, 2}
	}
	return []vg.Length{2, 2}
}

func (s Series) styles() (draw.LineStyle, draw.GlyphStyle) {
	line := draw.LineStyle{Color: colorOf(s.Color), Width: 1.5, Dashes: dashes(s.Color)}
	glyph := draw.GlyphStyle{Color: colorOf(s.Color), Radius: 3, Shape: glyphs[(s.Color+len(glyphs))%len(glyphs)]}
	if s.NoLine {
		line.Width = 0
		glyph.Radius = 4.5
	}
	if s.Color == Neutral && !s.NoLine {
		line.Color, glyph.Color = dark, dark
	}
	if s.NoGlyphs {
		glyph.Shape = nil
	}
	return line, glyph
}

// apply sets up a plot's axis for the values, and returns its ticks.
func (a Axis) apply(axis *plot.Axis, values []float64) plot.ConstantTicks {
	values = slices.DeleteFunc(append(values, a.Reach), func(v float64) bool { return !drawable(v) })
	if len(values) == 0 {
		values = []float64{1}
	}
	if a.Format == nil {
		a.Format = formatNumber
	}
	var ticks plot.ConstantTicks
	if a.Base > 0 {
		ticks = a.applyLogarithmic(axis, slices.Min(values), slices.Max(values))
	} else {
		axis.Min, axis.Max = 0, slices.Max(values)*1.05
		ticks = roundTicks(axis.Max, a.Format)
	}
	axis.Tick.Marker = ticks
	return ticks
}

// applyLogarithmic spans the whole powers around least and most, with at most seven ticks.
func (a Axis) applyLogarithmic(axis *plot.Axis, least, most float64) (ticks plot.ConstantTicks) {
	const rounding = 1e-9 // so that a whole power counts as one
	first := math.Floor(math.Log(least)/math.Log(a.Base) + rounding)
	last := math.Ceil(math.Log(most)/math.Log(a.Base) - rounding)
	last = max(last, first+1)

	margin := (last - first) / 30
	axis.Scale = plot.LogScale{}
	axis.Min = math.Pow(a.Base, first-margin)
	axis.Max = math.Pow(a.Base, last+margin)

	step := math.Ceil((last - first) / 6)
	for exponent := first; exponent <= last; exponent += step {
		value := math.Pow(a.Base, exponent)
		ticks = append(ticks, plot.Tick{Value: value, Label: a.Format(value)})
	}
	return ticks
}

// SVG implements Chart.
func (l Lines) SVG() string {
	var xs, ys []float64
	var legend []legendEntry
	var labelled []Point
	for _, s := range l.Series {
		for _, point := range s.Points {
			if point.Label != "" && drawable(point.X) && drawable(point.Y) {
				labelled = append(labelled, point)
			}
			xs = append(xs, point.X)
			ys = append(ys, point.Y, point.Low, point.High)
		}
		line, glyph := s.styles()
		legend = append(legend, legendEntry{s.Name, func(c draw.Canvas, at vg.Point) {
			segment(c, line, at.Sub(vg.Point{X: 11}), at.Add(vg.Point{X: 11}))
			c.DrawGlyphNoClip(glyph, at)
		}})
	}
	p := newPlot(l.X.Title, l.Y.Title)
	l.X.apply(&p.X, xs)
	levels := l.Y.apply(&p.Y, ys)
	p.Add(painter(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for _, level := range levels {
			segment(c, draw.LineStyle{Color: faint, Width: 0.6}, at(p.X.Min, level.Value), at(p.X.Max, level.Value))
		}
		if drawable(l.Level) {
			segment(c, thin, at(p.X.Min, l.Level), at(p.X.Max, l.Level))
		}
		for _, s := range slices.Backward(l.Series) { // the first is on top
			s.paint(c, at)
		}
		var labels []pointLabel
		for _, point := range labelled {
			labels = append(labels, pointLabel{shorten(point.Label, widestLabel), at(point.X, point.Y)})
		}
		paintLabels(c, labels)
	}))
	if len(labelled) > 0 { // the labels need room
		return render(p, 280, legend)
	}
	return render(p, 230, legend)
}

func (s Series) paint(c draw.Canvas, at func(x, y float64) vg.Point) {
	line, glyph := s.styles()
	var path []vg.Point
	for _, point := range s.Points {
		if !drawable(point.X) || !drawable(point.Y) {
			continue
		}
		path = append(path, at(point.X, point.Y))
		if drawable(point.Low) && drawable(point.High) {
			interval := draw.LineStyle{Color: line.Color, Width: 0.7}
			segment(c, interval, at(point.X, point.Low), at(point.X, point.High))
		}
		c.DrawGlyphNoClip(glyph, at(point.X, point.Y))
	}
	segment(c, line, path...)
}
