package compare

import (
	"errors"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// pairBeff pairs two effective bandwidths: overall and by method, for each operation.
func (c *Comparison) pairBeff(before, after *record.Record) error {
	old := before.Bandwidths()
	recent := after.Bandwidths()
	if old == nil || recent == nil {
		return errors.New("an effective bandwidth compares only with another, and both must be complete")
	}
	a, b := before.Beff(), after.Beff()
	sameTables := len(old) == len(recent) && len(a.Patterns) == len(b.Patterns) && slices.Equal(a.Methods, b.Methods)
	if a.Subject != b.Subject || !sameTables {
		return fmt.Errorf("one figure is for %s and the other for %s; compare like with like", a.Subject, b.Subject)
	}
	if a.Lmax != b.Lmax {
		return fmt.Errorf("the largest size (Lmax) is %s in the old result and %s in the new, and the figure depends on it; "+
			"measure both with --max-size %s", units.Size(a.Lmax), units.Size(b.Lmax), units.Size(min(a.Lmax, b.Lmax)))
	}
	first := len(c.Pairs)
	if len(old) > 1 {
		c.Pairs = append(c.Pairs, beffPair("b_eff", "overall", 0, old, recent))
	}
	for method, name := range append([]string{"b_eff"}, a.Methods...) {
		for phase := range old {
			op := after.Cases[0].Phases[phase].Op
			c.Pairs = append(c.Pairs, beffPair(name, op, method, old[phase:phase+1], recent[phase:phase+1]))
		}
	}
	disturbed := after.OverallDisturbance()
	for i := first; i < len(c.Pairs); i++ {
		c.Pairs[i].disturbed = disturbed
	}
	return nil
}

// beffPair pairs the figure of one method, counted from 1, or of all methods for 0. Three repetitions are too few to
// test, so the sample has the repetitions of every pattern, each divided by that pattern's mean in both records.
func beffPair(name, op string, method int, old, recent []record.Bandwidths) Pair {
	subset := record.Subset{Method: method}
	pair := Pair{Case: name, Phase: op, Old: record.Effective(old, subset), New: record.Effective(recent, subset)}
	for pattern := range old[0].Random {
		subset.Pattern = pattern + 1
		before := repetitions(old, subset)
		after := repetitions(recent, subset)
		level := record.GeometricMean(slices.Concat(before, after))
		for _, figure := range before {
			pair.before = append(pair.before, figure/level)
		}
		for _, figure := range after {
			pair.after = append(pair.after, figure/level)
		}
	}
	return pair
}

// repetitions returns the effective bandwidth of a subset in each repetition.
func repetitions(tables []record.Bandwidths, subset record.Subset) (figures []float64) {
	for i := range tables[0].Rates[0][0][0] {
		subset.Repetition = i + 1
		figures = append(figures, record.Effective(tables, subset))
	}
	return figures
}
