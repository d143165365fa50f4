package view

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
)

func tracedTune() *record.Record {
	rec := presenttest.Tune()
	t := rec.Tuning()
	t.Program = "python a.py"
	t.ProgramSeconds = 10
	t.Uses = []record.Use{{File: "data.h5", OnDisk: true}}
	return rec
}

func TestTheWorstPriceIsInTheHeadlineThatLeadsTheReport(t *testing.T) {
	const want = "With the new layout, reading one time step becomes 49x as slow (estimated: from 10.0 ms to 490 ms)."
	for _, rec := range []*record.Record{presenttest.Tune(), tracedTune()} {
		rec.Tuning().Subject.Axes = []string{"time", "channel"}
		c := rec.Candidate(record.Rechunk)
		c.OtherReads = []record.OtherRead{
			{Kind: record.SliceRead, Axis: 1, BeforeSeconds: 1e-6, AfterSeconds: 1e-3},
			{Kind: record.SliceRead, Axis: 0, BeforeSeconds: 0.01, AfterSeconds: 0.49},
		}
		if isTraced(rec) {
			c.Program = 3
		}
		if got := TuneHeadline(rec); !strings.HasSuffix(got, want) {
			t.Errorf("the headline is %q", got)
		}
		equal(t, Tune(rec, Options{})[0].Text, TuneHeadline(rec))
	}
}

func TestAReaderThatFollowsTheChunksIsSentToRerun(t *testing.T) {
	rec := tracedTune()
	tuning := rec.Tuning()
	tuning.Uses[0].FollowsChunks = true
	tuning.Candidates = tuning.Candidates[:1]
	report := Tune(rec, Options{})
	says(t, report, readsDependOnChunks, "h5gauge tune --rerun --apply data.rechunked.h5 -- python a.py")
	omits(t, report, "clearly")
	equal(t, TuneHeadline(rec), readsDependOnChunks)

	tuning.ChunkFixed = true
	omits(t, Tune(rec, Options{}), "--rerun")
}

func TestLocalAdviceStatesALargeRemotePrice(t *testing.T) {
	rec := presenttest.Tune()
	rec.Tuning().Subject.Axes = []string{"time", "channel"}
	c := rec.Candidate(record.Rechunk)
	c.OtherReads = []record.OtherRead{
		{Kind: record.SliceRead, BeforeSeconds: 1, AfterSeconds: 1, BeforeRequests: 4, BeforeRemoteSeconds: 0.12, AfterRequests: 530, AfterRemoteSeconds: 16},
	}
	says(t, Tune(rec, Options{}), "If the new file is read from S3 or over HTTP with no cache, reading one time step takes about "+
		"530 requests (16.0 s) in place of 4 (120 ms). For such a file, tune with `--remote all`.")
	c.OtherReads[0].AfterRemoteSeconds = 1
	omits(t, Tune(rec, Options{}), "--remote all")
}
