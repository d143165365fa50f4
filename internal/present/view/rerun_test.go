package view

import (
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// The machine is half as fast in the final as in the screening, which is the only time that the rival runs.
func TestAScreenedLayoutIsComparedWithRunsOfItsOwnTime(t *testing.T) {
	report := func(rivalSeconds float64) (d doc.Document) {
		rec := presenttest.Tune()
		chunked := func(chunk ...int64) []storage.Layout { return []storage.Layout{{Chunk: chunk}} }
		rec.Tuning().Reruns = []record.Rerun{
			{Role: record.Current, FirstSeconds: []float64{10, 10}, Seconds: slices.Repeat([]float64{20}, 6)},
			{Role: record.Rechunk, Layouts: chunked(1, 1024), FirstSeconds: []float64{1}, Seconds: slices.Repeat([]float64{2}, 6)},
			{Role: record.RunnerUp, Layouts: chunked(2, 512), FirstSeconds: []float64{rivalSeconds}},
		}
		if gain := rec.Tuning().Reruns[2].Gain(&rec.Tuning().Reruns[0]).Median; gain != 10/rivalSeconds {
			t.Errorf("a run of %v s in place of 10 s gains %v", rivalSeconds, gain)
		}
		addRerunAdvice(&d, rec, Options{})
		addRerunTimes(&d, rec)
		return d
	}
	omits(t, report(1.25), "about as fast")
	says(t, report(0.98), "With chunk 2,512, the program was about as fast. "+keepsOtherReads,
		"A row marked * was timed only in a first round. Its speed-up is against the unchanged program's time in that round, 10.0 s.")
}
