package page

import (
	"fmt"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
)

// addPair adds POSIX at 100 MiB/s and sec2 at another rate, with a chunk and a size of transfers.
func addPair(rec *record.Record, chunk record.Extents, boxBytes int64, rate float64) {
	pattern := fmt.Sprint(boxBytes)
	plain := presenttest.Plain("posix", presenttest.Phase(record.Write, pattern, 100))
	hdf5 := presenttest.HDF5("sec2", len(rec.Cases), presenttest.Phase(record.Write, pattern, rate))
	for _, c := range []record.Case{plain, hdf5} {
		c.Chunk = chunk
		c.Phases[0].BoxBytes = boxBytes
		rec.Cases = append(rec.Cases, c)
	}
}

func TestRatiosAgainstTheSweptSize(t *testing.T) {
	rec := presenttest.Run()
	addPair(rec, nil, 16384, 90)
	addPair(rec, nil, 4096, 50)
	sections := ratioSections(rec)
	lines := sections[1].Figures[0].Chart.(chart.Lines)
	points := lines.Series[0].Points
	if lines.Level != 1 || len(points) != 2 || points[0].X != 4096 || !near(points[0].Y, 0.5) || !near(points[1].Y, 0.9) || points[0].Low == 0 {
		t.Errorf("the chart is %+v", lines)
	}
	if len(sections[0].Figures) > 0 {
		t.Error("there is a heat map of one dimension")
	}
}

func TestChunkShapesOfOneSizeStayApart(t *testing.T) {
	chunks := []record.Extents{{4, 64}, {64, 4}, {64, 64}, {128, 128}}
	rec := presenttest.Run()
	for i, chunk := range chunks {
		addPair(rec, chunk, 4096, float64(10+10*i))
	}
	var lengths []int
	for _, series := range ratioSections(rec)[1].Figures[0].Chart.(chart.Lines).Series {
		lengths = append(lengths, len(series.Points))
	}
	if !slices.Equal(lengths, []int{1, 1, 2}) || len(rec.Sweeps()[0].Series[0].Cases) != 2 {
		t.Errorf("the lines have %v points, and the sweeps are %+v", lengths, rec.Sweeps())
	}

	for i, chunk := range chunks {
		addPair(rec, chunk, 16384, float64(50+10*i))
	}
	matrix := ratioSections(rec)[0].Figures[0].Chart.(chart.Matrix)
	if !slices.Equal(matrix.Rows, []string{"4,64", "64,4", "64,64", "128,128"}) || len(matrix.Cells) != 8 {
		t.Fatalf("the map is %+v", matrix)
	}
	for _, cell := range matrix.Cells {
		if !near(cell.Ratio, 0.1+0.1*float64(cell.Row)+0.4*float64(cell.Column)) {
			t.Errorf("a cell is %+v", cell)
		}
	}
}
