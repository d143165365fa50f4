package trace

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect compares values by how they print.
func expect(t *testing.T, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

// A testLog is a process's log as the watching library would write it. It has one file, and each of its datasets
// holds 100 by 10 values of float32.
type testLog struct {
	header
	file    fileCounts
	streams []*streamCounts
	names   []string
	ticks   ticks
	events  []byte
}

const (
	testFile      = "/data/in.h5"
	testFileBytes = 1 << 20
	testTickShift = 16 // the ticks reach 17 seconds
)

func newTestLog(pid int64) *testLog {
	l := &testLog{header: header{PID: pid, Rank: -1, TickShift: testTickShift}, ticks: ticks{Shift: testTickShift}}
	l.file = fileCounts{Size: testFileBytes, CacheBytes: -1, CacheSlots: -1}
	copy(l.Host[:], fmt.Sprint("host", pid))
	return l
}

func (l *testLog) dataset(name string, address int64) *streamCounts {
	s := &streamCounts{File: 1, Address: address, Type: elementType{Class: 1, Size: 4}, Rank: 2}
	s.Head.Number = int64(len(l.streams) + 2)
	copy(s.Shape[:], []int64{100, 10})
	l.streams = append(l.streams, s)
	l.names = append(l.names, name)
	return s
}

// read logs a read of some whole rows, between two instants in seconds.
func (l *testLog) read(s *streamCounts, firstRow, rows int64, from, to float64) {
	began, ended := seconds(from), seconds(to)
	for _, counted := range []*tally{&s.Reads, &l.Calls[0]} {
		counted.Calls++
		counted.Bytes += 40 * rows
		counted.Time += ended - began
	}
	s.Boxes++
	if began < l.LastCall {
		l.Overlapped = 1
	}
	if l.FirstCall == 0 {
		l.FirstCall = began
	}
	l.LastCall = max(l.LastCall, ended)
	l.ticks.addCall(began, ended)
	for _, number := range []int64{1, s.Head.Number, int64(began), int64(ended - began), 1, 0, firstRow, 0, rows, 10} {
		l.events = binary.AppendUvarint(l.events, uint64(number))
	}
}

func encode(value any) []byte {
	data, err := binary.Append(nil, binary.NativeEndian, value)
	if err != nil {
		panic(err)
	}
	return data
}

func entry(kind, number int64, value any, text string) []byte {
	data := append(encode(value), text...)
	data = append(data, make([]byte, 8-len(data)%8)...)
	copy(data, encode(entryHeader{kind, int64(len(data)), number}))
	return data
}

// logFiles are the contents of a log's two files.
type logFiles struct{ counts, events []byte }

func (l *testLog) files() logFiles {
	entries := entry(entryFile, 1, l.file, testFile)
	entries = append(entries, make([]byte, 16)...) // the unused end of a segment
	for i, s := range l.streams {
		text := "1.14.6\n\n2\n0\n1048576\n521\n 10 5\n 2:4 1:6\n" + l.names[i]
		entries = append(entries, entry(entryStream, s.Head.Number, s, text)...)
	}
	for i, bits := range slices.Collect(slices.Chunk(l.ticks.Bits[:], blockTicks/64)) {
		if slices.Max(bits) != 0 {
			entries = append(entries, entry(entryTicks, 0, tickBlock{Index: int64(i), Bits: [blockTicks / 64]uint64(bits)}, "")...)
		}
	}
	l.CountsBytes = int64(binary.Size(l.header) + len(entries))
	l.EventsBytes = int64(len(l.events))
	return logFiles{append(encode(l.header), entries...), slices.Clone(l.events)}
}

// summariseIn writes logs to a folder, and sums them up into a trace.
func summariseIn(t *testing.T, dir string, trace record.Trace, logs ...logFiles) (*record.Trace, []string) {
	t.Helper()
	for i, log := range logs {
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".counts")), log.counts, 0o600))
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".events")), log.events, 0o600))
	}
	rec := &record.Record{Section: &trace}
	summarise(rec, &logFolder{path: dir})
	must(t, trace.Validate(rec))
	return &trace, rec.Warnings
}

// summarised sums up the logs of a program that ran for 20 seconds.
func summarised(t *testing.T, logs ...*testLog) *record.Trace {
	t.Helper()
	var files []logFiles
	for _, log := range logs {
		files = append(files, log.files())
	}
	trace, warnings := summariseIn(t, t.TempDir(), record.Trace{Seconds: 20}, files...)
	if len(warnings) > 0 {
		t.Errorf("it warns: %q", warnings)
	}
	return trace
}

func twoReads() *testLog {
	l := newTestLog(7)
	d := l.dataset("/d", 800)
	l.read(d, 0, 2, 1, 2)
	l.read(d, 2, 2, 3, 4)
	return l
}

