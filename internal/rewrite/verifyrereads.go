package rewrite

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// A Reread is a share of the work of reading Sources once more, for verification. It passes values to visit with the path
// of their dataset. Each array is wholly valid, and starts at its place in that dataset.
type Reread func(coder *codec.Coder, visit func(path string, values blocks.Array) error) error

// A rereadSum is the checksum of what the Rereads gave for one dataset.
type rereadSum struct {
	task     *task
	sum      atomic.Uint64
	elements atomic.Int64
}

// sumRereads returns the checksum of a Source that has no Pieces, and the number of its elements. The first call reads
// all such Sources.
func (v *verification) sumRereads(ctx context.Context, t *task) (sum uint64, elements int64, err error) {
	if v.reread == nil {
		v.workers.close() // their buffers make room for those of the pool below
		if err := v.rereadAll(ctx); err != nil {
			return 0, 0, err
		}
	}
	for _, s := range v.reread {
		if s.task == t {
			return s.sum.Load(), s.elements.Load(), nil
		}
	}
	return 0, 0, nil
}

func (v *verification) rereadAll(ctx context.Context) error {
	v.meter.begin("verifying the inputs")
	v.reread = map[string]*rereadSum{}
	threads := v.request.Threads
	for path := range v.request.Sources {
		node, err := v.tree.Dataset(path)
		if err != nil {
			return err
		}
		t := v.tasks[node.Address]
		v.reread[path] = &rereadSum{task: t}
		if t.inPipeline() {
			threads = min(threads, t.plan.Threads)
		}
	}
	rereads, err := v.request.Rereads()
	if err != nil {
		return err
	}
	workers := newWorkerPool(threads, 0)
	defer workers.close()
	return workers.each(ctx, int64(len(rereads)), maxBatchBytes, func(w *worker, i int64) error {
		return rereads[i](&w.Coder, func(path string, values blocks.Array) error {
			s := v.reread[path]
			old := s.task.old
			for a, length := range old.Shape {
				if values.Start[a]+values.Extent[a] > length {
					return errMisplaced
				}
			}
			s.sum.Add(newChecksum(old.Shape, values.Extent, old.Fill).ofChunk(values.Start, values.Data))
			s.elements.Add(values.Elements())
			v.meter.add(readWork(values.Elements() * old.Type.Size))
			return context.Cause(ctx)
		})
	})
}

var errMisplaced = errors.New("the output is too short to hold its values")
