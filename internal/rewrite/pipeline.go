package rewrite

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// A pipeline carries out a plan.
type pipeline struct {
	blocks.Plan
	from, to *store
	crew     crew
	meter    *meter
	dir      string // for the spill

	draining time.Duration // the share of the time that went to the target, if one block is held
}

// convert moves a dataset's values into its new chunks.
func (j *Job) convert(ctx context.Context, t *task, to, from *h5.Dataset) error {
	source, target, err := t.stores(from, to)
	if err != nil {
		return err
	}
	if t.loss != nil {
		target.loss = &lossGauge{total: t.loss, missing: &t.missing}
	}
	p := pipeline{Plan: t.plan, from: source, to: target, meter: &j.meter, dir: j.spillDir()}
	return p.run(ctx)
}

func (t *task) stores(original, copied *h5.Dataset) (source, target *store, err error) {
	source, err = newStore(original, t.source(), t.plan.Source, t.old.Fill)
	if err != nil {
		return nil, nil, err
	}
	target, err = newStore(copied, t.newDescription(), t.plan.Target, t.old.Fill)
	return source, target, err
}

func (p *pipeline) run(ctx context.Context) error {
	// Outside Go's heap, the memory goes back to the system before the next dataset takes its own.
	arena, err := unix.Mmap(-1, 0, int(p.ArenaBytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return fmt.Errorf("cannot get %s of memory: %w; lower --max-memory", units.Bytes(p.ArenaBytes), err)
	}
	defer unix.Munmap(arena)                    //nolint:errcheck // it is mapped
	_ = unix.Madvise(arena, unix.MADV_HUGEPAGE) // this only saves time
	p.crew = newCrew(p.Threads, len(p.Block.Shape))
	defer p.crew.close()

	if p.Passes == 1 {
		return p.convertBlocks(ctx, arena, p.fillingFromSources)
	}
	sorted, err := p.distribute(ctx, arena)
	if err != nil {
		return err
	}
	defer sorted.close()
	return p.convertBlocks(ctx, arena, sorted.filling)
}

// convertBlocks drains each block while it fills the next, if the arena holds two.
func (p *pipeline) convertBlocks(
	ctx context.Context, arena []byte, filling func(blocks.Step, *blocks.Tiles) *queue,
) error {
	var waiting []*queue
	for step := range p.Steps() {
		block := p.Tiles(step.Box, arena[int64(step.Turn)*p.BlockBytes():])
		if err := p.blankGaps(ctx, step, block); err != nil {
			return err
		}
		if err := p.crew.finish(ctx, append(waiting, filling(step, block))...); err != nil {
			return err
		}
		waiting = []*queue{p.drainingOf(step, block)}
		if p.HeldBlocks > 1 {
			continue
		}
		if err := p.drain(ctx, waiting); err != nil {
			return err
		}
		waiting = nil
	}
	return p.drain(ctx, waiting)
}

func (p *pipeline) drain(ctx context.Context, waiting []*queue) error {
	if len(waiting) == 0 {
		return nil
	}
	began := time.Now()
	err := p.crew.finish(ctx, waiting...)
	p.draining += time.Since(began)
	return err
}

// blankGaps gives the fill value to a block's target chunks, where stored chunks may not cover them.
func (p *pipeline) blankGaps(ctx context.Context, step blocks.Step, block *blocks.Tiles) error {
	if !step.Gaps {
		return nil
	}
	return p.crew.each(ctx, step.Targets.Len(), p.to.workBytes(), func(w *worker, i int64) error {
		p.Target.Box(step.Targets.At(i), w.box)
		blank := blocks.Array{Box: w.box, Data: w.Buffer(w.box.Elements() * p.ElementBytes)}
		blocks.Repeat(blank.Data, p.to.fill)
		block.Put(w.cursor, blank, w.box)
		return nil
	})
}

func (p *pipeline) fillingFromSources(step blocks.Step, block *blocks.Tiles) *queue {
	return &queue{count: step.Sources.Len(), itemBytes: p.from.workBytes(), do: func(w *worker, i int64) error {
		chunk, err := p.from.read(w, step.Sources.At(i))
		if err != nil {
			return err
		}
		block.Put(w.cursor, chunk, w.box)
		p.meter.add(readWork(p.from.chunkBytes()))
		return nil
	}}
}

func (p *pipeline) drainingOf(step blocks.Step, block *blocks.Tiles) *queue {
	work := writeWork(p.to.chunkBytes(), len(p.to.filters) > 0)
	return &queue{count: step.Targets.Len(), itemBytes: p.to.workBytes(), do: func(w *worker, i int64) error {
		p.Target.Box(step.Targets.At(i), w.box)
		chunk := p.to.gather(w, block.Holding(w.cursor, w.box.Start))
		p.meter.add(work)
		return p.to.write(w, chunk)
	}}
}
