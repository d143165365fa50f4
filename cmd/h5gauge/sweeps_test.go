package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/bench/suite"
)

func TestRanges(t *testing.T) {
	for text, want := range map[string]string{
		"4K..64K":                  "4K|16K|64K",
		"4KiB .. 100KiB":           "4K|16K|64K|100K",
		"512B..2k":                 "512B|2K",
		"1M..1M":                   "1M",
		"1.5M..6M":                 "1536K|6M",
		"4K..16K walk=random":      "4K walk=random|16K walk=random",
		"4K..16K batch=2":          "4K batch=2|16K batch=2",
		"tas[1,...,2]":             "tas[1,...,2]",
		"2048P..8000P":             "2097152T|8192000T",
		"16K..4K":                  "",
		"0K..4K":                   "",
		"512..4K":                  "",
		"4K..16384 walk=random":    "",
		"4K..99999999999999999999": "",
	} {
		texts, err := boxRange(text)
		if got := strings.Join(texts, "|"); (err != nil) != (want == "") || got != want {
			t.Errorf("%s gives %s, %v; want %s", text, got, err, want)
		}
	}
	values, err := settingValues("0,1..16,1M")
	if err != nil || !slices.Equal(values, []string{"0", "1", "4", "16", "1M"}) {
		t.Errorf("the list gives %v, %v", values, err)
	}
}

func TestNoFlagDropsAValue(t *testing.T) {
	w := newWorkplace(t)
	for _, c := range commands {
		for _, f := range c.flags() {
			if f.kind == suite.List || f.makesCases {
				continue
			}
			a := arguments{values: map[string][]string{f.name: {"1", "0"}}}
			if _, _, err := c.request(a); err == nil || !strings.Contains(err.Error(), "takes one value") {
				t.Errorf("%s --%s: %v", c.name, f.name, err)
			}
		}
	}
	w.refuses("h5gauge run --seed 1 --seed 2", "--seed 2", "also given as 1")
	w.refuses("h5gauge run --keep --keep=false", "--keep false")
	w.refuses("h5gauge meta --dir . --dir ..", "takes one value")
	w.refuses("h5gauge run --hint a=1 --hint a=2", "--hint-set")
	w.run(0, "H5GAUGE_SEED=2 H5GAUGE_CHUNK_CACHE= h5gauge run --seed 1 --seed 1 --no-save --no-save --shape 4K --repeat 1 --backend posix")
}

func TestSettingsMakeCasesWhereTheyApply(t *testing.T) {
	w := newWorkplace(t)
	for flags, want := range map[string]string{
		"--chunk none --chunk 4K --chunk-cache 1M..4M --chunk-cache 1024K": "posix|sec2|posix|sec2 chunk-cache 1M|sec2 chunk-cache 4M",
		"--sieve-buffer 0,1M --fill-time never":                            "posix|sec2 sieve-buffer 0|sec2 sieve-buffer 1M",
		"--page-buffer 0 --page-buffer 1M":                                 "posix|sec2 no page-buffer, no page-size|sec2 page-buffer 1M, page-size 4K",
		"--backend family --family-size 1M..2M":                            "posix|sec2|family family-size 1M|family family-size 2M",
		"--backend core --core-write-tracking=false --core-write-tracking": "posix|sec2|core core-write-tracking false|core core-write-tracking true",
	} {
		out := w.run(0, "h5gauge run --shape 64K --repeat 1 --json --no-save --backend posix,sec2 "+flags).stdout.Bytes()
		var names []string
		for _, c := range decode[struct {
			Cases []struct{ Backend, Knobs string }
		}](w, out).Cases {
			names = append(names, strings.TrimSpace(c.Backend+" "+c.Knobs))
		}
		if got := strings.Join(names, "|"); got != want {
			t.Errorf("%s gives %s; want %s", flags, got, want)
		}
	}
}

func TestTheDocumentedPlotsWork(t *testing.T) {
	w := newWorkplace(t)
	run := w.run(0, "h5gauge run --shape 64K --transfer 4K..16K --backend posix,sec2 --repeat 1 --json --out cost.csv --out cost.h5")
	s := decode[summary](w, run.stdout.Bytes())
	want := s.Cases[3].Phases[1].Rate.Median / s.Cases[2].Phases[1].Rate.Median
	for _, script := range blocks(t, "docs/results.md", "python")[:2] {
		if strings.Count(strings.TrimSpace(script), "\n") > 4 {
			t.Error("the example has more than five lines")
		}
		w.python(script + `print(ratios.shape, "%.6f" % ratios["sec2", "read"][16384])`).says(fmt.Sprintf("(2, 2) %.6f", want))
		w.run(0, "rm cost.png")
	}
}

func TestRowsCanBeToldApart(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, "mkdir a; h5gauge run --shape 64K --transfer 4K --backend posix,sec2 --repeat 6 --depth 1,4 --alignment 1 --alignment 1M "+
		"--dir . --dir a --out k.csv --out k.h5")
	w.python(`import pandas as pd
with h5py.File("k.h5") as f:
    table = pd.DataFrame({name: c.asstr()[:] if c.dtype.kind == "S" else c[:] for name, c in f["summary"].items()})
rows = pd.read_csv("k.csv").query("repeat == 0")
assert set(table) <= set(rows)
for t in table, rows:
    assert len(t) == 16 and not t.duplicated(["backend", "dir", "depth", "alignment", "op"]).any()
    assert set(t.alignment.dropna()) == {1, 2**20}
    assert (t.vs_posix.notna() == (t.backend == "sec2")).all() and (t.vs_first_dir.notna() == (t.dir == "a")).all()
    assert len(t.query("vs_posix_low <= vs_posix <= vs_posix_high")) == 8
    assert len(t.query("0 < latency_p50_seconds <= latency_p99_seconds")) == 16`)
}

func TestASuiteTakesRanges(t *testing.T) {
	w := newWorkplace(t)
	w.suite("s.toml", "[[job]]\nshape = '64K'\nbackend = 'sec2'\ntransfer = '4K..16K'\nalignment = [1, 512]\nsieve-buffer = ['0', '4K..16K']\n")
	out := w.run(0, "h5gauge suite s.toml --repeat 1 --json --no-save").stdout.Bytes()
	if cases := decode[struct{ Jobs []summary }](w, out).Jobs[0].Cases; len(cases) != 2*2*3 {
		t.Errorf("there are %d cases", len(cases))
	}
}

func TestALargeSweepSpendsItsBudgetOnTheDefaultDriver(t *testing.T) {
	w := newWorkplace(t)
	const sweep = "h5gauge run --json --no-save --shape 256K --chunk 4K..64K --transfer 4K..64K "
	for flags, want := range map[string]int{"--budget 1ms": 9 * 2, "--repeat 1": 9 * 6, "--budget 1ms --backend posix,sec2,core": 9 * 3} {
		if got := len(decode[summary](w, w.run(0, sweep+flags).stdout.Bytes()).Cases); got != want {
			t.Errorf("%s makes %d cases, want %d", flags, got, want)
		}
	}
}

func TestAMissingBaselineIsNamed(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, "h5gauge run --no-save --shape 64K --repeat 1 --backend mmap,sec2").says("To compare sec2 with POSIX, add --backend posix")
}
