package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/compare"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:      "report",
		Usage:     "print or convert a saved result, or put several on one page",
		ArgsUsage: "RESULT.h5...",
		Description: `Several results stand side by side, or in the order of time if all are from one host and file system.

Examples:
  h5gauge report old-disk.h5 new-disk.h5 --out both.html
  h5gauge report result.h5 --breakdown
  h5gauge report result.h5 --out result.html --out result.csv`,
		Flags:  append(outputFlags(), breakdownFlag(), fullFlag(), emitFlag(), marginFlag(results), keepArgumentsFlag()),
		Action: report,
	}
}

func breakdownFlag() cli.Flag {
	return results.toggle("breakdown", "also print each phase's scopes, calls and latency")
}

// load reads a saved result, unless an error came before.
func (o *options) load(path string) *record.Record {
	if o.err != nil {
		return nil
	}
	rec, err := output.Load(path)
	if err != nil {
		o.err = fmt.Errorf("%s: %w", path, err)
		return nil
	}
	for _, part := range rec.WithParts() {
		part.Method.Margin = cmp.Or(o.margin(), part.Method.Margin)
	}
	// Earlier releases saved all of a program's arguments unasked, so those do not pass into a further file.
	if rec.Arguments == record.UnaskedArguments && o.IsSet("out") && !o.Bool("keep-arguments") {
		o.leaveOutArguments(rec)
	}
	return rec
}

func report(_ context.Context, cmd *cli.Command) error {
	o := &options{Command: cmd}
	paths := o.operands(1, maxResults, fmt.Sprintf("give 1 to %d results that h5gauge saved as .h5", maxResults))
	if o.err != nil {
		return o.err
	}
	to := o.destination(paths...)
	var rec *record.Record
	if len(paths) == 1 {
		rec = o.load(paths[0])
		to.files.Options.View.Result = paths[0]
	} else {
		rec = o.overview(to, paths)
	}
	if o.err == nil && o.IsSet("emit") {
		o.reject("emit", o.emitForms(), output.CheckEmit(rec))
	}
	if o.err != nil {
		return o.err
	}
	if err := to.deliver(rec, rec.Warnings); err != nil {
		return failure{err}
	}
	return nil
}

const maxResults = 1000

// overview makes one record of several.
func (o *options) overview(to destination, paths []string) *record.Record {
	for _, path := range to.files.Paths {
		if strings.EqualFold(filepath.Ext(path), ".cubex") {
			o.reject("out", path, errors.New("a Cube file holds one result; convert each alone"))
		}
	}
	var results []compare.Saved
	for _, path := range paths {
		if rec := o.load(path); o.err == nil {
			results = append(results, compare.Saved{Record: rec, File: path, Headline: output.Headline(rec)})
		}
	}
	rec := to.job(o, ".").rec
	rec.Complete = true
	if o.err == nil {
		o.err = compare.Overview(results, rec)
	}
	return rec
}
