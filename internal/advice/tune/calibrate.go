package tune

import (
	"context"
	"errors"
	"slices"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A calibrator measures the prices of the model's main terms, on this machine and this data. The terms that have no
// probe keep their typical prices, which docs/advice.md lists as assumptions.
type calibrator struct {
	*tuner
	files *trialFiles
}

// A probe is a small workload whose time is mostly one term of the model.
type probe struct {
	term    model.Term
	file    trialFile
	pattern string
	kind    plan.Kind
	cold    bool
}

// measurePrices returns the prices without a filter, and with each pipeline of the request.
func (c calibrator) measurePrices(ctx context.Context) (price.Table, error) {
	table, err := c.withPlain(ctx, price.NewTable(c.setup))
	if err != nil {
		return table, err
	}
	for _, filters := range c.allPipelines() {
		if table.Has(filters) {
			continue
		}
		table, err = c.withPipeline(ctx, table, filters)
		if err != nil {
			return table, err
		}
	}
	return table.Holding(c.sample.Written), c.files.keepOnly()
}

// withPlain prices each term in turn, taking what the other terms do not explain.
func (c calibrator) withPlain(ctx context.Context, table price.Table) (price.Table, error) {
	const columns, chunkRows = 1024, 128
	element := storage.Type{Class: storage.Float, Size: 4}
	bytes := min(c.ScratchBytes/4, int64(c.budget.seconds*units.MiB), 16*units.MiB)
	rows := bytes / (columns * element.Size) / chunkRows * chunkRows

	d := storage.Dataset{Shape: []int64{rows, columns}, Type: element, Chunk: []int64{chunkRows, 256}}
	large, err := c.files.file(ctx, runner.Build{Dataset: d})
	if err != nil {
		return table, err
	}
	d = storage.Dataset{Shape: []int64{128, 256}, Type: element, Chunk: []int64{8, 8}}
	small, err := c.files.file(ctx, runner.Build{Dataset: d})
	if err != nil {
		return table, err
	}

	table = table.With(nil, price.Pipeline{Prices: model.Typical})
	for _, p := range []probe{
		{term: model.Opens, file: small, pattern: "1,1 count=10 reopen"},
		{term: model.Visits, file: small, pattern: "8,:"},
		{term: model.Transfers, file: small, pattern: "1,1 count=2000"},
		{term: model.ReadBytes, file: large, pattern: "128,256"},
		{term: model.Runs, file: large, pattern: "128,4 count=256"},
		{term: model.FreshBytes, file: large, pattern: "128,256", cold: true},
		{term: model.Seeks, file: large, pattern: "1,1 step=1,1 walk=random count=12", cold: true},
		{term: model.WrittenBytes, file: large, pattern: "128,256", kind: plan.Write},
	} {
		if p.cold && !c.Method.Cold {
			continue
		}
		table, err = c.withProbe(ctx, table, p)
		if err != nil {
			return table, err
		}
	}
	return table, nil
}

// A filterStep is a small file whose times and size give one part of a pipeline's costs.
type filterStep struct {
	bytes, chunkBytes int64
	blank             bool // it holds fill value, and not the sample's data
	inflate, deflate  model.Term
	size              price.Coefficient
}

// withPipeline compresses fill value and then a part of the sample in large chunks, for the prices
// of a byte of each, and the sample in small ones, for those of a chunk.
func (c calibrator) withPipeline(ctx context.Context, table price.Table, filters []storage.Filter) (price.Table, error) {
	const large = 128 * units.KiB
	bytes := min(c.ScratchBytes/4, int64(c.budget.seconds*large), 4*units.MiB)
	table = table.With(filters, price.Pipeline{Prices: table.Of(nil).Prices})
	for _, step := range []filterStep{
		{bytes: bytes, chunkBytes: large, blank: true,
			inflate: model.InflatedBytes, deflate: model.DeflatedBytes, size: price.DataRatio},
		{bytes: bytes, chunkBytes: large,
			inflate: model.InflatedData, deflate: model.DeflatedData, size: price.DataRatio},
		{bytes: large, chunkBytes: 2 * units.KiB,
			inflate: model.Inflations, deflate: model.Deflations, size: price.ChunkOverhead},
	} {
		var err error
		table, err = c.withStep(ctx, table, filters, step)
		if err := errors.Join(err, c.files.keepOnly()); err != nil {
			return table, err
		}
	}
	return table, nil
}

// withStep writes and reads one step's file, and fits the step's size and prices to what it measured.
func (c calibrator) withStep(
	ctx context.Context, table price.Table, filters []storage.Filter, step filterStep,
) (price.Table, error) {
	d := storage.Dataset{Type: c.Dataset.Type, Filters: filters}
	d.Shape = price.Halved(c.Dataset.Shape, d.Type.Size, step.bytes)
	d.Chunk = price.Halved(d.Shape, d.Type.Size, step.chunkBytes)
	values := c.sample.Spread(d)
	if step.blank {
		values = &payload.Block{Shape: d.Chunk, ElementBytes: d.Type.Size, Data: make([]byte, d.ChunkBytes())}
	}
	file, err := c.files.file(ctx, runner.Build{Dataset: d, Data: payload.Spec{Field: values}})
	if err != nil {
		return table, err
	}
	pipeline := table.Of(filters)
	pipeline.Compression = price.FitSize(pipeline.Compression, step.size, d, file.Bytes)
	if step.blank {
		pipeline.Compression.Fill = pipeline.Compression.Data
	}
	table = table.With(filters, pipeline)

	written, err := predictPass(table, d, plan.Write, cacheOf(c.setup))
	if err != nil {
		return table, err
	}
	table = table.Fitted(filters, step.deflate, written.Cost, file.Seconds)
	return c.withProbe(ctx, table, probe{term: step.inflate, file: file, pattern: payload.Slabs(d).String()})
}

// withProbe measures a probe, and fits its term to the time.
func (c calibrator) withProbe(ctx context.Context, table price.Table, p probe) (price.Table, error) {
	const effort = 1e6 // enough to simulate all of a probe
	pattern, err := plan.Parse(p.pattern)
	if err != nil {
		return table, err
	}
	s, err := plan.Apply(p.file.dataset, pattern, p.kind, c.Seed)
	if err != nil {
		return table, err
	}
	cache := price.Cache{Bytes: units.MiB, Slots: 521}
	if p.term == model.Seeks {
		cache.Bytes = 0
	}
	seconds, err := c.bestOfTwo(ctx, p, s, cache)
	if err != nil {
		return table, err
	}
	predicted, err := table.Predict(s, cache, effort)
	if err != nil {
		return table, err
	}
	if !p.cold {
		predicted.Cost[model.FreshBytes] = 0
		predicted.Cost[model.Seeks] = 0
	}
	return table.Fitted(p.file.dataset.Filters, p.term, predicted.Cost, seconds), nil
}

// bestOfTwo returns the shorter of two times for a probe's sequence.
func (c calibrator) bestOfTwo(ctx context.Context, p probe, s plan.Sequence, cache price.Cache) (float64, error) {
	options := hdf5io.Options{Native: c.setup.Swaps}
	one := runner.Case{Target: withCache(options, cache), Dataset: p.file.dataset, Workers: 1}
	if p.kind == plan.Write {
		one.Write = s
	} else {
		one.Reads = []plan.Sequence{s}
		one.Existing = p.file.Path
	}
	method := runner.Method{Repeats: 2, Cold: p.cold, Sync: c.Method.Sync, Seed: c.Seed}
	var rec record.Record
	if err := runCases(ctx, c.files.runner, method, []runner.Case{one}, &rec, runner.Hooks{}); err != nil {
		return 0, err
	}
	return slices.Min(rec.Cases[0].Phases[0].Summary().Seconds), nil
}
