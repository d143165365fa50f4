package trace

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/native/preload"
	"github.com/h5gauge/h5gauge/internal/record"
)

const hyperslabProgram = `
import h5py, numpy as np
with h5py.File('in.h5', 'w') as f:
    d = f.create_dataset('d', (60,), 'u1').id
    for start, count, stride, block in (2, 1, 1, 7), (10, 3, 4, 4), (30, 3, 5, 2):
        space = d.get_space()
        space.select_hyperslab((start,), (count,), (stride,), (block,))
        values = np.zeros(count * block, 'u1')
        d.read(h5py.h5s.create_simple(values.shape), space, values)`

func TestTheWatcher(t *testing.T) {
	library, err := preload.Build(t.TempDir())
	must(t, err)
	t.Chdir(t.TempDir())
	t.Run("logs hyperslabs as they were selected", func(t *testing.T) { testHyperslabs(t, library) })
	t.Run("does not swap a file that is open for writing", func(t *testing.T) { testOpenForWriting(t, library) })
}

// watched runs Python with the watching library, and returns the trace and what the program printed.
func watched(t *testing.T, library, script string, swaps ...record.Swap) (*record.Trace, string) {
	t.Helper()
	logs := &logFolder{path: t.TempDir(), totalBytes: maxLogBytes}
	swapWords, err := swapSettings(swaps)
	must(t, err)
	began := time.Now()
	watch := Watch{CacheBytes: -1, CacheSlots: -1}
	program := exec.Command("/usr/bin/python3", "-c", script)
	program.Env = append(os.Environ(), preloadVariable(library), watch.settingsVariable(began, logs, swapWords))
	output, err := program.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	trace := &record.Trace{Seconds: time.Since(began).Seconds(), Swaps: swaps}
	summarise(&record.Record{Section: trace}, logs)
	return trace, string(output)
}

// A descriptor that is open for writing does not change the file's times, so only that descriptor can end the swap.
func testOpenForWriting(t *testing.T, library string) {
	watched(t, library, `
import h5py
for name, value in ('old.h5', 1), ('new.h5', 2):
    with h5py.File(name, 'w') as f: f['d'] = [value]`)
	swap, err := ParseSwap("old.h5=new.h5")
	must(t, err)
	trace, printed := watched(t, library, `
import h5py
with h5py.File('old.h5') as f: print(f['d'][0], end=' ')
with h5py.File('other.h5', 'w'), open('old.h5', 'r+b'):
    with h5py.File('old.h5') as f: print(f['d'][0])`, swap)
	expect(t, "2 1", printed)
	expect(t, "1 0 1", trace.Swaps[0].Opens, trace.Swaps[0].Writable, trace.Swaps[0].Outdated)
}

func testHyperslabs(t *testing.T, library string) {
	trace, _ := watched(t, library, hyperslabProgram)
	d := &trace.Datasets[0]
	calls, err := Calls(d, &d.Sequences[0])
	must(t, err)
	var boxes []any
	for _, call := range calls {
		box := call.Boxes[0]
		boxes = append(boxes, []int64{box.Start[0], box.Count[0], box.Stride[0], box.Block[0]})
	}
	expect(t, "[2 7 1 1] [10 12 1 1] [30 3 5 2]", boxes...) // blocks that touch become one run
	expect(t, "/d 3 25", d.Name, d.Reads, d.BytesRead)
}
