package app

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/bench/suite"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// Suite performs several requests into one result, and judges their requirements.
type Suite struct {
	Path      string // of the file; empty for the built-in suite
	Dir       string
	Jobs      []SuiteJob
	CheckOnly bool
}

// A SuiteJob is a job of a suite's file, with the request that its settings make.
type SuiteJob struct {
	suite.Job
	Request     Request
	CommandLine string // does the same outside the suite
}

// Isolation implements Request.
func (*Suite) Isolation() Isolation { return Supervised }

// Check implements Request. It checks every job before the first one runs.
func (r *Suite) Check(ctx context.Context, env Env) (Action, error) {
	j := env.newJob("suite")
	if err := j.open(ctx, cmp.Or(r.Dir, "."), r.Path); err != nil {
		return nil, err
	}
	for _, job := range r.Jobs {
		jobEnv, _ := job.env(env)
		if _, err := job.Request.Check(ctx, jobEnv); err != nil {
			return nil, job.Blame(err)
		}
	}
	return func(ctx context.Context) error {
		if r.CheckOnly {
			env.Console.Tell("%s is in order. Without --check, it runs %s:", cmp.Or(r.Path, "The built-in suite"), units.Plural(len(r.Jobs), "job"))
			for _, job := range r.Jobs {
				env.Console.Tell("- %s, with %s: %s", job.Name, units.Plural(len(job.Requirements), "requirement"), job.CommandLine)
			}
			return nil
		}
		return r.run(ctx, j)
	}, nil
}

func (r *Suite) run(ctx context.Context, j *job) error {
	var jobs []suite.Job
	for _, job := range r.Jobs {
		jobs = append(jobs, job.Job)
	}
	perform := func(ctx context.Context, i int) (*record.Record, error) {
		if j.Ranks != nil && j.Ranks.Failed() {
			return nil, errors.New("not run, since a rank failed in an earlier job")
		}
		j.Console.Tell("Job %d of %d: %s", i+1, len(jobs), jobs[i].Name)
		env, console := r.Jobs[i].env(j.Env)
		err := Perform(ctx, env, r.Jobs[i].Request)
		return console.delivered, err
	}
	ended := suite.Run(ctx, r.Path, jobs, j.rec, perform, func() {
		if j.rec.HasFigures() {
			j.Console.Checkpoint(j.rec)
		}
	})
	j.rec.Complete = ended == nil
	if !j.rec.HasFigures() && len(j.rec.Parts) == 0 {
		return ended
	}
	delivered := j.Console.Deliver(j.rec, j.program, nil) // Each job has shown its warnings.
	return cmp.Or(exit.Failed(delivered), ended, suiteVerdict(record.SectionOf[record.Suite](j.rec)))
}

func suiteVerdict(s *record.Suite) error {
	if names := s.JobsWithStatus(record.Fail); len(names) > 0 {
		return exit.Failed(errors.New("not accepted, because these jobs failed: " + strings.Join(names, "; ")))
	}
	if names := s.JobsWithStatus(record.Unknown); len(names) > 0 {
		return exit.With(exit.StatusUndecided, errors.New("undecided, because these jobs could not be judged: "+strings.Join(names, "; ")))
	}
	return nil
}

// env returns the suite's environment as the job gets it, and the console in that.
func (job SuiteJob) env(env Env) (Env, *jobConsole) {
	console := &jobConsole{Console: env.Console}
	env.Console = console
	env.CommandLine = job.CommandLine
	env.inSuite = true
	return env, console
}

// A jobConsole keeps a job's record for its suite. It shows progress and warnings, and saves and prints nothing.
type jobConsole struct {
	Console
	delivered *record.Record
}

func (*jobConsole) Open(context.Context, ...string) ([]string, error) { return nil, nil }

func (*jobConsole) Checkpoint(*record.Record) {}

func (c *jobConsole) Deliver(rec *record.Record, _ trace.Command, warnings []string) error {
	c.delivered = rec
	c.Warn(warnings...)
	return nil
}
