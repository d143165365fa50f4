package record

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/latency"
	"github.com/h5gauge/h5gauge/internal/base/units"
)

// NewTally returns the tally of one direction, with the quantiles of a histogram of its transfers' times.
func NewTally(direction string, transfers, bytes int64, times []latency.Bucket) Tally {
	return Tally{
		Direction: direction, Transfers: transfers, Bytes: bytes,
		P50: latency.Quantile(times, 0.5), P99: latency.Quantile(times, 0.99), P999: latency.Quantile(times, 0.999),
	}
}

// AddRepeat copies the tallies, the timeline and the queue from a phase that holds a single repeat, and gives them
// that repeat's number.
func (p *Phase) AddRepeat(measured *Phase, repeat int) {
	p.Queue = measured.Queue
	for _, t := range measured.Tallies {
		t.Repeat = repeat
		p.Tallies = append(p.Tallies, t)
	}
	for _, interval := range measured.Timeline {
		interval.Repeat = repeat
		p.Timeline = append(p.Timeline, interval)
	}
}

// Mixed reports whether the phase mixes reads and writes, and so has tallies for each direction.
func (p *Phase) Mixed() bool {
	return slices.ContainsFunc(p.Tallies, func(t Tally) bool { return t.Direction != "" })
}

// Samples hold one value of each figure for every repeat of a phase.
type Samples struct {
	Seconds                 []float64 // of the whole phase
	MiBPerSecond, PerSecond []float64 // PerSecond counts transfers
	P50, P99, P999          []float64 // latencies in seconds; empty if the phase has no tallies
}

// Samples returns the figures of the transfers in one direction, or of all transfers if direction is "".
func (p *Phase) Samples(direction string) (s Samples) {
	for _, workers := range p.Repeats() {
		var all Tally
		var slowest float64
		for _, o := range workers {
			slowest = max(slowest, o.Seconds)
			all.Transfers += o.Transfers
			all.Bytes += o.Bytes
		}
		s.Seconds = append(s.Seconds, slowest)
		if direction == "" {
			s.addRates(all, slowest)
		}
	}
	for _, t := range p.Tallies {
		if t.Direction != direction {
			continue
		}
		if direction != "" {
			s.addRates(t, s.Seconds[t.Repeat])
		}
		s.P50 = append(s.P50, t.P50)
		s.P99 = append(s.P99, t.P99)
		s.P999 = append(s.P999, t.P999)
	}
	return s
}

func (s *Samples) addRates(t Tally, seconds float64) {
	s.MiBPerSecond = append(s.MiBPerSecond, float64(t.Bytes)/units.MiB/seconds)
	s.PerSecond = append(s.PerSecond, float64(t.Transfers)/seconds)
}
