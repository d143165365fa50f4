package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" }

// show prints a record's report.
func show(rec *record.Record, shown view.Options) error {
	report, aside := output.Terminal(rec, shown)
	fmt.Fprint(os.Stderr, aside.Terminal(false))
	return showDocument(report)
}

func showJSON(rec *record.Record, shown view.Options) error {
	return printed(output.JSON(os.Stdout, rec))
}

// hasEmphasis is false under mpirun, which gives rank 0 a terminal wherever its output goes.
func hasEmphasis(f *os.File) bool {
	return ranks == nil && isTerminal(f) && os.Getenv("NO_COLOR") == ""
}

func showDocument(d doc.Document) error {
	_, err := os.Stdout.WriteString(d.Terminal(hasEmphasis(os.Stdout)))
	return printed(err)
}

// printed lets a reader stop listening, as head does, without that being a failure.
func printed(err error) error {
	if err == nil || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return failure{fmt.Errorf("cannot print the result: %w", err)}
}

// A progress is a bar on standard error. A nil one, as in a pipe, shows nothing. It draws
// only when told to, and so never during a phase.
type progress struct{ bar *progressbar.ProgressBar }

const progressSteps = 1000

func newProgress() *progress {
	if !isTerminal(os.Stderr) {
		return nil
	}
	bar := progressbar.NewOptions(progressSteps,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetWidth(24),
		progressbar.OptionSetPredictTime(true),
		progressbar.OptionSetTheme(progressbar.ThemeASCII),
		progressbar.OptionShowDescriptionAtLineEnd())
	return &progress{bar}
}

func (p *progress) show(done float64, next string) {
	if p != nil {
		p.bar.Describe(doc.Printable(next))
		_ = p.bar.Set(min(int(done*progressSteps), progressSteps-1))
	}
}

func (p *progress) clear() {
	if p != nil {
		_ = p.bar.Clear()
	}
}
