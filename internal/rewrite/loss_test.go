package rewrite

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

func TestALossyFilterLeavesNoFillValueBeyondAGrowingAxis(t *testing.T) {
	for _, c := range []struct {
		filter       string
		chunk, limit int64
		fill         byte
		refused      bool
	}{
		{"zfp:accuracy=1", 4, h5.Unlimited, 9, true},
		{"zfp:accuracy=1", 5, h5.Unlimited, 9, false},
		{"zfp:accuracy=1", 4, 10, 9, false},
		{"zfp:accuracy=1", 4, h5.Unlimited, 0, false},
		{"zfp:reversible", 4, h5.Unlimited, 9, false},
		{"scaleoffset:bits=3", 4, h5.Unlimited, 9, false},
	} {
		filters, err := storage.ParseFilters(c.filter)
		must(t, err)
		old := &h5.Layout{Fill: []byte{c.fill, 0, 0, 0}}
		old.Dataset = storage.Dataset{Shape: []int64{10}, Type: storage.Type{Class: storage.Int, Size: 4}}
		old.Limit = []int64{c.limit}
		work := task{old: old, target: h5.NewLayout{Layout: storage.Layout{Chunk: []int64{c.chunk}, Filters: filters}}}
		if err := work.checkLossyEdge(); (err != nil) != c.refused {
			t.Errorf("got %v, want %+v", err, c)
		}
	}
}

func TestTheLossIsTheLargestErrorOfAnyChunk(t *testing.T) {
	tracker := lossTracker{missing: &input.Missing{}, total: &Loss{}}
	for _, c := range []struct {
		before, after []byte
		want          float64
	}{
		{[]byte{1, 2}, []byte{1, 2}, 0}, {[]byte{1, 2}, []byte{3, 0xfd}, 5}, {[]byte{1, 2}, []byte{1, 3}, 5},
	} {
		must(t, tracker.add(storage.Type{Class: storage.Int, Size: 1}, c.before, c.after))
		if tracker.total.MaxError != c.want {
			t.Errorf("after %+v, the loss is %v", c, tracker.total.MaxError)
		}
	}
}
