package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/internal/present/doc"
)

// A guide is what the help and the man page say of a command, beside its flags.
type guide struct {
	summary  string // one or two sentences, which are wrapped when printed
	examples []example
	common   []string // the flags that --help lists, in its order; if nil, --help lists them all
	notes    []string // paragraphs after the flags, which are printed as they are

	moreExamples []example // only in --help-all and the man page
	moreNotes    []string  // only in --help-all and the man page
}

// An example is a command line with what it is for.
type example struct{ purpose, line string }

const (
	helpAllFlag = "help-all"

	// helpKey is where a parser's Metadata has the function that returns its help.
	helpKey = "help"
)

// The parser's own layout stays only for the commands that it adds itself.
func init() {
	cli.HelpPrinter = func(w io.Writer, template string, data any) {
		if help, ok := data.(*cli.Command).Metadata[helpKey].(func() string); ok {
			_, _ = io.WriteString(w, help()) // the parser takes no error
			return
		}
		cli.DefaultPrintHelp(w, template, data)
	}
}

func helpAllParser() cli.Flag {
	return &cli.BoolFlag{Name: helpAllFlag, Usage: "show the help with every flag", HideDefault: true, Local: true}
}

// printHelp prints to the parser's writer, which discards the text on all ranks but the first.
func printHelp(parsed *cli.Command, text string) error {
	_, err := fmt.Fprint(parsed.Root().Writer, text)
	return console.Printed(err)
}

// help returns the command's --help or, with all, its --help-all.
func (c command) help(all bool) string {
	flags := c.flags()
	blocks := []string{wrap(c.summary), c.synopsis(), c.exampleList(all)}
	switch {
	case all && c.common != nil:
		blocks = append(blocks, flagsBySection(flags)...)
	case c.common != nil:
		var common []flag
		for _, name := range c.common {
			common = append(common, flags[slices.IndexFunc(flags, func(f flag) bool { return f.name == name })])
		}
		more := fmt.Sprintf("\n`h5gauge %s --help-all` lists all %d flags.", c.name, len(flags))
		blocks = append(blocks, flagList("Common flags", common)+more)
	case len(flags) > 0:
		blocks = append(blocks, flagList("Flags", flags))
	}
	blocks = append(blocks, c.notes...)
	if all {
		blocks = slices.Concat(blocks, c.moreNotes, variablesNote(flags))
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

func (c command) synopsis() string {
	var lines []string
	for operands := range strings.SplitSeq(c.operands, " | ") {
		lines = append(lines, strings.TrimSpace("h5gauge "+c.name+" [flags] "+operands))
	}
	return "Usage: " + strings.Join(lines, "\n       ")
}

func (g guide) exampleList(all bool) string {
	examples := g.examples
	if all {
		examples = slices.Concat(examples, g.moreExamples)
	}
	text := "Examples:"
	for _, e := range examples {
		text += "\n  # " + e.purpose + "\n  " + e.line
	}
	return text
}

// flagsBySection returns a list of flags for each section, in the order of sectionOrder.
func flagsBySection(flags []flag) (lists []string) {
	for _, s := range sectionOrder {
		members := slices.DeleteFunc(slices.Clone(flags), func(f flag) bool { return f.section != s })
		if len(members) > 0 {
			lists = append(lists, flagList(cmp.Or(string(s), "Flags"), members))
		}
	}
	return lists
}

func flagList(title string, flags []flag) string {
	var rows [][2]string
	for _, f := range flags {
		rows = append(rows, [2]string{f.spelling(), strings.ReplaceAll(f.usage, "`", "")})
	}
	return title + ":\n" + twoColumns(rows)
}

// spelling returns the flag with the name of its value, which its usage has in backquotes.
func (f flag) spelling() string {
	_, rest, _ := strings.Cut(f.usage, "`")
	value, _, _ := strings.Cut(rest, "`")
	return strings.TrimSpace("--" + f.name + " " + value)
}

// twoColumns returns indented rows whose second column is aligned and wrapped.
func twoColumns(rows [][2]string) string {
	const margins = 4
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0]))
	}
	var lines []string
	for _, row := range rows {
		label := row[0]
		for line := range strings.SplitSeq(wordwrap.WrapString(row[1], uint(doc.Width-width-margins)), "\n") {
			lines = append(lines, fmt.Sprintf("  %-*s  %s", width, label, line))
			label = ""
		}
	}
	return strings.Join(lines, "\n")
}

func wrap(text string) string { return wordwrap.WrapString(text, doc.Width) }

// variablesNote returns a paragraph on the environment variables of the flags, or none if they have no variables.
func variablesNote(flags []flag) []string {
	first := slices.IndexFunc(flags, func(f flag) bool { return !f.noVariable })
	if first < 0 {
		return nil
	}
	text := fmt.Sprintf("An environment variable can set a flag: %s sets --%s, and so on.", flags[first].variable(), flags[first].name)
	var without []string
	for _, f := range flags {
		if f.noVariable {
			without = append(without, "--"+f.name)
		}
	}
	if len(without) > 0 {
		text += " These have no variable: " + strings.Join(without, ", ") + "."
	}
	return []string{wrap(text)}
}

// programHelp returns the help of h5gauge itself and, with all, that of every command after it.
func programHelp(all bool) string {
	var rows [][2]string
	for _, c := range commands {
		rows = append(rows, [2]string{c.name, c.usage})
	}
	blocks := []string{
		wrap(programGuide.summary), "Usage: h5gauge COMMAND [flags]", programGuide.exampleList(false),
		"Commands:\n" + twoColumns(rows),
	}
	text := strings.Join(append(blocks, programGuide.notes...), "\n\n") + "\n"
	if all {
		for _, c := range commands {
			text += "\n== h5gauge " + c.name + " ==\n\n" + c.help(true)
		}
	}
	return text
}
