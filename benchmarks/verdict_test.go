package benchmarks

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// An answer is the JSON of run, as far as it holds verdicts and remedies.
type answer struct {
	Cases []struct {
		Backend  string
		Settings map[string]string
		Phases   []struct {
			Op       string
			Bytes    int64
			BoxBytes int64 `json:"box_bytes"`
			Seconds  []float64
			Versus   *record.Contrast `json:"vs_posix"`
			FirstDir *record.Contrast `json:"vs_first_dir"`
			Findings []struct {
				Setting, C string
				Gain       record.Contrast
			}
		}
	}
}

// versusPOSIX returns the ratios of all phases that have one, and their names.
func (a answer) versusPOSIX() (ratios []record.Contrast, names []string) {
	for _, c := range a.Cases {
		for _, p := range c.Phases {
			if p.Versus != nil {
				ratios = append(ratios, *p.Versus)
				names = append(names, c.Backend+"-"+p.Op)
			}
		}
	}
	return ratios, names
}

// A defaultRun is one `h5gauge run` with no flag that changes what it measures.
type defaultRun struct {
	execution
	path string // of its result
}

var madeDefaultRuns []defaultRun

// defaultRuns returns ten default runs, which the first benchmark to ask for them makes.
func defaultRuns(b *testing.B) []defaultRun {
	if madeDefaultRuns == nil {
		dir := sharedDir(b, "runs", func(string) {})
		var runs []defaultRun
		for i := range 10 {
			path := filepath.Join(dir, fmt.Sprint(i, ".h5"))
			runs = append(runs, defaultRun{execute(b, dir, h5gauge("run --json --out", path)...), path})
		}
		madeDefaultRuns = runs
	}
	return madeDefaultRuns
}

// Ten default runs must settle their verdicts in time, and their median ratios must be those of a long run.
func BenchmarkDefaultRun(b *testing.B) {
	runs := defaultRuns(b)
	decisive := 0
	var longest float64
	var posixSeconds series
	byName := map[string]series{}
	for _, run := range runs {
		result := decode[answer](b, run.execution)
		ratios, names := result.versusPOSIX()
		settled := 0
		for i, c := range ratios {
			byName[names[i]] = append(byName[names[i]], c.Ratio)
			if c.Verdict != record.Unknown {
				settled++
			}
		}
		posix := result.Cases[0].Phases[0]
		b.Logf("%d of %d settled in %.1f s, with %d repeats on %s",
			settled, len(ratios), run.elapsed.Seconds(), len(posix.Seconds), units.Bytes(posix.Bytes))
		if settled >= 9 {
			decisive++
		}
		longest = max(longest, run.elapsed.Seconds())
		posixSeconds = append(posixSeconds, record.Median(posix.Seconds))
	}
	noise := withInterval(record.Estimated(posixSeconds.overNext(b))) + " for POSIX's writes"
	share(decisive, len(runs), noise).hold(b, "decisive-runs", noLessThan(0.8))
	atMost(b, longest, 30, "longest-s")

	e := execute(b, b.TempDir(), h5gauge("run --json --no-save --shape 128M --repeat 40")...)
	long, names := decode[answer](b, e).versusPOSIX()
	for i, c := range long {
		distance(absolute(b, byName[names[i]]), c).hold(b, names[i]+"-distance", target{-0.05, 0.05})
	}
}

// distance returns the default runs' ratio less the long run's. Their errors are independent, and so add as squares.
func distance(m measurement, long record.Contrast) measurement {
	difference := m.Median - long.Ratio
	m.basis += fmt.Sprintf(" of %.3f less %.3f", m.Median, long.Ratio)
	m.Estimate = record.Estimate{
		Median: difference,
		Low:    new(difference - math.Hypot(m.Median-*m.Low, *long.High-long.Ratio)),
		High:   new(difference + math.Hypot(*m.High-m.Median, long.Ratio-*long.Low)),
	}
	return m
}

// isItsOwnControl stands for the control of a figure that sets some work against itself.
const isItsOwnControl = "none, since it compares equal work"

