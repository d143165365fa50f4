package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// testPairs gives each pair its Mann-Whitney p, adjusted by Hochberg's method, which unlike Holm's can find a change
// that most pairs share, however many they are. It returns the significance level at which a test of one pair alone
// would give the same answers.
func (c *Comparison) testPairs() (level float64) {
	order := make([]*Pair, len(c.Pairs))
	for i := range c.Pairs {
		p := &c.Pairs[i]
		p.P = benchmath.AssumeNothing.Compare(sample(p.before), sample(p.after)).P
		order[i] = p
	}
	slices.SortStableFunc(order, func(a, b *Pair) int { return cmp.Compare(b.P, a.P) })
	ceiling := 1.0
	for i, p := range order {
		if ceiling >= record.Alpha {
			level = record.Alpha / float64(i+1)
		}
		ceiling = min(ceiling, p.P*float64(i+1))
		p.P = ceiling
		p.Clear = ceiling < record.Alpha
	}
	return level
}

func sample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

// judge gives each pair its interval and its verdict. The repeats of two results share no rounds, so the
// interval is Hodges and Lehmann's: from the ratios of every new repeat to every old one.
func (c *Comparison) judge(margin float64) {
	level := c.testPairs()
	ranks := map[[2]int]int{}
	for i := range c.Pairs {
		p := &c.Pairs[i]
		p.Unit = cmp.Or(p.Unit, "MiB/s")
		p.Change = p.New/p.Old - 1
		p.Disturbance = p.disturbed.Causes
		sizes := [2]int{len(p.before), len(p.after)}
		if _, known := ranks[sizes]; !known {
			ranks[sizes] = endRank(sizes[0], sizes[1], level)
		}
		var ratio record.Contrast
		if rank := ranks[sizes]; rank > 0 {
			ratio.Low = new(nthRatio(p.after, p.before, rank))
			ratio.High = new(1 / nthRatio(p.before, p.after, rank))
			p.Low, p.High = new(*ratio.Low-1), new(*ratio.High-1)
		}
		ratio.Judge(margin)
		p.Verdict = ratio.Verdict
		if p.Verdict == record.Unknown {
			spread := math.Hypot(record.LogSpread(p.before), record.LogSpread(p.after))
			widening := stats.StdNormal.InvCDF(level/2) / stats.StdNormal.InvCDF(record.Alpha/2)
			p.Needed = max(record.RepeatsToSettle(p.New/p.Old, widening*spread, margin), c.leastRepeats(), 3*min(sizes[0], sizes[1])/2)
		}
	}
}

// endRank returns the rank, counted from 1 at each end of the n*m sorted ratios, of the two that bound the interval.
// It is 0 if the samples are too small for one.
func endRank(n, m int, level float64) int {
	if max(n, m) <= stats.MannWhitneyExactLimit {
		return sort.Search(n*m/2, func(u int) bool { return 2*stats.UDist{N1: n, N2: m}.CDF(float64(u)) >= level })
	}
	pairs := float64(n * m)
	return max(int(pairs/2+stats.StdNormal.InvCDF(level/2)*math.Sqrt(pairs*float64(n+m+1)/12)+0.5), 0)
}

// nthRatio returns the rank-th lowest of all ratios of a value to a base, without listing them.
func nthRatio(values, base []float64, rank int) float64 {
	values, base = slices.Sorted(slices.Values(values)), slices.Sorted(slices.Values(base))
	// Positive floats sort as their bits do, so this is a binary search over all of them.
	return math.Float64frombits(uint64(sort.Search(int(math.Float64bits(math.MaxFloat64)), func(bits int) bool {
		within, first := 0, 0
		for _, v := range values {
			for first < len(base) && v/base[first] > math.Float64frombits(uint64(bits)) {
				first++
			}
			within += len(base) - first
		}
		return within >= rank
	})))
}

// tooFew reports whether samples of n and m repeats are too small for a change in one pair alone to be clear.
func (c *Comparison) tooFew(n, m int) bool {
	return smallestP(n, m)*float64(len(c.Pairs)) >= record.Alpha
}

// leastRepeats returns the fewest repeats on each side that are not tooFew.
func (c *Comparison) leastRepeats() int {
	repeats := 1
	for c.tooFew(repeats, repeats) {
		repeats++
	}
	return repeats
}

// warnOfFewRepeats adds a warning if some pairs have too few repeats.
func (c *Comparison) warnOfFewRepeats() {
	count := 0
	for _, p := range c.Pairs {
		if c.tooFew(len(p.before), len(p.after)) {
			count++
		}
	}
	if count == 0 {
		return
	}
	c.Warnings = append(c.Warnings, fmt.Sprintf("%d of %s have too few repeats for a change in one alone to be clear, "+
		"whatever its size; measure both with --repeat %d or more",
		count, units.Plural(len(c.Pairs), "measurement"), c.leastRepeats()))
}

// smallestP returns the lowest p that samples of n and m values can have, which is when they do not overlap.
func smallestP(n, m int) float64 {
	p := 2.0
	for i := 1; i <= n; i++ {
		p *= float64(i) / float64(m+i)
	}
	return min(p, 1)
}
