package runner

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

type storeFunc = func(storage.Selection, []byte) error

// ticking makes the clock stand still but for what the test adds to it.
func ticking(t *testing.T) *time.Duration {
	now, original := new(time.Duration), clock
	clock = func() time.Duration { return *now }
	t.Cleanup(func() { clock = original })
	return now
}

func writeAlone(t *testing.T, target Target, pattern string) Case {
	c := newCase(t, target, square, pattern)
	c.Reads = nil
	return c
}

func TestADurationStartsThePatternOverAndVerifiesTheLastWrite(t *testing.T) {
	now := ticking(t)
	for lost, fails := range map[int]bool{0: false, 2: false, 7: true, 9: true, 10: true} { // of 10 writes to 4 places
		target := inMemory("a")
		target.hook = func(store storeFunc, turn int, s storage.Selection, p []byte) error {
			*now += time.Second
			if turn == lost {
				return nil
			}
			return store(s, p)
		}
		c := measure(t, Method{Repeats: 1, Verify: true, Duration: 10 * time.Second}, writeAlone(t, target, "16,:")).Cases[0]
		if (c.Status == record.Failed) != fails || c.Verified == fails {
			t.Errorf("with write %d lost: %s %s", lost, c.Status, c.Reason)
		}
		if s := c.Phases[0].Summary(); !fails && (s.Transfers != 10 || s.Bytes != 10*4096 || s.Seconds[0] != 10) {
			t.Errorf("measured %+v", s)
		}
	}
}

func TestAnUpdateMixesDirectionsAndIsVerified(t *testing.T) {
	for _, loses := range []bool{false, true} {
		target := inMemory("a")
		target.hook = func(store storeFunc, turn int, s storage.Selection, p []byte) error {
			if loses && len(p) == 16 && turn == 5 {
				return nil
			}
			return store(s, p)
		}
		c := writeAlone(t, target, "16,:")
		c.Updates = []plan.Sequence{apply(t, square, "1,4 walk=shuffle count=1000 reads=75%", plan.Write)}
		row := measure(t, Method{Repeats: 1, Verify: true, InDetail: true}, c).Cases[0]
		if loses {
			if row.Status != record.Failed {
				t.Error("a lost overwrite passes")
			}
			continue
		}
		update := row.Phases[1]
		var counts []int64
		for _, tally := range update.Tallies {
			counts = append(counts, tally.Transfers)
		}
		if update.Op != record.Update || !row.Verified || !slices.Equal(counts, []int64{1000, 750, 250}) {
			t.Errorf("%s: %s has %+v", row.Reason, update.Op, update.Tallies)
		}
	}
}

func TestTheTimelineIsBoundedAndShowsACliff(t *testing.T) {
	now := ticking(t)
	for slowdown, cliff := range map[time.Duration]bool{1: false, 5: true} {
		target := inMemory("a")
		target.hook = func(store storeFunc, turn int, s storage.Selection, p []byte) error {
			*now += time.Millisecond
			if turn > 4000 {
				*now += (slowdown - 1) * time.Millisecond
			}
			return store(s, p)
		}
		method := Method{Repeats: 1, InDetail: true, Duration: 10 * time.Second}
		rec := measure(t, method, writeAlone(t, target, "1,:"))
		p := rec.Cases[0].Phases[0]
		var bytes int64
		for _, interval := range p.Timeline {
			bytes += interval.Bytes
		}
		if n := len(p.Timeline); n < 16 || n > 256 || bytes != p.Summary().Bytes || p.Timeline[n-1].Seconds != 10 {
			t.Errorf("%d bytes of %d are in %v", bytes, p.Summary().Bytes, p.Timeline)
		}
		new(Runner).ReviewFigures(rec, method)
		warned := strings.Contains(strings.Join(rec.Warnings, ""), "drops sharply")
		found := p.Cliff()
		if warned != cliff || cliff && (found.Seconds < 3.7 || found.Seconds > 4.3 || found.Before < 4*found.After) {
			t.Errorf("slowed %d times, it has the cliff %+v and warns %q", slowdown, found, rec.Warnings)
		}
		c, seen := &rec.Cases[0], &p.Observations[0]
		c.Library, c.Chunk = record.LibHDF5, record.Extents{1, 1}
		for cause, explain := range map[string]func(){
			"a busy host":       func() { seen.OS, seen.Conditions.StolenSeconds = record.Traffic{}, 5 },
			"a thrashing cache": func() { seen.OS.ReadBytes, seen.Conditions = 2*bytes, record.Conditions{} },
		} {
			explain()
			rec.Warnings = nil
			warnOfCliffs(rec)
			if rec.Warnings != nil {
				t.Errorf("with %s it warns %q", cause, rec.Warnings)
			}
		}
	}
}

// A lateQueue carries out its newest transfer first, and notes how full it got.
type lateQueue struct {
	file    *memoryFile
	waiting []queued
}

type queued struct {
	slot  int
	box   storage.Selection
	data  []byte
	write bool
}

func (f *memoryFile) Queue(int) (storage.Queue, error) { return &lateQueue{file: f}, nil }

func (q *lateQueue) Submit(slot int, s storage.Selection, p []byte, write bool) error {
	for _, other := range q.waiting {
		if write && other.write && s.Start[0] < other.box.End(0) && other.box.Start[0] < s.End(0) {
			_ = q.file.log("overlap")
		}
	}
	q.waiting = append(q.waiting, queued{slot, s, p, write})
	return q.file.log("in flight ", len(q.waiting))
}

func (q *lateQueue) Wait() ([]int, error) {
	last := q.waiting[len(q.waiting)-1]
	q.waiting = q.waiting[:len(q.waiting)-1]
	if last.write {
		return []int{last.slot}, q.file.store(last.box, last.data)
	}
	return []int{last.slot}, q.file.ReadSlab(last.box, last.data)
}

func (*lateQueue) Close() (storage.QueueReport, error) {
	return storage.QueueReport{Threads: true}, nil
}

func TestAQueueFillsToItsDepthAndNeverOverlapsWrites(t *testing.T) {
	target := inMemory("a")
	target.traits.Can |= Queue
	c := newCase(t, target, square, "4,:")
	c.Updates = []plan.Sequence{apply(t, square, "6,: walk=random count=300", plan.Write)}
	c.Depth = 5
	plain := newCase(t, inMemory("b"), square, "4,:")
	plain.Depth = 5
	rec := measure(t, Method{Repeats: 1, Verify: true}, c, plain)
	if slices.Contains(target.calls, "overlap") || !slices.Contains(target.calls, "in flight 5") || slices.Contains(target.calls, "in flight 6") {
		t.Errorf("the queue saw %v", slices.Compact(slices.Sorted(slices.Values(target.calls))))
	}
	if row := rec.Cases[0]; !row.Verified || row.Phases[2].Summary().Transfers != 300 || row.Phases[1].Queue != record.Threads {
		t.Errorf("measured %+v", row)
	}
	if row := rec.Cases[1]; row.Status != record.Skipped || !strings.Contains(row.Reason, "--workers 5") {
		t.Errorf("without a queue: %s, %s", row.Status, row.Reason)
	}
}
