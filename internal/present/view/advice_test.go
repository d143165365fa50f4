package view

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
)

const (
	withRewrite = "Chunk 1,1024, with the program's cache as it is, makes these reads 10x as fast " +
		"(measured; 95% interval 10x to 10x). On disk, the dataset goes from 1.0 MiB to 1.0 MiB. " +
		"HDF5 needs up to about 2.0 KiB of memory."
	withCache = "A chunk cache of 1.0 MiB makes these reads 2.0x as fast " +
		"(measured; 95% interval 2.0x to 2.0x). HDF5 needs up to about 2.0 MiB of memory."
)

func TestTune(t *testing.T) {
	rec := presenttest.Tune()
	report := Tune(rec, Options{})
	says(t, report, "Tested: 1,024 reads, each covering one whole row ('1,:')",
		"Time for these reads, median of 6 repeats, read from storage (cold)",
		"current|64,16|1.0 KiB|100 ms|||1.0 MiB", "advised layout|1,1024|1.0 KiB|10.0 ms|10x|10x to 10x|1.0 MiB",
		"With a rewrite", withRewrite, "With no rewrite", withCache)
	equal(t, report[0].Text, "Rewriting with chunk 1,1024 makes these reads 10x as fast. "+
		"With no rewrite, a chunk cache of 1.0 MiB makes these reads 2.0x as fast.")

	tuning := rec.Tuning()
	tuning.Patterns = append(tuning.Patterns, tuning.Patterns[0])
	for i := range tuning.Candidates {
		c := &tuning.Candidates[i]
		c.Trials = append(c.Trials, c.Trials[0])
	}
	report = Tune(rec, Options{})
	says(t, report, "Each pattern", "read '1,:'|current|100 ms|", "|advised cache|50.0 ms|2.0x")
	omits(t, report, "|brief test")
}

func TestTheCacheComesFirstUnlessARewriteAddsMuch(t *testing.T) {
	rec := presenttest.Tune()
	rec.Candidate(record.Rechunk).Trials[0].Scale = 4.8 // 4% faster than the cache
	findings := adviceParts(rec, rec.Candidate(record.Current))
	equal(t, findings[0].text, withCache)
	equal(t, TuneHeadline(rec), "With no rewrite, a chunk cache of 1.0 MiB makes these reads 2.0x as fast. "+
		"Rewriting with chunk 1,1024 makes these reads 2.1x as fast.")

	rec.Candidate(record.Rechunk).Program = 1.2
	rec.Candidate(record.NoRewrite).Program = 1.5
	equal(t, TuneHeadline(rec), "With no rewrite, a chunk cache of 1.0 MiB would make the program about 1.5x as fast. "+
		"Rewriting with chunk 1,1024 would make the program about 1.2x as fast.")
}

func TestTuneWithLessAdvice(t *testing.T) {
	rec := presenttest.Tune()
	rec.Candidate(record.Rechunk).Role = record.RunnerUp
	quick := rec.Candidate(record.NoRewrite)
	quick.CacheBytes = 0
	quick.KeepOpen = true
	quick.Trials[0].Whole = false
	equal(t, TuneHeadline(rec), "With no rewrite, switching the chunk cache off with the file kept open "+
		"makes these reads about 2.0x as fast.")
	says(t, Tune(rec, Options{}), "advised cache|64,16|0 B*|~50.0 ms|2.0x|2.0x to 2.0x|1.0 MiB", "With no rewrite",
		"Keeping the file open, with the chunk cache switched off, makes these reads 2.0x as fast "+
			"(extrapolated; 95% interval 2.0x to 2.0x). HDF5 needs up to about 2.0 MiB of memory.",
		"With a rewrite", "No other layout is clearly faster.")

	quick.Role = record.RunnerUp
	equal(t, TuneHeadline(rec), "Keep the current layout and chunk cache: nothing that was tested is clearly faster.")
	omits(t, Tune(rec, Options{}), "The fix to paste")

	rec.Tuning().Candidates = nil
	equal(t, TuneHeadline(rec), "The search was cut short, so there is no advice.")
	if fix := TuneFix(rec, Options{Emit: []string{"c"}}); fix != nil {
		t.Errorf("the fix is %q", lines(fix))
	}
}
