package traced

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// readOnce is a dataset of a file that is gone, of which one process read one row.
func readOnce(name string, columns int64, seconds float64) record.TracedDataset {
	pattern := fmt.Sprintf("1,%d", columns)
	return record.TracedDataset{
		File: "/gone.h5", Name: name, Shape: []int64{8, columns}, Type: "uint8", Library: "hdf5:1.14.6",
		Layout: storage.Layout{Chunk: []int64{8, 1}}, CacheBytes: 1 << 20, CacheSlots: 521,
		Reads: 1, BytesRead: columns, Seconds: seconds,
		Patterns: []record.TracedPattern{{Op: record.Read, Pattern: pattern}},
		Sequences: []record.Sequence{{
			Bytes: columns, Seconds: seconds, Pattern: pattern, Script: []string{"read 0 1 0,0 " + pattern},
		}},
	}
}

// traceOf is a program of ten seconds, whose one process spent eight inside HDF5.
func traceOf(datasets ...record.TracedDataset) *record.Trace {
	return &record.Trace{
		Seconds: 10, HDF5Seconds: 8, Folder: "/", Files: []record.TracedFile{{Path: "/gone.h5"}}, Datasets: datasets,
		Processes: []record.Process{{Rank: -1, HDF5Seconds: 8, CallSeconds: 8}},
	}
}

func studiesOf(t *testing.T, trace *record.Trace) []*Study {
	t.Helper()
	studies, err := Studies(trace, ForTuning(trace))
	if err != nil {
		t.Fatal(err)
	}
	return studies
}

func TestLikeDatasetsShareAStudyAndLesserOnesAreLeftOut(t *testing.T) {
	virtual := readOnce("/virtual", 7, 1)
	virtual.Virtual = true
	studies := studiesOf(t, traceOf(
		readOnce("/alone", 5, 3), readOnce("/a", 4, 2), readOnce("/b", 4, 2), virtual, readOnce("/lesser", 6, 0.1)))
	var got []string
	for _, s := range studies {
		got = append(got, fmt.Sprint(s.Title, " x", s.Accesses[0].Weight))
	}
	if want := []string{"gone.h5:/a and /b x2", "gone.h5:/alone x1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	notes := strings.Join(studies[0].Notes, " ")
	for _, want := range []string{"synthetic values", "it is virtual", "1 other dataset"} {
		if !strings.Contains(notes, want) {
			t.Errorf("%q lacks %q", notes, want)
		}
	}
}

func TestAPartialSequenceStandsForAllItsBytes(t *testing.T) {
	d := readOnce("/d", 4, 8)
	d.Sequences[0].Partial = true
	d.Sequences[0].Bytes = 40
	if got := studiesOf(t, traceOf(d))[0].Accesses[0].Weight; got != 10 {
		t.Errorf("the weight is %v, want 10", got)
	}
}

func TestTheFiltersOfAFileThatIsGoneCanBeRecreated(t *testing.T) {
	for traced, want := range map[string]string{
		"bitshuffle:codec=lz4": "bitshuffle:codec=lz4",
		"scaleoffset:digits=2": "shuffle,gzip:4",
	} {
		d := readOnce("/d", 4, 8)
		d.Filters = presenttest.Pipeline(traced)
		s := &Study{trace: traceOf(d), group: group{&d}}
		layout, err := s.layout()
		if err != nil {
			t.Fatal(err)
		}
		if got, _, err := storage.Recreate(layout.Filters); err != nil || storage.FormatFilters(got) != want {
			t.Errorf("%s gives %v, %v", traced, got, err)
		}
	}
}

// tuningOf has one pattern, which takes the current layout a second and the advised one the given time.
func tuningOf(role string, seconds float64) *record.Record {
	rec := new(record.Record)
	tuning := &record.Tuning{Explanation: record.Explanation{Patterns: []record.Pattern{{Weight: 1}}}}
	for i, role := range []string{record.Current, role} {
		observed := record.Observation{Seconds: []float64{1, seconds}[i], Bytes: 1, Transfers: 1}
		rec.Cases = append(rec.Cases, record.Case{Workers: 1, Phases: []record.Phase{{Observations: []record.Observation{observed}}}})
		tuning.Candidates = append(tuning.Candidates, record.Candidate{Role: role, Trials: []record.Trial{{Case: i, Scale: 1}}})
	}
	rec.Section = tuning
	return rec
}

func TestThePromiseIsTheTracedTimeThatTheAdviceSaves(t *testing.T) {
	for _, c := range []struct {
		secondRole    string
		secondCreated bool
		want          float64
	}{
		{record.Rechunk, false, 10 / (10 - 4.5 - 1)},
		{record.NoRewrite, false, 10 / (10 - 4.5)},
		{record.Rechunk, true, 10 / (10 - 4.5)},
	} {
		second := readOnce("/second", 5, 2)
		second.Created = c.secondCreated
		tunings := []*record.Record{tuningOf(record.Rechunk, 0.25), tuningOf(c.secondRole, 0.5)}
		Promise(studiesOf(t, traceOf(readOnce("/first", 4, 6), second)), tunings)
		if got := tunings[0].Candidate(record.Rechunk).Program; math.Abs(got-c.want) > 1e-3 {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}

func TestAParallelProgramGainsBetweenItsLeastAndItsMeanSaving(t *testing.T) {
	trace := traceOf()
	trace.Parallel = true
	trace.Processes = []record.Process{
		{Rank: 0, HDF5Seconds: 8, CallSeconds: 8, LastCall: 10}, {Rank: 1, HDF5Seconds: 8, CallSeconds: 8, LastCall: 10},
	}
	if likely, low, high := speedup(trace, []float64{2, 8}); likely != 2 || low != 1.25 || high != 2 {
		t.Errorf("got %v, from %v to %v", likely, low, high)
	}
}

func TestAnObservedCauseKeepsItsWordsAndTheModelsGain(t *testing.T) {
	got := merged(
		[]record.Finding{{Cause: record.Reopening, Text: "modelled", Gain: 3}, {Cause: record.Reopening, Text: "again"}},
		[]record.Finding{{Cause: record.Flushing, Text: "seen"}, {Cause: record.Reopening, Text: "counted"}})
	want := []record.Finding{{Cause: record.Reopening, Text: "counted", Gain: 3}, {Cause: record.Flushing, Text: "seen"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
