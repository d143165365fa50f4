package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/plan"
)

// mismatch returns what the mappings of a virtual dataset do to a sequence on its source. It is zero if there are none.
func (q *Question) mismatch(s plan.Sequence) source.Mismatch {
	if q.synthetic() || q.origin().Virtual() == nil || q.QuickMapping {
		return source.Mismatch{}
	}
	if q.Dataset.Chunk == nil || !slices.Equal(q.Dataset.Shape, q.origin().Shape) {
		return source.Mismatch{}
	}
	return q.origin().Virtual().Mismatch(s)
}

func withSameShapes(s scenario) (scenario, error) {
	s.setup.Reshaped = 0
	return s, nil
}

// virtualMapping finds calls whose boxes have another shape in a virtual dataset than in its chunked source.
func virtualMapping(d *diagnosis) *loss {
	m := d.mismatch
	if m.Share == 0 {
		return nil
	}
	r := d.bestRemedy(d.withBestSettings, withSameShapes)
	if r == nil {
		return nil
	}
	advice := d.imperative() + " each source dataset by itself, and put the parts together in memory"
	if m.LoopElements*d.dataset.Type.Size >= tinyBytes {
		axes := "its first axis"
		if m.LoopAxes > 1 {
			axes = fmt.Sprintf("each of its first %d axes", m.LoopAxes)
		}
		indices := strings.Split("ijklmnopqrstuvwxyz"[:min(m.LoopAxes, 18)], "")
		advice = fmt.Sprintf("Take one index of %s in a call, as d[%s] does in a loop; the shapes are then the same",
			axes, strings.Join(indices, ", "))
	}
	r.masked = false // The text quotes only counts that other causes do not change.
	elements := m.Share * elementBytes(r.before) / float64(d.dataset.Type.Size)
	return r.lossf("The virtual dataset %s takes a block of %s elements from a chunked source, and spreads it over "+
		"%s in the program's array. Since these shapes differ, HDF5 looks up the chunk for each element, "+
		"which is %s in that source alone. %s.", d.question.origin().Virtual().Name,
		describe.Shape(m.InSource), describe.Shape(m.InVirtual), count(elements, "lookup"), advice)
}

// VirtualSuffix follows the name of a sequence that was made for a virtual dataset, and is shown for its source.
const VirtualSuffix = " (virtual)"

// SetVirtualPatterns is SetPatterns for reads that have the shape of the virtual dataset through which the file's was
// reached. Each sequence holds the calls that VirtualCalls gives.
func (q *Question) SetVirtualPatterns(reads []plan.Pattern) error {
	v := q.origin().Virtual()
	q.Accesses = nil
	for _, pattern := range reads {
		ops, err := VirtualCalls(v, pattern, q.Seed)
		if err != nil {
			return err
		}
		ops = v.Project(ops)
		if ops == nil {
			return fmt.Errorf("the pattern '%v' reads other sources of the virtual dataset than the first pattern does; "+
				"explain it in a command of its own", pattern)
		}
		list, err := plan.NewList(q.Dataset, pattern.String()+VirtualSuffix, ops)
		if err != nil {
			return err
		}
		q.Accesses = append(q.Accesses, model.Access{Sequence: list, Weight: cmp.Or(pattern.Weight, 1)})
	}
	return nil
}

// VirtualCalls returns the calls of a pattern that reads a virtual dataset.
func VirtualCalls(v *source.Virtual, pattern plan.Pattern, seed uint64) ([]plan.Op, error) {
	sequence, err := plan.Apply(v.Dataset, pattern, plan.Read, seed)
	if err != nil {
		return nil, err
	}
	if sequence.Plan().Len() > mostSplitBoxes {
		return nil, fmt.Errorf("the pattern '%v' is too long for a virtual dataset; give it a count= of at most %d", pattern, mostSplitBoxes)
	}
	return plan.Collect(sequence), nil
}
