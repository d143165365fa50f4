package rewrite

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// compareWithSource checks a dataset whose values come from a Source: every value by its checksum, and the edges and a
// sample as the library itself reads them.
func (v *verification) compareWithSource(ctx context.Context, t *task, copied *h5.Dataset) error {
	target, err := t.writtenStore(copied, t.newDescription(), t.plan.Target)
	if err != nil {
		return err
	}
	written, err := reachableCells(ctx, target, t.newDescription())
	if err != nil {
		return err
	}
	if written.Len() < target.Cells() {
		return errors.New("some of its values were not written")
	}
	after, err := v.sum(ctx, target, written, target.checkEdge)
	if err != nil {
		return err
	}
	if t.loss == nil {
		sumSource := v.sumPieces
		if t.values.Pieces == nil {
			sumSource = v.sumRereads
		}
		before, elements, err := sumSource(ctx, t)
		switch want := wholeBox(t.old.Shape).Elements(); {
		case errors.Is(err, errMisplaced):
			return err
		case err != nil:
			return asInputError(err)
		case elements != want:
			return fmt.Errorf("it has %d values, and the input %d", want, elements)
		case before != after:
			return errors.New("its values differ from the input's")
		}
	}
	v.workers.close() // the library needs the room for the sample
	return v.compareSourceSample(ctx, t, target)
}

// sumPieces returns the checksum of a Source's Pieces, and the number of their elements.
func (v *verification) sumPieces(ctx context.Context, t *task) (sum uint64, elements int64, err error) {
	const batchPieces = 1024
	var total atomic.Uint64
	var count atomic.Int64
	var batch []Piece
	pieceBytes := max(t.plan.Source.CellElements()*t.old.Type.Size, minSharedBytes)
	sumBatch := func() error {
		pieces := batch
		batch = nil
		return v.workers.each(ctx, int64(len(pieces)), pieceBytes, func(w *worker, i int64) error {
			array, err := pieces[i](&w.Coder)
			if err != nil {
				return err
			}
			total.Add(newChecksum(t.old.Shape, array.Extent, t.old.Fill).ofChunk(array.Start, array.Data))
			count.Add(array.Elements())
			v.meter.add(readWork(array.Elements() * t.old.Type.Size))
			return nil
		})
	}
	for piece, err := range t.values.Pieces {
		batch = append(batch, piece)
		if err == nil && len(batch) == batchPieces {
			err = sumBatch()
		}
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return 0, 0, err
		}
	}
	err = sumBatch()
	return total.Load(), count.Load(), err
}

// compareSourceSample has the library read some boxes of the output, and compares them with the Source. Each box is the
// overlap of a random source cell and a target chunk.
func (v *verification) compareSourceSample(ctx context.Context, t *task, target *chunkStore) error {
	cells := t.plan.Source
	size := t.old.Type.Size
	affordable := t.plan.StoredBytes() / sampleDivisor / (cells.CellElements()*size + target.chunkBytes())
	samples := max(min(affordable, maxSamples), 1)
	return v.workers[:1].each(ctx, samples, maxBatchBytes, func(w *worker, i int64) error {
		random := rand.New(rand.NewPCG(sampleSeed, uint64(i)))
		cells.Box(random.Int64N(cells.Cells()), w.box)
		overlapping := target.Overlapping(w.box)
		target.Box(overlapping.At(random.Int64N(overlapping.Len())), w.block)
		w.part.Intersect(w.box, w.block)

		array, err := t.values.Read(&w.Coder, w.part)
		if err != nil {
			return asInputError(err)
		}
		before := w.Spare(w.part.Elements() * size)
		blocks.Copy(blocks.Array{Box: w.part, Data: before}, array, w.part, size)
		after := w.Buffer(w.part.Elements() * size)
		if err := target.dataset.ReadBox(w.part.Start, w.part.Extent, w.part.Extent, after); err != nil {
			return target.readError(w.block.Start, err)
		}
		if bytes.Equal(before, after) {
			return nil
		}
		if t.loss != nil && compareNumbers(t.old.Type, before, after).MaxError <= t.loss.MaxError {
			return nil
		}
		return fmt.Errorf("libhdf5 reads other values in the block that starts at %s", units.List(w.part.Start))
	})
}
