package trace

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestOverlappingCallsCountOnce(t *testing.T) {
	type calls [][2]float64
	for _, c := range []struct {
		name      string
		processes []calls
		seconds   float64
		parallel  bool
	}{
		{"one process", []calls{{{1, 3}, {5, 6}}}, 3, false},
		{"one after another", []calls{{{5, 6}}, {{1, 3}}}, 3, false},
		{"two threads", []calls{{{1, 4}, {2, 5}}}, 4, true},
		{"two processes at once", []calls{{{1, 4}}, {{2, 5}}}, 4, true},
		{"one inside the other", []calls{{{1, 9}}, {{2, 3}}}, 8, true},
		{"taking turns", []calls{{{1, 2}, {5, 6}}, {{3, 4}}}, 3, true},
	} {
		var logs []*testLog
		for i, process := range c.processes {
			l := newTestLog(int64(i + 1))
			d := l.dataset("/d", 800)
			for _, call := range process {
				l.read(d, 0, 1, call[0], call[1])
			}
			logs = append(logs, l)
		}
		trace := summarised(t, logs...)
		var timeline float64
		for _, share := range trace.Timeline {
			timeline += share * trace.Seconds / float64(len(trace.Timeline))
		}
		if math.Abs(trace.HDF5Seconds-c.seconds) > 0.01 || math.Abs(timeline-c.seconds) > 0.05 || trace.Parallel != c.parallel {
			t.Errorf("%s: %v s in HDF5, %v s in the timeline, parallel %v", c.name, trace.HDF5Seconds, timeline, trace.Parallel)
		}
	}
}

func TestDatasetsAreSummedOverProcessesAndTheCostliestIsFirst(t *testing.T) {
	first, second := newTestLog(1), newTestLog(2)
	first.read(first.dataset("/cheap", 100), 0, 1, 1, 2)
	first.read(first.dataset("/shared", 200), 0, 2, 2, 4)
	first.read(first.dataset("/middle", 300), 0, 3, 4, 7)
	first.dataset("/only opened", 400)
	second.read(second.dataset("", 200), 5, 4, 8, 10) // it was reached by a reference
	trace := summarised(t, second, first)
	var got []string
	for _, d := range trace.Datasets {
		got = append(got, fmt.Sprintf("%s %d %d %v %d", d.Name, d.Reads, d.BytesRead, d.Seconds, len(d.Sequences)))
	}
	expect(t, "/shared 2 240 4 2; /middle 1 120 3 1; /cheap 1 40 1 1", strings.Join(got, "; "))
	expect(t, "1 2 1", trace.Processes[0].PID, trace.Processes[1].PID, len(trace.Files))
}

func TestAFilesFlushesAreSharedByTheBytesWritten(t *testing.T) {
	l := newTestLog(1)
	l.file.Flushes = tally{Calls: 1, Time: 8 * time.Second}
	l.dataset("/large", 100).Writes = tally{Calls: 1, Bytes: 300}
	l.dataset("/small", 200).Writes = tally{Calls: 1, Bytes: 100}
	l.dataset("/read", 300).Reads = tally{Calls: 1, Bytes: 500}
	d := summarised(t, l).Datasets
	expect(t, "6 2 0 6", d[0].FlushSeconds, d[1].FlushSeconds, d[2].FlushSeconds, d[0].Seconds)
}

func TestADatasetIsColdIfHalfOfItsReadsCameFromStorage(t *testing.T) {
	for _, c := range []struct {
		readBytes, storageBytes int64
		want                    string
	}{
		{4000, 0, record.Warm}, {4000, 1999, record.Warm}, {4000, 2000, record.Cold}, {0, 4096, record.Warm},
		{10 * testFileBytes, testFileBytes / 2, record.Cold}, // no more than the file can be needed
	} {
		l := newTestLog(1)
		d := l.dataset("/d", 100)
		d.Reads = tally{Calls: 1, Bytes: c.readBytes}
		d.StorageBytes = c.storageBytes
		if got := summarised(t, l).Datasets[0].PageCache; got != c.want {
			t.Errorf("%+v is %s", c, got)
		}
	}
}

func TestACallThatNeverReturnedCountsOnlyAfterASignal(t *testing.T) {
	for signal, want := range map[string]string{"": "2 2", "killed": "7 7"} {
		l := twoReads()
		l.PendingSince = 15 * time.Second
		l.PendingStream = l.streams[0].Head.Number
		trace, warnings := summariseIn(t, t.TempDir(), record.Trace{Seconds: 20, Signal: signal}, l.files())
		expect(t, want, trace.HDF5Seconds, trace.Datasets[0].Seconds)
		if len(warnings) != 1 || !strings.Contains(warnings[0], "in the middle of a call on /d") {
			t.Errorf("it warns %q", warnings)
		}
	}
}

func TestReadsGiveTheirPatternAndTheirRepeatedBytes(t *testing.T) {
	for _, c := range []struct {
		reads    [][2]int64 // the first row, and the number of rows
		pattern  string
		repeated int64
	}{
		{[][2]int64{{0, 40}, {40, 40}, {80, 20}}, "40,:", 0},
		{[][2]int64{{10, 1}, {15, 1}, {20, 1}}, "1,: step=5,10 at=10,0", 0},
		{[][2]int64{{0, 1}, {90, 1}, {0, 1}, {40, 1}}, "1,: walk=random", 40}, // the same box again
		{[][2]int64{{0, 4}, {1, 4}, {2, 4}}, "4,: step=1,10", 240},            // more than the box around them
	} {
		l := newTestLog(1)
		s := l.dataset("/d", 100)
		for i, read := range c.reads {
			l.read(s, read[0], read[1], float64(i+1), float64(i+2))
		}
		d := summarised(t, l).Datasets[0]
		expect(t, fmt.Sprint(c.pattern, " ", c.repeated), d.Sequences[0].Pattern, d.RepeatedBytes)
	}
}
