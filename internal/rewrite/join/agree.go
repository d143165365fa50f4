package join

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input/cf"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
	"github.com/h5gauge/h5gauge/storage"
)

// An attributeName is an attribute of the object at a path.
type attributeName struct{ path, name string }

// otherMeanings are attributes outside package cf that give a dataset's values their meaning, in lower case.
var otherMeanings = []string{
	"unit", "units", "class", "dimension_labels", "dimensionnames", "missingvalue", "codemissingvalue", "nodata", "fillvalue",
	"scalefactor", "scaling_factor", "slope", "intercept", "compress", "instance_dimension",
}

// meaningOf returns what a dataset's attributes say of its values.
func meaningOf(item *h5.Item, netCDF bool) cf.Variable {
	v := cf.Variable{Type: item.Layout.Type, NetCDF: netCDF, Attributes: map[string]cf.Attribute{}}
	for _, name := range cf.AttributeNames {
		if a, found := item.Attributes[name]; found {
			v.Attributes[name] = cf.Attribute{Text: a.Text, Type: a.Type, Data: a.Data}
		}
	}
	return v
}

// inBoth returns the error for something that has different values in two inputs.
func inBoth(what, first, second string) error {
	return fmt.Errorf("%s is %s in the first and %s in the second", what, first, second)
}

// compareObjects checks that an input has the names, the kinds of objects and the axes of the first.
func (s *surveyor) compareObjects(i int, m *member) error {
	for _, want := range s.first.inventory.Items {
		got := m.items[want.Path]
		if got == nil {
			return s.mismatch(0, i, want.Path, errors.New("only the first has it"))
		}
		if err := cmp.Or(s.compareItem(i, want, got), s.compareAttributes(want, got)); err != nil {
			return s.mismatch(0, i, want.Path, err)
		}
	}
	for _, item := range m.inventory.Items {
		if s.first.items[item.Path] == nil {
			return s.mismatch(0, i, item.Path, errors.New("only the second has it"))
		}
	}
	if m.inventory.ExtraBytes != (h5.ExtraBytes{}) {
		s.Join.differing[extraBytes] = true
	}
	if m.Classic == nil {
		return nil
	}
	for _, text := range m.Classic.Altered() {
		if !slices.Contains(s.Request.Altered, text) {
			s.Request.Altered = append(s.Request.Altered, text)
		}
	}
	if len(m.Classic.LeftOut()) > 0 {
		s.Join.differing[extraBytes] = true
	}
	return nil
}

// extraBytes stands among the differing attributes for the bytes of an input that belong to no object.
var extraBytes = attributeName{}

func (s *surveyor) compareItem(i int, want, got *h5.Item) error {
	switch {
	case want.Kind != got.Kind:
		return inBoth("it", want.Kind, got.Kind)
	case want.Link.Kind == h5.ExternalLink && !sameLinkedFile(s.Inputs[0], s.Inputs[i], want.Link.File):
		return fmt.Errorf("it is a link to %s, which is a different file for each input", want.Link.File)
	case want.Layout == nil:
		return nil
	case len(want.Layout.Shape) != len(got.Layout.Shape):
		return inBoth("its shape", shapeText(want.Layout.Shape), shapeText(got.Layout.Shape))
	case !slices.Equal(want.Scales, got.Scales):
		return inBoth("its list of dimensions", scalesText(want.Scales), scalesText(got.Scales))
	}
	return checkOwnValues(got)
}

// sameLinkedFile reports whether a link finds the same file from two others, or none from both.
func sameLinkedFile(first, second, name string) bool {
	find := func(parent string) os.FileInfo {
		for _, path := range links.SearchPath(parent, h5.OtherFile{Kind: h5.LinkedFile, Name: name}) {
			if info, err := os.Stat(path); err == nil {
				return info
			}
		}
		return nil
	}
	a, b := find(first), find(second)
	return a == nil && b == nil || os.SameFile(a, b)
}

