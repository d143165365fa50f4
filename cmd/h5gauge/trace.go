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
	tracing       section = "Traced programs"
	changeProgram section = "What changes for the program"
)

var traceCommand = command{
	name:     "trace",
	usage:    "watch a program's HDF5 calls, and say why it is slow",
	operands: "-- PROGRAM [ARGUMENT...]",
	guide: guide{
		summary: "Runs your program once, watches its HDF5 and netCDF-4 calls, and says where the time went and why. The " +
			"program needs no rebuild and no edit, and none of its data is recorded.",
		examples: []example{
			{"Why is this script slow?", "h5gauge trace -- python analysis.py"},
			{
				"Save the trace, and then find better chunks from it",
				"h5gauge trace --out trace.h5 -- python analysis.py && h5gauge tune --trace trace.h5",
			},
			{"Try a rewritten file without editing the script", "h5gauge trace --swap data.nc=fast.nc -- python analysis.py"},
			{
				"Try a larger chunk cache in an MPI program",
				"h5gauge trace --chunk-cache 256M --chunk-slots 10007 -- mpirun -n 4 ./simulation",
			},
		},
		notes: []string{`The report goes to standard error. The exit status is the program's own, or else 125 if h5gauge
failed, 126 if the program could not be run, and 127 if it was not found.`},
	},
	oneProcess: true,
	define:     defineTrace,
}

func defineTrace(out *console.Options) ([]flag, finisher) {
	r := &app.Trace{Watch: trace.Watch{CacheBytes: -1, CacheSlots: -1}}
	w := &r.Watch
	out.OnStderr = true
	flags := slices.Concat(choiceFlags(&r.Choice), withoutVariables(
		changeProgram.list("swap",
			"given as `OLD=NEW`, make the program read the file or folder NEW wherever it opens OLD to read (default: its"+
				" own files)",
			onto(&w.Swaps, trace.ParseSwap)),
		changeProgram.value("chunk-cache",
			"give every dataset that the program opens a chunk cache of `SIZE` (default: the program's own)",
			into(&w.CacheBytes, size(0, largestSize))),
		changeProgram.value("chunk-slots", "give the chunk cache of every dataset `N` hash slots (default: the program's own)",
			into(&w.CacheSlots, slotCount)),
	), []flag{
		tracing.value("dir",
			"keep the logs in the folder `DIR` while the program runs; under MPI, all hosts must share it (default: a "+
				"temporary folder)",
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
	const usage = "save all of a traced program's arguments in the result, instead of only those that name files"
	return withoutVariables(results.toggle("keep-arguments", usage, keep))[0]
}

func choiceFlags(choice *trace.Choice) []flag {
	return []flag{
		tracing.list("file", "use only the traced files that match `NAME`, which may have wildcards (default: all)",
			onto(&choice.Files, anyText)),
		tracing.list("dataset", "use only the traced datasets that match `NAME`, which may have wildcards (default: all)",
			onto(&choice.Datasets, anyText)),
	}
}

// traceFlags are those of a command that can take a saved trace. They need checkBesideTrace.
func traceFlags(in *app.TraceInput, usage string) []flag {
	return append(choiceFlags(&in.Choice), tracing.value("trace", usage+" (default: no trace)", into(&in.Path, someText)))
}

func (a arguments) hasTrace() bool { return a.has("trace") || a.program != nil }

// checkBesideTrace refuses, beside a trace, the flags that describe a dataset or a workload and any others that are
// named. Without a trace it refuses those that choose from one.
func checkBesideTrace(a arguments, others ...string) error {
	if !a.hasTrace() {
		const reason = "this flag selects a part of a trace; add --trace, or name the dataset as FILE:DATASET"
		return cmp.Or(a.refuse("file", reason), a.refuse("dataset", reason))
	}
	for _, flag := range append(others, "read", "write", "transfer", "shape", "type", "extendable") {
		if a.has(flag) {
			return fmt.Errorf("--%s: the trace gives the dataset and how it is read and written; leave this flag out", flag)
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
