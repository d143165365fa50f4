package model

import (
	"errors"
	"slices"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Setup is a dataset with the library's settings.
type Setup struct {
	Dataset                storage.Dataset
	CacheBytes, CacheSlots int64
	Preemption             float64
	SieveBytes             int64
	SievesChunks           bool // as from HDF5 2.1, for chunks that bypass the cache
	CompactHeaders         bool // as from HDF5 2.0, for a file that has no Index
	FillNever, FillAlloc   bool
	NoRawReads             bool // the data is in the header, or was never written
	// Index, if not nil, gives the real chunk sizes and metadata traffic of an existing dataset.
	// Otherwise every chunk is there, at the size that Compression gives.
	Index       Index
	Compression Compression
	// Written, if not nil, gives the bytes of data in the chunk at origin. One with none is not stored.
	Written func(origin []int64) int64
	// Absent is the share of chunks that reads find unwritten, where neither Index nor Written tells which.
	Absent   float64
	Totals   *IndexTotals // of the Index, if they are known
	RawEdges bool         // chunks that reach past the dataset's edge are stored unfiltered
	Swaps    bool         // the program holds numbers in the machine's byte order

	QuickLists bool    // the boxes of a list are selected at once, and not merged one by one
	Reshaped   float64 // the share of elements whose boxes have another shape in the buffer, as through a virtual dataset
}

// An Access is a part of a workload.
type Access struct {
	Sequence plan.Sequence
	Weight   float64 // how many times it counts; never 0
}

// IndexTotals sum up the chunks that a file holds.
type IndexTotals struct {
	Chunks, Bytes int64
}

// A Prediction is the cost of a sequence.
type Prediction struct {
	Cost
	// Reach is the number of chunks that the cache must hold to keep the hits that it had.
	Reach int64
	// Simulated is the share of the bytes that was simulated. The rest is extrapolated.
	Simulated float64
}

// Moved returns the bytes that pass through the kernel.
func (p Prediction) Moved() float64 { return p.Cost[ReadBytes] + p.Cost[WrittenBytes] }

// Calls returns the system calls.
func (p Prediction) Calls() float64 { return p.Cost[ReadCalls] + p.Cost[WriteCalls] }

// Predict simulates a sequence on setup.Dataset; plan.On lays it there. A sequence that only
// writes makes a new file, and any other works on an existing one at its full shape.
//
// One unit of effort is about 30 ns. Where the sequence needs more than is given, a part of it
// is simulated and the rest extrapolated, with chunks looked up all along it.
func Predict(setup Setup, sequence plan.Sequence, effort float64) (Prediction, error) {
	d := setup.Dataset
	if on := sequence.Dataset(); !slices.Equal(on.Shape, d.Shape) || on.Type.Size != d.Type.Size {
		return Prediction{}, errors.New("the sequence is for a dataset of another shape or type")
	}
	totals := sequence.Totals()
	if totals.Bytes() == 0 {
		return Prediction{}, errors.New("the sequence moves no data")
	}

	s := newSimulation(setup, sequence, totals, effort)
	p, err := s.run()
	if err != nil || d.Chunk == nil || totals.Writes > 0 {
		return p, err
	}
	if setup.Index == nil && setup.Written == nil {
		p.Cost = s.withAbsent(p.Cost, setup.Absent)
		return p, nil
	}
	if s.sawTypicalChunks() {
		return p, nil
	}
	return s.correctBySample(p)
}

// run simulates the sequence for as long as the effort lasts, and extrapolates the rest.
func (s *simulation) run() (Prediction, error) {
	s.openFile()
	steady := s.cost
	if s.boxes.Uniform {
		steady = s.runUniform()
	} else {
		s.runStretches()
	}
	s.closeFile()
	s.countIndexTraffic()
	if s.err != nil {
		return Prediction{}, s.err
	}

	wanted := float64(s.totals.Bytes())
	covered := s.cost[WantedBytes]
	p := Prediction{Cost: s.cost, Simulated: min(s.simulatedBytes/wanted, 1)}
	if covered < wanted {
		s.extrapolated = true
		p.Cost = s.cost.plus(steady, s.cost, (wanted-covered)/(covered-steady[WantedBytes]))
	}
	p.Cost[Transfers] = float64(s.totals.Transfers())
	p.Cost[Flushes] = float64(s.totals.Flushes)
	p.Cost[Opens] = float64(1 + s.totals.FileReopens)
	p.Cost[DatasetReopens] = float64(s.totals.DatasetReopens)
	if chunks, ok := s.layout.(*chunked); ok {
		p.Reach = chunks.cache.reach
		// What happens only once to each chunk cannot be extrapolated past the last one.
		p.Cost[Chunks] = min(p.Cost[Chunks], ChunkCount(s.Dataset))
		p.Cost[FreshBytes] = min(p.Cost[FreshBytes], s.Compression.FileBytes(s.Dataset))
		p.Cost[Seeks] = min(p.Cost[Seeks], p.Cost[FreshBytes]/pageBytes+1)
	}
	return p, nil
}
