package view

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
)

func TestADesignSaysHowItComparesWithTheBaseline(t *testing.T) {
	for scale, want := range map[float64]string{
		1:  "Use chunk 1,1024. For these reads, it is about 10x as fast as contiguous storage (95% interval",
		10: "Chunk 1,1024 ties with contiguous storage: the tests show no clear difference.",
		40: "reading one whole row ('1,:') becomes about 4.0x as slow (the total for 1,024 calls goes from 100 ms to 400 ms).",
	} {
		rec := presenttest.Tune()
		rec.Tuning().Design = true
		rec.Candidate(record.Current).Chunk = nil
		trial := &rec.Candidate(record.Rechunk).Trials[0]
		trial.Scale = scale
		trial.Error = 0.25
		if got := TuneHeadline(rec); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
		equal(t, CandidateName(rec, rec.Candidate(record.Rechunk)), "advised")
	}
}

func TestSizesThatPrintAlikeAreGivenAsAShare(t *testing.T) {
	equal(t, sizeChange(21720153, 22492352), "grows by 4%, to 21 MiB")
	equal(t, sizeChange(21<<20, 21<<20), "stays at 21 MiB")
	equal(t, sizeChange(21<<20, 30<<20), "goes from 21 MiB to 30 MiB")
}

func TestACompressedDesignIsAdvisedEvenIfItIsSlower(t *testing.T) {
	rec := presenttest.Tune()
	rec.Candidate(record.Current).Chunk = nil
	c := rec.Candidate(record.Rechunk)
	c.Trials[0].Scale = 40
	equal(t, designSentences(rec)[0], "Contiguous storage is faster; otherwise, use chunk 1,1024.")
	c.Filters = presenttest.Pipeline("gzip:1")
	equal(t, designSentences(rec)[0], "Use chunk 1,1024 with filters gzip:1.")
}
