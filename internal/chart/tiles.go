package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Tiles is a box on a grid of tiles, along two axes: across, then down.
type Tiles struct {
	Axes              [2]TileAxis
	BoxName, TileName string // for the legend
}

// A TileAxis has whole indices. The box goes from From up to To.
type TileAxis struct {
	Title                  string
	Length, Tile, From, To int64
}

// mostLines is how many lines of the grid can be told apart.
const mostLines = 80

// touched returns the box, widened to whole tiles.
func (a TileAxis) touched() (from, to float64) {
	return float64(a.From / a.Tile * a.Tile), float64(min((a.To+a.Tile-1)/a.Tile*a.Tile, a.Length))
}

// view is the whole axis if its tiles can be seen, and otherwise the surroundings of the box.
func (a TileAxis) view() (from, to float64) {
	if a.Length/a.Tile <= mostLines {
		return 0, float64(a.Length)
	}
	from, to = a.touched()
	return max(from-8*float64(a.Tile), 0), min(to+8*float64(a.Tile), float64(a.Length))
}

// lines returns the tiles' edges in view, or none if they are too many.
func (a TileAxis) lines() (edges []float64) {
	from, to := a.view()
	for i := 0.0; i < (to-from)/float64(a.Tile) && (to-from)/float64(a.Tile) <= 2*mostLines; i++ {
		edges = append(edges, from+i*float64(a.Tile))
	}
	return append(edges, to)
}

// SVG implements Chart.
func (t Tiles) SVG() string {
	across, down := t.Axes[0], t.Axes[1]
	p, shade := newPlot(across.Title, down.Title), color.NRGBA{250, 221, 160, 255}
	for i, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Min, axis.Max = t.Axes[i].view()
		axis.Max = max(axis.Max, axis.Min*(1+1e-9))
		axis.Tick.Marker = plot.ConstantTicks{{Value: axis.Min, Label: plain(axis.Min)}, {Value: axis.Max, Label: plain(axis.Max)}}
	}
	height := vg.Length(230)
	if p.Y.Scale = (plot.InvertedScale{Normalizer: plot.LinearScale{}}); down.Title == "" {
		p.HideY()
		height = 90
	}
	p.Add(painter(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		left, right := across.touched()
		top, bottom := down.touched()
		c.FillPolygon(shade, corners(at(left, top), at(right, bottom)))
		line := draw.LineStyle{Color: grey, Width: 0.4}
		for _, x := range across.lines() {
			segment(c, line, at(x, p.Y.Min), at(x, p.Y.Max))
		}
		for _, y := range down.lines() {
			segment(c, line, at(p.X.Min, y), at(p.X.Max, y))
		}
		box := corners(at(float64(across.From), float64(down.From)), at(float64(across.To), float64(down.To)))
		c.FillPolygon(ink(0), box)
		segment(c, draw.LineStyle{Color: ink(0), Width: 2.5}, box...) // so that a thin box shows
	}))
	return render(p, height, []key{swatch(t.BoxName, ink(0)), swatch(t.TileName, shade)})
}
