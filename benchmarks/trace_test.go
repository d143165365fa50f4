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
	dir := b.TempDir()
	source, _ := filepath.Abs("testdata/calls.c")
	execute(b, dir, "gcc", "-O2", "-o", "calls", source, "-I/usr/include/hdf5/serial", "-lhdf5_serial")
	execute(b, dir, slow("make")...)
	execute(b, dir, "sync")
	return dir
}

func traced(flags string, program []string) []string {
	return h5gauge("trace "+flags+" --", program...)
}

// ownSeconds returns, for each pair, the time that a program gives for its loop: alone, and traced.
func ownSeconds(b *testing.B, dir string, program []string) (alone, watched []float64) {
	for pair := range 2 * pairs {
		for turn := range 2 {
			if (pair+turn)%2 == 0 {
				alone = append(alone, decode[[]float64](b, execute(b, dir, program...))[0])
			} else {
				watched = append(watched, decode[[]float64](b, execute(b, dir, traced("--no-save", program)...))[0])
			}
		}
	}
	return alone, watched
}

func BenchmarkTraceOverhead(b *testing.B) {
	dir := withPrograms(b)
	b.Run("call", func(b *testing.B) {
		const calls = 100_000 // all of which are logged
		alone, watched := ownSeconds(b, dir, []string{"./calls", "plain.h5", strconv.Itoa(calls), "1"})
		for i := range watched {
			watched[i] -= alone[i]
		}
		atMost(b, record.Estimated(watched).Median/calls*1e6, 2, "added-us")
	})
	b.Run("h5py-64KiB", func(b *testing.B) {
		alone, watched := ownSeconds(b, dir, slow("small_reads"))
		for i := range watched {
			watched[i] = ratio(b, watched[i], alone[i])
		}
		atMost(b, record.Estimated(watched).Median, 1.05, "time-ratio")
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
			within(b, float64(f.ReadBytes+f.OpenBytes), seen, 1.05+64*1024/seen, "predicted/strace")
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
			var gains []float64
			for range 5 {
				gains = append(gains, ratio(b, execute(b, dir, program...).elapsed.Seconds(), execute(b, after, program...).elapsed.Seconds()))
			}
			gain := record.Estimated(gains).Median
			atLeast(b, gain, 1, "real-gain")
			within(b, advice.Program, gain, timeTolerance, "promised/real")
		})
	}
}
