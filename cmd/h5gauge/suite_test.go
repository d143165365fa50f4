package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

type suiteResult struct {
	Complete bool
	Jobs     []struct {
		Name, Command, Status, Reason string
		Requirements                  []record.Requirement
		Cases                         []struct{ Backend string }
	}
}

func (s suiteResult) statuses() string {
	var all []string
	for _, job := range s.Jobs {
		all = append(all, job.Status)
	}
	return strings.Join(all, " ")
}

func (w workplace) suite(name, text string) {
	w.must(os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o666))
}

const everyCommand = `[defaults]
shape = "256KiB"
count = 10

[[job]]
name = "small"
repeat = 6
backend = ["posix", "sec2"]
read = ["4KiB walk=random"]
update = "4KiB reads=50%"
require = ["read.iops >= 0.001", "update.read.p99 <= 1h", "write.mib_per_s > 0", "read.vs_posix >= 0"]

[[job]]
name = "names"
command = "meta"
kind = "files"
require = "create.ops_per_s > 0"

[[job]]
name = "effective"
command = "beff"
loop = 1
max-size = "8K"
dir = "/dev/shm"
max-scratch = "8M"

[[job]]
name = "why"
command = "explain"
input = "$(touch made).h5"
measure = true

[[job]]
name = "old"
command = "h5perf"
num-bytes = [64, 64]
min-xfer-size = [8, 64]
`

func TestASuiteRunsEveryCommandIntoOneResult(t *testing.T) {
	w := newWorkplace(t)
	w.python("h5py.File('$(touch made).h5', 'w')['d'] = np.arange(65536, dtype='f4')")
	w.suite("s.toml", everyCommand)
	shown := w.run(0, "h5gauge suite s.toml --out a.h5 --out a.json --out a.html --out a.md --out a.csv --out a.cubex").
		fitsTheTerminal().says("Job 5 of 5: old", "Accepted: the file system met 5 of 5 requirements.", "5 jobs of")
	s := decode[suiteResult](w, w.read("a.json"))
	if s.statuses() != "pass pass pass pass pass" || len(s.Jobs[0].Cases) != 2 || s.Jobs[2].Command != "beff" ||
		len(s.Jobs[0].Requirements[0].Checks) != 2 || len(s.Jobs[0].Requirements[3].Checks) != 1 {
		t.Errorf("the jobs are %+v", s.Jobs)
	}
	if again := w.run(0, "h5gauge report a.h5"); again.stdout.String() != shown.stdout.String() {
		t.Errorf("saved, it reads:\n%s", &again.stdout)
	}
	if len(w.glob("made")) > 0 || len(w.glob("h5gauge-*")) > 0 {
		t.Errorf("the folder has %v", w.glob("*"))
	}
	w.run(0, "h5gauge suite s.toml --job Names --job small --out b.h5")
	w.run(0, "h5gauge compare a.h5 b.h5").says("small: sec2", "names: posix", "Only in the old result - effective - why - old")
	w.run(0, "h5gauge compare a.h5 a.h5").says("effective: b_eff")
}

func TestASuiteGoesOnAfterAFailureAndTellsItsVerdict(t *testing.T) {
	w := newWorkplace(t)
	const head = "[defaults]\nshape = '64KiB'\nbackend = 'posix'\n"
	const unknown = "[[job]]\nrepeat = 2\nrequire = 'read.iops > 0'\n[[job]]\n"
	w.suite("fail.toml", head+"[[job]]\nshape = '100TiB'\n[[job]]\nrepeat = 6\nrequire = 'write.p50 <= 1ns'\n"+unknown)
	s := decode[suiteResult](w, w.run(1, "h5gauge suite fail.toml --json --no-save").says("failed: job 1; job 2").stdout.Bytes())
	if s.statuses() != "fail fail unknown pass" || !strings.Contains(s.Jobs[0].Reason, "scratch space") {
		t.Errorf("the jobs are %+v", s.Jobs)
	}
	w.suite("unknown.toml", head+unknown)
	w.run(3, "h5gauge suite unknown.toml --no-save").says("fewer than 6 repeats give no interval", "could not be judged: job 1")
	w.requireNoScratch()
}

func TestAnInterruptedSuiteKeepsWhatItFinished(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorkplace(t)
			w.suite("s.toml", "[defaults]\nshape = '64KiB'\n[[job]]\n[[job]]\nwrite = '4KiB'\nno-sync = true\nduration = '1h'\n[[job]]\n")
			running := w.start("exec h5gauge suite s.toml --out result.json")
			w.awaitResult()
			running.signal(signal).wait(status)
			if s := decode[suiteResult](w, w.read("result.json")); s.Complete || s.statuses() != "pass unknown unknown" || len(s.Jobs[0].Cases) == 0 {
				t.Errorf("it kept %+v", s)
			}
		})
	}
}

