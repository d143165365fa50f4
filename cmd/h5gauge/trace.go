package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

const (
	tracing       section = "Trace"
	changeProgram section = "What changes for the program"
)

func traceCommand() *cli.Command {
	return &cli.Command{
		Name:      "trace",
		Usage:     "watch a program's HDF5 calls, and say why it is slow",
		ArgsUsage: "-- PROGRAM [ARGUMENT...]",
		Description: `Runs the program once, as it would run alone, and reports on standard error. It needs no rebuild
and no edit, and no data values are recorded. The exit status is the program's, or 125 to 127 as with env.

Examples:
  h5gauge trace --out t.h5 -- python analysis.py
  h5gauge trace --swap data.nc=fast.nc -- python analysis.py
  h5gauge trace --chunk-cache 256M --chunk-slots 10007 -- mpirun -n 4 ./simulation`,
		Flags: slices.Concat(choiceFlags(), withoutVariables(
			changeProgram.list("swap", "open NEW where the program opens OLD to read, as `OLD=NEW`: files or folders"),
			changeProgram.text("chunk-cache", "give each of its datasets a chunk cache of `SIZE`"),
			changeProgram.text("chunk-slots", "give that cache `N` hash slots"),
		), []cli.Flag{
			tracing.text("dir", "`DIR` gets the logs while the program runs; all hosts must share it (default: a temporary one)"),
			keepArgumentsFlag(),
			noSaveFlag(),
		}, outputFlags()),
		Action: traceAction,
	}
}

func choiceFlags() []cli.Flag {
	return []cli.Flag{
		tracing.list("file", "take only the traced datasets of the file with this `NAME` or glob"),
		tracing.list("dataset", "take only the traced datasets with this `NAME` or glob"),
	}
}

func (o *options) traceChoice() trace.Choice {
	return trace.Choice{Files: o.StringSlice("file"), Datasets: o.StringSlice("dataset")}
}

func traceAction(ctx context.Context, cmd *cli.Command) error {
	o := &options{Command: cmd}
	program := programOf(ctx)
	if cmd.Args().Present() || len(program) == 0 {
		return errors.New("put -- before the program, as in `h5gauge trace -- python analysis.py`")
	}
	watch := trace.Watch{Program: program, Stdout: os.Stdout, Dir: o.logDir(), Swaps: o.swaps()}
	watch.CacheBytes = o.size("chunk-cache", -1, 0)
	watch.CacheSlots = o.count("chunk-slots", -1, 1, 1<<31)
	to := o.destination("").orDated(o)
	if o.err != nil {
		return o.err
	}
	rec, err := o.watch(watch)
	if err != nil {
		return err
	}
	if note, err := o.traceChoice().Narrow(rec.Trace()); err != nil {
		rec.Warn(err.Error() + "; so all are shown")
	} else if note != "" {
		rec.Notes = append(rec.Notes, note)
	}
	diagnose(rec)

	to.print = o.withWholeProgram(showAside)
	warnings := rec.Warnings
	if o.Bool("json") {
		to.print = showJSONAside
		warnings = nil // it has them
	}
	err = to.deliver(rec, warnings)
	if status := rec.Trace().ExitStatus; status != 0 {
		conclude(err)
		return quietExit(status)
	}
	return err
}

// watch runs the program, and returns the record of a trace.
func (o *options) watch(w trace.Watch) (*record.Record, error) {
	rec := destination{}.job(o, ".").rec
	rec.Command = "trace"
	rec.Complete = true
	w.KeepArguments = o.Bool("keep-arguments")
	if err := w.Run(rec); err != nil {
		return nil, err
	}
	o.program = tracedProgram{saved: rec.Trace().Program, whole: quote.Command(w.Program), arguments: rec.Arguments}
	rec.CommandLine = o.commandLine()
	findNames(rec)
	return rec, nil
}

// logDir only has to exist. If it cannot be written, the program still runs.
func (o *options) logDir() string {
	dir := o.String("dir")
	if info, err := os.Stat(dir); dir != "" && (err != nil || !info.IsDir()) {
		o.reject("dir", dir, errors.New("there is no such folder"))
	}
	return dir
}

func (o *options) swaps() []record.Swap {
	swaps := parsedList(o, "swap", trace.ParseSwap)
	if err := trace.CheckSwaps(swaps); err != nil {
		o.fail(fmt.Errorf("--swap: %w", err))
	}
	return swaps
}

// showAside prints a report on standard error, after whatever a program has left there.
func showAside(rec *record.Record, shown view.Options) error {
	report, _ := output.Terminal(rec, shown)
	fmt.Fprint(os.Stderr, "\n", report.Terminal(hasEmphasis(os.Stderr)))
	return nil
}

func showJSONAside(rec *record.Record, shown view.Options) error {
	return printed(output.JSON(os.Stderr, rec))
}
