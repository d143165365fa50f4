package app

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/bench/suite"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/storage"
)

func smallRun(t *testing.T, w Workload) *Run {
	w.Shape = "16,8"
	return &Run{Measuring: briefly(t), Workload: w, Backends: Backends{Names: []string{"sec2"}}}
}

func TestRunHasACaseForEachLayoutAndAlignment(t *testing.T) {
	request := smallRun(t, Workload{
		Chunks: []string{"none", "64B"}, Pipelines: [][]storage.Filter{{{ID: storage.Shuffle}}}, Reads: []string{"none"},
	})
	request.Backends.Settings = []targets.Settings{{HDF5: hdf5io.Options{Alignment: 1}}, {HDF5: hdf5io.Options{Alignment: 512}}}
	console, err := perform(t, request)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range console.delivered.Cases {
		got = append(got, fmt.Sprint(c.Chunk, " ", c.Filters, " ", c.Settings["alignment"], " ", len(c.Phases), " ", c.Verified))
	}
	slices.Sort(got)
	want := []string{"2,8 shuffle 1 1 true", "2,8 shuffle 512 1 true", "none none 1 1 true", "none none 512 1 true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if notes := fmt.Sprint(console.delivered.Notes); strings.Contains(notes, "--chunk") {
		t.Errorf("%s repeats what the report's captions say", notes)
	}
}

func TestARefusedRunWritesNothing(t *testing.T) {
	for want, w := range map[string]Workload{
		"--chunk 4: ":                       {Chunks: []string{"4"}},
		"--filter lzf: filters work on":     {Pipelines: [][]storage.Filter{{{ID: storage.LZF}}}},
		"--extendable: only a chunked":      {Extendable: true},
		"--read '1,1 reads=50%': reads= mi": {Reads: []string{"1,1 reads=50%"}},
	} {
		request := smallRun(t, w)
		console, err := perform(t, request)
		requireError(t, err, want)
		if left, _ := os.ReadDir(request.Dir); len(left) > 0 || console.delivered != nil || exit.Status(err) != exit.StatusUsage {
			t.Errorf("%s: status %d leaves %v, and delivers %v", want, exit.Status(err), left, console.delivered)
		}
	}
}

func TestWorkersSpreadOverADataset(t *testing.T) {
	for _, c := range []struct {
		Decomposition
		shape, grid []int64
	}{
		{Decomposition{Decompose: Grid}, []int64{8, 8}, []int64{2, 2}},
		{Decomposition{Decompose: Grid, Grid: []int64{1, 4}}, []int64{8, 8}, []int64{1, 4}},
		{Decomposition{Decompose: Grid, RankShape: "8,8"}, []int64{16, 16}, []int64{2, 2}},
		{Decomposition{Decompose: Block, RankShape: "8,8"}, []int64{32, 8}, []int64{4, 1}},
	} {
		whole, grid, err := c.spread(storage.Dataset{Shape: []int64{8, 8}, Type: storage.Type{Class: storage.Uint, Size: 1}}, 4)
		if err != nil || !slices.Equal(whole.Shape, c.shape) || !slices.Equal(grid, c.grid) {
			t.Errorf("%+v gives %v on %v, %v", c, whole.Shape, grid, err)
		}
	}
}

func TestASuiteChecksEveryJobBeforeTheFirstRuns(t *testing.T) {
	job := func(name string, w Workload) SuiteJob {
		settings := []suite.Setting{{Key: "chunk", Line: 7}}
		return SuiteJob{suite.Job{Name: name, File: "s.toml", Line: 5, Settings: settings}, smallRun(t, w), "line of " + name}
	}
	console, err := perform(t, &Suite{Jobs: []SuiteJob{job("a", Workload{}), job("b", Workload{Chunks: []string{"4"}})}})
	requireError(t, err, `s.toml, line 7: job "b": --chunk 4`)
	if console.told != nil {
		t.Errorf("a job ran: %q", console.told)
	}

	console, err = perform(t, &Suite{Jobs: []SuiteJob{job("a", Workload{}), job("b", Workload{})}})
	if err != nil {
		t.Fatal(err)
	}
	parts := console.delivered.Parts
	if len(parts) != 2 || parts[1].Title != "b" || parts[1].CommandLine != "line of b" || !parts[1].Cases[0].Verified ||
		record.SectionOf[record.Suite](console.delivered).Jobs[1].Status != record.Pass {
		t.Errorf("got the parts %+v", parts)
	}
}
