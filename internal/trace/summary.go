package trace

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// An aggregator adds up the logs of all processes into a Trace. It holds one log in memory at a time.
type aggregator struct {
	*record.Trace
	rec    *record.Record
	folder *logFolder
	end    time.Duration // the program's wall time
	ticks  *ticks

	calls      [len(callKinds)]tally
	unassigned int64          // reads and writes that belong to no stream
	overlapped bool           // two calls of a process were in progress at once
	files      map[string]int // the index in Files of each path
	datasets   map[string]int // the index in Datasets, under the keys that rowOf makes
	scripts    []scriptSource
	logs       []eventLog // by process
}

// summarise gives the record's Trace what the logs in a folder hold. A log that cannot be read is a warning.
func summarise(rec *record.Record, folder *logFolder) {
	t := rec.Trace()
	s := &aggregator{Trace: t, rec: rec, folder: folder, files: map[string]int{}, datasets: map[string]int{}}
	s.end = seconds(t.Seconds)
	s.ticks = ticksFor(s.end)
	for _, path := range s.logsInOrder() {
		if log, err := readCounts(path); err == nil {
			s.addProcess(log, path)
		}
	}
	s.computeTimes()
	s.inspectFiles()
	s.writeScripts()
	slices.SortStableFunc(t.Datasets, func(a, b record.TracedDataset) int { return cmp.Compare(b.Seconds, a.Seconds) })
	totals := sumSharedCounts(t)
	for i := range t.Datasets {
		s.analyze(&t.Datasets[i], totals)
	}
	t.Findings = programFindings(t)
	s.warnOfGaps()
	rec.Hosts = rec.Hosts[:min(len(rec.Hosts), 1)] // with no process, this host stays
	for i, p := range t.Processes {
		rec.Hosts = append(rec.Hosts[:i], p.Host)
	}
}

// logsInOrder returns the paths of the readable logs, in the order of their first calls. It warns of the others.
func (s *aggregator) logsInOrder() (paths []string) {
	began := map[string]time.Duration{}
	for _, path := range s.folder.files(".counts") {
		log, err := readCounts(path)
		if err != nil {
			s.rec.Warn(fmt.Sprintf("the calls of a process are missing, since its log cannot be read: %v", err))
			continue
		}
		began[path] = cmp.Or(log.FirstCall, log.PendingSince)
		paths = append(paths, path)
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(began[a], began[b]) })
	return paths
}

// addProcess adds the log that was read from path, with its files and its datasets.
func (s *aggregator) addProcess(log *processLog, path string) {
	unfinished := s.unfinishedCall(log)
	p := record.Process{
		Host: cString(log.Host[:]), PID: log.PID, Rank: log.Rank, Command: cString(log.Command[:]),
		FirstCall: log.FirstCall.Seconds(), LastCall: log.LastCall.Seconds(), CallSeconds: unfinished.Seconds(),
	}
	for kind, counted := range log.Calls {
		s.calls[kind].Calls += counted.Calls
		s.calls[kind].Time += counted.Time
		p.CallSeconds += counted.Time.Seconds()
		if kind < transferKinds {
			s.unassigned += counted.Calls
		}
	}
	p.HDF5Seconds = p.CallSeconds
	if log.Overlapped != 0 {
		s.overlapped = true
		p.HDF5Seconds = min(log.ticks.busy().Seconds()+unfinished.Seconds(), p.CallSeconds)
	}
	s.ticks.include(&log.ticks)
	s.Parallel = s.Parallel || log.Threaded != 0 || log.Forked != 0
	for i := range s.Swaps {
		s.Swaps[i].Opens += int64(log.Swaps[i].Swapped)
		s.Swaps[i].Writable += int64(log.Swaps[i].Writable)
		s.Swaps[i].Outdated += int64(log.Swaps[i].Outdated)
	}
	if log.Error != 0 {
		s.rec.Warn("some calls are missing from a log, since " + s.folder.explain(log.Error))
	}

	events := eventLog{path: strings.TrimSuffix(path, ".counts") + ".events", bytes: log.EventsBytes}
	events.ranks = map[int64]int64{}
	written := map[int64]int64{} // by file
	for _, st := range log.streams {
		events.ranks[st.Head.Number] = st.Rank
		written[st.File] += st.Writes.Bytes
	}
	for _, number := range slices.Sorted(maps.Keys(log.files)) {
		s.addFile(log.files[number])
	}
	for _, st := range log.streams {
		// The time to flush a file is shared among its datasets by the bytes written to each.
		flushing := log.files[st.File].Flushes.Time.Seconds()
		st.Flushes.Time += seconds(flushing * float64(st.Writes.Bytes) / float64(max(written[st.File], 1)))
		if st.Head.Number == log.PendingStream {
			st.Reads.Time += unfinished
		} else if st.Reads.Calls+st.Writes.Calls+st.Extends.Calls+st.Flushes.Calls == 0 {
			continue // it was only opened
		}
		s.addStream(st)
	}
	s.Processes = append(s.Processes, p)
	s.logs = append(s.logs, events)
}

