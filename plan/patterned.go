package plan

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/shuffle"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

// MaxBatch is the most boxes that a pattern may put into one call.
const MaxBatch = 1 << 20

// A Patterned is the Sequence of a pattern: a transfer for each box or batch of boxes, with what
// the pattern's options put between them. Its memory does not depend on its length. The boxes of
// a batch are sorted by their corners, as an index list is.
type Patterned struct {
	from  applyArgs
	plan  *Plan
	batch int64          // boxes in each transfer but the last
	field *storage.Field // nil for whole elements
	cycle []Kind         // a transfer, and what follows it
	plain bool           // each operation transfers one box of whole elements

	mixedTotals func() Totals // nil unless some transfers read and others write
}

// An applyArgs holds the arguments of Apply.
type applyArgs struct {
	Layout storage.Dataset
	Source Pattern
	Kind   Kind
	Seed   uint64
}

// Apply returns the sequence that reads or writes d with a pattern. Only a random walk
// depends on the seed. Reading flushes nothing, and a field can only be read.
func Apply(d storage.Dataset, p Pattern, kind Kind, seed uint64) (*Patterned, error) {
	if !kind.Transfers() {
		return nil, fmt.Errorf("a pattern is read or written, and kind %d is neither", kind)
	}
	boxes, err := New(d, p, seed)
	if err != nil {
		return nil, err
	}
	s := &Patterned{
		from:  applyArgs{Layout: d, Source: p, Kind: kind, Seed: seed},
		plan:  boxes,
		batch: min(max(p.Batch, 1), boxes.length),
		cycle: []Kind{kind},
	}
	if s.batch > MaxBatch {
		return nil, fmt.Errorf("batch=%d is too large for one call; the limit is %s", p.Batch, units.Size(MaxBatch))
	}
	if p.Field != "" {
		if kind == Write {
			return nil, errors.New("a single field cannot be written; use field= only to read")
		}
		field, err := d.Field(p.Field)
		if err != nil {
			return nil, fmt.Errorf("field=%s: %w", formatName(p.Field), err)
		}
		s.field = &field
	}
	if p.Reads > 0 {
		if kind == Read {
			return nil, errors.New("reads= mixes reads into writes; use it with --update")
		}
		s.mixedTotals = sync.OnceValue(func() Totals { return walkTotals(s) })
	}
	if p.Flush && kind == Write {
		s.cycle = append(s.cycle, Flush)
	}
	if p.Reopen {
		s.cycle = append(s.cycle, ReopenFile)
	}
	s.plain = s.batch == 1 && s.field == nil && len(s.cycle) == 1 && p.Reads == 0
	return s, nil
}

// Pattern returns the pattern that was applied.
func (p *Patterned) Pattern() Pattern { return p.from.Source }

// Plan returns the boxes.
func (p *Patterned) Plan() *Plan { return p.plan }

// Dataset implements Sequence.
func (p *Patterned) Dataset() storage.Dataset { return p.from.Layout }

// String returns the pattern as Parse reads it.
func (p *Patterned) String() string { return p.from.Source.String() }

// Len implements Sequence.
func (p *Patterned) Len() int64 { return p.opsFor(p.plan.length) }

// Op implements Sequence.
func (p *Patterned) Op(i int64, op *Op) {
	if p.plain { // the common case, kept short
		op.reset(p.from.Kind, 1)
		p.plan.Box(i, &op.Boxes[0])
		return
	}
	first := p.begin(i, p.plan.length, op)
	for n := range op.Boxes {
		p.plan.Box(first+int64(n), &op.Boxes[n])
	}
	sortBoxes(op.Boxes)
}

// sortBoxes orders the boxes of a batch by their corners.
func sortBoxes(boxes []storage.Selection) {
	if len(boxes) > 1 {
		slices.SortFunc(boxes, func(a, b storage.Selection) int { return slices.Compare(a.Start, b.Start) })
	}
}

