package record

import (
	"fmt"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// Conditions are what else happened on a host while something was timed. What Linux does not count there is 0.
type Conditions struct {
	Load               float64 `json:"load" doc:"The host's load average over a minute, which counts the measured processes too"`
	WaitSeconds        float64 `json:"wait_seconds" unit:"s" doc:"Time for which the measured thread was ready to run and had no core"`
	StolenSeconds      float64 `json:"stolen_seconds" unit:"s" doc:"Time that the hypervisor took from a core, on average; counted in steps of 10 ms"`
	ThrottledSeconds   float64 `json:"throttled_seconds" unit:"s" doc:"Time for which the tightest CPU quota held its cgroup back, summed over the cores"`
	DeviceReadBytes    int64   `json:"device_read_bytes" unit:"B" doc:"Bytes that the folder's block device read, for all programs"`
	DeviceWrittenBytes int64   `json:"device_written_bytes" unit:"B" doc:"Bytes that it wrote"`
}

// Conditions disturb a result if they cost it this share of its time. Less time than leastLostSeconds, over all
// repeats, is a few ticks of the scheduler and shows nothing.
const (
	leastLostShare   = 0.1
	leastLostSeconds = 0.05
)

// A Disturbance is the time that a result lost to its conditions. The zero value is none.
type Disturbance struct {
	Share   float64 // of the measured time
	Seconds float64 // in one repeat
	Causes  string  // a clause with their figures
	Limited bool    // a CPU quota is among the causes
}

// Disturbed reports whether the conditions cost enough to matter.
func (d Disturbance) Disturbed() bool { return d.Share > 0 }

// Slowdown returns the largest factor by which the disturbance may have lengthened the time. It counts the lost time
// twice, because a busy host also delays the kernel's own threads and empties the processor's caches.
func (d Disturbance) Slowdown() float64 { return (1 + d.Share) / (1 - d.Share) }

// A loss adds up what conditions cost several repeats. Each cause is a sum of shares of a repeat's time, so that one
// long repeat does not decide.
type loss struct {
	repeats, seconds, load             float64
	waiting, stolen, throttled, device float64
	otherBytes                         int64
}

// add counts one repeat. ownWait is the share of the time for which the measured processes keep each other waiting.
func (l *loss) add(c Conditions, seconds, ownWait float64) {
	share := func(part float64) float64 { return min(part/seconds, 1) }
	l.repeats++
	l.seconds += seconds
	l.load = max(l.load, c.Load)
	l.stolen += share(c.StolenSeconds)
	l.throttled += share(c.ThrottledSeconds)
	l.waiting += max(share(c.WaitSeconds)-share(c.ThrottledSeconds)-ownWait, 0) // a throttled thread waits too
}

func (l *loss) disturbance(env Environment) Disturbance {
	const mostShare = 0.99
	share := min((l.waiting+l.stolen+l.throttled+l.device)/max(l.repeats, 1), mostShare)
	if !(share >= leastLostShare) || share*l.seconds < leastLostSeconds {
		return Disturbance{}
	}
	var causes []string
	format := "%.0f%% of the measured time was lost to %s"
	for _, cause := range []struct {
		sum  float64
		text string
	}{
		{l.waiting, fmt.Sprintf("waiting for a core (load %.1f on %s)", l.load, units.Plural(env.Cores, "core"))},
		{l.throttled, "throttling by a CPU quota" + env.quotaInWords(" of ")},
		{l.stolen, "other virtual machines (stolen time)"},
		{l.device, "sharing the disk with other programs (which moved " + units.Bytes(l.otherBytes) + ")"},
	} {
		if part := cause.sum / l.repeats; part >= leastLostShare/4 {
			causes = append(causes, fmt.Sprintf(format, 100*part, cause.text))
			format = "a further %.0f%% to %s"
		}
	}
	if last := len(causes) - 1; last > 0 {
		causes[last] = "and " + causes[last]
	}
	return Disturbance{share, share * l.seconds / l.repeats, strings.Join(causes, ", "), l.throttled/l.repeats >= leastLostShare/4}
}

// warning says that the disturbance hit what, gives its figures after the words in lead, and says what to do.
func (d Disturbance) warning(what, lead string) string {
	cause, remedy := "other work on this host", "when the host is idle"
	if d.Limited {
		cause, remedy = "a CPU limit or other work on this host", "on an idle host with no CPU limit"
	}
	return fmt.Sprintf("%s disturbed %s. %s, %s. Measure again %s.", cause, what, lead, d.Causes, remedy)
}

// quotaInWords returns the CPU quota after a prefix, or "" if there is none.
func (e Environment) quotaInWords(prefix string) string {
	switch e.CPUQuota {
	case 0:
		return ""
	case 1:
		return prefix + "1 core"
	}
	return fmt.Sprintf("%s%.3g cores", prefix, e.CPUQuota)
}

// Disturbance returns what the conditions cost some of the record's phases, taken together.
func (r *Record) Disturbance(phases ...*Phase) Disturbance {
	var l loss
	for _, p := range phases {
		for _, workers := range p.Repeats() {
			slowest := workers[0]
			for _, o := range workers {
				if o.Seconds > slowest.Seconds {
					slowest = o
				}
			}
			l.add(slowest.Conditions, slowest.Seconds, r.ownWait(p, len(workers)))

			// Other traffic is charged its part of the time in which the worker neither ran nor waited for a core.
			c := slowest.Conditions
			if other := r.otherDeviceBytes(p, workers, c); other > 0 {
				blocked := max(1-(slowest.UserSeconds+slowest.SystemSeconds+c.WaitSeconds)/slowest.Seconds, 0)
				l.device += blocked * float64(other) / float64(c.DeviceReadBytes+c.DeviceWrittenBytes)
				l.otherBytes += other
			}
		}
	}
	return l.disturbance(r.Environment)
}

// OverallDisturbance returns what the conditions cost all of the record's phases, taken together.
func (r *Record) OverallDisturbance() Disturbance {
	var phases []*Phase
	for _, c := range r.Cases {
		for i := range c.Phases {
			phases = append(phases, &c.Phases[i])
		}
	}
	return r.Disturbance(phases...)
}

// ownWait returns the share of the time for which a phase's own workers must wait, since they outnumber the cores.
func (r *Record) ownWait(p *Phase, workers int) float64 {
	if strings.Contains(p.Queue, Threads) { // the measuring thread competes with those that make its transfers
		return 1
	}
	local := 0
	for _, name := range r.Hosts[:min(workers, len(r.Hosts))] {
		if name == r.Hosts[0] {
			local++
		}
	}
	return max(1-float64(r.Environment.Cores)/float64(max(local, 1)), 0)
}

// otherDeviceBytes returns the bytes that the device moved in a repeat beyond those that the workers can account for.
// A file system may write their data twice, and writes to its journal for each sync and each operation on metadata.
func (r *Record) otherDeviceBytes(p *Phase, workers []Observation, c Conditions) int64 {
	const journalBytes = 64 * units.KiB
	var read, written int64 = units.MiB, units.MiB
	for _, o := range workers {
		read += o.OS.StorageReadBytes
		if p.Op != Read {
			written += 2 * max(o.Bytes, o.OS.WrittenBytes)
		}
		if p.CountsOperations() || p.Op != Read && (r.Method.SyncEach || o.OS.WriteCalls == 0) { // or a mapping's whole pages
			written += o.Transfers * journalBytes
		}
	}
	return max(c.DeviceReadBytes-read, 0) + max(c.DeviceWrittenBytes-written, 0)
}

// WarnOfConditions names the conditions that disturbed the record's phases, or its traced program.
func (r *Record) WarnOfConditions() {
	if t := r.Trace(); t != nil {
		var l loss
		var ownWait float64
		if t.Parallel && r.Environment.Load < float64(r.Environment.Cores) { // its own threads may be the cause
			ownWait = 1
		}
		l.add(t.Conditions, t.Seconds, ownWait)
		if d := l.disturbance(r.Environment); d.Disturbed() {
			r.Warn(d.warning("the program's timing", "While it ran"))
		}
	}
	if r.Beff() != nil { // its figure is a mean over hundreds of phases, which a few of them do not move
		if d := r.OverallDisturbance(); d.Disturbed() {
			r.Warn(d.warning("the measurements", "On average"))
		}
		return
	}
	var worst Disturbance
	var measured, disturbed int
	for i := range r.Cases {
		for index := 0; r.Cases[i].Phase(index) != nil; index++ {
			p := r.Cases[i].Phase(index)
			measured++
			d := r.Disturbance(p)
			if d.Disturbed() {
				disturbed++
			}
			if d.Share > worst.Share {
				worst = d
			}
		}
	}
	switch disturbed {
	case 0:
	case measured:
		r.Warn(worst.warning("the measurements", "At worst"))
	default:
		r.Warn(worst.warning("some of the measurements", "At worst"))
	}
}
