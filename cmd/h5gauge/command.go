package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// A command is a word of the command line, with its help and its flags.
type command struct {
	name     string
	usage    string // its line in the list of commands
	operands string // the ways to give them, separated by " | "
	guide

	oneProcess bool // it is refused under mpirun, where idle ranks would spin beside it
	forRanks   bool // the build with MPI runs it under mpirun
	ownParser  bool // it gets all its arguments as operands

	// define returns flags that fill in a new request and the options of its output.
	define func(out *console.Options) ([]flag, finisher)
}

// A finisher checks the operands and the flags that must agree, and returns the request.
type finisher func(arguments) (app.Request, error)

// arguments are what a command line or a suite's job gives a command.
type arguments struct {
	values       map[string][]string // by flag; a toggle has true or false
	fromVariable map[string]bool
	operands     []string
	program      []string // the words after --, if they are a program
}

// has reports whether any of the flags is given.
func (a arguments) has(flags ...string) bool {
	return slices.ContainsFunc(flags, func(name string) bool { return len(a.values[name]) > 0 })
}

// refuse blames a flag for a reason, if that flag is given.
func (a arguments) refuse(flag, reason string) error {
	if !a.has(flag) {
		return nil
	}
	return app.Blame(flag, a.values[flag][0], errors.New(reason))
}

// exclusive refuses a flag if another is given too.
func (a arguments) exclusive(flag, other string) error {
	if !a.has(other) {
		return nil
	}
	return a.refuse(flag, "--"+other+" is set too; leave out one of them")
}

// countOperands requires from lowest to highest operands.
func (a arguments) countOperands(lowest, highest int, hint string) error {
	switch {
	case len(a.operands) > highest:
		extra := a.operands[highest]
		if strings.Contains(extra, "=") || strings.Trim(extra, "0123456789,:") == "" {
			hint = "put quotes around a pattern or shape that has spaces, as in --read ':,1,1 count=10'"
		}
		return fmt.Errorf("unexpected argument %q; %s", extra, hint)
	case len(a.operands) < lowest:
		return fmt.Errorf("an argument is missing; %s", hint)
	}
	return nil
}

// flags returns the command's flags, for their names and their help.
func (c command) flags() []flag {
	if c.define == nil {
		return nil
	}
	flags, _ := c.define(new(console.Options))
	return flags
}

// request returns what the arguments ask for, and where its result goes.
func (c command) request(a arguments) (app.Request, console.Options, error) {
	var out console.Options
	flags, finish := c.define(&out)
	for _, f := range flags {
		if err := f.checkRepeats(a.values[f.name]); err != nil {
			return nil, out, err
		}
		for _, value := range a.values[f.name] {
			if err := f.set(value); err != nil {
				return nil, out, app.Blame(f.name, value, err)
			}
		}
	}
	if slices.ContainsFunc(flags, func(f flag) bool { return f.name == "no-save" }) && !out.Dated {
		if err := a.exclusive("out", "no-save"); err != nil {
			return nil, out, err
		}
	}
	request, err := finish(a)
	return request, out, err
}

// checkLaunch refuses a command for one process under mpirun.
func (c command) checkLaunch() error {
	switch {
	case !c.oneProcess || mpi.Launched().Size < 2:
		return nil
	case c.forRanks:
		return fmt.Errorf("this build has no MPI, so %s runs on one process; start it without mpirun, or build with `make mpi`", c.name)
	case strings.Contains(c.operands, "PROGRAM") && slices.Contains(os.Args, "--"):
		return fmt.Errorf("%s runs on one process; put mpirun after --", c.name)
	}
	return fmt.Errorf("%s runs on one process; start it without mpirun", c.name)
}

// printAndEnd is for a finisher whose flags ask only for a text. It returns the error that ends the program,
// with status 0 if the text was printed.
func printAndEnd(text string) error {
	if mpi.Launched().Rank > 0 {
		return exit.Quiet(0)
	}
	_, err := fmt.Print(text)
	return cmp.Or[error](console.Printed(err), exit.Quiet(0))
}

// parser returns the command as urfave/cli takes it.
func (c command) parser(choose func(command, *cli.Command)) *cli.Command {
	given := map[string][]string{}
	parser := &cli.Command{
		Name: c.name, Usage: c.usage, SkipFlagParsing: c.ownParser, HideHelp: c.ownParser,
		Metadata: map[string]any{givenKey: given, helpKey: func() string { return c.help(false) }},
		// The parser takes an operand beside --help for the name of a subcommand.
		CommandNotFound: func(_ context.Context, parsed *cli.Command, _ string) {
			_ = cli.ShowSubcommandHelp(parsed) // it never fails
		},
		Action: func(_ context.Context, parsed *cli.Command) error {
			if parsed.Bool(helpAllFlag) {
				return printHelp(parsed, c.help(true))
			}
			if err := c.checkLaunch(); err != nil {
				return err
			}
			choose(c, parsed)
			return nil
		},
	}
	for _, f := range c.flags() {
		parser.Flags = append(parser.Flags, f.parser(given))
	}
	parser.Flags = append(parser.Flags, helpAllParser())
	return parser
}

// invocation turns a parsed command line into an invocation. With an error, that has no request.
func (c command) invocation(parsed *cli.Command, program []string) (*invocation, error) {
	a := arguments{
		values: map[string][]string{}, fromVariable: map[string]bool{}, operands: parsed.Args().Slice(), program: program,
	}
	for _, f := range c.flags() {
		a.values[f.name] = f.valuesIn(parsed)
		a.fromVariable[f.name] = f.variableValue() != "" && slices.Equal(a.values[f.name], []string{f.variableValue()})
	}
	request, out, err := c.request(a)
	own, _ := splitProgram(os.Args)
	return &invocation{request, out, c.commandLine(own[1:])}, err
}

// commandLine returns a line that runs this program with the words in a shell, with the same variables and ranks.
func (c command) commandLine(words []string) string {
	var line []string
	for _, f := range c.flags() {
		if value := f.variableValue(); value != "" {
			line = append(line, f.variable()+"="+quote.Word(remote.Redact(value)))
		}
	}
	for _, name := range []string{"HDF5_PREFIX", "HDF5_NOCLEANUP", "HDF5_PLUGIN_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			line = append(line, name+"="+quote.Word(value))
		}
	}
	if underMPI() {
		line = append(line, fmt.Sprintf("mpirun -n %d", mpi.Launched().Size))
	}
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = remote.RedactOperand(word)
	}
	return strings.Join(append(line, filepath.Base(os.Args[0]), quote.Command(words)), " ")
}

func underMPI() bool { return mpi.Built && mpi.Launched().Size > 0 }
