package rewrite

import (
	"cmp"
	"context"

	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// counted returns a dataset's description with its totals.
func counted(d *h5.Dataset, about h5.Description) (h5.Description, error) {
	var err error
	about.Stored, err = d.CountStored(&about)
	return about, unreadable(false, nil, err)
}

// eachStored visits every written chunk of a dataset that was counted. It returns how many more entries the index has.
func eachStored(ctx context.Context, d *h5.Dataset, about h5.Description, visit func(h5.Chunk) error) (int64, error) {
	var err error
	hidden := about.Stored.Chunks
	listed := d.StoredChunks(&about, func(chunk h5.Chunk) bool {
		hidden--
		err = cmp.Or(context.Cause(ctx), visit(chunk))
		return err == nil
	})
	return hidden, cmp.Or(err, unreadable(false, nil, listed))
}

// copyChunks copies a dataset's chunks as they are stored.
func (j *Job) copyChunks(ctx context.Context, t *task, to, from *h5.Dataset) error {
	about, err := counted(from, t.old.Description)
	if err != nil {
		return err
	}
	source, err := newStore(from, about, blocks.Grid{Shape: about.Shape, Cell: about.Chunk}, t.old.Fill)
	if err != nil {
		return err
	}
	var memory codec.Coder
	defer memory.Close()
	hidden, err := eachStored(ctx, from, about, func(chunk h5.Chunk) error {
		stored, mask, err := source.readStored(chunk.Origin, memory.Buffer)
		if err != nil {
			return source.blame(chunk.Origin, err)
		}
		j.meter.add(int64(len(stored)))
		return to.WriteChunk(chunk.Origin, stored, mask)
	})
	if err != nil {
		return err
	}
	return j.checkHiddenChunks(t, hidden)
}

// copyParts copies through the library what has no chunks, or holds addresses in its file.
func (j *Job) copyParts(ctx context.Context, t *task, clone *h5.Clone, to, from *h5.Dataset) error {
	copyPart := func(part h5.Part) error {
		read, err := clone.CopyPart(to, from, part)
		if !read {
			return unreadable(t.old.Chunk != nil && !t.changes, part.Origin, err)
		}
		return err
	}
	if !t.changes {
		hidden, err := j.eachStoredPart(ctx, t, from, copyPart)
		if err != nil {
			return err
		}
		return j.checkHiddenChunks(t, hidden)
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
