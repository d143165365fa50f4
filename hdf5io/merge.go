package hdf5io

import (
	"cmp"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A merger turns the data of several selections, one after the other, into that of their union in
// row-major order, which is how the library takes it. It keeps its memory from one call to the next.
type merger struct {
	selections []storage.Selection
	from, to   []byte
	levels     [storage.MaxRank + 1][]part // by axis
}

// A part is the data that one selection has at fixed indices of the slower axes.
type part struct {
	selection    int
	offset, size int64 // in bytes
	next         int64 // how many of its indices along this axis are done
}

// merge returns the union's data, which may be p. Where selections overlap, the last one counts.
func (m *merger) merge(selections []storage.Selection, p []byte, elementBytes int64) []byte {
	parts := m.levels[0][:0]
	var offset, end int64
	inOrder := true
	for i := range selections {
		s := &selections[i]
		size := s.Elements() * elementBytes
		if size == 0 {
			continue
		}
		parts = append(parts, part{selection: i, offset: offset, size: size})
		offset += size
		inOrder = inOrder && s.Start[0] >= end
		end = s.End(0)
	}
	m.levels[0] = parts
	if inOrder {
		return p
	}
	m.selections = selections
	m.from = p
	m.to = slices.Grow(m.to[:0], len(p))
	m.along(0, parts)
	m.selections = nil
	m.from = nil
	return m.to
}

// along appends the union of parts that have the same indices on the axes before the given one.
func (m *merger) along(axis int, parts []part) {
	if axis == len(m.selections[0].Start) { // they are all the same element
		m.to = append(m.to, m.data(slices.MaxFunc(parts, bySelection))...)
		return
	}
	slices.SortFunc(parts, func(a, b part) int {
		return cmp.Compare(m.selections[a.selection].Start[axis], m.selections[b.selection].Start[axis])
	})
	for len(parts) > 0 {
		n := 1
		end := m.selections[parts[0].selection].End(axis)
		for ; n < len(parts) && m.selections[parts[n].selection].Start[axis] < end; n++ {
			end = max(end, m.selections[parts[n].selection].End(axis))
		}
		switch {
		case n == 1:
			m.to = append(m.to, m.data(parts[0])...)
		case m.plainRuns(axis, parts[:n]):
			m.overlay(axis, parts[:n], end)
		default:
			m.interleave(axis, parts[:n])
		}
		parts = parts[n:]
	}
}

func (m *merger) data(p part) []byte { return m.from[p.offset:][:p.size] }

func bySelection(a, b part) int { return cmp.Compare(a.selection, b.selection) }

// plainRuns reports whether each part is one run of elements.
func (m *merger) plainRuns(axis int, parts []part) bool {
	return !slices.ContainsFunc(parts, func(p part) bool {
		s := &m.selections[p.selection]
		return axis < len(s.Start)-1 || s.Count[axis] > 1 && s.Stride[axis] > s.Block[axis]
	})
}

// overlay appends runs that overlap, and together reach from the first one's start to end.
func (m *merger) overlay(axis int, runs []part, end int64) {
	first := &m.selections[runs[0].selection]
	elementBytes := runs[0].size / (first.Count[axis] * first.Block[axis])
	done := len(m.to)
	m.to = m.to[:done+int((end-first.Start[axis])*elementBytes)]
	slices.SortFunc(runs, bySelection)
	for _, run := range runs {
		shift := m.selections[run.selection].Start[axis] - first.Start[axis]
		copy(m.to[done:][shift*elementBytes:], m.data(run))
	}
}

// interleave appends parts whose ranges overlap along an axis, one index at a time.
func (m *merger) interleave(axis int, parts []part) {
	for {
		index := int64(math.MaxInt64)
		inner := m.levels[axis+1][:0]
		for i := range parts {
			index = min(index, m.nextIndex(axis, &parts[i]))
		}
		if index == math.MaxInt64 {
			return
		}
		for i := range parts {
			p := &parts[i]
			if m.nextIndex(axis, p) != index {
				continue
			}
			s := &m.selections[p.selection]
			size := p.size / (s.Count[axis] * s.Block[axis])
			inner = append(inner, part{selection: p.selection, offset: p.offset + p.next*size, size: size})
			p.next++
		}
		m.levels[axis+1] = inner
		m.along(axis+1, inner)
	}
}

// nextIndex returns the first index along an axis that is not done, or math.MaxInt64.
func (m *merger) nextIndex(axis int, p *part) int64 {
	s := &m.selections[p.selection]
	block := s.Block[axis]
	switch {
	case p.next == s.Count[axis]*block:
		return math.MaxInt64
	case block == 1:
		return s.Start[axis] + p.next*s.Stride[axis]
	}
	return s.Start[axis] + p.next/block*s.Stride[axis] + p.next%block
}
