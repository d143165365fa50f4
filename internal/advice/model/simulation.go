package model

import (
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A layout simulates what the library does with a dataset's raw data.
type layout interface {
	openDataset()
	// transfer moves boxes that form one selection, in the direction that simulation.writing gives.
	transfer(boxes []storage.Selection)
	extend(shape []int64)
	// writeDirty writes what has changed in the buffers, and keeps it there.
	writeDirty()
	// closeDataset writes what has changed in the buffers, and empties them.
	closeDataset()
	// commit does what flushing or closing the file does besides.
	commit()
}

// A simulation applies operations to a layout, and adds up their cost.
type simulation struct {
	Setup
	sequence plan.Sequence
	totals   plan.Totals
	boxes    plan.Geometry
	op       plan.Op
	layout   layout
	pieces   *plan.Grid

	creates   bool // the file is new
	writable  bool // it is open for writing
	writing   bool // the transfer under way is a write
	changed   bool // there was a write or an extension since the last flush
	newHeader bool // the header has yet to be written
	resized   bool // the dataset's header has changed since it was written
	allocated bool // so has the end of the file, which the superblock holds
	call      call // the transfer under way
	tree      tree
	lookups   int64 // in the real index
	found     int64 // those that found a chunk

	log         RawLog // nil except in Walk
	skippedRuns bool   // some reads were counted and not logged

	cost           Cost
	simulatedBytes float64 // the part of cost[WantedBytes] that is not extrapolated
	extrapolated   bool    // some chunks that the sequence touches may not have been looked up
	work, effort   float64
	stopShare      float64 // the share of the effort at which to stop
	startBytes     float64 // simulatedBytes when stopShare was set
	err            error
}

func newSimulation(setup Setup, sequence plan.Sequence, totals plan.Totals, effort float64) *simulation {
	d := setup.Dataset
	s := &simulation{
		Setup:     setup,
		sequence:  sequence,
		totals:    totals,
		boxes:     plan.GeometryOf(sequence),
		pieces:    plan.NewGrid(d.Shape, d.Chunk),
		creates:   totals.Reads == 0,
		writable:  totals.Writes > 0,
		effort:    effort,
		stopShare: 1,
	}
	if s.creates {
		s.Index = nil
		s.newHeader = true
	}
	if d.Chunk == nil {
		s.layout = newContiguous(s)
	} else {
		s.layout = newChunked(s)
		s.tree.depth = treeDepth(d.ChunkGrid().Len())
	}
	return s
}

// apply simulates one operation.
func (s *simulation) apply(op *plan.Op) {
	switch op.Kind {
	case plan.Read, plan.Write:
		s.writing = op.Kind == plan.Write
		s.changed = s.changed || s.writing
		s.cost[Transfers]++
		s.work += 2
		s.call = s.newCall(op)
		s.layout.transfer(op.Boxes)
		s.work += listWork * float64(len(op.Boxes)-1)
	case plan.Extend:
		s.changed = s.changed || s.creates
		s.layout.extend(op.Shape)
	case plan.Flush:
		s.cost[Flushes]++
		s.flush()
	case plan.ReopenDataset:
		s.cost[DatasetReopens]++
		s.layout.closeDataset()
		s.layout.openDataset()
	case plan.ReopenFile:
		s.closeFile()
		s.openFile()
	}
}

func (s *simulation) openFile() {
	s.cost[Opens]++
	s.openIndex()
	s.layout.openDataset()
}

// flush follows H5Fflush.
func (s *simulation) flush() {
	if !s.changed {
		return
	}
	s.changed = false
	s.layout.writeDirty()
	s.layout.commit()
	s.flushHeader()
}

func (s *simulation) closeFile() {
	s.changed = false
	s.layout.closeDataset()
	if s.writable {
		s.layout.commit()
		s.writeHeader(2) // the superblock's flags, set on opening and cleared on closing
	}
}

func (s *simulation) countReads(calls, bytes float64) {
	s.cost[ReadCalls] += calls
	s.cost[ReadBytes] += bytes
}

func (s *simulation) countWrites(calls, bytes float64) {
	s.cost[WriteCalls] += calls
	s.cost[WrittenBytes] += bytes
}

// fail remembers the first error, which ends the simulation.
func (s *simulation) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// scansPerWork is how many cache entries are examined for one unit of effort.
const scansPerWork = 10

// mapWork returns the extra effort of a lookup in a map that has outgrown the processor's cache.
func mapWork(entries int) float64 { return min(float64(entries)/10000, 15) }

// spent returns the share of the effort that is used up.
func (s *simulation) spent() float64 { return (s.work + s.cost[Scans]/scansPerWork) / s.effort }

// overBudget reports whether more than stopShare of the effort is spent.
func (s *simulation) overBudget() bool { return s.spent() > s.stopShare }

// exhausted reports whether to stop: after an error, or when over budget with something to extrapolate from.
func (s *simulation) exhausted() bool {
	return s.err != nil || s.overBudget() && s.simulatedBytes > s.startBytes
}

// repeat extrapolates: it adds the work done since the cost was before, times more times, and spends no effort
// on it.
func (s *simulation) repeat(before Cost, times float64) {
	s.work -= times * (s.cost[Scans] - before[Scans]) / scansPerWork
	s.cost = s.cost.plus(before, s.cost, times)
}
