package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/storage"
)

// A task is the work on one dataset.
type task struct {
	name    string // as the Change has it
	node    *h5.Node
	old     *h5.Layout
	target  h5.NewLayout
	changes bool
	plan    blocks.Plan // if it changes, and has values

	inBytes, outBytes int64 // as stored, if a Change names it
	inChunks          int64
	loss              *Loss
}

func unchangedTask(node *h5.Node) *task {
	old := node.Layout
	return &task{name: node.Path, node: node, old: old, target: h5.NewLayout{Chunk: old.Chunk, Filters: old.Filters}}
}

// inPipeline reports whether we move the values ourselves.
func (t *task) inPipeline() bool { return t.changes && !t.old.Indirect && !t.old.Empty }

// asRawChunks reports whether the chunks are copied as they are stored.
func (t *task) asRawChunks() bool { return !t.changes && !t.old.Indirect && t.old.Chunk != nil }

func (t *task) newDescription() h5.Description {
	about := t.old.Description
	about.Chunk = t.target.Chunk
	about.Filters = t.target.Filters
	return about
}

func (t *task) outcome() Outcome {
	return Outcome{
		Name: t.name, Shape: t.old.Shape,
		OldChunk: t.old.Chunk, OldFilters: storage.FormatFilters(t.old.Filters),
		Chunk: t.target.Chunk, Filters: storage.FormatFilters(t.target.Filters),
		InBytes: t.inBytes, OutBytes: t.outBytes,
		Passes: max(t.plan.Passes, 1), Block: t.plan.Block.Cell, Threads: max(t.plan.Threads, 1),
		Loss: t.loss,
	}
}

// noCache is too small for any chunk. We hold chunks ourselves, and a lossy one must be read back through its filter.
var noCache = h5.Cache{Bytes: 1, Slots: 1}

// caches returns the library's chunk caches for the dataset and its copy.
func (t *task) caches(memoryBytes int64) (source, target h5.Cache) {
	if !t.old.Indirect {
		return noCache, noCache
	}
	const manySlots = 1_000_003
	written := t.newDescription()
	target = h5.Cache{Bytes: max(2*written.ChunkBytes(), 1), Slots: 521}
	if !t.changes {
		return target, target
	}
	return h5.Cache{Bytes: memoryBytes / 2, Slots: manySlots}, target
}

// ownZstd reports whether the library lacks a plugin for zstd, and so uses ours.
var ownZstd = sync.OnceValue(func() bool { return h5.Supply(storage.Filter{ID: storage.Zstd}, codec.ZstdFilter()) })

func has(filters []storage.Filter, id int) bool {
	return slices.ContainsFunc(filters, func(f storage.Filter) bool { return f.ID == id })
}

// checkReadable is h5.CheckReadable with the filters that we bring.
func checkReadable(filters []storage.Filter) error {
	if has(filters, storage.Zstd) {
		ownZstd()
	}
	return h5.CheckReadable(filters)
}

// checkUnchangedDatasets refuses those that must pass through a filter that is not installed.
func (j *Job) checkUnchangedDatasets() error {
	return j.eachDataset(func(t *task) error {
		if t.changes || t.asRawChunks() {
			return nil
		}
		return checkReadable(t.old.Filters)
	})
}

func (j *Job) addTask(ctx context.Context, change Change) error {
	node, err := j.tree.Dataset(change.Dataset)
	if err != nil {
		return err
	}
	if j.tasks[node] != nil { // under another of its names
		return nil
	}
	t := unchangedTask(node)
	t.name = change.Dataset
	j.tasks[node] = t
	j.ordered = append(j.ordered, t)
	if err := j.resolve(t, change); err != nil {
		return err
	}
	if !t.changes {
		j.note("%s has this layout already, and is copied as it is.", t.name)
	}
	dataset, err := j.in.OpenDataset(node.Path, noCache)
	if err != nil {
		return err
	}
	defer dataset.Close() //nolint:errcheck // read-only
	totals, err := dataset.CountStored(&t.old.Description)
	t.inBytes = totals.Bytes
	t.inChunks = totals.Chunks
	if err != nil || !t.changes || t.old.Empty {
		return err
	}
	return j.makePlan(ctx, t, dataset, totals)
}

func (j *Job) makePlan(ctx context.Context, t *task, dataset *h5.Dataset, totals h5.Totals) error {
	job := blocks.Job{
		Shape: t.old.Shape, Source: t.old.Chunk, Target: t.target.Chunk, ElementBytes: t.old.Type.Size,
		MemoryBytes: j.request.MemoryBytes, Threads: j.request.Threads, ChunkBuffers: t.chunkBuffers(),
	}
	if t.old.Indirect { // the library's cache holds the block, and the values need room too
		job.MemoryBytes /= 2
		job.Threads = 1
		job.OnePass = true
	}
	var err error
	job.Stored, err = storedCells(ctx, dataset, t.old.Description, totals)
	if err != nil {
		return err
	}
	if job.Stored != nil && job.Stored.Len() < totals.Chunks {
		j.warnOfHiddenChunks(t, totals.Chunks-job.Stored.Len())
	}
	t.plan, err = blocks.Make(job)
	if short, ok := errors.AsType[blocks.MemoryError](err); ok {
		need := short.NeedBytes / max(job.MemoryBytes, 1) * j.request.MemoryBytes
		return fmt.Errorf("going from %s to %s needs more memory than %s; give --max-memory %s",
			describeChunk(t.old.Chunk), describeChunk(t.target.Chunk),
			units.Bytes(j.request.MemoryBytes), units.Size(need))
	}
	return err
}

func (j *Job) warnOfHiddenChunks(t *task, count int64) {
	j.warn("%s: no program can read %s in its index, which may be damaged; the copy leaves them out",
		t.name, units.Plural(count, "chunk"))
}

func describeChunk(chunk []int64) string {
	if chunk == nil {
		return "contiguous storage"
	}
	return "chunk " + units.List(chunk)
}

// chunkBuffers is how many copies of a chunk a thread needs.
func (t *task) chunkBuffers() int64 {
	filters := slices.Concat(t.old.Filters, t.target.Filters)
	switch {
	case len(filters) == 0:
		return 1
	case codec.Handles(filters) && !t.old.RawEdges:
		return 3 // two, with room for data that grows
	}
	return 5 // the library's besides
}

// storedCells lists the chunks that were written, or returns nil if all were.
func storedCells(ctx context.Context, d *h5.Dataset, about h5.Description, totals h5.Totals) (blocks.List, error) {
	if totals.Chunks == 0 {
		return blocks.Some{}, nil
	}
	if float64(totals.Chunks) >= about.GridChunks() {
		return nil, nil
	}
	about.Stored = totals
	grid := blocks.Grid{Shape: about.Shape, Cell: about.Chunk}
	var cells blocks.Some
	err := d.StoredChunks(&about, func(chunk h5.Chunk) bool {
		cells = append(cells, grid.At(chunk.Origin))
		return ctx.Err() == nil
	})
	return cells, cmp.Or(context.Cause(ctx), err)
}
