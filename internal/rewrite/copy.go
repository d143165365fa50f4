package rewrite

import (
	"cmp"
	"context"

	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// withTotals reads a dataset's whole chunk index, and returns about with its Stored totals.
func withTotals(d *h5.Dataset, about h5.Description) (h5.Description, error) {
	var err error
	about.Stored, err = d.CountStored(&about)
	return about, unreadable(false, nil, err)
}

// A chunkLister is h5.Dataset's StoredChunks or LookUpChunks.
type chunkLister func(*h5.Description, func(h5.Chunk) bool) error

// eachListed visits the chunks that list finds, until visit fails or ctx is cancelled.
func eachListed(ctx context.Context, list chunkLister, about h5.Description, visit func(h5.Chunk) error) (err error) {
	listErr := list(&about, func(chunk h5.Chunk) bool {
		err = cmp.Or(context.Cause(ctx), visit(chunk))
		return err == nil
	})
	return cmp.Or(err, unreadable(false, nil, listErr))
}

// eachStored visits every written chunk of a dataset, whose totals about must have. It returns how many entries of
// the index it did not visit, since they lie outside the dataset's shape.
func eachStored(ctx context.Context, d *h5.Dataset, about h5.Description, visit func(h5.Chunk) error) (int64, error) {
	outside := about.Stored.Chunks
	err := eachListed(ctx, d.StoredChunks, about, func(chunk h5.Chunk) error {
		outside--
		return visit(chunk)
	})
	return outside, err
}

// copyChunks copies a dataset's chunks as they are stored.
func (j *Job) copyChunks(ctx context.Context, t *task, to, from *h5.Dataset) error {
	about, err := withTotals(from, t.old.Description)
	if err != nil {
		return err
	}
	source, err := newChunkStore(from, about, blocks.Grid{Shape: about.Shape, Cell: about.Chunk}, t.old.Fill)
	if err != nil {
		return err
	}
	var memory codec.Coder
	defer memory.Close()
	outside, err := eachStored(ctx, from, about, func(chunk h5.Chunk) error {
		stored, mask, err := source.readStored(chunk.Origin, memory.Buffer)
		if err != nil {
			return source.readError(chunk.Origin, err)
		}
		j.meter.add(int64(len(stored)))
		return to.WriteChunk(chunk.Origin, stored, mask)
	})
	if err != nil {
		return err
	}
	return j.checkChunksOutsideShape(t, outside)
}

// copyParts copies a dataset through the library. That is for one that has no chunks, or whose elements hold addresses
// in the file.
func (j *Job) copyParts(ctx context.Context, t *task, clone *h5.Clone, to, from *h5.Dataset) error {
	copyPart := func(part h5.Part) error {
		read, err := clone.CopyPart(to, from, part)
		if !read {
			return unreadable(t.old.Chunk != nil && !t.changes, part.Origin, err)
		}
		return err
	}
	if !t.changes {
		outside, err := j.eachStoredPart(ctx, t, from, copyPart)
		if err != nil {
			return err
		}
		return j.checkChunksOutsideShape(t, outside)
	}
	if t.old.Empty {
		return nil
	}
	box := blocks.NewBox(len(t.old.Shape))
	for step := range t.plan.Steps() {
		for i := range step.Targets.Len() {
			t.plan.Target.Box(step.Targets.At(i), box)
			if err := j.eachPart(ctx, t, box, copyPart); err != nil {
				return err
			}
		}
	}
	return nil
}
