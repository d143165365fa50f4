package objectstore

import (
	"cmp"
	"context"
	"hash/crc32"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/h5gauge/h5gauge/internal/base/latency"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
	"github.com/h5gauge/h5gauge/plan"
)

// A workload is a sequence of reads on one file, with what a pass through it must find.
type workload struct {
	sequence plan.Sequence
	extent   readers.File
	opens    [][]readers.Read // the library's reads after each open
	raw      []readers.Read   // those that are for values
	rawBytes int64

	valuesSum, rawSum uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func sum(p []byte) uint32 { return crc32.Checksum(p, castagnoli) }

// rehearse makes the sequence's reads on the local file, into a buffer that has room for them.
func rehearse(ctx context.Context, path string, sequence plan.Sequence, buffer []byte) (*workload, error) {
	w := &workload{sequence: sequence}
	var recordings []*h5.Recording
	err := w.readValues(ctx, buffer, new(timings), func() (*h5.File, error) {
		r, err := h5.Record(path)
		if err != nil {
			return nil, err
		}
		recordings = append(recordings, r)
		return r.File, nil
	})
	for _, r := range recordings {
		err = cmp.Or(err, r.Close())
		w.extent = r.Extent
		w.opens = append(w.opens, r.Reads)
		for _, read := range r.Reads {
			if read.Raw {
				w.raw = append(w.raw, read)
				w.rawBytes += read.Bytes
			}
		}
	}
	w.valuesSum = sum(buffer[:sequence.Totals().Bytes()])
	return w, err
}

// sumRaw finds what the ranged GETs must deliver.
func (w *workload) sumRaw(file *os.File, buffer []byte) error {
	for _, read := range w.raw {
		if _, err := file.ReadAt(buffer[:read.Bytes], read.Offset); err != nil {
			return err
		}
		w.rawSum = crc32.Update(w.rawSum, castagnoli, buffer[:read.Bytes])
	}
	return nil
}

// traffic returns what a reader asks of the server for one pass.
func (w *workload) traffic(r readers.Reader) (all readers.Traffic) {
	for _, reads := range w.opens {
		t := r.Replay(w.extent, reads)
		all.Requests += t.Requests
		all.Bytes += t.Bytes
	}
	return all
}

// timings are the times of a pass's opens and transfers.
type timings struct {
	mutex        sync.Mutex
	histogram    latency.Histogram
	open, lookup record.Scope // of the file and of the dataset
	record.Observation
}

// visit adds the time since began to a scope.
func visit(s *record.Scope, began time.Time) {
	s.Visits++
	s.Seconds += time.Since(began).Seconds()
}

// scopes divides the time of a finished pass into its opens, if it had any, and its transfers.
func (t *timings) scopes() []record.Scope {
	transfer := record.Scope{
		Path: record.ScopeTransfer, Visits: t.Transfers, Seconds: t.Seconds - t.open.Seconds - t.lookup.Seconds,
		Operations: []record.Operation{{Name: record.Read, Calls: t.Transfers, Bytes: t.Bytes}},
	}
	if t.open.Visits == 0 {
		return []record.Scope{transfer}
	}
	open, lookup := t.open, t.lookup
	open.Path, lookup.Path = record.ScopeOpen, record.ScopeLookup
	return []record.Scope{open, lookup, transfer}
}

// time runs one transfer.
func (t *timings) time(transfer func() error) error {
	began := time.Now()
	err := transfer()
	elapsed := time.Since(began)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.histogram.Add(elapsed)
	t.Transfers++
	t.LatencyMin = min(cmp.Or(t.LatencyMin, elapsed.Seconds()), elapsed.Seconds())
	t.LatencyMax = max(t.LatencyMax, elapsed.Seconds())
	return err
}

// readValues makes the sequence's calls to libhdf5, and puts their values into the buffer one after the other.
func (w *workload) readValues(ctx context.Context, buffer []byte, t *timings, open func() (*h5.File, error)) (err error) {
	var file *h5.File
	var dataset *h5.Dataset
	closeDataset := func() {
		if dataset != nil {
			_ = dataset.Close() // read-only
		}
		dataset = nil
	}
	closeFile := func() {
		closeDataset()
		if file != nil {
			_ = file.Close() // read-only
		}
		file = nil
	}
	defer closeFile()
	d := w.sequence.Dataset()
	for op := range plan.Ops(w.sequence) {
		switch op.Kind {
		case plan.ReopenFile:
			closeFile()
		case plan.ReopenDataset:
			closeDataset()
		}
		if op.Kind != plan.Read {
			continue
		}
		if file == nil {
			began := time.Now()
			file, err = open()
			visit(&t.open, began)
		}
		if dataset == nil && err == nil {
			began := time.Now()
			dataset, err = file.OpenDataset(cmp.Or(d.Name, "data"), h5.Cache{})
			visit(&t.lookup, began)
		}
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		p := buffer[:op.Bytes(d.Type)]
		buffer = buffer[len(p):]
		err = t.time(func() error {
			if len(op.Boxes) > 1 {
				return dataset.TransferUnion(op.Boxes, false, p, false)
			}
			return dataset.Transfer(&op.Boxes[0], p, false)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// getRaw fetches the ranges that hold the values, with up to depth requests in flight, into the buffer one after the other.
func (w *workload) getRaw(ctx context.Context, buffer []byte, t *timings, object *remote.Object, depth int) error {
	parts := make([][]byte, len(w.raw))
	for i, read := range w.raw {
		parts[i], buffer = buffer[:read.Bytes], buffer[read.Bytes:]
	}
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(depth, len(parts)) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(parts)); i = next.Add(1) - 1 {
				if err := t.time(func() error { return object.ReadAt(ctx, parts[i], w.raw[i].Offset) }); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
