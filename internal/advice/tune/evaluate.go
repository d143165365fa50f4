package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/contest"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/advice/tune/trial"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A roundTime is the time that all trials of a round may take together.
type roundTime struct {
	buildSeconds float64 // to write them
	runSeconds   float64 // to run each once
}

// An evaluation measures proposals, and gives them their roles.
type evaluation struct {
	*tuner
	files    *trialFiles
	sizes    sizeEstimates
	rec      *record.Record
	rejected *rejections
}

// evaluate screens the proposals on small trials, and measures the finalists afresh on the largest trials that
// the budget allows. It returns the rows with their roles, the current layout's first.
func (s *tuner) evaluate(
	ctx context.Context, r *runner.Runner, rec *record.Record, candidates []proposal, rejected *rejections,
) ([]record.Candidate, error) {
	t := evaluation{tuner: s, files: newTrialFiles(r), sizes: sizeEstimates{}, rec: rec, rejected: rejected}
	screened, trialSeconds, err := t.screen(ctx, candidates)
	if err != nil {
		return nil, err
	}
	finalists, others, err := t.chooseFinalists(screened)
	if err != nil {
		return nil, err
	}
	finalists, err = t.final(ctx, finalists, trialSeconds*float64(len(finalists)))
	if err != nil {
		return nil, err
	}
	for i := range others {
		t.sizes.apply(&others[i])
	}
	for i := range finalists {
		t.sizes.apply(&finalists[i].row)
		if err := t.addTraffic(&finalists[i]); err != nil {
			return nil, err
		}
	}
	return append(t.assignRoles(finalists), others...), nil
}

// screen measures the proposals, without the optional ones if time runs short. It also returns the mean time
// that one run of a trial took, with its untimed work.
func (t evaluation) screen(ctx context.Context, candidates []proposal) ([]trialCandidate, float64, error) {
	left := max(t.budget.secondsLeft(), t.budget.seconds/4)
	shares := t.divideTime(len(candidates), roundTime{
		buildSeconds: screenBuildShare * left,
		runSeconds:   screenRunShare * left / screenRepeats,
	})
	var built []trialCandidate
	for i, e := range candidates {
		if e.optional && t.budget.spent() > lastEntryShare {
			break
		}
		c, ok, err := t.prepareOrReject(ctx, e, shares(i), built)
		if err != nil {
			return nil, 0, err
		}
		if ok {
			built = append(built, c)
		}
	}
	began := time.Now()
	built, err := t.measureOrReject(ctx, t.rec, built, "brief test", screenRepeats)
	return built, time.Since(began).Seconds() / screenRepeats / float64(len(built)), err
}

// prepareOrReject prepares a proposal's trial. If that fails for a new layout, it notes the rejection and
// reports false, so that the others go on.
func (t evaluation) prepareOrReject(
	ctx context.Context, e proposal, limits trial.Limits, others []trialCandidate,
) (trialCandidate, bool, error) {
	c, err := t.prepare(ctx, t.files, e, limits, others)
	if err == nil {
		t.sizes.note(c)
		return c, true, nil
	}
	if ctx.Err() != nil || price.Same(e.Layout, t.Dataset) {
		return c, false, err
	}
	t.rejected.failed(e.Layout, err)
	return c, false, nil
}

// measureOrReject measures the candidates. If a new layout fails, it is rejected and the others are measured
// anew.
func (t evaluation) measureOrReject(
	ctx context.Context, rec *record.Record, candidates []trialCandidate, stage string, repeats int,
) ([]trialCandidate, error) {
	before := len(rec.Cases)
	for {
		measured, err := t.measure(ctx, t.files.runner, rec, candidates, stage, repeats)
		failed, ok := errors.AsType[*trialError](err)
		if !ok || price.Same(candidates[failed.turn].Layout, t.Dataset) {
			return measured, err
		}
		t.rejected.failed(candidates[failed.turn].Layout, err)
		candidates = slices.Concat(candidates[:failed.turn], candidates[failed.turn+1:])
		rec.Cases = rec.Cases[:before]
	}
}

// chooseFinalists returns the finalists, with what their screening and the model showed, and the rows of the others.
func (t evaluation) chooseFinalists(candidates []trialCandidate) (finalists []trialCandidate, others []record.Candidate, err error) {
	forecaster, err := t.newForecaster()
	if err != nil {
		return nil, nil, err
	}
	results := make([]contest.Screened, len(candidates))
	for i := range candidates {
		c := &candidates[i]
		t.sizes.apply(&c.row)
		if err := forecaster.addPasses(&c.row, c.Layout); err != nil {
			return nil, nil, err
		}
		results[i] = contest.Screened{Row: c.row, Seconds: slices.Min(t.rec.WorkloadSeconds(&c.row)), AlwaysFinalist: c.alwaysFinalist}
	}
	ahead, behind := contest.Finalists(results, t.budget.finalists(), t.rules(candidates[0]))
	for _, i := range ahead {
		c := candidates[i]
		c.buildBias = min(max(c.file.Seconds/c.trial.BuildSeconds, 0.7), 3)
		c.runBias = results[i].Seconds / c.Seconds
		if err := forecaster.addGains(&c.row, c.Layout); err != nil {
			return nil, nil, err
		}
		finalists = append(finalists, c)
	}
	for _, i := range behind {
		row := candidates[i].row
		row.Role = record.Screened
		others = append(others, row)
	}
	return finalists, others, nil
}

