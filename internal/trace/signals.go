package trace

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/h5gauge/h5gauge/internal/native/startup"
)

// WitnessArgument starts this program as a Witness.
const WitnessArgument = "witness-signals"

var forwardedSignals = []os.Signal{
	syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
}

// A signalForwarder sees to it that the program gets each signal once. A signal that is sent to the whole process
// group, as Ctrl-C is, reaches the program anyway and must not be forwarded. A second process in the group, the
// witness, reports those signals, so that only the ones sent to this process alone are forwarded.
type signalForwarder struct {
	received  chan os.Signal
	witnessed chan os.Signal
	witness   *exec.Cmd
	stopped   chan struct{}
}

// Witness is the body of the witness process. It prints a zero byte when it is ready, and then the number of each
// signal that it gets, until its input ends.
func Witness() {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, forwardedSignals...)
	go func() {
		for number := byte(0); ; number = byte((<-signals).(syscall.Signal)) {
			_, _ = os.Stdout.Write([]byte{number}) // if nobody listens, the input ends too
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// newSignalForwarder starts to collect signals. It also ignores again the signals that were ignored when this process
// started, so that the program inherits that.
func newSignalForwarder() *signalForwarder {
	r := &signalForwarder{received: make(chan os.Signal, 16), witnessed: make(chan os.Signal, 16), stopped: make(chan struct{})}
	r.startWitness()
	signal.Notify(r.received, forwardedSignals...)
	for _, ignored := range startup.IgnoredSignals() {
		if ignored != syscall.SIGCHLD { // ignoring that would lose the program's exit status
			signal.Ignore(ignored)
		}
	}
	return r
}

// startWitness starts the witness and waits until it is ready. If that fails, every signal is forwarded.
func (r *signalForwarder) startWitness() {
	self, _ := os.Executable()
	witness := &exec.Cmd{Path: self, Args: []string{os.Args[0], WitnessArgument}}
	_, inputErr := witness.StdinPipe()
	numbers, outputErr := witness.StdoutPipe()
	if inputErr != nil || outputErr != nil || witness.Start() != nil {
		return
	}
	r.witness = witness
	number := make([]byte, 1)
	_, err := numbers.Read(number)
	go func() {
		for err == nil {
			if _, err = numbers.Read(number); err == nil {
				r.witnessed <- syscall.Signal(number[0])
			}
		}
	}()
}

// witnessDelay is how long the witness may take to report a signal.
const witnessDelay = 200 * time.Millisecond

// forwardTo sends the program each signal that the witness did not get too, until stop is called.
func (r *signalForwarder) forwardTo(program *os.Process) {
	var received, witnessed []os.Signal
	var due <-chan time.Time
	for {
		select {
		case s := <-r.witnessed:
			witnessed = append(witnessed, s)
		case s := <-r.received:
			received = append(received, s)
		case <-due:
			for _, s := range received {
				if !slices.Contains(witnessed, s) {
					_ = program.Signal(s) // it may have ended
				}
			}
			received, witnessed, due = nil, nil, nil
			continue
		case <-r.stopped:
			return
		}
		if due == nil {
			due = time.After(witnessDelay)
		}
	}
}

func (r *signalForwarder) stop() {
	close(r.stopped)
	signal.Stop(r.received)
	if r.witness != nil {
		_ = r.witness.Process.Kill() // it may have ended
		_ = r.witness.Wait()
	}
}
