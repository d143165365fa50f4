package main

import (
	"slices"
	"strings"
	"syscall"
	"testing"
)

var fileDrivers = []string{"posix", "sec2", "stdio", "core", "family", "split", "multi"}

const endless = "exec h5gauge run --shape 4M --backend posix,sec2 --repeat 10000 --out result.json"

func TestSignalsKeepCompletedRepeats(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorkplace(t)
			running := w.start(endless)
			w.awaitResult()
			running.signal(signal).wait(128+int(signal)).says("cut short", "posix")
			if s := decode[summary](w, w.read("result.json")); s.Complete || len(s.Cases[1].Phases[1].Seconds) == 0 {
				t.Errorf("saved %+v", s)
			}
			w.requireNoScratch()
		})
	}
}

func TestTheNextRunRemovesWhatAKilledOneLeft(t *testing.T) {
	w := newWorkplace(t)
	running := w.start(endless)
	w.awaitResult()
	const second = "h5gauge run --repeat 6 --shape 4K --backend posix"
	if s := w.summary(second); slices.ContainsFunc(s.Warnings, func(text string) bool { return strings.Contains(text, "killed") }) {
		t.Errorf("a live run is called abandoned: %v", s.Warnings)
	}
	running.signal(syscall.SIGKILL).wait(-1)
	if s := decode[summary](w, w.read("result.json")); !s.Cases[0].Verified {
		t.Errorf("saved %+v", s)
	}
	w.run(0, second+" --no-save").says("a run that was killed left its scratch folder", "now removed")
	w.requireNoScratch()
}

// fillingDisk runs an endless command on a disk that another program fills once the first
// round is saved. It ends with the command's status if that left no file, and else with 9.
func (w workplace) fillingDisk(command string) string {
	return w.onSmallDisk("8M", "rm -f result.json; (until [ -e result.json ]; do sleep 0.01; done; while :; do cat /dev/zero; "+
		"done >small/other) 2>/dev/null &\n"+
		command+" --dir small --shape 4M --transfer 4K --repeat 10000 --out result.json </dev/null; status=$?; kill $!; [ $(ls "+
		"small) = other ] && exit $status; exit 9")
}

func TestAFullDiskFailsTheCase(t *testing.T) {
	w := newWorkplace(t)
	for _, backend := range append([]string{"mmap"}, fileDrivers...) {
		w.run(1, w.fillingDisk("h5gauge run --backend "+backend)).says(backend+" failed", "no space left on device", "--dir")
		if c := decode[summary](w, w.read("result.json")).Cases[0]; c.Status != "failed" || len(c.Phases[0].Seconds) == 0 {
			t.Errorf("saved %+v", c)
		}
	}
}

func TestAFileSizeLimitFailsOnlyTheCasesThatMeetIt(t *testing.T) {
	w := newWorkplace(t)
	w.run(1, "ulimit -f 2048; h5gauge run --shape 4M --family-size 1M --repeat 1 --out result.json --backend "+
		""+strings.Join(fileDrivers, ","))
	for _, c := range decode[summary](w, w.read("result.json")).Cases {
		if c.Backend == "family" && !c.Verified || c.Backend != "family" && !strings.Contains(c.Reason, "file too large") {
			t.Errorf("%s is %s: %s", c.Backend, c.Status, c.Reason)
		}
	}
	w.requireNoScratch()
}

func TestAFailedSaveLeavesTheEarlierResult(t *testing.T) {
	w := newWorkplace(t)
	const line = "h5gauge run --repeat 6 --shape 4K --backend posix --out small/result.h5"
	w.run(0, w.onSmallDisk("1M", line+"; cp small/result.h5 before.h5; cat /dev/zero >small/other\n"+
		line+"; [ $? = 1 ] && cmp before.h5 small/result.h5 && [ $(ls -A small | wc -l) = 2 ]")).says("cannot save " +
		"small/result.h5: no space left")
}

func TestAClosedPipeLosesNothing(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, "set -o pipefail; (h5gauge run --repeat 6 --shape 4K --out result.json 2>&1) | true")
	if !decode[summary](w, w.read("result.json")).Complete {
		t.Error("the result is incomplete")
	}
	w.requireNoScratch()
}