// Folders on one file system make one case five times over, and each is repeated until it is settled.
func BenchmarkACaseAgainstItself(b *testing.B) {
	const runs = 50
	var ratios, covered, different int
	for range runs {
		command := h5gauge("run --json --no-save --no-verify --shape 4M --backend sec2 --budget 2s")
		for range 5 {
			command = append(command, "--dir", b.TempDir())
		}
		for _, c := range decode[answer](b, execute(b, b.TempDir(), command...)).Cases[1:] {
			for _, p := range c.Phases {
				ratios++
				if !p.FirstDir.Clear {
					covered++
				}
				if p.FirstDir.Verdict == record.Slower || p.FirstDir.Verdict == record.Faster {
					different++
				}
			}
		}
	}
	share(covered, ratios, isItsOwnControl).hold(b, "covered", noLessThan(0.93))
	share(different, ratios, isItsOwnControl).hold(b, "different", noMoreThan(0.05))
}

// Each remedy must keep its gain in a separate run, and in a C program that has the printed line.
func BenchmarkRemedies(b *testing.B) {
	const rounds = "20"
	dir := b.TempDir()
	e := execute(b, dir, h5gauge("run --json --transfer 4K..16M --why --out cost.html")...)
	atMost(b, e.elapsed.Seconds(), 180, "s")
	b.Logf("the answer: %q", decode[struct{ Conclusions []struct{ Text string } }](b, e).Conclusions)
	source, err := filepath.Abs("testdata/remedy.c")
	must(b, err)
	for _, c := range decode[answer](b, e).Cases {
		for phase, p := range c.Phases {
			for _, remedy := range p.Findings {
				if remedy.Setting == "" {
					continue
				}
				bytes, box := strconv.FormatInt(p.Bytes, 10), strconv.FormatInt(p.BoxBytes, 10)
				plain := h5gauge("run --json --no-save --repeat 2 --backend", c.Backend, "--shape", bytes+"B", "--transfer", box+"B")
				again := gainOf(b, plain, strings.Fields(remedy.Setting), phase)

				size := func(setting string) string {
					n, err := units.ParseSize(cmp.Or(c.Settings[setting], "1"))
					must(b, err)
					return strconv.FormatInt(n, 10)
				}
				execute(b, dir, "gcc", "-O2", "-o", "remedy", source, "-I/usr/include/hdf5/serial", "-lhdf5_serial", "-DSETTINGS="+remedy.C,
					"-DCORE_INCREMENT="+size("core-increment"), "-DFAMILY_SIZE="+size("family-size"))
				inC := columns(b, execute(b, dir, "./remedy", c.Backend, bytes, box, rounds).output)

				name := fmt.Sprintf("%s-%s-%s", c.Backend, units.Size(p.BoxBytes), p.Op)
				b.Logf("%s: %s is promised to gain %.2f", name, remedy.Setting, remedy.Gain.Ratio)
				kept := func(gain float64) float64 { return (gain - 1) / (remedy.Gain.Ratio - 1) }
				again.mapped(kept).hold(b, name+"-again", noLessThan(0.8))
				relative(b, inC[2*phase], inC[2*phase+1]).mapped(kept).hold(b, name+"-in-C", noLessThan(0.8))
			}
		}
	}
}

// gainOf runs a command with and without some flags in turn, and returns what they gain in a phase.
func gainOf(b *testing.B, plain, flags []string, phase int) measurement {
	dir := b.TempDir()
	phaseTimer := func(command []string) func() float64 {
		return func() float64 {
			return record.Median(decode[answer](b, execute(b, dir, command...)).Cases[0].Phases[phase].Seconds)
		}
	}
	seconds := timeInRounds(pairs, phaseTimer(plain), phaseTimer(slices.Concat(plain, flags)))
	return relative(b, seconds[0], seconds[1])
}

// columns parses the four times that testdata/remedy.c prints for each round.
func columns(b *testing.B, table []byte) (all [4]series) {
	for line := range strings.Lines(string(table)) {
		for i, field := range strings.Fields(line) {
			value, err := strconv.ParseFloat(field, 64)
			must(b, err)
			all[i] = append(all[i], value)
		}
	}
	return all
}
