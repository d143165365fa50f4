package record

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/latency"
	"github.com/h5gauge/h5gauge/internal/base/units"
)

// A Summary is a phase's observations, combined over workers.
type Summary struct {
	Seconds []float64 `json:"seconds"` // the slowest worker's time in each repeat
	Rates   []float64 `json:"-"`       // the work of all workers divided by that, in the phase's RateUnit
	Rate    Estimate  `json:"-"`
	Latency Quantiles `json:"latency_seconds"` // over all repeats and workers

	// Middle is the repeat of median time. The totals below it are from that repeat, summed over the workers.
	Middle        int     `json:"-"`
	Bytes         int64   `json:"bytes"`
	Transfers     int64   `json:"-"`
	OS            Traffic `json:"os"`
	UserSeconds   float64 `json:"cpu_user_seconds"`
	SystemSeconds float64 `json:"cpu_system_seconds"`
}

// Quantiles describe the time that one transfer took, in seconds.
type Quantiles struct {
	Min    float64 `json:"min"`
	Median float64 `json:"median"`
	P99    float64 `json:"p99"`
	P999   float64 `json:"p99_9"`
	Max    float64 `json:"max"`
}

// Repeats returns the observations of each repeat.
func (p *Phase) Repeats() [][]Observation {
	return splitByRepeat(p.Observations, func(o *Observation) int { return o.Repeat })
}

// splitByRepeat cuts rows, which are in the order of their repeats, into one slice for each repeat.
func splitByRepeat[T any](rows []T, repeatOf func(*T) int) (repeats [][]T) {
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && repeatOf(&rows[n]) == repeatOf(&rows[0]) {
			n++
		}
		repeats = append(repeats, rows[:n])
		rows = rows[n:]
	}
	return repeats
}

// Summary summarises the phase. Its slices are empty if no repeat was completed.
func (p *Phase) Summary() Summary {
	s := Summary{Seconds: []float64{}}
	repeats := p.Repeats()
	if len(repeats) == 0 {
		return s
	}
	for _, workers := range repeats {
		var seconds, amount float64
		for _, o := range workers {
			seconds = max(seconds, o.Seconds)
			amount += p.amount(o)
		}
		s.Seconds = append(s.Seconds, seconds)
		s.Rates = append(s.Rates, amount/seconds)
	}
	s.Rate = Estimated(s.Rates)
	s.Latency = p.quantiles()
	middle := slices.Sorted(slices.Values(s.Seconds))[len(repeats)/2]
	s.Middle = slices.Index(s.Seconds, middle)
	for _, o := range repeats[s.Middle] {
		s.Bytes += o.Bytes
		s.Transfers += o.Transfers
		s.OS = s.OS.Plus(o.OS, 1)
		s.UserSeconds += o.UserSeconds
		s.SystemSeconds += o.SystemSeconds
	}
	return s
}

// amount returns the work in an observation, in the unit of the phase's rate: operations or MiB.
func (p *Phase) amount(o Observation) float64 {
	if p.CountsOperations() {
		return float64(o.Transfers)
	}
	return float64(o.Bytes) / units.MiB
}

// quantiles reads the histogram, and keeps each value within the exact minimum and maximum.
func (p *Phase) quantiles() (q Quantiles) {
	for _, o := range p.Observations {
		if o.Transfers > 0 && (q.Max == 0 || o.LatencyMin < q.Min) {
			q.Min = o.LatencyMin
		}
		q.Max = max(q.Max, o.LatencyMax)
	}
	at := func(share float64) float64 { return min(max(latency.Quantile(p.Latency, share), q.Min), q.Max) }
	q.Median = at(0.5)
	q.P99 = at(0.99)
	q.P999 = at(0.999)
	return q
}
