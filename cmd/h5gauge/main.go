// Command h5gauge measures HDF5 against POSIX, explains why a file is slow, and finds the
// chunks and cache that fix it.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/base/guard"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/native/preload"
	_ "github.com/h5gauge/h5gauge/internal/native/startup" // checks `ulimit -v`
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/trace"
)

const version = "0.1.0"

// Exit statuses. After a signal, it is 128 plus the signal's number.
const (
	exitFailed    = 1 // a measurement, a verification or a comparison
	exitUsage     = 2 // bad usage or unusable input
	exitUndecided = 3 // a gate could not decide
)

// A failure is an error that ends in exitFailed. Any other is the input's fault.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// An undecided is an error that ends in exitUndecided.
type undecided struct{ error }

func init() {
	// MPI and the kernel's counters both want the work on one thread.
	runtime.LockOSThread()
	// Bound to one core, as ranks are, the runtime would have no idle processor, and its monitor
	// would wake every 20 us to take ours during system calls.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 2))
}

func main() { os.Exit(execute(os.Args)) }

func execute(args []string) int {
	guard.Join()
	if status, is := asHelper(args); is {
		return status
	}
	if limit := host.Limit(syscall.RLIMIT_NOFILE); limit < runner.SpareDescriptors { // even the runtime might crash
		return conclude(fmt.Errorf("`ulimit -n` is %d, and the least that works is %d; raise it",
			limit, runner.SpareDescriptors))
	}
	own, program := splitProgram(args)
	base := context.WithValue(context.Background(), programKey{}, program)
	if len(args) > 1 && args[1] == "trace" || program != nil && os.Getenv(tracedVariable) == "" {
		return launch(base, own)
	}
	if needsGuard(args) {
		status, err := supervise(args, os.Stdout)
		if !errors.Is(err, guard.ErrUnavailable) {
			return cmp.Or(conclude(err), status)
		}
		warnUnguarded(err)
	}
	if filepath.Base(args[0]) == h5perfLink {
		own = slices.Insert(slices.Clone(args), 1, "h5perf")
	}
	// Started before MPI, the library does not shut down inside MPI_Finalize, where a failed close would crash it.
	if err := h5.Start(); err != nil {
		return conclude(err)
	}
	if err := mpi.CheckBuild(); err != nil {
		return conclude(err)
	}
	return conclude(runOnRanks(watchSignals(base), application(), own))
}

// asHelper does the work of a process that this program has started, or its installation, if args name one.
func asHelper(args []string) (status int, is bool) {
	if len(args) == 2 && args[1] == trace.WitnessArgument {
		trace.Witness()
		return 0, true
	}
	if len(args) != 3 {
		return 0, false
	}
	switch args[1] {
	case checkOutputArgument:
		return checkOutput(args[2]), true
	case group.WorkerArgument:
		rank, _ := strconv.Atoi(args[2])
		return conclude(group.Work(rank)), true
	case nameArgument:
		return conclude(examineHere(args[2], traced.FindNames)), true
	case diagnoseArgument:
		return conclude(examineHere(args[2], traced.Diagnose)), true
	case "build-library":
		_, err := preload.Build(args[2])
		return conclude(err), true
	}
	return 0, false
}

// conclude reports what ended the program, and returns its exit status.
func conclude(err error) int {
	if status, ok := errors.AsType[quietExit](err); ok || err == nil {
		return int(status)
	}
	tell("h5gauge: %v", err)
	return exitStatus(err)
}

func exitStatus(err error) int {
	if signalled, ok := errors.AsType[guard.Interruption](err); ok {
		return 128 + int(signalled)
	}
	if _, ok := errors.AsType[failure](err); ok {
		return exitFailed
	}
	if _, ok := errors.AsType[undecided](err); ok {
		return exitUndecided
	}
	return exitUsage
}

// tell writes a line to standard error.
func tell(format string, args ...any) {
	fmt.Fprintln(os.Stderr, doc.Printable(fmt.Sprintf(format, args...)))
}

// watchSignals returns a context that the first signal cancels. A second one ends the process.
func watchSignals(base context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(base)
	first, second := guard.Signals()
	go func() {
		cancel(<-first)
		os.Exit(conclude(guard.Abort(<-second)))
	}()
	return ctx
}

func application() *cli.Command {
	app := &cli.Command{
		Name:    "h5gauge",
		Usage:   "measure HDF5 against POSIX, watch a slow program, tune its file's chunks, and rewrite it",
		Version: fmt.Sprintf("%s (HDF5 %s)", version, h5.Library().Version),
		Description: `Examples:
  h5gauge run --dir /scratch
  h5gauge trace -- python analysis.py
  h5gauge tune --apply fast.nc -- python analysis.py
  h5gauge explain data.nc --read ':,1,1 walk=random count=100'
  h5gauge tune data.nc --read ':,1,1 walk=random count=100' --out advice.html
  h5gauge rechunk data.nc fast.nc --chunk time=365,lat=8,lon=8

A flag that changes no rewrite and no traced program can also be set by a variable: --seed by H5GAUGE_SEED.
Exit status: 0 done, 1 a measurement or comparison failed, 2 bad usage or input,
3 a gate could not decide.`,
		Commands: []*cli.Command{
			runCommand(),
			traceCommand(),
			explainCommand(),
			tuneCommand(),
			rechunkCommand(),
			reportCommand(),
			compareCommand(),
			metaCommand(),
			suiteCommand(),
			beffCommand(),
			h5perfCommand(),
			infoCommand(),
			manCommand(),
		},
		EnableShellCompletion: true,
		ExitErrHandler:        func(context.Context, *cli.Command, error) {},
		Action: func(_ context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() {
				return fmt.Errorf("unknown command %q; `h5gauge --help` lists them", cmd.Args().First())
			}
			return cli.ShowRootCommandHelp(cmd)
		},
	}
	for _, cmd := range append(app.Commands, app) {
		cmd.DisableSliceFlagSeparator = true // commas separate axes
		cmd.HideHelpCommand = cmd != app
		cmd.OnUsageError = func(_ context.Context, cmd *cli.Command, err error, _ bool) error {
			return fmt.Errorf("%w; see `%s --help`", err, cmd.FullName())
		}
	}
	return app
}
