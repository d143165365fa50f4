package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
	"github.com/h5gauge/h5gauge/storage"
)

// Trace is the Layout of the trace command.
func Trace(d *Draft, rec *record.Record) {
	t := rec.Trace()
	d.context = append(d.context, "The program: "+t.Program)
	if len(t.Processes) == 0 {
		return
	}
	groups := trace.Groups(t)
	first := section{Title: "Where the time went", Figures: []figure{{"Share of the time inside HDF5, from start to end", timeline(t)}}}
	if len(t.Datasets) > 0 {
		first.Figures = append(first.Figures, figure{"Time in HDF5 by dataset", datasetTimes(t, groups)})
	}
	next := d.takeNextStep()
	maps := section{
		Title: "The calls on the chunk grid",
		Note: "The colour shows how many selections touched each part of the dataset, and the lines are the edges of its " +
			"chunks. HDF5 reads a compressed chunk in full, however little of it is needed. Of more than two axes, the " +
			"chart shows the one with the most chunks and the one along which the calls move most.",
	}
	for _, g := range view.NotableGroups(t, groups) {
		used := g[0]
		if boxes := boxesOf(used); len(boxes) > 0 && len(used.Shape) > 0 {
			maps.Figures = append(maps.Figures, figure{trace.Name(t, used), heatOf(used, boxes)})
		}
	}
	d.add(first, maps, next)
}

// timeline charts the share of the program's time that was inside HDF5, from its start to its end.
func timeline(t *record.Trace) chart.Chart {
	series := chart.Series{Name: "inside HDF5", NoGlyphs: true}
	part := t.Seconds / float64(max(len(t.Timeline), 1))
	for i, share := range t.Timeline {
		series.Points = append(series.Points, step(float64(i)*part, float64(i+1)*part, 100*share)...)
	}
	return chart.Lines{
		X: chart.Axis{Title: "seconds from the start"}, Y: chart.Axis{Title: "% of the time"}, Series: []chart.Series{series},
	}
}

func datasetTimes(t *record.Trace, groups []trace.Group) chart.Chart {
	bars := chart.Bars{Unit: "seconds", Parts: []string{"read, write", "open, close", "flush"}}
	for _, g := range atMost(groups, mostSeries) {
		d := g.Sum()
		bars.Rows = append(bars.Rows, chart.Bar{Label: g.Title(t)}, chart.Bar{ // A heading has the chart's whole width.
			Label:  " ",
			Values: []float64{d.Seconds - d.OpenSeconds - d.FlushSeconds, d.OpenSeconds, d.FlushSeconds},
			Text:   units.Seconds(d.Seconds),
		})
	}
	return bars
}

// boxesOf returns the boxes of all reads and writes in a dataset's sequences.
func boxesOf(d *record.TracedDataset) (boxes []storage.Selection) {
	for i := range d.Sequences {
		calls, _ := trace.Calls(d, &d.Sequences[i]) // a damaged sequence has no picture
		for _, call := range calls {
			boxes = append(boxes, call.Boxes...)
		}
	}
	return boxes
}

// mapCells is the most cells that a heat map has, across and down.
var mapCells = [2]int64{96, 60}

// heatOf counts how many boxes touch each cell of a map of the dataset.
func heatOf(d *record.TracedDataset, boxes []storage.Selection) chart.Heat {
	heat := chart.Heat{Unit: "selections"}
	axes := mappedAxes(d, boxes)
	heat.Axes[1] = chart.TileAxis{Length: 1, Tile: 1}
	for i, a := range axes {
		axis := chart.TileAxis{Title: fmt.Sprintf("axis %d", a+1), Length: d.Shape[a], Tile: tileOf(d)[a]}
		if len(d.Axes) == len(d.Shape) {
			axis.Title = cmp.Or(d.Axes[a], axis.Title)
		}
		if apart := axis.LinesApart(); apart > 1 {
			axis.Title += fmt.Sprintf(", a line every %d chunks", apart)
		}
		heat.Axes[i] = axis
	}
	across, down := min(mapCells[0], heat.Axes[0].Length), min(mapCells[1], heat.Axes[1].Length)
	// Each box marks its corners, and sums along both axes then fill it in.
	marks := make([][]int64, down+1)
	for y := range marks {
		marks[y] = make([]int64, across+1)
	}
	for _, box := range boxes {
		left, right := cellsOf(box, axes[0], d.Shape, across)
		top, bottom := int64(0), int64(1)
		if len(axes) > 1 {
			top, bottom = cellsOf(box, axes[1], d.Shape, down)
		}
		marks[top][left]++
		marks[top][right]--
		marks[bottom][left]--
		marks[bottom][right]++
	}
	for y := range down {
		var sum int64
		for x := range across {
			sum += marks[y][x]
			marks[y][x] = sum
			if y > 0 {
				marks[y][x] += marks[y-1][x]
			}
		}
		heat.Counts = append(heat.Counts, marks[y][:across])
	}
	return heat
}

// tileOf returns the dataset's chunk, or its whole shape if it is contiguous.
func tileOf(d *record.TracedDataset) []int64 {
	if d.Chunk == nil {
		return d.Shape
	}
	return d.Chunk
}

// cellsOf returns the first cell that a box touches on an axis, and the one after its last.
func cellsOf(box storage.Selection, axis int, shape []int64, cells int64) (from, to int64) {
	cell := func(index int64) int64 {
		return min(int64(float64(index)/float64(shape[axis])*float64(cells)+1e-9), cells-1)
	}
	return cell(box.Start[axis]), cell(box.End(axis)-1) + 1
}

// mappedAxes returns the axis with the most chunks and, of the others, the one on which the boxes begin at most places.
func mappedAxes(d *record.TracedDataset, boxes []storage.Selection) []int {
	var axes []int
	places := make([]int, len(d.Shape))
	for a := range d.Shape {
		axes = append(axes, a)
		starts := map[int64]bool{}
		for _, box := range boxes {
			starts[box.Start[a]] = true
		}
		places[a] = len(starts)
	}
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(places[b], places[a]) })
	chunks := func(a int) int64 { return (d.Shape[a] + tileOf(d)[a] - 1) / tileOf(d)[a] }
	most := slices.MaxFunc(axes, func(a, b int) int { return cmp.Compare(chunks(a), chunks(b)) })
	others := slices.DeleteFunc(axes, func(a int) bool { return a == most })
	if len(others) == 0 {
		return []int{most}
	}
	return []int{max(most, others[0]), min(most, others[0])} // the later axis goes across
}
