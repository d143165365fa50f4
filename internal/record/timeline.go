package record

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// TimelineOf returns the intervals of a repeat.
func (p *Phase) TimelineOf(repeat int) []Interval {
	return slices.DeleteFunc(slices.Clone(p.Timeline), func(i Interval) bool { return i.Repeat != repeat })
}

// A Cliff is a lasting fall in a phase's rate, as when a write cache fills up. It is at Seconds from the
// phase's start, and Before and After are the rates on each side of it in MiB/s.
type Cliff struct{ Seconds, Before, After float64 }

// Cliff returns the median of the repeats' cliffs, or nil unless more than half of the repeats have one.
func (p *Phase) Cliff() *Cliff {
	var seconds, before, after []float64
	for _, timeline := range splitByRepeat(p.Timeline, func(i *Interval) int { return i.Repeat }) {
		if c := cliffIn(timeline); c != nil {
			seconds = append(seconds, c.Seconds)
			before = append(before, c.Before)
			after = append(after, c.After)
		}
	}
	if 2*len(seconds) <= len(p.Repeats()) {
		return nil
	}
	return &Cliff{Median(seconds), Median(before), Median(after)}
}

// cliffIn returns the sharpest cliff in one repeat's timeline, or nil. A cliff comes after at least a tenth of
// the transfers' time and before the last quarter, and the rate then stays under half of what it was. Each
// third of the rest must be that slow by itself, so that a stall or a sync is no cliff.
func cliffIn(line []Interval) (found *Cliff) {
	const (
		leastCliffSeconds = 0.5
		cliffFall         = 2
	)
	for len(line) > 0 && line[len(line)-1].Bytes == 0 { // the close and the sync move no bytes
		line = line[:len(line)-1]
	}
	n := len(line) - 1 // the last interval is not a whole one
	if n < 12 || line[n].Seconds < leastCliffSeconds {
		return nil
	}
	rate := func(from, to int) float64 {
		var bytes int64
		for _, interval := range line[from:to] {
			bytes += interval.Bytes
		}
		return float64(bytes) / units.MiB / (line[0].Seconds * float64(to-from))
	}
	var sharpest float64
	for at := max(n/10, 2); at <= n-n/4; at++ {
		third := (n - at) / 3
		before, after := rate(0, at), rate(at, n)
		fastest := max(rate(at, at+third), rate(at+third, n-third), rate(n-third, n))
		// This is how much of the variance the step explains.
		sharpness := (before - after) * (before - after) * float64(at*(n-at))
		if before > cliffFall*fastest && sharpness > sharpest {
			sharpest = sharpness
			found = &Cliff{line[at-1].Seconds, before, after}
		}
	}
	return found
}
