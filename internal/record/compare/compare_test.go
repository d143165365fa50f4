package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// synthetic has a write phase for each case, whose times are log-normal around 1 s. The
// first case takes slowdown times as long.
func synthetic(r *rand.Rand, cases, repeats int, noise, slowdown float64) *record.Record {
	rec := &record.Record{Command: "run", Complete: true}
	for i := range cases {
		phase := record.Phase{Op: record.Write}
		for repeat := range repeats {
			seconds := slowdown * math.Exp(noise*r.NormFloat64())
			phase.Observations = append(phase.Observations, record.Observation{Repeat: repeat, Bytes: 1 << 20, Seconds: seconds})
		}
		rec.Cases = append(rec.Cases, record.Case{Backend: fmt.Sprint("backend", i), Workers: 1, Phases: []record.Phase{phase}})
		slowdown = 1
	}
	return rec
}

func compared(t *testing.T, before, after *record.Record) *Comparison {
	c, err := Records(before, after, record.DefaultMargin)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestFalseAlarmsAreRare(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, size := range [][2]int{{1, 6}, {12, 6}, {20, 10}} {
		const trials = 1000
		alarms := 0
		for range trials { // with no threshold, and noise so large that one would not help
			if len(compared(t, synthetic(r, size[0], size[1], 0.3, 1), synthetic(r, size[0], size[1], 0.3, 1)).Slower(0)) > 0 {
				alarms++
			}
		}
		t.Logf("%d cases of %d repeats: %d alarms", size[0], size[1], alarms)
		if alarms >= trials*record.Alpha {
			t.Errorf("%d false alarms in %d trials", alarms, trials)
		}
	}
}

func TestTheGateNeedsSignificanceAndSize(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for slowdown, want := range map[float64][2]int{1.25: {1, 1}, 1.05: {1, 0}, 0.5: {0, 0}} {
		c := compared(t, synthetic(r, 12, 6, 0.002, 1), synthetic(r, 12, 6, 0.002, slowdown))
		if !c.Pairs[0].Clear || len(c.Slower(0.01)) != want[0] || len(c.Slower(0.1)) != want[1] || len(c.Warnings) > 0 {
			t.Errorf("%v times as long: %+v", slowdown, c)
		}
	}
	c := compared(t, synthetic(r, 30, 6, 0.002, 1), synthetic(r, 31, 6, 0.002, 9))
	if len(c.Slower(0)) > 0 || len(c.OnlyNew) != 1 || len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], "--repeat 7") {
		t.Errorf("too few repeats for so many cases: %+v", c)
	}
}

func TestAChangeThatAllCasesShareIsFoundAmongMany(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	after := synthetic(r, 100, 6, 0.002, 1)
	for _, c := range after.Cases {
		for i := range c.Phases[0].Observations {
			c.Phases[0].Observations[i].Seconds *= 2
		}
	}
	if slower := compared(t, synthetic(r, 100, 6, 0.002, 1), after).Slower(0.4); len(slower) != 100 {
		t.Errorf("%d of 100 are found", len(slower))
	}
}

func TestUnequalRepeatsAreCompared(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, repeats := range [][2]int{{6, 40}, {80, 7}} {
		alarms := 0
		for range 100 {
			alarms += len(compared(t, synthetic(r, 1, repeats[0], 0.3, 1), synthetic(r, 1, repeats[1], 0.3, 1)).Slower(0))
		}
		p := compared(t, synthetic(r, 1, repeats[0], 0.01, 1), synthetic(r, 1, repeats[1], 0.01, 2)).Pairs[0]
		if alarms > 5 || !p.fell(0.4) || *p.Low < -0.55 || *p.High > -0.45 {
			t.Errorf("%v repeats: %d false alarms, and %+v", repeats, alarms, p)
		}
	}
}

func TestADisturbedHostExplainsOnlySoMuch(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, test := range []struct {
		slowdown, waitShare float64
		explained           bool
	}{{2, 0, false}, {2, 0.5, true}, {10, 0.5, false}, {2, 0.15, false}} {
		after := synthetic(r, 1, 6, 0.002, test.slowdown)
		after.Environment.Cores = 1
		for i := range 6 {
			after.Cases[0].Phases[0].Observations[i].Conditions.WaitSeconds = test.waitShare * test.slowdown
		}
		if p := compared(t, synthetic(r, 1, 6, 0.002, 1), after).Pairs[0]; p.HostMayExplain(0.1) != test.explained {
			t.Errorf("%+v: %+v", test, p)
		}
	}
}
