package isolate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/exit"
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

var errUnavailable = errors.New("cannot start a supervised process")

// children has the supervisor of each child that is running.
var (
	children      = map[*supervisor]bool{}
	childrenMutex sync.Mutex
)

// A supervisor watches one child.
type supervisor struct {
	state    *sharedState
	child    *exec.Cmd
	stderr   *crashFilter
	patience time.Duration
	stalls   map[*process]*stall

	signal      Interruption // 0 until there is one
	sinceSignal time.Duration
	killedFor   error
	crashedOn   string
}

// supervise starts a child, gives started the connection to it, and waits for the child's end.
func supervise(ctx context.Context, started func(*os.File)) error {
	runtime.LockOSThread() // the child dies with the thread that started it
	defer runtime.UnlockOSThread()
	patience, err := readPatience()
	if err != nil {
		return err
	}
	fatal := make(chan os.Signal, 1)
	signal.Notify(fatal, crashSignals...)
	defer signal.Stop(fatal)
	s := &supervisor{patience: patience, stalls: map[*process]*stall{}}
	connection, err := s.start()
	if err != nil {
		return fmt.Errorf("%w: %w", errUnavailable, err)
	}
	started(connection)
	s.watch(ctx, fatal)

	childrenMutex.Lock()
	defer childrenMutex.Unlock()
	delete(children, s)
	defer s.state.detach()
	return s.conclude()
}

// start returns the connection to a new child.
func (s *supervisor) start() (*os.File, error) {
	childrenMutex.Lock() // no other child may inherit this one's descriptors
	defer childrenMutex.Unlock()
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	shared, id, err := newSharedState()
	if err != nil {
		return nil, err
	}
	defer func() {
		if !children[s] {
			shared.detach()
		}
	}()
	// The child inherits two descriptors under their own numbers, since 3 may be a launcher's.
	stderr, err := syscall.Dup(int(os.Stderr.Fd()))
	if err != nil {
		return nil, err
	}
	defer syscall.Close(stderr) //nolint:errcheck // the child has its own copy
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	defer syscall.Close(ends[1]) //nolint:errcheck // the child has its own copy
	syscall.CloseOnExec(ends[0])
	connection := os.NewFile(uintptr(ends[0]), "the supervised process")
	s.state = shared
	s.stderr = &crashFilter{state: shared, to: os.Stderr, crashed: make(chan struct{})}
	s.child = &exec.Cmd{
		Path:        program,
		Args:        os.Args, // only for ps to show
		Env:         append(os.Environ(), fmt.Sprintf("%s=%d %d %d", variable, id, stderr, ends[1])),
		Stdin:       os.Stdin,
		Stdout:      os.Stdout,
		Stderr:      s.stderr,
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL},
		WaitDelay:   graceForWorkers,
	}
	if err := s.child.Start(); err != nil {
		return nil, errors.Join(err, connection.Close())
	}
	children[s] = true
	return connection, nil
}

// watch returns when the child has ended.
func (s *supervisor) watch(ctx context.Context, fatal <-chan os.Signal) {
	ended := make(chan struct{})
	go func() {
		_ = s.child.Wait() // its state tells how it ended
		close(ended)
	}()
	samples := time.NewTicker(sampleInterval)
	defer samples.Stop()
	interrupted := ctx.Done()
	crashed := s.stderr.crashed
	for {
		select {
		case <-ended:
			return
		case <-interrupted:
			interrupted = nil
			s.signal = InterruptionOf(ctx)
			_ = s.child.Process.Signal(syscall.Signal(s.signal)) // it may have ended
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

// noteCrash ends a child whose worker has crashed on an input, before it tells of that in its own way.
func (s *supervisor) noteCrash() {
	for _, p := range s.state.callers() {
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
	if s.sinceSignal > graceIdle && len(s.state.temporaryPaths()) == 0 {
		s.kill(s.signal)
	}
	for _, p := range s.state.callers() {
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

// conclude cleans up after the child, and says how it ended unless it ended well.
func (s *supervisor) conclude() error {
	removeAll(s.state.temporaryPaths())
	state := s.child.ProcessState
	if state.Success() || state.Exited() && !s.stderr.closed {
		s.stderr.release(len(s.stderr.held))
		if state.Success() {
			return nil
		}
		return exit.Quiet(state.ExitCode())
	}
	fatal := state.Sys().(syscall.WaitStatus).Signal()
	switch {
	case s.signal != 0:
		return s.signal
	case s.killedFor != nil:
		return s.killedFor
	case bytes.HasPrefix(crashLine.Find(s.stderr.held), []byte("SIGQUIT")): // before it was ready for one
		return Interruption(syscall.SIGQUIT)
	case s.stderr.closed:
	case fatal == syscall.SIGKILL:
		return fmt.Errorf("%w, as happens when memory runs out", Interruption(fatal))
	case fatal == syscall.SIGINT, fatal == syscall.SIGTERM, fatal == syscall.SIGHUP: // before it was ready for one
		return Interruption(fatal)
	}
	s.noteCrash()
	return explainCrash(s.stderr.held, state.String(), s.crashedOn)
}
