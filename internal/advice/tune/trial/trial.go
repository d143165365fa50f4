// Package trial cuts a workload down to what the limits of time and space allow, so that it
// can be measured and still behaves like the whole. It touches neither the disk nor the clock.
package trial

import (
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/coverage"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// Limits bound one trial. The times are by the model.
type Limits struct {
	BuildSeconds float64 // to write its file
	RunSeconds   float64 // to run all its parts once
	Bytes        float64 // of its file, before any filter
}

// A Trial is a small file, and the accesses to measure on it.
type Trial struct {
	Dataset storage.Dataset
	// InPlace says that each chunk stands for the layout's at the same place. Otherwise the
	// trial is full, and its chunks stand for some from all over the written part.
	InPlace    bool
	Chunks     []int64 // the only ones to store, numbered in storage order, or nil for all
	SizeSample []int64 // those of them whose sizes stand for the layout's
	// Copy says that it holds every chunk that the layout does, and Real that its values are the
	// dataset's own, or make no difference.
	Copy, Real   bool
	Parts        []Part  // by access
	BuildSeconds float64 // by the model, to write it
}

// A Planner plans the trials of one workload.
type Planner struct {
	Prices   price.Table
	Workload price.Workload
	Effort   float64 // of the model, for each part
	// Fills reports whether there are enough values for a chunk, so that none repeats in it.
	Fills func(chunk []int64) bool
	// RealValues says that all of the dataset's values are at hand.
	RealValues bool
}

// linearBytes is the size from which a filter's time grows only as the chunk does.
const linearBytes = units.MiB

// Plan shortens the accesses to fit the time, and keeps only the chunks that they touch.
// While those are still too many, it halves the dataset and keeps the chunk.
func (p Planner) Plan(o price.Option, limits Limits) (Trial, error) {
	full, err := p.Workload.Under(o)
	if err != nil {
		return Trial{}, err
	}
	d := o.Layout
	d.Name = ""
	for {
		t, err := p.on(d, full, o.Cache, limits)
		if err != nil {
			return Trial{}, err
		}
		unit := p.unitOf(d)
		room := unit.room(limits)
		filled := !model.Compresses(d) || p.Fills(d.Chunk)
		fits := t.storedUnits() <= room && t.runSeconds() < 2*limits.RunSeconds
		smaller, sameChunk := shrink(d)
		// The chunk is what is being tried, so it is cut only if it is far too large.
		// A trial that writes pays for its chunk again in every run.
		tooSlow := room <= 0.25 || slices.ContainsFunc(t.Parts, Part.Writes) && t.runSeconds() > 4*limits.RunSeconds
		affordable := unit.bytes <= limits.Bytes && (!tooSlow || unit.bytes <= linearBytes)
		if filled && (fits || !sameChunk && affordable) || d.Elements() == 1 {
			for i, part := range t.Parts {
				t.Parts[i].MissingSeconds = p.missingSeekSeconds(t, part)
			}
			return t.finish()
		}
		d = smaller
	}
}

// on returns a trial of the full workload on d, shortened and with only some of its chunks where the limits ask
// for that.
func (p Planner) on(d storage.Dataset, full price.Workload, cache price.Cache, limits Limits) (Trial, error) {
	layout := full[0].Sequence.Dataset()
	choosable := canChooseChunks(d, full)
	t := Trial{Dataset: d, InPlace: slices.Equal(d.Shape, layout.Shape) && (choosable || !p.Prices.Sparse(d))}
	shortener := p
	if !t.InPlace {
		shortener.Prices = p.Prices.Holding(coverage.Map{})
	}
	unit := p.unitOf(d)
	room := unit.room(limits)
	for _, access := range full {
		part, err := shortener.fitted(access.Sequence, d, cache)
		if err != nil {
			return Trial{}, err
		}
		part, err = shortener.shortened(part, limits.RunSeconds/float64(len(full)), unit.bytes*room)
		if err != nil {
			return Trial{}, err
		}
		part.Whole = part.Whole && t.InPlace
		t.Parts = append(t.Parts, part)
	}
	t.Copy = t.InPlace && price.Same(d, layout)
	t.Real = !model.Compresses(d) || t.InPlace && p.RealValues
	if t.InPlace && choosable {
		t = p.withChunks(t, int(min(max(room, 1), math.MaxInt32)))
	}
	t.BuildSeconds = unit.writeSeconds * t.storedUnits()
	return t, nil
}

// A unit is what a file is built from: a chunk, or the whole of a contiguous dataset.
type unit struct{ bytes, writeSeconds, checkSeconds float64 }

// unitOf returns the size of d's unit, and the modelled times to write it and to verify it.
func (p Planner) unitOf(d storage.Dataset) unit {
	const gatherPrice, copyPrice = 5e-6, 1e-9 // of a chunk from the sample, and of a byte
	u := unit{bytes: float64(d.ChunkBytes())}
	if d.Chunk == nil {
		u.bytes = float64(d.Bytes())
	}
	write := model.Cost{model.Visits: 1, model.WriteCalls: 1, model.WrittenBytes: u.bytes}
	read := model.Cost{model.ReadCalls: 1, model.ReadBytes: u.bytes}
	if len(d.Filters) > 0 {
		write[model.Deflations] = 1
		write[model.DeflatedBytes] = u.bytes
		write[model.DeflatedData] = u.bytes
		read[model.Inflations] = 1
		read[model.InflatedBytes] = u.bytes
		read[model.InflatedData] = u.bytes
	}
	prices := p.Prices.Of(d.Filters).Prices
	gatherSeconds := gatherPrice + copyPrice*u.bytes
	u.writeSeconds = gatherSeconds + prices.Seconds(write)
	u.checkSeconds = gatherSeconds + prices.Seconds(read)
	return u
}

// room returns how many units the limits allow.
func (u unit) room(limits Limits) float64 {
	const indexBytes = 100
	return min(limits.Bytes/(u.bytes+indexBytes), limits.BuildSeconds/(u.writeSeconds+u.checkSeconds))
}

// storedUnits returns how many units the trial's file holds.
func (t Trial) storedUnits() float64 {
	if t.Chunks != nil {
		return float64(len(t.Chunks))
	}
	return model.ChunkCount(t.Dataset)
}

// runSeconds returns the time to run all parts once.
func (t Trial) runSeconds() float64 {
	var seconds float64
	for _, part := range t.Parts {
		seconds += part.Seconds
		if part.Writes() && part.Sequence.Totals().Reads > 0 { // each run starts by filling the dataset
			seconds += t.BuildSeconds
		}
	}
	return seconds
}

// finish completes a trial. One of only some chunks gets a fixed size, so that its file has the whole shape.
func (t Trial) finish() (Trial, error) {
	if !t.InPlace {
		t.SizeSample = firstChunks(t.Dataset)
	}
	if t.Chunks == nil || !t.Dataset.Extendable {
		return t, nil
	}
	t.Dataset.Extendable = false
	for i := range t.Parts {
		s, err := plan.On(t.Parts[i].Sequence, t.Dataset)
		if err != nil {
			return Trial{}, err
		}
		t.Parts[i].Sequence = s
	}
	return t, nil
}

// shrink halves the axis with the most chunks or, once one chunk is left, the chunk itself.
func shrink(d storage.Dataset) (smaller storage.Dataset, sameChunk bool) {
	if d.Chunk == nil {
		d.Shape = price.Halved(d.Shape, 1, d.Elements()-1)
		return d, true
	}
	d.Shape = slices.Clone(d.Shape)
	grid := d.ChunkGrid().Counts()
	if a := slices.Index(grid, slices.Max(grid)); grid[a] > 1 {
		d.Shape[a] = (grid[a] + 1) / 2 * d.Chunk[a]
		return d, true
	}
	d.Chunk = price.Halved(d.Chunk, d.Type.Size, d.ChunkBytes()-1)
	for a, extent := range d.Chunk {
		d.Shape[a] = min(d.Shape[a], extent)
	}
	return d, false
}
