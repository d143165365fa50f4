// Package trace runs a program with the watching library in it, and sums up that library's logs.
package trace

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/native/preload"
	"github.com/h5gauge/h5gauge/internal/native/startup"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A Watch is a program to run once.
type Watch struct {
	Program        []string
	OutputToStderr bool   // the program's standard output goes to standard error
	Dir            string // where the logs' folder is made; "" chooses a place outside the program's folder

	Swaps                  []record.Swap // with absolute paths
	CacheBytes, CacheSlots int64         // -1 leaves them to the program
	KeepArguments          bool          // the record gets all of Program, and not only the words that name files
}

// A StartError says why the program did not start. Its status is the one that env gives.
type StartError struct {
	error
	Status int
}

// Exit statuses of env.
const (
	StatusOwnFailure = 125
	statusCannotRun  = 126
	statusNotFound   = 127
)

// Run runs the program to its end, and gives the record its Trace. With an error, the program never ran.
// If stdin is not nil, it replaces this process's standard input.
func (w Watch) Run(rec *record.Record, stdin *os.File) error {
	signals := newSignalForwarder()
	defer signals.stop()
	return w.run(rec, func(environment []string) (programExit, error) { return w.execute(signals, environment, stdin) })
}

// run has execute run the program in an environment that loads the watching library.
func (w Watch) run(rec *record.Record, execute func(environment []string) (programExit, error)) error {
	library, err := preload.Library()
	if err != nil {
		return err
	}
	swaps, err := swapSettings(w.Swaps)
	if err != nil {
		return fmt.Errorf("--swap: %w", err)
	}
	for _, text := range replacedFileWarnings(w.Swaps) {
		rec.Warn(text)
	}

	logs, err := makeLogFolder(w.Dir, w.Program[0])
	if err != nil {
		rec.Warn(fmt.Sprintf("the log cannot be written in %s (%v), so the program ran without being traced; choose another --dir",
			logs.parent, errors.Unwrap(err)))
	}
	defer logs.remove()

	t := &record.Trace{Folder: currentFolder(), Swaps: slices.Clone(w.Swaps)}
	namedBefore := namesFiles(w.Program, t.Folder)
	variables := append(sanitizerVariables(w.Program[0]), preloadVariable(library))
	conditions := host.WatchConditions(t.Folder)
	began := time.Now()
	variables = append(variables, w.settingsVariable(began, logs, swaps))
	end, err := execute((&exec.Cmd{Env: append(os.Environ(), variables...)}).Environ())
	if err != nil {
		return err
	}
	t.Seconds = end.at.Sub(began).Seconds()
	t.Conditions = conditions()
	t.Conditions.WaitSeconds = end.waitSeconds
	t.ExitStatus = end.ExitStatus()
	if end.Signaled() {
		t.ExitStatus = 128 + int(end.Signal())
		t.Signal = end.Signal().String()
	}
	rec.Section = t
	summarise(rec, logs)
	if len(t.Processes) == 0 {
		t.Reason = whyNoCalls(gatherEvidence(w.Program, logs, end))
	}
	w.recordProgram(rec, namedBefore)
	return nil
}

// preloadVariable returns LD_PRELOAD with the library added. It goes after the user's libraries, which may wrap the
// same calls, and before a libhdf5.
func preloadVariable(library string) string {
	list := strings.FieldsFunc(os.Getenv("LD_PRELOAD"), func(r rune) bool { return r == ' ' || r == ':' })
	at := slices.IndexFunc(list, func(path string) bool { return strings.HasPrefix(filepath.Base(path), "libhdf5") })
	if at < 0 {
		at = len(list)
	}
	return "LD_PRELOAD=" + strings.Join(slices.Insert(list, at, library), ":")
}

// sanitizerVariables returns the variables that a program needs if it defines its own default options for
// AddressSanitizer. Those replace the watching library's, which allow it to be preloaded.
func sanitizerVariables(program string) []string {
	path, _ := Locate(program) // a failure is reported when it is started
	if !exports(path, "__asan_default_options") {
		return nil
	}
	return []string{"ASAN_OPTIONS=" + os.Getenv("ASAN_OPTIONS") + ":verify_asan_link_order=0"}
}

// settingsVariable returns H5GAUGE_WATCH, which the library's settings.c reads.
func (w Watch) settingsVariable(origin time.Time, logs *logFolder, swaps []string) string {
	var words []string
	for _, number := range []int64{origin.UnixNano(), w.CacheBytes, w.CacheSlots, logs.totalBytes} {
		words = append(words, strconv.FormatInt(number, 10))
	}
	words = append(words, hex.EncodeToString([]byte(logs.path)))
	return "H5GAUGE_WATCH=" + strings.Join(append(words, swaps...), ",")
}

// A programExit says how the program ended.
type programExit struct {
	syscall.WaitStatus
	at          time.Time
	otherUser   bool    // it had become another user
	waitSeconds float64 // how long its first thread waited for a core
}

// execute runs the program to its end, with the streams and the signal mask that this process was started with.
func (w Watch) execute(signals *signalForwarder, environment []string, stdin *os.File) (programExit, error) {
	runtime.LockOSThread() // the program inherits this thread's mask, and dies with it
	defer runtime.UnlockOSThread()
	stdin = cmp.Or(stdin, startup.UnlessClosed(os.Stdin))
	stdout := os.Stdout
	if w.OutputToStderr {
		stdout = os.Stderr
	}
	attributes := &os.ProcAttr{
		Env:   environment,
		Files: []*os.File{stdin, startup.UnlessClosed(stdout), startup.UnlessClosed(os.Stderr)},
		Sys:   &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL},
	}
	restoreMask := startup.UseInitialMask()
	var process *os.Process
	err := w.start(func(path string, arguments []string) (err error) {
		process, err = os.StartProcess(path, arguments, attributes)
		return err
	})
	restoreMask()
	if err != nil {
		return programExit{}, err
	}
	go signals.forwardTo(process)
	end := awaitEnd(process.Pid)
	state, err := process.Wait()
	if err != nil {
		return programExit{}, err
	}
	end.WaitStatus = state.Sys().(syscall.WaitStatus)
	return end, nil
}

// start finds the program as a shell does, and has launch start it.
func (w Watch) start(launch func(path string, arguments []string) error) error {
	path, err := Locate(w.Program[0])
	if err == nil {
		err = launch(path, w.Program)
	}
	if errors.Is(err, syscall.ENOEXEC) { // a script with no first line, which a shell would run
		err = launch("/bin/sh", append([]string{"sh", path}, w.Program[1:]...))
	}
	if err != nil {
		return startError(w.Program[0], err)
	}
	return nil
}

// awaitEnd waits until a child has ended, and leaves its status to be collected.
func awaitEnd(pid int) programExit {
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
	}
	return programExit{at: time.Now(), otherUser: isOtherUser(pid), waitSeconds: host.WaitSeconds(strconv.Itoa(pid))}
}

// isOtherUser reports whether a process has another effective user than this one.
func isOtherUser(pid int) bool {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	status, err := process.NewStatus()
	const effective = 1
	return err == nil && status.UIDs[effective] != uint64(os.Geteuid())
}

// Locate finds a program as a shell does.
func Locate(name string) (string, error) {
	path, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrDot) {
		return path, nil
	}
	return path, err
}

func startError(name string, err error) error {
	status := statusCannotRun
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		status = statusNotFound
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return StartError{fmt.Errorf("cannot run %s: %w", cmp.Or(name, "''"), err), status}
}
