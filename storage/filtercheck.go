package storage

import (
	"errors"
	"fmt"
	"slices"
)

// FilterWarnings returns what a user who named these filters should know: values that a filter
// ignores, and filters that change the data or compress nothing. Stored filters get none.
func FilterWarnings(filters []Filter) (warnings []string) {
	for _, f := range filters {
		if f.Stored {
			continue
		}
		text := FormatFilters([]Filter{f})
		switch {
		case f.ignoresValues():
			warnings = append(warnings, fmt.Sprintf("filter %s: numbers by position are the filter's raw values, "+
				"and it ignores some of these; %s", text, f.usage()))
		case f.ID == Bitshuffle && len(f.Params) == 1:
			warnings = append(warnings, fmt.Sprintf("filter %s: that number is the block size, "+
				"and with no codec nothing is compressed; %s", text, f.usage()))
		case f.ID == Nbit:
			warnings = append(warnings, "filter nbit drops only the bits that a type leaves unused, "+
				"so it compresses no ordinary type")
		}
		if f.Lossy() {
			warnings = append(warnings, fmt.Sprintf("filter %s is lossy: values may not read back as written", text))
		}
	}
	return warnings
}

// ignoresValues reports whether a value other than 0 stands where the filter reads none.
func (f Filter) ignoresValues() bool {
	if !f.Known() {
		return false
	}
	for i, value := range f.Params {
		if value != 0 && !f.reads(i) {
			return true
		}
	}
	return false
}

// reads reports whether the filter uses its creation value number i.
func (f Filter) reads(i int) bool {
	switch {
	case f.ID == Blosc2 && i == 1:
		return true
	case f.ID == Bitshuffle && i == 2:
		return f.Params[1] == bitshuffleZstd
	case f.ID == ZFP:
		return i != 1 && i < zfpValues[f.Params[0]]
	}
	kind := filterKinds[f.ID]
	return kind.first <= i && i < kind.limit
}

// CheckFilters returns the reason why d cannot be written with its filters. The library
// would skip most such filters in silence, and store garbage with the others.
func (d Dataset) CheckFilters() error {
	for i, stored := range d.Filters {
		f, err := CreationValues(stored)
		if err != nil {
			return err
		}
		if err := errors.Join(f.checkValues(), f.checkPlace(d.Filters[:i]), f.checkData(d)); err != nil {
			return fmt.Errorf("filter %s: %w", FormatFilters([]Filter{f}), err)
		}
	}
	return nil
}

// checkValues refuses creation values that are missing or out of range.
func (f Filter) checkValues() error {
	count := len(f.Params)
	switch {
	case f.ID == ZFP && count > 0 && (zfpValues[f.Params[0]] == 0 || count < zfpValues[f.Params[0]]),
		f.ID == ScaleOffset && (count < 2 || f.Params[0] != scaleDecimal && f.Params[0] != scaleIntegers),
		f.ID == Blosc2 && count < 6:
		return fmt.Errorf("it cannot be created with these raw values; %s", f.usage())
	case f.ID == Bitshuffle && count > 0 && f.Params[0]%8 != 0:
		return fmt.Errorf("its block, the first raw value, must be a multiple of 8; %s", f.usage())
	}
	for _, p := range filterKinds[f.ID].parameters {
		// Plugins gain codecs, so a number with no word here is left to them.
		if p.words == nil && p.applies(f.Params) && !p.allows(f.Params[p.at]) {
			return fmt.Errorf("its %s is out of range; write %s", p.name, p.usage())
		}
	}
	return nil
}

// checkPlace refuses a filter that works on numbers where it would get other bytes.
func (f Filter) checkPlace(before []Filter) error {
	if f.ID != ZFP && f.ID != ScaleOffset {
		return nil
	}
	for _, earlier := range before {
		if earlier.ID != Shuffle || f.Lossy() {
			return fmt.Errorf("it works on numbers, which %s has turned into other bytes; put it first", earlier.Name())
		}
	}
	return nil
}

// checkData refuses a filter that cannot work on d's element type or chunk.
func (f Filter) checkData(d Dataset) error {
	float := d.Type.Class == Float
	integer := d.Type.Class == Int || d.Type.Class == Uint
	wide := d.Type.Size == 4 || d.Type.Size == 8
	switch {
	case f.ID == ZFP && (!wide || !float && !integer || d.Type.BigEndian):
		return fmt.Errorf("it needs little-endian numbers of 4 or 8 bytes, not %s; choose another filter", d.Type)
	case f.ID == ZFP:
		return checkZFPChunk(d.Chunk)
	case f.ID != ScaleOffset || len(f.Params) == 0:
		return nil
	case f.Params[0] == scaleIntegers && !integer, f.Params[0] == scaleDecimal && (!float || !wide):
		return fmt.Errorf("it does not suit %s; integers take scaleoffset or scaleoffset:bits=N, "+
			"and float32 and float64 take scaleoffset:digits=N, which is lossy", d.Type)
	}
	return nil
}

// checkZFPChunk refuses a chunk that does not fit ZFP's header, whose axes share 48 bits.
func checkZFPChunk(chunk []int64) error {
	axes := slices.DeleteFunc(slices.Clone(chunk), func(n int64) bool { return n == 1 })
	if len(axes) == 0 || len(axes) > 4 {
		return errors.New("it needs a chunk with one to four axes longer than 1")
	}
	if limit := int64(1) << (48 / len(axes)); slices.Max(axes) > limit {
		return fmt.Errorf("in a chunk with %d axes longer than 1, it allows none longer than %d", len(axes), limit)
	}
	return nil
}
