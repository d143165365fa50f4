package main

import (
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

func keepArgumentsFlag() cli.Flag {
	const usage = "save all of a traced program's arguments, and not only those that name files"
	return withoutVariables(results.toggle("keep-arguments", usage))[0]
}

// A tracedProgram is a program's command in two forms. A record has the whole one only while it is being printed.
type tracedProgram struct {
	saved, whole string
	arguments    string // as in a record
}

// leaveOutArguments takes a loaded record's arguments out of whatever is saved from it.
func (o *options) leaveOutArguments(rec *record.Record) {
	if whole, saved := trace.LeaveOutArguments(rec); whole != "" {
		o.program = tracedProgram{saved: saved, whole: whole, arguments: record.FileArguments}
	}
}

// takeProgram is for the record of --trace. What is made from it keeps the arguments only if this command says so too.
func (o *options) takeProgram(rec *record.Record) {
	if rec.Arguments != record.FileArguments {
		o.program.arguments = record.AllArguments
		if !o.Bool("keep-arguments") {
			o.leaveOutArguments(rec)
		}
		return
	}
	o.program.arguments = record.FileArguments
	if o.program.whole == "" && trace.LacksArguments(rec.Trace()) {
		o.notes = append(o.notes, "In the program's command, ARG stands for an argument that the trace did not save. "+
			"Put the real one in its place, or trace the program with --keep-arguments.")
	}
}

// completed puts the whole command in the place of the saved one, with which a line ends.
func (p tracedProgram) completed(text string) string {
	line := strings.TrimSuffix(text, "\n")
	start, found := strings.CutSuffix(line, p.saved)
	if !found {
		return text
	}
	return start + p.whole + text[len(line):]
}

// withWholeProgram returns a function that prints commands which can be run as they are.
func (o *options) withWholeProgram(show func(*record.Record, view.Options) error) func(*record.Record, view.Options) error {
	return func(rec *record.Record, shown view.Options) error {
		for _, part := range rec.WithParts() {
			var program *string
			if t := part.Trace(); t != nil {
				program = &t.Program
			} else if e := part.Explanation(); e != nil {
				program = &e.Program
			} else {
				continue
			}
			saved := *program
			defer func() { *program = saved }()
			*program = o.program.completed(saved)
		}
		return show(rec, shown)
	}
}
