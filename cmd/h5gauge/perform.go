package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/present/console"
)

// An invocation is a request with where its result goes.
type invocation struct {
	Request     app.Request
	Output      console.Options
	CommandLine string
}

var performApart isolate.Func[invocation, bool]

// The function refers to performApart in turn, so it cannot be the variable's initial value.
func init() {
	performApart = isolate.Define("perform", func(ctx context.Context, in invocation, _ isolate.Progress) (bool, error) {
		return true, in.performOnRanks(ctx, nil)
	})
}

// perform does the request in the kind of process that it needs. If the flags were refused, every rank still joins
// the MPI job, so that the first gives the refusal and all end together.
func (in invocation) perform(refusal error) error {
	if refusal != nil {
		return in.performOnRanks(context.Background(), refusal)
	}
	switch process := in.Request.Isolation(); {
	case process == app.Launching:
		return in.performHere(context.Background(), console.New(in.Output), nil)
	case process == app.Supervising && mpi.Launched().Size > 1: // No rank opens a file itself, so none can crash.
		return in.performOnRanks(isolate.Signals(), nil)
	case process == app.Supervising:
		return in.performHere(isolate.Signals(), console.New(in.Output), nil)
	case process == app.Supervised || len(isolate.MemoryLimits()) > 0:
		_, err := performApart.Call(isolate.Signals(), in, nil)
		return err
	}
	return in.performOnRanks(isolate.Signals(), nil)
}

// performOnRanks joins the MPI job, if there is one. Rank 0 performs the request, and the others serve its tasks.
func (in invocation) performOnRanks(ctx context.Context, refusal error) error {
	// Started before MPI, the library does not shut down inside MPI_Finalize, where a failed close would crash it.
	if err := cmp.Or(h5.Start(), mpi.CheckBuild()); err != nil {
		return err
	}
	comm, err := mpi.Start()
	if err != nil {
		return cmp.Or(refusal, err)
	}
	in.Output.UnderMPI = comm != nil
	terminal := console.New(in.Output)
	lead := func(ranks *group.Ranks) error {
		if refusal != nil {
			return refusal
		}
		return in.performHere(ctx, terminal, ranks)
	}
	if comm == nil {
		return lead(nil)
	}
	ranks := group.Join(ctx, comm, func(cause error) {
		if saved := terminal.Checkpointed(); len(saved) > 0 {
			console.Tell("The completed rounds are in " + strings.Join(saved, ", "))
		}
		exitWith(exit.Failed(cause))
	})
	if comm.Rank() > 0 {
		err = ranks.Serve(ctx)
	} else {
		err = cmp.Or(lead(ranks), ranks.Close())
	}
	if !ranks.Failed() {
		mpi.Finalize()
	}
	return err
}

func (in invocation) performHere(ctx context.Context, terminal *console.Console, ranks *group.Ranks) error {
	err := app.Perform(ctx, app.Env{
		Console: terminal, Ranks: ranks, Version: version(), CommandLine: in.CommandLine, Apart: in.apart,
	}, in.Request)
	return cmp.Or(context.Cause(ctx), err)
}

// apart performs another request with the same outputs, in a supervised process.
func (in invocation) apart(ctx context.Context, request app.Request) error {
	in.Request = request
	_, err := performApart.Call(ctx, in, nil)
	return err
}
