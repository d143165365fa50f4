package cf

import (
	"fmt"
	"math"

	"github.com/h5gauge/h5gauge/storage"
)

// A Conversion turns the stored values of one input into those of the joined variable. It is safe for concurrent use.
type Conversion struct {
	From, To storage.Type

	read, written storage.Type // From and To as readers take them
	source        markers
	target        markers
	unpacking     *unpacking
	rebasing      *rebasing
}

// Conversion returns the conversion for an input that the Join has accepted, or nil if its bytes stay as they are.
func (o *Output) Conversion(v Variable) (*Conversion, error) {
	if !isNumber(v.Type) {
		return nil, nil
	}
	c := &Conversion{
		From: v.Type, To: o.Type, read: v.readType(), written: o.variable.readType(),
		source: v.markers(), target: o.variable.markers(),
	}
	if o.Unpacked {
		c.unpacking = newUnpacking(v)
		return c, nil
	}
	if o.Rebased {
		r, err := newRebasing(v, o.variable)
		if err != nil {
			return nil, err
		}
		if r.changes() || !sameKind(c.read, c.written) {
			c.rebasing = r
			return c, nil
		}
	}
	if c.From == c.To && c.source.covers(c.target) && c.target.covers(c.source) {
		return nil, nil
	}
	return c, nil
}

// Convert fills dst with the values of src. They hold the same number of elements, and may be the same bytes if the
// types have one size. It fails at a value that would not mean the same, such as a real one that equals the joined
// variable's fill value.
func (c *Conversion) Convert(dst, src []byte) error {
	for i := range len(src) / int(c.From.Size) {
		word, err := c.convert(load(c.From, src, i))
		if err != nil {
			return err
		}
		store(c.To, dst, i, word)
	}
	return nil
}

func (c *Conversion) convert(word uint64) (uint64, error) {
	if c.unpacking != nil {
		return c.unpack(word)
	}
	if c.source.match(word) {
		return c.missing(word)
	}
	result := word
	if c.rebasing != nil {
		if isNotATime(c.read, word) {
			return c.notATime(word)
		}
		var f fit
		result, f = c.rebasing.apply(word, c.written)
		if f == noFit {
			return 0, fmt.Errorf("%s cannot hold the time %s in the units of the first input", c.To, format(c.read, word))
		}
	}
	if c.target.match(result) && !math.IsNaN(floatOf(c.read, word)) {
		return 0, fmt.Errorf("it holds the real value %s, which marks missing values in another input", format(c.written, result))
	}
	return result, nil
}

// missing returns the joined variable's marker for one of the input's.
func (c *Conversion) missing(word uint64) (uint64, error) {
	switch {
	case sameKind(c.read, c.written) && c.target.match(word):
		return word, nil
	case len(c.target.words) > 0:
		return c.target.words[0], nil
	case c.To.Class == storage.Float:
		return wordOf(c.To, math.NaN()), nil
	}
	return 0, fmt.Errorf("it holds the missing value %s, and the first input has no fill value", format(c.read, word))
}

// notATime converts a value for which isNotATime holds.
func (c *Conversion) notATime(word uint64) (uint64, error) {
	x := floatOf(c.read, word)
	if c.read.Class != storage.Float {
		x = math.NaN()
	}
	switch {
	case c.To.Class == storage.Float:
		return wordOf(c.To, x), nil
	case math.IsNaN(x) && sameKind(c.written, int64Type):
		return 1 << 63, nil
	case math.IsNaN(x) && len(c.target.words) > 0:
		return c.target.words[0], nil
	}
	return 0, fmt.Errorf("%s cannot hold the time %s", c.To, format(c.read, word))
}

// An unpacking computes as NumPy does for netCDF4 and xarray: it rounds the product and then the sum.
type unpacking struct {
	scale, offset float64
	low, high     float64 // the valid stored values
	single        bool    // The arithmetic is in float32.
}

func newUnpacking(v Variable) *unpacking {
	u := &unpacking{scale: v.scale(), offset: v.offset(), single: v.unpackedType() == float32Type}
	u.low, u.high = v.limits()
	return u
}

// unpackedType returns float32 if that holds the stored values and the two packing attributes, and else float64.
func (v Variable) unpackedType() storage.Type {
	fits := func(t storage.Type) bool { return sameKind(t, float32Type) || isNumber(t) && t.Size <= 2 }
	for _, name := range []string{"scale_factor", "add_offset"} {
		if v.has(name) && !fits(v.Attributes[name].Type) {
			return float64Type
		}
	}
	if fits(v.Type) {
		return float32Type
	}
	return float64Type
}

func (c *Conversion) unpack(word uint64) (uint64, error) {
	u := c.unpacking
	x := floatOf(c.read, word)
	switch {
	case c.source.match(word) || x < u.low || x > u.high:
		x = math.NaN()
	case u.scale == 1 && u.offset == 0:
		if math.Abs(x) >= maxWhole && !sameNumber(c.read, word, float64Type, math.Float64bits(x)) {
			return 0, fmt.Errorf("no floating-point type can hold its value %s", format(c.read, word))
		}
	case u.single:
		// The inner conversions keep the compiler from fusing the two operations.
		x = float64(float32(float32(x)*float32(u.scale)) + float32(u.offset))
	default:
		x = float64(x*u.scale) + u.offset
	}
	return wordOf(c.To, x), nil
}
