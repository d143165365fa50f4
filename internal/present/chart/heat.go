package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Heat is a heat map of counts over two axes, across and then down, with the lines of a grid of tiles on it.
type Heat struct {
	Axes   [2]TileAxis // From and To are not used
	Counts [][]int64   // rows of equal cells, which together span the axes
	Unit   string      // of a count, for the legend
}

const heatLevels = 4

// LinesApart returns how many tiles lie between two lines of a Heat's grid.
func (a TileAxis) LinesApart() int64 { return (a.tilesBelow(a.Length) + mostLines - 1) / mostLines }

func heatColor(level int) color.NRGBA {
	shaded := colorOf(0)
	shaded.A = uint8(255 * (level + 1) / (heatLevels + 1))
	return shaded
}

// bounds returns the largest count of each level of color, from level 1. They grow geometrically.
func (h Heat) bounds() (bounds []int64) {
	var most int64 = 1
	for _, row := range h.Counts {
		most = max(most, slices.Max(row))
	}
	for level := 1.0; level <= heatLevels; level++ {
		bounds = append(bounds, int64(math.Round(math.Pow(float64(most), level/heatLevels))))
	}
	return slices.Compact(bounds)
}

// SVG implements Chart.
func (h Heat) SVG() string {
	across, down := h.Axes[0], h.Axes[1]
	p, height := newGridPlot(across, down, 0, 0)
	bounds := h.bounds()
	levelOf := func(count int64) int {
		i, _ := slices.BinarySearch(bounds, count)
		return min(int(count), 1) * (heatLevels - len(bounds) + i + 1)
	}
	p.Add(painter(func(c draw.Canvas, at func(x, y float64) vg.Point) { h.paintCells(c, at, levelOf) }))
	across.Tile *= across.LinesApart()
	down.Tile *= down.LinesApart()
	p.Add(gridLines(p, draw.LineStyle{Color: dark, Width: 0.3}, across.edges(0), down.edges(0)))
	var legend []legendEntry
	for _, bound := range bounds {
		legend = append(legend, swatch("≤ "+formatNumber(float64(bound)), heatColor(levelOf(bound))))
	}
	legend[len(legend)-1].name += " " + h.Unit
	return render(p, height, legend)
}

// paintCells fills the cells. It joins neighbours of one level, which keeps the SVG small.
func (h Heat) paintCells(c draw.Canvas, at func(x, y float64) vg.Point, levelOf func(int64) int) {
	for y, row := range h.Counts {
		corner := func(x, y int) vg.Point {
			return at(float64(x)/float64(len(row))*float64(h.Axes[0].Length),
				float64(y)/float64(len(h.Counts))*float64(h.Axes[1].Length))
		}
		for from, to := 0, 1; from < len(row); to++ {
			level := levelOf(row[from])
			if to < len(row) && levelOf(row[to]) == level {
				continue
			}
			if level > 0 {
				c.FillPolygon(heatColor(level), corners(corner(from, y), corner(to, y+1)))
			}
			from = to
		}
	}
}
