package rewrite

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// A worker holds the buffers and the codecs of one goroutine.
type worker struct {
	codec.Coder
	box, block, part blocks.Box // scratch space for coordinates
	cursor           blocks.Cursor
}

// A workerPool works on the chunks of one dataset, with one goroutine for each worker.
type workerPool []*worker

func newWorkerPool(threads, rank int) workerPool {
	pool := make(workerPool, threads)
	for i := range pool {
		pool[i] = &worker{
			box: blocks.NewBox(rank), block: blocks.NewBox(rank), part: blocks.NewBox(rank),
			cursor: blocks.NewCursor(rank),
		}
	}
	return pool
}

func (pool workerPool) close() {
	for _, w := range pool {
		w.Close()
	}
}

// maxBatchBytes is the most that a worker takes from a queue at a time. Workers take batches, since neighbouring chunks
// share cache lines.
const maxBatchBytes = 4 * units.MiB

// A queue is count numbered items, each of about itemBytes of work, that several workers take from.
type queue struct {
	count, itemBytes int64
	singly           bool // a worker takes one item at a time
	do               func(w *worker, i int64) error
	next             atomic.Int64
}

// Below minSharedBytes an item's time goes to the library, which runs one call at a time. A second worker would
// only contend for its lock.
const minSharedBytes = 256

// batchSizes returns the fewest and the most items that a worker takes at a time.
func (q *queue) batchSizes() (smallest, largest int64) {
	const maxItems = 256
	const minBytes = 64 * units.KiB
	if q.singly {
		return 1, 1
	}
	itemBytes := max(q.itemBytes, 1)
	largest = min(max(maxBatchBytes/itemBytes, 1), maxItems)
	return min(max(minBytes/itemBytes, 1), largest), largest
}

// work does items until none is left. Its batches get smaller towards the end, so that the workers finish together.
func (q *queue) work(ctx context.Context, w *worker, workers int) error {
	smallest, largest := q.batchSizes()
	for ctx.Err() == nil {
		batch := min(max((q.count-q.next.Load())/int64(4*workers), smallest), largest)
		first := q.next.Add(batch) - batch
		if first >= q.count {
			return nil
		}
		for i := first; i < min(first+batch, q.count); i++ {
			if err := q.do(w, i); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// each calls do for every number below count, each of which stands for about itemBytes of work.
func (pool workerPool) each(ctx context.Context, count, itemBytes int64, do func(w *worker, i int64) error) error {
	return pool.run(ctx, &queue{count: count, itemBytes: itemBytes, do: do})
}

// run does all items of the queues. The workers start at different queues, so that one can write, which the library
// does on one thread, while another decodes.
func (pool workerPool) run(ctx context.Context, queues ...*queue) error {
	if smallest, _ := queues[0].batchSizes(); len(queues) == 1 && queues[0].count <= smallest {
		return queues[0].work(ctx, pool[0], 1)
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, w := range pool {
		group.Go(func() error {
			for k := range queues {
				q := queues[(i+k)%len(queues)]
				if i > 0 && q.itemBytes < minSharedBytes {
					continue
				}
				if err := q.work(ctx, w, len(pool)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
