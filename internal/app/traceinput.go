package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// A TraceInput is a trace that gives a request its datasets and their use.
type TraceInput struct {
	Path          string // of a result that trace saved
	Choice        trace.Choice
	KeepArguments bool // a result that is made from it may hold all of the program's arguments

	// Fresh takes the place of the Path for a program that has just run, whose command is Program.
	Fresh   *record.Trace
	Program trace.Command
}

func (in TraceInput) given() bool { return in.Path != "" || in.Fresh != nil }

// loadTrace returns the chosen datasets of a trace, and gives the job its program. A file object is replaced by its URL if
// fetchable, which may be nil, allows that.
func (j *job) loadTrace(ctx context.Context, in TraceInput, fetchable func(url string) bool) (*record.Trace, error) {
	t := in.Fresh
	if t != nil {
		j.useProgram(in.Program)
	} else {
		rec, err := j.Console.Load(ctx, in.Path)
		if err != nil {
			return nil, err
		}
		t = rec.Trace()
		if t == nil {
			return nil, Blame("trace", in.Path, fmt.Errorf("this result is from %s, and not from trace", rec.Command))
		}
		j.useSavedProgram(rec, in.KeepArguments)
	}
	in.Choice.Files = slices.Clone(in.Choice.Files)
	for i, file := range in.Choice.Files {
		if remote.IsURL(file) {
			in.Choice.Files[i], _ = remote.Split(file)
		}
	}
	notes, err := traced.StandIn(t, in.Choice.Files)
	if err != nil {
		return nil, err
	}
	j.note(notes...)
	if fetchable != nil && len(notes) == 0 {
		j.note(traced.FetchObjects(t, fetchable)...)
	}
	note, err := in.Choice.Narrow(t)
	if note != "" {
		j.note(note)
	}
	if t.ExitStatus != 0 {
		j.warn(fmt.Sprintf("the traced program failed with status %d, so the trace may lack what it does later", t.ExitStatus))
	}
	return t, err
}

// useProgram records the program that follows -- on this command's line.
func (j *job) useProgram(program trace.Command) {
	j.program = program
	j.rec.Arguments = program.Arguments
	j.rec.CommandLine = j.CommandLine + " -- " + program.Saved
}

// useSavedProgram takes the program of a saved trace. Its arguments pass into the job's record only if keep is set.
func (j *job) useSavedProgram(rec *record.Record, keep bool) {
	j.rec.Arguments = record.FileArguments
	switch {
	case rec.Arguments != record.FileArguments && keep:
		j.rec.Arguments = record.AllArguments
	case rec.Arguments != record.FileArguments:
		j.program.Whole, j.program.Saved = trace.LeaveOutArguments(rec)
	case trace.LacksArguments(rec.Trace()):
		j.note("In the program's command, ARG stands for an argument that the trace did not save. " +
			"Put the real one in its place, or trace the program with --keep-arguments.")
	}
}

// eachStudy has answer fill the job's record for the first study, and a further part of it for each other.
// If one of those others fails, it is left out with a warning.
func (j *job) eachStudy(ctx context.Context, studies []*traced.Study, answer func(*job, *traced.Study) error) error {
	blank := *j.rec
	blank.Notes = nil
	for i, s := range studies {
		part := &job{Env: j.Env, rec: j.rec, warned: j.warned}
		if i > 0 {
			part.rec = new(blank)
			part.rec.Warnings = slices.Clone(j.rec.Warnings) // With these, none is shown twice.
		}
		part.rec.Title = s.Title
		part.note(s.Notes...)
		if s.Source != nil {
			part.rec.Input = record.Input{File: s.Source.File, Dataset: s.Source.Name}
		}
		err := answer(part, s)
		if part.runner != nil {
			err = cmp.Or(err, part.runner.Close())
		}
		j.rec.Warnings = part.rec.Warnings
		j.warned = part.warned
		switch {
		case err != nil && (i == 0 || ctx.Err() != nil):
			return err
		case err != nil:
			j.warn(fmt.Sprintf("%s is left out: %v", s.Title, err))
		case i > 0:
			part.rec.Complete = true
			part.rec.Warnings = nil
			j.rec.Parts = append(j.rec.Parts, part.rec)
		}
	}
	return nil
}
