package tune

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// maps is 512 KiB, in a chunk for each time.
var maps = storage.Dataset{
	Shape:   []int64{128, 32, 32},
	Chunk:   []int64{1, 32, 32},
	Type:    storage.Type{Class: storage.Float, Size: 4},
	Filters: []storage.Filter{{ID: storage.Gzip, Params: []uint32{1}}},
}

func transfer(kind plan.Kind, start, extent []int64) plan.Op {
	return plan.Op{Kind: kind, Boxes: []storage.Selection{storage.Box(start, extent)}}
}

func listed(t *testing.T, name string, ops ...plan.Op) plan.Sequence {
	t.Helper()
	list, err := plan.NewList(maps, name, ops)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

// tuned tunes the accesses with a cache of four chunks. The budget is far more than that takes,
// so that every trial is whole on a busy machine too.
func tuned(t *testing.T, accesses ...model.Access) *record.Record {
	t.Helper()
	dir := t.TempDir()
	r := newRunner(t, dir)
	request := Request{
		Question: explain.Question{Dataset: maps, Options: hdf5io.Options{CacheBytes: 16 * units.KiB}, Accesses: accesses, Seed: 1},
		Limits:   Limits{Budget: 10 * time.Minute, CacheBytes: 16 * units.KiB, ScratchBytes: 16 * units.MiB, Growth: 0.5},
		Method:   runner.Method{Verify: true, Seed: 1},
	}
	rec := new(record.Record)
	if err := Run(t.Context(), r, request, rec, func(float64, string) {}); err != nil {
		t.Fatal(err)
	}

	finalists := map[string]bool{}
	for _, c := range rec.Tuning().Candidates {
		if c.Role != record.Screened {
			finalists[c.Chunk.String()] = true
		}
	}
	left, err := filepath.Glob(filepath.Join(dir, "*", "*.h5"))
	if err != nil || len(left) != len(finalists) {
		t.Errorf("the finalists have the chunks %v, and the scratch folder holds %v", finalists, left)
	}
	return rec
}

// Each list begins with one element, which the current layout serves well, and goes on with series.
func TestAListOfUnequalReadsAndWritesIsTuned(t *testing.T) {
	edits := listed(t, "edits",
		transfer(plan.Read, []int64{5, 5, 5}, []int64{1, 1, 1}),
		transfer(plan.Write, []int64{0, 9, 9}, []int64{128, 1, 1}),
		plan.Op{Kind: plan.ReopenFile},
		transfer(plan.Read, []int64{0, 8, 8}, []int64{100, 2, 2}),
		transfer(plan.Write, []int64{30, 20, 3}, []int64{90, 1, 3}),
	)
	looks := listed(t, "looks",
		transfer(plan.Read, []int64{0, 0, 0}, []int64{1, 1, 1}),
		transfer(plan.Read, []int64{0, 30, 1}, []int64{128, 1, 1}),
		transfer(plan.Read, []int64{8, 2, 17}, []int64{120, 2, 1}),
	)
	rec := tuned(t, model.Access{Sequence: edits, Weight: 1}, model.Access{Sequence: looks, Weight: 2})

	tuning := rec.Tuning()
	if len(tuning.Patterns) != 2 || tuning.Limits.BudgetSeconds != 600 || rec.Method.Repeats != maxRepeats {
		t.Fatalf("the record has %+v and %+v", tuning, rec.Method)
	}
	for _, c := range tuning.Candidates {
		repeats := maxRepeats
		if c.Role == record.Screened {
			repeats = screenRepeats
		}
		for i, want := range []plan.Totals{edits.Totals(), looks.Totals()} {
			measured := rec.Cases[c.Trials[i].Case]
			seen := measured.Phases[0].Observations
			if !c.Trials[i].Whole || !slices.Equal(measured.Chunk, c.Chunk) || measured.Verified != (want.Writes > 0) {
				t.Errorf("%s %v: trial %d is %+v, with chunk %v; verified is %v",
					c.Role, c.Chunk, i, c.Trials[i], measured.Chunk, measured.Verified)
			}
			if len(seen) != repeats || seen[0].Bytes != want.Bytes() || seen[0].Transfers != want.Transfers() {
				t.Errorf("%s %v: trial %d has %d repeats of %+v, want %d of %+v", c.Role, c.Chunk, i, len(seen), seen[0], repeats, want)
			}
		}
	}

	// Which candidate wins depends on the clock, so the search is judged by the kernel's counts.
	traffic := func(c record.Candidate) int64 {
		var bytes int64
		for _, trial := range c.Trials {
			seen := rec.Cases[trial.Case].Phases[0].Summary().OS
			bytes += seen.ReadBytes + seen.WrittenBytes
		}
		return bytes
	}
	current := tuning.Candidates[0]
	helps := func(c record.Candidate) bool { return traffic(c) < traffic(current)/10 }
	if current.Role != record.Current || !slices.ContainsFunc(tuning.Candidates, helps) {
		t.Errorf("no candidate moves a tenth of the %d B of the current layout: %+v", traffic(current), tuning.Candidates)
	}
}
