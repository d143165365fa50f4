package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/native/mpi/mpitest"
	"github.com/h5gauge/h5gauge/internal/remote/remotetest"
)

// A shellExample is one command of an sh block.
type shellExample struct {
	line  string
	suite string // the last toml block before it, if any
}

var (
	exampleBlock = regexp.MustCompile("(?s)```(sh|toml)\n(.*?)```")
	comment      = regexp.MustCompile(`(^|\s)#.*`)
	assignments  = regexp.MustCompile(`^(\w+=("[^"]*"|\S*)\s*)*`)
)

func examplesIn(text string) (examples []shellExample) {
	suite := ""
	for _, block := range exampleBlock.FindAllStringSubmatch(text, -1) {
		if block[1] == "toml" {
			suite = block[2]
			continue
		}
		for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", " ")) {
			command := strings.Join(strings.Fields(comment.ReplaceAllString(line, "")), " ")
			if command != "" {
				examples = append(examples, shellExample{command, suite})
			}
		}
	}
	return examples
}

// program returns the first word after any assignments to variables, or nothing if there are only those.
func (e shellExample) program() string {
	word, _, _ := strings.Cut(assignments.ReplaceAllString(e.line, ""), " ")
	return word
}

var (
	runnablePrograms = []string{"h5gauge", "mpirun", "python", "find", "mkdir", "cp", "ptrepack"}
	// These need a container engine, a cluster, a network or root, or they build the project or prepare to.
	unrunnablePrograms = []string{"docker", "sudo", "micromamba", "sbatch", "srun", "make", "go", ".ci/run", "export", ""}
)

func (e shellExample) needsMPI() bool {
	return slices.Contains(runnablePrograms, e.program()) && strings.Contains(e.line, "mpirun ")
}

// exampleFiles makes the files that the examples of every page may read.
const exampleFiles = `import netCDF4, os
values = np.random.default_rng(1).random((40, 60, 90), 'f4')
def climate(name, first, steps, format='NETCDF4', **storage):
    with netCDF4.Dataset(name, 'w', format=format) as f:
        for axis, points in ('time', range(first, first + steps)), ('lat', range(60)), ('lon', range(90)):
            f.createDimension(axis, None if axis == 'time' else len(points))
            f.createVariable(axis, 'f8', [axis])[:] = points
        f['time'].units = 'days since 2000-01-01'
        f.createVariable('tas', 'f4', ['time', 'lat', 'lon'], **storage)[:] = values[first:first + steps]
maps = dict(chunksizes=(1, 60, 90), zlib=True, complevel=1)
climate('data.nc', 0, 40, **maps)
climate('classic.nc', 0, 40, 'NETCDF3_CLASSIC')
with h5py.File('data.h5', 'w') as f:
    f.create_dataset('g/d', data=values, chunks=(1, 60, 90), compression=1)
os.mkdir('days')
for i in range(2):
    climate(f'days/{i}.nc', 20 * i, 20, **maps)
    with h5py.File(f'scan_{i}.h5', 'w') as f:
        f['g/d'] = values[i]
with open('analysis.py', 'w') as f:
    f.write("import h5py\nfor i in range(20): h5py.File('data.nc')['tas'][:, i, i]\n")`

// runManual runs the chosen examples of each page in their order, in a folder of the page's own.
func runManual(t *testing.T, choose func([]shellExample) []shellExample) {
	files := newWorkplace(t)
	files.python(exampleFiles)
	for _, page := range append(manualPages(t), "README.md", "CONTRIBUTING.md") {
		examples := choose(examplesIn(document(t, page)))
		if len(examples) == 0 {
			continue
		}
		t.Run(path.Base(page), func(t *testing.T) {
			w := newWorkplace(t)
			w.must(os.CopyFS(w.dir, os.DirFS(files.dir)))
			for _, e := range examples {
				w.runExample(e)
			}
		})
	}
}

func serialExamples(all []shellExample) []shellExample {
	return slices.DeleteFunc(all, shellExample.needsMPI)
}

var savedResult = regexp.MustCompile(`--out (\S+)`)

// mpiExamples returns the examples that need MPI, and those that save a result which one of them names.
func mpiExamples(all []shellExample) (chosen []shellExample) {
	for i, e := range all {
		saved := savedResult.FindStringSubmatch(e.line)
		readsIt := func(later shellExample) bool { return later.needsMPI() && strings.Contains(later.line, saved[1]) }
		if e.needsMPI() || saved != nil && slices.ContainsFunc(all[i+1:], readsIt) {
			chosen = append(chosen, e)
		}
	}
	return chosen
}