func TestAWholeLogIsReadAsItWasWritten(t *testing.T) {
	trace := summarised(t, twoReads())
	d := trace.Datasets[0]
	expect(t, "/data/in.h5 /d 800 float32 hdf5:1.14.6 1048576 521",
		d.File, d.Name, d.Address, d.Type, d.Library, d.CacheBytes, d.CacheSlots)
	expect(t, "[100 10] [10 5] shuffle,gzip:6", []int64(d.Shape), []int64(d.Chunk), d.Filters)
	expect(t, "2 160 2 false", d.Reads, d.BytesRead, d.Seconds, d.Partial)
	expect(t, "read 1000000000 1000000000 0,0 2,10\nread 3000000000 1000000000 2,0 2,10", d.Sequences[0].Script[0])
	expect(t, "[{host7 7 -1  1 4 2 2}] [{reads 2 2}]", trace.Processes, trace.Calls)
}

func TestACutOrDamagedLogIsNeverTakenForWhole(t *testing.T) {
	headerBytes := binary.Size(header{})
	fileBytes := len(entry(entryFile, 1, fileCounts{}, testFile))
	eventBytes := len(twoReads().events) / 2
	for _, c := range []struct {
		name    string
		before  func(*testLog)
		after   func(*logFiles)
		warning string
		kept    int // calls in the script, or -1 if the dataset is lost
	}{
		{name: "no header", after: func(f *logFiles) { f.counts = f.counts[:100] }, warning: "while it began the log", kept: -1},
		{name: "no pid", before: func(l *testLog) { l.PID = 0 }, warning: "while it began the log", kept: -1},
		{name: "cut in an entry", after: func(f *logFiles) { f.counts = f.counts[:headerBytes+40] }, warning: "damaged", kept: -1},
		{
			name: "cut between entries", after: func(f *logFiles) { f.counts = f.counts[:headerBytes+fileBytes] },
			warning: "2 calls could not be assigned", kept: -1,
		},
		{name: "unknown entry", after: func(f *logFiles) { f.counts[headerBytes] = 9 }, warning: "damaged", kept: -1},
		{name: "unknown file", before: func(l *testLog) { l.streams[0].File = 5 }, warning: "damaged", kept: -1},
		{name: "high rank", before: func(l *testLog) { l.streams[0].Rank = 33 }, warning: "damaged", kept: -1},
		{name: "huge ticks", before: func(l *testLog) { l.TickShift = 53 }, warning: "damaged", kept: -1},
		{name: "negative instant", before: func(l *testLog) { l.PendingSince = -time.Hour }, warning: "damaged", kept: -1},
		{name: "cut in an event", after: func(f *logFiles) { f.events = f.events[:eventBytes+3] }, warning: "are counted, but", kept: 1},
		{name: "cut between events", after: func(f *logFiles) { f.events = f.events[:eventBytes] }, warning: "are counted, but", kept: 1},
		{name: "unknown event", after: func(f *logFiles) { f.events[eventBytes] = 9 }, warning: "are counted, but", kept: 1},
		{
			name: "unknown stream", before: func(l *testLog) { l.events = append(l.events, 1, 9, 0, 0, 100, 0) },
			warning: "are counted, but", kept: 2,
		},
		{name: "box outside", after: func(f *logFiles) { f.events[eventBytes-1] = 0 }, warning: "are damaged at", kept: 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			log := twoReads()
			if c.before != nil {
				c.before(log)
			}
			files := log.files()
			if c.after != nil {
				c.after(&files)
			}
			trace, warnings := summariseIn(t, t.TempDir(), record.Trace{Seconds: 20}, files)
			if len(warnings) != 1 || !strings.Contains(warnings[0], c.warning) {
				t.Errorf("it warns %q, want %q", warnings, c.warning)
			}
			if c.kept < 0 {
				expect(t, "0", len(trace.Datasets))
				return
			}
			d := &trace.Datasets[0]
			calls, err := Calls(d, &d.Sequences[0])
			must(t, err)
			expect(t, fmt.Sprint(2, true, c.kept), d.Reads, d.Partial, len(calls))
		})
	}
}

func TestNoDamagedWordCrashesTheSummary(t *testing.T) {
	dir := t.TempDir()
	log := newTestLog(7)
	log.read(log.dataset("/d", 800), 0, 2, 1, 1.001)
	whole := log.files()
	for at := 0; at < len(whole.counts); at += 8 {
		for _, value := range []int64{-1 << 40, 60} {
			counts := slices.Clone(whole.counts)
			copy(counts[at:], encode(value))
			summariseIn(t, dir, record.Trace{Seconds: 20, Signal: "killed"}, logFiles{counts, whole.events})
		}
	}
}

func TestElementTypesGetTheirNames(t *testing.T) {
	for want, element := range map[string]elementType{
		"uint8": {Size: 1}, "int32": {Size: 4, IsSigned: 1}, "float64": {Class: 1, Size: 8},
		"V3": {Size: 3}, "V8": {Class: 6, Size: 8},
	} {
		expect(t, want, element)
	}
}
