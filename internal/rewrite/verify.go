package rewrite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/storage"
)

// A verification compares a finished output with the input. It finds the objects and the chunks of both files for
// itself. From the Job it takes only what was meant to change, and how much memory that needs.
type verification struct {
	*Job
	out        *h5.File
	comparison *h5.Comparison
	workers    workerPool
	reread     map[string]*rereadSum // by path; nil until the Rereads are done
	earlier    bool                  // an earlier run wrote the output, so nothing is known from the copying
}

// An inputError is damage that verification found in the input, and not in the output.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

func asInputError(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

func (j *Job) verify(ctx context.Context, filename string) error {
	j.meter.begin("verifying")
	out, err := h5.Open(filename, h5.ReadOnly, h5.Access{})
	if err == nil {
		v := verification{Job: j, out: out, comparison: j.in.Compare(out, j.changes())}
		err = v.compare(ctx, filename)
		_ = out.Close() // read-only
	}
	if _, ok := errors.AsType[inputError](err); ok || err == nil {
		return err
	}
	return fmt.Errorf("verification failed: %s", err.Error()) // damage to the output is not ErrDamaged
}

func (v *verification) compare(ctx context.Context, filename string) error {
	extra, err := v.comparison.ExtraBytes()
	if err != nil {
		return err
	}
	if err := cmp.Or(v.out.LimitMetadataCache(), compareExtraBytes(v.request.StructureName(), filename, extra)); err != nil {
		return err
	}
	if err := v.checkPlacement(v.out, filename); err != nil {
		return err
	}
	return v.comparison.Walk(ctx, func(pair h5.Pair) error {
		if !v.hasValues(pair.Original, pair.Layout) || pair.Layout.Empty {
			return nil
		}
		t := v.taskFor(&h5.Node{Path: pair.Path, Address: pair.Original, Layout: pair.Layout})
		if err := v.compareValues(ctx, t, pair.Copy); err != nil {
			return fmt.Errorf("dataset %s: %w", pair.Path, err)
		}
		return nil
	})
}

func (v *verification) compareValues(ctx context.Context, t *task, copyAddress h5.Address) error {
	v.meter.begin("verifying " + t.node.Path)
	v.workers = newWorkerPool(v.threadsFor(t), len(t.old.Shape))
	defer v.workers.close()
	return v.withDatasets(t, v.out, copyAddress, func(original, copied *h5.Dataset) error {
		switch {
		case v.earlier && t.inPipeline() && (t.values == nil || t.loss != nil):
			return v.compareEarlier(ctx, t, original, copied)
		case t.values != nil:
			return v.compareWithSource(ctx, t, copied)
		case t.inPipeline():
			return v.compareConverted(ctx, t, original, copied)
		case t.asRawChunks():
			return v.compareChunks(ctx, t, original, copied)
		}
		return v.compareParts(ctx, t, original, copied)
	})
}

// threadsFor returns as many threads as have room to decode a chunk, and at least one.
func (v *verification) threadsFor(t *task) int {
	if t.changes {
		return t.plan.Threads
	}
	return int(max(min(v.request.MemoryBytes/decodingBytes(t), int64(v.request.Threads)), 1))
}

// decodingBytes is what a thread holds to decode a chunk that was copied.
func decodingBytes(t *task) int64 { return int64(t.sourceCopies()*float64(t.old.ChunkBytes())) + 1 }

// A grid is looked up place by place if it has at most baseLookups places, plus lookupsPerChunk for each stored chunk.
const (
	baseLookups     = 1024
	lookupsPerChunk = 16
)

// eachReachable visits the chunks that a reader finds, by asking for every place in the grid. Where the grid is
// too sparse for that, the index is listed, and the list counts as whole only if it is as long as the index.
func eachReachable(ctx context.Context, d *h5.Dataset, about h5.Description, visit func(origin []int64) error) error {
	list := d.LookUpChunks
	if about.GridChunks() > float64(baseLookups+lookupsPerChunk*about.Stored.Chunks) {
		list = d.StoredChunks
	}
	return eachListed(ctx, list, about, func(chunk h5.Chunk) error { return visit(chunk.Origin) })
}

// compareParts has the library read the dataset and its copy, wherever either stores anything, and compares the values.
func (v *verification) compareParts(ctx context.Context, t *task, original, copied *h5.Dataset) error {
	comparePart := func(part h5.Part) error {
		read, same, err := v.comparison.ComparePart(original, copied, part)
		switch {
		case !read:
			return asInputError(unreadable(false, part.Origin, err))
		case err == nil && !same:
			return fmt.Errorf("the values differ in the block that starts at %s", units.List(part.Origin))
		}
		return err
	}
	written, err := withTotals(copied, t.newDescription())
	if err != nil {
		return err
	}
	// This comes first, because a read puts unwritten chunks in the cache, where a lookup then finds them.
	if float64(written.Stored.Chunks) != written.GridChunks() {
		if err := checkCovered(ctx, t, original, copied); err != nil {
			return err
		}
	}
	switch {
	case written.Stored.Chunks == 0:
		return nil
	case written.Chunk == nil:
		return v.eachPart(ctx, t, wholeBox(t.old.Shape), comparePart)
	}
	return eachReachable(ctx, copied, written, func(origin []int64) error {
		return v.eachPart(ctx, t, chunkBox(written, origin), comparePart)
	})
}

// checkCovered returns an error if the input stores anything where the copy has no storage.
func checkCovered(ctx context.Context, t *task, original, copied *h5.Dataset) error {
	about, err := withTotals(original, t.old.Description)
	if err != nil || about.Stored.Chunks == 0 {
		return asInputError(err)
	}
	if about.Chunk == nil || t.target.Chunk == nil {
		return errors.New("some of its values were not written")
	}
	target := blocks.Grid{Shape: t.old.Shape, Cell: t.target.Chunk}
	box := blocks.NewBox(len(t.old.Shape))
	return eachReachable(ctx, original, about, func(origin []int64) error {
		overlapping := target.Overlapping(chunkBox(about, origin))
		for i := range overlapping.Len() {
			target.Box(overlapping.At(i), box)
			if bytes, err := copied.StoredBytes(box.Start); err != nil || bytes == 0 {
				return cmp.Or(err, fmt.Errorf("the chunk at %s is missing", units.List(box.Start)))
			}
		}
		return nil
	})
}

// compareChunks compares the stored bytes of a dataset that was copied, and sees that they decode.
func (v *verification) compareChunks(ctx context.Context, t *task, original, copied *h5.Dataset) error {
	about, err := withTotals(original, t.old.Description)
	if err != nil {
		return asInputError(err)
	}
	source, err := newChunkStore(original, about, blocks.Grid{Shape: about.Shape, Cell: about.Chunk}, t.old.Fill)
	if err != nil {
		return err
	}
	decodes := v.canDecode(t, source)
	var batch [][]int64
	var compared int64
	compareBatch := func() error {
		origins := batch
		batch = nil
		compared += int64(len(origins))
		return v.workers.each(ctx, int64(len(origins)), source.workBytes(), func(w *worker, i int64) error {
			return v.compareChunk(w, source, copied, origins[i], decodes)
		})
	}
	const batchChunks = 4096
	err = eachReachable(ctx, original, about, func(origin []int64) error {
		batch = append(batch, origin)
		if len(batch) < batchChunks {
			return nil
		}
		return compareBatch()
	})
	if err := cmp.Or(err, compareBatch()); err != nil {
		return err
	}
	totals, err := copied.CountStored(&t.old.Description)
	if err == nil && totals.Chunks != compared {
		err = fmt.Errorf("it has %d chunks, and the input %d", totals.Chunks, compared)
	}
	return err
}

// canDecode reports whether a copied dataset has filters that can be run to check its chunks. If it has filters that
// cannot, it adds a note.
func (v *verification) canDecode(t *task, source *chunkStore) bool {
	const notDecoded = "%s was copied and compared as stored, and not decoded: %s."
	switch {
	case len(source.filters) == 0:
	case decodingBytes(t) > v.request.MemoryBytes:
		v.note(notDecoded, t.name, "its chunks are too large for --max-memory")
	case !source.raw && checkReadable(t.old.Filters) != nil:
		v.note(notDecoded, t.name, "there is no plugin for "+storage.FormatFilters(t.old.Filters))
	default:
		return true
	}
	return false
}

// compareChunk compares the stored bytes of one chunk. With decode, it also checks that the input's chunk decodes.
func (v *verification) compareChunk(w *worker, source *chunkStore, copied *h5.Dataset, origin []int64, decode bool) error {
	before, mask, err := source.readStored(origin, w.Buffer)
	if err != nil {
		return asInputError(source.readError(origin, err))
	}
	after, afterMask, err := copied.ReadChunk(origin, w.Spare)
	if err != nil {
		return unreadable(true, origin, err)
	}
	if mask != afterMask || !bytes.Equal(before, after) {
		return fmt.Errorf("the chunk at %s differs", units.List(origin))
	}
	v.meter.add(int64(len(before)))
	switch {
	case !decode:
	case source.raw:
		_, err = source.unfilter(w, origin, before, mask)
		err = source.readError(origin, err)
	default:
		_, err = source.decode(w, origin, source.inside(origin, source.Cell))
	}
	return asInputError(err)
}
