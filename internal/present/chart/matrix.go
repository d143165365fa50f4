package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Matrix is a heat map of ratios, with named columns and rows. A ratio of 1 is white.
type Matrix struct {
	XTitle, YTitle string
	Columns, Rows  []string // the rows from the bottom
	Cells          []Cell
	Below, Above   string // what the two colors mean; an empty one is left out of the legend
}

// A Cell of a Matrix is colored by its Ratio, and shows its Text.
type Cell struct {
	Column, Row int
	Ratio       float64
	Text        string
}

// ratioColor is vermilion below 1 and blue above. It is strongest from a factor of four, and leaves text legible.
func ratioColor(ratio float64) color.NRGBA {
	shaded := colorOf(0)
	if ratio < 1 {
		shaded = colorOf(3)
	}
	shaded.A = uint8(190 * min(math.Abs(math.Log2(ratio))/2, 1))
	return shaded
}

// nameTicks puts one name in the middle of each unit of an axis.
func nameTicks(axis *plot.Axis, names []string, room vg.Length) {
	var ticks plot.ConstantTicks
	for i, name := range names {
		ticks = append(ticks, plot.Tick{Value: float64(i) + 0.5, Label: shorten(name, room)})
	}
	axis.Min, axis.Max = 0, float64(len(names))
	axis.Tick.Marker = ticks
}

// SVG implements Chart.
func (m Matrix) SVG() string {
	const labelRoom, rowHeight = 110, 26
	p := newPlot(m.XTitle, m.YTitle)
	nameTicks(&p.X, m.Columns, labelRoom)
	nameTicks(&p.Y, m.Rows, labelRoom)
	p.X.Tick.Label.Rotation = math.Pi / 6
	p.X.Tick.Label.XAlign = text.XRight
	p.X.Tick.Label.YAlign = text.YTop
	style := textStyle()
	style.XAlign = text.XCenter
	style.Font.Size = 10
	p.Add(painter(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for _, cell := range m.Cells {
			if !drawable(cell.Ratio) {
				continue
			}
			x, y := float64(cell.Column), float64(cell.Row)
			outline := corners(at(x, y), at(x+1, y+1))
			c.FillPolygon(ratioColor(cell.Ratio), outline)
			segment(c, draw.LineStyle{Color: faint, Width: 0.6}, outline...)
			c.FillText(style, at(x+0.5, y+0.5), cell.Text)
		}
	}))
	legend := []legendEntry{swatch(m.Below, ratioColor(0.5))}
	if m.Above != "" {
		legend = append(legend, swatch(m.Above, ratioColor(2)))
	}
	return render(p, 80+rowHeight*vg.Length(len(m.Rows)), legend)
}
