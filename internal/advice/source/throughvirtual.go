package source

import (
	"errors"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Virtual is the virtual dataset through which a Source was reached.
type Virtual struct {
	storage.Dataset
	entry *Entry
	all   []mapping
	own   []mapping // those of the Source
}

// Virtual returns the dataset through which the source was reached, or nil.
func (s *Source) Virtual() *Virtual { return s.virtual }

// readVirtual returns a virtual dataset with those of its mappings that can be followed.
func readVirtual(e *Entry) (*Virtual, error) {
	file, err := input.Open(e.File)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // read-only
	stored, err := file.Mappings(e.address)
	if err != nil {
		return nil, err
	}
	v := &Virtual{Dataset: e.Dataset, entry: e}
	v.Name = e.Label()
	for _, m := range stored {
		for block := 0; ; block++ {
			source := e.sourceNamed[numbered(m.Source, block)]
			if source == nil {
				break
			}
			isSeries := numbered(m.Source, 0) != numbered(m.Source, 1)
			part := m
			if isSeries {
				part.InVirtual = blockOf(m.InVirtual, int64(block))
			}
			if made, ok := newMapping(part, e, source); ok && checkLayout(&source.Description) == nil {
				v.all = append(v.all, made)
			}
			if !isSeries {
				break
			}
		}
	}
	return v, nil
}

// blockOf returns one block of a selection whose count is unlimited. A series of sources has one for each block.
func blockOf(s storage.Selection, block int64) storage.Selection {
	if a := slices.Index(s.Count, h5.Unlimited); a >= 0 {
		s.Start = slices.Clone(s.Start)
		s.Count = slices.Clone(s.Count)
		s.Start[a] += block * s.Stride[a]
		s.Count[a] = 1
	}
	return s
}

// through returns the virtual dataset as it is seen from one of its sources.
func (v Virtual) through(source *Entry) *Virtual {
	v.own = slices.DeleteFunc(slices.Clone(v.all), func(m mapping) bool { return m.source != source })
	return &v
}

// mostComparisons limits the pairs of a box and a mapping that a sample of the calls may have.
const mostComparisons = 1 << 20

// ChooseBusiest makes s the source of which some calls on its virtual dataset take most. Its errors continue the
// sentence "it is virtual, and ...".
func (s *Source) ChooseBusiest(ops []plan.Op) error {
	v := s.virtual
	if v == nil || len(v.all) == 0 {
		return errors.New("its mappings cannot be followed to a rectangular part of a source")
	}
	hasGaps := func(box storage.Selection) bool { return plan.Around(box).Elements() > box.Elements() }
	if slices.ContainsFunc(ops, func(op plan.Op) bool { return slices.ContainsFunc(op.Boxes, hasGaps) }) {
		return errors.New("h5gauge cannot follow strided selections to its sources")
	}
	taken := map[*Entry]int64{}
	var busiest *Entry
	for _, op := range ops[:min(len(ops), mostComparisons/len(v.all)+1)] {
		for _, m := range v.all {
			taken[m.source] += m.projectAll(op).Elements()
			if taken[m.source] > taken[busiest] {
				busiest = m.source
			}
		}
	}
	if busiest == nil {
		return errors.New("the calls reach none of its sources")
	}
	if err := s.describe(busiest); err != nil {
		return err
	}
	s.virtual = v.through(busiest)
	s.Choice = fmt.Sprintf("%s (shape %s) is virtual, and has no layout of its own. Figures are for %s:%s, "+
		"the most used of its %s. To change the layout, rewrite each source.",
		v.Name, units.List(v.Shape), busiest.File, busiest.Name, units.Plural(len(v.entry.Sources), "source"))
	return nil
}

// projectAll returns the call that the library makes on the mapping's source. It has no boxes if there is none.
func (m mapping) projectAll(op plan.Op) *plan.Op {
	projected := &plan.Op{Kind: op.Kind, Field: op.Field}
	for _, box := range op.Boxes {
		if part, takes := m.project(box); takes {
			projected.Boxes = append(projected.Boxes, part)
		}
	}
	return projected
}

// Project returns the calls on the source that some calls on the virtual dataset lead to: one for each mapping that a
// call touches. It stops early if they are very many, and returns nil if they move nothing.
func (v *Virtual) Project(ops []plan.Op) (projected []plan.Op) {
	const mostCalls = 200_000
	moves := false
	for i, op := range ops {
		if moves && (len(projected) >= mostCalls || i*len(v.own) >= 16*mostComparisons) {
			break
		}
		if op.Kind == plan.ReopenFile || op.Kind == plan.ReopenDataset {
			projected = append(projected, op)
		}
		for _, m := range v.own {
			if call := m.projectAll(op); len(call.Boxes) > 0 {
				projected = append(projected, *call)
				moves = true
			}
		}
	}
	if !moves {
		return nil
	}
	return projected
}

// A Mismatch describes the boxes of a source that have another shape in the caller's buffer, which is taken to have the
// axes of the virtual dataset. If the source is chunked, the library then finds each element's chunk on its own
// (H5D__virtual_read_one, and H5D__chunk_io_init_selections).
type Mismatch struct {
	Share float64 // of all elements

	InSource, InVirtual []int64 // the extents of the largest such box
	LoopAxes            int     // with one index on so many leading axes, its shapes are the same
	LoopElements        int64   // what a call then takes of the source
}

// Mismatch examines a sequence on the source.
func (v *Virtual) Mismatch(s plan.Sequence) (found Mismatch) {
	var all, mismatched float64
	var comparisons int
	for op := range plan.Representatives(s) {
		for _, box := range op.Boxes {
			for _, m := range v.own {
				inSource, inVirtual := m.piece(box)
				if inSource == nil {
					continue
				}
				elements := elementsOf(inSource)
				all += float64(elements)
				if sameShape(inSource, inVirtual) {
					continue
				}
				mismatched += float64(elements)
				if found.InSource == nil || elements > elementsOf(found.InSource) {
					found.InSource = inSource
					found.InVirtual = inVirtual
					found.LoopAxes, found.LoopElements = m.axesToLoopOver(inSource, inVirtual)
				}
			}
			comparisons += len(v.own)
		}
		if comparisons > mostComparisons {
			break
		}
	}
	found.Share = mismatched / max(all, 1)
	return found
}
