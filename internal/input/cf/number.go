package cf

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/h5gauge/h5gauge/storage"
)

// This file handles one stored number as a word: its bits, in the low end of a uint64.

var (
	int32Type   = storage.Type{Class: storage.Int, Size: 4}
	int64Type   = storage.Type{Class: storage.Int, Size: 8}
	float32Type = storage.Type{Class: storage.Float, Size: 4}
	float64Type = storage.Type{Class: storage.Float, Size: 8}
)

// maxWhole is the magnitude below which a float64 holds every integer.
const maxWhole = 1 << 53

func isNumber(t storage.Type) bool {
	if t.Class == storage.Float {
		return t.Size == 4 || t.Size == 8
	}
	return (t.Class == storage.Int || t.Class == storage.Uint) && (t.Size == 1 || t.Size == 2 || t.Size == 4 || t.Size == 8)
}

// sameKind reports whether two types differ in byte order at most.
func sameKind(a, b storage.Type) bool { return a.Class == b.Class && a.Size == b.Size }

func swapped(t storage.Type, word uint64) uint64 {
	if t.BigEndian {
		return bits.ReverseBytes64(word) >> (64 - 8*t.Size)
	}
	return word
}

// load returns element i of data.
func load(t storage.Type, data []byte, i int) uint64 {
	switch t.Size {
	case 1:
		return uint64(data[i])
	case 2:
		return swapped(t, uint64(binary.LittleEndian.Uint16(data[2*i:])))
	case 4:
		return swapped(t, uint64(binary.LittleEndian.Uint32(data[4*i:])))
	}
	return swapped(t, binary.LittleEndian.Uint64(data[8*i:]))
}

// store sets element i of data.
func store(t storage.Type, data []byte, i int, word uint64) {
	word = swapped(t, word)
	switch t.Size {
	case 1:
		data[i] = byte(word)
	case 2:
		binary.LittleEndian.PutUint16(data[2*i:], uint16(word))
	case 4:
		binary.LittleEndian.PutUint32(data[4*i:], uint32(word))
	default:
		binary.LittleEndian.PutUint64(data[8*i:], word)
	}
}

func signed(t storage.Type, word uint64) int64 {
	unused := 64 - 8*t.Size
	return int64(word) << unused >> unused
}

// floatOf rounds an integer beyond maxWhole.
func floatOf(t storage.Type, word uint64) float64 {
	switch {
	case t.Class == storage.Int:
		return float64(signed(t, word))
	case t.Class == storage.Uint:
		return float64(word)
	case t.Size == 4:
		return float64(math.Float32frombits(uint32(word)))
	}
	return math.Float64frombits(word)
}

// wordOf rounds x for a float type. An integer type must be able to hold it.
func wordOf(t storage.Type, x float64) uint64 {
	switch {
	case t.Class == storage.Int:
		return uint64(int64(x)) & (math.MaxUint64 >> (64 - 8*t.Size))
	case t.Class == storage.Uint:
		return uint64(x)
	case t.Size == 4:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// holds reports whether t can store x, whose magnitude is below maxWhole, without rounding.
func holds(t storage.Type, x float64) bool {
	if t.Class == storage.Float {
		return t.Size == 8 || float64(float32(x)) == x
	}
	return (x >= 0 || t.Class == storage.Int) && floatOf(t, wordOf(t, x)&(math.MaxUint64>>(64-8*t.Size))) == x
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// ratOf returns the exact value, or nil if it is not finite.
func ratOf(t storage.Type, word uint64) *big.Rat {
	if t.Class == storage.Int {
		return new(big.Rat).SetInt64(signed(t, word))
	}
	if t.Class == storage.Uint {
		return new(big.Rat).SetUint64(word)
	}
	return new(big.Rat).SetFloat64(floatOf(t, word))
}

// nearest returns x in type t. Where that is not exact, the word has a meaning only for a float type.
func nearest(t storage.Type, x *big.Rat) (word uint64, exact bool) {
	switch {
	case x == nil:
		return 0, false
	case t.Class == storage.Float && t.Size == 4:
		f, exact := x.Float32()
		return uint64(math.Float32bits(f)), exact
	case t.Class == storage.Float:
		f, exact := x.Float64()
		return math.Float64bits(f), exact
	case x.IsInt() && x.Num().IsInt64():
		word = uint64(x.Num().Int64())
	case x.IsInt() && x.Num().IsUint64():
		word = x.Num().Uint64()
	default:
		return 0, false
	}
	word &= math.MaxUint64 >> (64 - 8*t.Size)
	return word, ratOf(t, word).Cmp(x) == 0
}

// sameNumber takes all NaNs as equal.
func sameNumber(s storage.Type, a uint64, t storage.Type, b uint64) bool {
	x := floatOf(s, a)
	y := floatOf(t, b)
	if x != y {
		return math.IsNaN(x) && math.IsNaN(y)
	}
	return math.Abs(x) < maxWhole || math.IsInf(x, 0) || ratOf(s, a).Cmp(ratOf(t, b)) == 0
}

func format(t storage.Type, word uint64) string {
	if t.Class == storage.Float {
		return strconv.FormatFloat(floatOf(t, word), 'g', -1, int(8*t.Size))
	}
	return ratOf(t, word).RatString()
}

// compareWords orders two finite numbers of one type exactly.
func compareWords(t storage.Type, a, b uint64) int {
	if t.Class == storage.Int {
		return cmp.Compare(signed(t, a), signed(t, b))
	}
	if t.Class == storage.Uint {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(floatOf(t, a), floatOf(t, b))
}
