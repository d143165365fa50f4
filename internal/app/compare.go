package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/compare"
)

// ComparisonSuffixes name the formats that can hold a comparison.
var ComparisonSuffixes = []string{".csv", ".html", ".json", ".md"}

// Compare tests two saved results for a real difference.
type Compare struct {
	Old, New string
	Margin   float64 // 0 for the default

	FailSlower bool    // a rate that clearly fell by the Threshold or more is a failure
	Threshold  float64 // a share of the old rate
	Strict     bool    // whatever cannot be judged, as for too few repeats, leaves the comparison undecided
}

// Isolation implements Request.
func (*Compare) Isolation() Isolation { return Supervised }

// Check implements Request.
func (r *Compare) Check(ctx context.Context, env Env) (Action, error) {
	outputs, err := env.Console.Open(ctx, r.Old, r.New)
	if err != nil {
		return nil, err
	}
	for _, path := range outputs {
		if !slices.Contains(ComparisonSuffixes, strings.ToLower(filepath.Ext(path))) {
			return nil, Blame("out", path, errors.New("a comparison is saved as one of "+strings.Join(ComparisonSuffixes, ", ")))
		}
	}
	before, err := env.load(ctx, r.Old, r.Margin)
	if err != nil {
		return nil, err
	}
	after, err := env.load(ctx, r.New, r.Margin)
	if err != nil {
		return nil, err
	}
	c, err := compare.Records(before, after, cmp.Or(r.Margin, record.DefaultMargin))
	return func(context.Context) error {
		verdict := r.verdict(c)
		if unchecked := c.Undecided(r.Threshold); unchecked != nil && verdict == nil {
			c.Warnings = append(c.Warnings, "not everything could be checked: "+strings.Join(unchecked, "; ")+". With --strict, that is exit status 3")
		}
		j := env.newJob("compare")
		j.rec.Complete = true
		j.rec.Environment = after.Environment
		j.rec.Section = c
		j.rec.Warnings = c.Warnings
		return cmp.Or(env.Console.Deliver(j.rec, j.program, c.Warnings), verdict)
	}, err
}

// verdict returns the error that gives the exit status, or nil if the comparison passes.
func (r *Compare) verdict(c *compare.Comparison) error {
	var reasons []string
	if r.FailSlower {
		slower := c.Slower(r.Threshold)
		certain := slices.DeleteFunc(slices.Clone(slower), func(p compare.Pair) bool { return p.HostMayExplain(r.Threshold) })
		if len(certain) > 0 {
			return exit.Failed(errors.New(r.describeSlower(certain)))
		}
		if len(slower) > 0 {
			reasons = append(reasons, r.describeSlower(slower)+", but the host was disturbed enough to explain that: "+
				slower[0].Disturbance+"; measure again when it is idle")
		}
	}
	gate := "--fail-slower"
	switch {
	case r.Strict:
		gate = "--strict"
		reasons = append(reasons, c.Undecided(r.Threshold)...)
	case r.FailSlower && len(c.Pairs) == 0:
		reasons = append(c.Lost(), "the results have no measurement in common; measure both with the same flags")
	case r.FailSlower:
		reasons = append(reasons, c.Lost()...)
	}
	if len(reasons) == 0 {
		return nil
	}
	return exit.With(exit.StatusUndecided, errors.New(gate+" can neither pass nor fail this comparison: "+strings.Join(reasons, "; ")))
}

func (r *Compare) describeSlower(pairs []compare.Pair) string {
	first := pairs[0]
	return fmt.Sprintf("%s clearly slower by %.6g%% or more, starting with %s %s (%+.1f%%)",
		units.Plural(len(pairs), "measurement"), 100*r.Threshold, first.Case, first.Phase, 100*first.Change)
}
