package rewrite

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// A Reread is a share of the work of reading Sources once more, for verification.
type Reread func(coder *codec.Coder, visit func(Origin) error) error

// An Origin is a box of a dataset, and the input that it comes from.
type Origin struct {
	Path  string
	Box   blocks.Box
	Input int
	Read  func() ([]byte, error) // returns exactly the values of the box
}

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
	rereads := v.request.Rereads()
	workers := newWorkerPool(threads, 0)
	defer workers.close()
	return workers.each(ctx, int64(len(rereads)), maxBatchBytes, func(w *worker, i int64) error {
		return rereads[i](&w.Coder, func(o Origin) error {
			s := v.reread[o.Path]
			old := s.task.old
			for a, length := range old.Shape {
				if o.Box.Start[a]+o.Box.Extent[a] > length {
					return errMisplaced
				}
			}
			sum, found := v.known.find(s.task.node.Address, o.Input, o.Box)
			if !found {
				values, err := o.Read()
				if err != nil {
					return err
				}
				sum = newChecksum(old.Shape, o.Box.Extent, old.Fill).ofChunk(o.Box.Start, values)
			}
			s.sum.Add(sum)
			s.elements.Add(o.Box.Elements())
			v.meter.add(readWork(o.Box.Elements() * old.Type.Size))
			return context.Cause(ctx)
		})
	})
}

var errMisplaced = errors.New("the output is too short to hold its values")
