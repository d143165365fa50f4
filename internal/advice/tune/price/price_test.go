package price

import (
	"math"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

var (
	rows = storage.Dataset{Shape: []int64{64, 256}, Chunk: []int64{1, 256}, Type: storage.Type{Class: storage.Float, Size: 4}}
	gzip = []storage.Filter{{ID: storage.Gzip}}
)

// unequal begins with its smallest transfer, and reopens the file once.
func unequal(t *testing.T) plan.Sequence {
	t.Helper()
	read := func(start, extent []int64) plan.Op {
		return plan.Op{Kind: plan.Read, Boxes: []storage.Selection{storage.Box(start, extent)}}
	}
	list, err := plan.NewList(rows, "unequal", []plan.Op{
		read([]int64{0, 0}, []int64{1, 1}),
		{Kind: plan.ReopenFile},
		read([]int64{8, 3}, []int64{40, 2}),
		read([]int64{1, 0}, []int64{2, 2}),
	})
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func everyRow(t *testing.T) plan.Sequence {
	t.Helper()
	s, err := plan.Apply(rows, plan.Pattern{Box: []int64{1, 256}}, plan.Read, 0)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAWorkloadIsPricedUnderAnOption(t *testing.T) {
	table := NewTable(model.Setup{}).With(nil, Pipeline{Prices: model.Prices{model.Opens: 1000, model.Visits: 1}})
	table = table.With(gzip, Pipeline{Prices: model.Prices{model.Inflations: 1}, Compression: model.Compression{Data: 0.5}})
	prices := table.Func(Workload{{Sequence: unequal(t), Weight: 1}, {Sequence: everyRow(t), Weight: 3}}, Quick)
	off := Cache{Slots: 521}
	whole, zipped := rows, rows
	whole.Chunk = rows.Shape
	zipped.Chunk, zipped.Filters = rows.Shape, gzip
	for name, c := range map[string]struct {
		option Option
		each   []float64
	}{
		"as it is":      {Option{Layout: rows, Cache: off}, []float64{2043, 1064}},
		"kept open":     {Option{Layout: rows, Cache: off, KeepOpen: true}, []float64{1043, 1064}},
		"another chunk": {Option{Layout: whole, Cache: off}, []float64{2003, 1064}},
		"no cache":      {Option{Layout: zipped, Cache: off}, []float64{3, 64}},
		"a cache":       {Option{Layout: zipped, Cache: Cache{Bytes: 1 << 20, Slots: 521}}, []float64{2, 1}},
	} {
		cost, err := prices(c.option)
		if err != nil || !slices.Equal(cost.Each, c.each) || cost.Seconds != c.each[0]+3*c.each[1] {
			t.Errorf("%s: the cost is %+v, %v; want %v", name, cost, err, c.each)
		}
	}
	whole.Chunk = []int64{4}
	if _, err := prices(Option{Layout: whole, Cache: off}); err == nil {
		t.Error("a chunk of the wrong rank has a price")
	}
}

func TestNoFirstBoxStandsForAll(t *testing.T) {
	list, sweep := unequal(t), everyRow(t)
	if got := (Workload{{Sequence: list, Weight: 1}}).MostChunks(rows.Chunk); got != 40 {
		t.Errorf("a transfer touches at most %d chunks, want 40", got)
	}
	if (Workload{{Sequence: sweep, Weight: 1}}).Reopens() || !(Workload{{Sequence: sweep, Weight: 1}, {Sequence: list, Weight: 1}}).Reopens() {
		t.Error("only the list reopens")
	}
}

func TestFitted(t *testing.T) {
	before := NewTable(model.Setup{}).With(nil, Pipeline{Prices: model.Prices{model.Opens: 2, model.Visits: 7}})
	for name, c := range map[string]struct{ visits, seconds, want float64 }{
		"what the others leave": {4, 12, 2.5},
		"noise":                 {4, 1, model.Typical[model.Visits] / 10},
		"no such work":          {0, 12, 7},
	} {
		after := before.Fitted(nil, model.Visits, model.Cost{model.Opens: 1, model.Visits: c.visits}, c.seconds)
		if got := after.Of(nil).Prices; got != (model.Prices{model.Opens: 2, model.Visits: c.want}) {
			t.Errorf("%s: the prices are %v, want %v for a visit", name, got, c.want)
		}
		if before.Of(nil).Prices[model.Visits] != 7 {
			t.Fatal("the first table changed")
		}
	}
}

func TestFitSizeFindsEachCoefficient(t *testing.T) {
	d := rows
	d.Filters = gzip
	truth := model.Compression{Data: 0.4, Overhead: 30}
	size := int64(truth.FileBytes(d))
	if got := FitSize(model.Compression{Data: 9, Overhead: 30}, DataRatio, d, size); math.Abs(got.Data-0.4) > 1e-3 || got.Overhead != 30 {
		t.Errorf("the data's ratio is fitted as %+v", got)
	}
	if got := FitSize(model.Compression{Data: 0.4}, ChunkOverhead, d, size); math.Abs(got.Overhead-30) > 0.1 {
		t.Errorf("the overhead is fitted as %+v", got)
	}
	if got := FitSize(truth, DataRatio, d, 1); got.Data <= 0 {
		t.Errorf("a tiny file makes data free: %+v", got)
	}
}
