package benchmarks

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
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

func newRewriting(b *testing.B, shape, chunk string, filtered bool) rewriting {
	r := rewriting{b, b.TempDir(), "in.h5"}
	execute(b, r.dir, rechunkScript(fmt.Sprint("make ", r.in, " ", shape, " ", chunk, " ", filtered))...)
	return r
}

// A rewritten is the fastest of some runs of a command that writes the file "out", from a warm input.
type rewritten struct {
	execution
	seconds, bytes float64
}

// once runs a command that writes the file "out", and removes that.
func (r rewriting) once(command ...string) rewritten {
	out := filepath.Join(r.dir, "out")
	execute(r.B, r.dir, "sync")
	e := execute(r.B, r.dir, command...)
	info, err := os.Stat(out)
	must(r.B, err)
	must(r.B, os.Remove(out))
	return rewritten{e, e.elapsed.Seconds(), float64(info.Size())}
}

func (r rewriting) best(runs int, command ...string) rewritten {
	best := rewritten{seconds: math.Inf(1)}
	for range runs {
		if run := r.once(command...); run.seconds < best.seconds {
			best = run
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

const (
	mapsShape   = "2000,180,360" // 494 MiB
	mapsChunk   = "1,180,360"
	seriesChunk = "250,12,12"
)

// otherBytes is about the size of the other kinds of data, on which the peers then take half as long.
const otherBytes = 256 << 20

// geoidFile has the heights of the EGM96 geoid, and comes with Debian's proj-data. REAL_DATA may give the absolute path
// of an HDF5 file in its place.
const geoidFile = "/usr/share/proj/egm96_15.gtx"

func BenchmarkRechunkAgainstPeers(b *testing.B) {
	for _, c := range []struct{ kind, shape string }{
		{"noisy", mapsShape}, {"smooth", "1000,180,360"}, {"counts", mapsShape},
	} {
		b.Run(c.kind, func(b *testing.B) {
			r := rewriting{b, b.TempDir(), "in.nc"}
			execute(b, r.dir, rechunkScript(fmt.Sprint("make in.nc ", c.shape, " ", mapsChunk, " true ", c.kind))...)
			r.holdTargets(seriesChunk)
		})
	}
	b.Run("real", func(b *testing.B) {
		source := cmp.Or(os.Getenv("REAL_DATA"), geoidFile)
		r := rewriting{b, b.TempDir(), "in.nc"}
		made := execute(b, r.dir, append(rechunkScript("real in.nc"), source, fmt.Sprint(otherBytes))...)
		chunk := strings.TrimSpace(string(made.output))
		b.Logf("the values of %s, to chunk %s", source, chunk)
		r.holdTargets(chunk)
	})
}

// peers runs each peer once, and the fastest again. It returns the least time and the least size of all. The peers get
// buffers and caches that hold a slab of whole new chunks. They do not sync, and rechunk does.
func (r rewriting) peers(chunk string) (seconds, bytes float64) {
	ncks := "ncks -h --no_tmp_fl --cnk_csh 536870912 --cnk_plc all"
	for a, extent := range strings.Split(chunk, ",") {
		ncks += fmt.Sprintf(" --cnk_dmn axis%d,%s", a, extent)
	}
	var fastest []string
	seconds, bytes = math.Inf(1), math.Inf(1)
	for _, peer := range [][]string{
		strings.Fields("env H5TOOLS_BUFSIZE=128 h5repack -l /d:CHUNK=" + strings.ReplaceAll(chunk, ",", "x") + " in.nc out"),
		strings.Fields("nccopy -m 256M -h 512M -e 100003 -c d:" + chunk + " in.nc out"),
		strings.Fields(ncks + " in.nc out"),
		rechunkScript("loop in.nc out " + chunk),
	} {
		theirs := r.best(1, peer...)
		bytes = min(bytes, theirs.bytes)
		if theirs.seconds < seconds {
			fastest, seconds = peer, theirs.seconds
		}
	}
	return min(seconds, r.best(1, fastest...).seconds), bytes
}

// holdTargets holds the rewrite of in.nc to its targets. It races the codecs alone, on one thread and on two. The peers
// are too slow to run in each round, so their best time is set against our times on two threads.
func (r rewriting) holdTargets(chunk string) {
	b := r.B
	peerSeconds, peerBytes := r.peers(chunk)
	done := decode[rewrite.Result](b, execute(b, r.dir, h5gauge("rechunk in.nc new.nc --json --chunk "+chunk)...))
	atMost(b, ratio(b, float64(done.OutBytes), peerBytes), 1.02, "size/theirs")
	codecs := newCodecWork(b, filepath.Join(r.dir, "in.nc"), filepath.Join(r.dir, "new.nc"))

	var verified, unverified []float64
	for threads := 1; threads <= 2; threads++ {
		verified, unverified = nil, nil
		line := fmt.Sprint("rechunk in.nc out --chunk ", chunk, " --threads ", threads)
		ours := func() []float64 {
			with := r.once(h5gauge(line)...).seconds
			without := r.once(h5gauge(line, "--no-verify")...).seconds
			verified, unverified = append(verified, with), append(unverified, without)
			return []float64{with, without}
		}
		figures := []string{fmt.Sprint("verified-", threads, "-s"), fmt.Sprint("unverified-", threads, "-s")}
		floor := func() []float64 { return codecs.seconds(threads) }
		c := race{figures, floor, []entrant{{"rechunk-", ours}}}.runRounds(b, pairsOr(record.MinRepeats))
		for _, figure := range figures {
			c.hold(b, "rechunk-", figure, 0, 1.25)
		}
	}
	b.Logf("with %s", strings.Join(done.Datasets[0].Encoders, " and "))
	holdSpeedup(b, peerSeconds, verified, 6, "x-fastest")
	holdSpeedup(b, peerSeconds, unverified, 8, "x-fastest-unverified")

	estimate := decode[rewrite.Result](b, execute(b, r.dir, h5gauge("rechunk in.nc x --dry-run --json --threads 2 --chunk "+chunk)...))
	within(b, estimate.Seconds, record.Estimated(verified).Median, timeTolerance, "estimate/real")
}

// holdSpeedup reports a peer's time over ours, and fails if the 95% interval of that lies wholly below the target.
func holdSpeedup(b *testing.B, peerSeconds float64, ours []float64, target float64, unit string) {
	b.Helper()
	var speedups []float64
	for _, seconds := range ours {
		speedups = append(speedups, ratio(b, peerSeconds, seconds))
	}
	speedup := record.Estimated(speedups)
	if speedup.Low == nil {
		b.Errorf("%s has no interval; PAIRS must be at least %d", unit, record.MinRepeats)
		return
	}
	b.ReportMetric(speedup.Median, unit)
	b.Logf("%s: %.2f (%.2f to %.2f), in %.2f s", unit, speedup.Median, *speedup.Low, *speedup.High, peerSeconds/speedup.Median)
	if *speedup.High < target {
		b.Errorf("%s misses its target, %.0f", unit, target)
	}
}

func BenchmarkRechunkUnfiltered(b *testing.B) {
	r := newRewriting(b, mapsShape, mapsChunk, false)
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
	r := newRewriting(b, mapsShape, mapsChunk, true)
	one, two := r.ours("--no-verify --chunk 2000,4,4"), r.ours(limit)
	r.requirePasses(one, 1)
	r.requirePasses(two, 2)
	atMost(b, two.peakMiB, 49+100, "peak-MiB")
	atMost(b, ratio(b, two.seconds, one.seconds), 2.5, "time/one-pass")

	small := newRewriting(b, "2000,18,360", "1,18,360", true)
	tenth := small.ours("--no-verify --max-memory 5M --chunk 2000,4,4")
	small.requirePasses(tenth, 2)
	atMost(b, ratio(b, two.seconds, tenth.seconds), 12, "time/tenth")
}

// The worst public case has 1,093,742 columns, and here 2,000.
func BenchmarkRechunkColumns(b *testing.B) {
	r := newRewriting(b, "67186,2000", "2000,1", true)
	ours := r.ours("--no-verify --max-memory 51M --chunk 67186,10")
	execute(b, r.dir, h5gauge("rechunk in.h5 new.h5 --chunk 67186,10")...)
	codecs := newCodecWork(b, filepath.Join(r.dir, "in.h5"), filepath.Join(r.dir, "new.h5"))
	floor := math.Inf(1)
	for range 3 {
		floor = min(floor, codecs.seconds(runtime.NumCPU())[1])
	}
	atMost(b, ours.peakMiB, 51+100, "peak-MiB")
	b.ReportMetric(ratio(b, ours.seconds, floor), "time/floor")
}

func BenchmarkRechunkAMillionChunks(b *testing.B) {
	const flags = "--max-memory 16M --chunk 10000,6"
	tenth := newRewriting(b, "100000,6", "1,6", false).ours(flags)
	r := newRewriting(b, "1000000,6", "1,6", false)
	whole := r.ours(flags)
	finer := r.ours("--max-memory 16M --chunk 2,3")
	atMost(b, max(whole.peakMiB, finer.peakMiB), 16+100, "peak-MiB")
	atMost(b, ratio(b, whole.seconds, tenth.seconds), 12, "time/tenth")
}
