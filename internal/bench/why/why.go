// Package why tries the library's settings on the cases of a run that lose to POSIX, and keeps those that help.
package why

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
)

const (
	// A smaller loss leaves too little to gain, and a smaller gain would not show again in another run.
	leastLoss = record.LeastLossForWhy
	leastGain = 0.10

	// screeningShare of the budget goes to screeningRounds of every setting, and the rest to confirming the best.
	screeningShare  = 0.45
	screeningRounds = 5
)

// A Search looks for remedies to the losses in a record.
type Search struct {
	Runner   *runner.Runner
	Method   runner.Method // of the run
	Cases    []runner.Case // those of the record, in its order
	Budget   time.Duration
	Progress func(done float64, doing string)
}

// A subject is a case that loses, with the settings to try on it.
type subject struct {
	index  int   // in the record
	phases []int // those that lose
	ratio  float64
	trials [][]setting

	// slowCopyShare has, for each phase that loses, the time of a slow copy of its bytes over its own time.
	slowCopyShare map[int]float64
}

// slowCopySeconds is what memcpy takes for a byte on some AMD processors when its target lies just behind its source
// within a page, which is ten times the usual. A large sieve buffer that malloc maps afresh lies so behind a
// page-aligned array.
const slowCopySeconds = 0.35e-9

// holdsElsewhere reports whether another process would keep most of a trial's gain in a phase, wherever its heap puts
// the sieve buffer. That place is the same in all rounds, so their spread cannot show it.
func (sub subject) holdsElsewhere(trial, phase int, gain float64) bool {
	const leastKept = 0.8
	if !slices.ContainsFunc(sub.trials[trial], setting.enlargesSieve) {
		return true
	}
	worst := 1 / (1/gain + sub.slowCopyShare[phase])
	return worst-1 >= leastKept*(gain-1)
}

// Run gives the record's run its remedies, and a note of what was tried.
func (s Search) Run(ctx context.Context, rec *record.Record) (err error) {
	began := time.Now()
	all := s.subjects(rec)
	if len(all) == 0 {
		rec.Notes = append(rec.Notes, whyNothingWasTried(rec))
		return nil
	}
	tried := s.affordable(rec, all)
	defer func() {
		if err == nil {
			rec.Notes = append(rec.Notes, describe(tried, len(all)))
		}
	}()

	screening := s.Method
	screening.Repeats, screening.Budget, screening.Precision = screeningRounds, 0, 0
	screening.Verify = false // Only the rounds that confirm a setting give its figures.
	screened, err := s.measure(ctx, screening, rec, tried, "--why takes the budget once more: trying settings, ")
	if err != nil {
		return err
	}
	var finalists []subject
	for i, sub := range tried {
		if sub.trials = sub.promising(screened[i]); len(sub.trials) > 0 {
			finalists = append(finalists, sub)
		}
	}
	if len(finalists) == 0 {
		return nil
	}

	confirming := s.Method
	confirming.Repeats, confirming.Precision = record.MinRepeats, 0
	confirming.Budget = max(s.Budget-time.Since(began), time.Millisecond)
	confirmed, err := s.measure(ctx, confirming, rec, finalists, "--why: confirming settings, ")
	if err != nil {
		return err
	}
	run := record.SectionOf[record.Run](rec)
	for i, sub := range finalists {
		run.Remedies = append(run.Remedies, s.remedies(rec, sub, confirmed[i])...)
	}
	return nil
}

// whyNothingWasTried returns the note for a record in which no loss is clear.
func whyNothingWasTried(rec *record.Record) string {
	for i := range rec.Cases {
		c := &rec.Cases[i]
		for phase := 0; c.Phase(phase) != nil; phase++ {
			if versus := rec.VersusPOSIX(c, phase); versus != nil && versus.Low == nil {
				return fmt.Sprintf("--why tried nothing: it takes %d repeats to tell where HDF5 is slower than POSIX.", record.MinRepeats)
			}
		}
	}
	return fmt.Sprintf("--why had nothing to try: it looks only where HDF5 is clearly slower than POSIX, by %.0f%% or more.", 100*leastLoss)
}

