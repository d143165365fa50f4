// Package blocks plans a change of chunks, and does its index arithmetic. It has no I/O.
//
// A block is a box that is held in memory. If one of whole source chunks and whole target chunks fits,
// a single pass fills each block from the one and drains it into the other. Otherwise a first pass
// cuts each source chunk into pieces and sorts them, on disk, by the block of target chunks that they
// belong to. Either way each source chunk is decoded once, and each target chunk written once.
package blocks

import (
	"fmt"
	"iter"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
)

// A Job is a dataset to be given other chunks. Its bytes, and those of a chunk, fit an int64 with room to spare.
type Job struct {
	Shape          []int64 // no axis is empty
	Source, Target []int64 // the chunks; one of them may be nil, for contiguous storage
	ElementBytes   int64
	Stored         List // the source's chunks that were written; nil for all

	MemoryBytes int64
	Threads     int
	OnePass     bool // a second pass is not possible

	// How many times the size of a chunk a thread holds while it decodes a source, and while it encodes a target.
	SourceCopies, TargetCopies float64
}

// A Plan is how to do a Job. Contiguous storage has slabs in the place of chunks.
type Plan struct {
	Source, Target, Block Grid
	Sources, Targets      List // the chunks to read, and to write
	ElementBytes          int64

	Passes      int
	Threads     int   // fewer than asked for, if their buffers would not fit
	HeldBlocks  int   // two where there is room, so that one is filled while the other is drained
	ArenaBytes  int64 // holds those, and before that the buckets of the first of two passes
	MemoryBytes int64 // the arena and the threads' buffers
	BucketBytes int64 // with two passes, how much is gathered for a block before it goes to disk
	SpillBytes  int64 // with two passes, the most that the temporary file holds

	blocks List
}

// A MemoryError says how much memory would do.
type MemoryError struct{ NeedBytes int64 }

func (e MemoryError) Error() string {
	return fmt.Sprintf("it needs %s of memory", units.Bytes(e.NeedBytes))
}

const (
	// A block is grown to this size, and to this many chunks for each thread, so that threads seldom wait.
	ampleBlockBytes = 16 * units.MiB
	chunksPerThread = 8

	// With fewer blocks, a second one in memory costs more in page faults than it saves.
	minOverlappedBlocks = 4

	largestSlabBytes  = units.MiB
	smallestSlabBytes = 16 * units.KiB

	ampleBucketBytes = units.MiB
	// The list of what is where in the temporary file stays in memory.
	maxSpilledBuckets = 1 << 21

	// PieceHeaderBytes precede each piece in the temporary file, and hold its source chunk's number.
	PieceHeaderBytes = 8
)

// Make returns the plan with the most threads, and then the fewest passes, or else a MemoryError.
func Make(job Job) (Plan, error) {
	if plan, ok := job.plan(); ok {
		return plan, nil
	}
	for {
		job.MemoryBytes += job.MemoryBytes/16 + 1
		if _, ok := job.plan(); ok {
			return Plan{}, MemoryError{job.MemoryBytes}
		}
	}
}

// plan returns the first plan that fits in memory, trying more threads first, and then fewer passes.
func (job Job) plan() (Plan, bool) {
	// Threads are worth more than a pass, which only copies.
	for threads := job.Threads; threads > 0; threads-- {
		for passes := 1; passes == 1 || passes == 2 && !job.OnePass; passes++ {
			for slabBytes := int64(largestSlabBytes); slabBytes >= smallestSlabBytes; slabBytes /= 4 {
				if plan, ok := job.try(threads, passes, slabBytes); ok {
					return plan, true
				}
			}
		}
	}
	return Plan{}, false
}

