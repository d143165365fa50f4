package trace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// maxPatterns is how many groups of reads, and of writes, are told apart. The rest are merged into one.
const maxPatterns = 4

// An accessGroup is the transfers whose boxes have one size, apart from boxes that the dataset's edge cuts short.
type accessGroup struct {
	kind           plan.Kind
	field          string
	extent, stride []int64 // extent is nil if the group is listed or varied
	listed         bool    // each call selects several boxes
	varied         bool    // it was merged from groups with boxes of different sizes

	corners           [][]int64 // the first element of each box, in order
	calls, boxes      int64
	elements          int64
	extentSums        []float64 // the boxes' extents along each axis, summed
	reopened, flushed int64     // calls that a reopening precedes, and that a flush follows
	seconds           float64
}

// findPatterns describes calls in the grammar of patterns, the costliest first.
func findPatterns(d storage.Dataset, calls []Call) []record.TracedPattern {
	var patterns []record.TracedPattern
	for _, g := range groupAccesses(d, calls) {
		bytes := g.elements * d.Type.Size
		if field, err := d.Field(g.field); err == nil {
			bytes = g.elements * field.Type.Size
		}
		patterns = append(patterns, record.TracedPattern{
			Op: opNames[g.kind], Pattern: g.pattern(d.Shape).String(), Varied: g.varied,
			Calls: g.calls, Bytes: bytes, Seconds: g.seconds,
		})
	}
	return mergePatterns(nil, patterns)
}

// groupAccesses sorts the transfers among calls into a few groups.
func groupAccesses(d storage.Dataset, calls []Call) []*accessGroup {
	var all []*accessGroup
	known := map[string]*accessGroup{}
	var last *accessGroup
	reopened := false
	for _, call := range calls {
		switch {
		case call.Kind == plan.ReopenFile:
			reopened = true
		case call.Kind == plan.Flush && last != nil:
			last.flushed++
		case call.Kind.Transfers():
			own := newAccessGroup(call)
			if last == nil || !last.holds(own, call.Boxes[0], d.Shape) {
				key := fmt.Sprint(own.kind, own.field, own.extent, own.stride, own.listed)
				if known[key] == nil {
					known[key] = own
					all = append(all, own)
				}
				last = known[key]
			}
			last.add(call, reopened)
			reopened = false
		}
	}
	return limitGroups(all)
}

// newAccessGroup returns an empty group for transfers like call. A box of several blocks counts as a list of them.
func newAccessGroup(call Call) *accessGroup {
	box := call.Boxes[0]
	g := &accessGroup{kind: call.Kind, field: fieldName(call.Field), listed: len(call.Boxes) > 1 || hasBlocks(box)}
	g.extentSums = make([]float64, len(box.Start))
	for a := range box.Start {
		stride := box.Stride[a]
		if box.Count[a] == 1 || box.Block[a] > 1 {
			stride = 1
		}
		g.stride = append(g.stride, stride)
		if !g.listed {
			g.extent = append(g.extent, box.End(a)-box.Start[a])
		}
	}
	return g
}

// hasSeparateBlocks reports whether a box has several blocks along an axis, with gaps between them.
func hasSeparateBlocks(box storage.Selection, axis int) bool {
	return box.Count[axis] > 1 && box.Block[axis] > 1 && box.Stride[axis] > box.Block[axis]
}

func hasBlocks(box storage.Selection) bool {
	for a := range box.Start {
		if hasSeparateBlocks(box, a) {
			return true
		}
	}
	return false
}

// holds reports whether box, which would begin the group other, is one of this group's boxes or one that the dataset's
// edge cuts short.
func (g *accessGroup) holds(other *accessGroup, box storage.Selection, shape []int64) bool {
	if g.kind != other.kind || g.field != other.field || g.listed != other.listed || !slices.Equal(g.stride, other.stride) {
		return false
	}
	for a, extent := range other.extent {
		if extent > g.extent[a] || extent < g.extent[a] && box.End(a) < shape[a] {
			return false
		}
	}
	return true
}

func (g *accessGroup) add(call Call, reopened bool) {
	g.calls++
	g.elements += call.Elements()
	g.seconds += call.Duration.Seconds()
	if reopened {
		g.reopened++
	}
	for _, box := range call.Boxes {
		g.corners = append(g.corners, box.Start)
		blocks := int64(1)
		for a := range box.Start {
			if hasSeparateBlocks(box, a) {
				blocks *= box.Count[a]
			}
		}
		g.boxes += blocks
		for a := range box.Start {
			extent := box.End(a) - box.Start[a]
			if hasSeparateBlocks(box, a) {
				extent = box.Block[a]
			}
			g.extentSums[a] += float64(blocks * extent)
		}
	}
}

