package rewrite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// compareConverted checks a dataset that has new chunks or filters: every value by its checksum, and
// the edges and a sample as the library itself reads them.
func (v *verification) compareConverted(ctx context.Context, t *task, original, copied *h5.Dataset) error {
	source, target, err := t.chunkStores(original, copied)
	if err != nil {
		return err
	}
	written, err := reachableCells(ctx, target, t.newDescription())
	if err != nil {
		return err
	}
	stored, err := reachableCells(ctx, source, t.old.Description)
	if err != nil {
		return asInputError(err)
	}
	after, err := v.sum(ctx, target, written, target.checkEdge)
	if err != nil {
		return err
	}
	if t.loss == nil {
		err = v.compareSum(ctx, t, source, after)
	} else if written.Len() < target.Cells() {
		err = checkCovered(ctx, t, original, copied)
	}
	if err != nil {
		return err
	}
	v.workers.close() // the library needs the room for the sample
	return v.compareSample(ctx, t, source, target, stored)
}

// compareSum compares the input's checksum with want, which is the output's. It also notes values past the input's
// edges that were not copied.
func (v *verification) compareSum(ctx context.Context, t *task, source *chunkStore, want uint64) error {
	if t.inputSum == nil {
		return errors.New("its values were not copied")
	}
	if err := t.inputSum.checkPlaces(ctx, source, t.old.Description); err != nil {
		return err
	}
	if t.inputSum.values.Load() != want {
		return errors.New("its values differ from the input's")
	}
	if t.inputSum.dropped.Load() {
		v.leaveOut("old values past the end of %s, which would show only if it grew", t.name)
	}
	return nil
}

// reachableCells lists the chunks that a dataset holds, without using the list that the copy was made from.
func reachableCells(ctx context.Context, s *chunkStore, about h5.Description) (blocks.List, error) {
	about, err := withTotals(s.dataset, about)
	if err != nil {
		return nil, err
	}
	// Reading a chunk looks it up, and fails if it is missing.
	if float64(about.Stored.Chunks) == about.GridChunks() {
		return blocks.All(s.Cells()), nil
	}
	var cells blocks.Some
	if about.Chunk == nil {
		return cells, nil
	}
	err = eachReachable(ctx, s.dataset, about, func(origin []int64) error {
		cells = append(cells, s.At(origin))
		return nil
	})
	return cells, err
}

// sum decodes the chunks and returns their checksum. If inspect is not nil, it is called with each chunk.
func (v *verification) sum(
	ctx context.Context, s *chunkStore, cells blocks.List, inspect func(*worker, int64, blocks.Array) error,
) (uint64, error) {
	checksum := newChecksum(s.Shape, s.Cell, s.fill)
	var total atomic.Uint64
	err := v.workers.each(ctx, cells.Len(), s.workBytes(), func(w *worker, i int64) error {
		chunk, err := s.read(w, cells.At(i))
		if err != nil {
			return err
		}
		total.Add(checksum.ofChunk(chunk.Start, chunk.Data))
		v.meter.add(readWork(s.chunkBytes()))
		if inspect == nil {
			return nil
		}
		return inspect(w, cells.At(i), chunk)
	})
	return total.Load(), err
}

// checkEdge checks a chunk that our codecs decoded, if it is the first, the last, or cut by an edge. What lies past the
// edge must be the fill value, and the library must read the same values.
func (s *chunkStore) checkEdge(w *worker, cell int64, chunk blocks.Array) error {
	if !s.raw {
		return nil
	}
	cut := false
	for a, extent := range s.Cell {
		cut = cut || chunk.Start[a]+extent > s.shape[a]
	}
	if !cut && cell != 0 && cell != s.Cells()-1 {
		return nil
	}
	if !s.fillsOutside(chunk.Start, chunk.Data, w.box.Extent, nil) {
		return fmt.Errorf("the chunk at %s does not hold the fill value past the dataset's edge", units.List(chunk.Start))
	}
	read := w.Spare(s.chunkBytes())
	copy(read, chunk.Data)
	if err := s.dataset.ReadBox(chunk.Start, s.inside(chunk.Start, s.Cell), s.Cell, read); err != nil {
		return s.readError(chunk.Start, err)
	}
	if !bytes.Equal(read, chunk.Data) {
		return fmt.Errorf("libhdf5 reads other values in the chunk at %s", units.List(chunk.Start))
	}
	return nil
}

// fillsOutside reports whether a chunk holds only the fill value outside its first corner, whose extents are used. If
// shape is not nil, cells beyond that shape do not count.
func (s *chunkStore) fillsOutside(origin []int64, data []byte, used, shape []int64) bool {
	var along func(axis int, data []byte, outside bool) bool
	along = func(axis int, data []byte, outside bool) bool {
		if !outside && slices.Equal(used[axis:], s.Cell[axis:]) {
			return true
		}
		count := s.Cell[axis]
		if shape != nil {
			count = min(count, shape[axis]-origin[axis])
		}
		step := int64(len(data)) / s.Cell[axis]
		if axis == len(s.Cell)-1 {
			first := used[axis]
			if outside {
				first = 0
			}
			return repeats(data[first*step:count*step], s.fill)
		}
		for i := range count {
			if !along(axis+1, data[i*step:][:step], outside || i >= used[axis]) {
				return false
			}
		}
		return true
	}
	return along(0, data, false)
}

// repeats reports whether data is a run of one value.
func repeats(data, value []byte) bool {
	return len(data) == 0 || bytes.HasPrefix(data, value) && bytes.HasPrefix(data, data[len(value):])
}

const (
	maxSamples = 64
	// The library decodes slowly, so the samples read at most about the data's size divided by this.
	sampleDivisor = 50
	sampleSeed    = 1
)

// compareSample has the library read some boxes from both files, and compares them. Each box is the overlap of a random
// source chunk and a target chunk.
func (v *verification) compareSample(ctx context.Context, t *task, source, target *chunkStore, stored blocks.List) error {
	if stored.Len() == 0 {
		return nil
	}
	affordable := t.plan.StoredBytes() / sampleDivisor / (source.chunkBytes() + target.chunkBytes())
	samples := max(min(affordable, maxSamples), 1)
	return v.workers[:1].each(ctx, samples, maxBatchBytes, func(w *worker, i int64) error {
		random := rand.New(rand.NewPCG(sampleSeed, uint64(i)))
		source.Box(stored.At(random.Int64N(stored.Len())), w.box)
		w.box.Intersect(w.box, wholeBox(source.shape))
		overlapping := target.Overlapping(w.box)
		target.Box(overlapping.At(random.Int64N(overlapping.Len())), w.block)
		w.part.Intersect(w.box, w.block)

		size := w.part.Elements() * source.element.Size
		before := w.Buffer(size)
		after := w.Spare(size)
		if err := source.dataset.ReadBox(w.part.Start, w.part.Extent, w.part.Extent, before); err != nil {
			return asInputError(source.readError(w.box.Start, err))
		}
		if err := target.dataset.ReadBox(w.part.Start, w.part.Extent, w.part.Extent, after); err != nil {
			return target.readError(w.block.Start, err)
		}
		if bytes.Equal(before, after) {
			return nil
		}
		if t.loss != nil && compareNumbers(source.element, before, after).MaxError <= t.loss.MaxError {
			return nil
		}
		return fmt.Errorf("libhdf5 reads other values in the block that starts at %s", units.List(w.part.Start))
	})
}
