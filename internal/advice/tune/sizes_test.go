package tune

import (
	"slices"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func TestALayoutHasTheSizeOfItsSurestTrial(t *testing.T) {
	tried := func(chunk, fileBytes int64, measured bool, sizedBytes float64) trialCandidate {
		row := record.Candidate{Layout: storage.Layout{Chunk: []int64{chunk}, Filters: presenttest.Pipeline("gzip:1")}, FileBytes: fileBytes, FileMeasured: measured}
		return trialCandidate{proposal: proposal{row: row}, sizedBytes: sizedBytes}
	}
	field := []trialCandidate{
		tried(10, 7, false, 40), tried(10, 500, false, 4000), tried(10, 9000, false, 80),
		tried(20, 30, false, 8000), tried(20, 600, true, 8000), tried(20, 31, false, 9000),
	}
	sizes := sizeEstimates{}
	for _, c := range field {
		sizes.note(c)
	}
	want := map[int64]int64{10: 500, 20: 600}
	for _, c := range field {
		sizes.apply(&c.row)
		if chunk := c.row.Chunk[0]; c.row.FileBytes != want[chunk] || c.row.FileMeasured != (chunk == 20) {
			t.Errorf("chunk %d: %d B, measured is %v", chunk, c.row.FileBytes, c.row.FileMeasured)
		}
	}
}

func TestH5pysChunkIsNotTriedAgainIfItIsTheCurrentOne(t *testing.T) {
	d := maps
	d.Chunk = search.H5pyChunk(d)
	series := must(plan.Apply(d, must(plan.Parse(":,1,1 count=2")), plan.Read, 1))
	request := Request{
		Question: explain.Question{Dataset: d, Accesses: []model.Access{{Sequence: series, Weight: 1}}, Seed: 1},
		Limits:   Limits{Budget: 10 * time.Minute, CacheBytes: units.MiB, ScratchBytes: 16 * units.MiB, Growth: 0.5},
		Method:   runner.Method{Seed: 1},
	}
	rec := new(record.Record)
	if err := Run(t.Context(), newRunner(t, t.TempDir()), request, rec, func(float64, string) {}); err != nil {
		t.Fatal(err)
	}
	current, auto := rec.Candidate(record.Current), rec.Candidate(record.H5py)
	if auto == nil || !slices.Equal(auto.Trials, current.Trials) || auto.FileBytes != current.FileBytes {
		t.Errorf("the current layout is %+v, and h5py's %+v", current, auto)
	}
}
