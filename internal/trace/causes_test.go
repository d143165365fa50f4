package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// tenSeconds is a program of ten seconds, of which four were inside HDF5.
func tenSeconds(datasets ...record.TracedDataset) *record.Trace {
	return &record.Trace{
		Seconds: 10, HDF5Seconds: 4, Datasets: datasets, Files: []record.TracedFile{{}},
		Processes: []record.Process{{CallSeconds: 4}},
	}
}

func readIn(file, name, pattern string, seconds float64, findings ...record.Finding) record.TracedDataset {
	d := record.TracedDataset{File: file, Name: name, Shape: []int64{8, 8}, Type: "uint8", Reads: 1, Seconds: seconds}
	d.Chunk = []int64{4, 4}
	d.Findings = findings
	if pattern != "" {
		d.Patterns = []record.TracedPattern{{Op: record.Read, Pattern: pattern}}
	}
	return d
}

func costing(cause record.Cause, seconds float64) record.Finding {
	return record.Finding{Cause: cause, Text: fmt.Sprint(seconds), Seconds: seconds}
}

func TestCausesAreAddedUpOverDatasetsAndTrivialOnesAreLeftOut(t *testing.T) {
	trace := tenSeconds(
		readIn("a", "/x", "", 2, costing(record.Overhang, 1.25), costing(record.TinyChunks, 0.5), costing(record.Reopening, 0.03)),
		readIn("b", "/x", "", 1, costing(record.TinyChunks, 1)))
	trace.Findings = []record.Finding{costing(record.ManyOpens, 1.375), costing(record.ManyAttributes, 0.1)}
	var got []string
	for _, c := range MainCosts(trace) {
		got = append(got, fmt.Sprintf("%s %v, told as %s", c.Cause, c.Seconds, c.Text))
	}
	want := []string{"tiny-chunks 1.5, told as 1", "many-opens 1.375, told as 1.375", "overhang 1.25, told as 1.25"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	trace.Seconds = 1000
	if costs := MainCosts(trace); len(costs) > 0 {
		t.Errorf("in a long program, %v matter", costs)
	}
	if costs := MainCosts(tenSeconds(readIn("a", "/x", "", 2, costing(record.Overhang, 0)))); len(costs) != 1 {
		t.Errorf("a trace with no times has the causes %v", costs)
	}
}

func TestCompressionIsNotTheCauseWhereTheChunksMayBe(t *testing.T) {
	for _, c := range []struct {
		chunk     []int64
		bytesRead int64
		parallel  bool
		want      int
	}{{[]int64{4, 8}, 32, false, 0}, {[]int64{4, 8}, 64, false, 1}, {[]int64{1, 8}, 32, false, 1}, {[]int64{1, 8}, 64, true, 0}} {
		d := readIn("a", "/x", "", 4, costing(record.Compression, 3))
		d.FollowsChunks = true
		d.Chunk = c.chunk
		d.BytesRead = c.bytesRead
		trace := tenSeconds(d)
		trace.Parallel = c.parallel
		if got := MainCosts(trace); len(got) != c.want {
			t.Errorf("%+v has the causes %v", c, got)
		}
	}
}

func TestThereIsNoCeilingWhereAFixCanChangeTheTimeOutside(t *testing.T) {
	plain := func() *record.Trace { return tenSeconds(readIn("a", "/x", "", 4, costing(record.Overhang, 1))) }
	if !KeepsOutsideTime(plain()) {
		t.Error("a plain reader's time outside HDF5 may change")
	}
	for name, change := range map[string]func(*record.Trace){
		"a follower":    func(t *record.Trace) { t.Datasets[0].FollowsChunks = true },
		"no chunks":     func(t *record.Trace) { t.Datasets[0].Chunk = nil },
		"threads":       func(t *record.Trace) { t.Parallel = true },
		"many opens":    func(t *record.Trace) { t.Findings = []record.Finding{costing(record.ManyOpens, 1)} },
		"reopening":     func(t *record.Trace) { t.Datasets[0].Findings[0].Cause = record.Reopening },
		"cost per call": func(t *record.Trace) { t.Datasets[0].Findings[0].Cause = record.CostPerCall },
		"index lists":   func(t *record.Trace) { t.Datasets[0].Findings[0].Cause = record.IndexList },
	} {
		trace := plain()
		change(trace)
		if KeepsOutsideTime(trace) {
			t.Errorf("with %s, the time outside HDF5 is taken to stay", name)
		}
	}
}

func TestDatasetsThatAreAlikeFormAGroup(t *testing.T) {
	longer := readIn("b", "/y", "1,: walk=random", 1)
	longer.Shape = []int64{9, 8}
	otherChunk := readIn("c", "/x", "1,:", 0.5)
	otherChunk.Chunk = []int64{2, 2}
	trace := tenSeconds(readIn("a", "/z", ":,1", 1.5), readIn("a", "/x", "1,:", 1), longer, otherChunk, readIn("d", "/x", "", 0.25))
	var got []string
	for _, g := range Groups(trace) {
		got = append(got, fmt.Sprint(g.Title(trace), ": ", g.Sum().Seconds))
	}
	if want := []string{"a:/x and b:/y: 2", "a:/z and d:/x: 1.75", "c:/x: 0.5"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFileStandsForTheObjectsThatNameItOrElseForTheCostliest(t *testing.T) {
	for name, want := range map[string][]bool{"b.h5": {false, true, true}, "other.h5": {true, false, false}} {
		file := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		trace := &record.Trace{Files: []record.TracedFile{{Path: "<a.h5>"}, {Path: "<b.h5 at 1>"}, {Path: "<b.h5 at 2>"}}}
		for row := range trace.Files {
			trace.Datasets = append(trace.Datasets, record.TracedDataset{FileRow: row, Name: "/d"})
		}
		StandIn(trace, file, func(*record.TracedDataset) bool { return true })
		for row := range trace.Files {
			if got := Unchanged(&trace.Files[row]); got != want[row] {
				t.Errorf("%s stands for object %d: %v", name, row, got)
			}
		}
	}
}
