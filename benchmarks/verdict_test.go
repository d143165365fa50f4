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

// Ten default runs must settle their verdicts in time, and their median ratios must be those of a long run.
func BenchmarkDefaultRun(b *testing.B) {
	const runs = 10
	dir := b.TempDir()
	var decisive, longest float64
	byName := map[string][]float64{}
	for range runs {
		e := execute(b, dir, h5gauge("run --json --no-save")...)
		result := decode[answer](b, e)
		ratios, names := result.versusPOSIX()
		settled := 0
		for i, c := range ratios {
			byName[names[i]] = append(byName[names[i]], c.Ratio)
			if c.Verdict != record.Unknown {
				settled++
			}
		}
		fmt.Printf("%d of %d settled in %.1f s, on %s\n", settled, len(ratios), e.elapsed.Seconds(), units.Bytes(result.Cases[0].Phases[0].Bytes))
		if settled >= 9 {
			decisive++
		}
		longest = max(longest, e.elapsed.Seconds())
	}
	atLeast(b, decisive, 8, "decisive-runs")
	atMost(b, longest, 30, "longest-s")

	long, names := decode[answer](b, execute(b, dir, h5gauge("run --json --no-save --shape 128M --repeat 40")...)).versusPOSIX()
	for i, c := range long {
		fmt.Printf("%s: %.3f in the long run, and %.2f\n", names[i], c.Ratio, byName[names[i]])
		atMost(b, math.Abs(record.Median(byName[names[i]])-c.Ratio), 0.05, names[i]+"-distance")
	}
}

// Folders on one file system make one case five times over, and each is repeated until it is settled.
func BenchmarkACaseAgainstItself(b *testing.B) {
	const runs = 50
	var ratios, covered, different float64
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
	atLeast(b, covered/ratios, 0.93, "covered")
	atMost(b, different/ratios, 0.05, "different")
}

// Each remedy must keep its gain in a separate run, and in a C program that has the printed line.
func BenchmarkRemedies(b *testing.B) {
	const rounds = "20"
	dir := b.TempDir()
	e := execute(b, dir, h5gauge("run --json --transfer 4K..16M --why --out cost.html")...)
	fmt.Printf("the command took %.0f s\n", e.elapsed.Seconds())
	atMost(b, e.elapsed.Seconds(), 180, "s")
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
				inC := medianOfColumn(b, execute(b, dir, "./remedy", c.Backend, bytes, box, rounds).output, phase)

				name := fmt.Sprintf("%s-%s-%s", c.Backend, units.Size(p.BoxBytes), p.Op)
				fmt.Printf("%s %s: %.2f promised, %.2f again, %.2f in C\n", name, remedy.Setting, remedy.Gain.Ratio, again, inC)
				atLeast(b, (again-1)/(remedy.Gain.Ratio-1), 0.8, name+"-again")
				atLeast(b, (inC-1)/(remedy.Gain.Ratio-1), 0.8, name+"-in-C")
			}
		}
	}
}

// gainOf runs a command with and without some flags in turn, and returns what they gain in a phase.
func gainOf(b *testing.B, plain, flags []string, phase int) float64 {
	const pairs = 8
	dir := b.TempDir()
	seconds := func(command []string) []float64 {
		return decode[answer](b, execute(b, dir, command...)).Cases[0].Phases[phase].Seconds
	}
	var without, with []float64
	for range pairs {
		without = append(without, seconds(plain)...)
		with = append(with, seconds(slices.Concat(plain, flags))...)
	}
	return new(record.Record).Contrast(without, with).Ratio
}

func medianOfColumn(b *testing.B, table []byte, column int) float64 {
	var values []float64
	for line := range strings.Lines(string(table)) {
		value, err := strconv.ParseFloat(strings.Fields(line)[column], 64)
		must(b, err)
		values = append(values, value)
	}
	return record.Median(values)
}
