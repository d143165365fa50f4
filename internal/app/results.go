package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/compare"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// Report prints or converts a saved result, or makes one of several.
type Report struct {
	Paths         []string
	Margin        float64 // 0 for each result's own
	KeepArguments bool
}

// Isolation implements Request.
func (*Report) Isolation() Isolation { return Supervised }

// Check implements Request.
func (r *Report) Check(ctx context.Context, env Env) (Action, error) {
	outputs, err := env.Console.Open(ctx, r.Paths...)
	if err != nil {
		return nil, err
	}
	for _, path := range outputs {
		if len(r.Paths) > 1 && strings.EqualFold(filepath.Ext(path), ".cubex") {
			return nil, Blame("out", path, errors.New("a Cube file holds one result; convert each alone"))
		}
	}
	j := env.newJob("report")
	var results []compare.Saved
	for _, path := range r.Paths {
		rec, err := env.load(ctx, path, r.Margin)
		if err != nil {
			return nil, err
		}
		// Earlier releases saved all of a program's arguments unasked, so those do not pass into a further file.
		if rec.Arguments == record.UnaskedArguments && len(outputs) > 0 && !r.KeepArguments {
			j.program.Whole, j.program.Saved = trace.LeaveOutArguments(rec)
		}
		results = append(results, compare.Saved{Record: rec, File: path, Headline: env.Console.Headline(rec)})
	}
	rec := results[0].Record
	if len(results) > 1 {
		j.describe(".")
		rec = j.rec
		rec.Complete = true
		rec.Method.Margin = r.Margin
		err = compare.Overview(results, rec)
	}
	return func(context.Context) error { return env.Console.Deliver(rec, j.program, rec.Warnings) }, err
}

// load reads a saved result, and gives it a margin unless that is 0.
func (env Env) load(ctx context.Context, path string, margin float64) (*record.Record, error) {
	rec, err := env.Console.Load(ctx, path)
	if err != nil {
		return nil, err
	}
	for _, part := range rec.WithParts() {
		part.Method.Margin = cmp.Or(margin, part.Method.Margin)
	}
	return rec, nil
}

// Compare tests two saved results for a real difference.
type Compare struct {
	Old, New string
	Margin   float64 // 0 for the default

	FailSlower bool    // a rate that clearly fell by the Threshold or more is a failure
	Threshold  float64 // a share of the old rate
	Strict     bool    // a case that cannot be judged leaves the comparison undecided
}

// Isolation implements Request.
func (*Compare) Isolation() Isolation { return Supervised }

// Check implements Request.
func (r *Compare) Check(ctx context.Context, env Env) (Action, error) {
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
		unchecked := strings.Join(c.Undecided(r.Threshold), "; ")
		if unchecked != "" && !r.Strict {
			c.Warnings = append(c.Warnings, "NOT ALL WAS CHECKED: "+unchecked+". With --strict, that is exit status 3")
		}
		return cmp.Or(env.Console.Show(c), r.verdict(c, unchecked))
	}, err
}

func (r *Compare) verdict(c *compare.Comparison, unchecked string) error {
	slower := c.Slower(r.Threshold)
	switch {
	case r.FailSlower && len(slower) > 0:
		first := slower[0]
		return exit.Failed(fmt.Errorf("%s clearly slower by %.6g%% or more, first %s %s (%+.1f%%)",
			units.Plural(len(slower), "pair"), 100*r.Threshold, first.Case, first.Phase, 100*first.Change))
	case r.Strict && unchecked != "":
		return exit.With(exit.StatusUndecided, errors.New("--strict cannot pass this: "+unchecked))
	case r.FailSlower && len(c.Pairs) == 0:
		return errors.New("--fail-slower: there is no pair of cases to judge; measure both with the same flags")
	}
	return nil
}
