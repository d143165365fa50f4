package join

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/input/cf"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// A selection is the datasets that are joined. All others must agree in every input.
type selection struct {
	netCDF     bool
	dimensions []*dimension
	variables  []*variable
	byPath     map[string]*variable

	// optional has the datasets that are joined only if they turn out to differ.
	optional map[string]bool
}

// A dimension is an axis that some datasets share, and along which they are joined.
type dimension struct {
	name       string // empty if the axis has only a number
	leader     string // for an axis that has only a number, the dataset that gives its length
	bare       string // the dataset of a netCDF dimension that has no variable
	variables  []*variable
	coordinate *variable // nil if there is none

	lengths   []int64   // for each input
	spans     []cf.Span // for each input; nil if the coordinate gives no order
	unordered string    // the note that says why a coordinate gives no order
	offsets   []int64   // where each input begins, in the order of copying, and then the end
}

func (d *dimension) length() int64 { return d.offsets[len(d.offsets)-1] }

// withValues returns those of the inputs that add to the dimension's length.
func (d *dimension) withValues(inputs []int) []int {
	return slices.DeleteFunc(slices.Clone(inputs), func(i int) bool { return d.lengths[i] == 0 })
}

// corrections are what a survey has found out about the selection that the first input could not show.
type corrections struct {
	differing  map[string]bool    // optional datasets that differ
	mismatched map[[2]string]bool // a dataset and a leader whose lengths differ in some input
}

// A selector makes a selection from the first input.
type selector struct {
	selection
	corrections
	first *member
	axes  map[string][]string // the names of each dataset's axes, by path
}

// selectDatasets finds the datasets that have the axis.
func (j *Join) selectDatasets(first *member, known corrections) (selection, error) {
	s := &selector{corrections: known, first: first, axes: map[string][]string{}}
	s.byPath = map[string]*variable{}
	s.optional = map[string]bool{}
	name, err := first.StructureName()
	if err != nil {
		return selection{}, err
	}
	if err := s.describe(); err != nil {
		return selection{}, err
	}
	switch number, notNumber := strconv.Atoi(j.Axis); {
	case j.Stack:
		err = s.stackAll(j.Axis)
	case notNumber != nil:
		err = s.selectByName(j.Axis)
	default:
		var leaders []string
		leaders, err = j.Leaders(name)
		if err == nil {
			err = s.selectByNumber(number, leaders)
		}
	}
	if err != nil {
		return selection{}, err
	}
	s.findBounds()
	return s.selection, s.checkJoinable(input.NewConventions(first.structure, name), j.Stack)
}

// describe finds the names of the axes, and refuses datasets whose values lie elsewhere.
func (s *selector) describe() error {
	for _, item := range s.first.datasets {
		if err := checkOwnValues(item); err != nil {
			return err
		}
		about, err := s.first.structure.Describe(item.Path)
		if err != nil {
			return fmt.Errorf("dataset %s: %w", item.Path, err)
		}
		s.axes[item.Path] = about.Axes
		s.netCDF = s.netCDF || about.NetCDF
	}
	return nil
}

func checkOwnValues(item *h5.Item) error {
	switch {
	case item.Layout.Virtual:
		return fmt.Errorf("%s is virtual; make it a real dataset first, with `h5gauge rechunk --dataset NAME --chunk CHUNK`", item.Path)
	case item.Layout.External:
		return fmt.Errorf("%s keeps its data in external raw files, which cannot be joined", item.Path)
	}
	return nil
}

func (s *selector) add(d *dimension, item *h5.Item, axis int) *variable {
	v := &variable{path: item.Path, dimension: d, axis: axis}
	d.variables = append(d.variables, v)
	s.variables = append(s.variables, v)
	s.byPath[item.Path] = v
	return v
}

