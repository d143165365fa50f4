package runner

import (
	"context"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/record"
)

// startingAt replies with a phase of one second, which each rank began at its own time.
type startingAt []time.Duration

func (s startingAt) Run(_ context.Context, m *group.Member) (any, error) {
	return Timing{Observation: record.Observation{Seconds: 1}, Began: s[m.Rank]}, nil
}

func TestALateWorkerIsChargedItsDelayOnItsOwnHost(t *testing.T) {
	r := newRunner(t, 4)
	r.machines[2].Name = "another"
	r.machines[3].Name = "another"
	starts := startingAt{12 * time.Second, 10 * time.Second, 500 * time.Second, 503 * time.Second}
	phase, _, err := r.Measure(t.Context(), 4, starts, false)
	must(t, err)
	for rank, want := range []float64{3, 1, 1, 4} {
		if o := phase.Observations[rank]; o.Seconds != want || o.Worker != rank {
			t.Errorf("rank %d has %+v, want %v s", rank, o, want)
		}
	}
}
