package rewrite

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// A worker is what one goroutine of a crew owns.
type worker struct {
	codec.Coder
	box, block, part blocks.Box
	cursor           blocks.Cursor
}

// A crew works on the chunks of one dataset.
type crew []*worker

func newCrew(threads, rank int) crew {
	c := make(crew, threads)
	for i := range c {
		c[i] = &worker{
			box: blocks.NewBox(rank), block: blocks.NewBox(rank), part: blocks.NewBox(rank),
			cursor: blocks.NewCursor(rank),
		}
	}
	return c
}

func (c crew) close() {
	for _, w := range c {
		w.Close()
	}
}

// stintBytes is the most that a worker takes at a time. Chunks that are neighbours share cache lines.
const stintBytes = 4 * units.MiB

// A queue is numbered items, each of about itemBytes of work, that several workers take from.
type queue struct {
	count, itemBytes int64
	do               func(w *worker, i int64) error
	next             atomic.Int64
}

// Below minSharedBytes an item's time goes to the library, which runs one call at a time. A second worker would
// only contend for its lock.
const minSharedBytes = 256

// stints returns how many items a worker takes at a time, at the least and at the most.
func (q *queue) stints() (shortest, longest int64) {
	const mostItems = 256
	const leastBytes = 64 * units.KiB
	itemBytes := max(q.itemBytes, 1)
	longest = min(max(stintBytes/itemBytes, 1), mostItems)
	return min(max(leastBytes/itemBytes, 1), longest), longest
}

// work takes items until none is left. Its stints get shorter, so that the workers end together.
func (q *queue) work(ctx context.Context, w *worker, workers int) error {
	shortest, longest := q.stints()
	for ctx.Err() == nil {
		stint := min(max((q.count-q.next.Load())/int64(4*workers), shortest), longest)
		first := q.next.Add(stint) - stint
		if first >= q.count {
			return nil
		}
		for i := first; i < min(first+stint, q.count); i++ {
			if err := q.do(w, i); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// each calls do for every number below count, each of which stands for about itemBytes of work.
func (c crew) each(ctx context.Context, count, itemBytes int64, do func(w *worker, i int64) error) error {
	return c.finish(ctx, &queue{count: count, itemBytes: itemBytes, do: do})
}

// finish empties the queues. The workers start at different ones, so that one's writing, which the
// library does alone, goes on beside another's decoding.
func (c crew) finish(ctx context.Context, queues ...*queue) error {
	if shortest, _ := queues[0].stints(); len(queues) == 1 && queues[0].count <= shortest {
		return queues[0].work(ctx, c[0], 1)
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, w := range c {
		group.Go(func() error {
			for k := range queues {
				q := queues[(i+k)%len(queues)]
				if i > 0 && q.itemBytes < minSharedBytes {
					continue
				}
				if err := q.work(ctx, w, len(c)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
