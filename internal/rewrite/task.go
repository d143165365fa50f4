package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/storage"
)

// A task is the work on one dataset.
type task struct {
	name    string // the path that the Change gives, or else the tree's
	node    *h5.Node
	old     *h5.Layout
	values  *Source // nil if the values are the dataset's own
	target  h5.NewLayout
	changes bool        // the dataset gets a new layout
	plan    blocks.Plan // if it changes, and has values

	deflaters []codec.Deflater // those that were chosen for it, the commonest first
	inputSum  *inputSum        // taken as the values are converted, if they are to be verified

	stored   h5.Totals // what the input stores; set only if a Change names the dataset
	outBytes int64     // what the output stores; set only if a Change names the dataset
	loss     *Loss
	missing  input.Missing // the values that mean "missing", which a lossy filter must not disturb
}

// taskFor returns a dataset's task. If no Change names the dataset, that is a new task which copies it as it is.
func (j *Job) taskFor(node *h5.Node) *task {
	if t := j.tasks[node.Address]; t != nil {
		return t
	}
	old := node.Layout
	return &task{name: node.Path, node: node, old: old, target: h5.NewLayout{Layout: storage.Layout{Chunk: old.Chunk, Filters: old.Filters}}}
}

// inPipeline reports whether a pipeline moves the values, and not the library.
func (t *task) inPipeline() bool { return t.changes && !t.old.Indirect && !t.old.Empty }

// asRawChunks reports whether the chunks are copied as they are stored.
func (t *task) asRawChunks() bool { return !t.changes && !t.old.Indirect && t.old.Chunk != nil }

// source describes the dataset as it is, with its totals if a Change names it.
func (t *task) source() h5.Description {
	about := t.old.Description
	about.Stored = t.stored
	return about
}

// newDescription describes the dataset as it will be.
func (t *task) newDescription() h5.Description {
	about := t.old.Description
	about.Chunk = t.target.Chunk
	about.Filters = t.target.Filters
	return about
}

func (t *task) outcome() Outcome {
	oldChunk := t.old.Chunk
	if t.values != nil { // The structure's chunk is not the input's.
		oldChunk = t.values.Chunk
	}
	return Outcome{
		Name: t.name, Shape: t.old.Shape,
		OldChunk: oldChunk, Virtual: t.old.Virtual, OldFilters: t.old.Filters, Layout: t.target.Layout,
		InBytes: t.stored.Bytes, OutBytes: t.outBytes,
		Passes: max(t.plan.Passes, 1), Block: t.plan.Block.Cell, Threads: max(t.plan.Threads, 1),
		Encoders: t.encoders(), Loss: t.loss,
	}
}

// noCache is too small for any chunk. The pipeline holds chunks itself, and a lossy chunk must be read back through its
// filter.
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

// usesOwnZstd reports whether the library lacks a plugin for zstd, and so uses ours.
var usesOwnZstd = sync.OnceValue(func() bool { return h5.RegisterFallback(storage.Filter{ID: storage.Zstd}, codec.ZstdFilter()) })

func hasFilter(filters []storage.Filter, id int) bool {
	return slices.ContainsFunc(filters, func(f storage.Filter) bool { return f.ID == id })
}

// checkReadable is h5.CheckReadable, after our own zstd filter is registered if it is needed.
func checkReadable(filters []storage.Filter) error {
	if hasFilter(filters, storage.Zstd) {
		usesOwnZstd()
	}
	return h5.CheckReadable(filters)
}

// checkUnchangedDatasets refuses a dataset that is only copied, if that needs too much memory or a filter that is not
// installed.
func (j *Job) checkUnchangedDatasets(ctx context.Context) error {
	return j.eachDataset(func(t *task) error {
		switch {
		case t.changes:
			return nil
		case t.asRawChunks():
			return j.checkStoredChunksFit(ctx, t)
		}
		return cmp.Or(checkReadable(t.old.Filters), j.checkIndirectChunksFit(t))
	})
}

