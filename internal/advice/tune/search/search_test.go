package search

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

var (
	float32Type = storage.Type{Class: storage.Float, Size: 4}
	gzip        = []storage.Filter{{ID: storage.Gzip}}
	cube        = storage.Dataset{Shape: []int64{1024, 512, 512}, Chunk: []int64{1, 512, 512}, Type: float32Type}
)

func reads(t *testing.T, extents ...[]int64) price.Workload {
	t.Helper()
	var ops []plan.Op
	for _, extent := range extents {
		ops = append(ops, plan.Op{Kind: plan.Read, Boxes: []storage.Selection{storage.Box([]int64{0, 0, 0}, extent)}})
	}
	list, err := plan.NewList(cube, "reads", ops)
	if err != nil {
		t.Fatal(err)
	}
	return price.Workload{{Sequence: list, Weight: 1}}
}

// bowl is a problem whose cost grows with the distance from one chunk. Contiguous storage costs 100.
func bowl(t *testing.T, best ...int64) Problem {
	t.Helper()
	return Problem{
		Current:   cube,
		Workload:  reads(t, []int64{1, 1, 1}),
		Pipelines: [][]storage.Filter{nil},
		Price: func(o price.Option) (price.Cost, error) {
			if o.Layout.Chunk == nil {
				return price.Cost{Seconds: 100}, nil
			}
			seconds := 1.0
			for a, extent := range o.Layout.Chunk {
				seconds += math.Abs(math.Log2(float64(extent) / float64(best[a])))
			}
			return price.Cost{Seconds: seconds}, nil
		},
		FileBytes:      func(d storage.Dataset) float64 { return float64(d.Bytes()) },
		Caches:         Caches{Default: always(present), MaxBytes: 256 * units.MiB},
		MostChunkBytes: units.GiB,
	}
}

func never(float64) bool { return false }

func rank(t *testing.T, p Problem, stop Stop) Ranking {
	t.Helper()
	ranking, err := Rank(p, FileAndCache, stop)
	if err != nil || len(ranking) == 0 {
		t.Fatalf("the ranking is %+v, %v", ranking, err)
	}
	return ranking
}

func TestRankFindsTheCheapestChunk(t *testing.T) {
	for _, best := range [][]int64{{1024, 4, 4}, {16, 32, 64}, {342, 1, 171}, {2, 512, 256}} {
		got := rank(t, bowl(t, best...), never)
		if !slices.Equal(got[0].Layout.Chunk, best) || got[0].Cache != present {
			t.Errorf("the best is %+v, want chunk %v", got[0], best)
		}
		for i := range got[1:] {
			if got[i+1].Seconds < got[i].Seconds {
				t.Fatalf("candidate %d is cheaper than the one before it", i+1)
			}
		}
	}
}

func TestRankKeepsItsLimits(t *testing.T) {
	for name, c := range map[string]struct {
		best   []int64
		change func(*Problem)
		limit  Limit // that refuses a winner
		broken func(storage.Dataset) bool
	}{
		"small chunks": {[]int64{1, 1, 1}, func(*Problem) {}, NoLimit, func(d storage.Dataset) bool { return d.ChunkBytes() < 1024 }},
		"large chunks": {cube.Shape, func(*Problem) {}, NoLimit, func(d storage.Dataset) bool { return d.ChunkBytes() > 16<<20 }},
		"scratch": {
			[]int64{128, 128, 128}, func(p *Problem) { p.MostChunkBytes = 1 << 20 },
			TrialSize, func(d storage.Dataset) bool { return d.ChunkBytes() > 1<<20 },
		},
		"a later transfer's chunks": {
			[]int64{1024, 1, 1}, func(p *Problem) { p.Workload = reads(t, []int64{1, 1, 1}, []int64{1, 512, 512}) },
			NoLimit, func(d storage.Dataset) bool { return d.Chunk[1]*d.Chunk[2] < 8 },
		},
		"growth": {
			[]int64{1024, 4, 4}, func(p *Problem) {
				p.Growth = 0.5
				p.FileBytes = func(d storage.Dataset) float64 { return 200 + float64(append(d.Chunk, 0)[0]) }
			},
			FileGrowth, func(d storage.Dataset) bool { return d.Chunk[0] > 101 },
		},
	} {
		p := bowl(t, c.best...)
		c.change(&p)
		ranking := rank(t, p, never)
		refused := append(ranking.RefusedWinners(math.Inf(1)), Ranked{})
		if refused[0].Limit != c.limit || len(refused) > 2 {
			t.Errorf("%s: the refused winners are %+v", name, refused)
		}
		if !slices.ContainsFunc(ranking, Ranked.Allowed) {
			t.Errorf("%s: nothing is allowed", name)
		}
		for _, candidate := range ranking {
			if d := candidate.Layout; candidate.Allowed() && d.Chunk != nil && c.broken(d) {
				t.Errorf("%s: chunk %v is offered", name, d.Chunk)
			}
		}
	}
}

