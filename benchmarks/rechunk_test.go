package benchmarks

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/storage"
)

func rechunkScript(line string) []string {
	script, _ := filepath.Abs("testdata/rechunk.py")
	return append([]string{"/usr/bin/python3", script}, strings.Fields(line)...)
}

// A rewriting is a folder with one input.
type rewriting struct {
	*testing.B
	dir, in string
}

func newRewriting(b *testing.B, in, shape, chunk string, filtered bool) rewriting {
	r := rewriting{b, b.TempDir(), in}
	execute(b, r.dir, rechunkScript(fmt.Sprint("make ", in, " ", shape, " ", chunk, " ", filtered))...)
	return r
}

// A rewritten is the fastest of some runs of a command that writes the file "out", from a warm input.
type rewritten struct {
	execution
	seconds, bytes float64
}

func (r rewriting) best(runs int, command ...string) rewritten {
	best := rewritten{seconds: math.Inf(1)}
	out := filepath.Join(r.dir, "out")
	for range runs {
		execute(r.B, r.dir, "sync")
		e := execute(r.B, r.dir, command...)
		info, err := os.Stat(out)
		must(r.B, err)
		must(r.B, os.Remove(out))
		if e.elapsed.Seconds() < best.seconds {
			best = rewritten{e, e.elapsed.Seconds(), float64(info.Size())}
		}
	}
	r.Logf("%.2f s, %.0f MiB of memory, a file of %.0f MiB: %s",
		best.seconds, best.peakMiB, best.bytes/(1<<20), strings.TrimPrefix(strings.Join(command, " "), program("")))
	return best
}

func (r rewriting) ours(flags string) rewritten {
	return r.best(3, h5gauge("rechunk --json "+r.in+" out "+flags)...)
}

func (r rewriting) requirePasses(done rewritten, passes int) {
	if got := decode[rewrite.Result](r.B, done.execution).Datasets[0].Passes; got != passes {
		r.Fatalf("it took %d passes, and not %d", got, passes)
	}
}

// storedChunks returns every chunk of /d as it is stored.
func storedChunks(b *testing.B, path string) (chunks [][]byte, filters []storage.Filter, chunkBytes int64) {
	file, err := input.Open(path)
	must(b, err)
	dataset, err := file.OpenDataset("d", h5.Cache{})
	must(b, err)
	about, err := dataset.Describe()
	must(b, err)
	about.Stored, err = dataset.CountStored(&about)
	must(b, err)
	filters, err = dataset.Pipeline()
	must(b, err)
	must(b, dataset.StoredChunks(&about, func(chunk h5.Chunk) bool {
		stored, _, err := dataset.ReadChunk(chunk.Origin, func(n int64) []byte { return make([]byte, n) })
		must(b, err)
		chunks = append(chunks, stored)
		return true
	}))
	must(b, dataset.Close())
	must(b, file.Close())
	return chunks, filters, about.ChunkBytes()
}

// onAllCores returns the least time, of three, in which every chunk is copied to a coder and given to work.
func onAllCores(chunks [][]byte, work func(coder *codec.Coder, i int, chunk []byte)) float64 {
	least := math.Inf(1)
	for range 3 {
		var cores sync.WaitGroup
		began := time.Now()
		for core := range runtime.NumCPU() {
			cores.Go(func() {
				var coder codec.Coder
				defer coder.Close()
				for i := core; i < len(chunks); i += runtime.NumCPU() {
					work(&coder, i, append(coder.Buffer(int64(len(chunks[i])))[:0], chunks[i]...))
				}
			})
		}
		cores.Wait()
		least = min(least, time.Since(began).Seconds())
	}
	return least
}

// codecSeconds is the floor of a rewrite: decoding the one file's chunks and encoding the other's, in memory.
func codecSeconds(b *testing.B, in, out string) float64 {
	chunks, filters, size := storedChunks(b, in)
	decoding := onAllCores(chunks, func(coder *codec.Coder, _ int, chunk []byte) {
		if _, err := coder.Decode(chunk, 0, filters, size); err != nil {
			b.Error(err)
		}
	})
	chunks, filters, size = storedChunks(b, out)
	var coder codec.Coder
	defer coder.Close()
	for i, stored := range chunks {
		plain, err := coder.Decode(append(coder.Buffer(int64(len(stored)))[:0], stored...), 0, filters, size)
		must(b, err)
		chunks[i] = append([]byte(nil), plain...)
	}
	return decoding + onAllCores(chunks, func(coder *codec.Coder, _ int, chunk []byte) { coder.Encode(chunk, filters) })
}

const (
	mapsShape   = "2000,180,360" // 494 MiB
	mapsChunk   = "1,180,360"
	seriesChunk = "250,12,12"
)

