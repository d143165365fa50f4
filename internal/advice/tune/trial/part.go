package trial

import (
	"math"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Part is one access of a trial.
type Part struct {
	Sequence plan.Sequence // on the trial's dataset
	Cache    price.Cache
	Seconds  float64 // by the model
	Whole    bool    // it is all of the access, on the dataset's whole shape

	// MissingSeconds is the modelled time of the seeks that a file of only some chunks spares it.
	MissingSeconds float64

	cost model.Cost
}

// Writes reports whether the part changes its file.
func (p Part) Writes() bool { return writes(p.Sequence) }

// writes reports whether a sequence changes its file.
func writes(s plan.Sequence) bool {
	totals := s.Totals()
	return totals.Writes+totals.Extends > 0
}

// fitted returns a whole access as a part on a trial's dataset, with its cache scaled to match.
func (p Planner) fitted(full plan.Sequence, d storage.Dataset, cache price.Cache) (Part, error) {
	s, err := plan.Counted(full) // or a smaller dataset would change the count
	if err != nil {
		return Part{}, err
	}
	s, err = plan.On(s, d)
	if err != nil {
		return Part{}, err
	}
	part := Part{Sequence: s, Cache: cache, Whole: price.Same(d, full.Dataset())}
	if !part.Whole && d.Chunk != nil {
		part.Cache.Bytes, err = p.scaledCache(full, s, cache.Bytes)
	}
	return part, err
}

// shortened returns the part with its time, and with as many transfers as the limits allow.
func (p Planner) shortened(part Part, seconds, writeBytes float64) (Part, error) {
	const mostKept = 0.7 // in one cut
	uncut := part.Sequence
	var least int64
	for {
		predicted, err := p.Prices.Predict(part.Sequence, part.Cache, p.Effort)
		if err != nil {
			return Part{}, err
		}
		part.Seconds = predicted.Seconds
		part.cost = predicted.Cost
		totals := part.Sequence.Totals()
		if part.Seconds <= seconds && float64(totals.WrittenBytes) <= writeBytes {
			return part, nil
		}
		if least == 0 {
			least = max(leastTransfers(uncut), leastRevisits(uncut, predicted.Cost))
		}
		kept := min(seconds/part.Seconds, mostKept)
		transfers := max(int64(float64(totals.Transfers())*kept), least)
		if part.Writes() {
			transfers = p.inWholeChunks(part, transfers)
		}
		if transfers >= totals.Transfers() {
			return part, nil
		}
		part.Whole = false
		part.Sequence, err = plan.Excerpt(uncut, transfers)
		if err != nil {
			return Part{}, err
		}
	}
}

// inWholeChunks returns the number of transfers near the wanted one at which a write leaves no
// chunk unfinished, because fill value passes through a filter much faster than data. Only a write
// to one chunk is cut anywhere, if storing that chunk is the lesser part of its time.
func (p Planner) inWholeChunks(part Part, wanted int64) int64 {
	d := part.Sequence.Dataset()
	switch {
	case d.Chunk == nil:
		return wanted
	case d.ChunkGrid().Len() > 1:
		return plan.RoundToChunks(part.Sequence, wanted)
	case part.Seconds > 2*p.unitOf(d).writeSeconds || !plan.GeometryOf(part.Sequence).Uniform:
		return wanted
	}
	return part.Sequence.Totals().Transfers()
}

// leastTransfers returns how many transfers a sequence needs to move any data.
func leastTransfers(s plan.Sequence) int64 {
	var transfers int64
	for op := range plan.Ops(s) {
		if op.Kind.Transfers() {
			transfers++
		}
		if op.Elements() > 0 {
			break
		}
	}
	return transfers
}

// leastRevisits returns how many transfers to keep of a sequence that comes back to its chunks.
// The first read of a chunk costs more than the others, so where each transfer spans many, a few
// transfers on a smaller dataset are more like the whole than one on all of it.
func leastRevisits(s plan.Sequence, cost model.Cost) int64 {
	const enough, leastSpan = 8, 4
	if writes(s) || cost[model.Visits] <= 2*cost[model.Chunks] {
		return 0
	}
	return min(int64(cost[model.Visits]/cost[model.Transfers])/leastSpan, enough)
}

// scaledCache returns the size of a cache that holds the same share of the trial's working set
// as the given one does of the real one, so that the trial thrashes if and only if that does.
func (p Planner) scaledCache(full, trial plan.Sequence, cacheBytes int64) (int64, error) {
	if float64(cacheBytes) >= full.Dataset().ChunkGrid().PaddedElements()*float64(full.Dataset().Type.Size) {
		return cacheBytes, nil
	}
	fullSet, err := p.workingSetBytes(full)
	if err != nil {
		return 0, err
	}
	share := float64(cacheBytes) / fullSet
	chunkBytes := trial.Dataset().ChunkBytes()
	if share >= 1 {
		return cacheBytes, nil
	}
	if cacheBytes < full.Dataset().ChunkBytes() {
		return min(cacheBytes, chunkBytes-1), nil
	}
	trialSet, err := p.workingSetBytes(trial)
	return min(max(int64(share*trialSet), chunkBytes), cacheBytes), err
}

// workingSetBytes returns the size of the chunks that a sequence comes back to.
func (p Planner) workingSetBytes(s plan.Sequence) (float64, error) {
	boundless := price.Cache{Bytes: storage.MaxBytes, Slots: math.MaxInt32}
	predicted, err := p.Prices.Predict(s, boundless, min(4*p.Effort, price.Quick))
	if err != nil {
		return 0, err
	}
	chunks := float64(predicted.Reach)
	reachesFurther := predicted.Simulated < 1 && !plan.GeometryOf(s).Ordered // than the simulation saw
	if predicted.Reach == 0 || reachesFurther {
		chunks = max(predicted.Cost[model.Chunks], 1)
	}
	return chunks * float64(s.Dataset().ChunkBytes()), nil
}
