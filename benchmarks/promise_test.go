package benchmarks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// How far tune's figures may be from the real ones, as a factor either way.
const (
	timeTolerance = 1.25
	sizeTolerance = 1.05
)

// A userFile is a float32 dataset with shuffle and gzip 1, and the reads of its user's program.
type userFile struct {
	name, file, dataset string
	shape, chunk        []int64
	written             int64 // steps of the first axis, if not all
	budget              string
	reads               []string
}

const twentySeries = ":,1,1 walk=random count=20"

var userFiles = []userFile{
	{name: "series-from-maps", file: "a.h5", dataset: "d", budget: "15s",
		shape: []int64{200, 90, 180}, chunk: []int64{1, 90, 180}, reads: []string{twentySeries}},
	{name: "maps-from-series", file: "a.nc", dataset: "tas", budget: "15s",
		shape: []int64{400, 180, 360}, chunk: []int64{400, 10, 10}, reads: []string{"1,:,: walk=random count=4"}},
	{name: "mix", file: "a.nc", dataset: "tas", budget: "20s",
		shape: []int64{730, 180, 360}, chunk: []int64{1, 180, 360},
		reads: []string{"30,:,: count=1", ":,1,1 walk=random count=4"}},
	{name: "nested", file: "a.h5", dataset: "run/detector/d", budget: "15s",
		shape: []int64{2048, 2048}, chunk: []int64{1, 2048}, reads: []string{"200,200 walk=random count=50"}},
	{name: "sparse", file: "a.h5", dataset: "d", budget: "15s", written: 200,
		shape: []int64{2000, 90, 180}, chunk: []int64{1, 90, 180}, reads: []string{twentySeries}},
	{name: "tiny-chunks", file: "a.h5", dataset: "d", budget: "15s",
		shape: []int64{100000, 6}, chunk: []int64{1, 6}, reads: []string{"2000,:"}},
	{name: "large", file: "a.nc", dataset: "tas", budget: "30s",
		shape: []int64{2000, 180, 360}, chunk: []int64{1, 180, 360},
		reads: []string{":,1,1 walk=random count=3", "1,:,: walk=random count=3"}},
}

// user returns a command line of testdata/user.py. PYTHON names the interpreter.
func user(arguments ...string) []string {
	script, _ := filepath.Abs("testdata/user.py")
	return append([]string{cmp.Or(os.Getenv("PYTHON"), "/usr/bin/python3"), script}, arguments...)
}

// A promise is what tune's JSON says of a layout.
type promise struct {
	Role      string
	Chunk     record.Extents
	Seconds   float64
	Low       float64 `json:"seconds_low"`
	High      float64 `json:"seconds_high"`
	FileBytes float64 `json:"file_bytes"`
	Measured  bool
	Basis     string `json:"speedup_basis"`
}

type tuneResult struct {
	Candidates []promise
	Advice     struct{ Rechunk *promise }
}

func (r tuneResult) current(b *testing.B) promise {
	i := slices.IndexFunc(r.Candidates, func(p promise) bool { return p.Role == record.Current })
	if i < 0 {
		b.Fatal("tune has no row for the current layout")
	}
	return r.Candidates[i]
}

// hold holds the promised time against the real ones. An extrapolated time's interval must cover them too.
func (p promise) hold(b *testing.B, name string, actual series) {
	b.Helper()
	relative(b, actual.constant(p.Seconds), actual).hold(b, "promised/"+name, withinFactor(timeTolerance))
	if !p.Measured && p.High > 0 {
		absolute(b, actual).hold(b, name+"-s", target{p.Low, p.High})
	}
}

const patternSeed = 7

func (u userFile) tune(b *testing.B, dir string) tuneResult {
	library := strings.TrimSpace(string(execute(b, dir, user("library", u.file)...).output))
	line := fmt.Sprintf("tune %s:%s --json --no-save --page-cache cold --seed %d --budget %s --library %s "+
		"--filter shuffle,gzip:1",
		u.file, u.dataset, patternSeed, u.budget, library)
	command := h5gauge(line)
	for _, read := range u.reads {
		command = append(command, "--read", read)
	}
	return decode[tuneResult](b, execute(b, dir, command...))
}

