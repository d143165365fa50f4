package view

import (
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
		"The gain depends on the library's version, whose default chunk cache differs. "+
			"It is an estimated 10x with the assumed version, but 2.0x with netCDF 4.9.3.",
		"This needs the file to stay open. A program that opens it for each read or write would be about 2.0x as slow "+
			"on the new file; if yours does, add `reopen` to its patterns.",
		"The advice assumes that your program uses netCDF 4.7.4 to 4.9.2, and has a chunk cache of 1.0 KiB. "+
			"The best chunk depends on the cache, whose default differs between versions; if yours differs, give --library or --chunk-cache.",
		"The times are those inside HDF5. Your program's own time comes on top, so the whole program gains less.")
}

func TestALayoutWithItsOwnCacheSaysWhatTheFileAloneDoes(t *testing.T) {
	rec := presenttest.Tune()
	c := rec.Candidate(record.Rechunk)
	c.Role = record.RechunkAndCache
	c.DefaultCache = false
	c.FileAlone = 1.5
	says(t, Tune(rec, Options{}), "With a rewrite", "No layout is clearly faster without a new cache.",
		"A program that does not set that cache would be about 1.5x as fast on the new file.")
	equal(t, TuneHeadline(rec), "Rewriting with chunk 1,1024, and a chunk cache of 1.0 KiB, makes these reads "+
		"10x as fast. With no rewrite, a chunk cache of 1.0 MiB makes these reads 2.0x as fast.")
}

func TestAPatternThatGetsSlowerIsNamed(t *testing.T) {
	rec := presenttest.Tune()
	omits(t, Tune(rec, Options{}), "Slower with this")
	rec.Candidate(record.Rechunk).Trials[0].Scale = 20
	says(t, Tune(rec, Options{}),
		"Slower with this: reading one whole row ('1,:'), from 100 ms to 200 ms. "+
			"If that matters more to you, add `weight=N` to its pattern.")
}

func TestTheTimeToRewriteIsGivenOnlyIfRechunkWasTimed(t *testing.T) {
	rec := presenttest.Tune()
	omits(t, Tune(rec, Options{}), "3.00 s")
	rec.Candidate(record.Rechunk).RechunkTimed = true
	says(t, Tune(rec, Options{}), withRewrite+" `h5gauge rechunk` takes about 3.00 s.")
}

func TestLimitsAndFailuresAreNamed(t *testing.T) {
	rec := withoutAnyAdvice()
	rec.Tuning().Rejections = []record.Rejection{
		{Layout: storage.Layout{Chunk: record.Extents{2, 2}, Filters: presenttest.Pipeline("gzip:1")}, Reason: "it broke", Alike: 2},
		{Layout: storage.Layout{Chunk: record.Extents{1, 1024}}, Flag: "--max-growth", Reason: "it is large", Speedup: 81, Tried: true},
	}
	says(t, Tune(rec, Options{}), "Another layout would be faster, but the file would grow by more than --max-growth allows.",
		"Could not test chunk 2,2 with filters gzip:1 and 2 other layouts: it broke.",
		"Ruled out: chunk 1,1024 could be 81x as fast (on a test file), but it is large.")
	omits(t, Tune(rec, Options{}), "clearly faster")
}

func TestEachPipelineHasARow(t *testing.T) {
	rec := presenttest.Tune()
	rec.Tuning().Pipelines = []storage.Pipeline{nil, presenttest.Pipeline("gzip:1")}
	c := rec.Candidate(record.Rechunk)
	c.WriteSeconds = 2
	c.ReadSeconds = 1
	says(t, Tune(rec, Options{}), "none|1,1024|1.0 MiB|~2.00 s|~1.00 s|10.0 ms", "gzip:1|not tested||||")
}

func TestACauseInTheProgramIsTheAnswer(t *testing.T) {
	rec := withoutAnyAdvice()
	rec.Tuning().InProgram = true
	rec.Tuning().Patterns[0].Findings = []record.Finding{{Cause: record.Strides, Text: "Read it all."}}
	equal(t, TuneHeadline(rec), fixInProgram)
	says(t, Tune(rec, Options{}), "In the program, when reading one whole row ('1,:'): Read it all.")
	omits(t, Tune(rec, Options{}), "With a rewrite")
}

func TestANewLayoutForAGrowingDatasetWarnsOfAppending(t *testing.T) {
	const caveat = "appending was not tested"
	rec := presenttest.Tune()
	omits(t, Tune(rec, Options{}), caveat)
	rec.Tuning().Subject.Extendable = true
	says(t, Tune(rec, Options{}), "The dataset can grow, and appending was not tested: it may be far slower with "+
		"this chunk. If the file is still being written, describe that with --write.")
	rec.Tuning().Patterns[0].Op = record.Write
	omits(t, Tune(rec, Options{}), caveat)
}