// subjects returns the cases through HDF5 that lose. Those of the first driver come first, since most people use
// it, and then the worst of each other driver, and then the rest. Within each kind, larger losses come first.
func (s Search) subjects(rec *record.Record) (all []subject) {
	firstDriver := ""
	for i, c := range s.Cases {
		if _, throughHDF5 := c.Target.(targets.HDF5); !throughHDF5 {
			continue
		}
		row := &rec.Cases[i]
		firstDriver = cmp.Or(firstDriver, row.Backend)
		sub := subject{index: i, ratio: 1, slowCopyShare: map[int]float64{}}
		var boxBytes int64
		for phase := range row.Phases {
			if loss := rec.Loss(row, phase); loss != nil && loss.Ratio <= 1-leastLoss {
				sub.phases = append(sub.phases, phase)
				sub.ratio = min(sub.ratio, loss.Ratio)
				sub.slowCopyShare[phase] = slowCopySeconds * units.MiB * record.Median(row.Phases[phase].Summary().Rates)
				boxBytes = cmp.Or(boxBytes, row.Phases[phase].BoxBytes)
			}
		}
		if sub.phases != nil {
			sub.trials = distinctTrials(c, settingsFor(c, boxBytes))
			all = append(all, sub)
		}
	}
	slices.SortStableFunc(all, func(a, b subject) int { return cmp.Compare(a.ratio, b.ratio) })
	priority := map[int]int{}
	seen := map[string]int{}
	for _, sub := range all {
		if driver := rec.Cases[sub.index].Backend; driver != firstDriver {
			seen[driver]++
			priority[sub.index] = seen[driver]
		}
	}
	slices.SortStableFunc(all, func(a, b subject) int { return cmp.Compare(priority[a.index], priority[b.index]) })
	return all
}

// distinctTrials returns a trial for each setting that changes the case in another way.
func distinctTrials(c runner.Case, settings []setting) (trials [][]setting) {
	seen := []map[string]string{{}}
	for _, one := range settings {
		_, changes := variant(c, one)
		if !slices.ContainsFunc(seen, func(other map[string]string) bool { return maps.Equal(other, changes) }) {
			seen = append(seen, changes)
			trials = append(trials, []setting{one})
		}
	}
	return trials
}

// affordable returns the first subjects that can be screened within the budget, and at least one.
func (s Search) affordable(rec *record.Record, all []subject) []subject {
	const untimed = 1.3 // a repeat's whole time over that of its phases
	var seconds float64
	for i, sub := range all {
		for _, p := range rec.Cases[sub.index].Phases {
			seconds += untimed * record.Median(p.Summary().Seconds) * float64(screeningRounds*(1+len(sub.trials)))
		}
		if i > 0 && seconds > screeningShare*s.Budget.Seconds() {
			return all[:i]
		}
	}
	return all
}

func describe(tried []subject, losing int) string {
	var kinds []string
	for _, sub := range tried {
		for _, trial := range sub.trials {
			if !slices.Contains(kinds, trial[0].kind) {
				kinds = append(kinds, trial[0].kind)
			}
		}
	}
	which := "the " + units.Plural(losing, "test")
	if losing == 1 {
		which = "the one test"
	} else if len(tried) < losing {
		which = fmt.Sprintf("%d of %s", len(tried), which)
	}
	text := fmt.Sprintf("In %s where HDF5 is slower than POSIX, --why tried other values of these settings: %s. "+
		"Only those that helped are shown.", which, strings.Join(kinds, ", "))
	if len(tried) < losing {
		text += " With a larger --budget, it tries them in the other tests too."
	}
	return text
}

// gains has, for each trial of a subject and each phase, the ratio of its rate to the plain case's in each round.
type gains [][][]float64