// compareAttributes records the attributes that differ. It refuses those that give a dataset's values their meaning,
// except for those that package cf judges.
func (s *surveyor) compareAttributes(want, got *h5.Item) error {
	names := slices.Concat(slices.Collect(maps.Keys(want.Attributes)), slices.Collect(maps.Keys(got.Attributes)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		a, inFirst := want.Attributes[name]
		b, inSecond := got.Attributes[name]
		if inFirst == inSecond && a.Text == b.Text && a.Type == b.Type && bytes.Equal(a.Data, b.Data) {
			continue
		}
		meaningful := slices.Contains(otherMeanings, strings.ToLower(name)) || name == "standard_name" && inFirst && inSecond
		if want.Layout != nil && meaningful && !slices.Contains(cf.AttributeNames, name) {
			return inBoth("its "+name+" attribute", attributeText(a, inFirst), attributeText(b, inSecond))
		}
		s.Join.differing[attributeName{want.Path, name}] = true
	}
	return nil
}

// compareJoined checks what must agree in a variable that is joined. Package cf judges the types of numbers.
func (s *surveyor) compareJoined(i int, m *member, v *variable) error {
	want, got := s.first.items[v.path].Layout, m.items[v.path].Layout
	var err error
	switch {
	case s.Stack && (!slices.Equal(want.Shape, got.Shape) || want.Empty != got.Empty),
		!s.Stack && !slices.Equal(without(want.Shape, v.axis), without(got.Shape, v.axis)):
		err = inBoth("its shape", shapeText(want.Shape), shapeText(got.Shape))
	case want.Type.Class == storage.Opaque || got.Type.Class == storage.Opaque:
		err = s.compareTypes(m, v.path)
	}
	_, stated := s.first.items[v.path].Attributes["_FillValue"]
	if err == nil && !s.netCDF && !stated && want.Type == got.Type && !bytes.Equal(want.Fill, got.Fill) {
		err = inBoth("its fill value", fillText(want), fillText(got))
	}
	if err != nil {
		return s.mismatch(0, i, v.path, err)
	}
	return nil
}

func (s *surveyor) compareTypes(m *member, path string) error {
	want, got := s.first.items[path].Layout, m.items[path].Layout
	same := want.Type == got.Type
	if same && want.Type.Class == storage.Opaque && m != s.first {
		var err error
		same, err = s.first.structure.SameType(m.structure, path)
		if err != nil {
			return err
		}
	}
	switch {
	case same:
		return nil
	case want.TypeName == got.TypeName:
		return fmt.Errorf("its type (%s) differs in its details", want.TypeName)
	}
	return inBoth("its type", want.TypeName, got.TypeName)
}

// compareOffAxis checks that a dataset which is not joined is the same as in the first input. If it is optional and
// differs, the selection is corrected.
func (s *surveyor) compareOffAxis(ctx context.Context, i int, m *member, item *h5.Item) error {
	if i == 0 || slices.ContainsFunc(s.dimensions, func(d *dimension) bool { return d.bare == item.Path }) {
		return nil
	}
	difference, err := s.offAxisDifference(ctx, i, m, item)
	switch {
	case difference == nil:
		return err
	case s.optional[item.Path]:
		s.corrections.differing[item.Path] = true
		s.corrected = true
		return nil
	case s.dimensions[0].leader != "" && len(item.Scales) > s.variables[0].axis:
		difference = fmt.Errorf("%w, and it is not as long as %s; name both with --dataset to join both",
			difference, s.dimensions[0].leader)
	case !s.Stack:
		difference = fmt.Errorf("%w, and it does not have the axis %s", difference, s.axisName())
	default:
		difference = fmt.Errorf("%w, and a coordinate is not stacked; --join puts files end to end", difference)
	}
	return s.mismatch(0, i, item.Path, difference)
}

// offAxisDifference returns how a dataset differs from the first input's, or else an error if one cannot be read.
func (s *surveyor) offAxisDifference(ctx context.Context, i int, m *member, item *h5.Item) (difference, err error) {
	first := s.first.items[item.Path]
	want, got := first.Layout, item.Layout
	if item.BareDimension && (want.Limit[0] == h5.Unlimited || got.Limit[0] == h5.Unlimited) {
		return nil, nil // its variables have its length
	}
	if !slices.Equal(want.Shape, got.Shape) || want.Empty != got.Empty {
		return inBoth("its shape", shapeText(want.Shape), shapeText(got.Shape)), nil
	}
	if item.BareDimension {
		return nil, nil
	}
	if difference := s.compareTypes(m, item.Path); difference != nil {
		return difference, nil
	}
	inspect, difference := sameMeaning(meaningOf(first, s.netCDF), meaningOf(item, s.netCDF))
	if difference != nil {
		return difference, nil
	}
	if s.digests[item.Path] == nil {
		s.digests[item.Path], err = s.digest(ctx, s.first, first, nil)
	}
	if err != nil {
		return nil, s.blame(0, fmt.Errorf("dataset %s: %w", item.Path, err))
	}
	digest, err := s.digest(ctx, m, item, inspect)
	switch {
	case errors.Is(err, errMarkers):
		return err, nil
	case err != nil:
		return nil, s.blame(i, fmt.Errorf("dataset %s: %w", item.Path, err))
	case !bytes.Equal(digest, s.digests[item.Path]):
		return errors.New("its values differ"), nil
	}
	return nil, nil
}

var errMarkers = errors.New("some of its values are marked as missing in only one of them")

// sameMeaning returns why equal numbers would not mean the same in two variables. If that depends on the numbers, it
// returns a function that gives errMarkers for those that would not.
func sameMeaning(a, b cf.Variable) (inspect func([]byte) error, difference error) {
	if reflect.DeepEqual(a, b) {
		return nil, nil
	}
	both := cf.NewJoin(a, false)
	if err := both.Add(b); err != nil {
		if d, ok := errors.AsType[*cf.Difference](err); ok {
			d.Unpack = false // only what is joined is unpacked
		}
		return nil, err
	}
	output, err := both.Output()
	if err != nil {
		return nil, err
	}
	if output.Rebased {
		return nil, inBoth("its units attribute", a.Attributes["units"].String(), b.Attributes["units"].String())
	}
	first, firstErr := output.Conversion(a)
	second, secondErr := output.Conversion(b)
	return func(values []byte) error {
		converted := make([]byte, len(values))
		for _, c := range []*cf.Conversion{first, second} {
			if c != nil && (c.Convert(converted, values) != nil || !bytes.Equal(converted, values)) {
				return errMarkers
			}
		}
		return nil
	}, cmp.Or(firstErr, secondErr)
}

// digestedBytes is how much of a dataset is read at a time to compare it.
const digestedBytes = 16 * units.MiB

// digest returns a hash of a dataset's values, which does not depend on their layout. If inspect is not nil, it is called
// with values that have a fixed size.
func (s *surveyor) digest(ctx context.Context, m *member, item *h5.Item, inspect func([]byte) error) ([]byte, error) {
	sum := sha256.New()
	l := item.Layout
	if l.Empty {
		return sum.Sum(nil), nil
	}
	if l.Indirect {
		err := digestIndirect(ctx, sum, m, item.Path, wholeBox(l.Shape))
		return sum.Sum(nil), err
	}
	if err := rewrite.CheckReadable(l.Filters); err != nil {
		return nil, err
	}
	r, err := m.openReader(item.Path, false)
	if err != nil {
		return nil, err
	}
	defer r.close()
	r.addAxis() // so that a scalar has one
	slabs := blocks.Grid{Shape: r.shape, Cell: blocks.Slab(r.shape, digestedBytes/l.Type.Size)}
	box := blocks.NewBox(len(r.shape))
	for k := range slabs.Cells() {
		slabs.Box(k, box)
		values, err := r.readAll(&s.coder, box)
		if err == nil && inspect != nil {
			err = inspect(values)
		}
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return nil, err
		}
		sum.Write(values)
	}
	return sum.Sum(nil), nil
}

