package view

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
)

func TestExplain(t *testing.T) {
	rec := presenttest.Explain()
	report := Explain(rec, Options{})
	says(t, report,
		"data.h5:/tas: 1024,1024 uint8 (1.0 MiB)",
		"Chunk 64,16 (1.0 KiB), no filter; cache 1.0 KiB with 521 slots; HDF5 1.14.6",
		"read '1,:': 1,024 boxes, 1.0 MiB wanted",
		"chunks loaded|65,536|", "kernel bytes read|64 MiB|64x", "kernel read calls|500|",
		"The cache is too small.",
		"Time is lost in reading '1,:' (cache too small). `h5gauge tune` with the same arguments measures the fixes.")
	omits(t, report, "written")
	omits(t, report, "sampling")

	rec.Cases = []record.Case{presenttest.HDF5("sec2", -1, presenttest.Phase(record.Read, "1,:", 100))}
	says(t, Explain(rec, Options{}), "|predicted|x wanted|measured", "chunks loaded|65,536||",
		"kernel bytes read|64 MiB|64x|2.0 MiB", "time (cold, median of 6)|||10.0 ms")
}

func TestExplainCountsIndexListsAsLists(t *testing.T) {
	rec := presenttest.Explain()
	rec.Explanation().Patterns[0].Pattern = "1,: batch=8"
	says(t, Explain(rec, Options{}), "read '1,: batch=8': 1,024 lists of boxes, 1.0 MiB wanted")
}

func TestExplainAnUpdateThatIsNoPattern(t *testing.T) {
	rec := presenttest.Explain()
	p := &rec.Explanation().Patterns[0]
	p.Op = record.Update
	p.Pattern = "what pid 7 did"
	p.Predicted.WriteCalls = 9
	p.Predicted.Simulated = 0.25
	p.Findings = append(p.Findings, record.Finding{Text: "Another."})
	says(t, Explain(rec, Options{}), "chunks written|0|", "kernel write calls|9|", "kernel read calls|500|",
		"These figures come from sampling: 25.0% of the pattern was simulated, and the rest extrapolated.",
		"Worst: The cache is too small.", "Another.")
	equal(t, ExplainHeadline(rec), "Updating 'what pid 7 did' moves 64x the bytes that it wants; the main cause: cache too small.")
}

func TestExplainHeadlineNamesTheWorstPatternThatHasACause(t *testing.T) {
	rec := presenttest.Explain()
	e := rec.Explanation()
	wasteful := e.Patterns[0]
	blameless := record.Pattern{Op: record.Read, WantedBytes: 1, Predicted: record.Prediction{ReadBytes: 1000}}
	const blamelessVerdict = "No cause found in this dataset's layout, cache and type, or in the calls. " +
		"The speed of the storage, the filters and your own code was not examined."
	slow := record.Pattern{Op: record.Write, Pattern: "1,1", WantedBytes: 100, Findings: []record.Finding{{Cause: record.CostPerCall}}}
	for want, patterns := range map[string][]record.Pattern{
		"Reading '1,:' moves 64x the bytes that it wants; the main cause: cache too small.": {slow, wasteful, blameless},
		"Writing '1,1' is slow; the main cause: cost per call.":                             {blameless, slow},
		blamelessVerdict: {blameless, blameless},
	} {
		e.Patterns = patterns
		equal(t, ExplainHeadline(rec), want)
	}
}

const (
	withRewrite = "Chunk 1,1024, with the program's cache as it is, makes these reads 10x as fast " +
		"(measured; 95% interval 10.0x to 10.0x). On disk, the dataset goes from 1.0 MiB to 1.0 MiB. " +
		"HDF5 needs up to about 2.0 KiB of memory."
	withCache = "A chunk cache of 1.0 MiB (521 hash slots) makes these reads 2.00x as fast " +
		"(measured; 95% interval 2.00x to 2.00x). HDF5 needs up to about 2.0 MiB of memory."
)

func TestTune(t *testing.T) {
	rec := presenttest.Tune()
	report := Tune(rec, Options{})
	says(t, report, "Tested: 1,024 reads, each covering one whole row ('1,:')",
		"Time for these reads, median of 6 repeats, read from storage (cold)",
		"current|64,16|1.0 KiB|100 ms|||1.0 MiB", "new layout|1,1024|1.0 KiB|10.0 ms|10x|10.0-10.0|1.0 MiB",
		"With a rewrite", withRewrite, "With no rewrite", withCache)
	equal(t, report[0].Text, "Rewriting with chunk 1,1024 makes these reads 10x as fast. "+
		"With no rewrite, a chunk cache of 1.0 MiB makes these reads 2.00x as fast.")

	tuning := rec.Tuning()
	tuning.Patterns = append(tuning.Patterns, tuning.Patterns[0])
	for i := range tuning.Candidates {
		c := &tuning.Candidates[i]
		c.Trials = append(c.Trials, c.Trials[0])
	}
	report = Tune(rec, Options{})
	says(t, report, "Each pattern", "read '1,:'|current|100 ms|", "|no rewrite|50.0 ms|2.00x")
	omits(t, report, "|brief test")
}

func TestTheCacheComesFirstUnlessARewriteAddsMuch(t *testing.T) {
	rec := presenttest.Tune()
	rec.Candidate(record.Rechunk).Trials[0].Scale = 4.8 // 4% faster than the cache
	findings := adviceParts(rec, rec.Candidate(record.Current))
	equal(t, findings[0].text, withCache)
}

func TestTuneWithLessAdvice(t *testing.T) {
	rec := presenttest.Tune()
	rec.Candidate(record.Rechunk).Role = record.RunnerUp
	quick := rec.Candidate(record.NoRewrite)
	quick.CacheBytes = 0
	quick.KeepOpen = true
	quick.Trials[0].Whole = false
	equal(t, TuneHeadline(rec), "With no rewrite, switching the chunk cache off with the file kept open "+
		"makes these reads about 2.00x as fast.")
	says(t, Tune(rec, Options{}), "no rewrite|64,16|0 B*|~50.0 ms|2.00x|2.00-2.00|1.0 MiB", "With no rewrite",
		"Keeping the file open, with the chunk cache switched off, makes these reads 2.00x as fast "+
			"(extrapolated; 95% interval 2.00x to 2.00x). HDF5 needs up to about 2.0 MiB of memory.",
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
