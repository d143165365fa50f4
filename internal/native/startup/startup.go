// Package startup runs before Go's runtime does, in any program that imports it. It refuses a limit on memory under
// which the runtime would crash, and notes the signals and streams that the runtime is about to change.
package startup

// #include <signal.h>
// extern unsigned long long h5g_ignored_signals;
// extern sigset_t h5g_initial_mask;
// extern unsigned h5g_closed_streams;
import "C"

import (
	"os"
	"syscall"
)

// IgnoredSignals returns the signals that were ignored when the process started.
func IgnoredSignals() (signals []syscall.Signal) {
	for bit := range 64 {
		if C.h5g_ignored_signals>>bit&1 != 0 {
			signals = append(signals, syscall.Signal(bit+1))
		}
	}
	return signals
}

// UseInitialMask blocks exactly the signals that were blocked when the process started, for a child to inherit.
// The caller must be locked to its thread until it has called restore.
func UseInitialMask() (restore func()) {
	before := new(C.sigset_t)
	C.pthread_sigmask(C.SIG_SETMASK, &C.h5g_initial_mask, before)
	return func() { C.pthread_sigmask(C.SIG_SETMASK, before, nil) }
}

// UnlessClosed returns nil for a standard stream that was closed when the process started. The runtime has since
// opened /dev/null in its place.
func UnlessClosed(stream *os.File) *os.File {
	for descriptor, standard := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if stream == standard && C.h5g_closed_streams>>descriptor&1 != 0 {
			return nil
		}
	}
	return stream
}
