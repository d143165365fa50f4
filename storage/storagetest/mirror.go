package storagetest

import (
	"math/rand/v2"

	"github.com/h5gauge/h5gauge/storage"
)

// A mirror is what a dataset should hold, kept in memory element by element, so that the
// suite shares no addressing code with the back ends.
type mirror struct {
	dataset storage.Dataset
	data    []byte
	random  *rand.Rand
}

func newMirror(d storage.Dataset) *mirror {
	return &mirror{dataset: d, data: make([]byte, d.Bytes()), random: rand.New(rand.NewPCG(1, 2))}
}

// selections draws n strided selections. Every second has blocks of several elements, and all but
// every fourth may have gaps. Every third is the one before it moved to the origin, and every
// sixth is empty.
func (m *mirror) selections(n int) []storage.Selection {
	shape := m.dataset.Shape
	list := make([]storage.Selection, n)
	for i := range list {
		blocks := i%2 == 1
		gaps := i%4 != 0
		s := m.selection(blocks, gaps)
		if i%3 == 1 {
			s = list[i-1]
			s.Start = make([]int64, len(shape))
		}
		if i%6 == 2 {
			s.Count[m.random.IntN(len(shape))] = 0
		}
		list[i] = s
	}
	return list
}

func (m *mirror) selection(blocks, gaps bool) storage.Selection {
	shape := m.dataset.Shape
	s := storage.Box(shape, shape)
	for a, size := range shape {
		s.Start[a] = m.random.Int64N(size)
		room := size - s.Start[a]
		// Both are drawn even if unused, so that the other draws do not depend on the kind of selection.
		extra := m.random.Int64N(room)
		gap := m.random.Int64N(3)
		if blocks {
			s.Block[a] += extra
		}
		s.Stride[a] = s.Block[a]
		if gaps {
			s.Stride[a] += gap
		}
		most := (room-s.Block[a])/s.Stride[a] + 1
		s.Count[a] = 1 + m.random.Int64N(most)
		if size > 500 && s.Stride[a] > s.Block[a] { // few runs, to stay quick
			s.Count[a] = min(s.Count[a], 5)
		}
	}
	return s
}

// each calls visit with every selected element, in row-major order.
func (m *mirror) each(s storage.Selection, axis int, index int64, visit func(element []byte)) {
	if axis == len(s.Start) {
		size := m.dataset.Type.Size
		visit(m.data[index*size:][:size])
		return
	}
	for block := range s.Count[axis] {
		for i := range s.Block[axis] {
			position := s.Start[axis] + block*s.Stride[axis] + i
			m.each(s, axis+1, index*m.dataset.Shape[axis]+position, visit)
		}
	}
}

// overwrite gives the selected elements new values, and returns them.
func (m *mirror) overwrite(s storage.Selection) []byte {
	m.each(s, 0, 0, func(element []byte) {
		for i := range element {
			element[i] = byte(m.random.Uint32())
		}
	})
	return m.read(s)
}

func (m *mirror) read(s storage.Selection) []byte {
	p := make([]byte, 0, s.Elements()*m.dataset.Type.Size)
	m.each(s, 0, 0, func(element []byte) { p = append(p, element...) })
	return p
}

// valueCounts returns how many of the elements that any selection has hold each value.
func (m *mirror) valueCounts(selections []storage.Selection) map[string]int {
	counts := map[string]int{}
	seen := map[*byte]bool{}
	for _, s := range selections {
		m.each(s, 0, 0, func(element []byte) {
			if !seen[&element[0]] {
				seen[&element[0]] = true
				counts[string(element)]++
			}
		})
	}
	return counts
}
