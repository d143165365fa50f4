package benchmarks

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A variant is one way to run a program: on its old files, on advised ones, or with a fix.
type variant struct {
	fix
	dir     string // has the files under their old names
	layouts string // how their datasets are stored
}

// identity is equal for variants that do the same work.
func (v variant) identity() [3]string { return [3]string{v.layouts, v.cache, v.argument} }

// A programRunner runs the variants of one program.
type programRunner struct {
	userProgram
	b      *testing.B
	files  []string // the names of its inputs
	old    variant
	output []byte // what every variant must print
}

// newProgramRunner writes the program's files, and runs it once so that its libraries are in the page cache.
func newProgramRunner(b *testing.B, p userProgram) *programRunner {
	r := &programRunner{userProgram: p, b: b}
	dir := b.TempDir()
	execute(b, dir, script("make_data.py", p.name)...)
	entries, err := os.ReadDir(dir)
	must(b, err)
	for _, entry := range entries {
		r.files = append(r.files, entry.Name())
	}
	r.old = r.variantIn(dir)
	execute(b, dir, "sync")
	r.output = execute(b, dir, p.commandLine()...).output
	return r
}

// variantIn returns the plain program on the files in dir. It links the old files that were not rewritten.
func (r *programRunner) variantIn(dir string) variant {
	for _, name := range r.files {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			must(r.b, os.Link(filepath.Join(r.old.dir, name), path))
		}
	}
	return variant{dir: dir, layouts: string(execute(r.b, dir, script("layouts.py", r.files...)...).output)}
}

// outputIn returns the operand with which h5gauge writes the new files into dir.
func (r *programRunner) outputIn(dir string) string {
	if len(r.files) > 1 {
		return dir + "/"
	}
	return filepath.Join(dir, r.files[0])
}

func (r *programRunner) withFix(f fix) variant {
	v := r.old
	if f.rechunk != "" {
		dir := r.b.TempDir()
		operands := append(slices.Clone(r.files), r.outputIn(dir))
		execute(r.b, r.old.dir, h5gauge("rechunk --no-verify "+r.datasets+" "+f.rechunk, operands...)...)
		v = r.variantIn(dir)
	}
	v.fix = f
	return v
}

// seconds runs a variant once, and returns the program's wall time. Only a new cache needs h5gauge, whose own
// work before and after the program is not counted.
func (r *programRunner) seconds(v variant) float64 {
	command := append(r.commandLine(), strings.Fields(v.argument)...)
	if v.cache != "" {
		command = traced("--out t.json "+v.cache, command)
	}
	e := execute(r.b, v.dir, command...)
	if !bytes.Equal(e.output, r.output) {
		r.b.Fatalf("in %s, %v prints %.200q, and on the old files %.200q", v.dir, command, e.output, r.output)
	}
	if v.cache != "" {
		return savedTrace(r.b, v.dir).Seconds
	}
	return e.elapsed.Seconds()
}

// screen returns the program's fixes, the fastest first. Each runs once, and those near the fastest once more.
func (r *programRunner) screen() (variants []variant) {
	const near = 1.33
	var times []float64
	for _, f := range r.fixes {
		v := r.withFix(f)
		variants = append(variants, v)
		times = append(times, r.seconds(v))
	}
	fastest := slices.Min(times)
	seconds := map[string]float64{}
	for i, v := range variants {
		if times[i] < near*fastest {
			times[i] = min(times[i], r.seconds(v))
		}
		seconds[v.String()] = times[i]
	}
	slices.SortFunc(variants, func(x, y variant) int { return cmp.Compare(seconds[x.String()], seconds[y.String()]) })
	return variants
}

// The figure of a comparison between variants. Its ratio to the old files' is a gain.
const runRate = "runs/s"

// measuredGains holds how many times as fast as the old files each variant was, in each round.
type measuredGains struct {
	byIdentity map[[3]string]series
	control    series // the old files against themselves
}

func (g measuredGains) of(v variant) series { return g.byIdentity[v.identity()] }

// measure compares the variants with the old files. Identical variants share their runs, and one that is identical
// to the old files gains exactly 1.
func (r *programRunner) measure(variants ...variant) measuredGains {
	rate := func(v variant) tool {
		return func() []float64 { return []float64{1 / r.seconds(v)} }
	}
	c := comparison{figures: []string{runRate}, peer: rate(r.old)}
	prefixes := map[[3]string]string{}
	for _, v := range variants {
		if _, entered := prefixes[v.identity()]; !entered && v.identity() != r.old.identity() {
			prefixes[v.identity()] = v.dir + v.String()
			c.ours = append(c.ours, namedTool{prefixes[v.identity()], rate(v)})
		}
	}
	ratios := c.run(r.b, fewPairs)
	g := measuredGains{
		byIdentity: map[[3]string]series{r.old.identity(): ratios[control+runRate].constant(1)},
		control:    ratios[control+runRate],
	}
	for identity, prefix := range prefixes {
		g.byIdentity[identity] = ratios[prefix+runRate]
	}
	return g
}

// hold holds the ratio of two gains in each round against a target, beside the control.
func (g measuredGains) hold(b reporter, name string, gains, bases series, t target) {
	b.Helper()
	controlled(gains.over(b, bases), g.control).hold(b, name, t)
}

// stated returns a figure of a report as a gain in each round.
func (g measuredGains) stated(gain float64) series { return g.control.constant(gain) }

// noise returns the largest factor, either way, within the control's interval. It is 1 if there is no interval.
func (g measuredGains) noise() float64 {
	e := record.Estimated(g.control)
	if e.Low == nil {
		return 1
	}
	return max(*e.High, 1 / *e.Low)
}
