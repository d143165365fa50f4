package view

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// withoutAnyAdvice returns a tuning in which no candidate won.
func withoutAnyAdvice() *record.Record {
	rec := presenttest.Tune()
	rec.Candidate(record.Rechunk).Role = record.RunnerUp
	rec.Candidate(record.NoRewrite).Role = record.RunnerUp
	return rec
}

func TestAdviceSaysForWhomItHolds(t *testing.T) {
	rec := presenttest.Tune()
	rec.Tuning().Subject.Library = "netcdf"
	rec.Tuning().Subject.LibraryVersions = "4.7.4 to 4.9.2"
	c := rec.Candidate(record.Rechunk)
	c.FileAlone = 10
	c.IfReopened = 0.5
	c.OtherReaders = []record.ReaderGain{{Reader: "netCDF 4.6", Speedup: 11}, {Reader: "netCDF 4.9.3", Speedup: 2}}
	says(t, Tune(rec, Options{}),
		"Other versions have other default caches. "+
			"By the model, the new file alone gains 10x with the assumed one, but 2.00x with netCDF 4.9.3.",
		"This needs the file to stay open. A program that opens it for each box is, by the model, 2.00x as slow "+
			"on the new file; if yours does, add `reopen` to its patterns.",
		"This assumes a program on netCDF 4.7.4 to 4.9.2, whose chunk cache is now 1.0 KiB with 521 slots; "+
			"if yours differs, give --library or --chunk-cache. Times are those inside the HDF5 library: "+
			"your program's own time comes on top, so it gains less.")
}

func TestALayoutWithItsOwnCacheSaysWhatTheFileAloneDoes(t *testing.T) {
	rec := presenttest.Tune()
	c := rec.Candidate(record.Rechunk)
	c.Role = record.RechunkAndCache
	c.DefaultCache = false
	c.FileAlone = 1.5
	says(t, Tune(rec, Options{}), "With a rewrite: no layout clearly helps by itself.",
		"A program that does not set that cache is, by the model, 1.50x as fast on the new file.")
	equal(t, TuneHeadline(rec), "Rewriting with chunk 1,1024, and a chunk cache of 1.0 KiB, makes this workload "+
		"10x as fast; with no rewrite, a chunk cache of 1.0 MiB makes it 2.00x as fast.")
}

func TestAPatternThatGetsSlowerIsNamed(t *testing.T) {
	rec := presenttest.Tune()
	omits(t, Tune(rec, Options{}), "Slower with this")
	rec.Candidate(record.Rechunk).Trials[0].Scale = 20
	says(t, Tune(rec, Options{}),
		"Slower with this: read '1,:' (from 100 ms to 200 ms). `weight=N` makes a pattern count for more.")
}

func TestTheTimeToRewriteIsGivenOnlyIfRechunkWasTimed(t *testing.T) {
	rec := presenttest.Tune()
	omits(t, Tune(rec, Options{}), "3.00 s")
	rec.Candidate(record.Rechunk).RechunkTimed = true
	says(t, Tune(rec, Options{}), strings.TrimSuffix(withRewrite, ".")+", and `h5gauge rechunk` takes 3.00 s.")
}

func TestLimitsAndFailuresAreNamed(t *testing.T) {
	rec := withoutAnyAdvice()
	rec.Tuning().Rejections = []record.Rejection{
		{Layout: storage.Layout{Chunk: record.Extents{2, 2}, Filters: presenttest.Pipeline("gzip:1")}, Reason: "it broke", Alike: 2},
		{Layout: storage.Layout{Chunk: record.Extents{1, 1024}}, Flag: "--max-growth", Reason: "it is large", Speedup: 81, Tried: true},
	}
	says(t, Tune(rec, Options{}), "What would help is ruled out by --max-growth.",
		"Could not try chunk 2,2 with filters gzip:1 and 2 other layouts: it broke.",
		"Ruled out: chunk 1,1024 could be 81x as fast (in trials), but it is large.")
	omits(t, Tune(rec, Options{}), "clearly helps")
}

func TestEachPipelineHasARow(t *testing.T) {
	rec := presenttest.Tune()
	rec.Tuning().Pipelines = []storage.Pipeline{nil, presenttest.Pipeline("gzip:1")}
	c := rec.Candidate(record.Rechunk)
	c.WriteSeconds = 2
	c.ReadSeconds = 1
	says(t, Tune(rec, Options{}), "none|1,1024|1.0 MiB m|2.00 s e|1.00 s e|10.0 ms m", "gzip:1|not tried||||")
}

func TestACauseInTheProgramIsTheAnswer(t *testing.T) {
	rec := withoutAnyAdvice()
	rec.Tuning().InProgram = true
	rec.Tuning().Patterns[0].Findings = []record.Finding{{Cause: record.Strides, Text: "Read it all."}}
	equal(t, TuneHeadline(rec), fixInProgram)
	says(t, Tune(rec, Options{}), "In the program, for '1,:': Read it all.")
	omits(t, Tune(rec, Options{}), "With a rewrite")
}

func TestANewLayoutForAGrowingDatasetWarnsOfAppending(t *testing.T) {
	const caveat = "appending was not weighed"
	rec := presenttest.Tune()
	omits(t, Tune(rec, Options{}), caveat)
	rec.Tuning().Subject.Extendable = true
	says(t, Tune(rec, Options{}), "The dataset can grow, and appending was not weighed: it may be far slower with "+
		"this chunk. If the file is still being written, describe that with --write.")
	rec.Tuning().Patterns[0].Op = record.Write
	omits(t, Tune(rec, Options{}), caveat)
}