// addTask checks and plans one Change.
func (j *Job) addTask(ctx context.Context, change Change) error {
	node, err := j.tree.Dataset(change.Dataset)
	if err != nil {
		return err
	}
	if j.tasks[node.Address] != nil { // under another of its names
		return nil
	}
	t := j.taskFor(node)
	t.name = change.Dataset
	t.values = j.sources[node.Address]
	j.tasks[node.Address] = t
	j.ordered = append(j.ordered, t)
	if err := j.resolve(t, change); err != nil {
		return err
	}
	if !t.changes && j.request.Joined == nil {
		j.note("%s has this layout already, and is copied as it is.", t.name)
	}
	if t.old.Virtual {
		j.readThroughLibrary(t, change.Virtual)
	} else if t.values != nil {
		t.stored.Bytes = t.values.StoredBytes
	}
	if t.old.Virtual || t.values != nil {
		if t.old.Empty {
			return nil
		}
		return j.makePlan(t, nil)
	}
	dataset, err := j.in.OpenDatasetAt(node.Address, noCache)
	if err != nil {
		return err
	}
	defer dataset.Close() //nolint:errcheck // read-only
	t.stored, err = dataset.CountStored(&t.old.Description)
	if err != nil || !t.changes {
		return err
	}
	if t.old.Empty {
		return j.checkChunksOutsideShape(t, t.stored.Chunks)
	}
	stored, err := storedCells(ctx, dataset, t.source())
	if err != nil {
		return err
	}
	if stored != nil {
		if err := j.checkChunksOutsideShape(t, t.stored.Chunks-stored.Len()); err != nil {
			return err
		}
	}
	return j.makePlan(t, stored)
}

// makePlan plans the conversion of a dataset. If the usual memory is too little, it plans for the least that will do,
// as far as the limit allows. stored lists the chunks that were written, and is nil if all were.
func (j *Job) makePlan(t *task, stored blocks.List) error {
	job := blocks.Job{
		Shape: t.movedShape(), Source: t.sourceCell(), Target: t.target.Chunk, ElementBytes: t.old.Type.Size, Stored: stored,
		MemoryBytes: j.request.MemoryBytes, Threads: j.request.Threads,
		SourceCopies: t.sourceCopies(), TargetCopies: t.targetCopies(),
	}
	shares := int64(1)
	if t.old.Indirect { // the library's cache holds the block, and the values need room too
		shares = 2
		job.MemoryBytes /= shares
		job.Threads = 1
		job.OnePass = true
	}
	var err error
	t.plan, err = blocks.Make(job)
	short, tooLittle := errors.AsType[blocks.MemoryError](err)
	if !tooLittle {
		return err
	}
	what := fmt.Sprintf("going from %s to %s", describeChunk(t.old.Chunk), describeChunk(t.target.Chunk))
	if err := j.request.checkFits(what, short.NeedBytes*shares); err != nil {
		return err
	}
	job.MemoryBytes = short.NeedBytes
	t.plan, err = blocks.Make(job)
	return err
}

// movedShape returns the shape of what is moved. Along an axis that can grow, it includes the cells past the end that
// an old and a new edge chunk both hold, since those show when the dataset grows. Such cells can be reached only in
// chunks that our codecs decode and encode.
func (t *task) movedShape() []int64 {
	if t.values != nil || t.old.Indirect || !isRaw(t.old.Description) || !isRaw(t.newDescription()) {
		return t.old.Shape
	}
	shape := allocatedShape(t.old)
	for a, length := range t.old.Shape {
		shape[a] = min(shape[a], roundUp(length, t.target.Chunk[a]))
	}
	return shape
}

// allocatedShape returns how far a chunked dataset can grow before it needs another chunk.
func allocatedShape(l *h5.Layout) []int64 {
	shape := make([]int64, len(l.Shape))
	for a, length := range l.Shape {
		shape[a] = roundUp(length, l.Chunk[a])
		if l.Limit[a] != h5.Unlimited {
			shape[a] = min(shape[a], l.Limit[a])
		}
	}
	return shape
}

func roundUp(n, step int64) int64 { return (n + step - 1) / step * step }

// checkChunksOutsideShape handles count entries of a chunk index that lie outside the dataset's shape. They are an
// error if the dataset can grow, and are otherwise noted as left out.
func (j *Job) checkChunksOutsideShape(t *task, count int64) error {
	switch {
	case count <= 0:
	case t.old.Extendable:
		return fmt.Errorf("its index holds %s outside its present shape, which would be lost; "+
			"if a writer stopped before it extended the dataset, extend it first", units.Plural(count, "chunk"))
	default:
		j.leaveOut("%s outside the shape of %s", units.Plural(count, "chunk"), t.name)
	}
	return nil
}

func describeChunk(chunk []int64) string {
	if chunk == nil {
		return "contiguous storage"
	}
	return "chunk " + units.List(chunk)
}

// storedCells lists the chunks that were written, or returns nil if all were. about must have its totals.
func storedCells(ctx context.Context, d *h5.Dataset, about h5.Description) (blocks.List, error) {
	if about.Stored.Chunks == 0 {
		return blocks.Some{}, nil
	}
	if float64(about.Stored.Chunks) == about.GridChunks() {
		return nil, nil
	}
	grid := blocks.Grid{Shape: about.Shape, Cell: about.Chunk}
	var cells blocks.Some
	err := d.StoredChunks(&about, func(chunk h5.Chunk) bool {
		cells = append(cells, grid.At(chunk.Origin))
		return ctx.Err() == nil
	})
	return cells, cmp.Or(context.Cause(ctx), err)
}
