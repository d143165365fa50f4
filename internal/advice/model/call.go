package model

import (
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

const (
	conversionBytes = 1 << 20 // the library converts elements in a buffer of this size
	listWork        = 10      // the effort of making one box of a list
)

// A call is the work that a transfer takes whatever the cache holds. It is spread over the
// elements, so that a part of a transfer bears its share.
type call struct {
	elementBytes int64   // in the caller's buffer
	field, swaps bool    // it reads one field; it reverses the byte order
	byElement    bool    // the library finds each element's chunk on its own
	boxes, pairs float64 // ListedBoxes and ListPairs, for each element
}

func (s *simulation) newCall(op *plan.Op) call {
	t := s.Dataset.Type
	if op.Field != nil {
		t = op.Field.Type
	}
	c := call{elementBytes: t.Size, field: op.Field != nil, swaps: s.Swaps && ForeignOrder(t)}
	// Where the selection has another shape in the file than in the buffer, the library finds
	// each element's chunk on its own. It has a shortcut for one axis.
	c.byElement = len(s.Dataset.Chunk) > 1 && hasGaps(op)
	if len(op.Boxes) > 1 {
		elements := float64(max(op.Elements(), 1))
		scattered := float64(scatteredBoxes(op.Boxes))
		c.boxes = float64(len(op.Boxes)) / elements
		if !s.QuickLists {
			c.pairs = scattered * scattered / 2 / elements
		}
	}
	return c
}

// ForeignOrder reports whether a type's bytes are in another order than a little-endian machine's.
func ForeignOrder(t storage.Type) bool { return t.BigEndian && t.Size > 1 }

// hasGaps reports whether a transfer leaves out elements of the box around its selection.
func hasGaps(op *plan.Op) bool {
	if len(op.Boxes) > 1 {
		return op.Elements() < plan.Around(op.Boxes...).Elements()
	}
	box := &op.Boxes[0]
	for a, blocks := range box.Count {
		if blocks > 1 && box.Stride[a] > box.Block[a] {
			return true
		}
	}
	return false
}

// scatteredBoxes counts the boxes whose distance from the previous one differs from the distance before. Evenly
// spaced boxes merge at no cost.
func scatteredBoxes(boxes []storage.Selection) int {
	var count int
	for n := 2; n < len(boxes); n++ {
		for a, start := range boxes[n].Start {
			if start-boxes[n-1].Start[a] != boxes[n-1].Start[a]-boxes[n-2].Start[a] {
				count++
				break
			}
		}
	}
	return count
}

// countWanted counts bytes of the dataset as asked for, and the runs in which they are copied.
func (s *simulation) countWanted(bytes, runs int64) {
	c := &s.call
	elements := float64(bytes / s.Dataset.Type.Size)
	wanted := elements * float64(c.elementBytes)
	s.simulatedBytes += wanted
	s.cost[WantedBytes] += wanted
	s.cost[Runs] += float64(runs)
	s.cost[ListedBoxes] += elements * c.boxes
	s.cost[ListPairs] += elements * c.pairs
	if c.field {
		s.cost[RecordBytes] += float64(bytes)
	}
	if c.swaps {
		s.cost[SwappedBytes] += wanted
	}
	if c.byElement {
		s.cost[MappedIndices] += elements * float64(len(s.Dataset.Shape))
	} else if s.Dataset.Chunk != nil {
		s.cost[MappedIndices] += s.Reshaped * elements * float64(len(s.Dataset.Shape))
	}
}
