package rerun

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// A fakeBench runs a program that reads a window of a raster in whole chunks, on a clock of its own.
type fakeBench struct {
	dataset storage.Dataset
	window  storage.Selection
	seconds func(chunk []int64, cache Cache) float64 // if nil, by the chunks that are read
	prints  func(chunk []int64, run int) string
	room    int // for so many copies

	copies     map[*Copy][]int64
	mostCopies int
	runs       []string
	elapsed    float64
}

func newFakeBench() *fakeBench {
	return &fakeBench{
		dataset: storage.Dataset{
			Shape: []int64{8000, 21600}, Type: storage.Type{Class: storage.Float, Size: 4}, Chunk: []int64{100, 21600},
			Filters: storage.Pipeline{{ID: storage.Gzip, Params: []uint32{1}}},
		},
		window: storage.Box([]int64{2000, 9000}, []int64{4000, 1000}),
		prints: func([]int64, int) string { return "42" },
		room:   2,
		copies: map[*Copy][]int64{},
	}
}

func (b *fakeBench) Write(_ context.Context, layouts []storage.Layout) (*Copy, error) {
	if len(b.copies) == b.room {
		return nil, ErrNoRoom
	}
	files := &Copy{OldBytes: 100, NewBytes: 100, Seconds: 1}
	b.copies[files] = layouts[0].Chunk
	b.mostCopies = max(b.mostCopies, len(b.copies))
	b.elapsed++
	return files, nil
}

func (b *fakeBench) Remove(files *Copy) { delete(b.copies, files) }

func (b *fakeBench) Elapsed() float64 { return b.elapsed }

func (b *fakeBench) trace(chunk []int64, cache Cache) *record.Trace {
	d := record.TracedDataset{File: "f", Name: "d", Shape: b.dataset.Shape, Type: b.dataset.Type.String()}
	d.Chunk = chunk
	var script strings.Builder
	for y := b.window.Start[0] / chunk[0] * chunk[0]; y < b.window.End(0); y += chunk[0] {
		for x := b.window.Start[1] / chunk[1] * chunk[1]; x < b.window.End(1); x += chunk[1] {
			rows, columns := min(chunk[0], d.Shape[0]-y), min(chunk[1], d.Shape[1]-x)
			fmt.Fprintf(&script, "read 0 0 %d,%d %d,%d\n", y, x, rows, columns)
			d.Reads++
			d.BytesRead += 4 * rows * columns
		}
	}
	d.Sequences = []record.Sequence{{Script: []string{script.String()}}}
	t := &record.Trace{Datasets: []record.TracedDataset{d}, Files: make([]record.TracedFile, 1)}
	t.Seconds = 0.05 + float64(d.BytesRead)/(200*units.MiB) + float64(d.Reads)*200e-6
	if b.seconds != nil {
		t.Seconds = b.seconds(chunk, cache)
	}
	return t
}

func (b *fakeBench) Run(_ context.Context, files *Copy, cache Cache, _ float64) (Outcome, error) {
	chunk := b.dataset.Chunk
	if files != nil {
		chunk = b.copies[files]
	}
	t := b.trace(chunk, cache)
	b.elapsed += t.Seconds
	b.runs = append(b.runs, fmt.Sprint(chunk, cache))
	return Outcome{Trace: t, Output: textOutput(b.prints(chunk, len(b.runs)))}, nil
}

// contest runs the contest, and checks what must hold for any.
func (b *fakeBench) contest(t *testing.T, budget float64, change func(*Request)) Result {
	t.Helper()
	r := Request{Trace: b.trace(b.dataset.Chunk, Cache{}), Growth: 0.5, Schedule: Schedule{budget, mostRuns}}
	r.Targets = []Target{{Dataset: b.dataset, Uses: []record.Use{{Path: "f", Name: "d"}}, Filters: b.dataset.Filters}}
	change(&r)
	result, err := Run(t.Context(), b, r)
	if err != nil || b.elapsed > budget || len(b.runs) > mostRuns || b.runs[len(b.runs)-1] != b.runs[0] ||
		len(b.copies) > 1 || result.Winner != nil && b.copies[result.Winner] == nil {
		t.Fatalf("after %g s, with the copies %v: %v, %q", b.elapsed, b.copies, err, b.runs)
	}
	return result
}

func follows(r *Request) { r.Targets[0].Follows = true }

func proposes(chunks ...[]int64) func(*Request) {
	return func(r *Request) {
		for _, chunk := range chunks {
			r.Targets[0].Proposals = append(r.Targets[0].Proposals, storage.Layout{Chunk: chunk, Filters: r.Targets[0].Filters})
		}
	}
}

