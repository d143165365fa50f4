package blocks

import (
	"slices"
	"unsafe"

	"github.com/h5gauge/h5gauge/storage"
)

// An Array is a box of a dataset in memory, in row-major order.
type Array struct {
	Box
	Data []byte
}

// A loop is one axis of a copy, in bytes.
type loop struct{ count, to, from int64 }

// Copy copies a part that both arrays hold.
func Copy(to, from Array, part Box, elementBytes int64) {
	copyRepeated(to, from, part, elementBytes, loop{count: 1})
}

// copyRepeated is Copy for series.count parts of one shape, which lie series.to and series.from bytes apart.
func copyRepeated(to, from Array, part Box, elementBytes int64, series loop) {
	var room [storage.MaxRank + 1]loop
	loops := room[:0] // the fastest first
	var toAt, fromAt int64
	run := elementBytes
	toStride := elementBytes
	fromStride := elementBytes
	for a, count := range slices.Backward(part.Extent) {
		toAt += (part.Start[a] - to.Start[a]) * toStride
		fromAt += (part.Start[a] - from.Start[a]) * fromStride
		switch {
		case count == 1:
		case len(loops) == 0 && toStride == run && fromStride == run:
			run *= count
		default:
			loops = append(loops, loop{count, toStride, fromStride})
		}
		toStride *= to.Extent[a]
		fromStride *= from.Extent[a]
	}
	if series.count > 1 {
		loops = append(loops, series)
	}
	copyLoops(to.Data[toAt:], from.Data[fromAt:], loops, run)
}

// copyLoops copies run bytes at each step of nested loops, of which the last is the outermost.
func copyLoops(to, from []byte, loops []loop, run int64) {
	if len(loops) == 0 {
		copy(to[:run], from[:run])
		return
	}
	outer := loops[len(loops)-1]
	if len(loops) == 1 {
		copyRuns(to, from, outer, run)
		return
	}
	for i := range outer.count {
		copyLoops(to[i*outer.to:], from[i*outer.from:], loops[:len(loops)-1], run)
	}
}

// copyRuns moves short runs without a call for each, so that the processor waits for many at once.
func copyRuns(to, from []byte, l loop, run int64) {
	switch {
	case run == 1:
		copyInWords[[1]byte](to, from, l, run)
	case run < 4:
		copyInWords[[2]byte](to, from, l, run)
	case run < 8:
		copyInWords[[4]byte](to, from, l, run)
	case run < 16:
		copyInWords[[8]byte](to, from, l, run)
	case run < 32:
		copyInWords[[16]byte](to, from, l, run)
	case run <= 64:
		copyInWords[[32]byte](to, from, l, run)
	default:
		for i := range l.count {
			copy(to[i*l.to:][:run], from[i*l.from:][:run])
		}
	}
}

// copyInWords takes runs of one to two words, and moves the first and the last word of each.
func copyInWords[Word any](to, from []byte, l loop, run int64) {
	var word Word
	last := run - int64(unsafe.Sizeof(word))
	target := unsafe.Pointer(&to[:(l.count-1)*l.to+run][0]) // the slicing checks the bounds
	source := unsafe.Pointer(&from[:(l.count-1)*l.from+run][0])
	for i := range l.count {
		t := unsafe.Add(target, i*l.to)
		s := unsafe.Add(source, i*l.from)
		head := *(*Word)(s) // a direct assignment might overlap, and so would be a call
		tail := *(*Word)(unsafe.Add(s, last))
		*(*Word)(t) = head
		*(*Word)(unsafe.Add(t, last)) = tail
	}
}

// Repeat fills data with copies of an element.
func Repeat(data, element []byte) {
	for done := copy(data, element); done < len(data); done *= 2 {
		copy(data[done:], data[:done])
	}
}
