package benchmarks

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// With --rerun, these are the factors by which the promise may differ from the gain, and the choice fall short of
// the grid's best.
const (
	promiseTolerance = 1.15
	choiceTolerance  = 1.25
)

// Each program is tuned with --rerun, and from one trace. Both advised files and the best of the hand-made fixes
// then run in the same rounds.
func BenchmarkUneditedPrograms(b *testing.B) {
	activatePrograms(b)
	for _, p := range userPrograms {
		b.Run(p.name, func(b *testing.B) {
			r := newProgramRunner(b, p)
			rerun := r.tune("--rerun", append([]string{"--"}, p.commandLine()...)...)
			found := r.trace()
			modelled := r.tune("--trace t.h5 --budget 10s")

			fixes := r.screen()
			bestFix := fixes[0]
			bestOfGrid := fixes[slices.IndexFunc(fixes, func(v variant) bool { return v.rechunk != "" })]
			causeFix := r.fixFor(found, fixes)
			variants := []variant{rerun.variant, modelled.variant, bestOfGrid, bestFix, causeFix}
			g := r.measure(variants...)

			gain := func(v variant) float64 { return record.Median(g.of(v)) }
			ceilings := statedCeilings(found.report + modelled.report)
			b.Logf("%s: --rerun chose %s, promised %.2f and gained %.2f; the grid's best, %s, gained %.2f; "+
				"one trace chose %s, promised %.2f and gained %.2f; the ceilings are %v; "+
				"the first cause is %q, whose fix gained %.2f; the best fix, %s, gained %.2f",
				p.name, rerun.choice(), rerun.promise(), gain(rerun.variant), bestOfGrid, gain(bestOfGrid),
				modelled.choice(), modelled.promise(), gain(modelled.variant), ceilings,
				found.cause, gain(causeFix), bestFix, gain(bestFix))

			holdRerun(b, g, rerun, bestOfGrid)
			holdModelled(b, g, modelled)
			holdCeilings(b, g, ceilings, variants)
			if found.cause != "" || !found.followsChunks {
				g.hold(b, "first-cause/best-fix", g.of(causeFix), g.of(bestFix), noLessThan(1/g.noise()))
			}
		})
	}
}

func holdRerun(b *testing.B, g measuredGains, rerun tunedProgram, bestOfGrid variant) {
	for _, c := range rerun.advice {
		if c.ProgramBasis != record.MeasuredBasis {
			b.Errorf("the basis of the promise with --rerun is %q", c.ProgramBasis)
		}
	}
	gains := g.of(rerun.variant)
	g.hold(b, "rerun-promise/gain", g.stated(rerun.promise()), gains, withinFactor(promiseTolerance))
	g.hold(b, "rerun-gain/grid", gains, g.of(bestOfGrid), noLessThan(1/choiceTolerance))
}

// holdModelled checks that the advice from one trace does no harm, and that it gains within the range that it
// states, if any. That range is about this advice alone, and says nothing of other fixes.
func holdModelled(b *testing.B, g measuredGains, modelled tunedProgram) {
	gains := g.of(modelled.variant)
	g.hold(b, "modelled-gain", gains, g.stated(1), noLessThan(1))
	for _, c := range modelled.advice {
		if c.ProgramLow > 0 {
			g.hold(b, "modelled-gain/low", gains, g.stated(c.ProgramLow), noLessThan(1))
		}
		if c.ProgramHigh > 0 {
			g.hold(b, "modelled-gain/high", gains, g.stated(c.ProgramHigh), noMoreThan(1))
		}
	}
}

// holdCeilings holds every variant against the lowest ceiling.
func holdCeilings(b *testing.B, g measuredGains, ceilings []float64, variants []variant) {
	if len(ceilings) == 0 {
		return
	}
	// The variant whose interval begins highest breaks a ceiling if any does.
	var surest []float64
	for _, v := range variants {
		if surest == nil || lowEnd(g.of(v)) > lowEnd(surest) {
			surest = g.of(v)
		}
	}
	g.hold(b, "gain/ceiling", surest, g.stated(slices.Min(ceilings)), noMoreThan(1))
}

// lowEnd returns the start of a sample's interval, or 0 if it has none.
func lowEnd(sample []float64) float64 {
	low := record.Estimated(sample).Low
	if low == nil {
		return 0
	}
	return *low
}

// A tunedProgram is what tune said of a program, and the files that it wrote.
type tunedProgram struct {
	variant
	advice []*record.Candidate // the new layout of each part that has one
	report string
}