func seconds(value float64) time.Duration { return time.Duration(value * float64(time.Second)) }

// unfinishedCall returns how long a process had been inside a call when a signal ended the program, and counts that
// time as busy. If the process ended in another way, the call's end is unknown and it is not counted.
func (s *aggregator) unfinishedCall(log *processLog) time.Duration {
	if log.PendingSince == 0 || log.PendingSince >= s.end {
		return 0
	}
	what := "a call"
	for _, st := range log.streams {
		if st.Head.Number == log.PendingStream {
			what += " on " + st.about.Name
		}
	}
	if s.Signal == "" {
		s.rec.Warn(fmt.Sprintf("process %d ended in the middle of %s, so that call is not counted", log.PID, what))
		return 0
	}
	lasted := s.end - log.PendingSince
	s.rec.Warn(fmt.Sprintf("process %d ended in the middle of %s, after at most %s; the call's time is counted, but not its bytes",
		log.PID, what, units.Seconds(lasted.Seconds())))
	s.ticks.addCall(log.PendingSince, s.end)
	log.FirstCall = cmp.Or(log.FirstCall, log.PendingSince)
	log.LastCall = s.end
	return lasted
}

func (s *aggregator) addFile(f loggedFile) {
	row, known := s.files[f.path]
	if !known {
		row = len(s.Files)
		s.files[f.path] = row
		s.Files = append(s.Files, record.TracedFile{Path: f.path, OnDisk: f.OnDisk != 0, Bytes: f.Size, Modified: f.Modified})
	}
	file := &s.Files[row]
	file.Writable = file.Writable || f.Writable != 0
	file.Created = file.Created || f.Created != 0
	file.Opens += f.Opens.Calls
	file.OpenSeconds += f.Opens.Time.Seconds()
	file.FlushSeconds += f.Flushes.Time.Seconds()
}

// rowOf returns a dataset's index in Datasets, and adds it if it is new. A dataset that was reached both with and
// without a name is recognised by its address.
func (s *aggregator) rowOf(about record.TracedDataset) int {
	layout := fmt.Sprintf("%q %v", about.File, []any{about.Type, len(about.Shape), about.Chunk, about.Filters})
	byName := fmt.Sprintf("%s %q", layout, about.Name)
	byAddress := fmt.Sprintf("%s at %d", layout, about.Address)
	row, known := s.datasets[byName]
	if !known {
		row, known = s.datasets[byAddress]
		known = known && (about.Name == "" || s.Datasets[row].Name == "")
	}
	if !known {
		row = len(s.Datasets)
		about.FileRow = s.files[about.File]
		s.Datasets = append(s.Datasets, about)
	}
	s.datasets[byAddress] = row
	if about.Name != "" {
		s.datasets[byName] = row
		s.Datasets[row].Name = about.Name
	}
	return row
}

// addStream adds one process's use of a dataset, as a new sequence.
func (s *aggregator) addStream(st stream) {
	about := st.about
	row := s.rowOf(about)
	d := &s.Datasets[row]
	for a, extent := range about.Shape {
		d.Shape[a] = max(d.Shape[a], extent)
	}
	sequence := record.Sequence{
		Process: len(s.Processes), CacheBytes: about.CacheBytes, CacheSlots: about.CacheSlots,
		Transfers: st.Reads.Calls + st.Writes.Calls, Bytes: st.Reads.Bytes + st.Writes.Bytes,
		Seconds:      (st.Reads.Time + st.Writes.Time + st.Opens.Time + st.Flushes.Time + st.Extends.Time).Seconds(),
		BytesWritten: st.Writes.Bytes, Partial: st.Partial != 0,
	}
	if sequence.Seconds > d.Seconds { // it took longer than all earlier sequences together
		d.Library = about.Library
		d.CacheBytes = about.CacheBytes
		d.CacheSlots = about.CacheSlots
	}
	d.Extendable = d.Extendable || about.Extendable || st.Extends.Calls > 0 && d.Chunk != nil
	d.Seconds += sequence.Seconds
	addCounts(d, st.streamCounts)
	s.unassigned -= sequence.Transfers
	s.Files[d.FileRow].Writable = s.Files[d.FileRow].Writable || st.Writes.Calls > 0
	if st.Boxes > 0 {
		s.scripts = append(s.scripts, scriptSource{row, len(d.Sequences), st.Head.Number, st.Boxes})
	}
	d.Sequences = append(d.Sequences, sequence)
}

