package traced

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// leastFiles is the number of files from which joining is considered.
const leastFiles = 4

// NewAxis is the Axis of a Series whose files are stacked along a new first axis.
const NewAxis = -1

// A Series is a dataset that a program reads under one name in many files.
type Series struct {
	Study *Study
	Files []string // as paths from here, in the order of the program's first reads

	// Along sets these.
	Axis     int             // of the dataset in each file, or NewAxis
	Dataset  storage.Dataset // the joined one, with the study's chunk
	Accesses []model.Access  // on it, one for each of the Names

	// These say how rechunk joins the files.
	Unpack bool
	ByName bool // No coordinate orders them.

	lead        []*record.TracedDataset // the study's dataset in each of the Files
	alike       []*record.TracedDataset // those, and the other datasets of the Files that have their shape and layout
	place       map[int]int             // each file's index in Files, by its row in the trace
	joinedReads float64
}

// Series returns the series of the study's dataset, or nil if the program does not just read it in many files that
// are still as they were.
func (s *Study) Series() *Series {
	t := s.trace
	if s.Source == nil || s.Traced().Virtual {
		return nil
	}
	r := &Series{Study: s, place: map[int]int{}}
	first := map[*record.TracedDataset]time.Duration{}
	for i := range t.Datasets {
		if d := &t.Datasets[i]; d.Name == s.Traced().Name && !d.Created {
			r.lead = append(r.lead, d)
			first[d] = firstCall(d)
		}
	}
	unfit := func(d *record.TracedDataset) bool {
		file := t.File(d)
		return len(d.Shape) != len(s.Dataset.Shape) || d.Type != s.Traced().Type || d.Virtual || d.RawChunks > 0 ||
			file.Writable || file.Object || !trace.Unchanged(file)
	}
	if len(r.lead) < leastFiles || !slices.Contains(r.lead, s.Traced()) || slices.ContainsFunc(r.lead, unfit) {
		return nil
	}
	slices.SortFunc(r.lead, func(a, b *record.TracedDataset) int {
		return cmp.Or(cmp.Compare(first[a], first[b]), cmp.Compare(a.File, b.File))
	})
	for i, d := range r.lead {
		r.place[d.FileRow] = i
		r.Files = append(r.Files, trace.PathFromHere(d.File))
	}
	for i := range t.Datasets {
		d := &t.Datasets[i]
		if k, inside := r.place[d.FileRow]; inside && sameLayout(d, r.lead[k]) {
			r.alike = append(r.alike, d)
		}
	}
	return r
}

// firstCall returns the time of the first call on a dataset. One whose calls were not kept comes last.
func firstCall(d *record.TracedDataset) time.Duration {
	first := time.Duration(math.MaxInt64)
	for _, s := range d.Sequences {
		s.Script = s.Script[:min(len(s.Script), 1)]
		if calls, _ := trace.Calls(d, &s); len(calls) > 0 { // Along reports a damaged script.
			first = min(first, calls[0].Start)
		}
	}
	return first
}

func sameLayout(a, b *record.TracedDataset) bool {
	return a.Name != "" && a.RawChunks == 0 && slices.Equal(a.Shape, b.Shape) && trace.LayoutKey(a) == trace.LayoutKey(b)
}

