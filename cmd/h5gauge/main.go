// Command h5gauge measures HDF5 against POSIX, explains why a file is slow, and finds the
// chunks and cache that fix it. This package turns flags into a request of package app.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/native/preload"
	_ "github.com/h5gauge/h5gauge/internal/native/startup" // checks `ulimit -v`
	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/internal/trace"
)

func init() {
	// MPI and the kernel's counters both want the work on one thread.
	runtime.LockOSThread()
	// Bound to one core, as ranks are, the runtime would have no idle processor, and its monitor
	// would wake every 20 us to take ours during system calls.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 2))
}

func main() {
	isolate.Join(console.Tell)
	exitWith(execute(os.Args))
}

// exitWith reports the error that ends the program, if there is one, and exits with its status.
func exitWith(err error) {
	if _, quiet := errors.AsType[exit.Quiet](err); err != nil && !quiet {
		console.Tell("h5gauge: " + err.Error())
	}
	os.Exit(exit.Status(err))
}

// execute does the work of a process that this program or its installation has started, or else the user's command.
func execute(args []string) error {
	switch {
	case isolate.Called():
		return isolate.Serve()
	case len(args) == 2 && args[1] == trace.WitnessArgument:
		trace.Witness()
		return nil
	case len(args) == 3 && args[1] == group.WorkerArgument:
		rank, _ := strconv.Atoi(args[2])
		return group.Work(rank)
	case len(args) == 3 && args[1] == "build-library":
		_, err := preload.Build(args[2])
		return err
	}
	if limit := host.Limit(syscall.RLIMIT_NOFILE); limit < runner.SpareDescriptors { // even the runtime might crash
		return fmt.Errorf("`ulimit -n` is %d, and the least that works is %d; raise it", limit, runner.SpareDescriptors)
	}
	if filepath.Base(args[0]) == h5perfLink {
		args = slices.Insert(slices.Clone(args), 1, "h5perf")
	}
	return runCommandLine(args)
}

// runCommandLine reads the arguments and performs their request. Until the ranks of an MPI job have joined, only
// the first of them speaks.
func runCommandLine(args []string) error {
	own, program := splitProgram(args)
	var chosen *invocation
	var refusal error
	root := application(func(c command, parsed *cli.Command) {
		chosen, refusal = c.invocation(parsed, program)
	})
	follows := mpi.Launched().Rank > 0
	if follows {
		root.Writer = io.Discard
	}
	err := variableError(root.Run(context.Background(), own))
	parsed := chosen != nil
	if parsed {
		err = chosen.perform(refusal)
	}
	if len(args) > 1 && args[1] == "trace" {
		err = traceStatus(err)
	}
	if err != nil && follows && !parsed {
		time.Sleep(time.Second) // The launcher ends the job at the first exit.
		return exit.Quiet(exit.Status(err))
	}
	return err
}

var commands = []command{
	runCommand, traceCommand, explainCommand, tuneCommand, rechunkCommand, reportCommand, compareCommand,
	metaCommand, suiteCommand, beffCommand, h5perfCommand, infoCommand,
}

// application returns the parser of the command line, which tells choose of the command that it finds.
func application(choose func(command, *cli.Command)) *cli.Command {
	root := &cli.Command{
		Name:                  "h5gauge",
		Usage:                 "measure HDF5 against POSIX, find why a program is slow, and give its file better chunks",
		Version:               fmt.Sprintf("%s (HDF5 %s)", version(), h5.Library().Version),
		Flags:                 []cli.Flag{helpAllParser()},
		Metadata:              map[string]any{helpKey: func() string { return programHelp(false) }},
		EnableShellCompletion: true,
		ExitErrHandler:        func(context.Context, *cli.Command, error) {},
		Action: func(_ context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() {
				return unknownCommandError(cmd, cmd.Args().First())
			}
			return printHelp(cmd, programHelp(cmd.Bool(helpAllFlag)))
		},
	}
	for _, c := range commands {
		root.Commands = append(root.Commands, c.parser(choose))
	}
	root.Commands = append(root.Commands, manCommand())
	for _, cmd := range append(root.Commands, root) {
		cmd.DisableSliceFlagSeparator = true // Commas separate axes.
		cmd.HideHelpCommand = cmd != root
		cmd.OnUsageError = usageError
	}
	return root
}
