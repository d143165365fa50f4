package runner

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/latency"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// A Stopwatch times one phase on one worker. The zero value is ready, and serves one phase.
type Stopwatch struct {
	DeviceOf string // a folder on the device whose traffic is recorded, if any

	start   time.Duration // by clock
	began   time.Duration // by the host's clock, which its other processes share
	meter   *host.Meter
	stopped atomic.Bool // the work was cancelled
	times   [plan.Write + 1]latency.Histogram
	moved   [plan.Write + 1]tally
	seen    record.Observation
}

// A Timing is what one worker observed in one phase. Its arrays are indexed by the direction of a transfer.
type Timing struct {
	Observation record.Observation
	Latency     [plan.Write + 1][]latency.Bucket
	Moved       [plan.Write + 1]tally
	Began       time.Duration // by the host's clock

	// Only the replay of a sequence sets these.
	Timeline *timeline
	Queues   queueKinds
	Done     int64 // operations
	Mixed    bool  // the sequence both reads and writes
	CutShort bool  // Done is less than the sequence's length
}

// A tally counts transfers.
type tally struct{ Calls, Bytes int64 }

func (t tally) plus(other tally) tally { return tally{t.Calls + other.Calls, t.Bytes + other.Bytes} }

// Time waits for the other workers, and then calls work and measures its wall time, processor time and system
// calls, and the host's conditions. The kernel's counts are the calling thread's, or the whole process's if threaded is set.
func (w *Stopwatch) Time(ctx context.Context, m *group.Member, threaded bool, work func() error) (err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	w.meter, err = host.OpenMeter(threaded)
	if err != nil {
		return err
	}
	defer w.meter.Close()
	unwatch := context.AfterFunc(ctx, func() { w.stopped.Store(true) })
	defer unwatch()

	conditions := host.WatchConditions(w.DeviceOf) // before the barrier, or it would start the workers unevenly
	m.Barrier()
	w.meter.SinceLast() // those reads and the barrier's messages are not the phase's
	user, system := host.CPUTime()
	w.began = host.Uptime()
	w.start = clock()
	err = work()
	elapsed := clock() - w.start
	userEnd, systemEnd := host.CPUTime()

	w.seen.Seconds = elapsed.Seconds()
	w.seen.OS = w.seen.OS.Plus(w.meter.SinceLast(), 1)
	w.seen.Conditions = conditions()
	w.seen.UserSeconds = (userEnd - user).Seconds()
	w.seen.SystemSeconds = (systemEnd - system).Seconds()
	return err
}

// Each calls do for every item in [first, end), and times each call as one operation that moves itemBytes.
// It is for work that is no plan.Sequence, and must be called inside Time.
func (w *Stopwatch) Each(first, end, itemBytes int64, do func(item int64) error) error {
	last := clock()
	for item := first; item < end; item++ {
		if w.stopped.Load() {
			return context.Canceled
		}
		if err := do(item); err != nil {
			return err
		}
		now := clock()
		w.note(plan.Read, itemBytes, now-last) // such work is not reported by direction
		last = now
	}
	return nil
}

// Scope calls do, and records its time as a scope. It must be called inside Time, and once for each path.
func (w *Stopwatch) Scope(path string, do func() error) error {
	began := clock()
	err := do()
	w.seen.Scopes = append(w.seen.Scopes, record.Scope{Path: path, Visits: 1, Seconds: (clock() - began).Seconds()})
	return err
}

// Count adds operations that are not timed one by one.
func (w *Stopwatch) Count(operations int64) { w.moved[plan.Read].Calls += operations }

// note records one transfer.
func (w *Stopwatch) note(kind plan.Kind, bytes int64, took time.Duration) {
	w.times[kind].Add(took)
	w.moved[kind].Calls++
	w.moved[kind].Bytes += bytes
}

// total returns the transfers so far, in both directions.
func (w *Stopwatch) total() tally { return w.moved[plan.Read].plus(w.moved[plan.Write]) }

// Timing returns what was observed, once Time has returned.
func (w *Stopwatch) Timing() Timing {
	t := Timing{Observation: w.seen, Moved: w.moved, Began: w.began}
	o := &t.Observation
	o.Transfers = w.total().Calls
	o.Bytes = w.total().Bytes
	for kind := range w.times {
		times := &w.times[kind]
		t.Latency[kind] = times.Buckets()
		if times.Max > 0 && (o.LatencyMin == 0 || times.Min.Seconds() < o.LatencyMin) {
			o.LatencyMin = times.Min.Seconds()
		}
		o.LatencyMax = max(o.LatencyMax, times.Max.Seconds())
	}
	return t
}

// Measure has the first workers of the group run a task that replies with a Timing, and joins their
// replies into one repeat of a phase. With inDetail, the phase also gets its tallies and timeline.
func (r *Runner) Measure(ctx context.Context, workers int, t group.Task, inDetail bool) (record.Phase, []Timing, error) {
	ordered := time.Now()
	timings, err := group.Do[Timing](ctx, r.group, workers, t)
	if err != nil {
		return record.Phase{}, nil, err
	}
	phase := record.Phase{LeaderSeconds: time.Since(ordered).Seconds()}
	var times [plan.Write + 1][]latency.Bucket
	var moved [plan.Write + 1]tally
	var queues queueKinds
	var seconds float64
	for rank, delay := range r.delays(timings) {
		t := timings[rank]
		o := t.Observation
		o.Worker = rank
		o.Seconds += delay.Seconds()
		phase.Observations = append(phase.Observations, o)
		seconds = max(seconds, o.Seconds)
		queues |= t.Queues
		for kind := range times {
			times[kind] = latency.Merge(times[kind], t.Latency[kind])
			moved[kind] = moved[kind].plus(t.Moved[kind])
		}
	}
	phase.Queue = queues.String()
	phase.Latency = latency.Merge(times[plan.Read], times[plan.Write])
	if !inDetail {
		return phase, timings, nil
	}
	if timings[0].Timeline != nil {
		phase.Timeline = joinTimelines(timings, seconds)
	}
	read, written := moved[plan.Read], moved[plan.Write]
	both := read.plus(written)
	phase.Tallies = []record.Tally{record.NewTally("", both.Calls, both.Bytes, phase.Latency)}
	if timings[0].Mixed {
		phase.Tallies = append(phase.Tallies,
			record.NewTally(record.Read, read.Calls, read.Bytes, times[plan.Read]),
			record.NewTally(record.Write, written.Calls, written.Bytes, times[plan.Write]))
	}
	return phase, timings, nil
}

// delays returns how long after the first on its host each worker began. That is added to its time,
// because a worker that begins late must not seem fast.
func (r *Runner) delays(timings []Timing) []time.Duration {
	clockOf := func(rank int) string { return r.machines[rank].Name + r.machines[rank].BootID }
	earliest := map[string]time.Duration{}
	for rank, t := range timings {
		if first, ok := earliest[clockOf(rank)]; !ok || t.Began < first {
			earliest[clockOf(rank)] = t.Began
		}
	}
	delays := make([]time.Duration, len(timings))
	for rank, t := range timings {
		delays[rank] = t.Began - earliest[clockOf(rank)]
	}
	return delays
}

var epoch = time.Now()

// clock is the monotonic clock. Tests replace it.
var clock = func() time.Duration { return time.Since(epoch) }
