package runner

import (
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A timeline has at most so many intervals, of the shortest width times a power of two.
const (
	mostIntervals    = 64
	shortestInterval = 10 * time.Millisecond
)

// A timeline is the bytes whose transfers ended in each interval of a phase. Its size is fixed.
type timeline struct {
	Bytes     [mostIntervals]int64
	Doublings int
	Current   int
	counted   int64
}

func (t *timeline) width() time.Duration { return shortestInterval << t.Doublings }

// reach moves on to a time, before whose interval so many bytes were moved in all. It returns that interval's end.
func (t *timeline) reach(at time.Duration, total int64) time.Duration {
	t.settle(total)
	for at >= mostIntervals*t.width() {
		t.widen()
	}
	t.Current = int(at / t.width())
	return time.Duration(t.Current+1) * t.width()
}

// settle gives the current interval what has not been counted of a total.
func (t *timeline) settle(total int64) {
	t.Bytes[t.Current] += total - t.counted
	t.counted = total
}

func (t *timeline) widen() {
	for i := range mostIntervals / 2 {
		t.Bytes[i] = t.Bytes[2*i] + t.Bytes[2*i+1]
	}
	clear(t.Bytes[mostIntervals/2:])
	t.Doublings++
	t.Current /= 2
}

// joinTimelines sums up those of a phase's workers. What the phase takes after their last interval is one more.
func joinTimelines(timings []Timing, seconds float64) (intervals []record.Interval) {
	var sum timeline
	for _, t := range timings {
		for sum.Doublings < t.Timeline.Doublings {
			sum.widen()
		}
		for t.Timeline.Doublings < sum.Doublings {
			t.Timeline.widen()
		}
		sum.Current = max(sum.Current, t.Timeline.Current)
		for i, bytes := range t.Timeline.Bytes {
			sum.Bytes[i] += bytes
		}
	}
	var end float64
	for i, bytes := range sum.Bytes[:sum.Current+1] {
		end = min(float64(i+1)*sum.width().Seconds(), seconds)
		intervals = append(intervals, record.Interval{Seconds: end, Bytes: bytes})
	}
	if end < seconds {
		intervals = append(intervals, record.Interval{Seconds: seconds})
	}
	return intervals
}