// Totals implements Sequence. It walks the boxes only of a mix, and once. With batches, LargestBytes takes no
// box to be clipped, and a box that a batch holds twice counts twice.
func (p *Patterned) Totals() Totals {
	if p.mixedTotals != nil {
		return p.mixedTotals()
	}
	boxes := p.plan.length
	transfers := arith.CeilDiv(boxes, p.batch)
	bytes := p.programBytes(p.plan.Bytes())
	totals := Totals{LargestBytes: min(p.batch*p.programBytes(p.plan.BoxBytes()), bytes), MostBoxes: p.batch}
	totals.add(p.from.Kind, transfers, bytes)
	if slices.Contains(p.cycle, Flush) {
		totals.Flushes = transfers
	}
	if p.from.Source.Reopen {
		totals.FileReopens = transfers - 1
	}
	if p.field != nil {
		totals.FieldReads = transfers
	}
	if p.from.Kind == Write && p.batch > 1 {
		totals.BatchWrites = arith.CeilDiv(boxes-1, p.batch) // a last box on its own is no batch
	}
	return totals
}

// programBytes returns how many bytes the program takes out of whole elements of the given total size.
func (p *Patterned) programBytes(bytes int64) int64 {
	if p.field == nil {
		return bytes
	}
	return bytes / p.plan.elementSize * p.field.Type.Size
}

// opsFor returns the number of operations that it takes to transfer a number of boxes.
func (p *Patterned) opsFor(boxes int64) int64 {
	ops := arith.CeilDiv(boxes, p.batch) * int64(len(p.cycle))
	if p.from.Source.Reopen && boxes > 0 {
		return ops - 1 // the file is not opened again after the last
	}
	return ops
}

// begin sets op to operation i of a sequence with the given number of boxes, but leaves the places of op's boxes
// to the caller. It returns how many boxes come before them.
func (p *Patterned) begin(i, boxes int64, op *Op) (first int64) {
	if p.plain {
		op.reset(p.from.Kind, 1)
		return i
	}
	period := int64(len(p.cycle))
	if i%period != 0 {
		kind := p.cycle[i%period]
		if kind == Flush && p.kindOf(i/period) == Read {
			kind = Skip
		}
		op.reset(kind, 0)
		return 0
	}
	first = i / period * p.batch
	op.reset(p.kindOf(i/period), int(min(p.batch, boxes-first)))
	op.Field = p.field
	return first
}

// kindOf returns the direction of a numbered transfer. Of each hundred, Pattern.Reads are reads, in a seeded
// order.
func (p *Patterned) kindOf(transfer int64) Kind {
	reads := p.from.Source.Reads
	if reads > 0 && shuffle.At(transfer%100, 100, mix(p.plan.seed+uint64(transfer/100))) < reads {
		return Read
	}
	return p.from.Kind
}

// NoBox makes a box of a Subset select nothing, as a collective call needs of a process
// that has no box left.
const NoBox = -1

// Subset returns a sequence like p with the given number of boxes, in batches like p's. For each turn, pick
// returns the number of a box in the Plan, or NoBox.
func (p *Patterned) Subset(boxes int64, pick func(turn int64) int64) Sequence {
	return &subset{Patterned: p, boxes: boxes, pick: pick}
}

// A subset is a Sequence of some of a pattern's boxes.
type subset struct {
	*Patterned
	boxes int64
	pick  func(turn int64) int64
}

func (s *subset) Len() int64     { return s.opsFor(s.boxes) }
func (s *subset) Totals() Totals { return walkTotals(s) }

func (s *subset) Op(i int64, op *Op) {
	first := s.begin(i, s.boxes, op)
	for n := range op.Boxes {
		box := s.pick(first + int64(n))
		s.plan.Box(max(box, 0), &op.Boxes[n])
		if box == NoBox {
			clear(op.Boxes[n].Count)
		}
	}
	sortBoxes(op.Boxes)
}