func TestAWrongSuiteIsRefusedAtItsLine(t *testing.T) {
	w := newWorkplace(t)
	for text, want := range map[string][]string{
		"durration = '2s'":            {"line 5", `"durration"`, `nearest is "duration"`},
		"shape = '12 parsecs'":        {"line 5", "--shape"},
		"backend = 'sec3'":            {"line 5", "sec2"},
		"repeat =\u00a02":             {"line 5", "no-break space"},
		"duration = 2s":               {"line 5", "quotes"},
		"command = 'rm -r /'":         {"line 5", "meta"},
		"command = 'tune'\napply='x'": {"line 6", "cannot be set in a suite"},
		"require = 'read.iop >= 3'":   {"line 5", `nearest is "iops"`},
		"require = 'update.iops > 3'": {"line 5", "no operation"},
		"require = 'read.p99 <= 5'":   {"line 5", "unit"},
		"name = 'First'":              {"line 4", "earlier job"},
		"repeat = 6\nrepeat = 7":      {"line 6"},
		"[[jobs]]":                    {"line 5", "[[job]]"},
		"dir = 'nowhere'":             {"line 5", "nowhere"},
	} {
		w.suite("s.toml", "[[job]]\nname = 'first'\n\n[[job]]\n"+text+"\n")
		w.refuses("h5gauge suite s.toml", append(want, "s.toml")...)
	}
	w.refuses("h5gauge suite --job nothing", "streaming")
}

func TestTheBuiltInSuiteIsAFileToStartFrom(t *testing.T) {
	w := newWorkplace(t)
	text := w.run(0, "h5gauge suite --print").says("streaming", "small random", "mixed", "metadata", "scaling").stdout.String()
	w.suite("s.toml", strings.ReplaceAll(text, "# require = ", "require = "))
	w.run(0, "h5gauge suite s.toml --check").says("in order", "Without --check, it runs", ": h5gauge run")
	for _, example := range blocks(t, "docs/accepting.md", "toml") {
		w.suite("s.toml", example)
		w.run(0, "h5gauge suite s.toml --check --dir .")
	}
}

func TestSeveralResultsShareAPage(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, "for n in 1 2 3; do h5gauge run --repeat 6 --shape 64KiB --backend posix,sec2 --out $n.h5; done; h5gauge meta --count 5 --kind files --out m.h5")
	w.python(`for name, day in ('1', 9), ('2', 1), ('3', 5): h5py.File(name + '.h5', 'a').attrs['started'] = '2026-01-0%dT00:00:00Z' % day`)
	o := decode[record.Overview](w, w.run(0, "h5gauge report 1.h5 2.h5 3.h5 --json --out all.html --out all.csv --out all.h5").stdout.Bytes())
	order := []string{o.Results[0].File, o.Results[1].File, o.Results[2].File}
	alone := decode[summary](w, w.run(0, "h5gauge report 1.h5 --json").stdout.Bytes()).Cases[1].Phases[1].Rate.Median
	if !o.Trend || !slices.Equal(order, []string{"2.h5", "3.h5", "1.h5"}) || len(o.Figures) != 4 || o.Figures[3].Rates[2].Median != alone {
		t.Errorf("the overview is %+v", o)
	}
	w.run(0, "cat all.html").says("days since 2026-01-01")
	w.run(0, "h5gauge report all.h5").fitsTheTerminal().says("The 3 results", "from the oldest to the newest", "sec2 read")
	w.python(`h5py.File('2.h5', 'a')['environment'].attrs['host'] = '<b>other'`)
	w.run(0, "h5gauge report 1.h5 2.h5 --out two.html; cat two.html").says("The 2 results", "Side by side", "&lt;b&gt;other")
	w.run(0, "h5gauge report 1.h5 m.h5").says("no measurement in common")
	w.refuses("h5gauge report 1.h5 2.h5 --out 2.h5", "only ever read")
	w.refuses("h5gauge report 1.h5 2.h5 --out both.cubex", "one result")
}

func TestAnOverviewOfSuitesTellsTheirJobsSettingsAndSharesOneTimeAxis(t *testing.T) {
	w := newWorkplace(t)
	w.suite("s.toml", "[[job]]\nname = 'a'\nshape = '64KiB'\nbackend = ['posix']\n")
	w.run(0, "h5gauge meta --count 5 --kind files --repeat 1 --out m.h5; for n in 1 2; do h5gauge suite s.toml --repeat $n --out $n.h5; done")
	w.python(`for name, day in ('m', 1), ('1', 2), ('2', 9): h5py.File(name + '.h5', 'a').attrs['started'] = '2026-01-0%dT00:00:00Z' % day`)
	w.run(0, "h5gauge report 1.h5 2.h5").says("repeat: 1 (1.h5) and 2 (2.h5)")
	both := w.run(0, "h5gauge report m.h5 1.h5 2.h5 --out all.html; cat all.html").stdout.String()
	for _, wrong := range []string{"sync: ", "0.000000001"} {
		if strings.Contains(both, wrong) {
			t.Errorf("the overview has %q", wrong)
		}
	}
}
