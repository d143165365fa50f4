package cf

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A Difference is a reason why a variable of some input cannot be joined to that of the first.
// Its message names neither the variable nor the files.
type Difference struct {
	What         string // an attribute's name, or "type"
	First, Other string // the two values, ready to print
	Reason       string // is set where such a difference can be resolved in other files
	Unpack       bool   // Unpacking resolves it.
}

func (d *Difference) Error() string {
	text := fmt.Sprintf("its %s attribute is %s in the first and %s in the second", d.What, d.First, d.Other)
	if d.What == "type" || d.What == "calendar" {
		text = fmt.Sprintf("its %s is %s in the first and %s in the second", d.What, d.First, d.Other)
	}
	if d.Reason != "" {
		text += ", and " + d.Reason
	}
	if d.Unpack {
		text += "; --unpack joins the values as floats"
	}
	return text
}

func difference(first, other Variable, name string) *Difference {
	return &Difference{What: name, First: first.shown(name), Other: other.shown(name)}
}

// A Join decides how one variable of many files becomes one. Its memory does not grow with the number of files.
//
// Call Add for every input, the first included. If the variable IsTime, also pass all its values to Observe.
// Then Output describes the joined variable, and gives the Conversion for each input.
type Join struct {
	first     Variable
	mayUnpack bool

	unpack  bool     // The inputs store their values in different ways.
	double  bool     // Some input unpacks to float64.
	rebase  bool     // The inputs are times that differ in units or type.
	marked  Variable // the first input that has a _FillValue or a missing_value, or else the first of all
	remap   bool     // The inputs differ in how they mark missing values.
	ranges  bool     // The inputs differ in actual_range.
	limited bool     // Some input has a valid range.
	outside bool     // Some time lies outside its valid range.

	types []storage.Type // what a time may become
	fits  []fit          // the worst fit so far in each of the types
}

// NewJoin starts a join whose units and attributes are those of first. With mayUnpack, a variable whose inputs differ
// in packing, type or valid range becomes floats, and without it such a variable is refused.
func NewJoin(first Variable, mayUnpack bool) *Join {
	j := &Join{first: first, mayUnpack: mayUnpack, marked: first}
	if first.IsTime() {
		j.types = widerTypes(first.readType())
		j.fits = make([]fit, len(j.types))
	}
	return j
}

var markerAttributes = []string{"_FillValue", "missing_value"}

// Add takes the variable of one more input. Its error is a *Difference.
func (j *Join) Add(v Variable) error {
	first := j.first
	if name := differing(first, v, "flag_values", "flag_masks", "flag_meanings", "positive"); name != "" {
		return difference(first, v, name)
	}
	if !isNumber(first.Type) || !isNumber(v.Type) {
		return sameUnconverted(first, v)
	}
	rebase, err := needsRebasing(first, v)
	if err != nil {
		return err
	}
	j.rebase = j.rebase || rebase
	if d := storageDifference(first, v); d != nil && (!rebase || first.packed() || v.packed()) {
		if err := canUnpack(first, v); err != nil {
			return err
		}
		if !j.mayUnpack {
			d.Unpack = true
			return d
		}
		j.unpack = true
	}
	if j.rebase && (j.unpack || first.packed()) {
		d := difference(first, v, "units")
		d.Reason = "times that must be unpacked cannot also be converted to other units"
		return d
	}
	if !slices.ContainsFunc(markerAttributes, j.marked.has) && slices.ContainsFunc(markerAttributes, v.has) {
		j.marked = v
	}
	j.remap = j.remap || differing(first, v, markerAttributes...) != ""
	j.double = j.double || v.unpackedType() == float64Type
	j.ranges = j.ranges || differing(first, v, "actual_range") != ""
	j.limited = j.limited || slices.ContainsFunc(limitAttributes, v.has)
	return nil
}

// sameUnconverted compares variables whose values are not plain numbers.
func sameUnconverted(first, v Variable) error {
	if first.Type != v.Type {
		return &Difference{What: "type", First: first.Type.String(), Other: v.Type.String()}
	}
	names := slices.Concat([]string{"units", "scale_factor", "add_offset"}, markerAttributes, limitAttributes)
	if name := differing(first, v, names...); name != "" {
		return difference(first, v, name)
	}
	return sameCalendar(first, v)
}