// Names returns the datasets that the Accesses are for.
func (r *Series) Names() []string {
	var names []string
	for _, d := range r.alike {
		names = append(names, d.Name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Axes returns the axes along which the files may follow each other, the likeliest first. Files of one fixed shape
// with no axis of length 1 are taken to be items of a stack, unless their axes have names.
func (r *Series) Axes() []int {
	d := r.Study.Dataset
	var uneven []int
	for a, length := range d.Shape {
		if slices.ContainsFunc(r.lead, func(other *record.TracedDataset) bool { return other.Shape[a] != length }) {
			uneven = append(uneven, a)
		}
	}
	switch {
	case len(uneven) > 1:
		return nil
	case len(uneven) == 1:
		return uneven
	}
	var axes []int
	for a := range d.Shape {
		if r.axisName(a) != "" || r.looksJoinable(a) {
			axes = append(axes, a)
		}
	}
	return append(axes, NewAxis)
}

// axisName returns the name of an axis of the dataset in each file, or "".
func (r *Series) axisName(axis int) string {
	if d := r.Study.Dataset; len(d.Axes) == len(d.Shape) {
		return d.Axes[axis]
	}
	return ""
}

// looksJoinable reports whether an axis can grow, differs among the files, or is a first axis of one step.
func (r *Series) looksJoinable(axis int) bool {
	length := r.Study.Dataset.Shape[axis]
	return r.Study.Source.Limit[axis] != length || axis == 0 && length == 1 ||
		slices.ContainsFunc(r.lead, func(other *record.TracedDataset) bool { return other.Shape[axis] != length })
}

// NeedsCoordinate reports whether only a coordinate could show that the files follow each other along the Axis.
func (r *Series) NeedsCoordinate() bool { return r.Axis != NewAxis && !r.looksJoinable(r.Axis) }

// AxisOperand returns the Axis as --join or --stack takes it.
func (r *Series) AxisOperand() string {
	if r.Axis == NewAxis {
		return "file"
	}
	return cmp.Or(r.axisName(r.Axis), fmt.Sprint(r.Axis))
}

// Along makes the joined dataset, and the reads of a program that is edited to use it.
func (r *Series) Along(axis int) error {
	r.Axis = axis
	r.Accesses = nil
	r.joinedReads = 0
	d := r.Study.Dataset
	d.Shape = slices.Clone(d.Shape)
	if axis == NewAxis {
		d.Shape = slices.Insert(d.Shape, 0, 1)
		d.Axes = nil
		if d.Chunk != nil {
			d.Chunk = slices.Concat([]int64{1}, d.Chunk)
		}
	}
	starts := make([]int64, len(r.lead)+1)
	for i, part := range r.lead {
		starts[i+1] = starts[i] + 1
		if axis != NewAxis {
			starts[i+1] = starts[i] + part.Shape[axis]
		}
	}
	d.Shape[max(axis, 0)] = starts[len(r.lead)]
	r.Dataset = d
	for _, name := range r.Names() {
		if err := r.addAccess(name, starts); err != nil {
			return err
		}
	}
	if len(r.Accesses) == 0 {
		return fmt.Errorf("the trace has no read of %s", d.Name)
	}
	return nil
}

// A placedRead is a traced read, with its boxes moved into the joined dataset.
type placedRead struct {
	trace.Call
	key string // is equal for the reads that may be parts of one
}

// addAccess adds the reads of one dataset in all files. File i begins at starts[i] on the joined axis.
func (r *Series) addAccess(name string, starts []int64) error {
	var reads []placedRead
	var bytes int64
	for _, d := range r.alike {
		if d.Name != name {
			continue
		}
		bytes += d.BytesRead
		own, err := r.placedReads(d, starts[r.place[d.FileRow]])
		if err != nil {
			return err
		}
		reads = append(reads, own...)
	}
	if len(reads) == 0 {
		return nil
	}
	list, err := plan.NewList(r.Dataset, name, mergeReads(reads, max(r.Axis, 0)))
	if err != nil {
		return err
	}
	weight := max(float64(bytes)/float64(list.Totals().Bytes()), 1) // The logged reads stand for the others.
	r.Accesses = append(r.Accesses, model.Access{Sequence: list, Weight: weight})
	r.joinedReads += weight * float64(list.Len())
	return nil
}

// placedReads returns the logged reads of one file's dataset, which begins at start on the joined axis.
func (r *Series) placedReads(d *record.TracedDataset, start int64) (reads []placedRead, err error) {
	axis := max(r.Axis, 0)
	seen := map[string]int{}
	for i := range d.Sequences {
		calls, err := trace.Calls(d, &d.Sequences[i])
		if err != nil {
			return nil, err
		}
		for _, call := range calls {
			if call.Kind != plan.Read {
				continue
			}
			call.Field = nil
			for k, box := range call.Boxes {
				if r.Axis == NewAxis {
					box = withLeadingAxis(box)
				}
				box.Start[axis] += start
				call.Boxes[k] = box
			}
			key := r.pieceKey(call.Boxes)
			if key != "" {
				seen[key]++
				key = fmt.Sprint(key, seen[key]) // A series that is read twice stays two reads.
			}
			reads = append(reads, placedRead{call, key})
		}
	}
	return reads, nil
}

func withLeadingAxis(box storage.Selection) storage.Selection {
	after := func(first int64, rest []int64) []int64 { return slices.Concat([]int64{first}, rest) }
	return storage.Selection{
		Start: after(0, box.Start), Count: after(1, box.Count), Stride: after(1, box.Stride), Block: after(1, box.Block),
	}
}

// pieceKey returns what a read selects on the other axes, if it may be a piece of a series, and otherwise "".
// A read that takes much of each step is no such piece, since the program may not have room for all steps at once.
func (r *Series) pieceKey(boxes []storage.Selection) string {
	const smallShare, smallBytes = 16, 256
	axis := max(r.Axis, 0)
	box := boxes[0]
	if len(boxes) > 1 || box.Count[axis] > 1 && box.Stride[axis] != box.Block[axis] {
		return ""
	}
	step := box.Elements() / (box.Count[axis] * box.Block[axis])
	wholeStep := r.Dataset.Elements() / r.Dataset.Shape[axis]
	if step*smallShare > wholeStep && box.Elements()*r.Dataset.Type.Size > smallBytes {
		return ""
	}
	var key string
	for _, list := range [][]int64{box.Start, box.Count, box.Stride, box.Block} {
		key += units.List(slices.Delete(slices.Clone(list), axis, axis+1)) + " "
	}
	return key
}

// mergeReads returns the reads in the order of time. A piece that begins in one file where another ends in the file
// before becomes part of that read.
func mergeReads(reads []placedRead, axis int) (ops []plan.Op) {
	slices.SortStableFunc(reads, func(a, b placedRead) int { return cmp.Compare(a.Start, b.Start) })
	type end struct {
		key string
		at  int64
	}
	open := map[end]int{}
	for _, read := range reads {
		box := read.Boxes[0]
		length := box.Count[axis] * box.Block[axis]
		begins := end{read.key, box.Start[axis]}
		i, continues := open[begins]
		if continues {
			delete(open, begins)
			whole := &ops[i].Boxes[0]
			whole.Count = with(whole.Count, axis, whole.Count[axis]*whole.Block[axis]+length)
			whole.Stride = with(whole.Stride, axis, 1)
			whole.Block = with(whole.Block, axis, 1)
		} else {
			i = len(ops)
			ops = append(ops, read.Op)
		}
		if read.key != "" {
			open[end{read.key, begins.at + length}] = i
		}
	}
	return ops
}

// with returns a copy of the list with one value changed. The boxes of a script share their lists.
func with(list []int64, i int, value int64) []int64 {
	list = slices.Clone(list)
	list[i] = value
	return list
}
