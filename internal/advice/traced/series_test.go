package traced

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// seriesOf returns the series of four files of 8 by 1000 bytes, each of which has the calls of a script.
// In the script, TIME stands for the file's number.
func seriesOf(t *testing.T, script string) *Series {
	var datasets []record.TracedDataset
	for i := range 4 {
		d := readOnce("/d", 1000, 1.5)
		d.BytesRead = 1
		datasets = append(datasets, d)
		datasets[i].FileRow = i
	}
	trace := traceOf(datasets...)
	trace.Files = slices.Repeat([]record.TracedFile{{Path: "/gone.h5", Opens: 5}}, 4)
	trace.Calls = []record.CallCount{{Kind: record.FileOpens, Seconds: 2}}
	trace.Processes[0].LastCall = 9
	r := &Series{Study: studiesOf(t, trace)[0], place: map[int]int{}}
	r.Study.Source = new(source.Source)
	for i := range trace.Datasets {
		d := &trace.Datasets[i]
		d.Sequences[0].Script = []string{strings.ReplaceAll(script, "TIME", fmt.Sprint(i))}
		r.place[i] = i
		r.lead = append(r.lead, d)
	}
	r.alike = r.lead
	return r
}

func TestPiecesOfASeriesBecomeOneRead(t *testing.T) {
	for _, c := range []struct {
		script string
		axis   int
		want   string
	}{
		{"read 1TIME 1 0,5 8,1\nreopen-file 20 1\nread 3TIME 1 0,7 8,1", 0, "[0 5][32 1] [0 7][32 1] "},
		{"read 1TIME 1 0,5 8,1\nread 3TIME 1 0,5 8,1", 0, "[0 5][32 1] [0 5][32 1] "},
		{"read TIME 1 0,5 1,1 8,1 8,1", 0, "[0 5][32 1] "},
		{"read TIME 1 2,5 1,1", NewAxis, "[0 2 5][4 1 1] "},
		{"read TIME 1 2,5 1,1", 0, "[2 5][1 1] [10 5][1 1] [18 5][1 1] [26 5][1 1] "},
		{"read TIME 1 0,0 8,1000", 0, "[0 0][8 1000] [8 0][8 1000] [16 0][8 1000] [24 0][8 1000] "},
	} {
		r := seriesOf(t, c.script)
		if err := r.Along(c.axis); err != nil {
			t.Fatal(err)
		}
		var got string
		for i := range r.Accesses[0].Sequence.Len() {
			var op plan.Op
			r.Accesses[0].Sequence.Op(i, &op)
			got += fmt.Sprint(op.Boxes[0].Start) + fmt.Sprint(op.Boxes[0].Extents()) + " "
		}
		if got != c.want {
			t.Errorf("%q along %d gives %s", c.script, c.axis, got)
		}
	}
}

func TestAJoinSavesTheOpensAndTheReads(t *testing.T) {
	// Of ten seconds, six go to reads, two to twenty opens, and one to other work between the calls.
	for library, want := range map[string]float64{record.InterfaceC: 10 / 2.7, record.InterfaceH5py: 10 / 1.7} {
		r := seriesOf(t, "read TIME 1 0,5 8,1")
		r.Study.Traced().Interface = library
		readSeconds := r.readSeconds(&record.Join{ModelSeconds: 20, ModelJoinedSeconds: 2})
		if got, high := r.gain(readSeconds); math.Abs(got-want) > 1e-6 || math.Abs(high-10/1.7) > 1e-6 {
			t.Errorf("%s gains %v and at most %v, want %v", library, got, high, want)
		}
	}
}

func TestAJoinMustGainMoreThanOtherAdvice(t *testing.T) {
	for gain, want := range map[float64]bool{2.4: false, 2.6: true} {
		rec := tuningOf(record.Rechunk, 0.5)
		rec.Candidate(record.Rechunk).Program = 2
		rec.Tuning().Join.Program = gain
		WithdrawSmallJoin(rec)
		if rec.Tuning().Join.Advised() != want {
			t.Errorf("a gain of %v is advised: %v", gain, !want)
		}
	}
}

func TestTheFlagsOfAJoinNameItsAxisAndItsDatasets(t *testing.T) {
	for _, c := range []struct {
		axes   []string
		axis   int
		chunk  []int64
		unpack bool
		want   string
	}{
		{[]string{"time", "x"}, 0, []int64{32, 4}, true, "--join time --unpack --chunk time=32,x=4"},
		{[]string{"time", "x"}, 0, nil, false, "--join time"},
		{nil, 1, nil, false, "--join 1 --dataset /d"},
		{nil, NewAxis, []int64{4, 1, 8}, false, "--stack file --dataset /d --chunk 4,1,8"},
	} {
		r := seriesOf(t, "read TIME 1 0,5 8,1")
		r.Study.Dataset.Axes = c.axes
		r.Study.Source.NetCDF = c.axes != nil
		r.Unpack = c.unpack
		if err := r.Along(c.axis); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(r.flags(c.chunk), " "); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