// needsRebasing compares units and calendars. It reports whether v is a time that must be converted.
func needsRebasing(first, v Variable) (bool, error) {
	if !first.IsTime() || !v.IsTime() {
		if differing(first, v, "units") != "" {
			return false, difference(first, v, "units")
		}
		return false, sameCalendar(first, v)
	}
	if err := sameCalendar(first, v); err != nil {
		return false, err
	}
	r, err := newRebasing(v, first)
	if err != nil {
		d := difference(first, v, "units")
		d.Reason = err.Error()
		return false, d
	}
	return r.changes() || !sameKind(first.readType(), v.readType()) && !first.packed() && !v.packed(), nil
}

// storageDifference returns why a stored number may mean something else in v than in first, or nil.
func storageDifference(first, v Variable) *Difference {
	switch {
	case first.scale() != v.scale() && differing(first, v, "scale_factor") != "":
		return difference(first, v, "scale_factor")
	case first.offset() != v.offset() && differing(first, v, "add_offset") != "":
		return difference(first, v, "add_offset")
	case sameKind(first.readType(), v.readType()):
	case sameKind(first.Type, v.Type):
		return difference(first, v, "_Unsigned")
	default:
		return &Difference{What: "type", First: first.Type.String(), Other: v.Type.String()}
	}
	if name := differing(first, v, limitAttributes...); name != "" {
		return difference(first, v, name)
	}
	return nil
}

// canUnpack returns a Difference that would remain after unpacking.
func canUnpack(first, v Variable) error {
	for _, name := range limitAttributes {
		if (first.isUnpackedLimit(name) || v.isUnpackedLimit(name)) && differing(first, v, name) != "" {
			return difference(first, v, name)
		}
	}
	for _, name := range []string{"scale_factor", "add_offset"} {
		for _, each := range []Variable{first, v} {
			if !isFinite(each.number(name, 0)) || each.Attributes[name].count() > 1 {
				d := difference(first, v, name)
				d.Reason = "unpacking needs one finite number"
				return d
			}
		}
	}
	return nil
}

// Observe takes stored values of a time variable that Add has accepted, in pieces of any size.
// Its error is a *Difference, and says that no type holds all the times so far in the units of the first input.
func (j *Join) Observe(v Variable, values []byte) error {
	if j.types == nil || !v.IsTime() {
		return nil
	}
	r, err := newRebasing(v, j.first)
	if err != nil {
		return err
	}
	missing := v.markers()
	low, high := v.limits()
	for i := range len(values) / int(v.Type.Size) {
		word := load(v.Type, values, i)
		x := floatOf(r.from, word)
		if missing.match(word) || isNotATime(r.from, word) {
			continue
		}
		j.outside = j.outside || x < low || x > high
		for k, t := range j.types {
			if j.fits[k] != noFit {
				_, f := r.apply(word, t)
				j.fits[k] = max(j.fits[k], f)
			}
		}
		if slices.Min(j.fits) == noFit {
			d := difference(j.first, v, "units")
			d.Reason = fmt.Sprintf("no type holds the time %s and all others exactly in the first's units", format(r.from, word))
			return d
		}
	}
	return nil
}

// isNotATime reports whether a stored time is NaN, infinite, or the integer that xarray writes for NumPy's NaT.
func isNotATime(t storage.Type, word uint64) bool {
	return !isFinite(floatOf(t, word)) || sameKind(t, int64Type) && word == 1<<63
}

// Output is the joined variable, as its differences from that of the first input.
type Output struct {
	Type   storage.Type
	Set    map[string]Attribute // attributes to add or replace
	Remove []string             // attributes of the first input to leave out
	Fill   []byte               // the HDF5 fill value as one element of Type, or nil if the first input's stays
	Notes  []string             // what a user must be told, each as words that follow the variable's name

	Unpacked bool // The values are unpacked to floats.
	Rebased  bool // The times of some inputs are converted.

	variable Variable
}