// measure runs each subject's case beside its trials.
func (s Search) measure(
	ctx context.Context, method runner.Method, of *record.Record, subjects []subject, doing string,
) ([]gains, error) {
	var cases []runner.Case
	for _, sub := range subjects {
		plain := s.Cases[sub.index]
		cases = append(cases, plain)
		for _, trial := range sub.trials {
			c, _ := variant(plain, trial...)
			cases = append(cases, c)
		}
	}
	method.WarmUp, method.Keep, method.InDetail = false, false, false
	batch, err := s.Runner.Admit(ctx, method, cases)
	if err != nil {
		return nil, err
	}
	rec := &record.Record{Method: of.Method}
	progress := func(done float64, next string) { s.Progress(done, doing+next) }
	if err := batch.Run(ctx, rec, runner.Hooks{Progress: progress}); err != nil {
		return nil, err
	}
	all := make([]gains, len(subjects))
	rows := rec.Cases
	for i, sub := range subjects {
		for trial := range sub.trials {
			row := &rows[1+trial]
			byPhase := make([][]float64, len(row.Phases))
			for phase := 0; row.Status == record.OK && phase < len(byPhase); phase++ {
				byPhase[phase] = rec.RatiosToPOSIX(row, phase)
			}
			all[i] = append(all[i], byPhase)
		}
		rows = rows[1+len(sub.trials):]
	}
	return all, nil
}

// promising returns, for each phase that loses, the setting that gained most in screening. If one of another kind
// gained too, the two together follow.
func (sub subject) promising(screened gains) (trials [][]setting) {
	var chosen [][2]int
	for _, phase := range sub.phases {
		gain := func(trial int) float64 { return record.Median(screened[trial][phase]) }
		var helpful []int
		for trial := range sub.trials {
			enough := gain(trial) >= 1+0.75*leastGain // Screening is rough, so it asks for less.
			if enough && sub.holdsElsewhere(trial, phase, gain(trial)) {
				helpful = append(helpful, trial)
			}
		}
		worth := func(trial int) float64 {
			if sub.trials[trial][0].kind == sieveKind { // Another process may keep only a part of its gain.
				return (gain(trial) - 1) / 2
			}
			return gain(trial) - 1
		}
		slices.SortStableFunc(helpful, func(a, b int) int { return cmp.Compare(worth(b), worth(a)) })
		if len(helpful) == 0 {
			continue
		}
		best := helpful[0]
		other := slices.IndexFunc(helpful, func(trial int) bool { return sub.trials[trial][0].kind != sub.trials[best][0].kind })
		chosen = append(chosen, [2]int{best, best})
		if other > 0 {
			chosen = append(chosen, [2]int{min(best, helpful[other]), max(best, helpful[other])})
		}
	}
	for i, pair := range chosen {
		if slices.Index(chosen, pair) < i {
			continue
		}
		trial := sub.trials[pair[0]]
		if pair[1] != pair[0] {
			trial = slices.Concat(trial, sub.trials[pair[1]])
		}
		trials = append(trials, trial)
	}
	return trials
}

// remedies returns the best confirmed trial for each phase that loses.
func (s Search) remedies(rec *record.Record, sub subject, confirmed gains) (remedies []record.Remedy) {
	for _, phase := range sub.phases {
		best := sub.winner(confirmed, phase)
		if best < 0 {
			continue
		}
		_, changes := variant(s.Cases[sub.index], sub.trials[best]...)
		remedy := record.Remedy{Case: sub.index, Phase: phase, Changes: changes}
		for p := range rec.Cases[sub.index].Phases {
			for _, ratio := range confirmed[best][p] {
				remedy.Rounds = append(remedy.Rounds, record.RemedyRound{Phase: p, Ratio: ratio})
			}
		}
		remedies = append(remedies, remedy)
	}
	return remedies
}

// winner returns the trial that gains most in a phase, or -1 if none clearly gains leastGain. A second setting must
// add half of that gain again to be worth giving.
func (sub subject) winner(confirmed gains, phase int) int {
	best, bestScore := -1, 0.0
	for trial, settings := range sub.trials {
		e := record.EstimatedRatio(confirmed[trial][phase])
		if e.Low == nil || e.Median < 1+leastGain || *e.Low-1 < (e.Median-1)/2 || !sub.holdsElsewhere(trial, phase, e.Median) {
			continue
		}
		if score := e.Median / (1 + leastGain/2*float64(len(settings)-1)); score > bestScore {
			best, bestScore = trial, score
		}
	}
	return best
}
