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

// A cellReader gives a pipeline the decoded cells of its plan's source grid. It is a chunkStore or a sourceStore.
type cellReader interface {
	// read sets w.box to the part of a cell that lies in the dataset, and returns an array in w's memory that contains it.
	read(w *worker, cell int64) (blocks.Array, error)
	chunkBytes() int64
	workBytes() int64
}

// A pipeline carries out a plan: it reads source chunks into a block in memory, and writes that out as target chunks.
type pipeline struct {
	blocks.Plan
	from    cellReader
	to      *chunkStore
	chooser *chooser
	workers workerPool
	meter   *progressMeter
	dir     string // the folder for the temporary file
	inOrder bool   // the chunks of a block are stored in the order of their index

	writing time.Duration // the time spent writing blocks; complete only if one block is held at a time
}

// convert moves a dataset's values into its new chunks.
func (j *Job) convert(ctx context.Context, t *task, to, from *h5.Dataset) error {
	source, err := t.cellReader(from, t.plan.Source, nil)
	if err != nil {
		return err
	}
	target, err := newChunkStore(to, t.newDescription(), t.plan.Target, t.old.Fill)
	if err != nil {
		return err
	}
	if t.loss != nil {
		target.loss = &lossTracker{total: t.loss, missing: &t.missing}
	}
	choices, err := t.newChooser(ctx, t.plan, from, nil, target)
	if err != nil {
		return err
	}
	if j.request.Verify {
		t.sumAsRead(source)
	}
	p := pipeline{Plan: t.plan, from: source, to: target, chooser: choices, meter: &j.meter, dir: j.spillDir(), inOrder: j.forRemote}
	err = p.run(ctx)
	t.deflaters = choices.used(target)
	return err
}

// sumAsRead has a source keep the checksum that verification needs. A Source has its own Pieces for that, and a lossy
// copy has no checksum to match.
func (t *task) sumAsRead(source cellReader) {
	if store, ok := source.(*chunkStore); ok && t.loss == nil {
		store.sum = newInputSum(t, store)
		t.inputSum = store.sum
	}
}

// cellReader returns the reader of a task's values in the cells of a grid, which begins at shift if that is not nil.
func (t *task) cellReader(original *h5.Dataset, grid blocks.Grid, shift []int64) (cellReader, error) {
	if t.values != nil {
		return &sourceStore{Source: t.values, grid: grid, elementBytes: t.old.Type.Size, shift: shift}, nil
	}
	store, err := newChunkStore(original, t.source(), grid, t.old.Fill)
	store.shift = shift
	return store, err
}

func (t *task) chunkStores(original, copied *h5.Dataset) (source, target *chunkStore, err error) {
	source, err = newChunkStore(original, t.source(), t.plan.Source, t.old.Fill)
	if err != nil {
		return nil, nil, err
	}
	target, err = t.writtenStore(copied, t.newDescription(), t.plan.Target)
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
	p.workers = newWorkerPool(p.Threads, len(p.Block.Shape))
	defer p.workers.close()

	if p.Passes == 1 {
		return p.convertBlocks(ctx, arena, p.readQueue)
	}
	spilled, err := p.spillSources(ctx, arena)
	if err != nil {
		return err
	}
	defer spilled.close()
	return p.convertBlocks(ctx, arena, spilled.readQueue)
}

// convertBlocks fills each block through the queue that read returns, and writes it. If the arena holds two blocks, it
// writes each while it fills the next.
func (p *pipeline) convertBlocks(
	ctx context.Context, arena []byte, read func(blocks.Step, *blocks.Tiles) *queue,
) error {
	var waiting []*queue
	for step := range p.Steps() {
		block := p.Tiles(step.Box, arena[int64(step.Turn)*p.BlockBytes():])
		if err := p.fillGaps(ctx, step, block); err != nil {
			return err
		}
		if err := p.workers.run(ctx, append(waiting, read(step, block))...); err != nil {
			return err
		}
		if err := p.chooser.choose(ctx, p.workers, step.Box); err != nil {
			return err
		}
		waiting = []*queue{p.writeQueue(step, block)}
		if p.HeldBlocks > 1 {
			continue
		}
		if err := p.flush(ctx, waiting); err != nil {
			return err
		}
		waiting = nil
	}
	return p.flush(ctx, waiting)
}

// flush writes the blocks that are waiting.
func (p *pipeline) flush(ctx context.Context, waiting []*queue) error {
	if len(waiting) == 0 {
		return nil
	}
	began := time.Now()
	err := p.workers.run(ctx, waiting...)
	p.writing += time.Since(began)
	return err
}

// fillGaps sets a block's target chunks to the fill value, if stored chunks may not cover them.
func (p *pipeline) fillGaps(ctx context.Context, step blocks.Step, block *blocks.Tiles) error {
	if !step.Gaps {
		return nil
	}
	return p.workers.each(ctx, step.Targets.Len(), p.to.workBytes(), func(w *worker, i int64) error {
		p.Target.Box(step.Targets.At(i), w.box)
		blank := blocks.Array{Box: w.box, Data: w.Buffer(w.box.Elements() * p.ElementBytes)}
		blocks.Repeat(blank.Data, p.to.fill)
		block.Put(w.cursor, blank, w.box)
		return nil
	})
}

// read is the source's read, for the one time that the pipeline reads a cell.
func (p *pipeline) read(w *worker, cell int64) (blocks.Array, error) {
	chunk, err := p.from.read(w, cell)
	if err != nil {
		return chunk, err
	}
	p.chooser.take(cell, chunk, w.box)
	p.meter.add(readWork(p.from.chunkBytes()))
	return chunk, nil
}

// readQueue returns the work of reading a block's source chunks into it.
func (p *pipeline) readQueue(step blocks.Step, block *blocks.Tiles) *queue {
	return &queue{count: step.Sources.Len(), itemBytes: p.from.workBytes(), do: func(w *worker, i int64) error {
		chunk, err := p.read(w, step.Sources.At(i))
		if err != nil {
			return err
		}
		block.Put(w.cursor, chunk, w.box)
		return nil
	}}
}

// writeQueue returns the work of writing a block's target chunks.
func (p *pipeline) writeQueue(step blocks.Step, block *blocks.Tiles) *queue {
	work := writeWork(p.to.chunkBytes(), len(p.to.filters) > 0)
	var order *turns
	if p.inOrder {
		order = newTurns()
	}
	return &queue{count: step.Targets.Len(), itemBytes: p.to.workBytes(), singly: p.inOrder, do: func(w *worker, i int64) error {
		p.Target.Box(step.Targets.At(i), w.box)
		chunk := p.to.gather(w, block.Holding(w.cursor, w.box.Start))
		p.meter.add(work)
		return p.to.write(w, chunk, p.chooser.deflaterAt(w.box.Start), func(store func() error) error { return order.take(i, store) })
	}}
}
