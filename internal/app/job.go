package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// A job is a command under way: its record, and the runner that measures into it.
type job struct {
	Env
	rec     *record.Record
	program trace.Command  // if the workload is a traced program's
	dirs    []string       // if not nil, all folders under test, from the one that start is given
	runner  *runner.Runner // nil until start
	warned  int            // how many of the record's warnings have been shown
}

func (env Env) newJob(command string) *job {
	return &job{Env: env, rec: &record.Record{
		Command: command, CommandLine: env.CommandLine, Started: time.Now().Format(time.RFC3339),
	}}
}

// describe records the machine, and the storage that holds a file or a folder.
func (j *job) describe(path string) {
	j.rec.Environment = targets.Environment(path)
	j.rec.Environment.H5gauge = j.Version
	j.rec.Hosts = []string{j.rec.Environment.Host}
}

// open describes the storage that holds path, and checks the outputs against the inputs.
func (j *job) open(ctx context.Context, path string, inputs ...string) error {
	j.describe(path)
	_, err := j.Console.Open(ctx, inputs...)
	return err
}

// useFile records the user's dataset, if there is one, and returns the name of its file.
func (j *job) useFile(file *source.Source) string {
	if file == nil {
		return ""
	}
	j.rec.Input = record.Input{File: file.File, Dataset: file.Name}
	if file.Choice != "" {
		j.note(file.Choice)
	}
	j.warn(file.Contents().Warnings()...)
	return file.File
}

// note adds the notes that the record does not have yet.
func (j *job) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(j.rec.Notes, note) {
			j.rec.Notes = append(j.rec.Notes, note)
		}
	}
}

func (j *job) warn(warnings ...string) {
	for _, warning := range warnings {
		j.rec.Warn(warning)
	}
}

// showWarnings shows the new warnings now, so that the user sees them before a long measurement.
func (j *job) showWarnings() {
	j.Console.Warn(j.rec.Warnings[j.warned:]...)
	j.warned = len(j.rec.Warnings)
}

// start gives the job its runner, which has made no file yet, and records the method.
func (j *job) start(ctx context.Context, g group.Group, dir string, method runner.Method) error {
	r, err := runner.New(ctx, g, dir, j.dirs[min(1, len(j.dirs)):]...)
	if err != nil {
		return err
	}
	j.runner = r
	r.Introduce(j.rec, method)
	return nil
}

// admit starts the job and checks its cases. It shows the warnings only if they can run.
func (j *job) admit(
	ctx context.Context, g group.Group, dir string, method runner.Method, cases []runner.Case,
) (*runner.Batch, error) {
	if err := j.start(ctx, g, dir, method); err != nil {
		return nil, err
	}
	return j.admitStarted(ctx, method, cases)
}

func (j *job) admitStarted(ctx context.Context, method runner.Method, cases []runner.Case) (*runner.Batch, error) {
	batch, err := j.runner.Admit(ctx, method, cases)
	if err != nil {
		return nil, j.refuse(err)
	}
	j.showWarnings()
	return batch, nil
}

// refuse ends a job whose input turns out to be unusable. Nothing is saved.
func (j *job) refuse(err error) error {
	j.Console.ClearProgress()
	if j.runner != nil {
		_ = j.runner.Close() // err is the cause
	}
	return err
}

// measure runs the cases by the measuring rules, and finishes the job.
func (j *job) measure(ctx context.Context, g group.Group, dir string, method runner.Method, cases []runner.Case) error {
	batch, err := j.admit(ctx, g, dir, method, cases)
	if err != nil {
		return err
	}
	err = batch.Run(ctx, j.rec, j.hooks())
	batch.Review(j.rec)
	return j.finish(err)
}

func (j *job) hooks() runner.Hooks {
	return runner.Hooks{Progress: j.Console.Progress, AfterRound: func() { j.Console.Checkpoint(j.rec) }}
}

// finish cleans up, saves and prints, whether or not an error ended the work.
func (j *job) finish(ended error) error {
	if err := j.recordFetched(); err != nil {
		return j.refuse(err)
	}
	j.Console.ClearProgress()
	j.rec.Complete = ended == nil
	j.warnOfConditions()
	var closed, delivered error
	if j.runner != nil {
		closed = j.runner.Close()
	}
	if j.rec.Complete || j.rec.HasFigures() || j.rec.HasFailure() { // an empty record replaces no earlier one
		delivered = j.Console.Deliver(j.rec, j.program, j.rec.Warnings[j.warned:])
	}
	return exit.Failed(cmp.Or(firstFailure(j.rec), ended, closed, delivered))
}

// warnOfConditions gives the record one warning for itself and its parts.
func (j *job) warnOfConditions() {
	all := *j.rec.Joined()
	all.Warnings = nil
	all.WarnOfConditions()
	j.warn(all.Warnings...)
}

func firstFailure(rec *record.Record) error {
	all := rec.Joined()
	for i, name := range all.Names() {
		if c := all.Cases[i]; c.Status == record.Failed {
			return fmt.Errorf("%s failed: %s", name, c.Reason)
		}
	}
	return nil
}