// try returns the plan with the given threads, passes and slab size, and whether it fits in memory.
func (job Job) try(threads, passes int, slabBytes int64) (Plan, bool) {
	p := Plan{
		Source:       job.grid(job.Source, job.Target, slabBytes),
		Target:       job.grid(job.Target, job.Source, slabBytes),
		ElementBytes: job.ElementBytes,
		Passes:       passes,
		Threads:      threads,
	}
	sourceBytes := p.Source.CellElements() * job.ElementBytes
	targetBytes := p.Target.CellElements() * job.ElementBytes
	chunkBytes := max(sourceBytes, targetBytes)
	buffers := int64(threads) * int64(max(job.SourceCopies*float64(sourceBytes), job.TargetCopies*float64(targetBytes)))
	room := job.MemoryBytes - buffers

	block := p.leastBlock()
	if arith.Product(block) > room/job.ElementBytes {
		return Plan{}, false
	}
	if passes == 1 {
		ample := max(ampleBlockBytes, int64(threads)*chunksPerThread*chunkBytes)
		grow(block, job.Shape, min(ample, room)/job.ElementBytes)
	} else {
		p.growAcrossSources(block, room/job.ElementBytes)
	}
	p.Block = Grid{job.Shape, block}
	p.listChunks(job)
	p.HeldBlocks = 1
	if threads > 1 && p.blocks.Len() >= minOverlappedBlocks && 2*p.BlockBytes() <= room {
		p.HeldBlocks = 2
	}
	p.ArenaBytes = int64(p.HeldBlocks) * p.BlockBytes()
	if passes == 2 && !p.sizeBuckets(room) {
		return Plan{}, false
	}
	p.MemoryBytes = p.ArenaBytes + buffers
	return p, true
}

// grid cuts contiguous storage into slabs whose ends meet those of the other side's chunks.
func (job Job) grid(chunk, other []int64, slabBytes int64) Grid {
	if chunk != nil {
		return Grid{job.Shape, chunk}
	}
	slab := Slab(job.Shape, slabBytes/job.ElementBytes)
	for a, extent := range slab {
		switch {
		case extent == job.Shape[a] || extent == 1:
		case extent >= other[a]:
			slab[a] -= extent % other[a]
		default:
			slab[a] = divisorNear(other[a], extent)
		}
	}
	return Grid{job.Shape, slab}
}

// divisorNear returns a divisor of n from a quarter of limit up to it, or else limit.
func divisorNear(n, limit int64) int64 {
	for divisor := limit; divisor > limit/4; divisor-- {
		if n%divisor == 0 {
			return divisor
		}
	}
	return limit
}

// leastBlock returns the smallest block that holds whole target chunks and, for a single pass, whole source
// chunks.
func (p Plan) leastBlock() []int64 {
	block := make([]int64, len(p.Target.Cell))
	for a, target := range p.Target.Cell {
		times := int64(1)
		if p.Passes == 1 {
			times = p.Source.Cell[a] / arith.GCD(p.Source.Cell[a], target)
		}
		block[a] = min(min(times, p.Target.chunks().Along(a))*target, p.Target.Shape[a])
	}
	return block
}

// grow multiplies a block's extents, the fastest axis first, as far as the shape and a size allow.
func grow(block, shape []int64, elements int64) {
	for a := range slices.Backward(block) {
		times := max(elements/arith.Product(block), 1)
		block[a] = min(block[a]*times, shape[a])
	}
}

// growAcrossSources is grow, but it first doubles the axes along which blocks cut source chunks, so that pieces
// are large.
func (p Plan) growAcrossSources(block []int64, elements int64) {
	shape := p.Source.Shape
	for a := range slices.Backward(block) {
		for block[a] < min(p.Source.Cell[a], shape[a]) && arith.Product(block) <= elements/2 {
			block[a] = min(2*block[a], shape[a])
		}
	}
	grow(block, shape, elements)
}

