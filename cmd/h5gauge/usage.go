package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
)

// urfave/cli gives its errors only as text.
var (
	unknownFlag  = regexp.MustCompile(`(?s)^flag provided but not defined: -(.*)`)
	missingValue = regexp.MustCompile(`^flag needs an argument: -*(.*)`)
	toggleValue  = regexp.MustCompile(`^invalid value (".*") for flag -(\S+):`)
	toggleSource = regexp.MustCompile(`^could not parse (".*") as bool value from environment variable "(\w+)"`)
)

// usageError rewords an error of the parser, and says where the help is.
func usageError(_ context.Context, cmd *cli.Command, err error, _ bool) error {
	if match := unknownFlag.FindStringSubmatch(err.Error()); match != nil {
		return unknownFlagError(cmd, match[1])
	}
	if match := missingValue.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("--%s needs a value; `%s --help-all` describes it", match[1], cmd.FullName())
	}
	if match := toggleValue.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("--%s is a switch, and cannot be %s; give it with no value, or leave it out", match[2], match[1])
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.FullName())
}

// variableError rewords the parser's refusal of a toggle's variable, and returns any other error as it is.
func variableError(err error) error {
	if err == nil {
		return nil
	}
	if match := toggleSource.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("the environment variable %s is %s; set it to true or false, or unset it", match[2], match[1])
	}
	return err
}

func unknownFlagError(cmd *cli.Command, name string) error {
	spelled := "--" + name
	if len(name) == 1 {
		spelled = "-" + name
	}
	if cmd == cmd.Root() {
		return fmt.Errorf("a command must come before %s, as in `h5gauge run`; `h5gauge --help` lists the commands", spelled)
	}
	problem := fmt.Sprintf("%s has no flag %s", cmd.Name, spelled)
	if owners := commandsWith(name); len(owners) > 0 {
		problem += " (it belongs to " + strings.Join(owners, ", ") + ")"
	} else if nearest := cli.SuggestFlag(cmd.Flags, name, true); resembles(name, strings.TrimLeft(nearest, "-")) {
		return fmt.Errorf("%s; did you mean %s?", problem, nearest)
	}
	if cmd.Name == "trace" {
		problem += "; put -- before a program and its flags"
	}
	return fmt.Errorf("%s; `%s --help-all` lists its flags", problem, cmd.FullName())
}

// commandsWith returns the names of the commands that have a flag.
func commandsWith(name string) (owners []string) {
	for _, c := range commands {
		if slices.ContainsFunc(c.flags(), func(f flag) bool { return f.name == name }) {
			owners = append(owners, c.name)
		}
	}
	return owners
}

func unknownCommandError(root *cli.Command, name string) error {
	if nearest := cli.SuggestCommand(root.VisibleCommands(), name); resembles(name, nearest) {
		return fmt.Errorf("unknown command %q; did you mean `h5gauge %s`?", name, nearest)
	}
	return fmt.Errorf("unknown command %q; `h5gauge --help` lists the commands", name)
}

// resembles reports whether a name is near enough to what was typed to be suggested. The parser names its nearest,
// however far that is. One must begin the other, or they must differ by at most two letters, in any order.
func resembles(typed, name string) bool {
	const shortest, mostDifferences = 3, 2
	if min(len(typed), len(name)) < shortest {
		return false
	}
	surplus := map[rune]int{}
	for _, letter := range typed {
		surplus[letter]++
	}
	for _, letter := range name {
		surplus[letter]--
	}
	differences := 0
	for _, n := range surplus {
		differences += max(n, -n)
	}
	return differences <= mostDifferences || strings.HasPrefix(name, typed) || strings.HasPrefix(typed, name)
}
