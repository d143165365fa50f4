package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
)

// A job is a measuring command under way: its record, where that goes, and its runner.
type job struct {
	destination
	rec      *record.Record
	runner   *runner.Runner // nil until start
	progress *progress
	warned   int // warnings already shown
}

// job starts a record about the storage that holds subject.
func (d destination) job(o *options, subject string) *job {
	environment := targets.Environment(subject)
	environment.H5gauge = version
	rec := &record.Record{
		Command:     o.Name,
		CommandLine: o.commandLine(),
		Arguments:   o.program.arguments,
		Started:     time.Now().Format(time.RFC3339),
		Environment: environment,
		Hosts:       []string{environment.Host},
	}
	rec.Method.Margin = o.margin()
	rec.Notes = o.notes
	for _, warning := range o.warnings {
		rec.Warn(warning)
	}
	return &job{destination: d, rec: rec, progress: newProgress()}
}

// newJob checks the outputs and starts a job. The file, if not nil, is the user's.
func newJob(o *options, subject string, file *source.Source) *job {
	if file == nil {
		return o.destination("").orDated(o).job(o, subject)
	}
	j := o.destination(file.File).orDated(o).job(o, subject)
	j.rec.Input = record.Input{File: file.File, Dataset: file.Name}
	if file.Choice != "" {
		j.rec.Notes = append(j.rec.Notes, file.Choice)
	}
	for _, warning := range file.Contents().Warnings() {
		j.rec.Warn(warning)
	}
	return j
}

// start gives the job its runner, which has made no file yet, and notes the method.
func (j *job) start(ctx context.Context, g group.Group, dir string, method runner.Method) error {
	r, err := runner.New(ctx, g, dir)
	if err != nil {
		return err
	}
	j.runner = r
	r.Introduce(j.rec, method)
	return nil
}

// admit starts the job and checks its cases. Only if they can run does it show the warnings so far.
func (j *job) admit(
	ctx context.Context, g group.Group, dir string, method runner.Method, cases []runner.Case,
) (*runner.Batch, error) {
	if err := j.start(ctx, g, dir, method); err != nil {
		return nil, err
	}
	batch, err := j.runner.Admit(ctx, method, cases)
	if err != nil {
		return nil, j.refuse(err)
	}
	j.warnNow()
	return batch, nil
}

// warnNow shows the warnings so far, and not only at the end.
func (j *job) warnNow() {
	warn(j.rec.Warnings[j.warned:])
	j.warned = len(j.rec.Warnings)
}

// refuse ends a started job that turns out to have unusable input. Nothing is saved.
func (j *job) refuse(err error) error {
	j.progress.clear()
	_ = j.runner.Close() // err is the cause
	return err
}

// measure is the whole of a job that runs its cases by the measuring rules.
func (j *job) measure(ctx context.Context, g group.Group, dir string, method runner.Method, cases []runner.Case) error {
	batch, err := j.admit(ctx, g, dir, method, cases)
	if err != nil {
		return err
	}
	err = batch.Run(ctx, j.rec, j.hooks())
	batch.Review(j.rec)
	return j.finish(err)
}

// checkpoints are those of this process's job. A rank that has to abandon the run names them.
var checkpoints output.Checkpoints

func (j *job) hooks() runner.Hooks {
	hooks := runner.Hooks{Progress: j.progress.show, AfterRound: func() {}}
	if len(j.files.Paths) > 0 {
		hooks.AfterRound = func() { checkpoints.Save(j.files, j.rec) }
	}
	return hooks
}

// finish cleans up, saves and prints, whatever ended the work.
func (j *job) finish(ended error) error {
	j.progress.clear()
	j.rec.Complete = ended == nil
	var closed, delivered error
	if j.runner != nil {
		closed = j.runner.Close()
	}
	if j.rec.Complete || j.rec.HasFigures() || j.rec.HasFailure() { // an empty record replaces no earlier one
		delivered = j.deliver(j.rec, j.rec.Warnings[j.warned:])
	}
	if err := cmp.Or(j.firstFailure(), ended, closed, delivered); err != nil {
		return failure{err}
	}
	return nil
}

func (j *job) firstFailure() error {
	all := j.rec.Joined()
	for i, name := range all.Names() {
		if c := all.Cases[i]; c.Status == record.Failed {
			return fmt.Errorf("%s failed: %s", name, c.Reason)
		}
	}
	return nil
}
