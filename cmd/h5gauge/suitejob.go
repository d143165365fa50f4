package main

import (
	"context"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/bench/h5perf"
	"github.com/h5gauge/h5gauge/internal/bench/suite"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A suiteJob is a command's place in a suite: it gives its record to the suite, and saves and prints nothing.
type suiteJob struct {
	checking bool // stop when the flags are read
	rec      *record.Record
}

const suiteJobKey = "suite job"

func (j *suiteJob) keep(rec *record.Record, _ view.Options) error {
	j.rec = rec
	return nil
}

// suiteJob is nil outside a suite.
func (o *options) suiteJob() *suiteJob {
	job, _ := o.Root().Metadata[suiteJobKey].(*suiteJob)
	return job
}

// stops reports whether the command ends now that its flags are read, with o.err.
func (o *options) stops() bool {
	job := o.suiteJob()
	return o.err != nil || job != nil && job.checking
}

// runJob runs a job's command in this process. Its arguments are only ever flags and a file's name.
func runJob(ctx context.Context, job suite.Job, checking bool) (*record.Record, error) {
	place := &suiteJob{checking: checking}
	app := application()
	app.Metadata = map[string]any{suiteJobKey: place}
	apart, cancel := context.WithCancelCause(context.Background()) // ctx would make the suite the job's parent
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()
	err := app.Run(apart, slices.Concat([]string{app.Name, job.Command}, job.Arguments))
	return place.rec, err
}

// refusedInSuites are the flags that save, print, or change a user's file.
var refusedInSuites = []string{
	"out", "output", "json", "no-save", "cube-derived", "breakdown", "full", "emit", "apply", "force", "links",
	"help",
}

// suiteKeys returns the keys of each measuring command.
func suiteKeys() suite.Commands {
	all := suite.Commands{"h5perf": {"dir": suite.Text}}
	for name, takesValue := range h5perf.LongFlags() {
		all["h5perf"][name] = suite.Toggle
		if takesValue {
			all["h5perf"][name] = suite.Text
		}
	}
	for _, cmd := range []*cli.Command{runCommand(), metaCommand(), beffCommand(), explainCommand(), tuneCommand()} {
		keys := map[string]suite.Kind{}
		for _, flag := range cmd.Flags {
			keys[flag.Names()[0]] = kindOf(flag)
		}
		if cmd.ArgsUsage != "" {
			keys["input"] = suite.Operand
		}
		all[cmd.Name] = keys
	}
	for _, keys := range all {
		for _, name := range refusedInSuites {
			keys[name] = suite.Refused
		}
	}
	return all
}

func kindOf(flag cli.Flag) suite.Kind {
	switch flag.(type) {
	case *cli.BoolFlag:
		return suite.Toggle
	case *cli.StringSliceFlag:
		return suite.List
	}
	return suite.Text
}
