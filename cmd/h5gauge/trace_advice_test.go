package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// withSlowFiles has files whose maps are chunks, and more of them than the default cache holds.
func withSlowFiles(t *testing.T) workplace {
	w := newWorkplace(t)
	w.python(`values = np.random.default_rng(1).integers(0, 99, (100, 60, 90)).astype('f4')
for name in 'a.h5', 'b.h5':
    with h5py.File(name, 'w') as f:
        f.create_dataset('d', data=values, chunks=(1, 60, 90), compression=1)
        f.create_dataset('e', data=values[:, :50], chunks=(1, 50, 90), compression=1)`)
	return w
}

// slowScript reads series from each FILE:DATASET, prints their sum, and notes each run.
func (w workplace) slowScript(datasets string) string {
	return w.script("slow.py", `import sys
open('runs', 'a').write('x')
total = 0
for file, name in (word.split(':') for word in sys.argv[1:]):
    d = h5py.File(file)[name]
    total += sum(d[:, i * 7 % 50, i * 13 % 90].sum() for i in range(20))
print('total', total)`) + " " + datasets
}

type tracedAnswer struct {
	Title    string
	Method   record.Method
	Patterns []record.Pattern
	Advice   map[string]*record.Candidate
	Parts    []tracedAnswer
}

func TestExplainPredictsTheTracedProgram(t *testing.T) {
	w := withSlowFiles(t)
	program := w.slowScript("a.h5:d b.h5:e")
	_, o := w.trace(0, "-- "+program)
	o.says("20 reads, each covering", "(pattern ':,1,1 walk=random')",
		"The main cause of slowness is that "+record.ShapeAcrossAccess.InWords())
	answer := decode[tracedAnswer](w, w.run(0, "h5gauge explain --trace t.h5 --json --out e.h5 --out e.html").stdout.Bytes())
	if len(answer.Parts) != 1 {
		t.Fatalf("%d parts", len(answer.Parts))
	}
	for _, part := range []tracedAnswer{answer, answer.Parts[0]} {
		file, _, _ := strings.Cut(part.Title, ":")
		seen := w.run(0, "strace -P "+file+" -e pread64,read -o calls "+program+
			` >/dev/null && awk '{ sum += $NF } END { print sum }' calls`)
		predicted, actual := part.Patterns[0].Predicted.ReadBytes, decode[int64](w, seen.stdout.Bytes())
		if max(predicted-actual, actual-predicted) > actual/20+64<<10 {
			t.Errorf("%s: %d bytes are predicted, and strace sees %d", part.Title, predicted, actual)
		}
	}
	w.run(0, "h5gauge report e.h5").says("a.h5:/d", "b.h5:/e", record.ShapeAcrossAccess.InWords())
	narrowed := w.run(0, "h5gauge explain --trace t.h5 --dataset e --measure --repeat 1 --no-save").says("b.h5:/e", "measured")
	if strings.Contains(narrowed.stdout.String(), "a.h5") {
		t.Errorf("--dataset leaves a.h5 in:\n%s", &narrowed.stdout)
	}
	w.refuses("h5gauge explain --trace t.h5 --dataset other", "match none")
	w.refuses("h5gauge explain --trace t.h5 --read 1,1,1", "--read: the trace gives")
	w.refuses("h5gauge explain --trace t.h5 --out t.h5", "this is the input")
	w.refuses("h5gauge explain --trace e.h5", "not from trace")
	w.refuses("h5gauge explain a.h5 --dataset d", "add --trace")
	w.run(0, "rm a.h5; h5gauge explain --trace t.h5 --no-save").says("a.h5 is gone", "synthetic values")
}

func TestRunReplaysTheCostliestDataset(t *testing.T) {
	w := withSlowFiles(t)
	w.trace(0, "-- "+w.slowScript("a.h5:d"))
	s := w.summary("h5gauge run --trace t.h5 --repeat 1 --backend posix,sec2,core")
	for _, c := range s.Cases {
		if read := c.Phases[1]; !c.Verified || read.Transfers != 20 || read.Bytes != 20*400 {
			t.Errorf("%s: %+v", c.Backend, c)
		}
	}
	if len(s.Cases) != 3 || !slices.Equal(s.Cases[1].Chunk, []int64{1, 60, 90}) {
		t.Errorf("the cases are %+v", s.Cases)
	}
	w.refuses("h5gauge run --trace t.h5 --workers 2", "by one worker")
}

func TestTuneOnAProgramClosesTheLoop(t *testing.T) {
	w := withSlowFiles(t)
	program := w.slowScript("a.h5:d a.h5:e")
	o := w.run(0, "h5gauge tune --budget 4s --apply fast.h5 -- "+program).
		says("would make the program about", "The whole program", "Verified", "Saved the trace")
	if runs := string(w.read("runs")); runs != "x" {
		t.Errorf("the program ran %d times", len(runs))
	}
	total := regexp.MustCompile(`total \S+`).FindString(o.stdout.String())
	w.run(0, regexp.MustCompile(`h5gauge trace --swap.*`).FindString(o.stdout.String())).says(total, "fast.h5:/d")
	w.run(0, "h5diff a.h5 fast.h5")
	w.python(`f = h5py.File('fast.h5')
assert f['d'].chunks[0] > 1 and f['e'].chunks[0] > 1`)
}

