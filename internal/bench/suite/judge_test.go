package suite

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestAMissOnADisturbedHostIsUnknownUnlessItIsTooLarge(t *testing.T) {
	for _, test := range []struct {
		wait, bound float64
		want        string
	}{{0, 0.6, record.Fail}, {0.5, 0.6, record.Unknown}, {0.5, 0.1, record.Fail}, {0.5, 2, record.Pass}} {
		phase := record.Phase{Op: record.Write}
		for repeat := range 6 {
			phase.Observations = append(phase.Observations,
				record.Observation{Repeat: repeat, Seconds: 1, Bytes: 1 << 20, Conditions: record.Conditions{WaitSeconds: test.wait}})
		}
		rec := &record.Record{
			Environment: record.Environment{Cores: 1},
			Cases:       []record.Case{{Workers: 1, Status: record.OK, Phases: []record.Phase{phase}}},
		}
		for _, r := range []Requirement{
			{Op: record.Write, Metric: "seconds", Relation: "<=", Bound: test.bound},
			{Op: record.Write, Metric: "mib_per_s", Relation: ">=", Bound: 1 / test.bound},
		} {
			if got := r.judge(rec); got.Status != test.want {
				t.Errorf("%+v, %s: %+v", test, r.Metric, got)
			}
		}
	}
}
