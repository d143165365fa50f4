package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
)

// saveAdvice saves a tuning of a dataset with three axes, after edit has changed it and its new layout.
func (w workplace) saveAdvice(edit func(*record.Subject, *record.Candidate)) {
	w.Helper()
	rec, err := output.Load(fixture("tune.h5"))
	w.must(err)
	subject, layout := &rec.Tuning().Subject, rec.Candidate(record.Rechunk)
	subject.Name, subject.Library, subject.Axes = "/tas", "netcdf", []string{"time", "lat", "lon"}
	layout.Chunk, layout.DefaultCache = []int64{10, 2, 3}, true
	edit(subject, layout)
	var to output.Destination
	w.must(to.Add(filepath.Join(w.dir, "advice.h5"), ""))
	_, err = to.Save(rec)
	w.must(err)
}

func TestAdviceIsAppliedToTheVariablesThatItSuits(t *testing.T) {
	w := newWorkplace(t)
	w.python(climateFile + "h5py.File('in.h5', 'w').update(tas=np.ones((20, 6, 8)), larger=np.ones((99, 6, 8)), temperature=np.ones((40, 9, 40)))")
	w.saveAdvice(func(*record.Subject, *record.Candidate) {})
	w.requireLayouts(w.rechunk("in.nc out.nc --advice advice.h5"), "/tas 10,2,3 shuffle,gzip:4; /wind 10,1,2,3 none")
	w.requireLayouts(w.rechunk("in.nc out.nc --advice advice.h5 --dataset wind"), "/wind 10,1,2,3 none")
	w.requireLayouts(w.faithful("--advice advice.h5"), "/tas 10,2,3 none")
	w.refuses("h5gauge rechunk in.nc advice.h5 --advice advice.h5 --force", "only ever read")

	w.saveAdvice(func(_ *record.Subject, c *record.Candidate) { c.Filters = presenttest.Pipeline("lzf") })
	w.requireLayouts(w.faithful("--advice advice.h5"), "/tas 10,2,3 lzf")

	w.saveAdvice(func(_ *record.Subject, c *record.Candidate) { c.Role = record.RechunkAndCache })
	w.refuses("h5gauge rechunk in.nc x.nc --advice advice.h5", "no new layout", "helps only with a chunk cache")

	old := w.faithful("--advice " + fixture("tune.h5"))
	w.requireLayouts(old, "/temperature 23,3,30 none")
	if len(old.Warnings) != 1 || !strings.Contains(old.Warnings[0], "cache of 2.0 MiB") {
		t.Errorf("it warns %q", old.Warnings)
	}
}

// Whether there is advice depends on the clock, so the test holds either way.
func TestTuneAppliesWhatItsCommandWouldWrite(t *testing.T) {
	w := newWorkplace(t)
	w.python(`h5py.File('in.h5', 'w').create_dataset('d', data=np.random.rand(100, 60, 60), chunks=(1, 60, 60), compression=1)`)
	const tune = "h5gauge tune in.h5 --read ':,1,1 walk=random count=20' --budget 4s --page-cache warm --no-sync" + oldCache
	w.refuses(tune+" --apply in.h5 --force", "only ever read")
	w.refuses(tune+" --apply r.h5 --out r.h5", "--out")
	w.refuses(tune+" --apply $PWD/r.h5 --out r.h5 --force", "--out")
	w.refuses("h5gauge tune --shape 9,9 --apply x.h5", "no file")

	out := w.run(0, tune+" --apply out.h5 --out r.h5 --json")
	advice := decode[tuning](w, out.stdout.Bytes()).Advice[record.Rechunk]
	if advice == nil {
		out.says("nothing was written")
		w.requireFiles("in.h5 r.h5")
		return
	}
	out.says("Wrote out.h5", "Verified")
	w.run(0, script("same.py")+" in.h5 out.h5 d")
	w.run(0, "h5gauge report r.h5").says("h5gauge rechunk in.h5 in.rechunked.h5 --dataset /d --chunk " + advice.Chunk.String())
	w.run(0, "h5gauge report r.h5 --emit rechunk | sh -e")
	chunk := strings.ReplaceAll(advice.Chunk.String(), "none", "")
	w.python("assert all(list(h5py.File(f)['d'].chunks or []) == [" + chunk + "] for f in ('out.h5', 'in.rechunked.h5'))")
	if !slices.Contains(advice.RechunkFlags, "/d") {
		t.Errorf("the advice is %+v", advice)
	}
}
