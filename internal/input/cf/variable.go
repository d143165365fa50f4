// Package cf decides what the CF conventions require of a join of files. It takes attributes and numbers, and
// returns decisions and converted values. It does no I/O.
//
// SpanOf and Order put the inputs in order. A Join takes one variable from each input, and gives the type and
// attributes of the joined variable, and a Conversion for the values of each input.
package cf

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/storage"
)

// AttributeNames lists the attributes that this package reads.
var AttributeNames = []string{
	"units", "calendar", "month_lengths", "leap_year", "leap_month", "bounds", "climatology", "positive",
	"scale_factor", "add_offset", "_Unsigned", "_FillValue", "missing_value",
	"valid_range", "valid_min", "valid_max", "actual_range", "flag_values", "flag_masks", "flag_meanings",
}

// An Attribute is either text or numbers. The numbers are kept as stored, since a float64 cannot hold every integer.
type Attribute struct {
	Text string
	Type storage.Type // is zero for text
	Data []byte
}

// Numbers returns an attribute that holds values in type t, which must be able to hold them.
func Numbers(t storage.Type, values ...float64) Attribute {
	data := make([]byte, len(values)*int(t.Size))
	for i, x := range values {
		store(t, data, i, wordOf(t, x))
	}
	return Attribute{Type: t, Data: data}
}

func (a Attribute) count() int {
	if !isNumber(a.Type) {
		return 0
	}
	return len(a.Data) / int(a.Type.Size)
}

func (a Attribute) text() string {
	return strings.Join(strings.Fields(strings.TrimRight(a.Text, "\x00")), " ")
}

// String returns the value for a message.
func (a Attribute) String() string {
	if a.count() == 0 {
		return strconv.Quote(a.text())
	}
	var parts []string
	for i := range a.count() {
		parts = append(parts, format(a.Type, load(a.Type, a.Data, i)))
	}
	return strings.Join(parts, ", ")
}

// equal compares values, and ignores types and spacing.
func (a Attribute) equal(b Attribute) bool {
	if a.text() != b.text() || a.count() != b.count() {
		return false
	}
	if a.count() == 0 {
		return bytes.Equal(a.Data, b.Data)
	}
	for i := range a.count() {
		if !sameNumber(a.Type, load(a.Type, a.Data, i), b.Type, load(b.Type, b.Data, i)) {
			return false
		}
	}
	return true
}

// A Variable is what one file says of a variable's values.
type Variable struct {
	Type       storage.Type // Values that are not plain numbers have any other type, and are never converted.
	Attributes map[string]Attribute
	NetCDF     bool // Without a _FillValue, netCDF's default fill value marks what is missing.
}

