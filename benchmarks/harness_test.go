// Package benchmarks holds h5gauge's speed and memory targets; `make bench` runs them.
// Each benchmark runs built programs, reports its figures, and fails if it misses its target.
//
// A figure that noise moves is a measurement: it has a 95% interval and a control, and fails when the whole interval
// misses. Counts, sizes and memory are held to their limits as they are. So is the time of a command that has a
// budget, since it watches the clock itself.
package benchmarks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
)

// pairs is how many rounds a comparison has. PAIRS sets it. Nine is the fewest whose interval leaves out the extremes.
var pairs = pairsOr(9)

// fewPairs is how many rounds slow work has. Its interval reaches from the least value to the greatest.
var fewPairs = pairsOr(record.MinRepeats)

// pairsOr returns the value of PAIRS, or fallback if it is not set.
func pairsOr(fallback int) int {
	n, _ := strconv.Atoi(os.Getenv("PAIRS"))
	return cmp.Or(n, fallback)
}

// program returns the path of a built program; BIN names another folder than ../bin/bench.
func program(name string) string {
	path, _ := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("BIN"), "../bin/bench"), name))
	return path
}

// h5gauge returns a command line of the serial build: the words of line, and then more arguments.
func h5gauge(line string, more ...string) []string {
	return slices.Concat([]string{program("h5gauge")}, strings.Fields(line), more)
}

// sharedDirs are the folders that several benchmarks use, by name.
var sharedDirs = map[string]string{}

// sharedDir returns a folder that lasts until all benchmarks have ended. The first to ask for it fills it.
func sharedDir(b *testing.B, name string, fill func(dir string)) string {
	if dir, filled := sharedDirs[name]; filled {
		return dir
	}
	dir := b.TempDir()
	fill(dir)
	kept := filepath.Join(filepath.Dir(filepath.Dir(dir)), fmt.Sprintf("h5gauge-bench-%s-%d", name, os.Getpid()))
	must(b, os.Rename(dir, kept))
	sharedDirs[name] = kept
	return kept
}

func TestMain(m *testing.M) {
	m.Run()
	for _, dir := range sharedDirs {
		_ = os.RemoveAll(dir) // it is temporary
	}
}

type execution struct {
	output  []byte
	elapsed time.Duration
	peakMiB float64
}

func execute(b *testing.B, dir string, command ...string) execution {
	b.Helper()
	// A direct child's peak would start at this process's own.
	peakFile := filepath.Join(b.TempDir(), "peak")
	var stderr bytes.Buffer
	cmd := exec.Command("/usr/bin/time", append([]string{"-f", "%M", "-o", peakFile}, command...)...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	began := time.Now()
	output, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, &stderr)
	}
	elapsed := time.Since(began)
	peak, err := os.ReadFile(peakFile)
	must(b, err)
	peakKiB, err := strconv.Atoi(strings.TrimSpace(string(peak)))
	must(b, err)
	return execution{output: output, elapsed: elapsed, peakMiB: float64(peakKiB) / 1024}
}

// timer returns a function that runs a command and returns its seconds.
func timer(b *testing.B, dir string, command ...string) func() float64 {
	return func() float64 { return execute(b, dir, command...).elapsed.Seconds() }
}

func decode[T any](b *testing.B, e execution) (value T) {
	b.Helper()
	if err := json.Unmarshal(e.output, &value); err != nil {
		b.Fatalf("%v in %.200s", err, e.output)
	}
	return value
}

type runResult struct {
	Cases []struct {
		Phases []struct {
			Bytes   float64
			Seconds []float64
		}
	}
}

// What a tool that writes and reads returns, in bytes a second.
var writeAndRead = []string{record.Write, record.Read}

// leastPhase is how long the shorter phase of a comparison lasts, in seconds.
const leastPhase = 0.25

// warmRun measures as the peers do: warm, not synced, not verified, open to close.
// It takes the better of two repeats after the warm-up.
func warmRun(b *testing.B, dir string, launcher []string, flags ...string) (best []float64) {
	method := strings.Fields("run --json --no-save --no-sync --no-verify --page-cache warm --repeat 2")
	for _, p := range decode[runResult](b, execute(b, dir, slices.Concat(launcher, method, flags)...)).Cases[0].Phases {
		best = append(best, p.Bytes/slices.Min(p.Seconds))
	}
	return best
}

// ratio divides two measured figures. It fails unless both are finite and above zero, since a
// figure that was not obtained would otherwise meet any target.
func ratio(b testing.TB, figure, base float64) float64 {
	b.Helper()
	if !finite(figure) || !finite(base) || min(figure, base) <= 0 {
		b.Errorf("%v over %v is no ratio of two measurements", figure, base)
	}
	return figure / base
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// A reporter is the part of a testing.B that takes figures and failures.
type reporter interface {
	testing.TB
	ReportMetric(value float64, unit string)
}

// conclude reports a figure and logs its line, as a failure unless it has met its target.
func conclude(b reporter, name string, value float64, line string, met bool) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, name)
	if met {
		b.Logf("%s", line)
	} else {
		b.Errorf("%s: MISSED", line)
	}
}

// exactly logs a figure that needs no interval, and fails if it misses the target or is not finite.
func exactly(b reporter, value float64, name string, t target) {
	b.Helper()
	line := fmt.Sprintf("%s: %.4g; target %s", name, value, t)
	conclude(b, name, value, line, finite(value) && t.lowest <= value && value <= t.highest)
}

// atMost is exactly for an upper limit, which may itself have been measured.
func atMost(b reporter, value, limit float64, name string) {
	b.Helper()
	if !finite(limit) {
		b.Errorf("the limit of %s is %v", name, limit)
	}
	exactly(b, value, name, noMoreThan(limit))
}

// A failureCount is a reporter that only counts failures.
type failureCount struct {
	testing.TB
	n int
}

func (f *failureCount) Errorf(string, ...any)      { f.n++ }
func (*failureCount) Logf(string, ...any)          {}
func (*failureCount) ReportMetric(float64, string) {}

func TestOnlyFiniteFiguresMeetTargets(t *testing.T) {
	for _, c := range []struct {
		value    float64
		failures int
	}{{1, 0}, {0.5, 1}, {2, 1}, {0, 3}, {math.NaN(), 4}, {math.Inf(1), 4}, {math.Inf(-1), 4}} {
		f := &failureCount{TB: t}
		atMost(f, c.value, 1, "x")
		exactly(f, c.value, "x", noLessThan(1))
		ratio(f, c.value, 1)
		ratio(f, 1, c.value)
		if f.n != c.failures {
			t.Errorf("%v fails %d checks, want %d", c.value, f.n, c.failures)
		}
	}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
