package isolate

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/prometheus/procfs"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// patienceVariable is where a user sets how long the library may compute on an input's metadata without reading.
const patienceVariable = "H5GAUGE_PATIENCE"

const defaultPatience = 10 * time.Second

func readPatience() (time.Duration, error) {
	text := os.Getenv(patienceVariable)
	if text == "" {
		return defaultPatience, nil
	}
	patience, err := units.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%s=%s: %w", patienceVariable, text, err)
	}
	return patience, nil
}

// In units of the patience, how long a call may sleep, and how long a transfer may compute.
const (
	sleepFactor    = 3
	transferFactor = 12
)

// decodingPerByte is the time that a call earns by reading: about a second for each MiB.
const decodingPerByte = time.Microsecond

// A sample is what a process in a call is doing at one moment.
type sample struct {
	steps     uint64
	bulk      bool
	readBytes uint64
	cpu       time.Duration
	asleep    bool // not running, stopped, nor waiting for a disk
	onPipe    bool
}

// sampleOf takes a process of which /proc says nothing for asleep.
func sampleOf(p *process) sample {
	now := sample{steps: p.steps.Load(), bulk: p.bulk.Load(), asleep: true}
	proc, err := procfs.NewProc(int(p.pid.Load()))
	if err != nil {
		return now
	}
	if io, err := proc.IO(); err == nil {
		now.readBytes = io.RChar
	}
	if stat, err := proc.Stat(); err == nil {
		now.cpu = time.Duration(stat.CPUTime() * float64(time.Second))
	}
	threads, _ := procfs.AllThreads(proc.PID)
	for _, thread := range threads {
		if stat, err := thread.Stat(); err == nil && stat.State != "S" {
			now.asleep = false
		}
		waitsIn, _ := thread.Wchan()
		now.onPipe = now.onPipe || slices.Contains([]string{"wait_for_partner", "fifo_open"}, waitsIn)
	}
	return now
}

// A stall is a stretch in which the library neither returns nor reads. It counts processor time and
// sleep, and not the clock, so that neither a busy machine nor a slow disk makes one.
type stall struct {
	last            sample
	age             time.Duration // of the step
	computed, slept time.Duration
	earned          time.Duration // by what the step has read, and may still be decoding
}

// follow takes in the next sample, one interval after the last.
func (s *stall) follow(now sample, interval time.Duration) {
	before := s.last
	if now.steps != before.steps {
		*s = stall{}
	} else {
		s.age += interval
	}
	s.last = now
	switch {
	case before.steps == 0: // the first sample
	case now.readBytes > before.readBytes:
		s.computed = 0
		s.slept = 0
		s.earned += time.Duration(now.readBytes-before.readBytes) * decodingPerByte
	case now.steps == before.steps:
		s.computed += now.cpu - before.cpu
		if now.asleep {
			s.slept += interval
		}
	}
}

// verdict says why the call is given up, or returns "". A patience of 0 has no end.
func (s *stall) verdict(patience time.Duration) string {
	const remedy = "; if the file is sound, set " + patienceVariable + "=0 to wait for ever"
	mayCompute := patience
	if s.last.bulk {
		mayCompute *= transferFactor
	}
	switch {
	case s.last.onPipe && s.slept > 0:
		return "it links to a named pipe, on which libhdf5 would wait for ever; " +
			"mend the link, or name another dataset"
	case patience == 0:
		return ""
	case s.computed > mayCompute+s.earned:
		return fmt.Sprintf("it is probably damaged: libhdf5 computed on it for %v and got nowhere", mayCompute) +
			remedy
	case s.slept > sleepFactor*patience:
		return fmt.Sprintf("it, or a file that it links to, did not answer for %v", sleepFactor*patience) + remedy
	}
	return ""
}
