package main

import (
	"slices"
	"syscall"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

type dirsResult struct {
	Disks []record.Disk
	Cases []struct {
		Backend, Dir, Status string
		Baseline             int
		Files                []string
		Phases               []struct {
			Seconds   []float64
			PageCache string           `json:"page_cache"`
			First     *record.Contrast `json:"vs_first_dir"`
		}
	}
}

func TestFoldersAreHeldAgainstTheFirst(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, "mkdir a b; h5gauge run --dir a --dir b --dir ./a/ --shape 64K --transfer 4K..16K --backend posix,sec2 --workers 2 "+
		"--repeat 1 --keep --out r.h5").fitsTheTerminal().says("against the first folder, a")
	r := decode[dirsResult](w, w.run(0, "h5gauge report r.h5 --json").stdout.Bytes())
	if len(r.Cases) != 8 || len(r.Disks) != 2 {
		t.Fatalf("the result is %+v", r)
	}
	for i, c := range r.Cases {
		if want := []string{"a", "b"}[i/2%2]; c.Dir != want || c.Backend == "sec2" && c.Baseline != i-1 {
			t.Errorf("case %d is %+v", i, c)
		}
		if !slices.Contains(w.glob(c.Dir+"/h5gauge-scratch-*/*"), c.Files[0]) {
			t.Errorf("%s is not in %s", c.Files[0], c.Dir)
		}
		p := c.Phases[0]
		if (p.First != nil) != (c.Dir == "b") || p.First != nil && !near(p.First.Ratio, r.Cases[i-2].Phases[0].Seconds[0]/p.Seconds[0]) {
			t.Errorf("case %d has %+v", i, p.First)
		}
	}
}

func TestEveryFolderIsCleanedUp(t *testing.T) {
	w := newWorkplace(t)
	const run = "h5gauge run --dir a --dir b --shape 1M --backend posix,sec2 --out result.json "
	w.run(0, "mkdir a b")
	w.refuses(run+"--repeat 1 --dir missing", "--dir missing")
	w.run(1, "ulimit -f 512; "+run+"--repeat 1")
	w.run(0, "rm -f result.json")
	running := w.start("exec " + run + "--repeat 10000 --workers 2")
	w.awaitResult()
	running.signal(syscall.SIGTERM).wait(143)
	if left := w.glob("[ab]/*"); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
