package model

import "github.com/h5gauge/h5gauge/plan"

// A RawLog hears of each read of a dataset's values. The offset counts from the start of the chunk at origin or, if
// that is nil, of the contiguous data.
type RawLog func(origin []int64, offset, bytes int64)

// Walk simulates a sequence of reads strictly in order, and tells log of each read of values, between the lookups in
// setup.Index that lead to it. If the effort does not last, Simulated is the share that was logged, and the cost is
// extrapolated from that.
func Walk(setup Setup, sequence plan.Sequence, effort float64, log RawLog) (Prediction, error) {
	totals := sequence.Totals()
	s := newSimulation(setup, sequence, totals, effort)
	var logged float64
	s.log = func(origin []int64, offset, bytes int64) {
		logged++
		s.work += logWork
		log(origin, offset, bytes)
	}
	s.openFile()
	for op := range plan.Ops(sequence) {
		s.apply(op)
		if s.exhausted() {
			break
		}
	}
	share := min(s.cost[WantedBytes]/float64(totals.Bytes()), 1)
	if !s.overBudget() { // Boxes that overlap are read once, so the bytes may fall short.
		share = 1
	}
	p := Prediction{Cost: Cost{}.plus(Cost{}, s.cost, 1/share), Simulated: share}
	if s.skippedRuns {
		p.Simulated *= logged / (s.cost[ReadCalls] - s.cost[MetadataCalls])
	}
	return p, s.err
}

// logWork is the effort of logging one read.
const logWork = 10

// logRuns logs the runs of a visit that bypasses the cache.
func (c *chunked) logRuns(v *visit) {
	size := c.Dataset.Type.Size
	for run := range v.eachRun(c.Dataset.Chunk) {
		if c.overBudget() && c.cost[Bypasses] > 1 || c.spent() > 2 {
			c.skippedRuns = true
			return
		}
		c.log(v.origin, run.Stored*size, run.Len*size)
	}
}