// Bounds returns the names of the variables that hold the cell bounds or the climatological bounds of v.
func (v Variable) Bounds() []string {
	var names []string
	for _, attribute := range []string{"bounds", "climatology"} {
		if name := v.text(attribute); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// AsBoundsOf returns v with the units and calendar of its coordinate, where it has none of its own.
func (v Variable) AsBoundsOf(coordinate Variable) Variable {
	all := map[string]Attribute{}
	for _, name := range append([]string{"units"}, calendarAttributes...) {
		if a, ok := coordinate.Attributes[name]; ok {
			all[name] = a
		}
	}
	maps.Copy(all, v.Attributes)
	v.Attributes = all
	return v
}

// IsTime reports whether the values are numbers whose units have the form "UNIT since DATE".
func (v Variable) IsTime() bool { return isNumber(v.Type) && unitsSyntax.MatchString(v.text("units")) }

func (v Variable) text(name string) string { return v.Attributes[name].text() }

func (v Variable) has(name string) bool {
	_, ok := v.Attributes[name]
	return ok
}

// shown returns an attribute's value for a message.
func (v Variable) shown(name string) string {
	if !v.has(name) {
		return "none"
	}
	return v.Attributes[name].String()
}

// differing returns the first of the named attributes in which two variables differ, or "".
func differing(a, b Variable, names ...string) string {
	for _, name := range names {
		if !a.Attributes[name].equal(b.Attributes[name]) {
			return name
		}
	}
	return ""
}

// readType returns the type in which readers take the stored bits.
func (v Variable) readType() storage.Type {
	t := v.Type
	unsigned := strings.ToLower(v.text("_Unsigned"))
	if t.Class == storage.Int && unsigned == "true" {
		t.Class = storage.Uint
	} else if t.Class == storage.Uint && unsigned == "false" {
		t.Class = storage.Int
	}
	return t
}

// number returns the first value of an attribute, which may be written as text, or the fallback if there is none.
// It returns NaN for text that is no number.
func (v Variable) number(name string, fallback float64) float64 {
	a := v.Attributes[name]
	if a.count() > 0 {
		return floatOf(a.Type, load(a.Type, a.Data, 0))
	}
	if a.text() == "" {
		return fallback
	}
	x, err := strconv.ParseFloat(a.text(), 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

func (v Variable) scale() float64  { return v.number("scale_factor", 1) }
func (v Variable) offset() float64 { return v.number("add_offset", 0) }
func (v Variable) packed() bool    { return v.scale() != 1 || v.offset() != 0 }

// words returns the values of an attribute as the variable stores them. It leaves out those that it cannot store.
func (v Variable) words(name string) []uint64 {
	a := v.Attributes[name]
	var words []uint64
	for i := range a.count() {
		w := load(a.Type, a.Data, i)
		if v.Type.Class == storage.Float {
			words = append(words, wordOf(v.Type, floatOf(a.Type, w)))
			continue
		}
		for _, t := range []storage.Type{v.readType(), v.Type} {
			if stored, exact := nearest(t, ratOf(a.Type, w)); exact {
				words = append(words, stored)
				break
			}
		}
	}
	return words
}

// defaultFill returns what netCDF stores where nothing was written. Readers do not take it as missing in bytes.
func defaultFill(t storage.Type) (word uint64, marksMissing bool) {
	bits := 8 * t.Size
	switch {
	case t.Class == storage.Float:
		return wordOf(t, 9.9692099683868690e+36), true
	case t.Class == storage.Int && t.Size == 8:
		return 1<<63 + 2, true
	case t.Class == storage.Int:
		return 1<<(bits-1) + 1, t.Size > 1
	case t.Size == 8:
		return math.MaxUint64 - 1, true
	}
	return 1<<bits - 1, t.Size > 1
}

// markers holds the stored values that stand for missing data.
type markers struct {
	words []uint64 // The first is the one to write.
	nan   bool     // One of the words is a NaN, so every NaN is a marker.
	t     storage.Type
}

func (v Variable) markers() markers {
	m := markers{t: v.Type, words: append(v.words("_FillValue"), v.words("missing_value")...)}
	if word, marks := defaultFill(v.Type); marks && v.NetCDF && !v.has("_FillValue") {
		m.words = append(m.words, word)
	}
	for _, w := range m.words {
		x := floatOf(v.Type, w)
		m.nan = m.nan || math.IsNaN(x)
		if v.Type.Class == storage.Float && x == 0 {
			m.words = append(m.words, wordOf(v.Type, -x))
		}
	}
	return m
}

func (m *markers) match(word uint64) bool {
	return slices.Contains(m.words, word) || m.nan && math.IsNaN(floatOf(m.t, word))
}

// covers reports whether every marker of other, which has the same type, is one of m.
func (m *markers) covers(other markers) bool {
	return !slices.ContainsFunc(other.words, func(w uint64) bool { return !m.match(w) })
}

var limitAttributes = []string{"valid_range", "valid_min", "valid_max"}

// isUnpackedLimit reports whether a limit is given in unpacked units. CF asks for stored units, but many files give
// the limits of packed integers as floats, and those describe the unpacked values.
func (v Variable) isUnpackedLimit(name string) bool {
	return v.packed() && v.Type.Class != storage.Float && v.Attributes[name].Type.Class == storage.Float
}

// limits returns the range of valid stored values. As in netCDF4, valid_range overrides the other two attributes.
func (v Variable) limits() (low, high float64) {
	read := func(name string) []float64 {
		if v.isUnpackedLimit(name) {
			return nil
		}
		var values []float64
		for _, w := range v.words(name) {
			values = append(values, floatOf(v.readType(), w))
		}
		return values
	}
	if both := read("valid_range"); len(both) == 2 {
		return both[0], both[1]
	}
	return append(read("valid_min"), math.Inf(-1))[0], append(read("valid_max"), math.Inf(1))[0]
}
