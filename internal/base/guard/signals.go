package guard

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// An Interruption is the signal that ended a command.
type Interruption syscall.Signal

func (i Interruption) Error() string { return "stopped by a signal: " + syscall.Signal(i).String() }

// Within duplicateWindow, a signal counts as the first one again: timeout(1) signals both a process and its group.
const duplicateWindow = 20 * time.Millisecond

// Signals delivers the first SIGINT, SIGQUIT, SIGTERM or SIGHUP, and then a second one other than SIGHUP,
// which asks for an end at once. A supervised process gets no second one, since its supervisor repeats the
// terminal's signals, and acts on the second itself.
func Signals() (first, second <-chan Interruption) {
	// With this, writing to a closed pipe fails instead of killing the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	asked := make(chan Interruption, 1)
	insisted := make(chan Interruption, 1)
	go func() {
		asked <- Interruption((<-signals).(syscall.Signal))
		began := time.Now()
		for s := range signals {
			if s != syscall.SIGHUP && time.Since(began) > duplicateWindow && !Supervised() {
				insisted <- Interruption(s.(syscall.Signal))
				return
			}
		}
	}()
	return asked, insisted
}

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
		notesMutex.Lock() // from here on, Temporary and calls on an input block
		notes.removeTemporaries()
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL) // a process may always signal itself
	}()
}

// Abort gives this process's temporary paths a moment to be removed, before it exits at a second signal.
// It returns cause, with the paths that are left.
func Abort(cause error) error { return notes.abort(cause) }

func (b *board) abort(cause error) error {
	const moment = 200 * time.Millisecond
	removed := make(chan struct{})
	go func() {
		b.removeTemporaries()
		close(removed)
	}()
	select {
	case <-removed:
	case <-time.After(moment):
	}
	left := slices.DeleteFunc(b.temporaryPaths(), func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	})
	if len(left) == 0 {
		return cause
	}
	return fmt.Errorf("%w, before it had cleaned up; delete %s", cause, strings.Join(left, " and "))
}

func (b *board) removeTemporaries() {
	for _, path := range b.temporaryPaths() {
		_ = os.RemoveAll(path) // the next run points out a scratch folder that stays
	}
}
