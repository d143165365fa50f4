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

// A course is how far a pass has come. Whatever depends on the time waits for one moment, due,
// so that a transfer costs one comparison for all of it.
type course struct {
	due      time.Duration
	deadline time.Duration
	yieldAt  time.Duration
	over     bool  // the deadline has passed
	done     int64 // operations, over all times through the sequence
	agreeAt  int64 // the transfer after which collective workers next compare their clocks
	line     timeline
}

// setOut begins the course, when the phase begins.
func (p *pass) setOut() {
	p.deadline = never
	p.yieldAt = never
	if p.duration > 0 {
		p.deadline = p.start + p.duration
	}
	if p.Case.Workers > 1 || runtime.NumCPU() == 1 {
		p.yieldAt = p.start + timeSlice
	}
}

// attend does what is due after a transfer of so many bytes. It returns the time at which the next one begins.
func (p *pass) attend(now time.Duration, bytes int64) time.Duration {
	edge := p.start + p.line.reach(now-p.start, p.total().Bytes-bytes)
	if now >= p.yieldAt {
		runtime.Gosched()
		now = clock()
		p.yieldAt = now + timeSlice
	}
	if p.traits.Collective && p.duration > 0 {
		return p.agree(now) // and due stays in the past
	}
	p.over = now >= p.deadline
	p.due = min(edge, p.yieldAt, p.deadline)
	return now
}

// agree lets workers that make every call together stop after the same one. They compare their clocks
// when, at their pace so far, a part of the remaining time has passed.
func (p *pass) agree(now time.Duration) time.Duration {
	if p.done < p.agreeAt {
		return now
	}
	elapsed := time.Duration(p.member.Largest(int64(now - p.start)))
	p.over = elapsed >= p.duration
	ahead := min(float64(p.duration-elapsed)/4/float64(elapsed), 1)
	p.agreeAt = p.done + int64(ahead*float64(p.done))
	return clock()
}

// startOver reports whether to go through the sequence once more. What was written is synced first,
// or the page cache would absorb the overwrites, and their bytes would count as the storage's.
func (p *pass) startOver() (again bool, err error) {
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
	p.attend(clock(), 0)
	return !p.over, p.scopes.Stop(record.ScopeSync)
}

// makeDurable syncs a file that stays open.
func (p *pass) makeDurable() error {
	if flusher, ok := p.file.handle.(storage.Flusher); ok {
		if err := flusher.Flush(); err != nil {
			return err
		}
	}
	return p.syncFiles()
}
