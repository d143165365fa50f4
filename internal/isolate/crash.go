package isolate

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/exit"
)

var (
	// The lines with which Go's runtime begins to die.
	crashLine = regexp.MustCompile(`(?m)^(SIG[A-Z]+: |fatal error: |panic: |runtime(/cgo)?: |unexpected fault ).*`)
	noMemory  = regexp.MustCompile(`out of memory|cannot allocate|failed to reserve|pthread_create failed|` +
		`failed to create new OS thread`)
)

const maxHeldBytes = 1 << 20

// A crashFilter passes on what the runtime and C write to standard error, but holds back a crash's output.
type crashFilter struct {
	state   *sharedState
	to      io.Writer
	held    []byte
	crashed chan struct{} // closed at a crash's first line
	closed  bool
}

func (s *crashFilter) Write(p []byte) (int, error) {
	if len(s.held) < maxHeldBytes {
		s.held = append(s.held, p...)
	}
	switch {
	case s.closed:
	case crashLine.Match(s.held):
		s.closed = true
		close(s.crashed)
	case len(s.state.callers()) == 0: // in a call, it may be what glibc prints before it aborts
		s.release(bytes.LastIndexByte(s.held, '\n') + 1)
	}
	return len(p), nil
}

// release passes on the first n bytes that are held.
func (s *crashFilter) release(n int) {
	if n > 0 {
		_, _ = s.to.Write(s.held[:n]) // nobody may be listening
		s.held = s.held[n:]
	}
}

// explainCrash is given the crash's output, how the child ended, and the input that libhdf5 was at, if any.
func explainCrash(output []byte, ending, input string) error {
	lines := crashLine.FindAll(output, 2)
	switch {
	case noMemory.Match(bytes.Join(lines, nil)):
		return exit.Failed(outOfMemory(input))
	case input != "":
		return fmt.Errorf("%s: it, or a file that it links to, is probably damaged: libhdf5 crashed on it; "+
			"copy or download it again", input)
	case len(lines) > 0:
		ending = string(lines[0])
	}
	return exit.Failed(fmt.Errorf("it crashed (%s), which is a fault of its own or of a library; please report it%s",
		ending, keep(output)))
}

func outOfMemory(input string) error {
	text := "out of memory or threads"
	if input != "" {
		text += " while reading " + input
	}
	remedy := "use a smaller --shape or box, or fewer --workers"
	if limits := MemoryLimits(); len(limits) > 0 {
		remedy = "raise " + strings.Join(limits, " and ")
	}
	return fmt.Errorf("%s; %s", text, remedy)
}

// MemoryLimits describes each limit on this process's memory.
func MemoryLimits() (limits []string) {
	add := func(resource int, flag string) {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur != unix.RLIM_INFINITY {
			limits = append(limits, fmt.Sprintf("`ulimit %s`, which is %d", flag, limit.Cur/1024))
		}
	}
	add(unix.RLIMIT_AS, "-v")
	add(unix.RLIMIT_DATA, "-d")
	return limits
}

// keep saves a crash's output, and returns the end of a sentence that says where.
func keep(output []byte) string {
	if len(output) == 0 {
		return ""
	}
	file, err := os.CreateTemp("", "h5gauge-crash-*.txt")
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // a part is better than nothing
	_, _ = file.Write(output)
	return " with " + file.Name()
}
