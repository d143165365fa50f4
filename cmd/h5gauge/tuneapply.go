package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

func applyFlags() []cli.Flag {
	flag := rewriting.text("apply", "write the advised layout to `FILE` as rechunk does, and verify it; "+
		"for several traced files, to DIR/")
	return append(rewriteFlags(), withoutVariables(flag)...)
}

// rewriteAfterTuning returns the rewrite of the tuned file. It refuses an --apply that could not follow the search.
func (o *options) rewriteAfterTuning(ctx context.Context, file *source.Source) order {
	out := o.nonEmpty("apply")
	asked := order{request: rewrite.Request{Options: o.rewriteOptions()}}
	if o.err != nil {
		return asked
	}
	if file != nil {
		asked.request.In = file.File
		asked.request.Out = cmp.Or(out, emit.OutputName(file.File))
	}
	if out == "" {
		return asked
	}
	o.refuseApplyOverResult(out)
	named, _ := source.Split(o.Args().First())
	switch {
	case file == nil:
		o.reject("apply", out, errors.New("there is no file to rewrite; name one"))
	case file.File != named:
		o.reject("apply", out, fmt.Errorf("the dataset lies in %s; tune and rewrite that file", file.File))
	default:
		o.reject("apply", out, rewrite.CheckAhead(ctx, asked.request))
	}
	return asked
}

func (o *options) refuseApplyOverResult(out string) {
	isOutput := func(result string) bool { return publish.Resolve(result) == publish.Resolve(out) }
	if slices.ContainsFunc(o.StringSlice("out"), isOutput) {
		o.reject("apply", out, errors.New("--out has that name too; choose another"))
	}
}

// price times the advised rewrite, in the part of tune's budget that the search leaves.
func (asked order) price(ctx context.Context, rec *record.Record, budget time.Duration) {
	const least = 500 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, max(budget/10, least))
	defer cancel()
	apply.Price(ctx, rec, asked.request)
}

// applyAdvice reports on standard error, if standard output is taken.
func (asked order) applyAdvice(ctx context.Context, rec *record.Record, outputTaken bool) error {
	if err := view.CheckRechunkAdvice(rec); err != nil {
		tell("--apply: %v", err)
		return nil
	}
	asked.advice = rec
	result, err := asked.carryOut(ctx, asked.request.In, asked.request.Out)
	if err != nil {
		return err
	}
	if outputTaken {
		fmt.Fprint(os.Stderr, view.Rewrite(result).Terminal(false))
		warn(result.Warnings)
		return nil
	}
	fmt.Println()
	return showRewrite(result, false)
}
