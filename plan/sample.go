package plan

import (
	"iter"
	"math/rand/v2"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/storage"
)

// Bounds returns the box around the Representatives of s and its last box.
func Bounds(s Sequence) storage.Selection {
	var span Span
	for op := range Representatives(s) {
		span.Add(op.Boxes...)
	}
	if p, ok := s.(*Patterned); ok {
		var last storage.Selection
		p.plan.Box(p.plan.length-1, &last)
		span.Add(last)
	}
	return span.Box()
}

// SampleBoxes returns boxes that stand for all of a sequence's: count of a pattern's, one at random from each
// equal stretch of it, and every box of any other sequence.
func SampleBoxes(s Sequence, count int64, random *rand.Rand) (boxes []storage.Selection) {
	p, ok := s.(*Patterned)
	if !ok {
		for _, op := range Collect(s) {
			boxes = append(boxes, op.Boxes...)
		}
		return boxes
	}
	length := p.plan.length
	boxes = make([]storage.Selection, min(count, length))
	stretch := float64(length) / float64(len(boxes))
	for n := range boxes {
		i := int64((float64(n) + random.Float64()) * stretch)
		p.plan.Box(min(i, length-1), &boxes[n])
	}
	return boxes
}

// Representatives yields transfers among which to look for the largest or the costliest. Of a pattern, these are
// the first and a sample spread over the rest; of any other sequence, all. Each is valid until the next.
func Representatives(s Sequence) iter.Seq[*Op] {
	if p, ok := s.(*Patterned); ok {
		s = p.sample()
	}
	return func(yield func(*Op) bool) {
		for op := range Ops(s) {
			if op.Kind.Transfers() && !yield(op) {
				return
			}
		}
	}
}

// MostChunks returns the most chunks of the given shape that one of the Representatives touches.
func MostChunks(s Sequence, chunk []int64) int64 {
	grid := NewGrid(s.Dataset().Shape, chunk)
	var most int64
	chunks := storage.ChunkGrid{Shape: grid.shape, Chunk: grid.chunk}.Len()
	for op := range Representatives(s) {
		var touched int64
		for _, box := range op.Boxes {
			touched += grid.Touched(box)
		}
		most = max(most, min(touched, chunks))
	}
	return most
}

const (
	patternSamples = 64      // enough transfers to see the different ways in which boxes lie on chunks
	sampledBoxes   = 1 << 14 // a limit on their boxes, since large batches need fewer transfers for that
)

// sample returns the first transfer, and then one at random from each equal stretch of the rest.
func (p *Patterned) sample() Sequence {
	samples := min(arith.CeilDiv(sampledBoxes, p.batch), patternSamples)
	if p.plan.length <= samples*p.batch {
		return p
	}
	stretch := p.plan.length / p.batch / samples
	return p.Subset(samples*p.batch, func(turn int64) int64 {
		transfer := turn / p.batch
		if transfer > 0 {
			transfer = transfer*stretch + int64(mix(uint64(transfer))%uint64(stretch))
		}
		return transfer*p.batch + turn%p.batch
	})
}
