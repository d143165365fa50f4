package runner

import (
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/plan"
)

// slowFlusher is an open file whose flushes each take one second of the given clock.
type slowFlusher struct {
	counter
	now *time.Duration
}

func (f *slowFlusher) Flush() error {
	*f.now += time.Second
	return nil
}

func TestAFlushIsChargedToTheWriteBeforeIt(t *testing.T) {
	var now time.Duration
	defer func(original func() time.Duration) { clock = original }(clock)
	clock = func() time.Duration { return now }
	for pattern, writes := range map[string]int64{"1,1 count=3 flush": 3, "1,1 count=100 reads=70% flush": 30} {
		described := apply(t, square, pattern, plan.Write)
		traced, err := plan.NewList(square, "traced", plan.Collect(described))
		must(t, err)
		for _, s := range []plan.Sequence{described, traced} {
			w := workerOf(&newTeam(1)[0])
			must(t, w.assign(Case{Target: inMemory("memory"), Dataset: square, Write: s, Workers: 1}, Method{}, "file"))
			file := &slowFlusher{now: &now}
			p := &phaseRun{assignment: w.assignment, phaseWork: w.work[0], buffer: w.buffer, file: openFile{file, file, file}}
			now = 0
			p.startTimers()
			must(t, p.replay())
			written, read := &p.times[plan.Write], &p.times[plan.Read]
			if written.Min != time.Second || written.Max != time.Second || read.Max != 0 {
				t.Errorf("'%s' as %s: writes take %v to %v, and reads up to %v", pattern, s, written.Min, written.Max, read.Max)
			}
			if now != time.Duration(writes)*time.Second || s.Totals().Flushes != writes || p.done != s.Len() {
				t.Errorf("'%s' as %s: flushes took %v, in %d operations; totals %+v", pattern, s, now, p.done, s.Totals())
			}
		}
	}
}
