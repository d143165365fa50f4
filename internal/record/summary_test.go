package record

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/scope"
)

// timed returns a phase of one worker, who moves 1 MiB in each of the times.
func timed(op string, seconds ...float64) Phase {
	p := Phase{Op: op, PageCache: Cold}
	for repeat, s := range seconds {
		p.Observations = append(p.Observations, Observation{Repeat: repeat, Seconds: s, Bytes: 1 << 20})
	}
	return p
}

func TestAnIntervalNeedsSixValues(t *testing.T) {
	values := []float64{6, 1, 5, 2, 4, 3}
	if e := Estimated(values); e.Median != 3.5 || e.Low == nil || *e.Low != 1 || *e.High != 6 || e.Width() != 5/3.5 {
		t.Errorf("six values give %+v", e)
	}
	if e := Estimated(values[:MinRepeats-1]); e != (Estimate{Median: 4}) || e.Width() != 0 {
		t.Errorf("five values give %+v", e)
	}
	if values[0] != 6 {
		t.Errorf("the caller's values were sorted: %v", values)
	}
}

func TestARepeatLastsAsLongAsItsSlowestWorker(t *testing.T) {
	var p Phase
	for repeat, seconds := range [][2]float64{{8, 1}, {1, 0.5}, {1, 2}} {
		for worker, s := range seconds {
			p.Observations = append(p.Observations, Observation{
				Repeat: repeat, Worker: worker, Seconds: s, Bytes: 4 << 20, Transfers: 10,
				OS: Traffic{ReadCalls: int64(repeat)}, UserSeconds: s, LatencyMin: s / 100, LatencyMax: s / 2,
			})
		}
	}
	got := p.Summary()
	if got.Latency.Min != 0.005 || got.Latency.Max != 4 {
		t.Errorf("the latency is %+v", got.Latency)
	}
	want := Summary{
		Seconds: []float64{8, 1, 2}, Rates: []float64{1, 8, 4}, Rate: Estimate{Median: 4}, Middle: 2,
		Bytes: 8 << 20, Transfers: 20, OS: Traffic{ReadCalls: 4}, UserSeconds: 3, // of the last repeat, which is the median
		Latency: got.Latency,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestVersusPOSIX(t *testing.T) {
	r := &Record{Cases: []Case{
		{Baseline: -1, Phases: []Phase{timed(Read, 1, 1.01, 1.02, 1.03, 1.04, 3)}},
		{Baseline: 0, Phases: []Phase{timed(Read, 2, 2.02, 2.04, 2.06, 2.08, 6)}},
	}}
	// The samples overlap, but in two of the 64 ways that six rounds can go, one case wins all.
	if c := r.VersusPOSIX(&r.Cases[1], 0); c == nil || c.Ratio != 0.5 || !c.Clear || math.Abs(c.P-2.0/64) > 1e-12 {
		t.Errorf("half the rate gives %+v", c)
	}
	if c := r.VersusPOSIX(&r.Cases[0], 0); c != nil {
		t.Errorf("no baseline gives %+v", c)
	}
	r.Cases[1].Phases[0].PageCache = Warm
	if c := r.VersusPOSIX(&r.Cases[1], 0); c != nil {
		t.Errorf("warm against cold gives %+v", c)
	}
}

func TestBreakdownAveragesRepeatsAndNestsScopes(t *testing.T) {
	var p Phase
	for i, seconds := range []float64{1, 2, 3, 6} {
		p.Observations = append(p.Observations, Observation{Repeat: i / 2, Worker: i % 2, Scopes: []Scope{
			{Path: "transfer", Seconds: seconds, Operations: []Operation{{Read, 3, 30}}},
			{Path: "close"},
			{Path: "transfer/posix"},
		}})
	}
	scopes := p.Breakdown(2)
	if len(scopes) != 3 || scopes[1].Name() != "posix" || scopes[1].Depth() != 1 {
		t.Fatalf("the scopes are %+v", scopes)
	}
	if s := scopes[0]; s.Seconds != 3 || s.MaxSeconds != 4 || s.Slowest != 1 {
		t.Errorf("the times are %+v", s)
	}
	if got := scopes[0].Operations; !slices.Equal(got, []OperationMean{{Read, 6, 60}}) {
		t.Errorf("the operations are %v", got)
	}
}

func TestOneIndependentTransferIsNotCollective(t *testing.T) {
	with := func(operations ...Operation) *Phase {
		return &Phase{Observations: []Observation{{Scopes: []Scope{{Operations: operations}}}}}
	}
	if all, _ := with(Operation{Name: Read}).Collective(); all != nil {
		t.Error("a serial phase has an answer")
	}
	if all, _ := with(Operation{Name: scope.Collective}).Collective(); all == nil || !*all {
		t.Error("a collective phase is not collective")
	}
	all, why := with(Operation{Name: scope.Independent + "filters"}, Operation{Name: scope.Collective}).Collective()
	if all == nil || *all || why != "filters" {
		t.Errorf("a mixed phase gives %v, %q", all, why)
	}
}

func TestSpeedupWeighsAndScalesTheTrials(t *testing.T) {
	steady := func(s float64) Case { return Case{Phases: []Phase{timed(Read, s, s, s, s, s, s)}} }
	r := &Record{Cases: []Case{steady(8), steady(4), steady(1), steady(0.5)}, Section: &Tuning{
		Explanation: Explanation{Patterns: []Pattern{{Weight: 1}, {Weight: 3}}},
		Candidates: []Candidate{
			// 8 + 3*4
			{Role: Current, Trials: []Trial{{Case: 0, Scale: 1, Whole: true}, {Case: 1, Scale: 1, Whole: true}}},
			// 2*1 + 3*2*0.5, of which the first 2 may be off by 5*0.25
			{Role: Rechunk, Trials: []Trial{{Case: 2, Scale: 2, Error: 0.625}, {Case: 3, Scale: 2, Whole: true}}},
		},
	}}
	current, rechunk := r.Candidate(Current), r.Candidate(Rechunk)
	spans := func(e Estimate, low, median, high float64) bool {
		return e.Low != nil && e.Median == median && math.Abs(*e.Low-low)+math.Abs(*e.High-high) < 1e-9
	}
	if s := r.Speedup(rechunk, current); !spans(s, 3.2, 4, 5) {
		t.Errorf("the speed-up is %+v", s)
	}
	if !spans(r.WorkloadTime(rechunk), 4, 5, 6.25) || !spans(r.WorkloadTime(current), 20, 20, 20) {
		t.Errorf("the times are %+v and %+v", r.WorkloadTime(rechunk), r.WorkloadTime(current))
	}
	if s := r.Speedup(rechunk, rechunk); !spans(s, 1, 1, 1) {
		t.Errorf("the speed-up over itself is %+v", s)
	}
	if r.Basis(current) != "measured" || r.Basis(rechunk) != "extrapolated" {
		t.Errorf("the bases are %s and %s", r.Basis(current), r.Basis(rechunk))
	}
}
