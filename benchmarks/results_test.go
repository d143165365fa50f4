package benchmarks

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"testing"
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
			seconds := func(name string) float64 {
				return execute(b, dir, program("h5gauge"), "report", name, "--out", "new."+suffix).elapsed.Seconds()
			}
			few := seconds("250.h5")
			many := seconds("1000.h5")
			atMost(b, many, 2, "s")
			atMost(b, ratio(b, many, few), 5, "times-a-quarter")
		})
	}
}

// Every ordered pair of seven default runs goes through the gate.
func BenchmarkFalseAlarms(b *testing.B) {
	const runs = 7
	dir := b.TempDir()
	var results []string
	for i := range runs {
		results = append(results, fmt.Sprintf("%s/%d.h5", dir, i))
		execute(b, dir, h5gauge("run --out", results[i])...)
	}
	var alarms float64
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
	atMost(b, 100*alarms/(runs*(runs-1)), 5, "%-alarms")
}

type beffResult struct {
	Figure float64 `json:"beff_mib_per_s"`
	Beff   struct {
		Lmax float64 `json:"lmax_bytes"`
	}
}

func BenchmarkBeff(b *testing.B) {
	dir := b.TempDir()
	scratch := watchScratch(b, dir)
	var figures []float64
	var overrun, peak float64
	for _, budget := range []float64{60, 60, 60, 60, 60, 30} {
		e := execute(b, dir, program("h5gauge"), "beff", "--json", "--no-save", "--budget", fmt.Sprint(budget))
		r := decode[beffResult](b, e)
		b.Logf("%.0f MiB/s at Lmax %.2f MiB in %.1f s, with %.0f MiB", r.Figure, r.Beff.Lmax/(1<<20), e.elapsed.Seconds(), e.peakMiB)
		figures = append(figures, r.Figure)
		overrun = max(overrun, e.elapsed.Seconds()/budget)
		peak = max(peak, (e.peakMiB-64)*(1<<20)/r.Beff.Lmax)
	}
	spread := ratio(b, slices.Max(figures[:5]), slices.Min(figures[:5])) - 1
	atMost(b, 100*spread, 10, "%-spread")
	atMost(b, overrun, 1.2, "times-the-budget")
	atMost(b, peak, 5, "Lmax-over-64MiB")
	atMost(b, scratch(), 1024, "scratch-MiB")
}
