// Package latency is a mergeable histogram of durations that is cheap enough to feed after
// every transfer: fixed memory, no logarithm and no allocation.
package latency

import (
	"math"
	"math/bits"
	"time"
)

// Each power of two is cut into 64 buckets, so a bucket's middle is within 0.8% of its values.
const (
	subBucketBits = 6
	subBuckets    = 1 << subBucketBits
)

// A Histogram counts durations. The zero value is empty.
type Histogram struct {
	counts   [(64 - subBucketBits) * subBuckets]int64
	Min, Max time.Duration // exact
}

// A Bucket is the number of durations near one value.
type Bucket struct {
	Seconds float64 `json:"seconds" unit:"s" doc:"The bucket's middle, within 0.8% of the times in it"`
	Count   int64   `json:"count" doc:"Transfers, over all repeats and workers"`
}

// Add counts one duration, which must not be negative.
func (h *Histogram) Add(d time.Duration) {
	shift := max(bits.Len64(uint64(d))-subBucketBits-1, 0)
	h.counts[shift*subBuckets+int(d>>shift)]++
	if d < h.Min || h.Max == 0 {
		h.Min = d
	}
	h.Max = max(h.Max, d)
}

// Buckets returns the buckets in use, in ascending order.
func (h *Histogram) Buckets() (buckets []Bucket) {
	for i, count := range h.counts[:] {
		if count == 0 {
			continue
		}
		shift := max(i/subBuckets-1, 0)
		lowest := int64(i-shift*subBuckets) << shift
		width := int64(1) << shift
		middle := float64(lowest) + float64(width-1)/2
		buckets = append(buckets, Bucket{Seconds: middle / 1e9, Count: count})
	}
	return buckets
}

// Merge returns the sum of two ascending lists of buckets.
func Merge(a, b []Bucket) []Bucket {
	sum := make([]Bucket, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		if a[0].Seconds > b[0].Seconds {
			a, b = b, a
		}
		next := a[0]
		a = a[1:]
		if next.Seconds == b[0].Seconds {
			next.Count += b[0].Count
			b = b[1:]
		}
		sum = append(sum, next)
	}
	sum = append(sum, a...)
	return append(sum, b...)
}

// Quantile returns the time in seconds that the given share of durations does not exceed.
func Quantile(buckets []Bucket, share float64) float64 {
	var total int64
	for _, b := range buckets {
		total += b.Count
	}
	rank := int64(math.Ceil(share * float64(total)))
	for _, b := range buckets {
		rank -= b.Count
		if rank <= 0 {
			return b.Seconds
		}
	}
	return 0
}
