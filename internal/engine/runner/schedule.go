package runner

import (
	"fmt"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A schedule says how many rounds there are.
type schedule struct {
	Method
	rec     *record.Record
	warmUps int
	began   time.Duration
}

func newSchedule(m Method, rec *record.Record) *schedule {
	s := &schedule{Method: m, rec: rec, began: clock()}
	if m.WarmUp {
		s.warmUps = 1
	}
	return s
}

// number returns a round's repeat, which is negative for the warm-up.
func (s *schedule) number(round int) int { return round - s.warmUps }

// continues reports whether to begin a round. With a Precision, it warns if the budget ends the run first.
func (s *schedule) continues(round int) bool {
	done := s.number(round)
	if done < s.Repeats || s.Precision == 0 {
		return done < s.Repeats
	}
	s.rec.Method.Repeats = done
	if record.ChecksPrecisionAt(done) && s.precise() {
		return false
	}
	spent := clock() - s.began
	if spent+spent/time.Duration(round) > s.Budget || done == MaxRepeats {
		s.warnOfWidth(done)
		return false
	}
	return true
}

// samples returns the values so far of every rate and every ratio to POSIX.
func (s *schedule) samples() (all [][]float64) {
	for i := range s.rec.Cases {
		c := &s.rec.Cases[i]
		for phase := 0; c.Status == record.OK && c.Phase(phase) != nil; phase++ {
			all = append(all, c.Phases[phase].Summary().Rates)
			if ratios := s.rec.RatiosToPOSIX(c, phase); len(ratios) > 0 && s.rec.Cases[c.Baseline].Status == record.OK {
				all = append(all, ratios)
			}
		}
	}
	return all
}

// precise reports whether every interval is as narrow as Precision asks.
func (s *schedule) precise() bool {
	for _, values := range s.samples() {
		if !record.Precise(values, s.Precision) {
			return false
		}
	}
	return true
}

// warnOfWidth warns if the repeats that were made have not reached Precision.
func (s *schedule) warnOfWidth(repeats int) {
	var widest float64
	for _, values := range s.samples() {
		widest = max(widest, record.Estimated(values).Width())
	}
	state := fmt.Sprintf("the widest interval is %.3g%% of its median", 100*widest)
	if repeats < record.MinRepeats {
		state = "there is no interval"
	} else if widest <= s.Precision {
		return
	}
	s.rec.Warn(fmt.Sprintf("--precision %.3g%% was not reached: after %s, %s; raise --budget, or stop other work",
		100*s.Precision, units.Plural(repeats, "repeat"), state))
}

// progress returns the share of the run that is done, and a label, when the given share of a round is done.
func (s *schedule) progress(round int, share float64) (done float64, stage string) {
	done = (float64(round) + share) / float64(s.Repeats+s.warmUps)
	stage = fmt.Sprintf("repeat %d of %d", s.number(round)+1, s.Repeats)
	if s.Precision > 0 {
		done = float64(clock()-s.began) / float64(s.Budget)
		stage = fmt.Sprintf("repeat %d", s.number(round)+1)
	}
	if s.number(round) < 0 {
		stage = "warm-up"
	}
	return done, stage
}
