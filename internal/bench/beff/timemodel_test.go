package beff

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A steady subject takes a known time, on the test's own clock: 1 ms for each loop, and 10 us and 1 ns a
// byte for each turn.
type steady struct{}

func (steady) largest() (int64, string) { return 1 << 30, "the subject" }

func (steady) describe() record.Beff {
	return record.Beff{Methods: []string{"only"}, Patterns: []record.BeffPattern{{Name: "a"}, {Name: "b", Random: true}}}
}

func (steady) measure(_ context.Context, rec *record.Record, cells []cell, repeats int) error {
	for _, c := range cells {
		took := time.Millisecond + time.Duration(c.loop*(10_000+c.size))
		phase := record.Phase{Op: record.Exchange, BoxBytes: c.size}
		for repeat := range repeats {
			time.Sleep(took)
			phase.LeaderSeconds += took.Seconds()
			phase.Observations = append(phase.Observations,
				record.Observation{Repeat: repeat, Seconds: took.Seconds(), Transfers: c.loop, Bytes: c.loop * c.size})
		}
		rec.Cases = append(rec.Cases, record.Case{Workers: 1, Status: record.OK, Phases: []record.Phase{phase}})
	}
	return nil
}

func runSteady(b Benchmark) (*record.Record, error) {
	b.Subject = steady{}
	b.Machines = []host.Machine{{MemoryBytes: 1 << 37, AvailableBytes: 1 << 37}}
	b.AfterSize = func() {}
	b.Progress = func(float64, string) {}
	rec := new(record.Record)
	return rec, b.Run(context.Background(), rec)
}

func TestTheBudgetIsUsedAndKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for budget, lmax := range map[time.Duration]int64{4 * time.Second: 1 << 20, time.Minute: 4 << 20} {
			rec, err := runSteady(Benchmark{Budget: budget})
			if err != nil {
				t.Fatal(err)
			}
			if b := rec.Beff(); b.Seconds > budget.Seconds() || b.Seconds < 0.8*budget.Seconds() || b.Lmax != lmax {
				t.Errorf("%v: it took %v s, with Lmax %d", budget, b.Seconds, b.Lmax)
			}
		}
		if _, err := runSteady(Benchmark{Budget: time.Second}); !errors.Is(err, ErrBudget) {
			t.Errorf("a short budget gives %v", err)
		}
	})
}

func TestAMaxSizeIsKeptOrRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rec, err := runSteady(Benchmark{Budget: 4 * time.Second, MaxSize: 256 << 20})
		if err != nil || rec.Beff().Lmax != 256<<20 || rec.Beff().Seconds > 4 {
			t.Errorf("%v: %+v", err, rec.Section)
		}
		_, err = runSteady(Benchmark{Budget: 4 * time.Second, MaxSize: 1 << 30})
		if !errors.Is(err, ErrBudget) || !strings.Contains(err.Error(), "give --max-size 256M") {
			t.Errorf("a size that does not fit gives %v", err)
		}
	})
}

func TestAFixedLoopNeedsNoBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rec, err := runSteady(Benchmark{Loop: 7})
		if err != nil || rec.Beff().Lmax != 1<<30 || len(rec.Cases) != 2*21 {
			t.Fatalf("%v: %+v", err, rec.Section)
		}
		for _, c := range rec.Cases {
			if iterations := c.Phases[0].Observations[0].Transfers; iterations != 7 {
				t.Errorf("a loop has %d turns", iterations)
			}
		}
	})
}
