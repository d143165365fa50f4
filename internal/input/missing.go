package input

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// Missing tells the values that a dataset's readers take as missing from those that they take as valid.
// Readers differ in which attributes they honour, so each marker and each limit is kept by itself.
// The zero Missing knows only NaN and the infinities.
type Missing struct {
	markers []marker
	limits  []limit
	wrap    float64 // is added to a negative value, if signed integers stand for unsigned ones
}

// A marker is a value that stands for missing data.
type marker struct {
	origin string
	value  float64
}

// A limit is an end of the range of valid values, and lies within it.
type limit struct {
	origin string
	value  float64
	upper  bool
}

func (l limit) admits(x float64) bool {
	if l.upper {
		return x <= l.value
	}
	return x >= l.value
}

// markerAttributes are those of CF, and then the spellings of HDF-EOS, NASA's GPM and GDAL.
var markerAttributes = []string{"_FillValue", "missing_value", "MissingValue", "CodeMissingValue", "nodata"}

// netCDFFill has the values that netCDF gives to what was never written, if there is no _FillValue.
var netCDFFill = map[storage.Type]float64{
	{Class: storage.Int, Size: 1}:   -127,
	{Class: storage.Int, Size: 2}:   -32767,
	{Class: storage.Int, Size: 4}:   -2147483647,
	{Class: storage.Int, Size: 8}:   -9223372036854775806,
	{Class: storage.Uint, Size: 1}:  255,
	{Class: storage.Uint, Size: 2}:  65535,
	{Class: storage.Uint, Size: 4}:  4294967295,
	{Class: storage.Uint, Size: 8}:  18446744073709551614,
	{Class: storage.Float, Size: 4}: 9.9692099683868690e+36,
	{Class: storage.Float, Size: 8}: 9.9692099683868690e+36,
}

// Missing returns what is missing in a dataset of numbers, whose HDF5 fill value is fill. A fill value
// of 0 is every dataset's default, so it marks nothing unless an attribute says so.
func (c *Conventions) Missing(about *h5.Description, fill float64) (Missing, error) {
	d := c.dataset(about)
	var m Missing
	if d.Type.Class == storage.Int && strings.EqualFold(d.text("_Unsigned"), "true") {
		m.wrap = math.Ldexp(1, 8*int(d.Type.Size))
	}
	mark := func(origin string, value float64) {
		m.markers = append(m.markers, marker{origin, m.read(d.rounded(value))})
	}
	found := d.attributes(markerAttributes...)
	for _, name := range markerAttributes {
		for _, value := range numbersOf(found[name]) {
			mark(name, value)
		}
	}
	if _, given := found["_FillValue"]; !given && d.byNetCDF() {
		mark("default fill value of netCDF", netCDFFill[storage.Type{Class: d.Type.Class, Size: d.Type.Size}])
	}
	if fill != 0 {
		mark("fill value", fill)
	}
	m.addLimits(d)
	return m, d.err
}

// numbersOf also reads numbers that are written as text.
func numbersOf(a h5.AttributeValue) []float64 {
	numbers := a.Numbers
	for _, text := range a.Texts {
		if number, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// rounded returns a number as a dataset of 4-byte floats holds it, since an attribute may be more precise.
func (d *dataset) rounded(x float64) float64 {
	if d.Type.Class == storage.Float && d.Type.Size == 4 {
		return float64(float32(x))
	}
	return x
}

func (m *Missing) addLimits(d *dataset) {
	found := d.attributes("valid_range", "valid_min", "valid_max", "scale_factor", "add_offset")
	scale := cmp.Or(cmp.Or(found["scale_factor"].Numbers...), 1)
	offset := cmp.Or(found["add_offset"].Numbers...)
	for _, name := range []string{"valid_range", "valid_min", "valid_max"} {
		for i, value := range numbersOf(found[name]) {
			upper := i > 0 || name == "valid_max"
			m.limits = append(m.limits, limit{name, m.read(d.rounded(value)), upper})
			// CF gives the limits of packed data in stored units, but many files give them unpacked, as floats.
			if d.Type.Class != storage.Float && !found[name].Integer {
				m.limits = append(m.limits, limit{name, (value - offset) / scale, upper != (scale < 0)})
			}
		}
	}
}

// read returns a stored value as readers take it.
func (m *Missing) read(x float64) float64 {
	if x < 0 {
		return x + m.wrap
	}
	return x
}

// Harm says what a change of one value does to which values are missing, or returns "" if it does nothing.
// The two values must differ as they are stored, though large integers may be equal as floats.
func (m *Missing) Harm(before, after float64) string {
	before = m.read(before)
	after = m.read(after)
	finite := !math.IsNaN(before-before) && !math.IsNaN(after-after)
	if !finite {
		if math.IsNaN(before) && math.IsNaN(after) {
			return ""
		}
		return fmt.Sprintf("%.8g would become %.8g", before, after)
	}
	for _, k := range m.markers {
		if before == k.value {
			return fmt.Sprintf("the missing value %.8g (its %s) would become %.8g", before, k.origin, after)
		}
		if after == k.value {
			return fmt.Sprintf("the valid value %.8g would become the missing value %.8g (its %s)", before, after, k.origin)
		}
	}
	for _, l := range m.limits {
		if l.admits(before) != l.admits(after) {
			return fmt.Sprintf("%.8g would become %.8g, on the other side of its %s", before, after, l.origin)
		}
	}
	return ""
}

// Number decodes the first element of data. One that is no plain number is taken by its first bytes.
func Number(t storage.Type, data []byte) float64 {
	var word [8]byte
	size := copy(word[:], data[:t.Size])
	if t.BigEndian {
		slices.Reverse(word[:size])
	}
	bits := binary.LittleEndian.Uint64(word[:])
	switch {
	case t.Class == storage.Float && size == 8:
		return math.Float64frombits(bits)
	case t.Class == storage.Float && size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	case t.Class == storage.Int:
		unused := 64 - 8*size
		return float64(int64(bits) << unused >> unused)
	}
	return float64(bits)
}
