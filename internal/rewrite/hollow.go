package rewrite

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// A Trial is a copy that shows where a rewrite puts things. It has no name on disk, and ends when it is closed.
type Trial struct {
	*os.File
	Path  string // under which this process can open it
	Bytes int64
}

func newTrial(file *os.File, path string, err error) (*Trial, error) {
	info, statErr := file.Stat()
	if err := cmp.Or(err, statErr); err != nil {
		_ = file.Close() // nothing in it is needed
		return nil, err
	}
	return &Trial{File: file, Path: path, Bytes: info.Size()}, nil
}

// WholeTrial writes the output in the folder for temporary files, and does not verify it.
func (j *Job) WholeTrial(ctx context.Context) (*Trial, error) {
	defer j.addIdleProcessor()()
	if err := j.fetchInputs(func(float64, string) {}); err != nil {
		return nil, err
	}
	file, path, err := j.scratchFile()
	if err != nil {
		return nil, err
	}
	return newTrial(file, path, j.fill(ctx, path, file))
}

// HollowTrial writes, in memory, the output's metadata with holes in the place of the values. It reads no value. A chunk
// that is copied keeps its real size. For a new chunk, storedBytes estimates the size on disk; of the chunk's chunkBytes,
// dataBytes lie inside the dataset.
func (j *Job) HollowTrial(ctx context.Context, storedBytes func(dataset string, dataBytes, chunkBytes int64) int64) (*Trial, error) {
	file, path, err := memoryFile()
	if err != nil {
		return nil, err
	}
	changes := j.changes()
	changes.Hollow = true
	clone, err := j.tree.Clone(ctx, path, changes)
	if err != nil {
		return newTrial(file, path, err)
	}
	h := hollower{storedBytes: storedBytes}
	err = j.eachDataset(func(t *task) error {
		return j.withDatasets(t, clone.File, clone.AddressOf(t.node), func(from, to *h5.Dataset) error {
			return h.allocate(ctx, t, to, from)
		})
	})
	return newTrial(file, path, cmp.Or(err, clone.Close()))
}

// A hollower gives datasets their room in a hollow file.
type hollower struct {
	storedBytes func(dataset string, dataBytes, chunkBytes int64) int64
	zeros       []byte
}

func (h *hollower) blank(bytes int64) []byte {
	h.zeros = slices.Grow(h.zeros[:0], int(bytes))
	return h.zeros[:bytes]
}

func (h *hollower) allocate(ctx context.Context, t *task, to, from *h5.Dataset) error {
	switch {
	case t.target.Chunk == nil && (t.old.Unallocated || t.old.Indirect), t.changes && t.old.Empty:
		return nil
	case t.target.Chunk == nil: // The first element that is written allocates all.
		one := slices.Repeat([]int64{1}, len(t.old.Shape))
		return to.WriteBox(make([]int64, len(one)), one, one, h.blank(t.old.Type.Size))
	case t.changes:
		return h.allocateNew(ctx, t, to)
	}
	about, err := withTotals(from, t.old.Description)
	if err != nil {
		return err
	}
	_, err = eachStored(ctx, from, about, func(chunk h5.Chunk) error { return to.WriteChunk(chunk.Origin, h.blank(chunk.Bytes), 0) })
	return err
}

// allocateNew writes the chunks of a new layout in the order in which the pipeline would.
func (h *hollower) allocateNew(ctx context.Context, t *task, to *h5.Dataset) error {
	p := t.plan
	chunkBytes := p.Target.CellElements() * p.ElementBytes
	box := blocks.NewBox(len(t.old.Shape))
	for step := range p.Steps() {
		for i := range step.Targets.Len() {
			p.Target.Box(step.Targets.At(i), box)
			bytes := chunkBytes
			if len(t.target.Filters) > 0 {
				bytes = max(h.storedBytes(t.name, box.Elements()*p.ElementBytes, chunkBytes), 1)
			}
			if err := cmp.Or(context.Cause(ctx), to.WriteChunk(box.Start, h.blank(bytes), 0)); err != nil {
				return err
			}
		}
	}
	return nil
}
