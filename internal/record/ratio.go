package record

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// From minForTrimming ratios on, they are summarised by the mean of the middle half of their logarithms, with the interval
// and the test of Tukey and McLaughlin. That needs fewer rounds than a median, and stalled rounds move it as little.
// Fewer ratios are summarised by their median, whose interval assumes nothing.
const minForTrimming = 12

// trimmedShare is the share of the error rate that a trimmed mean may use. Its interval is approximate, and a run
// that stops when it is settled errs a little more often than one of fixed length.
const trimmedShare = 0.6

// EstimatedRatio summarises the ratios of several rounds.
func EstimatedRatio(ratios []float64) Estimate { return estimatedRatio(ratios, Alpha) }

func estimatedRatio(ratios []float64, alpha float64) Estimate {
	if len(ratios) < minForTrimming {
		return estimated(ratios, alpha)
	}
	m := newTrimmedMean(ratios)
	reach := m.standardError * stats.InvCDF(m.null)(1-trimmedShare*alpha/2)
	return Estimate{Median: math.Exp(m.mean), Low: new(math.Exp(m.mean - reach)), High: new(math.Exp(m.mean + reach))}
}

// ratioP returns the two-sided p of the test that the true ratio is 1.
func ratioP(ratios []float64) float64 {
	if len(ratios) < minForTrimming {
		var below, above int
		for _, ratio := range ratios {
			if ratio <= 1 {
				below++
			}
			if ratio >= 1 {
				above++
			}
		}
		return signTestP(min(below, above), len(ratios))
	}
	m := newTrimmedMean(ratios)
	if m.mean == 0 {
		return 1
	}
	if m.standardError == 0 {
		return 0
	}
	return min(2*m.null.CDF(-math.Abs(m.mean)/m.standardError)/trimmedShare, 1)
}

// A trimmedMean is the mean of the middle half of some logarithms.
type trimmedMean struct {
	mean, standardError float64
	null                stats.TDist // of its error, in standard errors
}

func newTrimmedMean(ratios []float64) trimmedMean {
	logs := make([]float64, len(ratios))
	for i, ratio := range ratios {
		logs[i] = math.Log(ratio)
	}
	slices.Sort(logs)
	cut := len(logs) / 4
	middle := logs[cut : len(logs)-cut]
	for i := range logs { // The error comes from all values, with those outside the middle moved to its ends.
		logs[i] = min(max(logs[i], middle[0]), middle[len(middle)-1])
	}
	all, kept := float64(len(logs)), float64(len(middle))
	return trimmedMean{
		mean:          stats.Mean(middle),
		standardError: math.Sqrt(stats.Variance(logs) * (all - 1) / (kept * (kept - 1))),
		null:          stats.TDist{V: kept - 1},
	}
}
