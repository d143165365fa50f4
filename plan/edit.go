package plan

import (
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// The functions in this file return a sequence as it would be after one change to the program.

// edit lays a changed copy of s on d. A pattern is changed by editPattern, and stays a pattern. Of any other
// sequence, each operation is replaced by what editOp returns; if editOp is nil, s is returned as it is.
func edit(s Sequence, d storage.Dataset, editPattern func(*Pattern), editOp func(Op) []Op) (Sequence, error) {
	if p, ok := s.(*Patterned); ok {
		pattern := p.from.Source
		editPattern(&pattern)
		return p.with(d, pattern)
	}
	if editOp == nil {
		return s, nil
	}
	var ops []Op
	for _, op := range Collect(s) {
		ops = append(ops, editOp(op)...)
	}
	return asSequence(NewList(d, s.String(), ops))
}

// dropping returns the edit that leaves out the operations of some kinds.
func dropping(kinds ...Kind) func(Op) []Op {
	return func(op Op) []Op {
		if slices.Contains(kinds, op.Kind) {
			return nil
		}
		return []Op{op}
	}
}

// KeptOpen returns s without any reopening of the file or the dataset.
func KeptOpen(s Sequence) (Sequence, error) {
	if totals := s.Totals(); totals.FileReopens+totals.DatasetReopens == 0 {
		return s, nil
	}
	return edit(s, s.Dataset(), func(p *Pattern) { p.Reopen = false }, dropping(ReopenFile, ReopenDataset))
}

// Reopening returns s with the file reopened between its transfers. An explicit list stays as it is,
// because it already says where the program reopens.
func Reopening(s Sequence) (Sequence, error) {
	return edit(s, s.Dataset(), func(p *Pattern) { p.Reopen = true }, nil)
}

// WithoutFlushes returns s without its flushes.
func WithoutFlushes(s Sequence) (Sequence, error) {
	return edit(s, s.Dataset(), func(p *Pattern) { p.Flush = false }, dropping(Flush))
}

// WithoutStrides returns s with every element of each strided box selected.
func WithoutStrides(s Sequence) (Sequence, error) {
	return edit(s, s.Dataset(), func(p *Pattern) { p.Stride = nil }, func(op Op) []Op {
		if len(op.Boxes) == 1 && op.Elements() > 0 { // several could come to overlap
			op.Boxes[0] = Around(op.Boxes[0])
		}
		return []Op{op}
	})
}

// WithoutFields returns s on d, reading whole elements where s reads one field of each.
func WithoutFields(s Sequence, d storage.Dataset) (Sequence, error) {
	return edit(s, d, func(p *Pattern) { p.Field = "" }, func(op Op) []Op {
		op.Field = nil
		return []Op{op}
	})
}

// WithBatchLimit returns s with at most limit boxes in each transfer.
func WithBatchLimit(s Sequence, limit int) (Sequence, error) {
	return edit(s, s.Dataset(), func(p *Pattern) { p.Batch = min(p.Batch, int64(limit)) }, func(op Op) (parts []Op) {
		if len(op.Boxes) == 0 {
			return []Op{op}
		}
		for boxes := range slices.Chunk(op.Boxes, limit) {
			parts = append(parts, Op{Kind: op.Kind, Boxes: boxes, Field: op.Field})
		}
		return parts
	})
}

// ChunkByChunk returns a sweep in the order that finishes each chunk before leaving it. Any other sequence
// stays as it is, since its order may matter.
func ChunkByChunk(s Sequence) (Sequence, error) {
	return edit(s, s.Dataset(), func(p *Pattern) {
		if p.Walk == Sweep {
			p.Walk = Chunks
		}
	}, nil)
}

// Counted returns the same operations under a name that gives their count and no weight.
func Counted(s Sequence) (Sequence, error) {
	return edit(s, s.Dataset(), func(p *Pattern) {
		p.Count = s.(*Patterned).plan.length
		p.Weight = 0
	}, nil)
}
