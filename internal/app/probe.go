package app

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// The default budget of a run is usualBudget, or more for many cases.
const (
	usualBudget   = 30 * time.Second
	budgetForCase = 2 * time.Second
	largestBudget = 85 * time.Second
)

func defaultBudget(cases int) time.Duration {
	return min(max(time.Duration(cases)*budgetForCase, usualBudget), largestBudget)
}

// probeSizes are those that the default dataset may get. They are few, so that two runs seldom differ in it.
var probeSizes = []int64{4 * units.MiB, 16 * units.MiB, usualBytes, 256 * units.MiB}

const (
	// With less than usualBytes, the fixed costs of opening and syncing a file change the ratios.
	usualBytes = 48 * units.MiB
	// A dataset grows past that only while a phase is shorter than this, and so is hard to time.
	shortestPhase = 5 * time.Millisecond
	// The budget must hold this many rounds, the warm-up included.
	wantedRounds = 9
)

// A probing is one repeat of a case on a dataset of some size.
type probing struct {
	whole, shortest time.Duration // the repeat with its untimed work, and its shortest phase
}

// fits reports whether the budget holds enough rounds of all cases at this size.
func (p probing) fits(cases int, budget time.Duration) bool {
	return p.whole*time.Duration(cases*wantedRounds) <= budget
}

// chooseSize returns the size of the default dataset. probe measures one size, and returns false if it cannot.
// It is 0 if no size can be measured.
func chooseSize(leastBytes int64, cases int, budget time.Duration, probe func(bytes int64) (probing, bool)) (chosen int64) {
	for _, bytes := range probeSizes {
		if bytes < leastBytes {
			continue
		}
		p, ok := probe(bytes)
		if !ok || chosen > 0 && !p.fits(cases, budget) {
			break
		}
		chosen = bytes
		if !p.fits(cases, budget) || bytes >= usualBytes && p.shortest >= shortestPhase {
			break
		}
	}
	return chosen
}

// probes reports whether a probe may size the dataset: nothing that the user gave depends on its shape.
func (r *Run) probes(workers []int) bool {
	depends := func(text string) bool { return !isNone(text) && !plan.Sized(text) }
	return r.Settle && r.Shape == "" && r.Like == "" && !r.Trace.given() && r.RankShape == "" && slices.Max(workers) == 1 &&
		!slices.ContainsFunc(append(r.patternTexts(), r.Chunks...), depends)
}

// probe returns the cases on a dataset of the size that suits the storage and the budget, or else as they are.
func (r *Run) probe(ctx context.Context, j *job, cases []runner.Case, budget time.Duration) []runner.Case {
	casesAt := func(bytes int64) ([]runner.Case, error) {
		sized := *r
		sized.DefaultBytes = bytes
		remarks := j.newJob("run") // The record has these notes and warnings already.
		remarks.dirs = j.dirs
		matrices, _, err := sized.matrices(resolver{sized.Workload, nil, remarks}, []int{1})
		if err != nil {
			return nil, err
		}
		return remarks.casesOf(matrices)
	}
	var largest int64
	for _, c := range cases {
		largest = max(largest, largestPiece(c))
	}
	bytes := chooseSize(2*largest, len(cases), budget, func(bytes int64) (probing, bool) {
		sized, err := casesAt(bytes)
		if err != nil {
			return probing{}, false
		}
		j.Console.Progress(0, "choosing a dataset size, with "+units.Bytes(bytes))
		return j.probeOnce(ctx, r.Method, sized)
	})
	if bytes == 0 {
		return cases
	}
	sized, _ := casesAt(bytes) // The probe has made them once.
	record.SectionOf[record.Run](j.rec).Probed = true
	if bytes < usualBytes {
		j.note(fmt.Sprintf("Only %s fits the budget on this storage, so opening and syncing a file weigh more than they do "+
			"for a large one. A larger --budget allows more.", units.Bytes(bytes)))
	}
	return sized
}

// largestPiece returns the bytes of a case's chunk or of its largest transfer, whichever is more.
func largestPiece(c runner.Case) int64 {
	bytes := c.Dataset.ChunkBytes()
	for _, s := range slices.Concat([]plan.Sequence{c.Write}, c.Reads, c.Updates) {
		bytes = max(bytes, s.Totals().LargestBytes)
	}
	return bytes
}

// extremes returns the first case with the largest transfers, which is about the quickest, and the first with the
// smallest, if that is another. Their mean time is seldom less than that of all cases.
func extremes(cases []runner.Case) []runner.Case {
	byPiece := func(a, b runner.Case) int { return cmp.Compare(largestPiece(a), largestPiece(b)) }
	quickest, slowest := slices.MaxFunc(cases, byPiece), slices.MinFunc(cases, byPiece)
	if byPiece(quickest, slowest) == 0 {
		return []runner.Case{quickest}
	}
	return []runner.Case{quickest, slowest}
}

// probeOnce measures one repeat of the extreme cases in each folder.
func (j *job) probeOnce(ctx context.Context, method runner.Method, cases []runner.Case) (p probing, ok bool) {
	var inEachDir []runner.Case
	for _, c := range extremes(cases) {
		for _, c.Dir = range j.dirs {
			inEachDir = append(inEachDir, c)
		}
	}
	method.Repeats, method.WarmUp, method.Budget = 1, false, 0
	batch, err := j.runner.Admit(ctx, method, inEachDir)
	if err != nil {
		return p, false // The run itself will tell why.
	}
	rec := new(record.Record)
	began := time.Now()
	if err := batch.Run(ctx, rec, runner.Hooks{}); err != nil || rec.HasFailure() {
		return p, false
	}
	p = probing{whole: time.Since(began) / time.Duration(len(inEachDir)), shortest: math.MaxInt64}
	for _, c := range rec.Cases {
		for phase := 0; c.Phase(phase) != nil; phase++ {
			p.shortest = min(p.shortest, time.Duration(c.Phases[phase].Summary().Seconds[0]*float64(time.Second)))
		}
	}
	return p, p.shortest < math.MaxInt64
}
