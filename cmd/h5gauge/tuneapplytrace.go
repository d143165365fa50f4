package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// rewriteAfterTrace is rewriteAfterTuning for the files of some studies. The request's output may be a folder.
func (o *options) rewriteAfterTrace(ctx context.Context, studies []*traced.Study) order {
	out := o.nonEmpty("apply")
	asked := order{request: rewrite.Request{Options: o.rewriteOptions(), Out: out}}
	asked.request.Keep = slices.Clone(o.StringSlice("out"))
	if o.given("trace") {
		asked.request.Keep = append(asked.request.Keep, o.String("trace"))
	}
	if o.err != nil || out == "" {
		return asked
	}
	var sources []string
	for _, s := range studies {
		var e record.Explanation
		s.Describe(&e)
		var files []string
		for _, use := range e.Uses {
			if !use.Created {
				files = append(files, use.File)
			}
		}
		o.reject("apply", out, apply.CheckTraced(&e, files...))
		sources = append(sources, files...)
	}
	o.refuseApplyOverResult(out)
	o.reject("apply", out, asked.checkOutputs(ctx, slices.Compact(slices.Sorted(slices.Values(sources)))))
	return asked
}

func (asked order) checkOutputs(ctx context.Context, sources []string) error {
	out := asked.request.Out
	if !isFolder(out) {
		switch len(sources) {
		case 0: // the program has yet to run
			return rewrite.CheckName(out, asked.request.Force, asked.request.Keep...)
		case 1:
			asked.request.In = sources[0]
			return rewrite.CheckAhead(ctx, asked.request)
		}
		return fmt.Errorf("the datasets that matter lie in %d files, such as %s and %s; "+
			"give a folder, as in fast/, or choose one with --file", len(sources), sources[0], sources[1])
	}
	remove, err := makeFolder(out)
	if err != nil {
		return err
	}
	defer remove()
	_, outputs, err := outputsIn(out, sources)
	if err != nil {
		return err
	}
	s := newSiblings(sources, outputs)
	request := asked.among(s, nil).request
	replaces := request.Force && s.replacesAny()
	for _, c := range s.copies {
		request.In = c.From
		request.Out = c.To
		if err := rewrite.CheckAhead(ctx, request); err != nil {
			return err
		}
		if !replaces {
			continue
		}
		for _, refusal := range s.linkedOutputs(ctx, c.From) {
			return errors.New(refusal)
		}
	}
	return host.CheckWritable(out)
}

// priceLone times the rewrite if it is of one dataset, since the report gives it as that dataset's.
func (asked order) priceLone(ctx context.Context, rec *record.Record, budget time.Duration) {
	parts := rec.Rewritable()
	if len(parts) != 1 || len(parts[0].Explanation().Uses) != 1 || !parts[0].Explanation().Uses[0].OnDisk {
		return
	}
	asked.request.In = parts[0].Explanation().Uses[0].File
	if asked.request.Out == "" || isFolder(asked.request.Out) {
		asked.request.Out = emit.OutputName(asked.request.In)
	}
	asked.price(ctx, parts[0], budget)
}

// applyToTraced rewrites each file that has advice, and tells how to see the real gain.
func (asked order) applyToTraced(ctx context.Context, rec *record.Record, program tracedProgram, outputTaken bool) error {
	if err := view.CheckRechunkAdvice(rec); err != nil {
		tell("--apply: %v", err)
		return nil
	}
	uses := rec.RewritableUses()
	var sources []string
	for _, use := range uses {
		sources = append(sources, use.File)
	}
	outputs := []string{asked.request.Out}
	if folder := asked.request.Out; isFolder(folder) {
		remove, err := makeFolder(folder)
		if err != nil {
			return err
		}
		defer remove()
		if _, outputs, err = outputsIn(folder, sources); err != nil {
			return err
		}
	}
	if err := asked.applyToEach(ctx, rec, newSiblings(sources, outputs), outputTaken); err != nil {
		return err
	}
	next := doc.Document{{Kind: doc.Code, Text: program.completed(emit.RealGain(rec, outputs))}}
	if outputTaken {
		fmt.Fprint(os.Stderr, next.Terminal(false))
		return nil
	}
	fmt.Println()
	return showDocument(next)
}

// applyToEach stops at the first failure.
func (asked order) applyToEach(ctx context.Context, rec *record.Record, s siblings, outputTaken bool) error {
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	broken := links.InOrder(work, s.copies, s.states, func(i int) (outcome links.Outcome) {
		one := asked.among(s, &outcome.Needs)
		one.request.In = s.copies[i].From
		one.request.Out = s.copies[i].To
		err := one.applyAdvice(work, rec, outputTaken)
		if err != nil && !errors.Is(err, errPostponed) {
			stop(err)
		}
		outcome.Written = err == nil
		return outcome
	})
	for i, missing := range broken {
		tell("h5gauge: %v", withdraw(s.copies[i], missing, false))
	}
	return context.Cause(work)
}