func TestTuneAppliesToSeveralFilesAndRefusesChangedOnes(t *testing.T) {
	w := withSlowFiles(t)
	w.trace(0, "-- "+w.slowScript("a.h5:d b.h5:d"))
	w.refuses("h5gauge tune --trace t.h5 --apply fast.h5", "lie in 2 files", "give a folder")
	o := w.run(0, "h5gauge tune --trace t.h5 --budget 4s --apply fast/ --out advice.h5 --json").
		says("--swap a.h5=fast/a.h5", "--swap b.h5=fast/b.h5")
	answer := decode[tracedAnswer](w, o.stdout.Bytes())
	if c := answer.Advice[record.Rechunk]; c == nil || c.Program <= 1 || c.ProgramHigh != 0 || answer.Method.PageCache != record.Warm {
		t.Errorf("the advice is %+v, by %+v", c, answer.Method)
	}
	w.run(0, "h5diff a.h5 fast/a.h5 && h5diff b.h5 fast/b.h5")
	w.run(0, "h5gauge report advice.h5 --emit rechunk 2>/dev/null | sh && h5diff b.h5 rechunked/b.h5")
	w.python("h5py.File('a.h5', 'r+')['d'][0] = 0")
	w.refuses("h5gauge tune --trace t.h5 --apply other/", "a.h5 has changed since its trace")
	w.refuses("h5gauge rechunk a.h5 other.h5 --advice advice.h5", "a.h5 has changed since its trace")
}

func TestNothingIsAppliedAfterAFailure(t *testing.T) {
	w := withSlowFiles(t)
	program := w.slowScript("a.h5:d a.h5:missing")
	w.refuses("h5gauge tune --apply b.h5 -- "+program, "b.h5 exists")
	w.refuses("h5gauge tune --budget soon -- "+program, "--budget soon")
	w.run(1, "h5gauge tune --apply fast.h5 -- "+program).says("the program failed with status 1")
	w.refuses("h5gauge tune --apply fast.h5 --trace h5gauge-*-trace.h5", "program failed")
	if runs := string(w.read("runs")); runs != "x" || len(w.glob("fast.h5")) > 0 {
		t.Errorf("the program ran %d times, and there is %v", len(runs), w.glob("fast.h5"))
	}
}

func TestOneWordAfterDashesIsStillAFile(t *testing.T) {
	w := withSlowFiles(t)
	w.run(0, "chmod +x a.h5; h5gauge tune --no-save --budget 2s --read '1,:,: count=2' -- ./a.h5").says("a.h5:/d")
	w.refuses("h5gauge tune -- missing.h5", "missing.h5")
}

func TestAProgramOfSeveralProcessesGetsOneFigure(t *testing.T) {
	w := withSlowFiles(t)
	program := w.script("loader.py", `import multiprocessing
def load(i): return h5py.File('a.h5')['d'][:, i, i].sum()
with multiprocessing.Pool(2) as pool: pool.map(load, range(40))`)
	o := w.run(0, "h5gauge tune --budget 4s --no-save --json -- "+program)
	c := decode[tracedAnswer](w, o.stdout.Bytes()).Advice[record.Rechunk]
	if c == nil || c.Program <= 1 || c.Program < c.ProgramLow || c.ProgramHigh != 0 && c.ProgramHigh < c.Program {
		t.Errorf("the advice is %+v", c)
	}
}

func TestPrintedCommandsSuitTheProgram(t *testing.T) {
	w := withSlowFiles(t)
	const tune = "h5gauge tune --budget 3s --no-save "
	w.trace(0, "--keep-arguments -- "+w.slowScript("a.h5:d"))
	o := w.run(0, "mkdir elsewhere; cd elsewhere; "+tune+"--trace ../t.h5 --file a.h5 --apply fast.h5")
	w.run(0, "cd elsewhere; "+regexp.MustCompile(`h5gauge trace --swap.*`).FindString(o.stdout.String())).says("It was given")

	updater := w.script("update.py", "d = h5py.File('b.h5', 'r+')['d']\nfor i in range(3): d[:, i, i] += 1")
	o = w.run(0, tune+"--apply new.h5 -- "+updater).says("--swap cannot show the gain")
	if strings.Contains(o.stdout.String(), "trace --swap") {
		t.Errorf("a writer is to be run on the old file:\n%s", &o.stdout)
	}
	creator := w.script("create.py", `d = h5py.File('c.h5', 'w').create_dataset('d', (30, 60, 200), 'f4', chunks=(30, 60, 200), compression=1)
for i in range(30): d[i] = np.random.random((60, 200))`)
	w.run(0, tune+"--emit h5py --apply never.h5 -- "+creator).says("where `d` is created", "creates that dataset itself")
}

func TestTuneTellsHowToMakeAVirtualDatasetReal(t *testing.T) {
	w := newWorkplace(t)
	w.python(`layout = h5py.VirtualLayout((8, 64), 'i4')
with h5py.File('part.h5', 'w') as f: layout[:] = h5py.VirtualSource(f.create_dataset('d', data=np.ones((8, 64), 'i4')))
with h5py.File('view.h5', 'w') as f: f.create_virtual_dataset('d', layout)`)
	program := w.script("a.py", "h5py.File('view.h5')['d'][:, 1]")
	o := w.run(0, "h5gauge tune --rerun --no-save -- "+program).fitsTheTerminal().says("view.h5:/d is a virtual dataset")
	w.run(0, regexp.MustCompile(`h5gauge rechunk.*`).FindString(o.stdout.String())).says("Verified", "/d virtual 8,64")
}
