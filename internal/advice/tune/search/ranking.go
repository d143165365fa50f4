package search

import (
	"math/bits"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/storage"
)

// WorthMore is the least speed-up over other advice for which a further change is worth naming.
const WorthMore = 1.25

// A Ranked is a layout that the search priced.
type Ranked struct {
	price.Candidate
	Breach
}

// Allowed reports whether it keeps every limit.
func (r Ranked) Allowed() bool { return r.Limit == NoLimit }

// score returns the value that the search minimises. It puts any allowed layout before a refused one, and leads
// from refused ones towards those that are allowed.
func (r Ranked) score() float64 {
	const refusal = 1e9
	if r.Allowed() {
		return r.Seconds
	}
	return refusal * r.Seconds * r.Amount * r.Amount
}

// A Ranking holds the new layouts that a search priced, the cheapest first.
type Ranking []Ranked

// Leaders returns up to count of the best allowed layouts, spread over chunk sizes because the
// model is least sure about those.
func (r Ranking) Leaders(count int, usable func(storage.Dataset) bool) []storage.Dataset {
	const (
		slowest    = 2.5 // times the best one's time
		pairPlaces = 4   // only so near the top may a class have two leaders
	)
	type class struct {
		sizeBits int
		filters  string
	}
	var leaders []storage.Dataset
	var best float64
	taken := map[class]int{}
	for _, c := range r {
		if len(leaders) == count || len(leaders) > 0 && c.Seconds >= slowest*best {
			break
		}
		d := c.Layout
		k := class{sizeBits: bits.Len64(uint64(d.ChunkBytes())), filters: storage.FormatFilters(d.Filters)}
		hasRoom := taken[k] == 0 || taken[k] == 1 && len(leaders) < pairPlaces
		if !c.Allowed() || !hasRoom || !usable(d) {
			continue
		}
		if len(leaders) == 0 {
			best = c.Seconds
		}
		taken[k]++
		leaders = append(leaders, d)
	}
	return leaders
}

// Only returns the layouts that meet a condition.
func (r Ranking) Only(meets func(storage.Dataset) bool) Ranking {
	return slices.DeleteFunc(slices.Clone(r), func(c Ranked) bool { return !meets(c.Layout) })
}

// BestWith returns the chunked layout that stands for a pipeline: its best allowed one or, if
// all are refused, its best that can be tried.
func (r Ranking) BestWith(filters []storage.Filter, usable func(storage.Dataset) bool) (storage.Dataset, bool) {
	name := storage.FormatFilters(filters)
	for _, refusedToo := range []bool{false, true} {
		for _, c := range r {
			d := c.Layout
			eligible := c.Allowed() || refusedToo && c.Limit != TrialSize
			if eligible && d.Chunk != nil && storage.FormatFilters(d.Filters) == name && usable(d) {
				return d, true
			}
		}
	}
	return storage.Dataset{}, false
}

// RefusedWinners returns the best layout that each limit refused, where that is clearly faster
// than every allowed one and than toBeatSeconds.
func (r Ranking) RefusedWinners(toBeatSeconds float64) []Ranked {
	if i := slices.IndexFunc(r, Ranked.Allowed); i >= 0 {
		toBeatSeconds = min(toBeatSeconds, r[i].Seconds)
	}
	var winners []Ranked
	for _, c := range r {
		if c.Seconds*WorthMore > toBeatSeconds {
			break
		}
		if !slices.ContainsFunc(winners, func(w Ranked) bool { return w.Limit == c.Limit }) {
			winners = append(winners, c)
		}
	}
	return winners
}
