// Package price turns the model's counts into seconds and bytes: what a workload costs on a
// layout with a cache. It touches neither the disk nor the clock.
package price

import (
	"maps"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/coverage"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// Quick is the model's effort for ranking, about a millisecond.
const Quick = 30e3

// A Cost is the modelled price of a workload.
type Cost struct {
	Each    []float64    // seconds, by access
	Seconds float64      // their weighted sum
	Work    []model.Cost // what they are the price of, by access
	Reach   int64        // how many chunks the cache must hold to keep the hits that it had
}

// A Candidate is an option with its cost.
type Candidate struct {
	Option
	Cost
}

// A Func prices an option.
type Func func(Option) (Cost, error)

// Candidate returns the option with its cost.
func (f Func) Candidate(o Option) (Candidate, error) {
	cost, err := f(o)
	return Candidate{Option: o, Cost: cost}, err
}

// A Pipeline is what a set of filters costs and saves on one machine and one kind of data.
type Pipeline struct {
	Prices      model.Prices
	Compression model.Compression
}

// A Table holds the prices of the pipelines that were put in with With. It is immutable.
type Table struct {
	base      model.Setup
	written   coverage.Map
	pipelines map[string]Pipeline
}

// NewTable returns an empty table for a library that has base's settings.
func NewTable(base model.Setup) Table {
	base.NoRawReads = false // trials, and a rewritten file, store their data
	base.RawEdges = false   // and filter all of it
	base.Totals = nil
	return Table{base: base}
}

// Holding returns the table for a dataset of which only a part may be written. That holds for
// every chunked layout of its shape; a dataset of any other shape is full.
func (t Table) Holding(written coverage.Map) Table {
	t.written = written
	return t
}

// Written returns what Holding was given.
func (t Table) Written() coverage.Map { return t.written }

// Sparse reports whether a layout lacks the chunks that were never written.
func (t Table) Sparse(d storage.Dataset) bool {
	return t.written.Sparse() && d.Chunk != nil && slices.Equal(d.Shape, t.written.Shape())
}

// With returns the table with the given prices for a set of filters.
func (t Table) With(filters []storage.Filter, p Pipeline) Table {
	pipelines := map[string]Pipeline{}
	maps.Copy(pipelines, t.pipelines)
	pipelines[storage.FormatFilters(filters)] = p
	t.pipelines = pipelines
	return t
}

// Has reports whether the table has prices for a set of filters.
func (t Table) Has(filters []storage.Filter) bool {
	_, ok := t.pipelines[storage.FormatFilters(filters)]
	return ok
}

// Of returns the prices for a set of filters.
func (t Table) Of(filters []storage.Filter) Pipeline {
	return t.pipelines[storage.FormatFilters(filters)]
}

// FileBytes returns the size of a file that holds the dataset's data.
func (t Table) FileBytes(d storage.Dataset) float64 {
	const looks = 256
	c := t.Of(d.Filters).Compression
	if !t.Sparse(d) {
		return c.FileBytes(d)
	}
	// The chunks that it holds are a share of all, and have the written data among them.
	held := t.written.HeldCount(d.Chunk, looks) / model.ChunkCount(d)
	data := float64(t.written.Elements()) / float64(d.Elements())
	c.Data = c.Fill + (c.Data-c.Fill)*min(data/held, 1)
	return held*c.FileBytes(d) + (1-held)*model.OverheadBytes(d, 0)
}

// A Prediction is the model's, with its time.
type Prediction struct {
	model.Prediction
	Seconds float64
}

// Predict simulates a sequence on its own dataset.
func (t Table) Predict(s plan.Sequence, cache Cache, effort float64) (Prediction, error) {
	setup := t.base
	setup.Dataset = s.Dataset()
	setup.CacheBytes = cache.Bytes
	setup.CacheSlots = cache.Slots
	pipeline := t.Of(setup.Dataset.Filters)
	setup.Compression = pipeline.Compression
	if d := setup.Dataset; t.Sparse(d) {
		setup.Written = func(origin []int64) int64 { return t.written.In(origin, d.Chunk) * d.Type.Size }
	}
	p, err := model.Predict(setup, s, effort)
	return Prediction{Prediction: p, Seconds: pipeline.Prices.Seconds(p.Cost)}, err
}

// Func returns the function that prices a workload, with the given effort for each access. It simulates each option
// only once.
func (t Table) Func(w Workload, effort float64) Func {
	type key struct {
		layout   string
		cache    Cache
		keepOpen bool
	}
	known := map[key]Cost{}
	return func(o Option) (Cost, error) {
		k := key{layout: Key(o.Layout), cache: o.Cache, keepOpen: o.KeepOpen}
		if cost, ok := known[k]; ok {
			return cost, nil
		}
		accesses, err := w.Under(o)
		if err != nil {
			return Cost{}, err
		}
		var cost Cost
		for _, access := range accesses {
			p, err := t.Predict(access.Sequence, o.Cache, effort)
			if err != nil {
				return Cost{}, err
			}
			cost.Each = append(cost.Each, p.Seconds)
			cost.Work = append(cost.Work, p.Cost)
			cost.Seconds += access.Weight * p.Seconds
			cost.Reach = max(cost.Reach, p.Reach)
		}
		known[k] = cost
		return cost, nil
	}
}

// Fitted returns the table with one term's price, for a set of filters, set so that cost takes the measured
// seconds. The price stays above a tenth of the typical one, so that noise makes no work free.
func (t Table) Fitted(filters []storage.Filter, term model.Term, cost model.Cost, seconds float64) Table {
	if cost[term] <= 0 {
		return t
	}
	p := t.Of(filters)
	p.Prices[term] = 0
	unexplained := seconds - p.Prices.Seconds(cost)
	p.Prices[term] = max(unexplained/cost[term], model.Typical[term]/10)
	return t.With(filters, p)
}

// A Coefficient picks one of the numbers of a compression.
type Coefficient func(*model.Compression) *float64

// DataRatio is the Coefficient for each byte of data.
func DataRatio(c *model.Compression) *float64 { return &c.Data }

// ChunkOverhead is the Coefficient for each chunk.
func ChunkOverhead(c *model.Compression) *float64 { return &c.Overhead }

// FitSize returns the compression with one coefficient set to explain the size of a file
// that holds d. The size is linear in each.
func FitSize(c model.Compression, which Coefficient, d storage.Dataset, fileBytes int64) model.Compression {
	const least = 0.001
	coefficient := which(&c)
	*coefficient = 0
	without := c.FileBytes(d)
	*coefficient = 1
	slope := c.FileBytes(d) - without
	*coefficient = max((float64(fileBytes)-without)/slope, least)
	return c
}
