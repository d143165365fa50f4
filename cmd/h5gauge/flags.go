package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/bench/suite"
)

// A flag is one setting of a command, on the command line, in a variable or in a suite.
type flag struct {
	name, usage string
	section     section
	kind        suite.Kind
	noVariable  bool
	makesCases  bool // it may be repeated, even if it is a toggle
	set         setter
}

// A setter parses one value of a flag into a request.
type setter func(text string) error

// A section makes flags that the help lists under its name.
type section string

func (s section) value(name, usage string, set setter) flag {
	return flag{name: name, usage: usage, section: s, kind: suite.Text, set: set}
}

func (s section) list(name, usage string, set setter) flag {
	return s.listOfOne(name, usage+"; repeatable", set)
}

// listOfOne is a list that the help does not call repeatable, since its request refuses a second value with a reason.
func (s section) listOfOne(name, usage string, set setter) flag {
	return flag{name: name, usage: usage, section: s, kind: suite.List, set: set}
}

func (s section) toggle(name, usage string, field *bool) flag {
	return flag{name: name, usage: usage, section: s, kind: suite.Toggle, set: into(field, strconv.ParseBool)}
}

// negation is a toggle that turns a field off. The field is on by default.
func (s section) negation(name, usage string, field *bool) flag {
	*field = true
	f := s.toggle(name, usage, field)
	f.set = into(field, func(text string) (bool, error) {
		off, err := strconv.ParseBool(text)
		return !off, err
	})
	return f
}

// withoutVariables is for flags that change a user's file or program, which nothing unseen may set.
func withoutVariables(flags ...flag) []flag {
	for i := range flags {
		flags[i].noVariable = true
	}
	return flags
}

func (f flag) variable() string {
	return "H5GAUGE_" + strings.ToUpper(strings.ReplaceAll(f.name, "-", "_"))
}

func (f flag) variableValue() string {
	if f.noVariable {
		return ""
	}
	return os.Getenv(f.variable())
}

// parser returns the flag as urfave/cli takes it. That keeps only the last value of a flag that is no list, so each
// value is also appended to the flag's entry in given.
func (f flag) parser(given map[string][]string) cli.Flag {
	keep := func(value string) error { //nolint:unparam // it serves as a Validator
		given[f.name] = append(given[f.name], value)
		return nil
	}
	var sources cli.ValueSourceChain
	if !f.noVariable {
		sources = cli.EnvVars(f.variable())
	}
	switch f.kind {
	case suite.Toggle:
		return &cli.BoolFlag{
			Name: f.name, Usage: f.usage, Sources: sources, HideDefault: true,
			Validator: func(on bool) error { return keep(strconv.FormatBool(on)) },
		}
	case suite.List:
		return &cli.StringSliceFlag{Name: f.name, Usage: f.usage, Sources: sources}
	}
	return &cli.StringFlag{Name: f.name, Usage: f.usage, Sources: sources, Validator: keep}
}

// givenKey is where a command's Metadata has the values that the parsers of its flags were given.
const givenKey = "given"

// valuesIn returns what a command line or the flag's variable gives it. An empty variable gives nothing.
func (f flag) valuesIn(parsed *cli.Command) []string {
	variable, variableSet := os.LookupEnv(f.variable())
	given := parsed.Metadata[givenKey].(map[string][]string)[f.name]
	emptyVariable := !f.noVariable && variableSet && variable == ""
	switch {
	case !parsed.IsSet(f.name):
		return nil
	case f.kind == suite.List && emptyVariable && slices.Equal(parsed.StringSlice(f.name), []string{""}):
		return nil
	case f.kind == suite.List:
		return parsed.StringSlice(f.name)
	case len(given) > 1:
		return given
	case emptyVariable && parsed.String(f.name) == "" && !parsed.Bool(f.name):
		return nil
	case f.kind == suite.Toggle:
		return []string{strconv.FormatBool(parsed.Bool(f.name))}
	}
	return []string{parsed.String(f.name)}
}

// into returns a setter that parses a value into a field.
func into[T any](field *T, parse func(string) (T, error)) setter {
	return func(text string) (err error) {
		*field, err = parse(text)
		return err
	}
}

// onto returns a setter that parses a value, and appends it to a list.
func onto[T any](list *[]T, parse func(string) (T, error)) setter {
	return func(text string) error {
		value, err := parse(text)
		*list = append(*list, value)
		return err
	}
}

// allOnto is onto for a value that may be a list itself.
func allOnto[T any](list *[]T, parse func(string) ([]T, error)) setter {
	return func(text string) error {
		values, err := parse(text)
		*list = append(*list, values...)
		return err
	}
}

func anyText(text string) (string, error) { return text, nil }

// someText refuses an empty value, as an unset shell variable gives.
func someText(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty; give a value, or leave the flag out")
	}
	return text, nil
}

const largestSize = 1 << 50

func size(lowest, highest int64) func(string) (int64, error) {
	return within[int64](units.ParseSize, lowest, highest)
}

func count[T int | int64 | uint64](lowest, highest int64) func(string) (T, error) {
	return within[T](units.ParseCount, lowest, highest)
}

func within[T int | int64 | uint64](parse func(string) (int64, error), lowest, highest int64) func(string) (T, error) {
	return func(text string) (T, error) {
		n, err := parse(text)
		if err == nil && (n < lowest || n > highest) {
			err = fmt.Errorf("that is out of range; give a value from %s to %s", units.Size(lowest), units.Size(highest))
		}
		return T(n), err
	}
}

// share reads a percentage between 0 and 100.
func share(text string) (float64, error) {
	share, err := units.ParsePercent(text)
	if err == nil && (share <= 0 || share >= 1) {
		return 0, errors.New("give more than 0% and less than 100%")
	}
	return share, err
}

// oneOf returns a parser that takes one of the names, and gives the value in the same place.
func oneOf[T any](names []string, values ...T) func(string) (T, error) {
	return func(text string) (T, error) {
		i, err := units.Choose(text, names...)
		return values[i], err
	}
}

// someOf returns a parser of a list of names. "all" stands for all of them.
func someOf(names []string) func(string) ([]string, error) {
	return func(text string) (chosen []string, err error) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;+/ \t", r) }) {
			i, err := units.Choose(strings.ReplaceAll(word, "_", "-"), append(slices.Clone(names), "all")...)
			if err != nil || i == len(names) {
				return names, err
			}
			chosen = append(chosen, names[i])
		}
		return chosen, nil
	}
}
