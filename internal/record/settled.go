package record

import (
	"math"
	"slices"
)

// ChecksVerdictsAt reports whether a run that goes on until its verdicts are settled looks at them after this
// number of repeats. Eight are the fewest that have an interval at checkAlpha.
func ChecksVerdictsAt(repeats int) bool { return repeats == 8 || ChecksPrecisionAt(repeats) }

// References returns the cases against which a case is held, round by round.
func (r *Record) References(c *Case) (references []*Case) {
	if c.Baseline >= 0 {
		references = append(references, &r.Cases[c.Baseline])
	}
	return slices.DeleteFunc(append(references, r.InFirstDir(c)), func(other *Case) bool { return other == nil || other.Status != OK })
}

// Settled reports whether further repeats of a case would tell nothing new. That takes a verdict and a narrow
// interval for each phase against each of its References. A case with none needs narrow intervals of its rates.
func (r *Record) Settled(c *Case) bool {
	references := r.References(c)
	for phase := 0; c.Phase(phase) != nil; phase++ {
		rates := c.Phases[phase].Summary().Rates
		if len(references) == 0 && !Precise(rates, 2*r.Margin()) {
			return false
		}
		for _, other := range references {
			if base := other.Phase(phase); base != nil && !ratioSettled(pairedRatios(rates, base.Summary().Rates), r.Margin()) {
				return false
			}
		}
	}
	return true
}

// ratioSettled does not accept an interval just because it excludes 1. Of many looks at equal cases, one would.
func ratioSettled(ratios []float64, margin float64) bool {
	e := estimatedRatio(ratios, checkAlpha)
	c := Contrast{Low: e.Low, High: e.High}
	c.Judge(margin)
	widest := max(1.5*margin*max(e.Median, 1), min(math.Abs(e.Median-1), e.Median)/3) // A large difference may be known less well.
	return c.Verdict == Same || c.Verdict != Unknown && *e.High-*e.Low <= widest
}
