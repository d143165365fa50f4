package model

import (
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

const (
	runWork        = 0.5     // the effort of a run
	fillPieceBytes = 1 << 20 // the library writes fill values in pieces of this size
)

// contiguous simulates a contiguous dataset.
type contiguous struct {
	*simulation
	sieve *sieve
}

func newContiguous(s *simulation) *contiguous {
	bytes := s.Dataset.Bytes()
	c := &contiguous{simulation: s, sieve: newSieve(s, bytes)}
	if !s.creates || s.FillAlloc {
		c.sieve.fileEnd = bytes
	}
	if s.creates && s.FillAlloc {
		s.countWrites(float64(bytes/fillPieceBytes+1), float64(bytes))
	}
	return c
}

func (c *contiguous) openDataset() {}

// extend has nothing to do, since only a chunked dataset can grow.
func (c *contiguous) extend([]int64) {}

func (c *contiguous) writeDirty() { c.sieve.writeDirty() }

func (c *contiguous) closeDataset() {
	c.sieve.writeDirty()
	c.sieve.empty()
}

// commit gives the file its full length.
func (c *contiguous) commit() { c.sieve.fileEnd = c.Dataset.Bytes() }

func (c *contiguous) transfer(boxes []storage.Selection) {
	if len(boxes) > 1 {
		for _, run := range c.gather(boxes) {
			c.move(run)
		}
		return
	}
	for piece := range c.pieces.Pieces(boxes[0]) {
		for run := range piece.Runs(piece.Extent) {
			c.move(run)
			if c.exhausted() {
				return
			}
		}
	}
}

// gather returns the runs of several boxes in storage order. Where the effort does not last,
// it leaves out the last boxes.
func (c *contiguous) gather(boxes []storage.Selection) []plan.Run {
	var runs []plan.Run
	for _, box := range boxes {
		for piece := range c.pieces.Pieces(box) {
			runs = c.appendRuns(runs, piece, piece.Extent)
		}
		if len(runs) > 0 && c.overBudget() {
			break
		}
	}
	return joinRuns(runs, c.Dataset.Elements())
}

// move simulates the transfer of one run.
func (c *contiguous) move(run plan.Run) {
	size := c.Dataset.Type.Size
	c.countWanted(run.Len*size, 1)
	c.work += runWork
	if c.writing || !c.NoRawReads {
		c.sieve.access(run.Stored*size, (run.Stored+run.Len)*size)
	}
}
