package join

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input/cf"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// A surveyor reads each input once. It compares the input with the first, and records what joining it needs.
type surveyor struct {
	*Join
	corrections
	first     *member
	digests   map[string][]byte // of the first input's datasets that are not joined
	coder     codec.Coder
	heldBytes int64
	corrected bool // The selection must be made again.
}

// survey selects the datasets and reads all inputs. It begins again if an input shows that the selection was wrong.
func (j *Join) survey(ctx context.Context) error {
	first, err := listMember(j.Inputs[0])
	if err != nil {
		return j.blame(0, err)
	}
	defer first.close()
	s := &surveyor{Join: j, first: first, digests: map[string][]byte{}, corrected: true}
	defer s.coder.Close()
	s.corrections = corrections{differing: map[string]bool{}, mismatched: map[[2]string]bool{}}
	for s.corrected {
		s.corrected = false
		s.heldBytes = 0
		j.differing = map[attributeName]bool{}
		j.Request.Altered = nil
		j.selection, err = j.selectDatasets(first, s.corrections)
		if err != nil {
			return j.blame(0, err)
		}
		for i := 0; i < len(j.Inputs) && !s.corrected; i++ {
			j.Progress(float64(i)/float64(len(j.Inputs)), "checking the inputs")
			if err := s.visit(ctx, i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *surveyor) visit(ctx context.Context, i int) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	m := s.first
	if i > 0 {
		var err error
		m, err = listMember(s.Inputs[i])
		if err != nil {
			return s.blame(i, err)
		}
		defer m.close()
	}
	if err := s.compareObjects(i, m); err != nil {
		return err
	}
	for _, d := range s.dimensions {
		if err := s.measure(i, m, d); err != nil || s.corrected {
			return err
		}
	}
	for _, item := range m.datasets {
		var err error
		if v := s.byPath[item.Path]; v != nil {
			err = s.record(i, m, v)
		} else {
			err = s.compareOffAxis(ctx, i, m, item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// measure finds an input's length along a dimension. netCDF lets a variable be shorter than an unlimited dimension.
func (s *surveyor) measure(i int, m *member, d *dimension) error {
	if s.Stack {
		d.lengths = append(d.lengths, 1)
		return nil
	}
	var length int64
	if d.bare != "" && (len(d.variables) == 0 || m.items[d.bare].Layout.Limit[0] != h5.Unlimited) {
		length = m.items[d.bare].Layout.Shape[0]
	}
	for _, v := range d.variables {
		if d.leader == "" || d.leader == v.path {
			length = max(length, m.items[v.path].Layout.Shape[v.axis])
		}
	}
	d.lengths = append(d.lengths, length)
	for _, v := range d.variables {
		switch l := m.items[v.path].Layout; {
		case l.Shape[v.axis] == length:
		case d.leader != "":
			s.mismatched[[2]string{v.path, d.leader}] = true
			s.corrected = true
		case !s.netCDF || l.Limit[v.axis] != h5.Unlimited || !l.Indirect && !l.HasFillValue():
			return s.blame(i, fmt.Errorf("%s has the length %d along %s, and other datasets have %d",
				v.path, l.Shape[v.axis], d.name, length))
		}
	}
	return nil
}

const (
	// The values of a variable are kept from the survey if they are this small, which saves opening the input again.
	heldValueBytes = 16 * units.KiB
	maxHeldBytes   = 16 * units.MiB
	heldShare      = 8 // They take at most an eighth of the memory limit.

	// A longer coordinate is taken to be in order, and only its two ends are read.
	maxCoordinateElements = 1 << 21
)

// record checks a joined variable of one input, and keeps what the join needs to know of it.
func (s *surveyor) record(i int, m *member, v *variable) error {
	item := m.items[v.path]
	l := item.Layout
	if err := s.compareJoined(i, m, v); err != nil {
		return err
	}
	if len(l.Filters) > 0 && (l.Indirect || !codec.Handles(l.Filters)) {
		if err := rewrite.CheckReadable(l.Filters); err != nil {
			return s.blame(i, fmt.Errorf("dataset %s: %w", v.path, err))
		}
	}
	shape := s.stacked(l.Shape)
	shape[v.axis] = v.dimension.lengths[i]
	if i == 0 {
		v.shape = shape
		v.indirect = l.Indirect
		v.cell = slices.Repeat([]int64{1}, len(shape))
	}
	meaning := meaningOf(item, s.netCDF)
	if v.boundsOf != "" {
		meaning = meaning.AsBoundsOf(meaningOf(m.items[v.boundsOf], s.netCDF))
	}
	if i == 0 || !reflect.DeepEqual(meaning, v.meaning(i-1)) {
		v.meanings = append(v.meanings, meaningRun{i, meaning})
	}
	grain := grainOf(l)
	v.storedBytes += item.StoredBytes
	if m.Classic != nil {
		grain = blocks.Slab(l.Shape, slabBytes/l.Type.Size)
		v.storedBytes += l.Bytes() - item.StoredBytes
	}
	v.addGrain(s.stacked(grain), shape, l.Type.Size)
	if l.Indirect {
		return nil
	}
	if err := s.readSmallValues(i, m, v); err != nil {
		return s.blame(i, fmt.Errorf("dataset %s: %w", v.path, err))
	}
	return nil
}

// stacked returns a copy of an input's extents, with those of the new axis if there is one.
func (j *Join) stacked(extents []int64) []int64 {
	if j.Stack {
		return slices.Concat([]int64{1}, extents)
	}
	return slices.Clone(extents)
}

// readSmallValues keeps the values of a small variable, and sums up those of a coordinate.
func (s *surveyor) readSmallValues(i int, m *member, v *variable) error {
	const sliceBytes = 24
	d := v.dimension
	box := wholeBox(v.shapeIn(i))
	size := box.Elements() * v.meaning(i).Type.Size
	room := min(maxHeldBytes, s.Request.MemoryBytes/heldShare)
	mayFit := size*int64(len(s.Inputs)) <= room // A larger variable would only take the room of the coordinates.
	hold := len(v.held) == i && size <= heldValueBytes && mayFit && s.heldBytes+size <= room
	orders := v == d.coordinate && len(d.spans) == i
	if !hold && !orders {
		return nil
	}
	r, err := s.openStored(m, v, false)
	if err != nil {
		return err
	}
	defer r.close()
	boxes := []blocks.Box{box}
	if length := box.Elements(); length > maxCoordinateElements {
		const end = maxCoordinateElements / 2
		boxes = []blocks.Box{{Start: []int64{0}, Extent: []int64{end}}, {Start: []int64{length - end}, Extent: []int64{end}}}
	}
	var values []byte
	for _, box := range boxes {
		part, err := r.readAll(&s.coder, box)
		if err != nil {
			return err
		}
		values = append(values, part...)
	}
	if hold {
		v.held = append(v.held, values)
		s.heldBytes += size + sliceBytes
	}
	if !orders {
		return nil
	}
	span, err := cf.SpanOf(v.meaning(i), values)
	if !errors.Is(err, cf.ErrNoCoordinate) {
		d.spans = append(d.spans, span)
		return err
	}
	d.spans = nil
	d.unordered = fmt.Sprintf("The inputs stay in the order in which they were given, since %s holds no valid number in %s.",
		v.path, s.Inputs[i])
	return nil
}