// listChunks lists the source chunks to read, the target chunks to write, and the blocks that hold those.
func (p *Plan) listChunks(job Job) {
	p.Sources = job.Stored
	if p.Sources == nil {
		p.Sources = All(p.Source.Cells())
	}
	if job.Target == nil && p.Sources.Len() > 0 { // contiguous storage has no gaps
		p.Targets = All(p.Target.Cells())
	} else {
		p.Targets = p.Target.touchedBy(p.Source, p.Sources)
	}
	p.blocks = p.Block.touchedBy(p.Target, p.Targets)
}

// sizeBuckets sizes the buckets and the temporary file of two passes, and reports whether large enough buckets
// fit in room.
func (p *Plan) sizeBuckets(room int64) bool {
	piecesPerSource := int64(1)
	for a, extent := range p.Source.Cell {
		piecesPerSource *= min(arith.CeilDiv(extent-1, p.Block.Cell[a])+1, p.Block.chunks().Along(a))
	}
	p.SpillBytes = p.StoredBytes() + p.Sources.Len()*piecesPerSource*PieceHeaderBytes
	least := max(arith.CeilDiv(p.SpillBytes, maxSpilledBuckets), 1)
	buckets := max(p.blocks.Len(), 1)
	p.BucketBytes = min(room/buckets, max(ampleBucketBytes, least))
	p.ArenaBytes = max(p.ArenaBytes, p.BucketBytes*buckets)
	return p.BucketBytes >= least
}

// StoredBytes returns the most that the chunks to read hold, once decoded.
func (p Plan) StoredBytes() int64 { return p.bytesIn(p.Source, p.Sources) }

// WrittenBytes returns the most that the chunks to write hold, before any filter.
func (p Plan) WrittenBytes() int64 { return p.bytesIn(p.Target, p.Targets) }

// bytesIn returns an upper bound on the size of some cells of a grid.
func (p Plan) bytesIn(g Grid, cells List) int64 {
	if cells.Len() == g.Cells() {
		return arith.Product(g.Shape) * p.ElementBytes
	}
	return min(cells.Len()*g.CellElements(), arith.Product(g.Shape)) * p.ElementBytes
}

// BlockBytes returns the size of a whole block.
func (p Plan) BlockBytes() int64 { return p.Block.CellElements() * p.ElementBytes }

// Blocks returns the blocks that have a chunk to write.
func (p Plan) Blocks() List { return p.blocks }

// A Step is the work on one block.
type Step struct {
	Block   int64
	Turn    int // which of the HeldBlocks it is
	Box     Box
	Sources List // in a single pass, the chunks to read
	Targets List
	Gaps    bool // parts of the targets may lie in no stored chunk
}

// Steps yields the blocks in order.
func (p Plan) Steps() iter.Seq[Step] {
	return func(yield func(Step) bool) {
		sources := p.byBlock(p.Source, p.Sources)
		targets := p.byBlock(p.Target, p.Targets)
		for i := range p.blocks.Len() {
			step := Step{Block: p.blocks.At(i), Turn: int(i) % p.HeldBlocks, Box: NewBox(len(p.Block.Shape))}
			p.Block.Box(step.Block, step.Box)
			step.Targets = targets(step)
			step.Gaps = p.Sources.Len() < p.Source.Cells()
			if p.Passes == 1 {
				step.Sources = sources(step)
				step.Gaps = step.Sources.Len() < p.Source.Overlapping(step.Box).Len()
			}
			if !yield(step) {
				return
			}
		}
	}
}

// byBlock returns a function that gives those of the cells that start in a step's block.
func (p Plan) byBlock(g Grid, cells List) func(Step) List {
	if cells.Len() == g.Cells() {
		return func(step Step) List { return g.Overlapping(step.Box) }
	}
	sorted := map[int64]Some{}
	box := NewBox(len(g.Shape))
	for i := range cells.Len() {
		g.Box(cells.At(i), box)
		block := p.Block.At(box.Start)
		sorted[block] = append(sorted[block], cells.At(i))
	}
	return func(step Step) List { return sorted[step.Block] }
}
