package plan

import (
	"iter"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A Kind is a kind of operation on a dataset.
type Kind uint8

// The kinds. Read and Write are the transfers.
const (
	Read          Kind = iota
	Write              // grows an extendable dataset as far as it reaches
	Extend             // grows an extendable dataset to at least a shape
	Flush              // hands what is buffered to the kernel
	ReopenDataset      // closes and opens the dataset, which empties its cache
	ReopenFile         // closes and opens the file too
	Skip               // does nothing; it replaces the flush after a read, in a pattern that mixes reads and writes
)

var kindNames = []string{"read", "write", "extend", "flush", "reopen the dataset", "reopen the file", "skip"}

// String returns the kind in words, such as "read".
func (k Kind) String() string { return kindNames[k] }

// Transfers reports whether the kind is Read or Write.
func (k Kind) Transfers() bool { return k <= Write }

// An Op is one call that a program makes.
type Op struct {
	Kind  Kind
	Boxes []storage.Selection // what a transfer selects; several boxes form one selection, as an index list does
	Shape []int64             // of Extend
	Field *storage.Field      // the part of each element that a read takes, or nil for all; not to be changed
}

// Bytes returns the size of the operation's data in the program, where elements are of type t.
func (op *Op) Bytes(t storage.Type) int64 {
	if op.Field != nil {
		t = op.Field.Type
	}
	return op.Elements() * t.Size
}

// Elements returns how many elements the operation's boxes select.
func (op *Op) Elements() int64 {
	var count int64
	for i := range op.Boxes {
		box := &op.Boxes[i] // Selection.Elements would copy it, which shows in 256-byte transfers
		elements := int64(1)
		for a, blocks := range box.Count {
			elements *= blocks * box.Block[a]
		}
		count += elements
	}
	return count
}

// reset gives op a kind and a number of boxes, and keeps the memory of the boxes that it had.
func (op *Op) reset(kind Kind, boxes int) {
	op.Kind = kind
	op.Shape = op.Shape[:0]
	op.Field = nil
	if len(op.Boxes) != boxes {
		op.Boxes = slices.Grow(op.Boxes[:0], boxes)[:boxes]
	}
}

// A Sequence is a numbered, repeatable series of operations on one dataset, between opening
// its file and closing it. It is immutable and safe for concurrent use. Apply makes one from
// a pattern, and NewList from explicit operations.
type Sequence interface {
	// Dataset returns the dataset in which every operation is valid.
	Dataset() storage.Dataset
	// Len returns the number of operations.
	Len() int64
	// Op sets op to operation i, for i in [0, Len). op is the zero value or the result of an
	// earlier call, whose memory is reused. The caller may change the values in it.
	Op(i int64, op *Op)
	// Totals sums up the operations.
	Totals() Totals
	// String names the sequence in reports.
	String() string
}

// Totals sum up a sequence.
type Totals struct {
	Reads, Writes               int64
	Extends, Flushes            int64
	DatasetReopens, FileReopens int64
	ReadBytes, WrittenBytes     int64
	LargestBytes                int64 // of one transfer
	MostBoxes                   int64 // in one transfer
	BatchWrites                 int64 // the writes that have several boxes
	FieldReads                  int64 // the reads that take one field; only its bytes count
}

// Transfers returns the number of reads and writes.
func (t Totals) Transfers() int64 { return t.Reads + t.Writes }

// Bytes returns the size of all transfers together.
func (t Totals) Bytes() int64 { return t.ReadBytes + t.WrittenBytes }

// add counts operations of one kind, which move the given bytes in all.
func (t *Totals) add(kind Kind, count, bytes int64) {
	switch kind {
	case Read:
		t.Reads += count
		t.ReadBytes += bytes
	case Write:
		t.Writes += count
		t.WrittenBytes += bytes
	case Extend:
		t.Extends += count
	case Flush:
		t.Flushes += count
	case ReopenDataset:
		t.DatasetReopens += count
	case ReopenFile:
		t.FileReopens += count
	}
}

// walkTotals finds a sequence's totals by walking it.
func walkTotals(s Sequence) Totals {
	var totals Totals
	element := s.Dataset().Type
	for op := range Ops(s) {
		bytes := op.Bytes(element)
		totals.add(op.Kind, 1, bytes)
		totals.LargestBytes = max(totals.LargestBytes, bytes)
		totals.MostBoxes = max(totals.MostBoxes, int64(len(op.Boxes)))
		if op.Kind == Write && len(op.Boxes) > 1 {
			totals.BatchWrites++
		}
		if op.Field != nil {
			totals.FieldReads++
		}
	}
	return totals
}

// Ops yields the operations in order. Each is valid until the next.
func Ops(s Sequence) iter.Seq[*Op] {
	return func(yield func(*Op) bool) {
		var op Op
		for i := range s.Len() {
			s.Op(i, &op)
			if !yield(&op) {
				return
			}
		}
	}
}

// Collect returns a copy of every operation.
func Collect(s Sequence) []Op {
	ops := make([]Op, s.Len())
	for i := range ops {
		s.Op(int64(i), &ops[i])
	}
	return ops
}