// Output describes the joined variable, once all inputs are added and observed.
func (j *Join) Output() (*Output, error) {
	o := &Output{Type: j.first.Type, Set: map[string]Attribute{}, Unpacked: j.unpack, Rebased: j.rebase}
	var err error
	switch {
	case j.unpack:
		j.describeUnpacked(o)
	case j.rebase:
		err = j.describeRebased(o)
	case j.remap:
		j.describeMarkers(o)
	}
	if err != nil {
		return nil, err
	}
	if (j.ranges || j.rebase) && j.remove(o, "actual_range") {
		o.Notes = append(o.Notes, "loses its actual_range, which described only the first input")
	}
	o.variable = Variable{Type: o.Type, NetCDF: j.first.NetCDF, Attributes: map[string]Attribute{}}
	maps.Copy(o.variable.Attributes, j.first.Attributes)
	maps.Copy(o.variable.Attributes, o.Set)
	for _, name := range o.Remove {
		delete(o.variable.Attributes, name)
	}
	return o, nil
}

// remove leaves out those of the attributes that the first input has, and reports whether it has any.
func (j *Join) remove(o *Output, names ...string) bool {
	before := len(o.Remove)
	for _, name := range names {
		if j.first.has(name) {
			o.Remove = append(o.Remove, name)
		}
	}
	return len(o.Remove) > before
}

func (j *Join) describeUnpacked(o *Output) {
	o.Type = float32Type
	if j.double {
		o.Type = float64Type
	}
	o.Set["_FillValue"] = Numbers(o.Type, math.NaN())
	o.Fill = o.Set["_FillValue"].Data
	j.remove(o, "scale_factor", "add_offset", "_Unsigned", "missing_value")
	for _, name := range limitAttributes {
		if !j.first.isUnpackedLimit(name) {
			j.remove(o, name)
		}
	}
	note := fmt.Sprintf("is unpacked to %s, with NaN for missing values", o.Type)
	if j.limited {
		note += " and for those outside a valid range in stored units"
	}
	o.Notes = append(o.Notes, note)
}

func (j *Join) describeRebased(o *Output) error {
	if j.outside {
		return fmt.Errorf("some of its times lie outside their valid range, which cannot be kept in the units %s",
			j.first.shown("units"))
	}
	k := slices.IndexFunc(j.fits, func(f fit) bool { return f != noFit })
	note := "is converted to the units " + j.first.shown("units")
	if k > 0 {
		o.Type = j.types[k]
		j.remove(o, "_Unsigned")
		note += fmt.Sprintf(", as %s because %s cannot hold the times", o.Type, j.first.Type)
	}
	if j.fits[k] == microsecondFit {
		note += "; each time is right to the microsecond"
	}
	o.Notes = append(o.Notes, note)
	if j.remove(o, limitAttributes...) {
		o.Notes = append(o.Notes, "loses its valid range, which described only the first input")
	}
	if k > 0 || j.remap {
		j.describeMarkers(o)
	}
	return nil
}

// describeMarkers gives the output the fill and missing values of j.marked, in the output's type.
func (j *Join) describeMarkers(o *Output) {
	widened := o.Type != j.first.Type
	read := j.first.readType()
	if widened {
		read = o.Type
		o.Fill = make([]byte, o.Type.Size)
		if word, _ := defaultFill(o.Type); j.first.NetCDF {
			store(o.Type, o.Fill, 0, word)
		}
	}
	for _, name := range markerAttributes {
		words := j.marked.words(name)
		if len(words) == 0 || !widened && j.first.has(name) {
			continue
		}
		a := Attribute{Type: o.Type, Data: make([]byte, len(words)*int(o.Type.Size))}
		for i, w := range words {
			store(o.Type, a.Data, i, markerIn(read, j.marked.readType(), w))
		}
		o.Set[name] = a
		if name == "_FillValue" {
			o.Fill = a.Data[:o.Type.Size]
		}
	}
	if j.remap {
		o.Notes = append(o.Notes, "has different fill or missing values in the inputs, and one of them now stands for all")
	}
}

// markerIn returns a marker of type from in type to. If that cannot hold it, netCDF's default takes its place.
func markerIn(to, from storage.Type, word uint64) uint64 {
	if to.Class == storage.Float {
		return wordOf(to, floatOf(from, word))
	}
	if result, exact := nearest(to, ratOf(from, word)); exact {
		return result
	}
	result, _ := defaultFill(to)
	return result
}
