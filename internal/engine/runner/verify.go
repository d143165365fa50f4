package runner

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// regionElements is how much of a dataset is checked at once where boxes overlap, at three
// bits an element.
var regionElements int64 = 1 << 25

// A verifier reads a file back and compares it with what a phase wrote.
type verifier struct {
	*assignment
	phaseWork
	ctx    context.Context
	buffer []byte
	reader storage.Reader
	// tiles, if it has a Chunk, numbers boxes that do not overlap. Regions then count those, and not elements.
	tiles storage.ChunkGrid
}

// A writeLog is a writer's sequence, and how many operations it made. It may have stopped early, or started
// over.
type writeLog struct {
	own  plan.Sequence
	done int64
}

// lastWrites yields the boxes that a writer wrote in its last time through the sequence, the latest first. While
// a box is yielded, the source gives the data that it was written with.
func (v *verifier) lastWrites(h writeLog) iter.Seq[storage.Selection] {
	return func(yield func(storage.Selection) bool) {
		var op plan.Op
		for i := h.done - 1; i >= max(h.done-h.own.Len(), 0); i-- {
			for _, box := range slices.Backward(v.boxesAt(h, i, &op)) {
				if !yield(box) {
					return
				}
			}
		}
	}
}

// boxesAt returns the boxes that a writer's i-th operation wrote, and sets the source to their version of the
// data.
func (v *verifier) boxesAt(h writeLog, i int64, op *plan.Op) []storage.Selection {
	h.own.Op(i%h.own.Len(), op)
	if v.versions != nil {
		v.versions.Version = v.firstVersion + uint64(i/h.own.Len())
	}
	return written(op)
}

// verify checks this worker's part of what all writers of its file wrote.
func (v *verifier) verify(writers []writeLog) (err error) {
	target := v.Case.Target
	if v.traits.Alone != nil {
		target = v.traits.Alone
	}
	v.reader, err = target.New(Env{}).Open(v.path)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, v.reader.Close()) }()
	if err := v.reader.Begin(v.dataset); err != nil {
		return err
	}
	part := (v.rank + 1) % len(writers) // another worker's, where there is one
	boxes := plan.GeometryOf(v.whole)
	if boxes.Scattered && !target.Describe(v.dataset).Unbuffered {
		v.prefetch(writers[part])
	}
	elements := v.dataset.Elements()
	if boxes.Disjoint {
		startedOver := slices.ContainsFunc(writers, func(h writeLog) bool { return h.done > h.own.Len() })
		if !startedOver || boxes.Distinct {
			return v.verifyBoxes(writers[part])
		}
		v.tiles.Shape = v.Case.Dataset.Shape // a box may have been written with two versions
		for _, axis := range boxes.Axes {
			v.tiles.Chunk = append(v.tiles.Chunk, axis.Extent)
		}
		elements = v.tiles.Len()
	}
	parts := int64(len(writers))
	size := min(regionElements, (elements-1)/parts+1)
	for from := int64(part) * size; from < elements; from += size * parts {
		if err := v.verifyRegion(writers, newRegion(from, size)); err != nil {
			return err
		}
	}
	return nil
}

// prefetch reads the file in one sweep, where that is quicker than a writer's boxes one by one.
func (v *verifier) prefetch(h writeLog) {
	const worthOfARead = 64 * units.KiB
	if files, err := v.backend.Files(v.path); err == nil && min(h.done, h.own.Len()) > v.dataset.Bytes()/worthOfARead {
		host.Prefetch(files)
	}
}

// readBack returns what was written to a box and what the file has there, and leaves the box in
// the file's coordinates.
func (v *verifier) readBack(box *storage.Selection) (want, got []byte, err error) {
	if err := v.ctx.Err(); err != nil {
		return nil, nil, err
	}
	want, err = v.source.Lend(*box)
	if err != nil {
		return nil, nil, err
	}
	got = v.buffer[:len(want)]
	clear(got)
	v.origin.localise(box)
	return want, got, v.reader.ReadSlab(*box, got)
}

// written returns the boxes to which an operation writes something.
func written(op *plan.Op) []storage.Selection {
	if op.Kind != plan.Write {
		return nil
	}
	if op.Elements() > 0 && len(op.Boxes) == 1 {
		return op.Boxes
	}
	return slices.DeleteFunc(slices.Clone(op.Boxes), func(box storage.Selection) bool { return box.Elements() == 0 })
}

