package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
)

func variable(flag string) string {
	return "H5GAUGE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func sources(flag string) cli.ValueSourceChain { return cli.EnvVars(variable(flag)) }

// A section makes flags that help lists under its name.
type section string

func (s section) text(name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, Category: string(s), Sources: sources(name)}
}

func (s section) list(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage + "; repeatable", Category: string(s), Sources: sources(name)}
}

func (s section) toggle(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, HideDefault: true, Category: string(s), Sources: sources(name)}
}

// withoutVariables is for flags that change a user's file or program, which nothing unseen may set.
func withoutVariables(flags ...cli.Flag) []cli.Flag {
	for _, flag := range flags {
		switch flag := flag.(type) {
		case *cli.StringFlag:
			flag.Sources = cli.ValueSourceChain{}
		case *cli.StringSliceFlag:
			flag.Sources = cli.ValueSourceChain{}
		case *cli.BoolFlag:
			flag.Sources = cli.ValueSourceChain{}
		}
	}
	return flags
}

// options reads a command's flags. It keeps the first error, with the flag and its value,
// so that callers check once.
type options struct {
	*cli.Command
	err error

	notes, warnings []string // about how the flags were understood, for the record

	program tracedProgram // once it has run, or its trace is loaded
}

// caution keeps the warnings about a flag's value.
func (o *options) caution(flag, value string, warnings []string) {
	for _, warning := range warnings {
		o.warnings = append(o.warnings, fmt.Sprintf("--%s %s: %s", flag, quote.Word(value), warning))
	}
}

// became notes what a flag's value was turned into.
func (o *options) became(flag, value, result string) {
	note := fmt.Sprintf("--%s %s is %s.", flag, quote.Word(value), result)
	if !slices.Contains(o.notes, note) {
		o.notes = append(o.notes, note)
	}
}

// fail keeps err, if there is one, unless another came before.
func (o *options) fail(err error) { o.err = cmp.Or(o.err, err) }

// reject blames a flag's value for err, if there is one.
func (o *options) reject(flag, value string, err error) {
	if err != nil && o.err == nil {
		o.err = fmt.Errorf("--%s %s: %w", flag, quote.Word(value), err)
	}
}

// given reports whether a text flag has a value. An empty variable does not give it one.
func (o *options) given(flag string) bool {
	_, variableSet := os.LookupEnv(variable(flag))
	return o.String(flag) != "" || o.IsSet(flag) && !variableSet
}

// parsed returns a flag's value, or otherwise if it is not given or not usable.
func parsed[T any](o *options, flag string, otherwise T, parse func(string) (T, error)) T {
	if !o.given(flag) {
		return otherwise
	}
	value, err := parse(o.String(flag))
	if err != nil {
		o.reject(flag, o.String(flag), err)
		return otherwise
	}
	return value
}

// parsedList returns the usable values of a repeatable flag.
func parsedList[T any](o *options, flag string, parse func(string) (T, error)) (values []T) {
	for _, text := range o.StringSlice(flag) {
		value, err := parse(text)
		if err != nil {
			o.reject(flag, text, err)
			continue
		}
		values = append(values, value)
	}
	return values
}

func within(parse func(string) (int64, error), lowest, highest int64) func(string) (int64, error) {
	return func(text string) (int64, error) {
		n, err := parse(text)
		if err == nil && (n < lowest || n > highest) {
			err = fmt.Errorf("out of range; give a value from %s to %s", units.Size(lowest), units.Size(highest))
		}
		return n, err
	}
}

const largestSize = 1 << 50

func (o *options) size(flag string, otherwise, lowest int64) int64 {
	return parsed(o, flag, otherwise, within(units.ParseSize, lowest, largestSize))
}

func (o *options) count(flag string, otherwise, lowest, highest int64) int64 {
	return parsed(o, flag, otherwise, within(units.ParseCount, lowest, highest))
}

// someOf returns those of names that a list flag gives, in their own order; by default, all.
func (o *options) someOf(flag string, names []string) []string {
	var chosen []string
	for _, text := range o.StringSlice(flag) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;+ \t", r) }) {
			i, err := units.Choose(strings.ReplaceAll(word, "_", "-"), append(slices.Clone(names), "all")...)
			o.reject(flag, text, err)
			if err != nil || i == len(names) {
				return names
			}
			chosen = append(chosen, names[i])
		}
	}
	if chosen == nil {
		return names
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(chosen, name) })
}

// choice returns the position of the flag's value among names. The first is the default.
func (o *options) choice(flag string, names ...string) int {
	return parsed(o, flag, 0, func(text string) (int, error) { return units.Choose(text, names...) })
}

// operands requires from lowest to highest arguments that are not flags.
func (o *options) operands(lowest, highest int, hint string) []string {
	args := o.Args().Slice()
	if len(args) > highest {
		o.fail(fmt.Errorf("unexpected argument %q; %s. Quote a pattern or shape that has spaces", args[highest], hint))
	} else if len(args) < lowest {
		o.fail(fmt.Errorf("an argument is missing; %s", hint))
	}
	return args
}

// commandLine returns a line that repeats this command in a shell.
func (o *options) commandLine() string {
	var words []string
	for _, flag := range o.Flags {
		name := variable(flag.Names()[0])
		if value := os.Getenv(name); value != "" {
			words = append(words, name+"="+quote.Word(value))
		}
	}
	for _, name := range []string{"HDF5_PREFIX", "HDF5_NOCLEANUP", "HDF5_PLUGIN_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			words = append(words, name+"="+quote.Word(value))
		}
	}
	if ranks != nil {
		words = append(words, fmt.Sprintf("mpirun -n %d", ranks.Size()))
	}
	own, program := splitProgram(os.Args)
	arguments := own[1:]
	if o.suiteJob() != nil {
		arguments = o.Root().Args().Slice()
	}
	words = append(words, filepath.Base(os.Args[0]), quote.Command(arguments))
	if program != nil {
		words = append(words, "--", o.program.saved)
	}
	return strings.Join(words, " ")
}
