package search

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

// cacheCosts is a workload that comes back to 16 chunks of 1 MiB.
type cacheCosts struct {
	none, thrashing, holding float64
	cutToSize                float64 // if not 0, the time with any cache that holds them but the largest
	reopening                float64 // added unless it is kept open
}

func (c cacheCosts) price(o price.Option) (price.Cost, error) {
	cost := price.Cost{Seconds: c.thrashing, Reach: 1}
	switch {
	case o.Cache.Bytes == 0:
		cost.Seconds = c.none
	case o.Cache.Bytes >= 16*units.MiB:
		cost = price.Cost{Seconds: c.holding, Reach: 16}
		if c.cutToSize > 0 && o.Cache.Bytes < 256*units.MiB {
			cost.Seconds = c.cutToSize
		}
	}
	if !o.KeepOpen {
		cost.Seconds += c.reopening
	}
	return cost, nil
}

var (
	present = price.Cache{Bytes: units.MiB, Slots: 521}
	planes  = storage.Dataset{Shape: []int64{4000, 512, 512}, Chunk: []int64{1, 512, 512}, Type: float32Type}
)

func always(cache price.Cache) func(storage.Dataset) price.Cache {
	return func(storage.Dataset) price.Cache { return cache }
}

func TestTheCacheThatTheLimitRefuses(t *testing.T) {
	costs := price.Func(cacheCosts{none: 10, thrashing: 10, holding: 1}.price)
	for most, refused := range map[int64]bool{8 << 20: true, 256 << 20: false} {
		caches := Caches{Default: always(present), MaxBytes: most}
		best, _ := caches.Best(costs, planes)
		got, found, err := caches.BeyondLimit(costs, best)
		if err != nil || found != refused || found && got.Breach != (Breach{Limit: CacheSize, Amount: 18 << 20}) {
			t.Errorf("with at most %d B: %+v, %v, %v", most, got, found, err)
		}
	}
}

func TestBestCache(t *testing.T) {
	zipped, contiguous := planes, planes
	zipped.Filters = gzip
	contiguous.Chunk = nil
	thrashes := cacheCosts{none: 10, thrashing: 10, holding: 1}
	for name, c := range map[string]struct {
		layout storage.Dataset
		costs  cacheCosts
		most   int64
		want   price.Cache
	}{
		"the reach and an eighth":    {planes, thrashes, 256 << 20, price.Cache{Bytes: 18 << 20, Slots: 1801}},
		"no more than the limit":     {planes, thrashes, 17 << 20, price.Cache{Bytes: 17 << 20, Slots: 1709}},
		"no room to help":            {planes, thrashes, 8 << 20, present},
		"the default needs no leave": {zipped, cacheCosts{none: 10, thrashing: 10}, 1000, present},
		"too small a gain":           {planes, cacheCosts{none: 10, thrashing: 10, holding: 9.5}, 256 << 20, present},
		"no gain once cut to size":   {planes, cacheCosts{none: 10, thrashing: 10, holding: 1, cutToSize: 10}, 256 << 20, present},
		"bypassed":                   {planes, cacheCosts{none: 8, thrashing: 10, holding: 10}, 256 << 20, price.Cache{Slots: 521}},
		"a bypass needs more gain":   {planes, cacheCosts{none: 8.5, thrashing: 10, holding: 10}, 256 << 20, present},
		"filters have no bypass":     {zipped, cacheCosts{none: 1, thrashing: 10, holding: 10}, 256 << 20, present},
		"contiguous has no cache":    {contiguous, cacheCosts{none: 1, thrashing: 10, holding: 1}, 256 << 20, present},
	} {
		got, err := Caches{Default: always(present), MaxBytes: c.most}.Best(c.costs.price, c.layout)
		if err != nil || got.Cache != c.want {
			t.Errorf("%s: the cache is %+v, %v; want %+v", name, got.Cache, err, c.want)
		}
	}
}

func TestWithoutRewrite(t *testing.T) {
	for name, c := range map[string]struct {
		costs                    cacheCosts
		reopens, found, keepOpen bool
		seconds                  float64
	}{
		"nothing helps":       {cacheCosts{none: 10, thrashing: 10, holding: 10}, false, false, false, 10},
		"a cache":             {cacheCosts{none: 10, thrashing: 10, holding: 1}, false, true, false, 1},
		"keeping it open":     {cacheCosts{none: 10, thrashing: 10, holding: 10, reopening: 5}, true, true, true, 10},
		"both":                {cacheCosts{none: 10, thrashing: 10, holding: 1, reopening: 500}, true, true, true, 1},
		"reopening is slight": {cacheCosts{none: 100, thrashing: 100, holding: 20, reopening: 1}, true, true, false, 21},
	} {
		current, _ := price.Func(c.costs.price).Candidate(price.Option{Layout: planes, Cache: present})
		fix, found, err := Caches{Default: always(present), MaxBytes: 256 << 20}.WithoutRewrite(c.costs.price, current, c.reopens)
		if err != nil || found != c.found || fix.KeepOpen != c.keepOpen || fix.Seconds != c.seconds {
			t.Errorf("%s: the fix is %+v, %v, %v", name, fix, found, err)
		}
	}

	// Two efforts of the model may differ on the same option, which is then no fix.
	current := price.Candidate{Option: price.Option{Layout: planes, Cache: present}, Cost: price.Cost{Seconds: 50}}
	costs := cacheCosts{none: 10, thrashing: 10, holding: 10}
	if fix, found, _ := (Caches{Default: always(present), MaxBytes: 256 << 20}).WithoutRewrite(costs.price, current, false); found {
		t.Errorf("the present cache is offered as a fix: %+v", fix)
	}
}
