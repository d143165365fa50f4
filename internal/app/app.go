// Package app has the workflow of each command, as a typed request with a check and an action. It parses no flag
// and formats no report: requests come from the command line or from a suite, and results go to a Console.
package app

import (
	"context"
	"encoding/gob"
	"fmt"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// A Request is what a user asks of one command. It may travel to a supervised process by encoding/gob, so it keeps
// nothing in unexported fields.
type Request interface {
	// Isolation says in what kind of process the request must be performed.
	Isolation() Isolation
	// Check refuses what it can without measuring or writing anything, and returns the rest of the work.
	Check(ctx context.Context, env Env) (Action, error)
}

// An Action does the work of a checked request, and delivers its result.
type Action func(ctx context.Context) error

func init() {
	for _, request := range []Request{
		&Run{}, &Meta{}, &Beff{}, &H5perf{}, &Suite{}, &Trace{}, &Explain{}, &Tune{}, &TuneProgram{}, &Rechunk{},
		&Report{}, &Compare{}, &Info{},
	} {
		gob.Register(request)
	}
}

// An Isolation is what a request needs of the process that performs it.
type Isolation int

const (
	// Unsupervised requests measure in the process that the user started, unless a memory limit could crash it.
	Unsupervised Isolation = iota
	// Supervised requests have libhdf5 open a user's file, on which it may crash or hang.
	Supervised
	// Supervising requests make an isolated call for each of several files, so that one cannot stop the rest.
	Supervising
	// Launching requests start the user's program, which must meet no supervisor, no MPI and no signal handler.
	Launching
)

// An Env is what a request gets from the program that performs it.
type Env struct {
	Console     Console
	Ranks       *group.Ranks // nil without MPI
	Version     string
	CommandLine string // without the user's program

	// Apart performs a Supervised request with the same outputs. Only Launching requests need it.
	Apart func(context.Context, Request) error

	inSuite bool
}

// A Console loads, saves and shows results.
type Console interface {
	// Load reads a saved result.
	Load(ctx context.Context, path string) (*record.Record, error)
	// Open checks the files that the result will be saved to, and returns them. None may be one of the inputs.
	Open(ctx context.Context, inputs ...string) (paths []string, err error)
	// Checkpoint saves a record that is not complete yet.
	Checkpoint(rec *record.Record)
	// Deliver saves and prints a record, and then shows the warnings.
	Deliver(rec *record.Record, program trace.Command, warnings []string) error
	// Show prints a result that is no record: a rewrite, a batch of them, advice on a virtual dataset, or the capabilities.
	Show(result any) error
	// ShowPart prints what comes with the result: one of several rewrites, or a command to run next.
	ShowPart(part any) error
	// ShowTrace sums up a trace that tune cannot use, and SaveTrace saves it under a dated name.
	ShowTrace(rec *record.Record)
	SaveTrace(rec *record.Record)
	// Headline returns a record's finding in one sentence.
	Headline(rec *record.Record) string
	// CheckAdvice says why a record has no layout to apply.
	CheckAdvice(rec *record.Record) error

	Progress(done float64, doing string)
	ClearProgress()
	Warn(warnings ...string)
	Tell(format string, args ...any)
}

// Perform checks a request and does its work.
func Perform(ctx context.Context, env Env, request Request) error {
	action, err := request.Check(ctx, env)
	if err != nil {
		return err
	}
	return action(ctx)
}

// Blame puts the flag and the value that caused an error in front of it. A nil error stays nil.
func Blame(flag, value string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--%s %s: %w", flag, quote.Word(value), err)
}