// selectByName takes the datasets that have an axis of the name. Those with different scales have different dimensions.
func (s *selector) selectByName(name string) error {
	byScale := map[string]*dimension{}
	var known []string
	for _, item := range s.first.datasets {
		axes := s.axes[item.Path]
		known = append(known, axes...)
		axis := slices.Index(axes, name)
		if axis < 0 {
			continue
		}
		if slices.Contains(axes[axis+1:], name) {
			return fmt.Errorf("%s has the axis %s twice, so the inputs do not hold all of its joined values", item.Path, name)
		}
		d := byScale[item.Scales[axis]]
		if d == nil {
			d = &dimension{name: name}
			byScale[item.Scales[axis]] = d
			s.dimensions = append(s.dimensions, d)
		}
		if item.BareDimension {
			d.bare = item.Path
			continue
		}
		v := s.add(d, item, axis)
		if len(axes) == 1 && (item.IsScale() || item.Scales[0] == "" && path.Base(item.Path) == name) {
			d.coordinate = v
		}
	}
	s.joinScalesOfAxis(byScale)
	if len(s.variables) > 0 {
		return nil
	}
	slices.Sort(known)
	known = slices.DeleteFunc(slices.Compact(known), func(axis string) bool { return axis == "" })
	if len(known) == 0 {
		return errors.New("the file does not name its axes; give the axis's number, as in --join 0, or add a new axis with --stack")
	}
	return fmt.Errorf("no variable has an axis called %s; the file's axes are %s, and --stack adds a new one", name, someOf(known))
}

// joinScalesOfAxis takes the scales of an axis whose name comes from a label, and so is not the scale's.
func (s *selector) joinScalesOfAxis(byScale map[string]*dimension) {
	for _, item := range s.first.datasets {
		d := byScale[item.Path]
		if d == nil || s.byPath[item.Path] != nil || item.BareDimension || len(item.Scales) == 0 {
			continue
		}
		v := s.add(d, item, 0)
		if len(item.Scales) == 1 {
			d.coordinate = v
		}
	}
}

// selectByNumber takes the leaders, and the datasets that are as long as one of them along the axis of that number. If
// that axis of the first leader has a name, the name decides.
func (s *selector) selectByNumber(axis int, leaders []string) error {
	for _, leader := range leaders {
		item := s.first.items[leader]
		if item == nil || item.Layout == nil {
			return fmt.Errorf("%s is not a dataset of this file, but a link to one", leader)
		}
		if axis < 0 || axis >= len(item.Layout.Shape) {
			return fmt.Errorf("%s has the shape %s, and so no axis %d; axes are counted from 0, and --dataset names another dataset",
				leader, shapeText(item.Layout.Shape), axis)
		}
		if names := s.axes[leader]; names != nil && names[axis] != "" && len(s.variables) == 0 {
			return s.selectByName(names[axis])
		}
		if s.byPath[leader] == nil {
			d := &dimension{leader: leader}
			s.dimensions = append(s.dimensions, d)
			s.add(d, item, axis)
		}
	}
	ofOtherAxes := map[string]bool{}
	for _, item := range s.first.datasets {
		for a, scale := range item.Scales {
			if a != axis && scale != "" {
				ofOtherAxes[scale] = true
			}
		}
	}
	for _, item := range s.first.datasets {
		if s.byPath[item.Path] == nil && axis < len(item.Scales) && !ofOtherAxes[item.Scales[axis]] && !item.BareDimension {
			s.followLeader(item, axis)
		}
	}
	return nil
}

// followLeader joins a dataset with the first leader that is as long. One that has the shape of a single step of that
// leader, as a mask has, may be as long by chance, and so is optional.
func (s *selector) followLeader(item *h5.Item, axis int) {
	shape := item.Layout.Shape
	for _, d := range s.dimensions {
		leading := s.first.items[d.leader].Layout.Shape
		if shape[axis] != leading[axis] || s.mismatched[[2]string{item.Path, d.leader}] {
			continue
		}
		if slices.Equal(shape, without(leading, axis)) && !s.differing[item.Path] {
			s.optional[item.Path] = true
		} else {
			s.add(d, item, axis)
		}
		return
	}
}

