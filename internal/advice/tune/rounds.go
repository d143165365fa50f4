package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/trial"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A trialCandidate is a proposal with its trial, and that trial's file.
type trialCandidate struct {
	proposal
	trial      trial.Trial
	file       trialFile
	sizedBytes float64 // of data, from which its row's size comes
}

func (c trialCandidate) fileKey() string { return fileKey(c.trial.Dataset, c.trial.Chunks) }

// prepare plans a proposal's trial and writes its file. To make room, it first removes the files that neither
// this trial nor one of the others needs.
func (s *tuner) prepare(
	ctx context.Context, files *trialFiles, e proposal, limits trial.Limits, others []trialCandidate,
) (trialCandidate, error) {
	s.budget.report("writing a test file with chunk " + e.row.Chunk.String())
	limits.BuildSeconds /= e.buildBias
	limits.RunSeconds /= e.runBias
	if e.row.FileMeasured { // it has a whole copy already
		limits.BuildSeconds = math.Inf(1)
	}
	planner := trial.Planner{
		Prices:     s.prices,
		Workload:   s.workload(),
		Effort:     s.budget.effort(len(s.Accesses)) / 4,
		Fills:      s.sample.Fills,
		RealValues: s.sample.Whole,
	}
	planned, err := planner.Plan(e.Option, limits)
	if err != nil {
		return trialCandidate{}, err
	}
	c := trialCandidate{proposal: e, trial: planned}

	needed := []string{c.fileKey()}
	for _, other := range others {
		needed = append(needed, other.fileKey())
	}
	if err := files.keepOnly(needed...); err != nil {
		return trialCandidate{}, err
	}
	c.file, err = files.file(ctx, runner.Build{
		Dataset: planned.Dataset,
		Chunks:  planned.Chunks,
		Data:    payload.Spec{Field: s.valuesOf(planned.Dataset, planned.InPlace)},
		Verify:  true,
	})
	if err != nil {
		return trialCandidate{}, err
	}
	limits.BuildSeconds = max(limits.BuildSeconds/2, leastSizingShare*s.budget.seconds)
	sizer, ok := planner.SizingTrial(planned, limits)
	if !ok {
		return s.sized(c, planned, c.file)
	}
	spare := newTrialFiles(files.runner)
	data := payload.Spec{Field: s.sample.Spread(sizer.Dataset)}
	file, err := spare.file(ctx, runner.Build{Dataset: sizer.Dataset, Data: data})
	if err != nil {
		return trialCandidate{}, err
	}
	c, err = s.sized(c, sizer, file)
	return c, errors.Join(err, spare.keepOnly())
}

// leastSizingShare is how much of the budget it may take to find one layout's size.
const leastSizingShare = 0.01

// sized returns the candidate with the size of its layout, as a trial's file shows it.
func (s *tuner) sized(c trialCandidate, t trial.Trial, file trialFile) (trialCandidate, error) {
	sampleBytes, err := file.storedBytes(t.SizeSample)
	if err != nil {
		return trialCandidate{}, err
	}
	sizes := trial.Sizes{FileBytes: file.Bytes, SampleBytes: sampleBytes}
	c.row.FileBytes, c.row.FileMeasured = t.FileBytes(s.prices, c.Layout, sizes)
	c.sizedBytes = t.SizedBytes()
	return c, nil
}

// valuesOf returns the values of a trial's dataset.
func (s *tuner) valuesOf(d storage.Dataset, inPlace bool) payload.Field {
	if inPlace {
		return s.sample.InPlace(d.Chunk)
	}
	return s.sample.Spread(d)
}

// measure runs the trials in interleaved rounds. It returns the candidates with their rows pointing at
// their cases in the record.
func (s *tuner) measure(
	ctx context.Context, r *runner.Runner, rec *record.Record, candidates []trialCandidate, stage string, repeats int,
) ([]trialCandidate, error) {
	candidates = slices.Clone(candidates)
	var cases []runner.Case
	for i, c := range candidates {
		var trials []record.Trial
		for part := range c.trial.Parts {
			trials = append(trials, record.Trial{
				Case:  len(rec.Cases) + len(cases),
				Scale: c.trial.Scale(part, c.Each[part]),
				Added: c.trial.Parts[part].MissingSeconds,
				Whole: c.trial.Measures(part),
				Error: c.trial.Error(part, s.prices.Of(c.Layout.Filters).Prices, c.Work[part]),
			})
			cases = append(cases, s.caseOf(c, part, stage))
		}
		candidates[i].row.Trials = trials
	}
	method := s.Method
	method.Repeats = repeats
	method.WarmUp = false
	method.ByScope = false
	hooks := runner.Hooks{Progress: func(_ float64, next string) { s.budget.report("measuring: " + next) }}
	err := runCases(ctx, r, method, cases, rec, hooks)
	if failed, ok := errors.AsType[*trialError](err); ok {
		failed.turn /= len(s.Accesses)
	}
	return candidates, err
}

// mostPoolBytes is how much a trial writes before later chunks get the values of earlier ones.
const mostPoolBytes = 32 * units.MiB

// caseOf returns one part of a trial as the runner takes it. A part that writes makes its own file.
func (s *tuner) caseOf(c trialCandidate, index int, stage string) runner.Case {
	part := c.trial.Parts[index]
	label := fmt.Sprintf("%s, %s, cache %s", stage, c.row.Filters, units.Size(c.Cache.Bytes))
	if c.KeepOpen {
		label += ", file kept open"
	}
	one := runner.Case{
		Target:  withCache(s.OptionsFor(c.Layout), part.Cache),
		Label:   fmt.Sprintf("%s, pattern %d", label, index+1),
		Dataset: c.trial.Dataset,
		Workers: 1,
	}
	if part.Writes() {
		one.Write = part.Sequence
		one.Lossy = one.Dataset.Filters.Lossy()
		one.Data = payload.Spec{
			Field:     s.valuesOf(one.Dataset, part.Whole && !s.sample.Written.Sparse()),
			Span:      one.Dataset.Chunk,
			PoolBytes: min(part.Sequence.Totals().WrittenBytes, mostPoolBytes),
		}
	} else {
		one.Reads = []plan.Sequence{part.Sequence}
		one.Existing = c.file.Path
	}
	return one
}