// verifyBoxes compares each of a writer's boxes whole. It needs boxes that nothing overwrote with other data.
func (v *verifier) verifyBoxes(h writeLog) error {
	var op plan.Op
	for i := max(h.done-h.own.Len(), 0); i < h.done; i++ {
		for _, box := range v.boxesAt(h, i, &op) {
			want, got, err := v.readBack(&box)
			if err != nil {
				return err
			}
			if !bytes.Equal(want, got) {
				return v.mismatch("the selection at", box.Start)
			}
		}
	}
	return nil
}

// mismatch returns the error for data that reads back wrong.
func (v *verifier) mismatch(what string, place []int64) error {
	err := fmt.Errorf("%s %s reads back differently from what was written", what, units.List(place))
	if slices.ContainsFunc(v.dataset.Filters, func(f storage.Filter) bool { return !f.Known() }) {
		return fmt.Errorf("%w; if a filter is lossy, use --no-verify", err)
	}
	return err
}

type bitset []uint64

func (b bitset) has(i int64) bool { return b[i>>6]>>(i&63)&1 != 0 }
func (b bitset) add(i int64)      { b[i>>6] |= 1 << (i & 63) }

// A region is size elements of a file from a row-major offset, with what is known of each.
type region struct {
	from, size int64
	written    bitset // by any writer
	matched    bitset // it holds the last value that one of the writers gave it
	decided    bitset // the present writer's last value has been seen
}

func newRegion(from, size int64) *region {
	words := (size + 63) / 64
	return &region{
		from:    from,
		size:    size,
		written: make(bitset, words),
		matched: make(bitset, words),
		decided: make(bitset, words),
	}
}

// verifyRegion checks elements where boxes may overwrite each other. Each writer's boxes are
// taken last to first, and the order between writers is not defined.
func (v *verifier) verifyRegion(writers []writeLog, r *region) error {
	grid := plan.NewGrid(v.dataset.Shape, nil)
	what := "element"
	compare := func(box storage.Selection) error { return v.compareBox(grid, box, r) }
	if v.tiles.Chunk != nil {
		what = "selection"
		compare = func(box storage.Selection) error { return v.compareTile(box, r) }
	}
	for _, writer := range writers {
		clear(r.decided)
		for box := range v.lastWrites(writer) {
			if err := compare(box); err != nil {
				return err
			}
		}
	}
	for i := range r.size {
		if r.written.has(i) && !r.matched.has(i) {
			return v.mismatch(what, []int64{r.from + i})
		}
	}
	return nil
}

// compareTile compares a box whole and marks its tile, if that lies in the region.
func (v *verifier) compareTile(box storage.Selection, r *region) error {
	i := v.tiles.Number(box.Start) - r.from
	if i < 0 || i >= r.size || r.decided.has(i) || r.matched.has(i) {
		return nil
	}
	want, got, err := v.readBack(&box)
	if bytes.Equal(want, got) {
		r.matched.add(i)
	}
	r.decided.add(i)
	r.written.add(i)
	return err
}

// compareBox compares and marks the elements of a box that lie in the region.
func (v *verifier) compareBox(grid *plan.Grid, box storage.Selection, r *region) error {
	if !v.reaches(box, r) {
		return nil
	}
	want, got, err := v.readBack(&box)
	if err != nil {
		return err
	}
	for piece := range grid.Pieces(box) {
		for run := range piece.Runs(v.dataset.Shape) {
			r.compare(run, want, got, v.dataset.Type.Size)
		}
	}
	return nil
}

// compare compares and marks the elements of one run that lie in the region.
func (r *region) compare(run plan.Run, want, got []byte, elementBytes int64) {
	first := run.Stored - r.from
	for i := max(first, 0); i < min(first+run.Len, r.size); i++ {
		at := (run.Packed + i - first) * elementBytes
		if !r.decided.has(i) && bytes.Equal(want[at:at+elementBytes], got[at:at+elementBytes]) {
			r.matched.add(i)
		}
		r.decided.add(i)
		r.written.add(i)
	}
}

// reaches reports whether a box, in the dataset's coordinates, may have elements in the region.
func (v *verifier) reaches(box storage.Selection, r *region) bool {
	var first, last int64
	for a, size := range v.dataset.Shape {
		var start int64
		if v.origin != nil {
			start = v.origin[a]
		}
		first = first*size + box.Start[a] - start
		last = last*size + box.End(a) - 1 - start
	}
	return first < r.from+r.size && last >= r.from
}
