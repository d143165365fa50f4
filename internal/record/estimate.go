package record

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// MinRepeats is the smallest sample whose median has a 95% interval.
const MinRepeats = 6

// Alpha is the chance that an interval misses the true value.
const Alpha = 0.05

// An Estimate is a median with its 95% interval, if the sample is large enough for one.
type Estimate struct {
	Median float64  `json:"median"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
}

// Estimated summarises a sample. It is the zero Estimate for an empty one.
func Estimated(values []float64) Estimate { return estimated(values, Alpha) }

// Median returns the median of a sample, or 0 for an empty one.
func Median(values []float64) float64 { return Estimated(values).Median }

// estimated is Estimated with an interval that misses the true median with the chance alpha.
func estimated(values []float64, alpha float64) Estimate {
	n := len(values)
	if n == 0 {
		return Estimate{}
	}
	sorted := slices.Sorted(slices.Values(values))
	e := Estimate{Median: (sorted[(n-1)/2] + sorted[n/2]) / 2}
	if rank := endRank(n, alpha); rank > 0 {
		e.Low, e.High = &sorted[rank-1], &sorted[n-rank]
	}
	return e
}

// signTestP returns the two-sided p of the sign test: the chance that at most fewer of n values lie on one side of
// the true median.
func signTestP(fewer, n int) float64 {
	return min(2*stats.BinomialDist{N: n, P: 0.5}.CDF(float64(fewer)), 1)
}

// endRank returns the rank, counted from 1 at each end of n sorted values, of the two that bound the median's
// interval. It is 0 if n is too small for an interval.
func endRank(n int, alpha float64) int {
	rank := max(int(float64(n)/2-1.5*math.Sqrt(float64(n)))-1, 0) // starts three standard deviations out, beyond any alpha
	for signTestP(rank, n) <= alpha {
		rank++
	}
	return rank
}

// Width returns the interval's width as a share of the median, or 0 without an interval.
func (e Estimate) Width() float64 {
	if e.Low == nil {
		return 0
	}
	return (*e.High - *e.Low) / e.Median
}

// A run that stopped whenever its 95% interval happened to be narrow would keep just the intervals that miss.
// So it checks seldom, never before firstCheck repeats, and uses a wider interval than the one that it reports.
const (
	firstCheck = 12
	checkAlpha = 0.01
)

// ChecksPrecisionAt reports whether a run that aims at a precision checks it after this number of repeats.
func ChecksPrecisionAt(repeats int) bool {
	next := firstCheck
	for next < repeats {
		next += next / 4
	}
	return next == repeats
}

// Precise reports whether a sample's interval is narrow enough, as a share of its median, for such a run to stop.
func Precise(values []float64, precision float64) bool {
	e := estimated(values, checkAlpha)
	return e.Low != nil && e.Width() <= precision
}
