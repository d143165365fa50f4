package model

import (
	"slices"
	"sort"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/plan"
)

// stretches is the number of parts into which a sequence that is not uniform is cut.
const stretches = 16

// runStretches simulates any sequence. Half of the effort goes to whatever comes first. The
// other half is divided among the stretches, so that each is extrapolated from its own start.
func (s *simulation) runStretches() {
	length := s.sequence.Len()
	size := arith.CeilDiv(length, stretches)
	for from := int64(0); from < length && s.err == nil; from += size {
		to := min(from+size, length)
		s.stopShare = 0.5 + 0.5*float64(to)/float64(length)
		s.runStretch(from, to)
	}
}

// runStretch simulates operations [from, to) while their share of the effort lasts, and extrapolates the rest.
func (s *simulation) runStretch(from, to int64) {
	s.countIndexTraffic()
	s.startBytes = s.simulatedBytes
	before := s.cost
	for i := from; i < to && !s.exhausted(); i++ {
		s.sequence.Op(i, &s.op)
		s.apply(&s.op)
	}
	wanted := float64(plan.BytesBetween(s.sequence, from, to))
	if covered := s.simulatedBytes - s.startBytes; 0 < covered && covered < wanted {
		s.layout.writeDirty() // or the writes that are still cached would be free
		s.countIndexTraffic()
		s.repeat(before, wanted/covered-1)
		s.extrapolated = true
	}
}

// A uniformRun simulates a sequence that is the same all the way through.
type uniformRun struct {
	*simulation
	transfers int64
	period    int64 // operations for each transfer
	lead      int64 // those of them that come before it

	chunks *chunked // the layout, in a sweep
}

// visitWork is about the effort of a visit to a chunk.
const visitWork = 5

// runUniform simulates a uniform sequence for as long as the effort lasts. It returns the cost up to the point
// from which the work is typical, so that the rest is extrapolated from what came after.
func (s *simulation) runUniform() (steady Cost) {
	r := &uniformRun{
		simulation: s,
		transfers:  s.totals.Transfers(),
		period:     arith.CeilDiv(s.sequence.Len(), s.totals.Transfers()),
		lead:       min(s.totals.FileReopens, 1),
	}
	opened := s.cost
	nested := s.boxes.Loops != nil && s.totals.MostBoxes == 1
	if nested && s.Dataset.Chunk != nil && visitWork*r.visits() > s.effort {
		r.sweep()
		return opened
	}
	halfway := r.walk()
	if s.boxes.Scattered && halfway[WantedBytes] < s.cost[WantedBytes] {
		return halfway // past the filling of the cache
	}
	return opened
}

// visits estimates how many visits to chunks the whole sequence makes, if each transfer has one box.
func (r *uniformRun) visits() float64 {
	var touched, boxes float64
	for op := range plan.Representatives(r.sequence) {
		for _, box := range op.Boxes {
			touched += float64(r.pieces.Touched(box))
			boxes++
		}
	}
	return touched / boxes * float64(r.transfers)
}

// transfer simulates transfer i, with the reopening before it and the flush after it.
func (r *uniformRun) transfer(i int64) {
	first := i*r.period - r.lead
	for n := max(first, 0); n < first+r.period; n++ {
		r.sequence.Op(n, &r.op)
		r.apply(&r.op)
	}
}

// walk simulates the transfers in order for as long as the effort lasts, and returns the cost
// when half of the effort was spent.
func (r *uniformRun) walk() (halfway Cost) {
	for i := range r.transfers {
		if r.spent() < 0.5 {
			halfway = r.cost
		}
		r.transfer(i)
		if r.exhausted() {
			break
		}
	}
	return halfway
}

// sweep simulates a long sweep as the nested loops that it is.
func (r *uniformRun) sweep() {
	r.chunks = r.layout.(*chunked)
	r.chunks.logsWrites = r.creates && len(r.Dataset.Filters) > 0
	loops := r.boxes.Loops
	size := arith.Product(loops)
	for first := int64(0); first < r.transfers; first += size {
		r.loop(loops, first, size, true)
		if r.spent() >= 0.5 || r.err != nil {
			return
		}
	}
}

// settlingSlices is how many slices that touch the same chunks it takes for the cache to settle.
const settlingSlices = 3

// loop simulates the size boxes from first, which are loops[0] slices. Where a stretch of
// slices touches the same chunks, it simulates the first few and repeats the cost of the last.
func (r *uniformRun) loop(loops []int64, first, size int64, outermost bool) {
	if len(loops) == 0 {
		r.transfer(first)
		return
	}
	sliceSize := size / loops[0]
	count := min(loops[0], arith.CeilDiv(r.transfers-first, sliceSize))
	for k := int64(0); k < count && !r.exhausted(); {
		start := first + k*sliceSize
		stretch := r.equalSlices(start, sliceSize, count-k)
		var before Cost
		var writesBefore int
		for n := range min(stretch, settlingSlices) {
			before = r.cost
			writesBefore = len(r.chunks.cachedWrites)
			r.loop(loops[1:], start+n*sliceSize, sliceSize, outermost && count == 1)
		}
		if stretch > settlingSlices && !r.exhausted() {
			r.repeat(before, float64(stretch-settlingSlices))
			r.chunks.repeatWrites(writesBefore, stretch-settlingSlices)
		}
		k += stretch
		// Ending between stretches keeps loads and hits in proportion.
		if outermost && r.spent() > 0.5 {
			return
		}
	}
}

// equalSlices returns how many of the count slices from box start on touch the same chunks as the first.
func (r *uniformRun) equalSlices(start, sliceSize, count int64) int64 {
	footprint := r.footprint(start)
	stretch := int64(sort.Search(int(count), func(n int) bool {
		return !slices.Equal(footprint, r.footprint(start+int64(n)*sliceSize))
	}))
	if start+stretch*sliceSize > r.transfers && stretch > 1 { // the last slice is unfinished
		stretch--
	}
	return stretch
}

// footprint returns a key for box i that is equal for boxes of equal size in the same chunks.
func (r *uniformRun) footprint(i int64) []int64 {
	r.sequence.Op(i*r.period, &r.op)
	box := &r.op.Boxes[0]
	r.work += 3
	var marks []int64
	for a, chunk := range r.Dataset.Chunk {
		marks = append(marks, box.Start[a]/chunk, (box.End(a)-1)/chunk, box.Count[a])
	}
	return marks
}
