package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestTuneDesignsADatasetThatHasNoFile(t *testing.T) {
	w := newWorkplace(t)
	out := w.run(0, "h5gauge tune --shape 20,32,32 --extendable --write 1,:,: --no-sync --budget 2s --out t.json").
		fitsTheTerminal().says("advised", "With compression, use chunk", "chunks=(")
	if word := regexp.MustCompile(`current|[Rr]ewrit`).FindString(out.stdout.String()); word != "" {
		t.Errorf("a design speaks of %q:\n%s", word, &out.stdout)
	}
	got := decode[tuning](w, w.read("t.json"))
	if c := got.Advice[record.Rechunk]; c == nil || c.Chunk == nil || c.Compresses() {
		t.Errorf("the design is %+v", c)
	}
	// The code creates the dataset empty, so that is the shape from which h5py would choose.
	w.python("print(h5py.File('a.h5', 'w').create_dataset('d', (0, 32, 32), 'f4', maxshape=(None, 32, 32)).chunks)").
		says("(" + strings.ReplaceAll(got.Candidates[0].Chunk.String(), ",", ", ") + ")")
}

func TestTuneTriesOtherFiltersWhereTheFilterTakesTheTime(t *testing.T) {
	w := newWorkplace(t)
	w.python(`h5py.File('d.h5', 'w').create_dataset('d', data=280 + np.random.rand(4, 128, 128).astype('f4'), chunks=(1, 128, 128), compression=9)`)
	out := w.run(0, "h5gauge tune d.h5 --write 1,:,: --no-sync --budget 2s --out t.json").fitsButForTheFix().says("Each choice of filters")
	got := decode[tuning](w, w.read("t.json")).Candidates
	smaller := func(c record.Candidate) bool {
		return c.Filters.String() == "shuffle,gzip:1" && c.FileBytes < got[0].FileBytes
	}
	if !slices.ContainsFunc(got, smaller) {
		t.Errorf("shuffle,gzip:1 has no smaller file:\n%s", &out.stdout)
	}
}