func TestAFollowerGetsNearlyTheBestChunk(t *testing.T) {
	for _, window := range [][4]int64{{2000, 9000, 4000, 1000}, {0, 777, 8000, 3}, {500, 500, 300, 300}, {3000, 100, 700, 9000}} {
		// The first trace need not show that the program follows the chunks, if the trials propose another.
		for _, start := range []func(*Request){follows, proposes([]int64{200, 10800})} {
			b := newFakeBench()
			b.window = storage.Box(window[:2], window[2:])
			chosen := b.copies[b.contest(t, 600, start).Winner]
			best := b.trace(chosen, Cache{}).Seconds
			for rows := int64(32); rows < 8000; rows *= 2 {
				for columns := int64(32); columns < 21600; columns *= 2 {
					best = min(best, b.trace([]int64{rows, columns}, Cache{}).Seconds)
				}
			}
			if got := b.trace(chosen, Cache{}).Seconds; got > 1.15*best {
				t.Errorf("for %v, chunk %v takes %g s and the best %g s: %q", window, chosen, got, best, slices.Compact(b.runs))
			}
		}
	}
}

func TestTheKindestOfEqualLayoutsWins(t *testing.T) {
	for narrowSeconds, want := range map[float64]int64{1.0: 256, 0.9: 1} {
		b := newFakeBench()
		b.window = storage.Box([]int64{0, 0}, []int64{1, 1})
		b.seconds = func(chunk []int64, _ Cache) float64 {
			return map[int64]float64{21600: 5, 1: narrowSeconds, 256: 1.03}[chunk[1]]
		}
		result := b.contest(t, 600, func(r *Request) {
			proposes([]int64{8000, 1}, []int64{256, 256})(r)
			r.Targets[0].Uses = nil // so that its reads do not seem to change
		})
		if chosen := b.copies[result.Winner]; chosen[1] != want {
			t.Errorf("at %g s for the narrow chunk, %v wins", narrowSeconds, chosen)
		}
	}
}

func TestAdviceNeedsAClearGain(t *testing.T) {
	for seconds, want := range map[float64]string{1: record.NoRewrite, 1.96: record.RunnerUp, 3: record.RunnerUp} {
		b := newFakeBench()
		b.seconds = func(_ []int64, cache Cache) float64 {
			if cache.Slots > 0 {
				return seconds
			}
			return 2
		}
		result := b.contest(t, 600, func(r *Request) { r.Cache = Cache{1 << 26, 1009} })
		if cached := result.Reruns[1]; cached.Role != want || cached.Gain(&result.Reruns[0]).Median != 2/seconds {
			t.Errorf("at %g s: %+v", seconds, cached)
		}
	}
}

func TestLimitsEndTheSearch(t *testing.T) {
	b := newFakeBench()
	least := LeastTime(b.trace(b.dataset.Chunk, Cache{}).Seconds, 20*units.MiB).Seconds()
	result := b.contest(t, least, follows)
	if won := result.Reruns[1]; won.Role != record.Rechunk || won.HasInterval() || !strings.Contains(result.Notes[0], "--budget") {
		t.Errorf("the least budget gives %+v", result)
	}
	b = newFakeBench()
	b.room = 1
	if result := b.contest(t, 600, follows); result.Winner == nil || !strings.Contains(result.Notes[0], "--max-scratch") {
		t.Errorf("room for one copy gives %+v", result)
	}
	b = newFakeBench()
	if result := b.contest(t, 600, func(r *Request) { follows(r); r.Growth = -0.1 }); result.Winner != nil || len(b.runs) != 2 {
		t.Errorf("files that grow too much give %+v", result)
	}
}

func TestAChangeInTheOutputIsConfirmedFirst(t *testing.T) {
	for name, c := range map[string]struct {
		prints  func(rechunked bool, run int) string
		changed bool
	}{
		"always":           {func(rechunked bool, _ int) string { return fmt.Sprint(rechunked) }, true},
		"in the final":     {func(rechunked bool, run int) string { return fmt.Sprint(rechunked && run > 18) }, true},
		"a chance to pass": {func(_ bool, run int) string { return fmt.Sprint(run / 3) }, false},
	} {
		b := newFakeBench()
		b.prints = func(chunk []int64, run int) string { return c.prints(chunk[1] < 21600, run) }
		result := b.contest(t, 600, follows)
		if (result.Failure != "") != c.changed || (result.Winner == nil) != c.changed || !result.Decided {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

func TestOnlyAProgramThatLeavesItsInputAloneIsRepeated(t *testing.T) {
	for _, c := range []struct {
		file    record.TracedFile
		dataset record.TracedDataset
		refused bool
	}{
		{record.TracedFile{OnDisk: true}, record.TracedDataset{Reads: 1}, false},
		{record.TracedFile{OnDisk: true, Writable: true, Created: true}, record.TracedDataset{Reads: 1, Created: true}, false},
		{record.TracedFile{OnDisk: true, Writable: true}, record.TracedDataset{Writes: 1, Created: true}, true},
		{record.TracedFile{OnDisk: true, Writable: true, Created: true}, record.TracedDataset{Reads: 1}, true},
		{record.TracedFile{OnDisk: true, Changed: true}, record.TracedDataset{Reads: 1}, true},
	} {
		err := CheckRepeatable(&record.Trace{Files: []record.TracedFile{c.file}, Datasets: []record.TracedDataset{c.dataset}})
		if (err != nil) != c.refused {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