// A long chunk is fast only if the cache holds it, and else slower than the current layout.
func TestRankDoesNoHarm(t *testing.T) {
	costs := func(o price.Option) (price.Cost, error) {
		d := o.Layout
		if d.Chunk == nil || d.ChunkBytes() > o.Cache.Bytes {
			return price.Cost{Seconds: 3}, nil
		}
		if price.Same(d, cube) {
			return price.Cost{Seconds: 1}, nil
		}
		return price.Cost{Seconds: 1024 / float64(d.ChunkBytes()), Reach: 1}, nil
	}
	large := always(price.Cache{Bytes: 8 << 20, Slots: 521})
	older := []Reader{{Name: "older", Cache: always(present)}}
	for name, c := range map[string]struct {
		goal     Goal
		cache    func(storage.Dataset) price.Cache
		others   []Reader
		maxChunk int64
		refused  Breach
	}{
		"the file alone":     {FileAlone, always(present), nil, 1 << 20, Breach{}},
		"a known version":    {FileAlone, large, nil, 8 << 20, Breach{}},
		"an unknown version": {FileAlone, large, older, 1 << 20, Breach{HarmsVersion, 3, "older"}},
		"with a cache":       {FileAndCache, always(present), nil, 1 << 20, Breach{HarmsUnedited, 3, ""}},
	} {
		p := bowl(t, 1, 1, 1)
		p.Price = costs
		p.Caches.Default = c.cache
		p.Others = c.others
		ranking, err := Rank(p, c.goal, never)
		if err != nil {
			t.Fatal(err)
		}
		best := ranking.Leaders(1, func(storage.Dataset) bool { return true })[0].ChunkBytes()
		refused := append(ranking.RefusedWinners(1), Ranked{})[0]
		if best > c.maxChunk || best <= c.maxChunk/2 || refused.Breach != c.refused {
			t.Errorf("%s: the best chunk has %d B, and %+v is refused", name, best, refused)
		}
	}
}

func TestEachPipelineHasALayoutEvenIfRefused(t *testing.T) {
	p := bowl(t, 16, 32, 64)
	p.Current.Filters = gzip
	p.Pipelines = append(p.Pipelines, gzip)
	p.FileBytes = func(d storage.Dataset) float64 { return float64(2 - len(d.Filters)) }
	ranking := rank(t, p, never)
	for _, filters := range p.Pipelines {
		d, found := ranking.BestWith(filters, func(storage.Dataset) bool { return true })
		if !found || !slices.Equal(d.Chunk, []int64{16, 32, 64}) || len(d.Filters) != len(filters) {
			t.Errorf("%v is given %+v, %v", filters, d, found)
		}
	}
}

func TestRankOffersOnlyNewAndPossibleLayouts(t *testing.T) {
	for _, extendable := range []bool{false, true} {
		p := bowl(t, cube.Chunk...)
		p.Current.Extendable = extendable
		p.Pipelines = append(p.Pipelines, gzip)
		got := rank(t, p, never)
		if best := got[0].Layout; !slices.Equal(best.Chunk, cube.Chunk) || best.Filters == nil {
			t.Errorf("the best is %+v, want the current chunk with the other pipeline", best)
		}
		if slices.ContainsFunc(got, func(c Ranked) bool { return price.Same(c.Layout, cube) }) {
			t.Error("the current layout is offered")
		}
		if slices.ContainsFunc(got, func(c Ranked) bool { return c.Layout.Chunk == nil }) == extendable {
			t.Errorf("extendable is %v, and so is the offer of contiguous storage", extendable)
		}
	}
}

func TestRankSharesItsBudgetAmongTheClimbs(t *testing.T) {
	const budget = 24 // layouts
	p := bowl(t, 1024, 4, 4)
	p.Pipelines = append(p.Pipelines, gzip)
	p.Workload = reads(t, []int64{4, 200, 200})
	layouts, prices := map[string]bool{}, p.Price
	p.Price = func(o price.Option) (price.Cost, error) {
		if !price.Same(o.Layout, cube) {
			layouts[price.Key(o.Layout)] = true
		}
		return prices(o)
	}
	got := rank(t, p, func(share float64) bool { return float64(len(layouts)) >= share*budget })
	zipped := slices.DeleteFunc(slices.Clone(got), func(c Ranked) bool { return c.Layout.Filters == nil })
	if len(got) != budget+1 || len(zipped) != budget/2 { // contiguous storage comes on top
		t.Errorf("%d layouts were priced, %d of them with the second pipeline", len(got), len(zipped))
	}
}

