package model

import (
	"testing"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A ruledIndex computes its chunks' sizes, and costs no traffic.
type ruledIndex func(origin []int64) int64

func (ruledIndex) Open() error                                 { return nil }
func (x ruledIndex) StoredBytes(origin []int64) (int64, error) { return x(origin), nil }
func (ruledIndex) Traffic() (bytes, calls int64)               { return 0, 0 }

func (x ruledIndex) totals(d storage.Dataset) *IndexTotals {
	var totals IndexTotals
	everything := storage.Box(make([]int64, len(d.Shape)), d.Shape)
	for piece := range plan.NewGrid(d.Shape, d.Chunk).Pieces(everything) {
		if size := x(piece.Origin); size > 0 {
			totals.Chunks++
			totals.Bytes += size
		}
	}
	return &totals
}

// within returns an index whose chunks have one size in rows [from, to), and another elsewhere.
func within(from, to, inside, outside int64) ruledIndex {
	return func(origin []int64) int64 {
		if from <= origin[0] && origin[0] < to {
			return inside
		}
		return outside
	}
}

func TestASampleStandsForTheWholePattern(t *testing.T) {
	d := storage.Dataset{Shape: []int64{4000, 1000}, Type: oneByte, Chunk: []int64{4, 100}, Filters: gzip}
	indices := map[string]ruledIndex{
		"the first tenth":  within(0, 400, 300, 0),
		"the last quarter": within(3000, 4000, 300, 0),
		"uneven":           within(0, 1000, 20, 300),
	}
	for name, index := range indices {
		for _, text := range []string{":,:", "1,:", ":,50", "2,: at=200,0", ":,: stride=8,1", "4,100 batch=7"} {
			setup := cached(d, 3)
			setup.Index = index
			setup.Totals = index.totals(d)
			s := applied(t, d, text, plan.Read)
			whole := predict(t, setup, s, ample)
			sampled := predict(t, setup, s, 50e3)
			if whole.Simulated != 1 || sampled.Simulated > 0.5 {
				t.Errorf("%s, %s: %g and %g of it was simulated", name, text, whole.Simulated, sampled.Simulated)
			}
			if !near(sampled.DataBytes(), whole.DataBytes(), 0.08) {
				t.Errorf("%s, %s: it reads %g bytes, and %g when sampled",
					name, text, whole.DataBytes(), sampled.DataBytes())
			}
		}
	}
}

// No sample could find one chunk in a million, or tell how rare it is.
func TestASampleIsHeldToTheIndexTotals(t *testing.T) {
	d := storage.Dataset{Shape: []int64{100000, 100000}, Type: oneByte, Chunk: []int64{100, 100}}
	for _, corner := range []int64{0, 70000} {
		setup := cached(d, 0)
		setup.Totals = &IndexTotals{Chunks: 1, Bytes: d.ChunkBytes()}
		setup.Index = ruledIndex(func(origin []int64) int64 {
			if origin[0] == corner && origin[1] == corner {
				return d.ChunkBytes()
			}
			return 0
		})
		p := predict(t, setup, applied(t, d, "1,100", plan.Read), 50e3)
		if !near(p.DataBytes(), float64(d.ChunkBytes()), 0.01) {
			t.Errorf("with the chunk at %d it reads %g bytes, want %d", corner, p.DataBytes(), d.ChunkBytes())
		}
	}
}

func TestRawEdgeChunksPassNoFilter(t *testing.T) {
	d := storage.Dataset{Shape: []int64{250}, Type: oneByte, Chunk: []int64{100}, Filters: gzip}
	s := applied(t, d, "10", plan.Read)
	setup := cached(d, 1)
	setup.RawEdges = true
	counts{Loads: 3, Inflations: 2}.check(t, predict(t, setup, s, ample))
	setup.CacheBytes = 0
	counts{Loads: 20, Inflations: 20, Bypasses: 5}.check(t, predict(t, setup, s, ample))
}
