package storagetest

import (
	"math/rand/v2"
	"slices"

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

// selections draws n strided selections. Every third is the one before it moved to the
// origin, and every sixth is empty.
func (m *mirror) selections(n int) []storage.Selection {
	shape := m.dataset.Shape
	list := make([]storage.Selection, n)
	for i := range list {
		s := storage.Box(shape, shape)
		for a, size := range shape {
			s.Start[a] = m.random.Int64N(size)
			s.Block[a] = 1 + m.random.Int64N(size-s.Start[a])*int64(i%2)
			s.Stride[a] = s.Block[a] + m.random.Int64N(3)*int64(min(i%4, 1))
			s.Count[a] = 1 + m.random.Int64N((size-s.Start[a]-s.Block[a])/s.Stride[a]+1)
			if size > 500 && s.Stride[a] > s.Block[a] { // few runs, to stay quick
				s.Count[a] = min(s.Count[a], 5)
			}
		}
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

// each calls visit with every selected element, in row-major order.
func (m *mirror) each(s storage.Selection, axis int, index int64, visit func(element []byte)) {
	if size := m.dataset.Type.Size; axis == len(s.Start) {
		visit(m.data[index*size:][:size])
		return
	}
	for block := range s.Count[axis] {
		for i := range s.Block[axis] {
			m.each(s, axis+1, index*m.dataset.Shape[axis]+s.Start[axis]+block*s.Stride[axis]+i, visit)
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
	p := slices.Grow([]byte{}, int(s.Elements()*m.dataset.Type.Size))
	m.each(s, 0, 0, func(element []byte) { p = append(p, element...) })
	return p
}