func addCounts(d *record.TracedDataset, c streamCounts) {
	d.Created = d.Created || c.Created != 0
	d.Reads += c.Reads.Calls
	d.Writes += c.Writes.Calls
	d.BytesRead += c.Reads.Bytes
	d.BytesWritten += c.Writes.Bytes
	d.Opens += c.Opens.Calls
	d.OpenSeconds += c.Opens.Time.Seconds()
	d.DatasetReopens += c.DatasetReopens
	d.FileReopens += c.FileReopens
	d.Flushes += c.Flushes.Calls
	d.FlushSeconds += c.Flushes.Time.Seconds()
	d.Extends += c.Extends.Calls
	d.RawChunks += c.Raw.Calls
	d.Lists += c.Lists.Calls
	d.ListedBoxes += c.Lists.Bytes
	d.StorageBytes += c.StorageBytes
	d.Unsized += c.Unsized
	d.ConvertedBytes += c.Converted.Bytes
	if c.Converted.Calls > 0 {
		d.MemoryType = c.ConvertedType.String()
	}
}

// computeTimes sets the time inside HDF5, the timeline and the totals by kind of call. The time is the sum of the calls
// if none overlap, and otherwise comes from the ticks.
func (s *aggregator) computeTimes() {
	var sum, longest, lastEnd float64
	for _, p := range s.Processes {
		sum += p.HDF5Seconds
		longest = max(longest, p.HDF5Seconds)
		s.overlapped = s.overlapped || p.FirstCall < lastEnd
		lastEnd = max(lastEnd, p.LastCall)
	}
	s.HDF5Seconds = sum
	if s.overlapped {
		s.Parallel = true
		s.HDF5Seconds = min(max(s.ticks.busy().Seconds(), longest), sum)
	}
	s.HDF5Seconds = min(s.HDF5Seconds, s.Seconds)
	s.Timeline = s.ticks.timeline(s.end)
	for kind, counted := range s.calls {
		if counted.Calls > 0 {
			s.Calls = append(s.Calls,
				record.CallCount{Kind: callKinds[kind], Calls: counted.Calls, Seconds: counted.Time.Seconds()})
		}
	}
}

// inspectFiles records each file's size and time as the program left it, and whether something else changed it.
func (s *aggregator) inspectFiles() {
	for i := range s.Files {
		file := &s.Files[i]
		info, err := os.Stat(file.Path)
		if !file.OnDisk || err != nil {
			file.OnDisk = false
			continue
		}
		file.Changed = !file.Writable && !Unchanged(file)
		file.Bytes = info.Size()
		file.Modified = info.ModTime().UnixNano()
	}
}

// Unchanged reports whether a file is still on disk with the size and time that the trace recorded, and nothing else
// changed it during the trace.
func Unchanged(file *record.TracedFile) bool {
	if !file.OnDisk || file.Changed {
		return false
	}
	info, err := remote.Stat(file.Path)
	return err == nil && info.Size() == file.Bytes && info.ModTime().UnixNano() == file.Modified
}

// warnOfGaps warns of the calls that the trace lacks or could not size, and of swaps that did not apply.
func (s *aggregator) warnOfGaps() {
	if text := s.folder.unlogged(); text != "" {
		s.rec.Warn(text)
	}
	if s.unassigned > 0 {
		s.rec.Warn(fmt.Sprintf("%s could not be assigned to a dataset, and only count in the totals. The log filled up, or "+
			"under MPI the dataset was opened by a call that is not traced", units.Plural(s.unassigned, "call")))
	}
	for i := range s.Datasets {
		if d := &s.Datasets[i]; d.Unsized > 0 {
			s.rec.Warn(fmt.Sprintf("%s: the bytes of %s are not counted, since asking HDF5 for their selections could have "+
				"changed what the program reads", Name(s.Trace, d), units.Plural(d.Unsized, "call")))
		}
	}
	for _, swap := range s.Swaps {
		for _, text := range swapWarnings(swap) {
			s.rec.Warn(text)
		}
	}
}
