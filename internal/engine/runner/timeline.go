package runner

import (
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A timeline has at most mostIntervals intervals. Their width is shortestInterval times a power of two.
const (
	mostIntervals    = 64
	shortestInterval = 10 * time.Millisecond
)

// A timeline is the bytes whose transfers ended in each interval of a phase. Its size is fixed.
type timeline struct {
	Bytes     [mostIntervals]int64
	Doublings int
	Current   int   // the interval that is being filled
	counted   int64 // the sum of Bytes
}

func (t *timeline) width() time.Duration { return shortestInterval << t.Doublings }

// advance credits the current interval with the total bytes moved so far, and moves on to the interval that
// holds the time at. It returns that interval's end.
func (t *timeline) advance(at time.Duration, total int64) time.Duration {
	t.credit(total)
	for at >= mostIntervals*t.width() {
		t.widen()
	}
	t.Current = int(at / t.width())
	return time.Duration(t.Current+1) * t.width()
}

// credit adds to the current interval the part of total that has not been counted yet.
func (t *timeline) credit(total int64) {
	t.Bytes[t.Current] += total - t.counted
	t.counted = total
}

// widen doubles the width of the intervals, by merging them in pairs.
func (t *timeline) widen() {
	for i := range mostIntervals / 2 {
		t.Bytes[i] = t.Bytes[2*i] + t.Bytes[2*i+1]
	}
	clear(t.Bytes[mostIntervals/2:])
	t.Doublings++
	t.Current /= 2
}

// joinTimelines adds up the timelines of a phase's workers. If the phase goes on after their last transfer, the
// rest of its seconds becomes one more interval.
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
