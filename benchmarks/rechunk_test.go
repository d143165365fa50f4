package benchmarks

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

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

// A rewritten is one run of a command that writes the file "out", from a warm input.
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

// A repeatedRewrite is a command that runs in each round.
type repeatedRewrite struct {
	rewriting
	command []string
	last    rewritten
	peakMiB float64 // of all its runs
}

func (r rewriting) repeated(command ...string) *repeatedRewrite {
	return &repeatedRewrite{rewriting: r, command: command}
}

func (r rewriting) ours(flags string) *repeatedRewrite {
	return r.repeated(h5gauge("rechunk --json " + r.in + " out " + flags)...)
}

// seconds runs the command once more.
func (r *repeatedRewrite) seconds() float64 {
	r.last = r.once(r.command...)
	r.peakMiB = max(r.peakMiB, r.last.peakMiB)
	return r.last.seconds
}

func (r *repeatedRewrite) requirePasses(passes int) {
	if got := decode[rewrite.Result](r.B, r.last.execution).Datasets[0].Passes; got != passes {
		r.Fatalf("it took %d passes, and not %d", got, passes)
	}
}

// fastest runs each peer once. It returns the command of the fastest, and the least size of all their files.
func (r rewriting) fastest(peers ...[]string) (command []string, bytes float64) {
	seconds := math.Inf(1)
	bytes = math.Inf(1)
	for _, peer := range peers {
		run := r.once(peer...)
		r.Logf("%.2f s, %.0f MiB of memory, a file of %.0f MiB: %s", run.seconds, run.peakMiB, run.bytes/(1<<20), strings.Join(peer, " "))
		bytes = min(bytes, run.bytes)
		if run.seconds < seconds {
			command, seconds = peer, run.seconds
		}
	}
	return command, bytes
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

// peers returns the commands of the other tools. They get buffers and caches that hold a slab of whole new chunks.
// They do not sync, and rechunk does.
func peers(chunk string) [][]string {
	ncks := "ncks -h --no_tmp_fl --cnk_csh 536870912 --cnk_plc all"
	for a, extent := range strings.Split(chunk, ",") {
		ncks += fmt.Sprintf(" --cnk_dmn axis%d,%s", a, extent)
	}
	return [][]string{
		strings.Fields("env H5TOOLS_BUFSIZE=128 h5repack -l /d:CHUNK=" + strings.ReplaceAll(chunk, ",", "x") + " in.nc out"),
		strings.Fields("nccopy -m 256M -h 512M -e 100003 -c d:" + chunk + " in.nc out"),
		strings.Fields(ncks + " in.nc out"),
		rechunkScript("loop in.nc out " + chunk),
	}
}

// holdTargets holds the rewrite of in.nc against the codecs alone, on one thread and on two. The rounds on two threads
// also have the fastest peer, and the estimate of --dry-run.
func (r rewriting) holdTargets(chunk string) {
	b := r.B
	peer, peerBytes := r.fastest(peers(chunk)...)
	done := decode[rewrite.Result](b, execute(b, r.dir, h5gauge("rechunk in.nc new.nc --json --chunk "+chunk)...))
	b.Logf("with %s", strings.Join(done.Datasets[0].Encoders, " and "))
	atMost(b, ratio(b, float64(done.OutBytes), peerBytes), 1.02, "size/theirs")
	codecs := newCodecWork(b, filepath.Join(r.dir, "in.nc"), filepath.Join(r.dir, "new.nc"))

	againstCodecs := func(threads int, others ...tool) [][]series {
		line := fmt.Sprint("rechunk in.nc out --chunk ", chunk, " --threads ", threads)
		ours := func() []float64 {
			return []float64{r.once(h5gauge(line)...).seconds, r.once(h5gauge(line, "--no-verify")...).seconds}
		}
		floor := func() []float64 { return codecs.seconds(threads) }
		seconds := inRounds(fewPairs, append([]tool{ours, floor}, others...)...)
		for i, kind := range []string{"verified", "unverified"} {
			name := fmt.Sprintf("%s-%d-threads/codecs", kind, threads)
			relative(b, seconds[0][i], seconds[1][i]).hold(b, name, noMoreThan(1.25))
		}
		return seconds
	}
	theirs := func() []float64 { return []float64{r.once(peer...).seconds} }
	estimate := func() []float64 {
		e := execute(b, r.dir, h5gauge("rechunk in.nc x --dry-run --json --threads 2 --chunk "+chunk)...)
		return []float64{decode[rewrite.Result](b, e).Seconds}
	}
	againstCodecs(1)
	seconds := againstCodecs(2, theirs, estimate)
	verified, unverified := seconds[0][0], seconds[0][1]
	relative(b, seconds[2][0], verified).hold(b, "x-fastest", noLessThan(6))
	relative(b, seconds[2][0], unverified).hold(b, "x-fastest-unverified", noLessThan(8))
	relative(b, seconds[3][0], verified).hold(b, "estimate/real", withinFactor(timeTolerance))
}

func BenchmarkRechunkUnfiltered(b *testing.B) {
	r := newRewriting(b, mapsShape, mapsChunk, false)
	cp := r.repeated(inShell("cp --reflink=never in.h5 out", "sync out")...)
	seconds := timeInRounds(pairs, cp.seconds, r.ours("--no-verify --chunk "+seriesChunk).seconds)
	relative(b, seconds[0], seconds[1]).hold(b, "rate/cp", noLessThan(0.6))
}

// Whole maps become whole series, so that one pass must hold all of the data.
func BenchmarkRechunkInLittleMemory(b *testing.B) {
	const flags = "--no-verify --chunk 2000,4,4"
	r := newRewriting(b, mapsShape, mapsChunk, true)
	one, two := r.ours(flags), r.ours(flags+" --max-memory 49M")
	tenth := newRewriting(b, "2000,18,360", "1,18,360", true).ours(flags + " --max-memory 5M")
	seconds := timeInRounds(fewPairs, two.seconds, one.seconds, tenth.seconds)
	one.requirePasses(1)
	two.requirePasses(2)
	tenth.requirePasses(2)
	atMost(b, two.peakMiB, 49+100, "peak-MiB")
	relative(b, seconds[0], seconds[1]).hold(b, "time/one-pass", noMoreThan(2.5))
	relative(b, seconds[0], seconds[2]).hold(b, "time/tenth", noMoreThan(12))
}

// The worst public case has 1,093,742 columns, and here 2,000. Only its memory has a limit.
func BenchmarkRechunkColumns(b *testing.B) {
	ours := newRewriting(b, "67186,2000", "2000,1", true).ours("--no-verify --max-memory 51M --chunk 67186,10")
	b.Logf("it takes %.2f s", ours.seconds())
	atMost(b, ours.peakMiB, 51+100, "peak-MiB")
}

func BenchmarkRechunkAMillionChunks(b *testing.B) {
	const flags = "--max-memory 16M --chunk 10000,6"
	tenth := newRewriting(b, "100000,6", "1,6", false).ours(flags)
	r := newRewriting(b, "1000000,6", "1,6", false)
	whole := r.ours(flags)
	seconds := timeInRounds(fewPairs, whole.seconds, tenth.seconds)
	finer := r.ours("--max-memory 16M --chunk 2,3")
	b.Logf("to a million new chunks, it takes %.2f s", finer.seconds())
	atMost(b, max(whole.peakMiB, finer.peakMiB), 16+100, "peak-MiB")
	relative(b, seconds[0], seconds[1]).hold(b, "time/tenth", noMoreThan(12))
}
