package search

import (
	"math"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

// ClearGain is the least speed-up that is worth a change.
const ClearGain = 1.1

// Caches are the caches to choose from.
type Caches struct {
	Default  func(storage.Dataset) price.Cache // what the unedited program gets on a layout
	MaxBytes int64                             // the largest to advise in its place
}

// Unedited returns a layout as the program would use it that nobody edits.
func (c Caches) Unedited(layout storage.Dataset) price.Option {
	return price.Option{Layout: layout, Cache: c.Default(layout)}
}

// BeyondLimit returns the candidate with a cache larger than MaxBytes, and reports whether that would be
// clearly faster.
func (c Caches) BeyondLimit(prices price.Func, best price.Candidate) (Ranked, bool, error) {
	if best.Layout.Chunk == nil {
		return Ranked{}, false, nil
	}
	unlimited := Caches{Default: c.Default, MaxBytes: storage.MaxBytes}
	large, err := unlimited.enlarged(prices, best, roughly)
	breach := Breach{Limit: CacheSize, Amount: float64(large.Cache.Bytes)}
	wins := large.Cache.Bytes > c.MaxBytes && large.Seconds*WorthMore <= best.Seconds
	return Ranked{Candidate: large, Breach: breach}, wins, err
}

// Best returns the layout with its default cache, unless another clearly helps: the least
// that holds what the largest allowed would keep, or none at all.
func (c Caches) Best(prices price.Func, layout storage.Dataset) (price.Candidate, error) {
	return c.choose(prices, price.Option{Layout: layout}, exactly)
}

// WithoutRewrite returns the best change to the cache and, if the workload reopens, to the
// program. It reports false if none clearly helps.
func (c Caches) WithoutRewrite(
	prices price.Func, current price.Candidate, reopens bool,
) (price.Candidate, bool, error) {
	best, err := c.Best(prices, current.Layout)
	if err != nil {
		return best, false, err
	}
	if reopens {
		open, err := c.choose(prices, price.Option{Layout: current.Layout, KeepOpen: true}, exactly)
		if err != nil {
			return best, false, err
		}
		if open.Seconds*ClearGain < best.Seconds {
			best = open
		}
	}
	changes := best.KeepOpen || best.Cache != current.Cache
	return best, changes && best.Seconds*ClearGain <= current.Seconds, nil
}

// A pricing says how a cache that was cut to size is priced.
type pricing int

const (
	roughly pricing = iota // as the largest cache, which it should equal
	exactly                // by simulating it
)

// choose returns the option with its best cache: the default, a larger one, or none.
func (c Caches) choose(prices price.Func, o price.Option, how pricing) (price.Candidate, error) {
	o.Cache = c.Default(o.Layout)
	best, err := prices.Candidate(o)
	if err != nil || o.Layout.Chunk == nil {
		return best, err
	}
	best, err = c.enlarged(prices, best, how)
	if err != nil || len(o.Layout.Filters) > 0 {
		return best, err
	}
	// Small reads of unfiltered chunks are cheaper when they bypass the cache.
	o.Cache.Bytes = 0
	none, err := prices.Candidate(o)
	if err == nil && none.Seconds*ClearGain*ClearGain < best.Seconds {
		return none, nil
	}
	return best, err
}

// enlarged returns the candidate with a larger cache if that clearly helps, and else as it is.
func (c Caches) enlarged(prices price.Func, present price.Candidate, how pricing) (price.Candidate, error) {
	o := present.Option
	o.Cache = price.Cache{Bytes: c.MaxBytes, Slots: math.MaxInt32}
	large, err := prices.Candidate(o)
	if err != nil || large.Seconds*ClearGain >= present.Seconds {
		return present, err
	}
	large.Cache = c.holding(o.Layout, max(large.Reach, 1), present.Cache.Bytes)
	if how == roughly {
		return large, nil
	}
	large, err = prices.Candidate(large.Option)
	if err != nil || large.Seconds*ClearGain >= present.Seconds {
		return present, err
	}
	return large, nil
}

// holding returns a cache of whole MiB that holds the given number of chunks, as far as the limit allows.
func (c Caches) holding(layout storage.Dataset, chunks, leastBytes int64) price.Cache {
	chunks += chunks / 8 // a simulation that saw only the start may have missed a longer reach
	bytes := max(chunks*layout.ChunkBytes()+units.MiB-1, leastBytes) / units.MiB * units.MiB
	bytes = min(bytes, c.MaxBytes)
	return price.Cache{Bytes: bytes, Slots: model.SlotsFor(layout, bytes/layout.ChunkBytes(), c.Default(layout).Slots)}
}

// MemoryBytes estimates what the library holds for a chunked option: the cache, its slots, a
// chunk on each side of the filters, and mapBytes for each chunk that a transfer touches.
func MemoryBytes(w price.Workload, o price.Option, mapBytes int64) int64 {
	const slotBytes = 8
	return o.Cache.Bytes + slotBytes*o.Cache.Slots + 2*o.Layout.ChunkBytes() + mapBytes*w.MostChunks(o.Layout.Chunk)
}
