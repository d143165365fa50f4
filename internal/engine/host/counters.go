package host

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A Meter reads the kernel's I/O counters, leaving out its own reads.
type Meter struct {
	fd     int
	last   record.Traffic
	buffer [256]byte
}

// OpenMeter starts counting for the whole process, or else for the calling thread, to which
// the caller has locked its goroutine.
func OpenMeter(wholeProcess bool) (*Meter, error) {
	path := "/proc/thread-self/io"
	if wholeProcess {
		path = "/proc/self/io"
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("read the kernel's I/O counters: %w", &os.PathError{Op: "open", Path: path, Err: err})
	}
	m := &Meter{fd: fd}
	m.SinceLast()
	return m, nil
}

// SinceLast returns the I/O since the last call, or since OpenMeter.
func (m *Meter) SinceLast() record.Traffic {
	n, _ := unix.Pread(m.fd, m.buffer[:], 0) // cannot fail on one's own open counters
	now := parseCounters(m.buffer[:max(n, 0)])
	lap := now.Plus(m.last, -1)
	m.last = now.Plus(record.Traffic{ReadBytes: int64(n), ReadCalls: 1}, 1) // this read counts after it is made
	return lap
}

// parseCounters reads the "name: value" lines of /proc/PID/io.
func parseCounters(content []byte) record.Traffic {
	var now record.Traffic
	for line := range bytes.Lines(content) {
		name, text, _ := bytes.Cut(bytes.TrimSpace(line), []byte(": "))
		value, _ := strconv.ParseInt(string(text), 10, 64)
		switch string(name) {
		case "rchar":
			now.ReadBytes = value
		case "syscr":
			now.ReadCalls = value
		case "wchar":
			now.WrittenBytes = value
		case "syscw":
			now.WriteCalls = value
		case "read_bytes":
			now.StorageReadBytes = value
		}
	}
	return now
}

// Close releases the meter.
func (m *Meter) Close() { _ = unix.Close(m.fd) }

// CPUTime returns the processor time that this process has used.
func CPUTime() (user, system time.Duration) {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}

// Uptime reads the monotonic clock that all processes of a host share.
func Uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // fails only for a bad argument
	return time.Duration(now.Nano())
}
