package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/latency"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Hooks are called between phases, never during one. Either may be nil.
type Hooks struct {
	// Progress hears what share of the work is done, and what is next.
	Progress func(done float64, next string)
	// AfterRound is called when a round that counts is in the record. A run that settles its cases skips some.
	AfterRound func()
}

// A Repeat is one time through all phases of a case.
type Repeat struct {
	Phases    []record.Phase // with only what was observed
	Verified  bool
	FileBytes int64
}

// Interleave measures rows of a record in rounds. runRepeat takes a row through a repeat,
// whose number is negative for the warm-up.
//
// A row that fails is marked so and left out from then on. The error is for what ends all: the work
// was cancelled, or one of several processes failed.
func (r *Runner) Interleave(
	ctx context.Context, m Method, rec *record.Record, rows []*record.Case, hooks Hooks,
	runRepeat func(row, number int) (Repeat, error),
) error {
	s := newSchedule(m, rec, rows)
	var saved time.Duration // when AfterRound was last called
	for round := 0; s.continues(round); round++ {
		number := s.number(round)
		order := s.order(round)
		warmUps := map[int]Repeat{}
		for turn, i := range order {
			if hooks.Progress != nil {
				done, stage := s.progress(round, float64(turn)/float64(len(order)))
				hooks.Progress(done, stage+", "+rows[i].Backend)
			}
			began := clock()
			seen, err := runRepeat(i, number)
			s.took[i] = clock() - began
			if err == nil && number < 0 {
				warmUps[i] = seen
			}
			if err := r.recordRepeat(ctx, rows[i], number, seen, err); err != nil {
				return err
			}
		}
		if number < 0 && s.keepsWarmUp() {
			number = 0
			for i, seen := range warmUps {
				seen.addTo(rows[i], number)
			}
		}
		due := number == 0 || !m.settles() || clock()-saved >= checkpointInterval
		if number >= 0 && due && hooks.AfterRound != nil && slices.ContainsFunc(rows, isMeasured) {
			hooks.AfterRound()
			runtime.GC() // now, and not during the next phase
			saved = clock()
		}
	}
	return nil
}

// checkpointInterval spaces the calls of AfterRound in a run with many short rounds.
const checkpointInterval = 2 * time.Second

func isMeasured(row *record.Case) bool { return row.Status == record.OK }

// recordRepeat adds a repeat to its row, unless it is the warm-up, or marks the row as failed. It returns an
// error only if the whole run must end.
func (r *Runner) recordRepeat(ctx context.Context, row *record.Case, number int, seen Repeat, failure error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case failure != nil:
		row.Status = record.Failed
		row.Reason = failure.Error() + remedy(failure)
		row.Verified = false
		if r.group.Size() > 1 {
			return fmt.Errorf("%s: %s", row.Backend, row.Reason)
		}
	case number >= 0:
		seen.addTo(row, number)
	}
	return nil
}

// remedy returns the advice to append to an error about a full disk or a limit, or "".
func remedy(err error) string {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return "; free some space, or use a smaller --shape or another --dir"
	case errors.Is(err, syscall.EFBIG):
		return "; raise `ulimit -f` or use a smaller --shape"
	case errors.Is(err, syscall.EMFILE):
		return "; raise `ulimit -n`"
	}
	return ""
}

// addTo appends the repeat's observations to a row of the record, under the repeat's number.
func (r *Repeat) addTo(row *record.Case, number int) {
	row.Status = record.OK
	row.Reason = ""
	row.Verified = r.Verified
	row.FileBytes = r.FileBytes
	for i, measured := range r.Phases {
		phase := &row.Phases[i]
		for _, o := range measured.Observations {
			o.Repeat = number
			phase.Observations = append(phase.Observations, o)
		}
		phase.AddRepeat(&measured, number)
		phase.LeaderSeconds += measured.LeaderSeconds
		phase.Latency = latency.Merge(phase.Latency, measured.Latency)
		if phase.PageCache == "" || warmer(&measured, phase) { // one warm repeat spoils the claim
			phase.PageCache = measured.PageCache
			phase.CacheNote = measured.CacheNote
			phase.StorageShare = measured.StorageShare
		}
	}
}