// limitGroups keeps the costliest groups of reads and of writes. If there are many, the cheap ones are taken to be one
// access with boxes of changing size.
func limitGroups(all []*accessGroup) (kept []*accessGroup) {
	slices.SortStableFunc(all, func(a, b *accessGroup) int { return cmp.Compare(b.seconds, a.seconds) })
	for _, kind := range []plan.Kind{plan.Read, plan.Write} {
		ofKind := slices.DeleteFunc(slices.Clone(all), func(g *accessGroup) bool { return g.kind != kind })
		if len(ofKind) <= maxPatterns+1 {
			kept = append(kept, ofKind...)
			continue
		}
		var total float64
		for _, g := range ofKind {
			total += g.seconds
		}
		own := 0
		for own < maxPatterns && ofKind[own].seconds >= total/8 {
			own++
		}
		kept = append(append(kept, ofKind[:own]...), mergeGroups(ofKind[own:]))
	}
	return kept
}

func mergeGroups(groups []*accessGroup) *accessGroup {
	merged := &accessGroup{kind: groups[0].kind, varied: true, extentSums: make([]float64, len(groups[0].extentSums))}
	for _, g := range groups {
		merged.calls += g.calls
		merged.boxes += g.boxes
		merged.elements += g.elements
		merged.seconds += g.seconds
		merged.reopened += g.reopened
		merged.flushed += g.flushed
		for a, sum := range g.extentSums {
			merged.extentSums[a] += sum
		}
	}
	return merged
}

// pattern returns the pattern that is closest to the group's transfers, on a dataset of this shape.
func (g *accessGroup) pattern(shape []int64) plan.Pattern {
	p := plan.Pattern{Box: slices.Clone(g.extent), Field: g.field}
	if g.extent == nil {
		for _, sum := range g.extentSums {
			p.Box = append(p.Box, max(int64(sum/float64(g.boxes)+0.5), 1))
		}
	}
	if g.stride != nil && slices.Max(g.stride) > 1 {
		p.Stride = g.stride
		for a, stride := range g.stride { // the box that the program named reaches to the next element
			p.Box[a] = min(p.Box[a]+stride-1, shape[a])
		}
	}
	if batch := (g.boxes + g.calls/2) / g.calls; batch > 1 {
		p.Batch = batch
	}
	p.Reopen = g.calls > 1 && 2*g.reopened >= g.calls
	p.Flush = g.kind == plan.Write && g.calls > 1 && 2*g.flushed >= g.calls
	if g.varied {
		p.Walk = plan.Random
	} else {
		inferWalk(&p, g.corners)
	}
	for a, extent := range p.Box {
		if extent >= shape[a] {
			p.Box[a] = plan.Whole
		}
	}
	return p
}

// inferWalk sets how the boxes of p move, given their corners in order. It is a sweep if at least half of the moves are
// the same step along one axis, and otherwise it is random.
func inferWalk(p *plan.Pattern, corners [][]int64) {
	type move struct {
		axis int
		step int64
	}
	moves := map[move]int{}
	changes := make([]int, len(p.Box))
	var commonest move
	moved := 0
	for i := 1; i < len(corners); i++ {
		var m move
		axes := 0
		for a, index := range corners[i] {
			if step := index - corners[i-1][a]; step != 0 {
				m = move{a, step}
				changes[a]++
				axes++
			}
		}
		moved += min(axes, 1)
		if axes == 1 && m.step > 0 {
			moves[m]++
			if moves[m] > moves[commonest] {
				commonest = m
			}
		}
	}
	if moved > 0 && (2*moves[commonest] < moved || moves[commonest] == 1 && commonest.step != p.Box[commonest.axis]) {
		p.Walk = plan.Random
		return
	}
	if slices.Max(corners[0]) > 0 {
		p.At = corners[0]
	}
	if moved == 0 {
		return
	}
	if commonest.step != p.Box[commonest.axis] {
		p.Step = slices.Clone(p.Box)
		p.Step[commonest.axis] = commonest.step
	}
	p.Order = orderOf(changes)
}

// orderOf returns the axes from fastest to slowest, given how often the index on each changed. It returns nil if those
// that change go in row-major order.
func orderOf(changes []int) []int64 {
	var order, moving []int64
	for a := range slices.Backward(changes) {
		order = append(order, int64(a+1))
	}
	slices.SortStableFunc(order, func(a, b int64) int { return cmp.Compare(changes[b-1], changes[a-1]) })
	for _, axis := range slices.Backward(order) {
		if changes[axis-1] > 0 {
			moving = append(moving, axis)
		}
	}
	if slices.IsSorted(moving) {
		return nil
	}
	return order
}