func TestRankStartsFromTheTypicalBoxes(t *testing.T) {
	p := bowl(t, 1, 1, 1)
	odd, series, image := []int64{7, 7, 7}, []int64{1000, 1, 1}, []int64{1, 100, 100}
	p.Workload = reads(t, odd, series, series, image, series)
	var got [][]int64
	for _, c := range rank(t, p, func(float64) bool { return true }) {
		got = append(got, c.Layout.Chunk)
	}
	want := [][]int64{series, {16, 16, 32}, image, H5pyChunk(cube), nil}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("with no budget the chunks are %v, want %v", got, want)
	}
}

func TestRankReportsACostThatFails(t *testing.T) {
	p, failure, calls := bowl(t, 16, 32, 64), errors.New("no price"), 0
	prices := p.Price
	p.Price = func(o price.Option) (price.Cost, error) {
		calls++
		if calls == 20 {
			return price.Cost{}, failure
		}
		return prices(o)
	}
	if _, err := Rank(p, FileAlone, never); !errors.Is(err, failure) {
		t.Errorf("the error is %v", err)
	}
}

func TestLeaders(t *testing.T) {
	// A chunk of 13 elements is not usable, and one of 0 is contiguous storage.
	type entry struct {
		chunk   int64
		seconds float64
		filters []storage.Filter
	}
	for name, c := range map[string]struct {
		ranked []entry
		count  int
		want   []int64
	}{
		"so many":                  {[]entry{{1, 1, nil}, {2, 1, nil}, {4, 1, nil}}, 2, []int64{1, 2}},
		"none far behind":          {[]entry{{1, 1, nil}, {2, 2.4, nil}, {4, 2.6, nil}}, 8, []int64{1, 2}},
		"two of a size":            {[]entry{{8, 1, nil}, {9, 1, nil}, {10, 1, nil}, {16, 1, nil}}, 8, []int64{8, 9, 16}},
		"pairs only near the top":  {[]entry{{1, 1, nil}, {2, 1, nil}, {4, 1, nil}, {8, 1, nil}, {9, 1, nil}}, 8, []int64{1, 2, 4, 8}},
		"a size for each pipeline": {[]entry{{1, 1, nil}, {8, 1, nil}, {9, 1, nil}, {10, 1, nil}, {10, 1, gzip}}, 8, []int64{1, 8, 9, 10}},
		"contiguous must contend":  {[]entry{{1, 1, gzip}, {0, 9, nil}}, 8, []int64{1}},
		"only usable ones":         {[]entry{{13, 1, nil}, {2, 1, nil}}, 1, []int64{2}},
		"nothing":                  {nil, 8, nil},
	} {
		var ranking Ranking
		for _, e := range c.ranked {
			d := storage.Dataset{Shape: []int64{100}, Type: float32Type, Filters: e.filters}
			if e.chunk > 0 {
				d.Chunk = []int64{e.chunk}
			}
			candidate := price.Candidate{Option: price.Option{Layout: d}, Cost: price.Cost{Seconds: e.seconds}}
			ranking = append(ranking, Ranked{Candidate: candidate})
		}
		var got []int64
		for _, d := range ranking.Leaders(c.count, func(d storage.Dataset) bool { return d.ChunkBytes() != 13*4 }) {
			got = append(got, d.ChunkBytes()/4)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the leaders are %v, want %v", name, got, c.want)
		}
	}
}

// The chunks are those of h5py's guess_chunk, for float32.
func TestH5pyChunk(t *testing.T) {
	for _, c := range []struct{ shape, want []int64 }{
		{[]int64{10}, []int64{10}},
		{[]int64{5000}, []int64{2500}},
		{[]int64{200, 90, 180}, []int64{25, 12, 23}},
		{[]int64{1024, 512, 512}, []int64{32, 32, 32}},
		{[]int64{100000, 100000, 100}, []int64{391, 391, 1}},
	} {
		if got := H5pyChunk(storage.Dataset{Shape: c.shape, Type: float32Type}); !slices.Equal(got, c.want) {
			t.Errorf("shape %v gets chunk %v, want %v", c.shape, got, c.want)
		}
	}
}

func TestMemoryCountsTheLargestTransfer(t *testing.T) {
	w := reads(t, []int64{1, 1, 1}, []int64{30, 1, 1})
	if got, want := MemoryBytes(w, price.Option{Layout: cube, Cache: present}, 1000), int64(3<<20+8*521+30*1000); got != want {
		t.Errorf("the memory is %d, want %d", got, want)
	}
}
