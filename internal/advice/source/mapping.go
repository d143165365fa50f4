package source

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// An indexSet is the indices that a regular selection takes on one axis.
type indexSet struct {
	start, stride, block int64
	size                 int64 // how many they are, or h5.Unlimited
}

// at returns the index with a number, counted from 0.
func (s indexSet) at(number int64) int64 { return s.start + number/s.block*s.stride + number%s.block }

// below returns how many of the indices are less than index.
func (s indexSet) below(index int64) int64 {
	offset := max(index-s.start, 0)
	count := offset/s.stride*s.block + min(offset%s.stride, s.block)
	if s.size == h5.Unlimited {
		return count
	}
	return min(count, s.size)
}

// indexSets returns those of a selection, as h5.Mapping has it, in a dataset of this shape.
func indexSets(s storage.Selection, shape []int64) (sets []indexSet) {
	if s.Start == nil {
		s = storage.Box(make([]int64, len(shape)), shape)
	}
	for a, start := range s.Start {
		set := indexSet{start: start, stride: s.Stride[a], block: s.Block[a], size: s.Count[a] * s.Block[a]}
		if s.Count[a] == h5.Unlimited || s.Block[a] == h5.Unlimited {
			set.size = h5.Unlimited
		}
		if s.Count[a] == 1 || set.stride <= set.block || set.block < 1 {
			set.stride = 1
			set.block = 1
		}
		sets = append(sets, set)
	}
	return sets
}

// A mapping puts a box of a source into a virtual dataset, axis by axis.
type mapping struct {
	source    *Entry
	inVirtual []indexSet
	inSource  []indexSet // these have no gaps
	axes      []int      // for each axis of the source, that of the virtual dataset; -1 if it has one index
}

// newMapping reports false for a mapping that reshapes its values, or that skips some within its source.
func newMapping(m h5.Mapping, virtual, source *Entry) (mapping, bool) {
	made := mapping{source: source, inVirtual: indexSets(m.InVirtual, virtual.Shape), inSource: indexSets(m.InSource, source.Shape)}
	if len(made.inVirtual) != len(virtual.Shape) || len(made.inSource) != len(source.Shape) {
		return made, false
	}
	var long []int
	for a, set := range made.inVirtual {
		if set.size != 1 {
			long = append(long, a)
		}
	}
	for a, set := range made.inSource {
		axis := -1
		if set.size != 1 {
			if len(long) == 0 || made.inVirtual[long[0]].size != set.size {
				return made, false
			}
			axis = shift(&long)
		}
		made.axes = append(made.axes, axis)
		made.inSource[a].size = set.below(source.Shape[a])
		if set.stride > 1 || made.inSource[a].size == 0 {
			return made, false
		}
		if axis >= 0 {
			made.inVirtual[axis].size = made.inSource[a].size
		}
	}
	return made, len(long) == 0
}

// project returns the box of the source that a box of the virtual dataset takes, and whether it takes any.
func (m mapping) project(box storage.Selection) (storage.Selection, bool) {
	for a, set := range m.inVirtual {
		if set.below(box.Start[a]) == set.below(box.End(a)) {
			return storage.Selection{}, false
		}
	}
	var start, extent []int64
	for a, axis := range m.axes {
		from, to := int64(0), int64(1)
		if axis >= 0 {
			from = m.inVirtual[axis].below(box.Start[axis])
			to = m.inVirtual[axis].below(box.End(axis))
		}
		start = append(start, m.inSource[a].at(from))
		extent = append(extent, to-from)
	}
	return storage.Box(start, extent), true
}

// piece returns the extents of the part of a source's box that the mapping takes, and those that this part spans in the
// virtual dataset. Both are nil if it takes none.
func (m mapping) piece(box storage.Selection) (inSource, inVirtual []int64) {
	for a, set := range m.inSource {
		if set.below(box.Start[a]) == set.below(box.End(a)) {
			return nil, nil
		}
	}
	inVirtual = slices.Repeat([]int64{1}, len(m.inVirtual))
	for a, set := range m.inSource {
		from, to := set.below(box.Start[a]), set.below(box.End(a))
		inSource = append(inSource, to-from)
		if axis := m.axes[a]; axis >= 0 {
			inVirtual[axis] = m.inVirtual[axis].at(to-1) - m.inVirtual[axis].at(from) + 1
		}
	}
	return inSource, inVirtual
}

// sameShape compares two boxes as H5S_select_shape_same does: from their last axes, with any further ones of extent 1.
func sameShape(a, b []int64) bool {
	significant := func(extents []int64) []int64 {
		for len(extents) > 0 && extents[0] == 1 {
			extents = extents[1:]
		}
		return extents
	}
	return slices.Equal(significant(a), significant(b))
}

// axesToLoopOver returns the fewest leading axes of the virtual dataset on which a call must take one index, so that a
// piece has the same shape on both sides. It also returns the elements that are then left in the piece.
func (m mapping) axesToLoopOver(inSource, inVirtual []int64) (axes int, elements int64) {
	inSource = slices.Clone(inSource)
	inVirtual = slices.Clone(inVirtual)
	for ; !sameShape(inSource, inVirtual); axes++ {
		inVirtual[axes] = 1
		if a := slices.Index(m.axes, axes); a >= 0 {
			inSource[a] = 1
		}
	}
	return axes, elementsOf(inSource)
}

func elementsOf(extents []int64) int64 { return storage.Dataset{Shape: extents}.Elements() }
