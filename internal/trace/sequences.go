package trace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// These limit the calls that a result keeps, over all sequences. The costliest sequences come first.
const (
	maxKeptBoxes     = 500_000
	maxKeptSequences = 2000
)

// LimitText says why a sequence is partial.
var LimitText = fmt.Sprintf("A trace lists at most %s selections for each process and dataset, and %s in all, "+
	"in a log of at most %s for each process", units.Count(maxStreamBoxes), units.Count(maxKeptBoxes), units.Bytes(maxEventsBytes))

// A scriptSource ties a sequence to the stream that has its calls.
type scriptSource struct {
	dataset, sequence int // indices in the trace's Datasets, and in that dataset's Sequences
	stream, boxes     int64
}

// A scriptRecorder writes the calls of one stream into a sequence's script.
type scriptRecorder struct {
	scriptWriter
	dataset  *record.TracedDataset
	sequence *record.Sequence
	room     int64 // how many more boxes it may keep
}

func (s *aggregator) sequenceOf(source scriptSource) *record.Sequence {
	return &s.Datasets[source.dataset].Sequences[source.sequence]
}

// writeScripts divides the limits among the sequences, and gives each its script. A sequence that lacks calls is marked
// as partial.
func (s *aggregator) writeScripts() {
	slices.SortStableFunc(s.scripts, func(a, b scriptSource) int {
		return cmp.Compare(s.sequenceOf(b).Seconds, s.sequenceOf(a).Seconds)
	})
	recorders := make([]map[int64]*scriptRecorder, len(s.Processes))
	room := int64(maxKeptBoxes)
	for i, source := range s.scripts {
		sequence := s.sequenceOf(source)
		if room == 0 || i >= maxKeptSequences {
			sequence.Partial = true
			continue
		}
		r := &scriptRecorder{dataset: &s.Datasets[source.dataset], sequence: sequence, room: min(source.boxes, room)}
		room -= r.room
		if recorders[sequence.Process] == nil {
			recorders[sequence.Process] = map[int64]*scriptRecorder{}
		}
		recorders[sequence.Process][source.stream] = r
	}
	for process, byStream := range recorders {
		if byStream != nil {
			s.recordCalls(s.logs[process], byStream)
		}
	}
}

// recordCalls reads one process's events into the recorders, which are keyed by stream.
func (s *aggregator) recordCalls(log eventLog, recorders map[int64]*scriptRecorder) {
	err := log.read(func(stream int64, call Call) {
		if r := recorders[stream]; r != nil {
			r.record(call)
		}
	})
	for _, r := range recorders {
		r.sequence.Script = r.finish()
		r.sequence.Partial = r.sequence.Partial || err != nil
	}
	if err != nil && log.bytes > 0 {
		s.rec.Warn(fmt.Sprintf("the calls of one process are counted, but their patterns are unknown, since its log cannot be read: %v", err))
	}
}

// record adds as much of a call to the script as there is room for.
func (r *scriptRecorder) record(call Call) {
	if int64(len(call.Boxes)) > r.room {
		call.Boxes = call.Boxes[:r.room]
		r.sequence.Partial = true
	}
	if r.room == 0 && (r.sequence.Partial || call.Kind == plan.Extend) {
		return
	}
	r.room -= int64(len(call.Boxes))
	for _, box := range call.Boxes { // another process may have made the dataset grow
		for a, extent := range r.dataset.Shape {
			r.dataset.Shape[a] = max(extent, box.End(a))
		}
	}
	r.add(call)
}
