package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

const (
	sampleInterval = 200 * time.Millisecond
	// After a signal, how long the library may stay in one step, and how long a child that has nothing
	// to clean up may go on.
	graceInCall = time.Second
	graceIdle   = 5 * time.Second
	// How long workers may outlive the child.
	graceForWorkers = 5 * time.Second
)

// ErrUnavailable means that Run could not start a child.
var ErrUnavailable = errors.New("cannot start a guarded process")

// A supervisor watches one child.
type supervisor struct {
	board    *board
	child    *exec.Cmd
	stderr   *crashFilter
	patience time.Duration
	stalls   map[*process]*stall

	signal      Interruption // 0 until there is one
	sinceSignal time.Duration
	killedFor   error
	crashedOn   string
}

// Run runs this program with args, of which the first is its name, and returns its exit status. The child
// must call Join. It has this process's standard input and error, gets its signals, and dies with it.
//
// If the child does not end by itself, its Temporary paths are removed, and the error is an Interruption,
// a Crash, or else names the input that is to blame. The library may compute on an input's metadata
// for patience without reading; 0 is for ever.
func Run(args []string, stdout io.Writer, patience time.Duration) (status int, err error) {
	runtime.LockOSThread() // the child dies with the thread that started it
	defer runtime.UnlockOSThread()
	first, second := Signals()
	fatal := make(chan os.Signal, 1)
	signal.Notify(fatal, crashSignals...)
	defer signal.Stop(fatal)
	s := &supervisor{patience: patience, stalls: map[*process]*stall{}}
	if err := s.start(args, stdout); err != nil {
		return 0, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	ended := make(chan struct{})
	go func() {
		_ = s.child.Wait() // its state tells how it ended
		close(ended)
	}()
	samples := time.NewTicker(sampleInterval)
	defer samples.Stop()
	crashed := s.stderr.crashed
	for {
		select {
		case <-ended:
			defer s.board.detach()
			return s.conclude()
		case s.signal = <-first:
			_ = s.child.Process.Signal(syscall.Signal(s.signal)) // it may have ended
		case interruption := <-second:
			_ = s.child.Process.Kill()
			return 0, s.board.abort(interruption)
		case received := <-fatal:
			s.signal = Interruption(received.(syscall.Signal))
			s.kill(s.signal)
		case <-crashed:
			crashed = nil
			s.noteCrash()
		case <-samples.C:
			s.sample()
		}
	}
}

func (s *supervisor) start(args []string, stdout io.Writer) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	shared, id, err := newBoard()
	if err != nil {
		return err
	}
	// The child inherits this under its own number, since 3 may be a launcher's.
	stderr, err := syscall.Dup(int(os.Stderr.Fd()))
	if err != nil {
		return err
	}
	defer syscall.Close(stderr) //nolint:errcheck // the child has its own copy
	s.board = shared
	s.stderr = &crashFilter{board: shared, to: os.Stderr, crashed: make(chan struct{})}
	variables := []string{fmt.Sprintf("%s=%d %d", variable, id, stderr), outerVariable + "=" + os.Getenv(variable)}
	s.child = &exec.Cmd{
		Path:        program,
		Args:        args,
		Env:         append(os.Environ(), variables...),
		Stdin:       os.Stdin,
		Stdout:      stdout,
		Stderr:      s.stderr,
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL},
		WaitDelay:   graceForWorkers,
	}
	return s.child.Start()
}

// noteCrash ends a child whose worker has crashed on an input, before it tells of that in its own way.
func (s *supervisor) noteCrash() {
	for _, p := range s.board.callers() {
		s.crashedOn = p.file.String()
		if int(p.pid.Load()) != s.child.Process.Pid {
			_ = s.child.Process.Kill() // it may have ended
		}
	}
}

func (s *supervisor) sample() {
	if s.signal != 0 {
		s.sinceSignal += sampleInterval
	}
	if s.sinceSignal > graceIdle && len(s.board.temporaryPaths()) == 0 {
		s.kill(s.signal)
	}
	for _, p := range s.board.callers() {
		if s.stalls[p] == nil {
			s.stalls[p] = new(stall)
		}
		watched := s.stalls[p]
		watched.follow(sampleOf(p), sampleInterval)
		if min(s.sinceSignal, watched.age) >= graceInCall {
			s.kill(s.signal)
		}
		if verdict := watched.verdict(s.patience); verdict != "" {
			s.kill(fmt.Errorf("%s: %s", &p.file, verdict))
		}
	}
}

func (s *supervisor) kill(cause error) {
	if s.killedFor == nil {
		s.killedFor = cause
		_ = s.child.Process.Kill() // it may have ended
	}
}

// conclude follows the child's end.
func (s *supervisor) conclude() (status int, err error) {
	s.board.removeTemporaries()
	state := s.child.ProcessState
	if state.Success() || state.Exited() && !s.stderr.closed {
		s.stderr.release(len(s.stderr.held))
		return state.ExitCode(), nil
	}
	fatal := state.Sys().(syscall.WaitStatus).Signal()
	switch {
	case s.signal != 0:
		return 0, s.signal
	case s.killedFor != nil:
		return 0, s.killedFor
	case bytes.HasPrefix(crashLine.Find(s.stderr.held), []byte("SIGQUIT")): // before it was ready for one
		return 0, Interruption(syscall.SIGQUIT)
	case s.stderr.closed:
	case fatal == syscall.SIGKILL:
		return 0, fmt.Errorf("%w, as happens when memory runs out", Interruption(fatal))
	case fatal == syscall.SIGINT, fatal == syscall.SIGTERM, fatal == syscall.SIGHUP: // before it was ready for one
		return 0, Interruption(fatal)
	}
	s.noteCrash()
	return 0, explainCrash(s.stderr.held, state.String(), s.crashedOn)
}
