package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/record"
)

func traceFlags(usage string) []cli.Flag {
	return append(choiceFlags(), tracing.text("trace", usage))
}

// refuseChoice is for a command that has no trace.
func (o *options) refuseChoice() {
	for _, flag := range []string{"file", "dataset"} {
		if values := o.StringSlice(flag); len(values) > 0 {
			o.reject(flag, values[0], errors.New("it chooses from a trace; add --trace, or name FILE:DATASET"))
		}
	}
}

// refuseBesideTrace refuses the flags that describe a dataset or a workload, and any others that are named.
func (o *options) refuseBesideTrace(others ...string) {
	for _, flag := range append(others, "read", "write", "transfer", "shape", "type", "extendable") {
		if o.IsSet(flag) {
			o.fail(fmt.Errorf("--%s: the trace gives the dataset and its use; leave that flag out", flag))
		}
	}
}

// loadTrace returns the chosen datasets of --trace, or nil after an error.
func (o *options) loadTrace() *record.Trace {
	path := o.String("trace")
	rec := o.load(path)
	if o.err == nil && rec.Trace() == nil {
		o.reject("trace", path, fmt.Errorf("this result is from %s, and not from trace", rec.Command))
	}
	if o.err != nil {
		return nil
	}
	o.takeProgram(rec)
	return o.chooseFrom(rec.Trace())
}

const chooseHint = "beside a trace, give at most a FILE[:DATASET] to choose from it"

// chooseFrom narrows a trace by the flags and the operand.
func (o *options) chooseFrom(t *record.Trace) *record.Trace {
	choice := o.traceChoice()
	for _, operand := range o.operands(0, 1, chooseHint) {
		file, dataset := source.Split(operand)
		choice.Files = append(choice.Files, file)
		if dataset != "" {
			choice.Datasets = append(choice.Datasets, dataset)
		}
	}
	note, err := choice.Narrow(t)
	o.fail(err)
	if note != "" {
		o.notes = append(o.notes, note)
	}
	if t.ExitStatus != 0 {
		o.warnings = append(o.warnings, fmt.Sprintf(
			"the traced program failed with status %d, so the trace may lack what it does later", t.ExitStatus))
	}
	return t
}

// withReader adds what the flags put in the place of the traced reader.
func (o *options) withReader(wanted traced.Options) traced.Options {
	wanted.HDF5 = o.hdf5Options()
	wanted.Seed = o.method().Seed
	if o.given("library") {
		wanted.Library = new(parsed(o, "library", reader.Library{}, reader.Parse))
	}
	return wanted
}

// studies returns nil after an error.
func (o *options) studies(t *record.Trace, wanted traced.Options) []*traced.Study {
	wanted = o.withReader(wanted)
	if o.err != nil {
		return nil
	}
	studies, err := traced.Studies(t, wanted)
	o.fail(err)
	return studies
}

// eachStudy has the first study answered in the job's record, and each other in a part of that.
// One of those that fails is left out with a warning.
func (j *job) eachStudy(ctx context.Context, studies []*traced.Study, answer func(*job, *traced.Study) error) error {
	blank := *j.rec
	blank.Notes = nil
	blank.Warnings = nil
	for i, s := range studies {
		part := &job{rec: j.rec, progress: j.progress, warned: j.warned}
		if i > 0 {
			part = &job{rec: new(blank), progress: j.progress}
			part.rec.Warnings = slices.Clone(j.rec.Warnings) // so that none is shown twice
			part.warned = j.warned
		}
		part.introduce(s)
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
			j.rec.Warn(fmt.Sprintf("%s is left out: %v", s.Title, err))
		case i > 0:
			part.rec.Complete = true
			part.rec.Warnings = nil
			j.rec.Parts = append(j.rec.Parts, part.rec)
		}
	}
	return nil
}

func (j *job) introduce(s *traced.Study) {
	j.rec.Title = s.Title
	j.rec.Notes = append(j.rec.Notes, s.Notes...)
	if s.Source != nil {
		j.rec.Input = record.Input{File: s.Source.File, Dataset: s.Source.Name}
	}
}
