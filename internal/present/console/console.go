// Package console prints results on the standard streams, and loads and saves their files, for package app.
package console

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/targets"
)

// Options say where a command's result goes.
type Options struct {
	output.Options
	Out   []string // the files to save it to
	Dated bool     // without those, it is saved under a dated name in the current folder
	JSON  bool

	OnStderr   bool   // standard output belongs to a traced program
	H5perfFile string // if not empty, it gets h5perf's report in place of standard output
	UnderMPI   bool   // a launcher gives rank 0 a terminal wherever its output goes
}

// StdoutTaken reports whether standard output is meant for a program, and so must hold nothing but the result.
func (o Options) StdoutTaken() bool { return o.JSON || len(o.View.Emit) > 0 }

// A Console implements app.Console.
type Console struct {
	options     Options
	files       output.Destination
	checkpoints output.Checkpoints
	bar         *progressbar.ProgressBar // nil until progress is shown
	printed     bool                     // standard output has a document
}

// New returns a Console that has checked no file yet.
func New(options Options) *Console { return &Console{options: options} }

// IsTerminal reports whether a person watches a stream.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// Tell writes a line to standard error, without the credentials of any URL in it.
func Tell(line string) { fmt.Fprintln(os.Stderr, doc.Printable(remote.Redact(line))) }

// Tell formats a line for standard error.
func (*Console) Tell(format string, args ...any) { Tell(fmt.Sprintf(format, args...)) }

// Warn shows warnings on standard error.
func (*Console) Warn(warnings ...string) {
	for _, text := range warnings {
		Tell("warning: " + text)
	}
}

// Printed takes the error of printing a result. A reader may stop listening, as head does, without that being one.
func Printed(err error) error {
	if err == nil || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return exit.Failed(fmt.Errorf("cannot print the result: %w", err))
}

func (c *Console) render(d doc.Document, to *os.File) string {
	return d.Terminal(!c.options.UnderMPI && IsTerminal(to) && os.Getenv("NO_COLOR") == "")
}

// print writes a document to standard output, with a blank line after an earlier one.
func (c *Console) print(d doc.Document) error {
	text := c.render(d, os.Stdout)
	if c.printed {
		text = "\n" + text
	}
	c.printed = true
	_, err := os.Stdout.WriteString(text)
	return Printed(err)
}

// printAside writes a document to standard error, after whatever a program has left there.
func (c *Console) printAside(d doc.Document) { fmt.Fprint(os.Stderr, "\n", c.render(d, os.Stderr)) }

// documentOf returns the report of a result that is no record, and its warnings. A string is a command to run.
func documentOf(result any) (doc.Document, []string) {
	switch r := result.(type) {
	case rewrite.Result:
		return view.Rewrite(r), r.Warnings
	case *rewrite.Batch:
		return view.Rewrites(r), view.RewritesWarnings(r)
	case *record.VirtualAdvice:
		return view.OnlyVirtual(r), nil
	case targets.Capabilities:
		return view.Capabilities(r), nil
	}
	return doc.Document{{Kind: doc.Code, Text: result.(string)}}, nil
}

// Show prints a result that is no record, and then its warnings.
func (c *Console) Show(result any) error {
	d, warnings := documentOf(result)
	defer c.Warn(warnings...)
	if c.options.JSON {
		return Printed(output.EncodeJSON(os.Stdout, result))
	}
	if len(c.options.View.Emit) > 0 { // Standard output is for code in the form that was asked for, and this has none.
		c.printAside(d)
		return nil
	}
	return c.print(d)
}

// ShowPart is Show for what comes with the result. If standard output is taken, tune's parts go to standard
// error, and rechunk's are left to its JSON.
func (c *Console) ShowPart(part any) error {
	d, warnings := documentOf(part)
	defer c.Warn(warnings...)
	if !c.options.StdoutTaken() {
		return c.print(d)
	}
	if c.options.View.Applying {
		fmt.Fprint(os.Stderr, d.Terminal(false))
	}
	return nil
}

// ShowTrace sums up a trace on standard error.
func (c *Console) ShowTrace(rec *record.Record) {
	c.printAside(view.TraceSummary(rec))
	fmt.Fprintln(os.Stderr)
	c.Warn(rec.Warnings...)
}

// Headline returns a record's finding in one sentence.
func (*Console) Headline(rec *record.Record) string { return output.Headline(rec) }

// CheckAdvice says why a record has no layout to apply.
func (*Console) CheckAdvice(rec *record.Record) error { return view.CheckRechunkAdvice(rec) }

// Progress shows a bar if standard error is a terminal. The bar is drawn only here, and so never during a phase.
func (c *Console) Progress(done float64, doing string) {
	const steps = 1000
	if c.bar == nil && IsTerminal(os.Stderr) {
		c.bar = progressbar.NewOptions(steps,
			progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionSetWidth(24),
			progressbar.OptionSetPredictTime(true),
			progressbar.OptionSetTheme(progressbar.ThemeASCII),
			progressbar.OptionShowDescriptionAtLineEnd())
	}
	if c.bar != nil {
		c.bar.Describe(doc.Printable(doing))
		_ = c.bar.Set(min(int(done*steps), steps-1))
	}
}

// ClearProgress removes the bar. The next one starts afresh.
func (c *Console) ClearProgress() {
	if c.bar != nil {
		_ = c.bar.Clear()
		c.bar = nil
	}
}