func TestExamplesOfTheManual(t *testing.T) { runManual(t, serialExamples) }

func TestOnlyTheMPITestsRunMPIExamples(t *testing.T) {
	const page = "```sh\nh5gauge tune a --out a.h5 # advice\nh5gauge run --out b.h5\ndocker run \\\n  mpirun x\nA=\"b c\" mpirun x a.h5\n```"
	tune := shellExample{line: "h5gauge tune a --out a.h5"}
	serial := []shellExample{tune, {line: "h5gauge run --out b.h5"}, {line: "docker run mpirun x"}}
	if got := serialExamples(examplesIn(page)); !slices.Equal(got, serial) {
		t.Errorf("the serial examples are %q", got)
	}
	if got := mpiExamples(examplesIn(page)); !slices.Equal(got, []shellExample{tune, {line: `A="b c" mpirun x a.h5`}}) {
		t.Errorf("the MPI examples are %q", got)
	}
}

var (
	makeTarget   = regexp.MustCompile(`^(?:sudo )?make ([a-z-]+)`)
	absoluteDir  = regexp.MustCompile(`--dir /(\S+)`)
	pluginFilter = regexp.MustCompile(`--filter \S*\b(lzf|bzip2|lz4|zstd|blosc2?|bitshuffle|zfp|szip)\b\S*`)
	launcher     = regexp.MustCompile(`mpirun .*?(h5gauge |python )`)
	subcommand   = regexp.MustCompile(`h5gauge (\w+)`)
	gate         = regexp.MustCompile(`--fail-slower|--strict`)
)

// runExample runs a shortened example, and requires its exit status.
func (w workplace) runExample(e shellExample) {
	if target := makeTarget.FindStringSubmatch(e.line); target != nil {
		checkout, err := filepath.Abs("../..")
		w.must(err)
		w.run(0, fmt.Sprintf("make --dry-run -C %q %s", checkout, target[1]))
	}
	if slices.Contains(unrunnablePrograms, e.program()) {
		return
	}
	if !slices.Contains(runnablePrograms, e.program()) {
		w.Fatalf("%s\nstarts with a program that is in neither runnablePrograms nor unrunnablePrograms", e.line)
	}
	if strings.Contains(e.line, "posix-direct") && !w.onDisk() {
		w.Logf("%s\nis not run, since a file system in memory may refuse O_DIRECT", e.line)
		return
	}
	line, status := w.shorten(e)
	for _, dir := range absoluteDir.FindAllStringSubmatch(line, -1) {
		w.must(os.MkdirAll(filepath.Join(w.dir, dir[1]), 0o777))
	}
	line = absoluteDir.ReplaceAllString(line, "--dir $1")
	line = pluginFilter.ReplaceAllStringFunc(line, w.availableFilter)
	line = launcher.ReplaceAllString(line, mpitest.Launcher(2)+"$1")
	line = strings.ReplaceAll(line, "python ", "/usr/bin/python3 ")
	if remoteExample.MatchString(line) {
		line = w.onLoopback(line)
	}
	budget := 2
	if strings.Contains(line, "--rerun") {
		budget = 5
	}
	w.runWithinBudget(status, line, budget)
}

var remoteExample = regexp.MustCompile(`s3://|https://host/`)

// onLoopback returns a line that finds data.nc on a server of the test, whether it names a bucket or a web server.
func (w workplace) onLoopback(line string) string {
	handler, contents := remotetest.S3(w)
	s := remotetest.New(w, handler)
	data := w.read("data.nc")
	_, err := contents.PutObject(remotetest.Bucket, "data.nc", nil, bytes.NewReader(data), int64(len(data)), nil)
	w.must(err)
	line = strings.ReplaceAll(line, "https://host/", s.URL+"/"+remotetest.Bucket+"/")
	return "export " + strings.Join(remotetest.Environment(s.URL), " ") + "; " + line
}

var shortBudget = regexp.MustCompile(`needs a budget of at least|too short to measure anything`)

// runWithinBudget gives tune a budget, and doubles it while tune refuses it. The least that tune accepts depends on
// the patterns and, with --rerun, on how long the program took, which a busy machine makes longer.
func (w workplace) runWithinBudget(status int, line string, seconds int) {
	o := w.start(strings.Replace(line, "h5gauge tune ", fmt.Sprintf("h5gauge tune --budget %ds ", seconds), 1))
	o.end()
	if shortBudget.Match(o.stderr.Bytes()) && time.Duration(seconds)*time.Second < hung {
		w.runWithinBudget(status, line, 2*seconds)
		return
	}
	w.Logf("%v of CPU time: %s", o.cmd.ProcessState.UserTime()+o.cmd.ProcessState.SystemTime(), line)
	o.requireStatus(status)
}