// writeBoxes saves the boxes that tune was asked about, as the start and the end on each axis.
func (u userFile) writeBoxes(b *testing.B, path string) {
	d := storage.Dataset{Shape: u.shape, Type: storage.Type{Class: storage.Float, Size: 4}}
	patterns := make([][][][2]int64, len(u.reads))
	for i, read := range u.reads {
		pattern, err := plan.Parse(read)
		must(b, err)
		boxes, err := plan.New(d, pattern, patternSeed)
		must(b, err)
		for box := range boxes.All() {
			var axes [][2]int64
			for a, start := range box.Start {
				axes = append(axes, [2]int64{start, box.End(a)})
			}
			patterns[i] = append(patterns[i], axes)
		}
	}
	text, err := json.Marshal(patterns)
	must(b, err)
	must(b, os.WriteFile(path, text, 0o600))
}

// reader returns a tool that runs the user's program on a file, with some repeats in one process. Its figures are the
// medians of the program's time, and of the part of it inside libhdf5.
func (u userFile) reader(b *testing.B, dir, file string, repeats int) tool {
	preload := []string{"env", "LD_PRELOAD=" + filepath.Join(dir, "stopwatch.so")}
	command := slices.Concat(preload, user("read", u.dataset, "boxes.json", strconv.Itoa(repeats), file))
	return func() []float64 {
		var program, library []float64
		for _, seconds := range decode[[]struct{ Program, Library float64 }](b, execute(b, dir, command...)) {
			program = append(program, seconds.Program)
			library = append(library, seconds.Library)
		}
		return []float64{record.Median(program), record.Median(library)}
	}
}

// Each file is tuned and rewritten in the advised chunk, and the same h5py or netCDF4 program reads
// both. testdata/stopwatch.c takes the time inside libhdf5, which is what tune promises.
func BenchmarkFollowTheAdvice(b *testing.B) {
	for _, u := range userFiles {
		b.Run(u.name, func(b *testing.B) {
			dir := b.TempDir()
			stopwatch := filepath.Join(dir, "stopwatch.so")
			execute(b, "testdata", "cc", "-O2", "-shared", "-fPIC", "-o", stopwatch, "stopwatch.c")
			u.writeBoxes(b, filepath.Join(dir, "boxes.json"))
			written := strconv.FormatInt(cmp.Or(u.written, u.shape[0]), 10)
			execute(b, dir, user("make", u.file, u.dataset, units.List(u.shape), units.List(u.chunk), written)...)

			tuned := u.tune(b, dir)
			current, advice := tuned.current(b), tuned.Advice.Rechunk
			if advice == nil {
				b.Fatal("tune advises no new layout")
			}
			rewritten := "new-" + u.file
			execute(b, dir, user("rewrite", u.file, u.dataset, rewritten, advice.Chunk.String())...)
			info, err := os.Stat(filepath.Join(dir, rewritten))
			must(b, err)

			seconds := inRounds(fewPairs, u.reader(b, dir, u.file, 1), u.reader(b, dir, rewritten, 5))
			before, after := seconds[0], seconds[1]
			b.Logf("chunk %s (%s)", advice.Chunk, advice.Basis)
			relative(b, before[0], after[0]).hold(b, "program-speedup", noLessThan(1))
			current.hold(b, "real-before", before[1])
			advice.hold(b, "real-after", after[1])
			exactly(b, ratio(b, advice.FileBytes, float64(info.Size())), "promised/real-size", withinFactor(sizeTolerance))
		})
	}
}

// tune's time for the current layout, from a small trial, is held against a whole run.
func BenchmarkExtrapolation(b *testing.B) {
	const maps = "--shape 400,180,360 --filter shuffle,gzip:1 "
	for _, c := range []struct{ name, dataset, flag, pattern string }{
		{"slow-chunks", "--shape 2000000 --type f8 --chunk 100000 --filter gzip:9", "--write", ":"},
		{"maps-into-series", maps + "--chunk 100,30,30 --chunk-cache 64M", "--write", "1,:,:"},
		{"series-from-maps", maps + "--chunk 1,180,360", "--read", ":,1,1 count=3"},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := b.TempDir()
			tune := h5gauge("tune --json --no-save --budget 10s "+c.dataset, c.flag, c.pattern)
			tuned := decode[tuneResult](b, execute(b, dir, tune...))
			run := h5gauge("run --json --no-save --no-verify --backend sec2 "+c.dataset, "--repeat", strconv.Itoa(fewPairs), c.flag, c.pattern)
			if c.flag == "--write" {
				run = append(run, "--read", "none")
			}
			phases := decode[runResult](b, execute(b, dir, run...)).Cases[0].Phases
			current := tuned.current(b)
			b.Logf("the time is %s", current.Basis)
			current.hold(b, "real", phases[len(phases)-1].Seconds)
		})
	}
}
