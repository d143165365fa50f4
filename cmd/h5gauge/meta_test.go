package main

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func (w workplace) requireMeta(line string, cases int, count int64) {
	w.Helper()
	type phase struct {
		Op         string
		PageCache  string `json:"page_cache"`
		Operations int64
		Seconds    []float64
		Rate       record.Estimate `json:"ops_per_s"`
	}
	type result struct {
		Cases []struct {
			Label    string
			Verified bool
			Phases   []phase
		}
	}
	got := decode[result](w, w.run(0, line+" --repeat 1 --json --no-save").stdout.Bytes()).Cases
	if len(got) != cases {
		w.Fatalf("%s gives %d cases", line, len(got))
	}
	for _, c := range got {
		for i, op := range record.MetadataOps {
			p := c.Phases[i]
			// In a shared folder, each worker lists every name.
			counted := p.Operations == count || op == record.List && strings.Contains(line, "--shared") && p.Operations%count == 0
			if p.Op != op || !counted || !c.Verified || !near(p.Rate.Median, float64(p.Operations)/p.Seconds[0]) {
				w.Errorf("%s: %s has %+v", line, c.Label, p)
			}
			if strings.Contains(c.Label, "files") && p.PageCache == record.Cold {
				w.Errorf("%s: names are called cold", line)
			}
		}
	}
	w.requireNoScratch()
}

func TestMetaMeasuresEveryKind(t *testing.T) {
	w := newWorkplace(t)
	w.requireMeta("h5gauge meta --count 31", 9, 31)
	w.requireMeta("h5gauge meta --count 31 --size 5000 --workers 1,3 --format Newest", 10, 31)
	w.requireMeta("h5gauge meta --count 31 --workers 2 --shared --kind 'Files, hdf5_files'", 3, 31)
	w.run(0, "h5gauge meta --count 20 --out m.h5 --out m.html --out m.csv --out m.cubex").fitsTheTerminal().
		says("Of the time to create, syncing took", "--no-sync").
		says("datasets in one file", "files and hdf5-files are from a warm cache", "attributes, newest format")
	w.run(0, "h5gauge compare m.h5 m.h5").says("ops/s", "45 measurements")
	w.refuses("h5gauge meta --count 2 --workers 3", "less than the 3 workers")
	w.refuses("h5gauge meta --kind folders", "--kind folders", "hdf5-files")
}

func TestMetaMakesTheCallsThatItCounts(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, "strace -f -o calls h5gauge meta --count 50 --kind files --repeat 1 --no-verify --page-cache warm --no-save")
	calls := string(w.read("calls"))
	if created, removed := strings.Count(calls, "O_CREAT"), strings.Count(calls, "unlinkat("); created < 100 || created > 106 || removed < 100 {
		t.Errorf("with the warm-up, %d files are created and %d removed", created, removed)
	}
}
