package record

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// From minForSignedRanks ratios on, they are summarised by the Hodges-Lehmann estimate of their logarithms, with the
// interval and the test of Wilcoxon's signed ranks. That needs about two thirds of the rounds that a median needs.
// Fewer ratios are summarised by their median, which a few disturbed rounds move less.
const minForSignedRanks = 12

// signedRankShare is the share of the error rate that signed ranks may use. They assume symmetric logarithms, and a run
// that stops when it is settled errs a little more often than one of fixed length.
const signedRankShare = 0.8

// EstimatedRatio summarises the ratios of several rounds.
func EstimatedRatio(ratios []float64) Estimate { return estimatedRatio(ratios, Alpha) }

func estimatedRatio(ratios []float64, alpha float64) Estimate {
	if len(ratios) < minForSignedRanks {
		return estimated(ratios, alpha)
	}
	means := newPairMeans(ratios)
	count := means.count()
	beyond := int(means.null().InvCDF(signedRankShare*alpha/2) - 0.5) // how many means lie outside each end
	return Estimate{
		Median: math.Exp((means.at((count-1)/2) + means.at(count/2)) / 2),
		Low:    new(math.Exp(means.at(beyond))),
		High:   new(math.Exp(means.at(count - 1 - beyond))),
	}
}

// ratioP returns the two-sided p of the test that the true ratio is 1.
func ratioP(ratios []float64) float64 {
	if len(ratios) < minForSignedRanks {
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
	means := newPairMeans(ratios)
	above := means.count() - means.upTo(-math.SmallestNonzeroFloat64)
	return min(2*means.null().CDF(float64(min(means.upTo(0), above))+0.5)/signedRankShare, 1)
}

// pairMeans are sorted logarithms. They stand for the mean of every two of them, and of each with itself, which
// would be too many to list.
type pairMeans []float64

func newPairMeans(ratios []float64) pairMeans {
	logs := make(pairMeans, len(ratios))
	for i, ratio := range ratios {
		logs[i] = math.Log(ratio)
	}
	slices.Sort(logs)
	return logs
}

func (m pairMeans) count() int { return len(m) * (len(m) + 1) / 2 }

// null approximates the distribution of the number of means that lie below the true value.
func (m pairMeans) null() stats.NormalDist {
	n := float64(len(m))
	return stats.NormalDist{Mu: n * (n + 1) / 4, Sigma: math.Sqrt(n * (n + 1) * (2*n + 1) / 24)}
}

// upTo returns how many means are at most limit.
func (m pairMeans) upTo(limit float64) (count int) {
	for low, high := 0, len(m)-1; low <= high; {
		if (m[low]+m[high])/2 <= limit {
			count += high - low + 1
			low++
		} else {
			high--
		}
	}
	return count
}

// at returns the mean with a rank, from 0, to within a billionth.
func (m pairMeans) at(rank int) float64 {
	const tolerance = 1e-9
	if m.upTo(0) > rank && m.upTo(-math.SmallestNonzeroFloat64) <= rank {
		return 0 // Equal rates must give exactly 1.
	}
	low, high := m[0], m[len(m)-1]
	for high-low > tolerance && !math.IsInf(high-low, 0) {
		if middle := (low + high) / 2; m.upTo(middle) > rank {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}
