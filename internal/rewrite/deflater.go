package rewrite

import (
	"context"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/storage"
)

// maxSizeOverZlib is how much larger than with zlib a dataset may be, for the sake of speed.
const maxSizeOverZlib = 1.02

// A chooser gives each region of a dataset the first Deflater that compresses its sample about as well as zlib. The
// choices depend on nothing but the dataset and its new layout. A nil chooser gives the zero Deflater.
type chooser struct {
	sample       *blocks.Sample
	arrays       [][]byte
	elementBytes int64
	filters      []storage.Filter
	sizes        map[codec.Deflater][]float64 // for each array; 0 until it is tried

	chosen []codec.Deflater // for the region of each array that is complete, and those up to the next array's
	spent  time.Duration
}

// newChooser returns the chooser for a plan, which is the task's or that of an excerpt that begins at shift. It returns
// nil if there is nothing to choose.
func (t *task) newChooser(
	ctx context.Context, plan blocks.Plan, original *h5.Dataset, shift []int64, target *chunkStore,
) (*chooser, error) {
	began := time.Now()
	c := t.emptyChooser(plan, target)
	if c == nil || c.sample.Ahead == nil {
		return c, nil
	}
	workers := newWorkerPool(plan.Threads, len(t.old.Shape))
	defer workers.close()
	err := t.readSample(ctx, workers, c, original, shift)
	c.spent = time.Since(began)
	return c, err
}

// emptyChooser is newChooser without reading anything.
func (t *task) emptyChooser(plan blocks.Plan, target *chunkStore) *chooser {
	if !target.raw || len(codec.Deflaters(target.filters)) == 0 {
		return nil
	}
	sample := plan.Sample(t.sourceCell() != nil, t.plan.WrittenBytes())
	if sample == nil {
		return nil
	}
	c := &chooser{
		sample: sample, elementBytes: plan.ElementBytes, filters: target.filters, sizes: map[codec.Deflater][]float64{},
	}
	for range sample.RegionOf {
		array := make([]byte, sample.ArrayBytes())
		blocks.Repeat(array, t.old.Fill)
		c.arrays = append(c.arrays, array)
	}
	return c
}

// readSample fills all of a chooser's arrays.
func (t *task) readSample(ctx context.Context, workers workerPool, c *chooser, original *h5.Dataset, shift []int64) error {
	source, err := t.cellReader(original, c.sample.Source, shift)
	if err != nil {
		return err
	}
	cells := c.sample.Cells()
	return workers.each(ctx, cells.Len(), source.workBytes(), func(w *worker, i int64) error {
		chunk, err := source.read(w, cells[i])
		if err == nil {
			c.sample.Put(c.arrays, cells[i], chunk, w.box)
		}
		return err
	})
}

// adoptRealChoice gives an excerpt's chooser the Deflater that the real rewrite gives most of the dataset, unless finding
// that takes reading more than limitBytes. Where two compress alike, the excerpt's own sample may pick the slower one.
func (t *task) adoptRealChoice(
	ctx context.Context, excerpt *chooser, original *h5.Dataset, target *chunkStore, limitBytes int64,
) error {
	whole := t.emptyChooser(t.plan, target)
	if excerpt == nil || whole == nil ||
		whole.sample.Cells().Len()*whole.sample.Source.CellElements()*whole.elementBytes > limitBytes {
		return nil
	}
	workers := newWorkerPool(t.plan.Threads, len(t.old.Shape))
	defer workers.close()
	if err := t.readSample(ctx, workers, whole, original, nil); err != nil {
		return err
	}
	if err := whole.choose(ctx, workers, wholeBox(t.plan.Target.Shape)); err != nil {
		return err
	}
	excerpt.chosen = slices.Repeat(whole.used(target)[:1], len(excerpt.arrays))
	excerpt.spent += whole.spent
	return nil
}

// take is called with each cell that the pipeline reads.
func (c *chooser) take(cell int64, chunk blocks.Array, box blocks.Box) {
	if c != nil && c.sample.Ahead == nil {
		c.sample.Put(c.arrays, cell, chunk, box)
	}
}

// arraysUpTo returns the number of arrays in a region and those before it.
func (c *chooser) arraysUpTo(region int64) int {
	return sort.Search(len(c.arrays), func(i int) bool { return c.sample.RegionOf[i] > region })
}

