package isolate

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// An Interruption is the signal that ended a command.
type Interruption syscall.Signal

func (i Interruption) Error() string { return "stopped by a signal: " + syscall.Signal(i).String() }

// ExitStatus implements exit.Error.
func (i Interruption) ExitStatus() int { return 128 + int(i) }

// InterruptionOf returns the signal that has ended ctx. If something else has, that counts as SIGTERM.
func InterruptionOf(ctx context.Context) Interruption {
	received, _ := errors.AsType[Interruption](context.Cause(ctx))
	return cmp.Or(received, Interruption(syscall.SIGTERM))
}

// Within duplicateWindow, a signal counts as the first one again: timeout(1) signals both a process and its group.
const duplicateWindow = 20 * time.Millisecond

// Signals starts to handle SIGINT, SIGQUIT, SIGTERM and SIGHUP, and returns a context that the first of them
// cancels with an Interruption. A second one, other than SIGHUP, ends the process at once. A supervised process
// ignores the second, since its supervisor repeats the terminal's signals, and acts on the second itself.
func Signals() context.Context { return signalled() }

var signalled = sync.OnceValue(func() context.Context {
	// With this, writing to a closed pipe fails instead of killing the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		cancel(Interruption((<-signals).(syscall.Signal)))
		began := time.Now()
		for s := range signals {
			if s != syscall.SIGHUP && time.Since(began) > duplicateWindow && !Supervised() {
				abort(Interruption(s.(syscall.Signal)))
			}
		}
	}()
	return ctx
})

// crashSignals are those at which Go's runtime prints every stack and exits. A supervisor takes them as a
// request to end at once. Notify delivers only those that another process sent, and no real fault.
var crashSignals = []os.Signal{
	syscall.SIGABRT, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL, syscall.SIGSEGV, syscall.SIGSTKFLT,
	syscall.SIGSYS, syscall.SIGTRAP,
}

// cleanUpIfOrphaned has this process remove its temporary paths and exit when its supervisor is killed. Until
// it is called, the process would be killed with its supervisor. It must run on the main thread.
func cleanUpIfOrphaned() {
	const parentDied = syscall.SIGPWR // nothing else sends it to a command
	orphaned := make(chan os.Signal, 1)
	signal.Notify(orphaned, parentDied)
	if unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(parentDied), 0, 0, 0) != nil {
		return
	}
	go func() {
		<-orphaned
		stateMutex.Lock() // from here on, Temporary and calls on an input block
		removeAll(state.temporaryPaths())
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL) // a process may always signal itself
	}()
}

// abort kills the children and exits. It gives the temporary paths a moment to be removed, and names those left.
func abort(cause Interruption) {
	childrenMutex.Lock() // from here on, no Call starts or returns
	paths := state.temporaryPaths()
	for s := range children {
		_ = s.child.Process.Kill() // it may have ended
		paths = append(paths, s.state.temporaryPaths()...)
	}
	const moment = 200 * time.Millisecond
	removed := make(chan struct{})
	go func() {
		removeAll(paths)
		close(removed)
	}()
	select {
	case <-removed:
	case <-time.After(moment):
	}
	left := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
	text := "h5gauge: " + cause.Error()
	if len(left) > 0 {
		text += ", before it had cleaned up; delete " + strings.Join(left, " and ")
	}
	tell(text)
	os.Exit(cause.ExitStatus())
}

func removeAll(paths []string) {
	for _, path := range paths {
		_ = os.RemoveAll(path) // the next run points out a scratch folder that stays
	}
}
