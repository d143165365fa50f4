package payload

import (
	"errors"

	"github.com/h5gauge/h5gauge/internal/base/aligned"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A listPool holds a field's values for boxes that follow no pattern, one after the other.
// Once it is full, further boxes take the values of earlier ones.
type listPool struct {
	stamp
	buffer  []byte
	offsets map[uint64]int64 // by the box's fingerprint
}

// listPoolSize returns the size of a listPool's buffer. It has room for at least a chunk's worth of values, so
// that no value repeats within a chunk.
func listPoolSize(s Spec, writes plan.Sequence) int64 {
	totals := writes.Totals()
	span := storage.Dataset{Shape: s.Span, Type: writes.Dataset().Type}
	return min(totals.WrittenBytes, max(s.PoolBytes, span.Bytes())) + totals.LargestBytes
}

func newListPool(s Spec, writes plan.Sequence) (*listPool, error) {
	element := writes.Dataset().Type
	size := listPoolSize(s, writes)
	p := &listPool{stamp: newStamp(element), buffer: aligned.Make(size), offsets: map[uint64]int64{}}
	room := size - writes.Totals().LargestBytes
	var next int64
	for op := range plan.Ops(writes) {
		for _, box := range op.Boxes {
			_, known := p.offsets[fingerprint(box)]
			if known || op.Kind != plan.Write || box.Elements() == 0 {
				continue
			}
			bytes := box.Elements() * element.Size
			p.offsets[fingerprint(box)] = next % room
			if next < room {
				if err := s.Field.Fill(withoutGaps(box), p.buffer[next:next+bytes]); err != nil {
					return nil, err
				}
			}
			next += bytes
		}
	}
	return p, nil
}

// withoutGaps returns the box of as many elements from the same corner, with no strides.
func withoutGaps(s storage.Selection) storage.Selection {
	box := storage.Box(s.Start, s.Count)
	for a, block := range s.Block {
		box.Count[a] *= block
	}
	return box
}

// fingerprint returns a hash of a selection. It is never 0, so that a stamp made of it always changes the data.
func fingerprint(s storage.Selection) uint64 {
	var hash uint64
	for a := range s.Start {
		for _, value := range [...]int64{s.Start[a], s.Stride[a], s.Count[a], s.Block[a]} {
			hash = (hash ^ uint64(value)) * 0x9e3779b97f4a7c15
			hash ^= hash >> 29
		}
	}
	return hash | 1
}

var errUnknownBox = errors.New("the pool has no data for a box that its sequence does not write")

// Lend implements Source.
func (p *listPool) Lend(s storage.Selection) ([]byte, error) {
	key := fingerprint(s)
	offset, ok := p.offsets[key]
	if !ok {
		return nil, errUnknownBox
	}
	return p.move(p.buffer[offset:][:s.Elements()*int64(p.elementBytes)], key), nil
}
