package main

import (
	"fmt"
	"strings"
	"testing"
)

// withTimes saves a result of posix and sec2 in which the writes and reads of each took the given seconds, on a host
// that nothing disturbed.
func (w workplace) withTimes(name, posix, sec2 string) {
	w.Helper()
	w.run(0, "h5gauge run --repeat 6 --shape 1MiB --backend posix,sec2 --page-cache warm --no-sync --out "+name)
	w.python(fmt.Sprintf(`with h5py.File(%q, 'a') as f:
    f['observations/seconds'][:] = 2 * (%s) + 2 * (%s)
    for name, column in f['observations'].items():
        if name.startswith('conditions_'): column[:] = 0`, name, posix, sec2))
}

func TestHeadlineTableAndPageShareTheVerdict(t *testing.T) {
	w := newWorkplace(t)
	for sec2, verdict := range map[string]string{
		"[1.01, 2, 2.98, 4, 5, 6]":        "same",
		"[2, 4, 6, 8, 10, 12]":            "slower",
		"[0.5, 1, 1.5, 2, 2.5, 3]":        "faster",
		"[0.25, 0.5, 0.75, 5, 1.25, 1.5]": "unknown",
	} {
		w.withTimes("r.h5", "[1, 2, 3, 4, 5, 6]", sec2)
		text := w.run(0, "h5gauge report r.h5 --out r.html --out r.json").fitsTheTerminal().stdout.String()
		versus := decode[summary](w, w.read("r.json")).Cases[1].Phases[0].Versus
		if versus.Verdict != verdict || *versus.Low > versus.Ratio || *versus.High < versus.Ratio {
			t.Errorf("%s gives %+v", sec2, versus)
		}
		words := map[string][2]string{
			"same":    {"as fast as POSIX (within 1%)", "the same (within 1%)"},
			"slower":  {"50% slower than POSIX", "50% slower (50 to 50%)"},
			"faster":  {"2.0 times as fast as POSIX", "2.0 times as fast (2.0 to 2.0)"},
			"unknown": {"with no clear difference from POSIX (at worst 20% slower)", "20% slower to 4.0 times as fast"},
		}[verdict]
		w.run(0, "grep '<h1>' r.html").says("writes " + words[0])
		w.run(0, "cat r.json").says(`"text": "HDF5 writes ` + words[0])
		if row, _, _ := strings.Cut(text[strings.Index(text, "   sec2 "):], "\n"); !strings.HasSuffix(row, words[1]) {
			t.Errorf("%s is not %s in:\n%s", sec2, verdict, text)
		}
	}
	w.withTimes("r.h5", "[1] * 6", "[1.08] * 6")
	w.run(0, "h5gauge report r.h5 --margin 10%").says("as fast as POSIX (within 8%)")
	w.refuses("h5gauge run --margin 0", "--margin")
	w.refuses("h5gauge run --precision 5% --keep", "--keep")
}

func TestAStrictGateDoesNotPassWhatItCouldNotSee(t *testing.T) {
	w := newWorkplace(t)
	const steady = "[1, 1.01, 1.02, 1.03, 1.04, 1.015]"
	w.withTimes("old.h5", steady, steady)
	w.withTimes("slow.h5", steady, "[2, 2.01, 2.02, 2.03, 2.04, 2.05]")
	w.withTimes("noisy.h5", steady, "[1, 1.5, 0.9, 1.4, 1, 1.1]")
	w.run(0, "h5gauge run --repeat 6 --shape 1MiB --backend posix --page-cache warm --no-sync --out part.h5")
	w.run(0, "h5gauge run --shape 1MiB --backend posix,sec2 --page-cache warm --no-sync --repeat 2 --out few.h5")
	w.run(1, "ulimit -f 1025; h5gauge run --repeat 6 --shape 1MiB --backend posix,sec2 --page-cache warm --no-sync --out failed.h5")
	const gate = " --fail-slower 10%"
	if out := w.run(0, "h5gauge compare old.h5 old.h5 --strict"+gate).says("as fast as the old in 4 of 4"); strings.Contains(out.stderr.String(), "not everything") {
		t.Error(&out.stderr)
	}
	w.run(1, "h5gauge compare old.h5 slow.h5 --strict"+gate).says("slower in 2 of 4", "2 are the same")
	for files, want := range map[string]string{
		"old.h5 noisy.h5": "rule out a fall of 10%", "old.h5 part.h5": "missing from the new", "part.h5 old.h5": "missing from the old",
		"few.h5 few.h5": "too few repeats", "failed.h5 failed.h5": "1 configuration failed",
	} {
		threshold := gate
		if strings.Contains(files, "part") || strings.Contains(files, "failed") { // which the gate itself does not pass
			threshold = ""
		}
		w.run(3, "h5gauge compare --strict "+files+threshold).says(want)
		w.run(0, "h5gauge compare "+files+threshold).says("not everything could be checked", want)
	}
	w.run(3, "h5gauge compare failed.h5 failed.h5"+gate).says("1 configuration failed")
	w.run(3, "h5gauge compare old.h5 part.h5 --fail-slower 99.99%").says("missing from the new")
	w.run(1, "h5gauge compare old.h5 slow.h5 --out c.html --out c.md --out c.csv --out c.json"+gate)
	w.run(0, "grep -l slower c.html c.md c.csv c.json").says("c.html", "c.md", "c.csv", "c.json")
	w.refuses("h5gauge compare old.h5 slow.h5 --out c.cubex", ".html")
}
