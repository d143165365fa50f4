package contest

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Tie is the factor within which two gains of the whole program count as equal.
const Tie = 1.05

// The least factors by which a slower finalist of a tie must do less harm, or else be smaller, to win it.
const (
	clearlyKinder  = 1.25
	clearlySmaller = 1.1
)

// programGain returns what a speed-up of the workload gains the whole program.
func (r Rules) programGain(speedup float64) float64 { return (r.Rest + 1) / (r.Rest + 1/speedup) }

// addsMuch reports whether one speed-up is enough beyond another to be worth a further change.
func (r Rules) addsMuch(speedup, other float64) bool {
	return speedup >= search.WorthMore*other && r.programGain(speedup) > Tie*r.programGain(other)
}

// choose returns the position of the winner among the eligible finalists, or -1 if there is none. The finalists are
// in order of speed. Filters that the user did not ask for win only if they add much.
func choose(finalists []Finalist, rules Rules, eligible func(Finalist) bool) int {
	toBeat := 1.0
	for _, f := range finalists {
		if eligible(f) && !hasPipeline(rules.Unasked, f.Row) {
			toBeat = max(toBeat, f.Speedup.Median)
		}
	}
	var places []int
	for i, f := range finalists {
		if eligible(f) && (!hasPipeline(rules.Unasked, f.Row) || rules.addsMuch(f.Speedup.Median, toBeat)) {
			places = append(places, i)
		}
	}
	if len(places) == 0 {
		return -1
	}
	return breakTie(finalists, places, rules)
}

// breakTie returns the winner among the places that tie with the first: the kindest to other reads, then the
// smallest, and then the fastest.
func breakTie(finalists []Finalist, places []int, rules Rules) int {
	gain := func(i int) float64 { return rules.programGain(finalists[i].Speedup.Median) }
	best := gain(places[0])
	least := best / Tie
	if best >= search.ClearGain { // A tie must not turn a gain that is worth a rewrite into one that is not.
		least = max(least, search.ClearGain)
	}
	places = slices.DeleteFunc(places, func(i int) bool { return gain(i) < least })
	places = nearLeast(places, clearlyKinder, func(i int) float64 { return finalists[i].Harm })
	places = nearLeast(places, clearlySmaller, func(i int) float64 { return float64(finalists[i].Row.FileBytes) })
	return places[0]
}

// nearLeast returns the places whose value is within a factor of the least.
func nearLeast(places []int, factor float64, value func(int) float64) []int {
	least := value(slices.MinFunc(places, func(a, b int) int { return cmp.Compare(value(a), value(b)) }))
	return slices.DeleteFunc(places, func(i int) bool { return value(i) > factor*least })
}

// designs is winners for a dataset that does not exist yet. A chunk wins with compression and one without, whatever
// they gain.
func designs(finalists []Finalist, rules Rules) []string {
	won := make([]string, len(finalists))
	for _, compressed := range []bool{false, true} {
		i := choose(finalists, rules, func(f Finalist) bool {
			return f.Row.Chunk != nil && f.Row.DefaultCache && f.Row.Compresses() == compressed
		})
		switch {
		case i < 0:
		case compressed == rules.Compressed:
			won[i] = record.Rechunk
		default:
			won[i] = record.Alternative
		}
	}
	return won
}