// final measures the finalists as often as the budget allows. If a round of their screening leaves
// time for that, they get larger trials first.
func (t evaluation) final(ctx context.Context, candidates []trialCandidate, roundSeconds float64) ([]trialCandidate, error) {
	if t.budget.secondsLeft() > 1.5*(record.MinRepeats+1)*roundSeconds {
		var err error
		candidates, err = t.withLargerTrials(ctx, candidates)
		if err != nil {
			return nil, err
		}
		began := time.Now()
		candidates, err = t.measureOrReject(ctx, new(record.Record), candidates, "warm-up", 1)
		if err != nil {
			return nil, err
		}
		roundSeconds = time.Since(began).Seconds()
	}
	repeats := t.budget.repeats(roundSeconds)
	t.rec.Method.Repeats = repeats
	if repeats < record.MinRepeats {
		t.rec.Warn(fmt.Sprintf("the time budget allowed only %s on the test files, too few to say how sure their gains are; raise --budget",
			units.Plural(repeats, "repeat")))
	}
	return t.measureOrReject(ctx, t.rec, candidates, "final test", repeats)
}

// withLargerTrials gives the finalists the largest trials that the rest of the budget allows.
func (t evaluation) withLargerTrials(ctx context.Context, candidates []trialCandidate) ([]trialCandidate, error) {
	// Half of the time for the rounds is spare: for evicting, and for the model's errors.
	third := t.budget.secondsLeft() / 3
	shares := t.divideTime(len(candidates), roundTime{buildSeconds: third, runSeconds: third / (record.MinRepeats + 1)})
	var built []trialCandidate
	for i, screened := range candidates {
		c, ok, err := t.prepareOrReject(ctx, screened.proposal, shares(i), slices.Concat(built, candidates[i+1:]))
		if err != nil {
			return nil, err
		}
		if ok {
			built = append(built, c)
		}
	}
	return built, nil
}

// addTraffic gives a finalist's row the bytes that each whole pattern moves, and the time of its opens.
func (t evaluation) addTraffic(c *trialCandidate) error {
	accesses, err := t.workload().Under(c.Option)
	if err != nil {
		return err
	}
	prices := t.prices.Of(c.Layout.Filters).Prices
	for i, access := range accesses {
		totals := access.Sequence.Totals()
		opens := model.Cost{model.Opens: float64(1 + totals.FileReopens), model.DatasetReopens: float64(totals.DatasetReopens)}
		c.row.OpenSeconds += access.Weight * prices.Seconds(opens)
		part := c.row.Trials[i]
		if part.Whole {
			seen := t.rec.Cases[part.Case].Phases[0].Summary().OS
			c.row.MovedBytes = append(c.row.MovedBytes, seen.ReadBytes+seen.WrittenBytes)
			continue
		}
		p, err := t.prices.Predict(access.Sequence, c.Cache, t.budget.effort(len(accesses))/2)
		if err != nil {
			return err
		}
		moved := min(p.Cost[model.ReadBytes]+p.Cost[model.WrittenBytes], 1<<62)
		c.row.MovedBytes = append(c.row.MovedBytes, int64(moved))
	}
	return nil
}

// assignRoles returns the finalists' rows with their roles.
func (t evaluation) assignRoles(finalists []trialCandidate) []record.Candidate {
	current := finalists[0]
	others := slices.Clone(finalists[1:])
	if t.h5pyIsCurrent() {
		auto := current
		auto.row.Role = record.H5py
		others = append(others, auto)
	}
	var challengers []contest.Finalist
	for _, c := range others {
		challengers = append(challengers, contest.Finalist{
			Row:      c.row,
			Speedup:  t.rec.Speedup(&c.row, &current.row),
			Repeats:  t.rec.Method.Repeats,
			Modelled: current.Seconds / c.Seconds,
			Harm:     t.harm(c.Layout),
			Rewrites: !price.Same(c.Layout, current.Layout),
		})
	}
	rules := t.rules(current)
	rows, refusals := contest.Award(challengers, rules)
	if t.Design && t.h5pyIsCurrent() { // The baseline's row shows that chunk already.
		rows = slices.DeleteFunc(rows, func(c record.Candidate) bool { return c.Role == record.H5py })
	}
	for _, refusal := range refusals {
		t.rejected.byTrial(refusal)
	}
	rewrites := slices.ContainsFunc(rows, func(c record.Candidate) bool {
		return c.Role == record.Rechunk || c.Role == record.RechunkAndCache
	})
	t.rec.Tuning().InProgram = rules.InProgram && !rewrites
	return append([]record.Candidate{current.row}, rows...)
}

// rules returns the limits that advice must keep, relative to the current layout's trial.
func (t evaluation) rules(current trialCandidate) contest.Rules {
	return contest.Rules{
		Growth:     t.Growth,
		TrialBytes: float64(current.row.FileBytes),
		RealBytes:  t.realBytes(),
		InProgram:  contest.InProgram(t.rec.Tuning().Explanation, current.Each),
		Rest:       t.Rest,
		Unasked:    t.others.sure,
		Plugins:    t.others.plugins,
		Design:     t.Design,
		Compressed: t.Design && compresses(t.Pipelines[0]),
	}
}

// divideTime starts a round, and returns a function that gives the limits of each trial, to be called just
// before that trial is built. Building time that one trial leaves goes to the next.
func (s *tuner) divideTime(trials int, total roundTime) func(turn int) trial.Limits {
	began, count := time.Now(), float64(trials)
	return func(turn int) trial.Limits {
		left := max(total.buildSeconds-time.Since(began).Seconds(), total.buildSeconds/count/4)
		return trial.Limits{
			BuildSeconds: left / float64(trials-turn),
			RunSeconds:   total.runSeconds / count,
			Bytes:        float64(s.ScratchBytes) / (count + 1.5), // one more is for the write
		}
	}
}