func without(shape []int64, axis int) []int64 {
	return slices.Delete(slices.Clone(shape), axis, axis+1)
}

// stackAll gives a new axis to every dataset that is not a scale. In netCDF, the variables that describe others are
// optional, and a scalar with the axis's name becomes its coordinate.
func (s *selector) stackAll(name string) error {
	d := &dimension{name: name}
	s.dimensions = []*dimension{d}
	helpers := map[string]bool{}
	ofScales := map[string]bool{}
	for _, item := range s.first.inventory.Items {
		for _, helper := range namedBy(item, "coordinates", "grid_mapping", "bounds", "climatology") {
			helpers[helper] = s.netCDF
		}
		for _, bounds := range namedBy(item, "bounds", "climatology") {
			ofScales[bounds] = ofScales[bounds] || item.IsScale()
		}
	}
	if own := s.first.items["/"+name]; own != nil && s.netCDF {
		if own.Layout == nil || len(own.Layout.Shape) > 0 || own.Layout.Empty {
			return fmt.Errorf("the file has %s called %s already; give --stack another name, or use --join", own.Kind, name)
		}
		d.coordinate = s.add(d, own, 0)
		for _, bounds := range namedBy(own, "bounds", "climatology") {
			delete(helpers, bounds)
		}
	}
	for _, item := range s.first.datasets {
		base := path.Base(item.Path)
		switch l := item.Layout; {
		case slices.Contains(s.axes[item.Path], name):
			return fmt.Errorf("%s has an axis called %s already; give --stack another name, or use --join", item.Path, name)
		case s.byPath[item.Path] != nil, item.IsScale(), ofScales[base], l.Refers, l.Empty && len(l.Shape) == 0:
		case helpers[base] && !s.differing[item.Path]:
			s.optional[item.Path] = true
		default:
			s.add(d, item, 0)
		}
	}
	if len(s.variables) == 0 {
		return errors.New("the file holds no dataset to stack")
	}
	return nil
}

// namedBy returns the variables that some of an item's attributes name, without their groups.
func namedBy(item *h5.Item, attributes ...string) (names []string) {
	for _, attribute := range attributes {
		for word := range strings.FieldsSeq(item.Attributes[attribute].Text) {
			names = append(names, path.Base(strings.TrimSuffix(word, ":")))
		}
	}
	return names
}

// findBounds tells each variable of bounds whose units it takes. CF looks for a name in the group and then above it.
func (s *selector) findBounds() {
	for _, item := range s.first.datasets {
		for _, name := range meaningOf(item, false).Bounds() {
			for group := item.Path; group != "/"; {
				group = path.Dir(group)
				if path.IsAbs(name) {
					group = "/"
				}
				if bounds := s.byPath[path.Join(group, name)]; bounds != nil {
					bounds.boundsOf = cmp.Or(bounds.boundsOf, item.Path)
					break
				}
			}
		}
	}
}

// checkJoinable refuses a join that would harm the file for its readers.
func (s *selector) checkJoinable(conventions *input.Conventions, stacked bool) error {
	for _, item := range s.first.datasets {
		v := s.byPath[item.Path]
		counted := item.Attributes["sample_dimension"].Text
		if !stacked && counted != "" && (v != nil || counted == s.dimensions[0].name) {
			return fmt.Errorf("%s counts the rows of a ragged array, and would not describe the joined one", item.Path)
		}
		if v == nil {
			continue
		}
		if item.Layout.Refers {
			return fmt.Errorf("%s cannot be joined, since it holds references to objects of its own file", item.Path)
		}
		about := item.Layout.Description
		about.Name = item.Path
		if err := conventions.CheckJoin(&about); err != nil {
			return fmt.Errorf("%s cannot be joined: %w", item.Path, err)
		}
	}
	return nil
}
