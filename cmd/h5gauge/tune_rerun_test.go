package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
)

// withWindowReader builds testdata/window.c, and a file whose chunks are whole rows.
func withWindowReader(t *testing.T) workplace {
	w := newWorkplace(t)
	w.compile("window.c", "window", debianHDF5)
	w.python("h5py.File('in.h5', 'w').create_dataset('d', data=np.arange(256 * 4096, dtype='i4').reshape(256, 4096), chunks=(4, 4096))")
	return w
}

func (w workplace) runsLogged() []string {
	return strings.Split(strings.TrimSuffix(string(w.read("runs.log")), "\n"), "\n")
}

// requireNothingApplied also requires that the program's last run was on its own file.
func (w workplace) requireNothingApplied() {
	w.Helper()
	w.requireNoScratch()
	if runs := w.runsLogged(); len(w.glob("fast.h5")) > 0 || !strings.HasPrefix(runs[len(runs)-1], "old") {
		w.Errorf("the folder has %v after the runs %q", w.glob("*"), runs)
	}
}

const rerunWindow = "h5gauge tune --rerun --apply fast.h5 --out r.h5 --out r.json --out r.html -- ./window in.h5 "

// briefly halves the search before the reruns, for tests that need any new layout and no measured gain. The
// budget still holds the fewest runs on a busy machine.
const briefly = "H5GAUGE_BUDGET=24s "

func TestRerunsFindTheChunkForAProgramThatFollowsThem(t *testing.T) {
	w := withWindowReader(t)
	input := w.read("in.h5")
	o := w.run(0, "echo typed | "+rerunWindow).fitsTheTerminal().says("as fast", "(measured;", "Verified")
	w.requireNoScratch()
	if strings.Count(o.stdout.String(), "have the program open `fast.h5`") != 1 {
		t.Errorf("the report must say once how to use the new file:\n%s", &o.stdout)
	}

	result := decode[struct {
		Advice struct{ Rechunk record.Candidate }
		Reruns []record.Rerun
	}](w, w.read("r.json"))
	advice := result.Advice.Rechunk
	if advice.ProgramBasis != "measured" || advice.ProgramLow <= 1 || advice.ProgramHigh < advice.Program || advice.Chunk[1] > 1024 {
		t.Errorf("the advice is %+v", advice)
	}
	var announced int
	_, rest, _ := strings.Cut(o.stderr.String(), "will be run up to ")
	_, err := fmt.Sscan(rest, &announced)
	w.must(err)
	counted := 0
	for _, r := range result.Reruns {
		counted += r.Runs
	}
	runs := w.runsLogged()
	if len(runs) != 1+counted || counted > announced || runs[len(runs)-1] != "old typed" ||
		strings.Count(strings.Join(runs, " "), "typed") != len(runs) {
		t.Errorf("%d runs were announced and %d recorded, and the program logged %q", announced, counted, runs)
	}
	if strings.Count(o.stdout.String(), ": sum ") != 1 || !bytes.Equal(input, w.read("in.h5")) {
		t.Errorf("a rerun's output was shown, or the input has changed:\n%s", &o.stdout)
	}

	// The saved result gives the same report and the same file.
	w.run(0, "h5gauge report r.h5").says("chunk "+advice.Chunk.String(), "(measured;")
	w.run(0, "h5gauge rechunk in.h5 again.h5 --advice r.h5 && h5diff in.h5 fast.h5")
	w.python(fmt.Sprintf("assert h5py.File('fast.h5')['d'].chunks == h5py.File('again.h5')['d'].chunks == (%s)", advice.Chunk))
}

func TestNothingIsAppliedIfARerunChangesTheOutput(t *testing.T) {
	for mode, want := range map[string][]string{
		"print": {"first in standard output, line 1", "before: process", "sum 1307390400", "sum 1307390401"},
		"save":  {"first in result.h5, dataset /sum"},
	} {
		t.Run(mode, func(t *testing.T) {
			w := withWindowReader(t)
			w.run(1, briefly+rerunWindow+mode).says(append(want, "output changes", "nothing is applied")...)
			w.requireNothingApplied()
			w.run(2, "h5gauge rechunk in.h5 fast.h5 --advice r.h5").says("no new layout")
			if bytes.Contains(w.read("r.json"), []byte("1307390401")) {
				t.Error("the result holds the program's output")
			}
		})
	}
}

func TestALayoutOnWhichTheProgramFailsIsOut(t *testing.T) {
	w := withWindowReader(t)
	w.run(0, briefly+rerunWindow+"fail").says("Ruled out: chunk", "failed with status 3", "secret complaint", "nothing was written")
	w.requireNothingApplied()
	if bytes.Contains(w.read("r.json"), []byte("secret complaint")) {
		t.Error("the result holds the program's output")
	}
}

func TestRerunRefusals(t *testing.T) {
	w := withWindowReader(t)
	w.refuses("h5gauge tune --rerun in.h5", "--rerun", "needs the program")
	for rest, want := range map[string]string{
		"-- ./window in.h5 write":                  "opens its input in.h5 for writing",
		"--budget 2s -- ./window in.h5 quick":      "--rerun needs a budget of at least",
		"--max-scratch 3M -- ./window in.h5 quick": "for one copy of the program's files",
	} {
		w.run(2, "rm -f runs.log; h5gauge tune --rerun --apply fast.h5 --no-save "+rest).says(want)
		w.requireNothingApplied()
		if runs := w.runsLogged(); len(runs) != 1 {
			t.Errorf("%s: the runs were %q", rest, runs)
		}
	}
	w.run(1, briefly+"h5gauge tune --rerun --apply fast.h5 --no-save -- sh -c './window in.h5 quick && mkdir once'").
		says("it must be able to run twice", "File exists")
	w.requireNothingApplied()
}

func TestRerunsKeepToTheScratchSpace(t *testing.T) {
	w := withWindowReader(t)
	const measure = "du -sb --apparent-size h5gauge-scratch-* >>sizes 2>/dev/null; ./window in.h5 quick"
	w.run(0, briefly+"h5gauge tune --rerun --max-scratch 6M --no-save -- sh -c '"+measure+"'").
		says("take up to 6.0 MiB", "a larger --max-scratch tries more")
	w.requireNoScratch()
	w.run(0, "awk '$1 > 6 * 2^20 { exit 1 } $1 > 4 * 2^20 { seen = 1 } END { exit !seen }' sizes")
}

func TestASignalDuringARerunLeavesNothing(t *testing.T) {
	w := withWindowReader(t)
	o := w.start(briefly + "exec " + rerunWindow + "hang")
	for deadline := time.Now().Add(hung); len(w.glob("hanging")) == 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	o.signal(syscall.SIGTERM).wait(143)
	w.requireNoScratch()
	w.run(0, "while readlink /proc/*/exe | grep -qx \"$PWD/window\"; do sleep 0.01; done")
	if _, err := os.Stat(w.dir + "/fast.h5"); err == nil {
		t.Error("a file was applied")
	}
}
