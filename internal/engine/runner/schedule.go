package runner

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// maxSettlingRepeats ends a run whose repeats are so short that its budget would allow thousands.
const maxSettlingRepeats = 400

// A run may overrun its budget by this part of it, a quarter, to complete the repeats that an interval needs.
const overrunDivisor = 4

// A schedule says which rows each round has, in what order, and how many rounds there are.
type schedule struct {
	Method
	rec     *record.Record
	rows    []*record.Case
	active  []int           // the rows of the next round
	took    []time.Duration // by row: its last repeat, with all that is not timed
	warmUps int
	began   time.Duration
	random  *rand.Rand
}

func newSchedule(m Method, rec *record.Record, rows []*record.Case) *schedule {
	s := &schedule{
		Method: m, rec: rec, rows: rows, took: make([]time.Duration, len(rows)),
		began: clock(), random: rand.New(rand.NewPCG(m.Seed, 0)),
	}
	for i := range rows {
		s.active = append(s.active, i)
	}
	if m.WarmUp {
		s.warmUps = 1
	}
	return s
}

// settles reports whether each case is repeated until it is settled.
func (m Method) settles() bool { return m.Budget > 0 && m.Precision == 0 }

// number returns a round's repeat, which is negative for the warm-up.
func (s *schedule) number(round int) int { return round - s.warmUps }

// order returns the rows of a round. Those that share a baseline lie on both sides of it, so that each is near it in
// time, and are shuffled, so that none always follows the same other. Such sets take turns in going first.
func (s *schedule) order(round int) []int {
	position := map[*record.Case]int{}
	for _, i := range s.active {
		position[s.rows[i]] = i
	}
	var heads []int
	held := map[int][]int{} // the rows that are held against each head
	for _, i := range s.active {
		if baseline := s.rows[i].Baseline; baseline >= 0 {
			if head, isActive := position[&s.rec.Cases[baseline]]; isActive && s.rows[head].Baseline < 0 {
				held[head] = append(held[head], i)
				continue
			}
		}
		heads = append(heads, i)
	}
	var order []int
	for turn := range heads {
		head := heads[(turn+round)%len(heads)]
		around := held[head]
		s.random.Shuffle(len(around), func(a, b int) { around[a], around[b] = around[b], around[a] })
		order = append(order, slices.Insert(around, (len(around)+round%2)/2, head)...)
	}
	return order
}

// continues reports whether to begin a round, and leaves out of it the rows that have failed or are settled.
// It warns if the budget ends the run too early.
func (s *schedule) continues(round int) bool {
	s.active = slices.DeleteFunc(s.active, func(i int) bool { return s.rows[i].Status == record.Failed })
	done := s.number(round)
	switch {
	case len(s.active) == 0:
		return false
	case done < s.Repeats || s.Budget == 0:
		return done < s.Repeats
	}
	s.rec.Method.Repeats = done
	if s.settles() {
		return s.continuesToSettle(done)
	}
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

func (s *schedule) continuesToSettle(done int) bool {
	if record.ChecksVerdictsAt(done) {
		s.dropSettled()
	}
	var next time.Duration
	for _, i := range s.active {
		next += s.took[i]
	}
	spent := clock() - s.began
	if spent+next <= s.Budget {
		return len(s.active) > 0 && done < maxSettlingRepeats
	}
	if done < record.MinRepeats {
		if spent+time.Duration(record.MinRepeats-done)*next <= s.Budget+s.Budget/overrunDivisor {
			return len(s.active) > 0
		}
		otherRemedy := ", or a smaller --shape"
		if run := record.SectionOf[record.Run](s.rec); run != nil && run.Probed {
			otherRemedy = ", or measure fewer configurations"
		}
		needed := (spent + time.Duration(record.MinRepeats+1-done)*next).Truncate(time.Second) + time.Second
		s.rec.Warn(fmt.Sprintf("--budget left time for %s, and a 95%% interval needs %d; give --budget %v%s",
			units.Plural(done, "repeat"), record.MinRepeats, needed, otherRemedy))
	}
	return false
}

// dropSettled keeps the rows that are not settled, and those against which they are held. A row that others are held
// against needs no precision of its own.
func (s *schedule) dropSettled() {
	isReference := map[*record.Case]bool{}
	for _, row := range s.rows {
		for _, other := range s.rec.References(row) {
			isReference[other] = true
		}
	}
	needed := map[*record.Case]bool{}
	for _, i := range s.active {
		row := s.rows[i]
		references := s.rec.References(row)
		if len(references) == 0 && isReference[row] || s.rec.Settled(row) {
			continue
		}
		for _, c := range append(references, row) {
			needed[c] = true
		}
	}
	s.active = slices.DeleteFunc(s.active, func(i int) bool { return !needed[s.rows[i]] })
}

// keepsWarmUp reports whether the warm-up counts as a repeat. It does if it took a quarter of the budget or more.
func (s *schedule) keepsWarmUp() bool {
	if !s.settles() || clock()-s.began < s.Budget/4 {
		return false
	}
	s.warmUps = 0
	s.rec.Notes = append(s.rec.Notes, "The budget left no room for a warm-up, so the first repeat counts too.")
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
	if s.Budget > 0 {
		done = float64(clock()-s.began) / float64(s.Budget)
		stage = fmt.Sprintf("repeat %d", s.number(round)+1)
	}
	if s.number(round) < 0 {
		stage = "warm-up"
	}
	return done, stage
}
