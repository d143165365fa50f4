package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/advice/tune"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// tracedVariable gives the guarded process of `tune -- PROGRAM` the path of the program's encoded trace.
const tracedVariable = "H5GAUGE_TRACED"

// tuneProgram runs the program once, and then tune on its trace, in a guarded process.
func tuneProgram(ctx context.Context, o *options, program []string) error {
	if path := os.Getenv(tracedVariable); path != "" {
		t, err := decodeTrace(path)
		if err != nil {
			return err
		}
		o.program = tracedProgram{
			saved: t.Program, whole: quote.Command(program), arguments: trace.SavedArguments(o.Bool("keep-arguments")),
		}
		return tuneTrace(ctx, o, o.chooseFrom(t))
	}
	watch := o.watchBeforeTuning(ctx, program)
	if o.err != nil {
		return o.err
	}
	rec, err := o.watch(watch)
	if err != nil {
		return err
	}
	diagnose(rec)
	fmt.Fprintln(os.Stderr, "\n"+view.TraceSummary(rec).Terminal(hasEmphasis(os.Stderr)))
	warn(rec.Warnings)
	if status := rec.Trace().ExitStatus; status != 0 {
		err = failure{fmt.Errorf("the program failed with status %d, so nothing is tuned or applied", status)}
	} else {
		err = tuneApart(rec.Trace())
	}
	if !o.Bool("no-save") && (err != nil || !o.IsSet("out")) { // so that the program need not run again
		saveTrace(rec)
	}
	return err
}

// watchBeforeTuning refuses what it can before the program runs.
func (o *options) watchBeforeTuning(ctx context.Context, program []string) trace.Watch {
	if o.given("trace") {
		o.reject("trace", o.String("trace"), errors.New("a program is given too; leave out one of them"))
	}
	o.operands(0, 1, chooseHint)
	o.refuseBesideTrace("chunk")
	dir := o.scratchDir()
	o.tuneRequest(dir)
	o.budget(0, tune.MinBudget)
	o.withReader(traced.Options{})
	o.rewriteAfterTrace(ctx, nil)
	o.destination("").orDated(o)
	watch := trace.Watch{Program: program, Stdout: os.Stdout, Dir: o.String("dir"), CacheBytes: -1, CacheSlots: -1}
	if o.Bool("json") || o.IsSet("emit") {
		watch.Stdout = os.Stderr
	}
	return watch
}

func tuneApart(t *record.Trace) error {
	path, release, err := encodeTrace(t)
	if err != nil {
		return err
	}
	defer release()
	if err := os.Setenv(tracedVariable, path); err != nil {
		return err
	}
	status, err := supervise(os.Args, os.Stdout)
	if err == nil && status != 0 {
		return quietExit(status)
	}
	return err
}

func saveTrace(rec *record.Record) {
	var dated output.Destination
	err := dated.AddDated(time.Now())
	if err == nil {
		dated.Paths = []string{strings.TrimSuffix(dated.Paths[0], ".h5") + "-trace.h5"}
		_, err = dated.Save(rec)
	}
	if err != nil {
		warn([]string{"the trace is not saved: " + err.Error()})
		return
	}
	tell("Saved the trace; `--trace %s` takes it, without running the program.", quote.Word(dated.Paths[0]))
}
