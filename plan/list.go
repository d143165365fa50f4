package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A List is a Sequence of explicit operations, such as a program was seen to make.
type List struct {
	from   listArgs
	totals Totals
	before []int64 // before[i] is the size of operations [0, i)
}

// A listArgs holds the arguments of NewList.
type listArgs struct {
	Layout storage.Dataset
	Name   string
	Ops    []Op
}

// NewList returns the sequence of the given operations, which it copies. At least one must be
// a transfer that selects something. The name stands for the sequence in reports.
func NewList(d storage.Dataset, name string, ops []Op) (*List, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	list := &List{from: listArgs{Layout: d, Name: name, Ops: make([]Op, len(ops))}}
	list.before = make([]int64, len(ops)+1)
	for i := range ops {
		if err := checkOp(d, &ops[i]); err != nil {
			return nil, fmt.Errorf("operation %d: %w", i, err)
		}
		list.from.Ops[i].copyFrom(&ops[i])
		list.before[i+1] = list.before[i] + ops[i].Bytes(d.Type)
	}
	list.totals = walkTotals(list)
	if list.totals.Bytes() == 0 {
		return nil, errors.New("the list moves no data; give it a read or a write")
	}
	return list, nil
}

// checkOp returns an error if op is not valid in d.
func checkOp(d storage.Dataset, op *Op) error {
	switch {
	case op.Kind > Skip:
		return fmt.Errorf("kind %d is unknown", op.Kind)
	case op.Kind.Transfers() != (len(op.Boxes) > 0):
		return errors.New("reads and writes have boxes, and no other operation has")
	case op.Field != nil && (op.Kind != Read || !slices.Contains(d.Fields, *op.Field)):
		return errors.New("only a read can take one field, and only one that the dataset has")
	case op.Kind == Extend:
		return d.CheckExtension(op.Shape)
	}
	var elements int64
	for _, box := range op.Boxes {
		elements += box.Elements() // unlike op.Elements, this does not panic on a malformed box
	}
	return d.CheckSlabs(op.Boxes, int(elements*d.Type.Size))
}

// copyFrom makes op a deep copy of another operation, reusing op's memory.
func (op *Op) copyFrom(from *Op) {
	op.reset(from.Kind, len(from.Boxes))
	op.Shape = append(op.Shape, from.Shape...)
	op.Field = from.Field
	for i, box := range from.Boxes {
		to := &op.Boxes[i]
		to.Start = append(to.Start[:0], box.Start...)
		to.Stride = append(to.Stride[:0], box.Stride...)
		to.Count = append(to.Count[:0], box.Count...)
		to.Block = append(to.Block[:0], box.Block...)
	}
}

// Dataset implements Sequence.
func (l *List) Dataset() storage.Dataset { return l.from.Layout }

// Len implements Sequence.
func (l *List) Len() int64 { return int64(len(l.from.Ops)) }

// Op implements Sequence.
func (l *List) Op(i int64, op *Op) { op.copyFrom(&l.from.Ops[i]) }

// Totals implements Sequence.
func (l *List) Totals() Totals { return l.totals }

// Bytes returns the size of operations [from, to) together, without walking them.
func (l *List) Bytes(from, to int64) int64 { return l.before[to] - l.before[from] }

// fits reports whether every operation is valid in d too, and moves the same bytes there.
func (l *List) fits(d storage.Dataset) bool {
	own := l.from.Layout
	sameElements := d.Type == own.Type && slices.Equal(d.Fields, own.Fields)
	return sameElements && slices.Equal(d.Shape, own.Shape) && (d.Extendable || l.totals.Extends == 0)
}

// String returns the list's name.
func (l *List) String() string { return l.from.Name }
