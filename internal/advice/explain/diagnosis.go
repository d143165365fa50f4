package explain

import (
	"math"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A diagnosis is the evidence from which causes are found. It simulates one sequence in several scenarios, each with
// another obstacle removed; an outcome is a scenario with its prediction. A box is one hyperslab.
type diagnosis struct {
	question *Question
	dataset  storage.Dataset
	totals   plan.Totals
	weight   float64 // how many times the sequence counts
	mismatch source.Mismatch
	actual   model.Prediction // with the full effort, on the real file if there is one
	effort   float64          // limits the steps of each further simulation
	err      error            // the first error from any simulation

	box          []int64        // the extents of the largest box, with the gaps of its strides
	strideFactor float64        // spanned elements divided by selected ones; 1 without strides
	field        *storage.Field // the compound field that all transfers read, or nil

	current          *outcome // the program as it is
	withoutReopens   *outcome // with the file kept open
	withSlots        *outcome // with the file kept open, and enough hash slots
	withAnyCache     *outcome // with the file kept open, and an unlimited cache
	withBestCache    *outcome // the best of these whose cache is practical
	withBestSettings *outcome // withBestCache, without the flushes if that gains much
}

// diagnosisShare is the part of an access's effort that each scenario gets.
const diagnosisShare = 0.08

// diagnose gathers the evidence about an access, whose actual prediction was made with the given effort.
func (q *Question) diagnose(setup model.Setup, access model.Access, actual model.Prediction, effort float64) *diagnosis {
	s := access.Sequence
	d := &diagnosis{
		question: q,
		dataset:  setup.Dataset,
		totals:   s.Totals(),
		weight:   access.Weight,
		mismatch: q.mismatch(s),
		actual:   actual,
		effort:   diagnosisShare * effort,
	}
	d.measureBoxes(s)
	setup.Swaps = true // A program must swap the byte order before it computes, if its library has not.
	setup.Reshaped = d.mismatch.Share
	d.current = d.simulate(&outcome{scenario: scenario{setup: setup, sequence: s}})
	d.current.Prediction = actual // Findings then quote the same counts as the report.

	d.withoutReopens = d.current
	if d.reopens() {
		d.withoutReopens = d.simulate(d.current, editing(plan.KeptOpen))
	}
	d.withSlots = d.withoutReopens
	d.withAnyCache = d.withoutReopens
	if d.chunked() {
		d.withSlots = d.simulate(d.withoutReopens, withCache(setup.CacheBytes, d.enoughSlots()))
		d.withAnyCache = d.simulate(d.withoutReopens, anyCache)
	}

	d.withBestCache = better(d.current, d.withSlots)
	if d.neededCache() <= practicalCache {
		d.withBestCache = better(d.withBestCache, d.withAnyCache)
	}
	d.withBestSettings = d.withBestCache
	if d.totals.Flushes > 0 {
		d.withBestSettings = better(d.withBestCache, d.simulate(d.withBestCache, editing(plan.WithoutFlushes)))
	}
	return d
}

var anyCache = withCache(storage.MaxBytes, math.MaxInt32)

// better returns the second outcome if it is clearly faster, and else the first.
func better(first, second *outcome) *outcome {
	if gains(first, second) {
		return second
	}
	return first
}

// With at most fewChunks chunks, each scenario looks them up in the file's own index.
const fewChunks = 2000

// predict simulates a scenario. It takes the stored size of each chunk from the file if that is quick and the
// scenario keeps the layout. Otherwise it takes the mean sizes that the actual prediction found.
func (d *diagnosis) predict(s scenario) (model.Prediction, error) {
	if d.question.File == nil {
		return model.Predict(s.setup, s.sequence, d.effort)
	}
	if !s.rewritten && d.actual.Cost[model.Chunks] <= fewChunks && d.actual.Simulated == 1 {
		return d.question.predictOnFile(s.setup, s.sequence, d.effort)
	}
	standIn := d.actual.StandIn(s.setup)
	if s.rewritten {
		standIn.Compression = s.setup.Compression
		standIn.RawEdges = false
	}
	return model.Predict(standIn, s.sequence, d.effort)
}

// measureBoxes sets box, strideFactor and field from the sequence's transfers.
func (d *diagnosis) measureBoxes(s plan.Sequence) {
	var spanned, selected float64
	var largest int64
	for op := range plan.Representatives(s) {
		if d.totals.FieldReads == d.totals.Transfers() {
			d.field = op.Field
		}
		for _, box := range op.Boxes {
			if box.Elements() == 0 {
				continue
			}
			span := plan.Around(box)
			spanned += float64(span.Elements())
			selected += float64(box.Elements())
			if span.Elements() > largest {
				largest = span.Elements()
				d.box = span.Count
			}
		}
	}
	d.strideFactor = spanned / selected
}

func (d *diagnosis) chunked() bool { return d.dataset.Chunk != nil }

func (d *diagnosis) writes() bool { return d.totals.Writes > 0 }

func (d *diagnosis) reopens() bool { return d.totals.FileReopens+d.totals.DatasetReopens > 0 }

// kinds returns the kinds of transfer that the sequence has.
func (d *diagnosis) kinds() []plan.Kind {
	switch {
	case d.totals.Writes == 0:
		return []plan.Kind{plan.Read}
	case d.totals.Reads == 0:
		return []plan.Kind{plan.Write}
	}
	return []plan.Kind{plan.Read, plan.Write}
}

// slotsFor returns the slots for a cache that holds the given number of chunks.
func (d *diagnosis) slotsFor(chunks int64) int64 {
	return model.SlotsFor(d.dataset, chunks, d.current.setup.CacheSlots)
}

// enoughSlots returns the hash slots that the present cache needs so that no chunks collide.
func (d *diagnosis) enoughSlots() int64 {
	return d.slotsFor(d.current.setup.CacheBytes / d.dataset.ChunkBytes())
}

// neededCache returns the bytes of cache with which no chunk is loaded twice, rounded up to a MiB.
func (d *diagnosis) neededCache() float64 {
	bytes := float64(max(d.withAnyCache.Reach, 1)) * float64(d.dataset.ChunkBytes())
	return math.Ceil(bytes/units.MiB) * units.MiB
}

// padding returns the size of all whole chunks divided by the size of the data.
func (d *diagnosis) padding() float64 {
	if !d.chunked() {
		return 1
	}
	return d.dataset.ChunkGrid().PaddedElements() / float64(d.dataset.Elements())
}

// handledBytes returns the bytes that pass through the kernel or the filters, whichever are more.
func handledBytes(p *outcome) float64 {
	return max(p.Moved(), p.Cost[model.InflatedBytes]+p.Cost[model.DeflatedBytes])
}

// elementBytes returns the total bytes that the transfers ask for, counting whole records where one field is read.
func elementBytes(p *outcome) float64 {
	return max(p.Cost[model.WantedBytes], p.Cost[model.RecordBytes])
}

// timeShare returns the share of an outcome's time that goes to the given terms of the cost model.
func timeShare(p *outcome, terms ...model.Term) float64 {
	var seconds float64
	for _, term := range terms {
		seconds += model.Typical[term] * p.Cost[term]
	}
	return seconds / p.seconds
}

// runBytes returns the mean size of a contiguous stretch of the file that a transfer takes.
func runBytes(p *outcome) float64 { return p.Cost[model.WantedBytes] / p.Cost[model.Runs] }
