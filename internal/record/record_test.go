package record

import (
	"strings"
	"testing"
)

func TestPredictionsAreFiguresOnlyForExplain(t *testing.T) {
	explanation := Explanation{Patterns: make([]Pattern, 1)}
	for _, test := range []struct {
		rec  Record
		want bool
	}{
		{Record{Section: &explanation}, true},
		{Record{Section: &Explanation{}}, false},
		{Record{Section: &Tuning{Explanation: explanation}}, false},
		{Record{Section: &Run{}, Cases: []Case{{Phases: []Phase{timed(Read)}}}}, false},
		{Record{Section: &Run{}, Cases: []Case{{Phases: []Phase{timed(Read, 1)}}}}, true},
	} {
		if got := test.rec.HasFigures(); got != test.want {
			t.Errorf("%+v with %+v: got %v", test.rec.Cases, test.rec.Section, got)
		}
	}
}

func validTuning() *Record {
	return &Record{
		Complete: true,
		Hosts:    []string{"a"},
		Cases:    []Case{{Backend: "sec2", Status: OK, Workers: 1, Baseline: -1, Phases: []Phase{timed(Update, 1, 2)}}},
		Section: &Tuning{
			Explanation: Explanation{
				Subject:  Subject{Name: "/d", Shape: Extents{8, 8}, Type: "float32"},
				Patterns: []Pattern{{Pattern: "1,:", Weight: 1, WantedBytes: 32}},
			},
			Candidates: []Candidate{{Role: Current, Trials: []Trial{{Scale: 1}}}},
		},
	}
}

func TestValidate(t *testing.T) {
	last := func(r *Record) *Observation { return &r.Cases[0].Phases[0].Observations[1] }
	oneCell := Beff{Sizes: []int64{1}, Patterns: make([]BeffPattern, 1), Methods: []string{"sec2"}}
	for i, test := range []struct {
		want   string // or "" for no error
		change func(*Record)
	}{
		{"", func(*Record) {}},
		{"", func(r *Record) { r.Section = nil }},
		{"", func(r *Record) { r.Section = &oneCell }},
		{"", func(r *Record) { r.Tuning().Patterns[0].Pattern = "the reads of rank 0" }},
		{"no known status", func(r *Record) { r.Cases[0].Status = "fine" }},
		{"2 workers", func(r *Record) { r.Cases[0].Workers = 2 }},
		{"baseline", func(r *Record) { r.Cases[0].Baseline = 1 }},
		{"baseline", func(r *Record) { r.Cases[0].Baseline = -2 }},
		{"baseline", func(r *Record) { r.Cases = append(r.Cases, Case{Backend: "core", Status: OK, Workers: 1}) }},
		{"no known kind", func(r *Record) { r.Cases[0].Phases[0].Op = "erase" }},
		{"moved nothing", func(r *Record) { last(r).Bytes = 0 }},
		{"out of order", func(r *Record) { last(r).Repeat = 5 }},
		{"impossible", func(r *Record) { last(r).Seconds = 0 }},
		{"malformed path", func(r *Record) { last(r).Scopes = []Scope{{Path: "."}} }},
		{"one dataset", func(r *Record) { r.Tuning().Subject.Shape = nil }},
		{"pattern does not suit", func(r *Record) { r.Tuning().Patterns[0].Pattern = "1,1,1" }},
		{"pattern does not suit", func(r *Record) { r.Tuning().Patterns[0].Weight = 0 }},
		{"current", func(r *Record) { r.Tuning().Candidates[0].Role = Rechunk }},
		{"chunk does not suit", func(r *Record) { r.Tuning().Candidates[0].Chunk = Extents{4} }},
		{"trials", func(r *Record) { r.Tuning().Candidates[0].Trials[0].Case = 1 }},
		{"trials", func(r *Record) { r.Cases[0].Phases[0].Observations = nil }},
		{"sizes, patterns and methods", func(r *Record) { r.Section = &Beff{} }},
		{"sizes, patterns and methods", func(r *Record) {
			r.Section = &oneCell
			r.Cases[0].Phases = append(r.Cases[0].Phases, timed(Read, 1))
		}},
	} {
		r := validTuning()
		test.change(r)
		err := r.Validate()
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("change %d gives %v, want %q", i, err, test.want)
		}
	}
}
