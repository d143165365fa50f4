package benchmarks

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func BenchmarkConvertThousandCases(b *testing.B) {
	dir := b.TempDir()
	for _, cases := range []int{250, 1000} {
		command := h5gauge(fmt.Sprintf("run --repeat 6 --dir /dev/shm --shape 8K --backend posix,sec2,stdio,family,split --out %d.h5", cases))
		for box := range cases / 5 {
			command = append(command, "--transfer", fmt.Sprint(100+box))
		}
		execute(b, dir, command...)
	}
	for _, suffix := range []string{"h5", "json", "csv", "md", "cubex", "html"} {
		b.Run(suffix, func(b *testing.B) {
			convert := func(name string) func() float64 {
				return timer(b, dir, h5gauge("report", name, "--out", "new."+suffix)...)
			}
			seconds := timeInRounds(fewPairs, convert("1000.h5"), convert("250.h5"))
			absolute(b, seconds[0]).hold(b, "s", noMoreThan(2))
			relative(b, seconds[0], seconds[1]).hold(b, "times-a-quarter", noMoreThan(5))
		})
	}
}

// Every ordered pair of the default runs goes through the gate. The pairs share their runs, so the interval is
// narrower than it should be, which makes the test stricter.
func BenchmarkFalseAlarms(b *testing.B) {
	var results []string
	for _, run := range defaultRuns(b) {
		results = append(results, run.path)
	}
	alarms := 0
	for _, before := range results {
		for _, after := range results {
			err := exec.Command(program("h5gauge"), "compare", "--fail-slower", "10%", before, after).Run()
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
				alarms++
			} else if !ok || exit.ExitCode() != 3 { // 3 is a gate that could not decide.
				must(b, err)
			}
		}
	}
	share(alarms, len(results)*(len(results)-1), isItsOwnControl).hold(b, "alarms", noMoreThan(0.05))
}

type beffResult struct {
	Figure float64 `json:"beff_mib_per_s"`
	Beff   struct {
		Lmax float64 `json:"lmax_bytes"`
	}
}

// spreadOfFive returns by how many percent the greatest of the first five values exceeds the least. The interval is
// that of the spread to be expected, if the noise is normal.
func spreadOfFive(b *testing.B, values []float64) record.Estimate {
	// These are the mean and the 2.5% and 97.5% points of the range of five values, in standard deviations.
	const mean, low, high = 2.326, 0.850, 4.197
	spread := 100 * (ratio(b, slices.Max(values[:5]), slices.Min(values[:5])) - 1)
	return record.Estimate{Median: spread, Low: new(spread * mean / high), High: new(spread * mean / low)}
}

func BenchmarkBeff(b *testing.B) {
	dir := b.TempDir()
	scratch := watchScratch(b, dir)
	plainWrite := timer(b, b.TempDir(), inShell("dd if=/dev/zero of=plain bs=1M count=512 conv=fsync", "rm plain")...)
	var figures, plainSeconds []float64
	var overrun, peak float64
	for _, budget := range []float64{60, 60, 60, 60, 60, 30} {
		e := execute(b, dir, program("h5gauge"), "beff", "--json", "--no-save", "--budget", fmt.Sprint(budget))
		r := decode[beffResult](b, e)
		b.Logf("%.0f MiB/s at Lmax %.2f MiB in %.1f s, with %.0f MiB", r.Figure, r.Beff.Lmax/(1<<20), e.elapsed.Seconds(), e.peakMiB)
		figures = append(figures, r.Figure)
		plainSeconds = append(plainSeconds, plainWrite())
		overrun = max(overrun, e.elapsed.Seconds()/budget)
		peak = max(peak, (e.peakMiB-64)*(1<<20)/r.Beff.Lmax)
	}
	measurement{spreadOfFive(b, figures), "5 runs", withInterval(spreadOfFive(b, plainSeconds)) + " for dd"}.
		hold(b, "%-spread", noMoreThan(10))
	atMost(b, overrun, 1.2, "times-the-budget")
	atMost(b, peak, 5, "Lmax-over-64MiB")
	atMost(b, scratch(), 1024, "scratch-MiB")
}