// choose makes the choices for a block that has been read. A region with too few arrays borrows from those before it.
func (c *chooser) choose(ctx context.Context, workers workerPool, block blocks.Box) error {
	if c == nil {
		return nil
	}
	began := time.Now()
	for complete := c.arraysUpTo(c.sample.LastRegion(block)); len(c.chosen) < complete; {
		end := c.arraysUpTo(c.sample.RegionOf[len(c.chosen)])
		d, err := c.chooseOn(ctx, workers, min(len(c.chosen), end-blocks.MinArrays), end)
		if err != nil {
			return err
		}
		for len(c.chosen) < end {
			c.chosen = append(c.chosen, d)
		}
	}
	c.spent += time.Since(began)
	return nil
}

// chooseOn returns the choice for the arrays from first up to end.
func (c *chooser) chooseOn(ctx context.Context, workers workerPool, first, end int) (codec.Deflater, error) {
	// Arrays of one value say nothing about the values that the sample has missed.
	varies := func(array []byte) bool { return !repeats(array, array[:c.elementBytes]) }
	if first < 0 || !slices.ContainsFunc(c.arrays[first:end], varies) {
		return codec.Deflater{}, nil
	}
	return firstSmallEnough(codec.Deflaters(c.filters), func(d codec.Deflater) ([]float64, error) {
		if c.sizes[d] == nil {
			c.sizes[d] = make([]float64, len(c.arrays))
		}
		sizes := c.sizes[d][first:end]
		return sizes, workers.each(ctx, int64(len(sizes)), c.sample.ArrayBytes(), func(w *worker, i int64) error {
			if sizes[i] == 0 {
				stored, _ := w.EncodeWith(d, c.arrays[first+int(i)], c.filters)
				sizes[i] = float64(len(stored))
			}
			return nil
		})
	})
}

// deflaterAt returns the choice for the target chunk at origin, whose block choose has been given.
func (c *chooser) deflaterAt(origin []int64) codec.Deflater {
	if c == nil {
		return codec.Deflater{}
	}
	arrays := c.arraysUpTo(c.sample.Regions.At(origin))
	if arrays == 0 {
		return codec.Deflater{}
	}
	return c.chosen[arrays-1]
}

// duration returns the time that choosing has taken.
func (c *chooser) duration() time.Duration {
	if c == nil {
		return 0
	}
	return c.spent
}

// used returns the Deflaters that were chosen for a target, the commonest first, or nil if it needs none.
func (c *chooser) used(target *chunkStore) (used []codec.Deflater) {
	if !target.raw || !hasFilter(target.filters, storage.Gzip) {
		return nil
	}
	if c == nil {
		return []codec.Deflater{{}}
	}
	counts := map[codec.Deflater]int{}
	for _, d := range c.chosen {
		if counts[d] == 0 {
			used = append(used, d)
		}
		counts[d]++
	}
	slices.SortStableFunc(used, func(a, b codec.Deflater) int { return counts[b] - counts[a] })
	return used
}

// encoders returns the names of the task's Deflaters.
func (t *task) encoders() (names []string) {
	for _, d := range t.deflaters {
		names = append(names, d.String())
	}
	return names
}

// writtenStore returns the store through which the task's new dataset is read back.
func (t *task) writtenStore(copied *h5.Dataset, about h5.Description, grid blocks.Grid) (*chunkStore, error) {
	store, err := newChunkStore(copied, about, grid, t.old.Fill)
	if len(t.deflaters) > 0 {
		store.writer = t.deflaters[0]
	}
	return store, err
}

// firstSmallEnough returns the first choice that stays within maxSizeOverZlib, given the sizes of a sample's arrays.
func firstSmallEnough(choices []codec.Deflater, sizesWith func(codec.Deflater) ([]float64, error)) (codec.Deflater, error) {
	zlib, err := sizesWith(codec.Zlib)
	if err != nil {
		return codec.Deflater{}, err
	}
	for _, d := range choices {
		if d == codec.Zlib {
			break
		}
		sizes, err := sizesWith(d)
		if err != nil {
			return codec.Deflater{}, err
		}
		excess, standardError := meanExcess(sizes, zlib)
		// Doubt counts against the faster ones, but is no reason to go from libdeflate to the slow zlib.
		if excess+standardError <= 0 || excess <= 0 && d == (codec.Deflater{}) {
			return d, nil
		}
	}
	return codec.Zlib, nil
}

// meanExcess returns by how many bytes an array is over its limit on average, and the standard error of that.
func meanExcess(sizes, zlib []float64) (mean, standardError float64) {
	n := float64(len(sizes))
	var squares float64
	for i, size := range sizes {
		excess := size - maxSizeOverZlib*zlib[i]
		mean += excess / n
		squares += excess * excess / n
	}
	return mean, math.Sqrt(max(squares-mean*mean, 0) / (n - 1))
}
