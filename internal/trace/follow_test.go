package trace

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func TestAReaderThatFollowsTheChunksIsNoticed(t *testing.T) {
	// Each box is its first row, its rows, its first column and its columns, in a dataset of 95 by 60.
	for _, c := range []struct {
		name  string
		chunk []int64
		boxes [][4]int64
		want  bool
	}{
		{"whole chunks, backwards from a ragged edge", []int64{10, 60}, [][4]int64{{90, 5, 0, 60}, {80, 10, 0, 60}}, true},
		{"whole chunks apart", []int64{10, 10}, [][4]int64{{10, 10, 0, 10}, {50, 10, 30, 10}}, true},
		{"a window cut at the borders", []int64{10, 60}, [][4]int64{{7, 3, 5, 2}, {10, 10, 5, 2}, {20, 4, 5, 2}}, true},
		{"a column cut into its chunks", []int64{1, 60}, [][4]int64{{2, 1, 5, 1}, {0, 1, 5, 1}, {1, 1, 5, 1}}, true},
		{"several chunks a call", []int64{10, 10}, [][4]int64{{0, 30, 0, 60}, {30, 30, 0, 60}}, true},
		{"a step inside the chunk", []int64{2, 60}, [][4]int64{{0, 1, 0, 60}, {1, 1, 0, 60}, {2, 1, 0, 60}, {3, 1, 0, 60}}, false},
		{"a step beyond the chunk", []int64{10, 60}, [][4]int64{{0, 15, 0, 60}, {15, 15, 0, 60}, {30, 15, 0, 60}}, false},
		{"rows across chunks of one row", []int64{1, 10}, [][4]int64{{0, 1, 0, 60}, {1, 1, 0, 60}}, false},
		{"scattered elements", []int64{1, 60}, [][4]int64{{0, 1, 5, 1}, {1, 1, 9, 1}, {7, 1, 5, 1}}, false},
		{"columns in one call each", []int64{1, 60}, [][4]int64{{0, 95, 5, 1}, {0, 95, 6, 1}}, false},
		{"everything at once", []int64{10, 10}, [][4]int64{{0, 95, 0, 60}}, false},
		{"the only chunk", []int64{95, 60}, [][4]int64{{0, 95, 0, 60}}, false},
		{"no chunks", nil, [][4]int64{{0, 10, 0, 60}, {10, 10, 0, 60}}, false},
	} {
		d := &record.TracedDataset{Shape: []int64{95, 60}}
		d.Chunk = c.chunk
		var reads []plan.Op
		for _, b := range c.boxes {
			box := storage.Box([]int64{b[0], b[2]}, []int64{b[1], b[3]})
			reads = append(reads, plan.Op{Kind: plan.Read, Boxes: []storage.Selection{box}})
		}
		if got := followsChunks(d, reads); got != c.want {
			t.Errorf("%s: follows the chunks is %v, want %v", c.name, got, c.want)
		}
	}
}
