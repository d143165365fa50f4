package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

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
