package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/bench/h5perf"
	"github.com/h5gauge/h5gauge/internal/bench/suite"
	"github.com/h5gauge/h5gauge/internal/targets"
)

// parserOutput returns what the parser alone prints for a command line, and its error.
func parserOutput(words ...string) (string, error) {
	var printed bytes.Buffer
	root := application(func(command, *cli.Command) {})
	root.Writer = &printed
	err := variableError(root.Run(context.Background(), append([]string{"h5gauge"}, words...)))
	return printed.String(), err
}

func helpOf(t *testing.T, words ...string) string {
	t.Helper()
	text, err := parserOutput(words...)
	if err != nil {
		t.Fatalf("%v: %v", words, err)
	}
	return text
}

func TestEveryFlagIsInTheFullHelpTheManPageAndCompletion(t *testing.T) {
	page, err := manual()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range commands {
		_, section, _ := strings.Cut(page, "\n.SH "+c.name+"\n")
		section, _, _ = strings.Cut(strings.ReplaceAll(section, `\-`, "-"), "\n.SH ")
		if c.ownParser {
			for name := range h5perf.LongFlags() {
				inBoth := strings.Contains(c.help(false), "--"+name) && strings.Contains(section, "--"+name)
				if !inBoth && name != "help" {
					t.Errorf("the help or the man page of h5perf lacks --%s", name)
				}
			}
			continue
		}
		all := helpOf(t, c.name, "--help-all")
		completions := "\n" + helpOf(t, c.name, "-", "--generate-shell-completion")
		for _, f := range c.flags() {
			for place, found := range map[string]bool{
				"--help-all":   strings.Contains(all, "\n  --"+f.name+" "),
				"the man page": strings.Contains(section, `\fB--`+f.name+`\fP`),
				"completion":   strings.Contains(completions, "\n--"+f.name+":"),
			} {
				if !found {
					t.Errorf("%s --%s is not in %s", c.name, f.name, place)
				}
			}
		}
	}
	for _, name := range targets.Names() {
		if !regexp.MustCompile(`(?m)^  (\w+, )?` + name + `[ ,]`).MatchString(backendHelp) {
			t.Errorf("the help does not describe the back end %s", name)
		}
	}
}

func TestEveryFlagStandsAlone(t *testing.T) {
	leansOnAnother := regexp.MustCompile(`^(it|its|that|this|these|those|the same|last|then|and|or)\b|` +
		`\b(likewise|ditto|above|below|as well|as before|same default|the former|the latter|previous|that cache)\b`)
	for _, c := range commands {
		for _, f := range c.flags() {
			if words := leansOnAnother.FindString(f.usage); words != "" {
				t.Errorf("%s --%s refers to a neighbour with %q", c.name, f.name, words)
			}
			complete := f.spelling() != "--"+f.name && strings.Contains(f.usage, "(default: ")
			if f.kind != suite.Toggle && !complete {
				t.Errorf("%s --%s does not name its value and its default: %s", c.name, f.name, f.usage)
			}
			for _, match := range regexp.MustCompile(`--([a-z-]+)`).FindAllStringSubmatch(f.usage, -1) {
				if match[1] != helpAllFlag && !slices.Contains(commandsWith(match[1]), c.name) {
					t.Errorf("%s --%s names %s, which that command lacks", c.name, f.name, match[0])
				}
			}
		}
	}
}

func TestHelpIsShortAndPlain(t *testing.T) {
	const mostFlags = 16
	clutter := regexp.MustCompile(`\[ --|\[\$H5GAUGE|(?m)^[A-Z ]+:$`)
	texts := []string{helpOf(t, "--help"), helpOf(t, "--help-all")}
	for _, c := range commands {
		short := helpOf(t, "help", c.name)
		if !strings.HasPrefix(short, wrap(c.summary)) || strings.Count(short, "\n  --") > mostFlags {
			t.Errorf("the help of %s does not start with its summary, or lists too many flags:\n%s", c.name, short)
		}
		for _, words := range [][]string{{"-h"}, {"file.h5", "--help"}, {"--help", "--no-such-flag"}} {
			if !c.ownParser && helpOf(t, append([]string{c.name}, words...)...) != short {
				t.Errorf("%s %v does not print the help", c.name, words)
			}
		}
		texts = append(texts, short)
	}
	for line := range strings.Lines(strings.Join(texts, "")) {
		if len(line) > 101 || clutter.MatchString(line) {
			t.Errorf("this line is too wide or has the parser's clutter: %s", line)
		}
	}
}

func TestTheExamplesOfTheHelpAreUnderstood(t *testing.T) {
	w := newWorkplace(t)
	examples := programGuide.examples
	for _, c := range commands {
		examples = slices.Concat(examples, c.examples, c.moreExamples)
	}
	for _, e := range examples {
		for _, line := range strings.Split(e.line, "h5gauge ")[1:] {
			words, err := shellquote.Split(line)
			w.must(err)
			own, _ := splitProgram(append([]string{"h5gauge"}, words...))
			helpOf(t, own[1:]...)
		}
	}

	w.must(os.WriteFile(filepath.Join(w.dir, "accept.toml"), []byte(suiteExample), 0o666))
	w.run(0, "h5gauge suite accept.toml --check")

	w.run(0, "ncgen -4 -o data.nc <<<'netcdf data { dimensions: time=730; lat=12; lon=24; variables: float tas(time, lat, lon); }'")
	line := "h5gauge explain data.nc --no-save"
	for _, pattern := range regexp.MustCompile(`(?m)^  '[^']+'`).FindAllString(patternHelp, -1) {
		line += " --read" + pattern
	}
	w.run(0, line)
}

func TestUsageErrorsSayWhatToDo(t *testing.T) {
	for line, want := range map[string]string{
		"run --chunks 4":   "run has no flag --chunks; did you mean --chunk?",
		"run --colour":     "run has no flag --colour; `h5gauge run --help-all` lists its flags",
		"tune --like f.h5": "tune has no flag --like (it belongs to run); `h5gauge tune --help-all` lists its flags",
		"trace python -u":  "trace has no flag -u; put -- before a program and its flags; `h5gauge trace --help-all` lists its flags",
		"run --dir":        "--dir needs a value; `h5gauge run --help-all` describes it",
		"run --keep=maybe": `--keep is a switch, and cannot be "maybe"; give it with no value, or leave it out`,
		"--dir . run":      "a command must come before --dir, as in `h5gauge run`; `h5gauge --help` lists the commands",
		"tuen":             "unknown command \"tuen\"; did you mean `h5gauge tune`?",
		"walk":             "unknown command \"walk\"; `h5gauge --help` lists the commands",
	} {
		if _, err := parserOutput(strings.Fields(line)...); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
	w := newWorkplace(t)
	w.refuses("H5GAUGE_KEEP=maybe h5gauge run", `H5GAUGE_KEEP is "maybe"; set it to true or false`)
	w.refuses("h5gauge run --read 1,1 count=5", `unexpected argument "count=5"; put quotes around a pattern`)
}
