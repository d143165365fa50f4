package benchmarks

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// slow returns the command line of a program of testdata/slow.py.
func slow(name string) []string {
	script, _ := filepath.Abs("testdata/slow.py")
	return []string{cmp.Or(os.Getenv("PYTHON"), "/usr/bin/python3"), script, name}
}

// withPrograms returns a folder with the files of those programs, and ./calls of testdata/calls.c.
func withPrograms(b *testing.B) string {
	source, _ := filepath.Abs("testdata/calls.c")
	return sharedDir(b, "programs", func(dir string) {
		execute(b, dir, "gcc", "-O2", "-o", "calls", source, "-I/usr/include/hdf5/serial", "-lhdf5_serial")
		execute(b, dir, slow("make")...)
		execute(b, dir, "sync")
	})
}

func traced(flags string, program []string) []string {
	return h5gauge("trace "+flags+" --", program...)
}

// ownSeconds returns, for each round, the time that a program gives for its loop: alone, and traced.
func ownSeconds(b *testing.B, dir string, rounds int, program []string) (alone, watched series) {
	own := func(command []string) func() float64 {
		return func() float64 { return decode[[]float64](b, execute(b, dir, command...))[0] }
	}
	seconds := timeInRounds(rounds, own(program), own(traced("--no-save", program)))
	return seconds[0], seconds[1]
}

func BenchmarkTraceOverhead(b *testing.B) {
	dir := withPrograms(b)
	b.Run("call", func(b *testing.B) {
		const calls = 100_000 // all of which are logged
		alone, watched := ownSeconds(b, dir, pairs, []string{"./calls", "plain.h5", strconv.Itoa(calls), "1"})
		var added series
		for round := range watched {
			added = append(added, (watched[round]-alone[round])/calls*1e6)
		}
		controlled(added, alone.overNext(b)).hold(b, "added-us", noMoreThan(2))
	})
	b.Run("h5py-64KiB", func(b *testing.B) {
		alone, watched := ownSeconds(b, dir, 4*pairs, slow("small_reads")) // one round varies by more than the target
		relative(b, watched, alone).hold(b, "time-ratio", noMoreThan(1.05))
	})
}

func BenchmarkTraceMemory(b *testing.B) {
	dir := withPrograms(b)
	peaks := func(calls int64) (programMiB, allMiB float64) {
		e := execute(b, dir, traced("--out t.json --out t.h5", []string{"./calls", "plain.h5", strconv.FormatInt(calls, 10), "1"})...)
		if d := savedTrace(b, dir).Datasets[0]; d.Reads != calls || d.BytesRead != 4*calls || !d.Partial {
			b.Errorf("%d calls gave %d reads of %d bytes", calls, d.Reads, d.BytesRead)
		}
		return decode[[]float64](b, e)[1] / 1024, e.peakMiB
	}
	tenthProgram, tenthAll := peaks(1_000_000)
	program, all := peaks(10_000_000)
	atMost(b, program, tenthProgram+8, "program-MiB")
	atMost(b, all, 1.25*tenthAll, "h5gauge-MiB")
}

func savedTrace(b *testing.B, dir string) (t record.Trace) {
	text, err := os.ReadFile(filepath.Join(dir, "t.json"))
	must(b, err)
	must(b, json.Unmarshal(text, &t))
	return t
}

var returnedBytes = regexp.MustCompile(`(?m)= (\d+)$`)

func BenchmarkTracePrediction(b *testing.B) {
	dir := withPrograms(b)
	const series, oneMap = 200 * 4, 180 * 360 * 4
	for _, c := range []struct {
		name, file   string
		program      []string
		reads, bytes int64
	}{
		{"h5py", "maps.nc", slow("series_h5py"), 12, 12 * series},
		{"netCDF4", "maps.nc", slow("series_netcdf4"), 12, 12 * series},
		{"xarray", "series.nc", slow("maps_xarray"), 13, 13 * oneMap},
		{"ncks", "maps.nc", strings.Fields("ncks -O -d lat,3 -d lon,4 maps.nc out.nc"), 1, series},
		{"C", "maps.nc", strings.Fields("./calls maps.nc 5 200"), 5, 5 * series},
	} {
		b.Run(c.name, func(b *testing.B) {
			execute(b, dir, traced("--out t.json --out t.h5 --file "+c.file, c.program)...)
			if d := savedTrace(b, dir).Datasets[0]; d.Reads != c.reads || d.BytesRead != c.bytes {
				b.Errorf("%d reads of %d bytes, want %d of %d", d.Reads, d.BytesRead, c.reads, c.bytes)
			}
			explained := execute(b, dir, h5gauge("explain --trace t.h5 --json --no-save")...)
			f := decode[struct{ Patterns []record.Pattern }](b, explained).Patterns[0].Predicted
			strace := strings.Fields("strace -f -qq -e read,pread64 -o /dev/stdout -P " + c.file)
			var seen float64
			for _, match := range returnedBytes.FindAllSubmatch(execute(b, dir, slices.Concat(strace, c.program)...).output, -1) {
				n, _ := strconv.ParseFloat(string(match[1]), 64)
				seen += n
			}
			exactly(b, ratio(b, float64(f.ReadBytes+f.OpenBytes), seen), "predicted/strace", withinFactor(1.05+64*1024/seen))
		})
	}
}

func BenchmarkProgramSpeedup(b *testing.B) {
	dir := withPrograms(b)
	for _, c := range [][2]string{
		{"series_h5py", "maps.nc"}, {"series_netcdf4", "maps.nc"}, {"maps_xarray", "series.nc"},
		{"tiles_with_work", "rows.h5"}, {"loader", "stack.h5"}, {"epochs", "tiny.h5"},
	} {
		b.Run(c[0], func(b *testing.B) {
			program, file, after := slow(c[0]), c[1], b.TempDir()
			execute(b, dir, program...) // for Python's own files
			tuned := execute(b, dir, h5gauge("tune --json --no-save --apply "+filepath.Join(after, file)+" --", program...)...)
			advice := decode[struct {
				Advice struct{ Rechunk *record.Candidate }
			}](b, tuned).Advice.Rechunk
			if advice == nil {
				b.Fatal("there is no advice")
			}
			seconds := timeInRounds(fewPairs, timer(b, dir, program...), timer(b, after, program...))
			relative(b, seconds[0], seconds[1]).hold(b, "real-gain", noLessThan(1))
			gains := seconds[0].over(b, seconds[1])
			relative(b, gains.constant(advice.Program), gains).hold(b, "promised/real", withinFactor(timeTolerance))
		})
	}
}
