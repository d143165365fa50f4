package benchmarks

import (
	"fmt"
	"math"
	"sort"
	"testing"

	"github.com/aclements/go-moremath/stats"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A target is the range in which a figure should lie.
type target struct{ lowest, highest float64 }

func noLessThan(lowest float64) target   { return target{lowest, math.Inf(1)} }
func noMoreThan(highest float64) target  { return target{math.Inf(-1), highest} }
func withinFactor(factor float64) target { return target{1 / factor, factor} }

func (t target) String() string {
	switch {
	case math.IsInf(t.highest, 1):
		return fmt.Sprintf("at least %.4g", t.lowest)
	case math.IsInf(t.lowest, -1):
		return fmt.Sprintf("at most %.4g", t.highest)
	}
	return fmt.Sprintf("%.4g to %.4g", t.lowest, t.highest)
}

// A measurement is a noisy figure with its 95% interval.
type measurement struct {
	record.Estimate
	basis   string // what it was found from
	control string // what the machine's noise alone makes of such a figure
}

func withInterval(e record.Estimate) string {
	if e.Low == nil {
		return fmt.Sprintf("%.4g", e.Median)
	}
	return fmt.Sprintf("%.4g (%.4g to %.4g)", e.Median, *e.Low, *e.High)
}

// controlled returns the median of some values. Their control is the ratios of some work to itself.
func controlled(values, control series) measurement {
	return measurement{record.Estimated(values), fmt.Sprint(len(values), " rounds"), withInterval(record.Estimated(control))}
}

// absolute returns the median of a series, which is its own control.
func absolute(b testing.TB, s series) measurement {
	b.Helper()
	return controlled(s, s.overNext(b))
}

// relative returns the median ratio of two series from the same rounds. The base gives the control.
func relative(b testing.TB, s, base series) measurement {
	b.Helper()
	m := controlled(s.over(b, base), base.overNext(b))
	m.basis += fmt.Sprintf(" of %.4g over %.4g", record.Median(s), record.Median(base))
	return m
}

// share returns the share of some trials that were hits, with the interval of Clopper and Pearson.
func share(hits, trials int, control string) measurement {
	const steps, tail = 10000, 0.025
	// limit returns the chance of a hit at which the chance of at most count hits has fallen to p.
	limit := func(count int, p float64) *float64 {
		return new(float64(sort.Search(steps, func(step int) bool {
			return stats.BinomialDist{N: trials, P: float64(step) / steps}.CDF(float64(count)) <= p
		})) / steps)
	}
	e := record.Estimate{Median: float64(hits) / float64(trials), Low: limit(hits-1, 1-tail), High: limit(hits, tail)}
	return measurement{e, fmt.Sprintf("%d of %d", hits, trials), control}
}

// mapped returns the measurement with an increasing function applied to the figure and to its interval.
func (m measurement) mapped(f func(float64) float64) measurement {
	m.Median = f(m.Median)
	if m.Low != nil {
		m.Low = new(f(*m.Low))
		m.High = new(f(*m.High))
	}
	return m
}

// hold logs the measurement, and fails if its whole interval misses the target.
func (m measurement) hold(b reporter, name string, t target) {
	b.Helper()
	if m.Low == nil {
		b.Errorf("%s has no interval; PAIRS must be at least %d", name, record.MinRepeats)
		return
	}
	line := fmt.Sprintf("%s: %s from %s; control %s; target %s", name, withInterval(m.Estimate), m.basis, m.control, t)
	conclude(b, name, m.Median, line, finite(m.Median) && *m.High >= t.lowest && *m.Low <= t.highest)
}

func TestAFigureFailsOnlyWhenItsIntervalMisses(t *testing.T) {
	for failures, samples := range [][]series{
		{{1, 1, 1, 1, 1, 1}, {0.8, 0.8, 0.9, 0.9, 0.9, 0.96}},
		{{0.8, 0.8, 0.9, 0.9, 0.9, 0.94}, {1, 1, 1}, {1.2, 1.2, 1.2, 1.2, 1.2, 1.2}},
	} {
		for _, values := range samples {
			f := &failureCount{TB: t}
			absolute(f, values).hold(f, "x", target{0.95, 1.1})
			if f.n != failures {
				t.Errorf("%v fails %d times", values, f.n)
			}
		}
	}
}

func TestTheIntervalOfAShare(t *testing.T) {
	for hits, want := range map[int][2]float64{0: {0, 0.3085}, 7: {0.3475, 0.9333}, 10: {0.6915, 1}} {
		m := share(hits, 10, "")
		if math.Abs(*m.Low-want[0]) > 0.001 || math.Abs(*m.High-want[1]) > 0.001 {
			t.Errorf("%d of 10 give %s", hits, withInterval(m.Estimate))
		}
	}
}
