package traced

import (
	"math"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestARewriteThatTheProgramWouldHardlyNoticeIsWithdrawn(t *testing.T) {
	for _, c := range []struct {
		seconds [2]float64 // of the program's ten, of which the advice saves a quarter
		kept    [2]bool
	}{
		{[2]float64{2, 1}, [2]bool{false, false}},
		{[2]float64{3, 2}, [2]bool{true, true}},
		{[2]float64{6, 0.2}, [2]bool{true, false}},
	} {
		tunings := []*record.Record{tuningOf(record.Rechunk, 0.75), tuningOf(record.Rechunk, 0.75)}
		Promise(studiesOf(t, traceOf(readOnce("/first", 4, c.seconds[0]), readOnce("/second", 5, c.seconds[1]))), tunings)
		for i, rec := range tunings {
			kept := rec.Candidate(record.Rechunk) != nil
			if kept != c.kept[i] || kept == (rec.Tuning().SmallGain > 1) {
				t.Errorf("%+v: dataset %d has %+v", c, i, rec.Tuning())
			}
		}
	}
}

func TestWorkersThatNeverWaitGiveOneFigure(t *testing.T) {
	trace := traceOf()
	trace.Parallel = true
	worker := record.Process{Rank: -1, HDF5Seconds: 8, CallSeconds: 8, FirstCall: 1, LastCall: 9}
	parent := record.Process{Rank: -1, HDF5Seconds: 0.01, CallSeconds: 0.01, LastCall: 10}
	trace.Processes = []record.Process{parent, worker, worker}
	if likely, low, high := speedup(trace, []float64{0, 5, 5}); math.Abs(likely-2) > 0.01 || low != 0 || high != 0 {
		t.Errorf("got %v, from %v to %v", likely, low, high)
	}
	worker.HDF5Seconds = 5
	worker.CallSeconds = 5
	trace.Processes = []record.Process{worker, worker}
	if _, low, _ := speedup(trace, []float64{4, 4}); low != 1 {
		t.Errorf("workers that may be waiting gain at least %v", low)
	}
}

// The trial of the current layout takes a second, and the advised one next to nothing.
func TestWhatEachCallCostsInTheProgramAloneIsNotPromised(t *testing.T) {
	for _, c := range []struct {
		calls         int64
		traced, saved float64
	}{{1e6, 4, 1}, {33333, 4, 3}, {1, 4, 4}, {1e6, 1, 1}} {
		d := readOnce("/d", 4, c.traced)
		d.Reads = c.calls
		rec := tuningOf(record.NoRewrite, 1e-6)
		Promise(studiesOf(t, traceOf(d)), []*record.Record{rec})
		if saved := 10 - 10/rec.Candidate(record.NoRewrite).Program; math.Abs(saved-c.saved) > 0.01 {
			t.Errorf("%+v: %v s are promised", c, saved)
		}
	}
}

func TestTheRestIsTheTimeOutsideTheStudies(t *testing.T) {
	if got := Rest(studiesOf(t, traceOf(readOnce("/first", 4, 6), readOnce("/second", 5, 2)))); math.Abs(got-0.25) > 1e-9 {
		t.Errorf("got %v", got)
	}
}