// tune runs h5gauge tune with --apply. With no advice, the result's variant has the old files.
func (r *programRunner) tune(flags string, operands ...string) tunedProgram {
	dir := r.b.TempDir()
	saved := filepath.Join(r.b.TempDir(), "tuned.json")
	arguments := append([]string{"--out", saved, "--apply", r.outputIn(dir)}, operands...)
	e := execute(r.b, r.old.dir, h5gauge("tune "+flags, arguments...)...)

	type part struct {
		Advice struct{ Rechunk *record.Candidate }
	}
	var result struct {
		part
		Parts []part
	}
	text, err := os.ReadFile(saved)
	must(r.b, err)
	must(r.b, json.Unmarshal(text, &result))

	t := tunedProgram{variant: r.variantIn(dir), report: string(e.output)}
	for _, p := range append([]part{result.part}, result.Parts...) {
		if p.Advice.Rechunk != nil {
			t.advice = append(t.advice, p.Advice.Rechunk)
		}
	}
	if rewritten := t.identity() != r.old.identity(); rewritten != (t.advice != nil) {
		r.b.Errorf("tune %s advises %s, and whether it wrote new layouts is %t", flags, t.choice(), rewritten)
	}
	return t
}

// promise returns the whole program's gain if all the advice is followed, which each part repeats.
func (t tunedProgram) promise() float64 {
	if t.advice == nil {
		return 1
	}
	return t.advice[0].Program
}

func (t tunedProgram) choice() string {
	if t.advice == nil {
		return "no rewrite"
	}
	var layouts []string
	for _, c := range t.advice {
		layouts = append(layouts, fmt.Sprintf("%v (%v)", c.Chunk, c.Filters))
	}
	return strings.Join(layouts, " and ")
}

// A diagnosis is what one trace says of a program.
type diagnosis struct {
	report        string
	cause         record.Cause // the first that the report names, if any
	followsChunks bool         // of the costliest dataset
}

// trace traces the program, and leaves t.h5 beside its old files.
func (r *programRunner) trace() diagnosis {
	execute(r.b, r.old.dir, traced("--out t.h5 --out t.json", r.commandLine())...)
	datasets := savedTrace(r.b, r.old.dir).Datasets
	if len(datasets) == 0 {
		r.b.Fatal("the trace saw no dataset")
	}
	report := string(execute(r.b, r.old.dir, h5gauge("report t.h5")...).output)
	return diagnosis{report: report, cause: firstCause(report), followsChunks: datasets[0].FollowsChunks}
}

// fixFor returns the first of the fixes that removes the diagnosed cause. Without one it returns the old files,
// which gain nothing.
func (r *programRunner) fixFor(d diagnosis, fixes []variant) variant {
	i := slices.IndexFunc(fixes, func(v variant) bool { return slices.Contains(v.removes, d.cause) })
	if i >= 0 {
		return fixes[i]
	}
	if d.cause != "" {
		r.b.Errorf("the first cause is %s, and none of the program's fixes removes that", d.cause)
	}
	return r.old
}

var ceilingText = regexp.MustCompile(`(?i)(?:at most|at best|no more than|up to) (?:about )?([\d,.]+) ?(?:x|times) (?:as fast|faster)`)

func unwrapped(report string) string { return strings.Join(strings.Fields(report), " ") }

// statedCeilings returns the gains that a report says cannot be exceeded.
func statedCeilings(report string) (ceilings []float64) {
	for _, match := range ceilingText.FindAllStringSubmatch(unwrapped(report), -1) {
		ceiling, _ := strconv.ParseFloat(strings.ReplaceAll(match[1], ",", ""), 64)
		ceilings = append(ceilings, ceiling)
	}
	return ceilings
}

// firstCause returns the first cause that a report names, or "".
func firstCause(report string) (first record.Cause) {
	before := unwrapped(report)
	for cause := range record.Causes {
		if start, _, found := strings.Cut(before, cause.InWords()); found {
			first = cause
			before = start
		}
	}
	return first
}

func TestClaimsAreFoundInAReport(t *testing.T) {
	for _, c := range []struct {
		report   string
		cause    record.Cause
		ceilings []float64
	}{
		{"No cause was found (of any kind). A map is at most 3.00x slower.", "", nil},
		{"The cause is that the chunks are\n  too small. Also, the file is flushed too often.", record.TinyChunks, nil},
		{"It is at most\n  1.08x as fast. At best 1,200 times faster.", "", []float64{1.08, 1200}},
	} {
		cause := firstCause(c.report)
		ceilings := statedCeilings(c.report)
		if cause != c.cause || !slices.Equal(ceilings, c.ceilings) {
			t.Errorf("%q gives the cause %q and the ceilings %v", c.report, cause, ceilings)
		}
	}
}
