package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/internal/trace"
)

const (
	tracing       section = "Trace"
	changeProgram section = "What changes for the program"
)

var traceCommand = command{
	name:     "trace",
	usage:    "watch a program's HDF5 calls, and say why it is slow",
	operands: "-- PROGRAM [ARGUMENT...]",
	description: `Runs the program once, as it would run alone, and reports on standard error. It needs no rebuild
and no edit, and no data values are recorded. The exit status is the program's, or 125 to 127 as with env.

Examples:
  h5gauge trace --out t.h5 -- python analysis.py
  h5gauge trace --swap data.nc=fast.nc -- python analysis.py
  h5gauge trace --chunk-cache 256M --chunk-slots 10007 -- mpirun -n 4 ./simulation`,
	oneProcess: true,
	define:     defineTrace,
}

func defineTrace(out *console.Options) ([]flag, finisher) {
	r := &app.Trace{Watch: trace.Watch{CacheBytes: -1, CacheSlots: -1}}
	w := &r.Watch
	out.OnStderr = true
	flags := slices.Concat(choiceFlags(&r.Choice), withoutVariables(
		changeProgram.list("swap", "open NEW where the program opens OLD to read, as `OLD=NEW`: files or folders",
			onto(&w.Swaps, trace.ParseSwap)),
		changeProgram.value("chunk-cache", "give each of its datasets a chunk cache of `SIZE`", into(&w.CacheBytes, size(0, largestSize))),
		changeProgram.value("chunk-slots", "give that cache `N` hash slots", into(&w.CacheSlots, slotCount)),
	), []flag{
		tracing.value("dir", "`DIR` gets the logs while the program runs; all hosts must share it (default: a temporary one)",
			into(&w.Dir, existingFolder)),
		keepArgumentsFlag(&w.KeepArguments),
	}, savingFlags(out))
	return flags, func(a arguments) (app.Request, error) {
		if len(a.operands) > 0 || len(a.program) == 0 {
			return nil, errors.New("put -- before the program, as in `h5gauge trace -- python analysis.py`")
		}
		w.Program = a.program
		return r, nil
	}
}

// existingFolder accepts a folder for the logs even if it cannot be written, since the program still runs then.
func existingFolder(dir string) (string, error) {
	if info, err := os.Stat(dir); dir != "" && (err != nil || !info.IsDir()) {
		return "", errors.New("there is no such folder")
	}
	return dir, nil
}

// traceStatus gives trace's own failures the status that env has for its own, so that they stand apart from
// the program's.
func traceStatus(err error) error {
	if _, fromProgram := errors.AsType[exit.Quiet](err); fromProgram {
		return err
	}
	if notStarted, ok := errors.AsType[trace.StartError](err); ok {
		return exit.With(notStarted.Status, err)
	}
	return exit.With(trace.StatusOwnFailure, err)
}

func keepArgumentsFlag(keep *bool) flag {
	const usage = "save all of a traced program's arguments, and not only those that name files"
	return withoutVariables(results.toggle("keep-arguments", usage, keep))[0]
}

func choiceFlags(choice *trace.Choice) []flag {
	return []flag{
		tracing.list("file", "take only the traced datasets of the file with this `NAME` or glob", onto(&choice.Files, anyText)),
		tracing.list("dataset", "take only the traced datasets with this `NAME` or glob", onto(&choice.Datasets, anyText)),
	}
}

// traceFlags are those of a command that can take a saved trace. They need checkBesideTrace.
func traceFlags(in *app.TraceInput, usage string) []flag {
	return append(choiceFlags(&in.Choice), tracing.value("trace", usage, into(&in.Path, someText)))
}

func (a arguments) hasTrace() bool { return a.has("trace") || a.program != nil }

// checkBesideTrace refuses, beside a trace, the flags that describe a dataset or a workload and any others that are
// named. Without a trace it refuses those that choose from one.
func checkBesideTrace(a arguments, others ...string) error {
	if !a.hasTrace() {
		const reason = "it chooses from a trace; add --trace, or name FILE:DATASET"
		return cmp.Or(a.refuse("file", reason), a.refuse("dataset", reason))
	}
	for _, flag := range append(others, "read", "write", "transfer", "shape", "type", "extendable") {
		if a.has(flag) {
			return fmt.Errorf("--%s: the trace gives the dataset and its use; leave that flag out", flag)
		}
	}
	return nil
}

// splitProgram separates this program's own arguments from those of one that it is to run.
func splitProgram(args []string) (own, program []string) {
	dashes := slices.Index(args, "--")
	if dashes < 2 {
		return args, nil
	}
	program = args[dashes+1:]
	if args[1] == "trace" || args[1] == "tune" && len(program) > 0 && !namesFile(program) {
		return args[:dashes], program
	}
	return args, nil
}

// namesFile reports whether the words after tune's -- are FILE[:DATASET]. It must not open that with libhdf5.
func namesFile(words []string) bool {
	if len(words) > 1 {
		return false
	}
	file, _ := source.Split(words[0])
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && h5.IsHDF5(file) {
		return true
	}
	_, err := trace.Locate(words[0])
	return err != nil
}
