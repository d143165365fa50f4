package describe

import (
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

var (
	single = storage.Type{Class: storage.Float, Size: 4}
	grid   = storage.Dataset{Shape: []int64{730, 180, 360}, Chunk: []int64{1, 180, 360}, Type: single, Axes: []string{"time", "lat", "lon"}}
	cube   = storage.Dataset{Shape: grid.Shape, Chunk: grid.Chunk, Type: single}
	matrix = storage.Dataset{Shape: []int64{1800000, 64}, Type: single}
	table  = storage.Dataset{Shape: []int64{4000000}, Chunk: []int64{2340}, Type: storage.Type{Class: storage.Opaque, Size: 56}}
)

func TestAccess(t *testing.T) {
	for _, c := range []struct {
		d       storage.Dataset
		pattern string
		calls   int64
		want    string
	}{
		{grid, ":,1,1 walk=random", 100, "100 reads, each covering all of time at one lat and lon, at random places"},
		{grid, "1,180,360 reopen", 730, "730 reads, each covering all of lat and lon at one time, reopening the file each time"},
		{grid, "30,:,:", 1, "1 read covering a block of 30 along time by all of lat and lon"},
		{grid, "1,1,1 walk=shuffle", 2, "2 reads, each covering one element, in random order"},
		{grid, ":,:,: stride=1,2,2", 1, "1 read covering the whole dataset (only every 2nd lat and every 2nd lon)"},
		{cube, ":,1,1", 1200, "1,200 reads, each covering a block of 730 x 1 x 1 elements"},
		{matrix, ":,1 step=1800000,16", 4, "4 reads, each covering one whole column, at every 16th column"},
		{matrix, "10,: step=1011,64", 4, "4 reads, each covering 10 whole rows, starting at every 1,011th row"},
		{matrix, "1,: batch=64 walk=random", 1, "1 read covering a list of 64 selections of one whole row, at random places"},
		{table, "1000 field=x", 3, "3 reads, each covering the field x of 1,000 elements"},
		{grid, "traced calls", 5, "5 reads"},
		{grid, "1,1", 5, "5 reads"},
	} {
		if got := Access(c.d, c.pattern, c.calls, "read"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.pattern, got, c.want)
		}
	}
}

func TestDatasets(t *testing.T) {
	for _, c := range [][2]string{
		{Type(">i2"), "big-endian int16"},
		{Type("variable-length string"), "variable-length string"},
		{Array(table, "V56"), "4,000,000 records of 56 bytes (214 MiB)"},
		{Array(table, "compound of 3 fields"), "4,000,000 records of 3 fields (214 MiB)"},
		{Array(grid, "float32"), "730 x 180 x 360 float32 (time, lat, lon; 180 MiB)"},
		{Chunk(grid), "1,180,360 (time, lat, lon; 253 KiB)"},
		{Chunk(cube), "1,180,360 elements (253 KiB)"},
		{Chunk(table), "2,340 elements (128 KiB)"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