// availableFilter returns a --filter flag as it is, or a built-in filter if this libhdf5 lacks the flag's plugin.
func (w workplace) availableFilter(flag string) string {
	name := pluginFilter.FindStringSubmatch(flag)[1]
	probe := exec.CommandContext(w.Context(), "h5gauge", "rechunk", "data.h5", "probe.h5", "--dry-run", "--filter", name)
	probe.Dir = w.dir
	if probe.Run() != nil {
		return "--filter fletcher32"
	}
	return flag
}

// shortVariables shorten each command. With one repeat there is no interval, so no exit status depends on a time.
var shortVariables = map[string]string{
	"run":     "H5GAUGE_REPEAT=1 H5GAUGE_NO_SYNC=true",
	"explain": "H5GAUGE_REPEAT=1",
	"meta":    "H5GAUGE_REPEAT=1 H5GAUGE_COUNT=4",
	"suite":   "H5GAUGE_REPEAT=1 H5GAUGE_COUNT=4",
	"tune":    "H5GAUGE_MAX_SCRATCH=8M H5GAUGE_PAGE_CACHE=warm H5GAUGE_NO_SYNC=true",
	"beff":    "H5GAUGE_LOOP=1 H5GAUGE_MAX_SCRATCH=8M H5GAUGE_NO_SYNC=true",
}

// shortValues shorten what a variable cannot, since the example or its suite file gives a value of its own.
var shortValues = []struct {
	long  *regexp.Regexp
	short string
}{
	{regexp.MustCompile(`(--duration |duration = ")\w+`), "${1}10ms"},
	{regexp.MustCompile(`(--shape |shape = ")\d+[MGT](iB)?`), "${1}4MiB"},
	{regexp.MustCompile(`(--repeat |repeat = | -i )\d+`), "${1}1"},
	{regexp.MustCompile(`(--count |count = )\d+`), "${1}4"},
	{regexp.MustCompile(`count=\d{3,}`), "count=20"},
	{regexp.MustCompile(`--max-size \w+`), "--max-size 8K"},
	{regexp.MustCompile(` --budget \w+`), ""},
}

func withShortValues(text string) string {
	for _, value := range shortValues {
		text = value.long.ReplaceAllString(text, value.short)
	}
	return text
}

var (
	ownShape    = regexp.MustCompile(`--(like|trace|shape|rank-shape) `)
	suiteFile   = regexp.MustCompile(`\S+\.toml`)
	onlyReads   = regexp.MustCompile(`--(print|check)`)
	requirement = regexp.MustCompile(`(?m)^require`)
)

// undecided is the exit status of a requirement or a gate that has no interval to judge.
const undecided = 3

// shorten returns a line that does an example's work on a small scale, and the exit status that it must have.
func (w workplace) shorten(e shellExample) (line string, status int) {
	line = withShortValues(e.line)
	match := subcommand.FindStringSubmatch(line)
	if match == nil {
		return line, 0
	}
	command := match[1]
	variables := shortVariables[command]
	switch {
	case command == "run" && !ownShape.MatchString(line):
		variables += " H5GAUGE_SHAPE=1M"
	case command == "beff" && strings.Contains(line, "--network"):
		variables = "H5GAUGE_LOOP=1 H5GAUGE_MAX_SIZE=8K"
	case command == "tune" && strings.Contains(line, "--read"):
		// A cache smaller than the files makes the gain so large that later examples always find advice to apply.
		variables += " H5GAUGE_CHUNK_CACHE=128K"
	case command == "compare" && gate.MatchString(line):
		status = undecided
	case command == "suite":
		line, status = w.shortenSuite(line, e.suite)
	}
	if variables == "" {
		return line, status
	}
	return "export " + variables + "; " + line, status
}

// shortenSuite saves a short form of the suite that a line runs. That is the page's own if the line names a file
// and the page has shown one, and otherwise the built-in suite.
func (w workplace) shortenSuite(line, shown string) (string, int) {
	name, text := suiteFile.FindString(line), shown
	if name == "" || shown == "" {
		text = builtInSuite()
	}
	if name == "" && !onlyReads.MatchString(line) {
		name = "built-in.toml"
		line += " " + name
	}
	if name != "" {
		w.suite(name, withShortValues(text))
	}
	if requirement.MatchString(text) && !onlyReads.MatchString(line) {
		return line, undecided
	}
	return line, 0
}