// digestIndirect adds a box of variable-length values or references to a hash.
func digestIndirect(ctx context.Context, sum hash.Hash, m *member, path string, box blocks.Box) error {
	dataset, err := m.structure.OpenDataset(path, h5.Cache{})
	if err != nil {
		return err
	}
	defer dataset.Close() //nolint:errcheck // read-only
	return eachPart(ctx, box, func(part h5.Part) error { return dataset.Digest(sum, part, m.inventory) })
}

// noteAttributes names the attributes that the output has only as its first input has them.
func (j *Join) noteAttributes() {
	var global, others []string
	for a := range j.differing {
		v := j.byPath[a.path]
		switch {
		case a == extraBytes:
		case a.path == "/":
			global = append(global, a.name)
		case v == nil || !v.explains(a.name):
			others = append(others, a.path+":"+a.name)
		}
	}
	slices.Sort(global)
	slices.Sort(others)
	if len(global) > 0 {
		j.note("The global attributes are those of %s. These differ in other inputs: %s.", j.Request.In, someOf(global))
	}
	if len(others) > 0 {
		j.note("The attributes of variables and groups are those of %s. These differ in other inputs: %s.", j.Request.In, someOf(others))
	}
	if j.differing[extraBytes] {
		j.note("Some inputs have a user block or extra bytes after their HDF5 data. Only a user block of %s is kept.", j.Request.In)
	}
}

// someOf lists the first names, and counts the others.
func someOf(names []string) string {
	const shown = 24
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:shown], ", "), units.Count(int64(len(names)-shown)))
}

func shapeText(shape []int64) string { return "(" + units.List(shape) + ")" }

func scalesText(scales []string) string {
	names := make([]string, len(scales))
	for a, scale := range scales {
		names[a] = cmp.Or(strings.TrimPrefix(scale, "/"), "none")
	}
	return "(" + strings.Join(names, ",") + ")"
}

func attributeText(a h5.StoredAttribute, present bool) string {
	if !present {
		return "none"
	}
	return cf.Attribute{Text: a.Text, Type: a.Type, Data: a.Data}.String()
}

func fillText(l *h5.Layout) string {
	if l.Type.Class == storage.Opaque {
		return fmt.Sprintf("%q", l.Fill)
	}
	return cf.Attribute{Type: l.Type, Data: l.Fill}.String()
}
