package main

import (
	"cmp"
	"maps"
	"runtime"
	"slices"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/bench/h5perf"
	"github.com/h5gauge/h5gauge/internal/bench/suite"
	"github.com/h5gauge/h5gauge/internal/present/console"
)

var suiteCommand = command{
	name:     "suite",
	usage:    "run a set of benchmarks, and check the results against your requirements",
	operands: "[FILE.toml]",
	guide: guide{
		summary: "Runs the benchmarks that a TOML file lists, and checks their results against its requirements. With no file," +
			" it measures streaming, small random reads, mixed I/O, metadata and scaling, in about three minutes.",
		examples: []example{
			{"Take a first look at a file system, with no requirements", "h5gauge suite --dir /scratch"},
			{"Save the built-in suite as a file to edit", "h5gauge suite --print > accept.toml"},
			{"Look for mistakes in your file, without measuring", "h5gauge suite accept.toml --dir /scratch --check"},
			{
				"Test the file system against your file, and save a web page of the outcome",
				"h5gauge suite accept.toml --dir /scratch --out acceptance.h5 --out acceptance.html",
			},
		},
		notes: []string{suiteFileHelp},
	},
	define: defineSuite,
}

func defineSuite(out *console.Options) ([]flag, finisher) {
	r := new(app.Suite)
	var repeat string
	var names []string
	var printBuiltIn bool
	flags := append([]flag{
		measuring.value("dir",
			"measure the folder `DIR`, in every job that has no dir of its own (default: the suite file's, or the current"+
				" folder)",
			into(&r.Dir, anyText)),
		measuring.value("repeat",
			"repeat each measurement `N` times, in every job that has no repeat of its own (default: the suite file's)",
			into(&repeat, anyText)),
		measuring.list("job", "run only the job called `NAME` (default: all jobs)", onto(&names, anyText)),
		measuring.toggle("check", "look for mistakes in the suite file, and measure nothing", &r.CheckOnly),
		results.toggle("print", "print the built-in suite, as a file to start from", &printBuiltIn),
		breakdownFlag(out),
	}, savingFlags(out)...)
	return flags, func(a arguments) (_ app.Request, err error) {
		if err := a.countOperands(0, 1, "give one suite file, or none"); err != nil {
			return nil, err
		}
		if printBuiltIn {
			if err := a.countOperands(0, 0, "--print writes the built-in suite; redirect it with >"); err != nil {
				return nil, err
			}
			return nil, printAndEnd(builtInSuite())
		}
		overrides := map[string]string{"dir": r.Dir, "repeat": repeat}
		maps.DeleteFunc(overrides, func(flag, _ string) bool { return !a.has(flag) })
		file, err := suite.Parse(suite.BuiltIn, []byte(builtInSuite()))
		if len(a.operands) > 0 {
			r.Path = a.operands[0]
			file, err = suite.Read(r.Path)
		}
		if err == nil {
			r.Jobs, err = suiteJobs(file, overrides, names)
		}
		return r, err
	}
}

// builtInSuite returns the text of the acceptance suite. Under MPI it has no scaling job, since the number of workers
// is fixed.
func builtInSuite() string {
	if underMPI() {
		return suite.Acceptance(0)
	}
	return suite.Acceptance(runtime.NumCPU())
}

// jobCommands are those that a job may name.
var jobCommands = []command{runCommand, metaCommand, beffCommand, explainCommand, tuneCommand, h5perfCommand}

// suiteJobs returns the named jobs of a file, or all if none is named, each with its request.
func suiteJobs(file *suite.File, overrides map[string]string, names []string) (all []app.SuiteJob, err error) {
	jobs, err := file.Jobs(suiteKeys(), overrides)
	if err != nil {
		return nil, err
	}
	jobs, err = suite.Select(jobs, names)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		c := jobCommands[slices.IndexFunc(jobCommands, func(c command) bool { return c.name == job.Command })]
		request, err := c.jobRequest(job)
		if err != nil {
			return nil, job.Blame(err)
		}
		all = append(all, app.SuiteJob{Job: job, Request: request, CommandLine: c.commandLine(job.Words())})
	}
	return all, nil
}

// jobRequest makes a request of a job's settings. A flag that the job leaves out may come from the environment.
func (c command) jobRequest(job suite.Job) (app.Request, error) {
	a := arguments{values: map[string][]string{}, fromVariable: map[string]bool{}, operands: job.Operands}
	for _, s := range job.Settings {
		a.values[s.Key] = s.Values
	}
	for _, f := range c.flags() {
		if value := f.variableValue(); value != "" && !a.has(f.name) && !slices.Contains(refusedInSuites, f.name) {
			a.values[f.name] = []string{value}
			a.fromVariable[f.name] = true
		}
	}
	if c.ownParser { // h5perf reads its settings as flags, which follow the command's name.
		a.operands = job.Words()[1:]
	}
	request, _, err := c.request(a)
	return request, cmp.Or(c.checkLaunch(), err)
}

// refusedInSuites are the flags that save, print, or change a user's file.
var refusedInSuites = []string{
	"out", "output", "json", "no-save", "cube-derived", "breakdown", "full", "emit", "apply", "force", "links",
	"help",
}

// suiteKeys returns the keys of each command that a job may name.
func suiteKeys() suite.Commands {
	all := suite.Commands{}
	for _, c := range jobCommands {
		keys := map[string]suite.Kind{}
		for _, f := range c.flags() {
			keys[f.name] = f.kind
		}
		if c.operands != "" {
			keys["input"] = suite.Operand
		}
		all[c.name] = keys
	}
	for name, takesValue := range h5perf.LongFlags() {
		all["h5perf"][name] = suite.Toggle
		if takesValue {
			all["h5perf"][name] = suite.Text
		}
	}
	for _, keys := range all {
		for _, name := range refusedInSuites {
			keys[name] = suite.Refused
		}
	}
	return all
}
