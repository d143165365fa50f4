package benchmarks

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/record"
)

func BenchmarkExplain300GB(b *testing.B) {
	dir := b.TempDir()
	// The file is sparse, with a real index of 300,000 chunks.
	execute(b, dir, "/usr/bin/python3", "-c", `import h5py
layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
layout.set_chunk((100, 50, 50))
layout.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
layout.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
with h5py.File('big.h5', 'w') as f:
    h5py.h5d.create(f.id, b'data', h5py.h5t.IEEE_F32LE, h5py.h5s.create_simple((75000, 1000, 1000)), layout)`)
	const shape = "--shape 75000,1000,1000 "
	var peak float64
	for i, flags := range []string{
		"big.h5 --read 1,:,: --read :,1,1",
		shape + "--chunk 100,50,50 --read 1,1,1",
		shape + "--read :,1,1",
		shape + "--chunk 75000,4,4 --filter gzip --write 1,:,:",
		shape + "--chunk 1,10,10 --read :,1,1 --chunk-cache 256M --chunk-slots 1000003",
	} {
		b.Logf("question %d: %s", i+1, flags)
		seconds := timeInRounds(fewPairs, func() float64 {
			e := execute(b, dir, h5gauge("explain --no-save "+flags)...)
			peak = max(peak, e.peakMiB)
			return e.elapsed.Seconds()
		})
		absolute(b, seconds[0]).hold(b, fmt.Sprintf("question-%d-s", i+1), noMoreThan(2))
	}
	atMost(b, peak, 256, "peak-MiB")
}

var seriesAndMaps = []string{"--read", ":,1,1 walk=random count=10", "--read", "1,:,: walk=random count=10"}

// A workload is a dataset to tune, with a grid of other chunks to hold the advice against.
type workload struct {
	name, dataset, current string
	reads                  []string
	firstAxis, otherAxes   []string // the grid's extents
}

var workloads = []workload{
	{
		name:      "series-and-maps",
		dataset:   "--shape 365,90,180 --filter shuffle,gzip:1",
		current:   "1,90,180",
		reads:     seriesAndMaps,
		firstAxis: []string{"1", "3", "8", "23", "92", "365"},
		otherAxes: []string{"3,6", "6,12", "12,23", "23,45", "90,180"},
	},
	{
		name:      "tiles",
		dataset:   "--shape 2048,2048 --filter gzip:1",
		current:   "1,2048",
		reads:     []string{"--read", "100,100 walk=random count=50"},
		firstAxis: []string{"8", "16", "32", "64", "128", "512"},
		otherAxes: []string{"16", "32", "64", "128", "512"},
	},
	{
		name:      "rows-and-columns",
		dataset:   "--shape 4096,2048",
		current:   "4096,8",
		reads:     []string{"--read", "1,: walk=random count=50", "--read", ":,1 walk=random count=50"},
		firstAxis: []string{"8", "32", "128", "512", "4096"},
		otherAxes: []string{"8", "32", "128", "512", "2048"},
	},
}

func (w workload) execute(b *testing.B, dir, line string) execution {
	return execute(b, dir, h5gauge(line+" --json --no-save "+w.dataset, w.reads...)...)
}

// tune returns the flags of the advice that the report gives first, and of h5py's chunk.
func (w workload) tune(b *testing.B, dir string) (advised, h5py string) {
	execute(b, dir, h5gauge("tune --out tuned.h5 --chunk "+w.current+" "+w.dataset, w.reads...)...)
	rec, err := output.Load(filepath.Join(dir, "tuned.h5"))
	must(b, err)
	advice := rec.Candidate(record.Rechunk)
	if rec.CacheLeads() {
		advice = rec.Candidate(record.NoRewrite)
	}
	if advice == nil {
		b.Fatal("tune gives no advice")
	}
	flags := func(c *record.Candidate) string {
		return fmt.Sprintf("--chunk %s --chunk-cache %d --chunk-slots %d", c.Chunk, c.CacheBytes, c.CacheSlots)
	}
	return flags(advice), flags(rec.Candidate(record.H5py))
}

// seconds writes the dataset in a layout, and returns the time of all the reads.
func (w workload) seconds(b *testing.B, dir, layout string) (total float64) {
	whole := strings.Repeat(":,", strings.Count(w.current, ",")) + ":"
	line := fmt.Sprintf("run --backend sec2 --no-verify --write %s --repeat 1 %s", whole, layout)
	phases := decode[runResult](b, w.execute(b, dir, line)).Cases[0].Phases
	for _, read := range phases[1:] {
		total += read.Seconds[0]
	}
	return total
}

// screen measures each layout of the grid once, and returns them with the fastest first.
func (w workload) screen(b *testing.B, dir string) (grid []string) {
	caches := []string{"0", "1M", "256M --chunk-slots 100003"}
	if strings.Contains(w.dataset, "filter") {
		caches = caches[1:]
	}
	seconds := map[string]float64{}
	for _, first := range w.firstAxis {
		for _, rest := range w.otherAxes {
			for _, cache := range caches {
				layout := "--chunk " + first + "," + rest + " --chunk-cache " + cache
				grid = append(grid, layout)
				seconds[layout] = w.seconds(b, dir, layout)
			}
		}
	}
	slices.SortFunc(grid, func(x, y string) int { return cmp.Compare(seconds[x], seconds[y]) })
	return grid
}

// Every layout is written whole and measured by `run`, with its best of three caches. The
// best few, the advice and h5py's chunk are then measured again, in turn.
func BenchmarkTuneAgainstAGrid(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			dir := b.TempDir()
			advised, h5py := w.tune(b, dir)
			finalists := append([]string{advised, h5py}, w.screen(b, dir)[:4]...)
			var timers []func() float64
			for _, layout := range finalists {
				timers = append(timers, func() float64 { return w.seconds(b, dir, layout) })
			}
			times := timeInRounds(fewPairs, timers...)
			for i, layout := range finalists {
				b.Logf("%.1f ms: %s", 1000*record.Median(times[i]), layout)
			}
			best := slices.MinFunc(times[2:], func(x, y series) int { return cmp.Compare(record.Median(x), record.Median(y)) })
			relative(b, times[0], best).hold(b, "times-the-best", noMoreThan(1.15))
			relative(b, times[0], times[1]).hold(b, "times-h5py", noMoreThan(1))
		})
	}
}

// watchScratch returns a function that gives the most that a folder has held.
func watchScratch(b *testing.B, dir string) (peakMiB func() float64) {
	var peak atomic.Int64
	go func() {
		for b.Context().Err() == nil {
			var bytes int64
			_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
				if err == nil {
					bytes += info.Size()
				}
				return nil // files come and go
			})
			peak.Store(max(peak.Load(), bytes))
			time.Sleep(100 * time.Millisecond)
		}
	}()
	return func() float64 { return float64(peak.Load()) / (1 << 20) }
}

func BenchmarkTune38GB(b *testing.B) {
	dir := b.TempDir()
	scratch := watchScratch(b, dir)
	const tune = "tune --no-save --shape 98128,277,349 --chunk 1,277,349 --filter shuffle,gzip:1"
	e := execute(b, dir, h5gauge(tune, seriesAndMaps...)...)
	atMost(b, e.elapsed.Seconds(), 30, "s")
	atMost(b, e.peakMiB, 1024, "peak-MiB")
	atMost(b, scratch(), 1024, "scratch-MiB")
}
