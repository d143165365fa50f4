//go:build cgo

package model

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// replay applies a sequence with libhdf5, and returns what the kernel saw.
func replay(t *testing.T, backend *hdf5io.Backend, path string, s plan.Sequence) record.Traffic {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	meter, err := host.OpenMeter(false)
	must(t, err)
	defer meter.Close()

	var file storage.Writer
	begin := func(open func(string) (storage.Writer, error)) {
		file, err = open(path)
		must(t, err)
		must(t, file.Begin(s.Dataset()))
	}
	if s.Totals().Reads == 0 {
		begin(backend.Create)
	} else {
		begin(backend.Update)
	}
	buffer := make([]byte, s.Totals().LargestBytes)
	r := rand.New(rand.NewPCG(3, 4))
	for op := range plan.Ops(s) {
		data := buffer[:op.Elements()*s.Dataset().Type.Size]
		switch op.Kind {
		case plan.Read:
			must(t, file.(storage.BatchReader).ReadSlabs(op.Boxes, data))
		case plan.Write:
			for i := range data {
				data[i] = byte(r.IntN(16)) // which compresses evenly
			}
			must(t, file.WriteSlab(op.Boxes[0], data))
		case plan.Extend:
			must(t, file.(storage.Extender).Extend(op.Shape))
		case plan.Flush:
			must(t, file.(storage.Flusher).Flush())
		case plan.ReopenDataset:
			must(t, file.(storage.Reopener).Reopen())
		case plan.ReopenFile:
			must(t, file.Close())
			begin(backend.Update)
		}
	}
	must(t, file.Close())
	return meter.SinceLast()
}

// wander returns operations of every kind on boxes of any size, each near the one before so
// that caches matter.
func wander(d storage.Dataset, reads bool) []plan.Op {
	r := rand.New(rand.NewPCG(1, 2))
	var ops []plan.Op
	var row, column int64
	for range 300 {
		row = min(max(row+r.Int64N(25)-10, 0), d.Shape[0]-60)
		column = min(max(column+r.Int64N(61)-28, 0), d.Shape[1]-150)
		box := rect(row, column, 1+r.Int64N(20), 1+r.Int64N(150))
		switch dice := r.IntN(40); {
		case dice < 4:
			ops = append(ops, flush)
		case dice < 6:
			ops = append(ops, reopenDataset)
		case dice < 7:
			ops = append(ops, reopenFile)
		case dice < 9 && d.Extendable:
			ops = append(ops, extend(row+60, column+150))
		case dice < 18 && reads:
			ops = append(ops, read(box))
		case dice < 26 && reads:
			ops = append(ops, read(box, rect(row+20, column, 1, 90), rect(row+30, column+5, 30, 9)))
		default:
			ops = append(ops, write(box))
		}
	}
	return ops
}

func TestListsAgreeWithTheLibrary(t *testing.T) {
	plain := storage.Dataset{Shape: []int64{400, 600}, Type: storage.Type{Class: storage.Float, Size: 8}}
	chunked := plain
	chunked.Chunk = []int64{40, 60}
	filtered := chunked
	filtered.Filters = []storage.Filter{{ID: storage.Shuffle}}
	compressed := chunked
	compressed.Filters = gzip
	growing := chunked
	growing.Extendable = true
	for name, c := range map[string]struct {
		dataset storage.Dataset
		chunks  int64 // in the cache
		reads   bool
	}{
		"contiguous, new":      {plain, 0, false},
		"contiguous, mixed":    {plain, 0, true},
		"uncached, mixed":      {chunked, 0, true},
		"small cache, mixed":   {chunked, 3, true},
		"large cache, mixed":   {chunked, 50, true},
		"filtered, mixed":      {filtered, 4, true},
		"filtered, uncached":   {filtered, 0, true},
		"compressed, mixed":    {compressed, 50, true},
		"growing, large cache": {growing, 50, false},
		"growing, small cache": {growing, 3, false},
	} {
		t.Run(name, func(t *testing.T) {
			d := c.dataset
			library := h5.Library()
			setup := Setup{
				Dataset: d, CacheBytes: c.chunks*d.ChunkBytes() + 1, CacheSlots: 31, Preemption: library.Preemption,
				SieveBytes: library.SieveBytes, SievesChunks: library.SievesChunks, Compression: Compression{Data: 1, Fill: 1},
			}
			backend := hdf5io.New(hdf5io.Options{CacheBytes: setup.CacheBytes, CacheSlots: setup.CacheSlots})
			path := filepath.Join(t.TempDir(), "data.h5")
			if c.reads {
				filled := replay(t, backend, path, applied(t, d, ":,:", plan.Write))
				if Compresses(d) {
					setup.Compression.Data = float64(filled.WrittenBytes) / float64(d.Bytes())
				}
			}
			s := list(t, d, wander(d, c.reads)...)
			seen := replay(t, backend, path, s)
			p := predict(t, setup, s, ample)
			t.Logf("predicted %.0f read and %.0f written, and saw %+v", p.Cost[ReadBytes], p.Cost[WrittenBytes], seen)
			for term, bytes := range map[Term]int64{ReadBytes: seen.ReadBytes, WrittenBytes: seen.WrittenBytes} {
				if math.Abs(p.Cost[term]-float64(bytes)) > float64(bytes/20+64<<10) {
					t.Errorf("term %d is off by more than 5%% and 64 KiB", term)
				}
			}
		})
	}
}
