// Package chart draws small SVG charts that stay legible at the width of a phone.
// It knows nothing of benchmarks.
package chart

import (
	"image/color"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/h5gauge/h5gauge/internal/present/doc"
)

// A Chart can draw itself.
type Chart interface {
	// SVG returns an svg element. All text in it is escaped.
	SVG() string
}

const (
	width      vg.Length = 360
	lineHeight vg.Length = 15
	// Neutral is the Color of a baseline. Colors from 0 up are indices into the palette.
	Neutral = -1
)

// The palette is Okabe and Ito's, which people with any common colour blindness tell apart.
var (
	palette = []color.NRGBA{
		{0, 114, 178, 255},   // blue
		{230, 159, 0, 255},   // orange
		{0, 158, 115, 255},   // bluish green
		{213, 94, 0, 255},    // vermilion
		{86, 180, 233, 255},  // sky blue
		{204, 121, 167, 255}, // reddish purple
	}
	dark  = color.NRGBA{34, 34, 34, 255}
	grey  = color.NRGBA{130, 130, 130, 255}
	faint = color.NRGBA{225, 225, 225, 255}
	thin  = draw.LineStyle{Color: dark, Width: 0.9}
)

func colorOf(i int) color.NRGBA {
	if i == Neutral {
		return grey
	}
	return palette[i%len(palette)]
}

func textStyle() text.Style {
	return text.Style{
		Color:   dark,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: 11},
		YAlign:  text.YCenter,
		Handler: plot.DefaultTextHandler,
	}
}

// shorten cuts a label to a width, and ends it with an ellipsis if it did.
func shorten(label string, room vg.Length) string {
	runes := []rune(doc.Printable(label))
	runes = runes[:min(len(runes), 80)] // measuring is slow
	for len(runes) > 2 && textStyle().Width(string(runes)) > room {
		runes = append(runes[:len(runes)-2], '…')
	}
	return string(runes)
}

func newPlot(xTitle, yTitle string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = color.Transparent
	p.X.Label.Text = shorten(xTitle, width-60)
	p.Y.Label.Text = shorten(yTitle, 180)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color = grey
		axis.Padding = 0
		axis.Label.TextStyle.Font = textStyle().Font
		axis.Label.Padding = 4
		axis.Tick.Label.Font = textStyle().Font
		axis.Tick.Color = grey
		axis.Tick.Length = 4
	}
	return p
}

// A painter is a plot.Plotter that is given the scales of both axes.
type painter func(c draw.Canvas, at func(x, y float64) vg.Point)

func (paint painter) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	paint(c, func(u, v float64) vg.Point { return vg.Point{X: x(u), Y: y(v)} })
}

func segment(c draw.Canvas, style draw.LineStyle, points ...vg.Point) { c.StrokeLines(style, points) }

// corners returns the closed outline of the rectangle between two opposite corners.
func corners(a, b vg.Point) []vg.Point {
	return []vg.Point{a, {X: b.X, Y: a.Y}, b, {X: a.X, Y: b.Y}, a}
}

// A legendEntry is a name, with a function that draws its sample around a point.
type legendEntry struct {
	name   string
	sample func(c draw.Canvas, at vg.Point)
}

func swatch(name string, fill color.Color) legendEntry {
	return legendEntry{name, func(c draw.Canvas, at vg.Point) {
		c.FillPolygon(fill, corners(at.Sub(vg.Point{X: 8, Y: 4}), at.Add(vg.Point{X: 8, Y: 4})))
	}}
}

// render draws the plot, and under it the legend in as many lines as it needs.
func render(p *plot.Plot, height vg.Length, legend []legendEntry) string {
	places := make([]vg.Point, len(legend))
	var next vg.Point // from the legend's top left corner, downwards
	for i := range legend {
		legend[i].name = shorten(legend[i].name, width-40)
		length := 36 + textStyle().Width(legend[i].name)
		if i == 0 || next.X+length > width {
			next = vg.Point{Y: next.Y + lineHeight}
		}
		places[i] = next
		next.X += length
	}
	canvas := vgsvg.New(width, height+next.Y+8)
	whole := draw.New(canvas)
	p.Draw(draw.Crop(whole, 2, -14, next.Y+6, -4))
	for i, k := range legend {
		at := vg.Point{X: places[i].X + 13, Y: next.Y - places[i].Y + lineHeight/2}
		k.sample(whole, at)
		whole.FillText(textStyle(), at.Add(vg.Point{X: 14}), k.name)
	}
	var out strings.Builder
	_, _ = canvas.WriteTo(&out) // a Builder takes everything
	document := out.String()
	return document[strings.Index(document, "<svg"):]
}

// The bounds of the values that are drawn.
const (
	leastDrawable = 1e-30
	mostDrawable  = 1e30
)

// drawable reports whether a value can be placed on any axis.
func drawable(v float64) bool { return v > leastDrawable && v < mostDrawable }

// roundTicks returns about four ticks from 0, at multiples of 1, 2 or 5 times a power of ten.
func roundTicks(top float64, format func(float64) string) (ticks plot.ConstantTicks) {
	step := math.Pow(10, math.Floor(math.Log10(top/4)))
	for _, factor := range []float64{2, 2.5, 2} {
		if top/step > 4.5 {
			step *= factor
		}
	}
	for i := 0.0; i*step <= top; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: format(i * step)})
	}
	return ticks
}

func formatNumber(v float64) string { return humanize.Commaf(math.Round(v*1e9) / 1e9) }
