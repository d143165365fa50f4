package record

import (
	"cmp"
	"math"
)

// The verdicts on a ratio of rates. The fourth is Unknown.
const (
	Same   = "same"
	Slower = "slower"
	Faster = "faster"
)

// DefaultMargin is how far from 1 a ratio's interval may reach for the verdict Same.
const DefaultMargin = 0.05

// MostNeeded caps Contrast.Needed, and stands for any larger number of repeats.
const MostNeeded = 10000

// A Contrast is the ratio of two samples of rates, with its 95% interval and a verdict.
type Contrast struct {
	Ratio   float64  `json:"ratio"`
	Low     *float64 `json:"low"`
	High    *float64 `json:"high"`
	Verdict string   `json:"verdict"`
	Needed  int      `json:"repeats_needed,omitempty"` // roughly how many repeats would settle an Unknown
	P       float64  `json:"p"`
	Clear   bool     `json:"clear"` // the interval excludes 1
}

// Margin returns how far from 1 a ratio's interval may reach for the verdict Same.
func (r *Record) Margin() float64 { return cmp.Or(r.Method.Margin, DefaultMargin) }

// Contrast compares rates with the base rates of the same rounds. It summarises their ratios, in which a drift
// cancels. Neither sample may be empty.
func (r *Record) Contrast(values, base []float64) Contrast {
	return r.contrastOf(pairedRatios(values, base))
}

func (r *Record) contrastOf(ratios []float64) Contrast {
	e := EstimatedRatio(ratios)
	c := Contrast{Ratio: e.Median, Low: e.Low, High: e.High, P: ratioP(ratios)}
	c.Judge(r.Margin())
	if c.Verdict == Unknown {
		n := len(ratios)
		least := n + 1 // the fewest repeats at which the interval leaves out more of the extremes
		for endRank(least, Alpha) == endRank(n, Alpha) {
			least++
		}
		c.Needed = max(least, RepeatsToSettle(c.Ratio, LogSpread(ratios), r.Margin()))
	}
	return c
}

// Judge sets Verdict and Clear from the interval.
func (c *Contrast) Judge(margin float64) {
	c.Clear = c.Low != nil && (*c.Low > 1 || *c.High < 1)
	switch {
	case c.Low != nil && *c.Low >= 1-margin && *c.High <= 1+margin:
		c.Verdict = Same
	case !c.Clear:
		c.Verdict = Unknown
	case *c.High < 1:
		c.Verdict = Slower
	default:
		c.Verdict = Faster
	}
}

// pairedRatios divides each value by the base of its round. It leaves out the last rounds, if only one side made them.
func pairedRatios(values, base []float64) []float64 {
	ratios := make([]float64, min(len(values), len(base)))
	for i := range ratios {
		ratios[i] = values[i] / base[i]
	}
	return ratios
}

// LogSpread estimates the standard deviation of the values' logarithms from their median absolute deviation, which a
// few outliers do not move.
func LogSpread(values []float64) float64 {
	const deviationsInAMAD = 1.4826
	middle := Median(values)
	var distances []float64
	for _, v := range values {
		distances = append(distances, math.Abs(math.Log(v/middle)))
	}
	return deviationsInAMAD * Median(distances)
}

// RepeatsToSettle returns the number of repeats at which a ratio's interval would exclude 1 or fit within the
// margin, if the ratio and its LogSpread stayed as they are.
func RepeatsToSettle(ratio, spread, margin float64) int {
	const halfWidthOfOne = 1.96 * 1.253 // for a median, in standard deviations
	distance := math.Abs(math.Log(ratio))
	room := max(distance, math.Log1p(margin)-distance)
	excess := halfWidthOfOne * spread / room
	return int(min(math.Ceil(excess*excess), MostNeeded))
}

// VersusPOSIX compares a phase's rate with that of the same phase in the case's baseline. It returns nil if there is
// nothing to compare with.
func (r *Record) VersusPOSIX(c *Case, phase int) *Contrast {
	ours, theirs := r.ratesBesidePOSIX(c, phase)
	if ours == nil {
		return nil
	}
	return new(r.Contrast(ours, theirs))
}

// RatiosToPOSIX returns the ratio of a phase's rate to its baseline's in each round. It is empty if there is nothing
// to compare with.
func (r *Record) RatiosToPOSIX(c *Case, phase int) []float64 {
	return pairedRatios(r.ratesBesidePOSIX(c, phase))
}

// ratesBesidePOSIX returns the rates of a phase and of its baseline. Both are nil unless both were measured, from
// the same state of the page cache.
func (r *Record) ratesBesidePOSIX(c *Case, phase int) (ours, theirs []float64) {
	if c.Baseline < 0 {
		return nil, nil
	}
	own, base := c.Phase(phase), r.Cases[c.Baseline].Phase(phase)
	if own == nil || base == nil || own.BeganCold() != base.BeganCold() {
		return nil, nil
	}
	return own.Summary().Rates, base.Summary().Rates
}
