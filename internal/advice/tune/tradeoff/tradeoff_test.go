package tradeoff

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

func gzipped(shape, chunk []int64) storage.Dataset {
	filters, _ := storage.ParseFilters("gzip:1")
	return storage.Dataset{Shape: shape, Chunk: chunk, Type: storage.Type{Class: storage.Float, Size: 4}, Filters: filters}
}

func TestTheWorstReadIsTheOneThatDecompressesMostMore(t *testing.T) {
	for _, c := range []struct {
		name            string
		shape, from, to []int64
		kind            string // or "" if no read is clearly slower
		axis            int
		least, most     float64
	}{
		{"whole columns", []int64{1800000, 64}, []int64{30000, 64}, []int64{1800000, 1}, record.SliceRead, 0, 55, 61},
		{"narrower chunks", []int64{1800000, 64}, []int64{30000, 64}, []int64{30000, 4}, "", 0, 0, 0},
		{"maps from series", []int64{730, 180, 360}, []int64{730, 10, 10}, []int64{1, 180, 360}, record.LineRead, 0, 300, 650},
		{"a tiny dataset", []int64{100, 100}, []int64{1, 100}, []int64{100, 1}, "", 0, 0, 0},
		{"nothing to read", []int64{0, 100}, []int64{1, 100}, []int64{100, 1}, "", 0, 0, 0},
	} {
		worst, found := Worst(gzipped(c.shape, c.from), gzipped(c.shape, c.to))
		if found != (c.kind != "") || worst.Kind != c.kind || worst.Axis != c.axis {
			t.Errorf("%s: the worst read is %+v", c.name, worst)
		} else if found && (worst.Slowdown() < c.least || worst.Slowdown() > c.most) {
			t.Errorf("%s: it is slowed %g times", c.name, worst.Slowdown())
		}
	}
}

func TestEachBoxIsListedOnce(t *testing.T) {
	for want, shape := range map[int][]int64{2: {9}, 3: {9, 1, 9}, 7: {9, 9, 9}} {
		if got := len(ways(shape)); got != want {
			t.Errorf("shape %v has %d ways, want %d", shape, got, want)
		}
	}
}

func TestOnlyALargeRemotePriceIsFound(t *testing.T) {
	shape, maps := []int64{365, 180, 360}, []int64{1, 180, 360}
	for _, c := range []struct {
		to       []int64
		requests int64 // for one map, or 0 if the price is small
	}{{[]int64{365, 10, 12}, 18 * 30}, {[]int64{73, 90, 90}, 0}} {
		worst, found := record.SlowerRemotely(Priced(gzipped(shape, maps), gzipped(shape, c.to), model.Prices{}, model.Prices{}))
		if found != (c.requests > 0) || worst.AfterRequests != c.requests || found && worst.BeforeRequests != 1 {
			t.Errorf("to chunk %v: found %v, %+v", c.to, found, worst)
		}
	}
}
