package runner

import (
	"math"
	"runtime"
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// After 10 ms without a yield, Go's monitor thread preempts a goroutine and then wakes every
// 20 us for a while. With no core to spare, that interrupts writes that hold a file's lock.
const timeSlice = 8 * time.Millisecond

const never = time.Duration(math.MaxInt64)

// A progress is how far a phaseRun has come. Everything that depends on the time is put off until due, so that a
// transfer costs one comparison for all of it.
type progress struct {
	due      time.Duration
	deadline time.Duration
	yieldAt  time.Duration
	over     bool  // the deadline has passed
	done     int64 // operations, over all times through the sequence
	agreeAt  int64 // the transfer after which collective workers next compare their clocks
	line     timeline
}

// startTimers sets the deadline and the first yield, at the start of the phase.
func (p *phaseRun) startTimers() {
	p.deadline = never
	p.yieldAt = never
	if p.duration > 0 {
		p.deadline = p.start + p.duration
	}
	if p.Case.Workers > 1 || runtime.NumCPU() == 1 {
		p.yieldAt = p.start + timeSlice
	}
}

// checkTimers advances the timeline, yields to the scheduler and checks the deadline, after a transfer of the
// given bytes has passed the due time. It returns the time at which the next transfer begins.
func (p *phaseRun) checkTimers(now time.Duration, bytes int64) time.Duration {
	edge := p.start + p.line.advance(now-p.start, p.total().Bytes-bytes)
	if now >= p.yieldAt {
		runtime.Gosched()
		now = clock()
		p.yieldAt = now + timeSlice
	}
	if p.traits.Collective && p.duration > 0 {
		return p.agreeOnDeadline(now) // due stays in the past, so this runs after every transfer
	}
	p.over = now >= p.deadline
	p.due = min(edge, p.yieldAt, p.deadline)
	return now
}

// agreeOnDeadline makes collective workers stop after the same call. To keep messages rare, they compare their
// clocks only when, at their rate so far, a part of the remaining time has passed.
func (p *phaseRun) agreeOnDeadline(now time.Duration) time.Duration {
	if p.done < p.agreeAt {
		return now
	}
	elapsed := time.Duration(p.member.MaxOverRanks(int64(now - p.start)))
	p.over = elapsed >= p.duration
	ahead := min(float64(p.duration-elapsed)/4/float64(elapsed), 1)
	p.agreeAt = p.done + int64(ahead*float64(p.done))
	return clock()
}

// restart reports whether to go through the sequence once more. What was written is synced first,
// or the page cache would absorb the overwrites, and their bytes would count as the storage's.
func (p *phaseRun) restart() (again bool, err error) {
	if p.duration == 0 || p.over || p.own.Len() == 0 {
		return false, nil
	}
	if p.source == nil {
		return true, nil
	}
	p.versions.Version++
	if !p.method.Sync || p.traits.Unbuffered || p.traits.NoFile != "" {
		return true, nil
	}
	p.scopes.Start(record.ScopeSync)
	if err := p.makeDurable(); err != nil {
		return false, err
	}
	p.checkTimers(clock(), 0)
	return !p.over, p.scopes.Stop(record.ScopeSync)
}

// makeDurable syncs a file that stays open.
func (p *phaseRun) makeDurable() error {
	if flusher, ok := p.file.handle.(storage.Flusher); ok {
		if err := flusher.Flush(); err != nil {
			return err
		}
	}
	return p.syncFiles()
}
