package chart

import (
	"fmt"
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

// A TileAxis has Length indices, in tiles of Tile. The box covers From up to, but not including, To.
type TileAxis struct {
	Title                  string
	Length, Tile, From, To int64
}

// mostLines is how many lines of the grid can be told apart.
const mostLines = 80

// shade fills the tiles that the box touches.
var shade = color.NRGBA{250, 221, 160, 255}

// touched returns the box, widened to whole tiles.
func (a TileAxis) touched() (from, to float64) {
	start := a.From / a.Tile * a.Tile
	end := min(a.tilesBelow(a.To)*a.Tile, a.Length)
	return float64(start), float64(end)
}

// tilesBelow returns how many tiles start below an index.
func (a TileAxis) tilesBelow(index int64) int64 {
	return (index + a.Tile - 1) / a.Tile
}

// zoomed returns the axis cut to a part whose tiles can be told apart, and where that starts.
func (a TileAxis) zoomed() (_ TileAxis, start int64) {
	tiles := a.tilesBelow(a.Length)
	if tiles <= mostLines {
		return a, 0
	}
	const shown = mostLines / 2
	first := max(a.From/a.Tile-2, 0) // a little before the box
	first = min(first, tiles-shown)
	a.Title = fmt.Sprintf("%s (of %d)", a.Title, a.Length)
	a.Length = min((first+shown)*a.Tile, a.Length)
	a.To = min(a.To, a.Length)
	return a, first * a.Tile
}

// apply sets up a plot's axis from start on, with a tick at each end.
func (a TileAxis) apply(axis *plot.Axis, start int64) {
	axis.Min = float64(start)
	axis.Max = max(float64(a.Length), axis.Min*(1+1e-12)) // huge indices can round to the same number
	axis.Tick.Marker = plot.ConstantTicks{
		{Value: axis.Min, Label: formatNumber(axis.Min)},
		{Value: axis.Max, Label: formatNumber(axis.Max)},
	}
}

// newGridPlot returns a plot whose axes begin at firstX and firstY, with the second pointing down, and its
// height. A second axis without a title is hidden.
func newGridPlot(across, down TileAxis, firstX, firstY int64) (*plot.Plot, vg.Length) {
	p := newPlot(across.Title, down.Title)
	across.apply(&p.X, firstX)
	down.apply(&p.Y, firstY)
	p.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	if down.Title == "" {
		p.HideY()
		return p, 90
	}
	return p, 230
}

// gridLines draws the edges of the tiles on a plot from newGridPlot.
func gridLines(p *plot.Plot, line draw.LineStyle, xs, ys []float64) painter {
	return func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for _, x := range xs {
			segment(c, line, at(x, p.Y.Min), at(x, p.Y.Max))
		}
		for _, y := range ys {
			segment(c, line, at(p.X.Min, y), at(p.X.Max, y))
		}
	}
}

// edges returns where the tiles from start on begin, and where the last ends.
func (a TileAxis) edges(start int64) (edges []float64) {
	for at := start; at < a.Length; at += a.Tile {
		edges = append(edges, float64(at))
	}
	return append(edges, float64(a.Length))
}

// SVG implements Chart.
func (t Tiles) SVG() string {
	across, firstX := t.Axes[0].zoomed()
	down, firstY := t.Axes[1].zoomed()
	p, height := newGridPlot(across, down, firstX, firstY)
	p.Add(painter(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		left, right := across.touched()
		top, bottom := down.touched()
		c.FillPolygon(shade, corners(at(left, top), at(right, bottom)))
		gridLines(p, draw.LineStyle{Color: grey, Width: 0.4}, across.edges(firstX), down.edges(firstY))(c, at)
		box := corners(at(float64(across.From), float64(down.From)), at(float64(across.To), float64(down.To)))
		c.FillPolygon(colorOf(0), box)
		segment(c, draw.LineStyle{Color: colorOf(0), Width: 2.5}, box...) // so that a thin box shows
	}))
	return render(p, height, []legendEntry{swatch(t.BoxName, colorOf(0)), swatch(t.TileName, shade)})
}