// The peers get buffers and caches that hold a slab of whole new chunks. They do not sync, and rechunk does.
func BenchmarkRechunkAgainstPeers(b *testing.B) {
	r := newRewriting(b, "in.nc", mapsShape, mapsChunk, true)
	ours := r.ours("--no-verify --chunk " + seriesChunk)
	verified := r.ours("--chunk " + seriesChunk)
	h5repack := r.best(1, strings.Fields("env H5TOOLS_BUFSIZE=128 h5repack -l /d:CHUNK=250x12x12 in.nc out")...)
	fastest, smallest := math.Inf(1), h5repack.bytes
	for _, peer := range [][]string{
		strings.Fields("nccopy -m 256M -h 512M -e 100003 -c d:" + seriesChunk + " in.nc out"),
		strings.Fields("ncks -h --no_tmp_fl --cnk_csh 536870912 --cnk_plc all --cnk_dmn axis0,250 --cnk_dmn axis1,12 --cnk_dmn axis2,12 in.nc out"),
		rechunkScript("loop in.nc out " + seriesChunk),
	} {
		theirs := r.best(1, peer...)
		fastest, smallest = min(fastest, theirs.seconds), min(smallest, theirs.bytes)
	}
	execute(b, r.dir, h5gauge("rechunk in.nc new.nc --chunk "+seriesChunk)...)
	floor := codecSeconds(b, filepath.Join(r.dir, "in.nc"), filepath.Join(r.dir, "new.nc"))
	estimate := decode[rewrite.Result](b, execute(b, r.dir, h5gauge("rechunk in.nc x --dry-run --json --chunk "+seriesChunk)...))

	atLeast(b, ratio(b, h5repack.seconds, ours.seconds), 5, "x-h5repack")
	atLeast(b, ratio(b, fastest, ours.seconds), 3, "x-fastest-other")
	atMost(b, ratio(b, ours.bytes, smallest), 1.02, "size/theirs")
	atMost(b, ratio(b, ours.seconds, floor), 1.25, "time/floor")
	atMost(b, ratio(b, verified.seconds, ours.seconds), 1.5, "verified/not")
	within(b, estimate.Seconds, verified.seconds, timeTolerance, "estimate/real")
}

func BenchmarkRechunkUnfiltered(b *testing.B) {
	r := newRewriting(b, "in.h5", mapsShape, mapsChunk, false)
	var ratios, copies, rewrites []float64
	for range pairs {
		copied := r.best(1, "sh", "-c", "cp --reflink=never in.h5 out && sync out")
		ours := r.best(1, h5gauge("rechunk in.h5 out --no-verify --chunk "+seriesChunk)...)
		ratios = append(ratios, ratio(b, copied.seconds, ours.seconds))
		copies, rewrites = append(copies, copied.seconds), append(rewrites, ours.seconds)
	}
	atLeast(b, record.Estimated(ratios).Median, 0.6, "rate/cp")
	b.ReportMetric(ratio(b, slices.Min(copies), slices.Min(rewrites)), "best/best")
}

// Whole maps become whole series, so that one pass must hold all of the data.
func BenchmarkRechunkInLittleMemory(b *testing.B) {
	const limit = "--no-verify --max-memory 49M --chunk 2000,4,4"
	r := newRewriting(b, "in.h5", mapsShape, mapsChunk, true)
	one, two := r.ours("--no-verify --chunk 2000,4,4"), r.ours(limit)
	r.requirePasses(one, 1)
	r.requirePasses(two, 2)
	atMost(b, two.peakMiB, 49+100, "peak-MiB")
	atMost(b, ratio(b, two.seconds, one.seconds), 2.5, "time/one-pass")

	small := newRewriting(b, "in.h5", "2000,18,360", "1,18,360", true)
	tenth := small.ours("--no-verify --max-memory 5M --chunk 2000,4,4")
	small.requirePasses(tenth, 2)
	atMost(b, ratio(b, two.seconds, tenth.seconds), 12, "time/tenth")
}

// The worst public case has 1,093,742 columns, and here 2,000.
func BenchmarkRechunkColumns(b *testing.B) {
	r := newRewriting(b, "in.h5", "67186,2000", "2000,1", true)
	ours := r.ours("--no-verify --max-memory 51M --chunk 67186,10")
	execute(b, r.dir, h5gauge("rechunk in.h5 new.h5 --chunk 67186,10")...)
	floor := codecSeconds(b, filepath.Join(r.dir, "in.h5"), filepath.Join(r.dir, "new.h5"))
	atMost(b, ours.peakMiB, 51+100, "peak-MiB")
	b.ReportMetric(ratio(b, ours.seconds, floor), "time/floor")
}

func BenchmarkRechunkAMillionChunks(b *testing.B) {
	const flags = "--max-memory 16M --chunk 10000,6"
	tenth := newRewriting(b, "in.h5", "100000,6", "1,6", false).ours(flags)
	r := newRewriting(b, "in.h5", "1000000,6", "1,6", false)
	whole := r.ours(flags)
	finer := r.ours("--max-memory 16M --chunk 2,3")
	atMost(b, max(whole.peakMiB, finer.peakMiB), 16+100, "peak-MiB")
	atMost(b, ratio(b, whole.seconds, tenth.seconds), 12, "time/tenth")
}
