package trial

import (
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/coverage"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/storage"
)

// Sizes are those of a trial's file.
type Sizes struct {
	FileBytes   int64
	SampleBytes int64 // of the SizeSample's chunks together
}

// FileBytes returns the size of the whole dataset in a layout, and whether that was measured.
func (t Trial) FileBytes(prices price.Table, layout storage.Dataset, sizes Sizes) (bytes int64, measured bool) {
	if t.Copy {
		return sizes.FileBytes, t.Real
	}
	if model.Compresses(layout) {
		pipeline := prices.Of(layout.Filters)
		c := &pipeline.Compression
		factor := float64(sizes.SampleBytes) / t.expectedSampleBytes(prices, *c)
		*c = model.Compression{Data: factor * c.Data, Fill: factor * c.Fill, Overhead: factor * c.Overhead}
		prices = prices.With(layout.Filters, pipeline)
	}
	return int64(math.Round(prices.FileBytes(layout))), false
}

// SizedBytes returns the amount of data from which FileBytes judges.
func (t Trial) SizedBytes() float64 {
	if t.Copy {
		return float64(t.Dataset.Bytes())
	}
	return float64(len(t.SizeSample)) * float64(t.Dataset.ChunkBytes())
}

// SizingTrial returns a trial with no parts whose SizeSample is much larger than t's, if the limits allow one.
// A trial that must run quickly may have too few chunks to show a layout's size.
func (p Planner) SizingTrial(t Trial, limits Limits) (sizing Trial, ok bool) {
	const enoughChunks = 256
	d := t.Dataset
	if t.Copy || !model.Compresses(d) {
		return Trial{}, false
	}
	d.Extendable = false
	d.Chunk = slices.Clone(d.Chunk)
	for a, size := range d.Shape {
		d.Chunk[a] = min(d.Chunk[a], size)
	}
	unit := p.unitOf(d)
	chunks := int64(min(limits.BuildSeconds/unit.writeSeconds, min(limits.Bytes, sizeSampleBytes)/unit.bytes, enoughChunks))
	if chunks < 2*int64(len(t.SizeSample)) {
		return Trial{}, false
	}
	d.Shape = slices.Clone(d.Chunk)
	d.Shape[0] *= chunks
	return Trial{Dataset: d, SizeSample: firstChunks(d)}, true
}

// expectedSampleBytes returns the stored size of the SizeSample under a compression.
func (t Trial) expectedSampleBytes(prices price.Table, c model.Compression) float64 {
	d := t.Dataset
	written := coverage.Full(d)
	if t.InPlace && prices.Sparse(d) {
		written = prices.Written()
	}
	var bytes float64
	for _, number := range t.SizeSample {
		bytes += c.ChunkBytes(d, written.In(d.ChunkGrid().Box(number).Start, d.Chunk)*d.Type.Size)
	}
	return bytes
}

// Measures reports whether a part's time is that of the real access, and needs no scaling. That is not so on a
// file of only the touched chunks, which has a smaller index and shorter seeks.
func (t Trial) Measures(part int) bool { return t.Parts[part].Whole && t.Copy && t.Real }

// Scale returns the factor from a part's time to that of its whole access, which the model puts at wholeSeconds.
func (t Trial) Scale(part int, wholeSeconds float64) float64 {
	p := t.Parts[part]
	if p.Whole {
		return 1
	}
	return wholeSeconds / p.Seconds
}

// How far an extrapolated time may be off, as a share, where the trial does the same kinds of work as the whole.
// These are assumptions, which the benchmarks hold against real programs.
const (
	leastError = 0.25
	// diskError is added for a time that is all spent waiting for the disk, whose latency drifts.
	diskError = 0.5
)

// Error returns the share by which the time of a whole access may be off, either way, if it is scaled up from
// its part's. It grows with the share of the time that goes to other kinds of work than in the part, since that
// share is only modelled, and with the share that goes to the disk.
func (t Trial) Error(index int, prices model.Prices, whole model.Cost) float64 {
	if t.Measures(index) {
		return 0
	}
	part := t.Parts[index].cost
	partSeconds, wholeSeconds := prices.Seconds(part), prices.Seconds(whole)
	var untried float64
	for term, price := range prices {
		untried += max(price*whole[term]/wholeSeconds-price*part[term]/partSeconds, 0)
	}
	waiting := prices.Seconds(model.Cost{model.Seeks: whole[model.Seeks], model.FreshBytes: whole[model.FreshBytes]})
	return leastError + untried + diskError*waiting/wholeSeconds
}
