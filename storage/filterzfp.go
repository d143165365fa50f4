package storage

import "math"

// The modes of H5Z-ZFP, its first creation value.
const (
	zfpRate = 1 + iota
	zfpPrecision
	zfpAccuracy
	zfpExpert
	zfpReversible
)

// zfpValues is how many creation values each mode reads.
var zfpValues = map[uint32]int{zfpRate: 4, zfpPrecision: 3, zfpAccuracy: 4, zfpExpert: 6, zfpReversible: 1}

const (
	zfpMagic       = 'z' | 'f'<<8 | 'p'<<16
	zfpMinExponent = -1074
)

// zfpCreation reads the stored values: the versions, and then the header that zfp_write_header writes,
// lowest bit first. That is 32 bits of magic, 52 of type, rank and shape, and 12 or 64 of mode.
func zfpCreation(stored []uint32) ([]uint32, bool) {
	if len(stored) < 4 || stored[1]&0xffffff != zfpMagic {
		return nil, false
	}
	rank := stored[2]>>2&3 + 1
	mode := stored[3] >> 20
	switch {
	case mode < 2048: // the bits of a block of 4 by 4 by ...
		return zfpReal(zfpRate, float64(mode+1)/float64(int(1)<<(2*rank))), true
	case mode < 2176:
		return []uint32{zfpPrecision, 0, mode - 2047, 0, 0, 0}, true
	case mode == 2176:
		return []uint32{zfpReversible, 0, 0, 0, 0, 0}, true
	case mode < 4095:
		return zfpReal(zfpAccuracy, math.Ldexp(1, int(mode)-2177+zfpMinExponent)), true
	case len(stored) < 6:
		return nil, false
	}
	long := uint64(stored[4]) | uint64(stored[5])<<32
	minBits := uint32(long&0x7fff) + 1
	maxBits := uint32(long>>15&0x7fff) + 1
	precision := uint32(long>>30&0x7f) + 1
	exponent := int32(long>>37&0x7fff) - 16495
	if minBits == maxBits && precision >= 64 && exponent == zfpMinExponent { // a rate too high for 12 bits
		return zfpReal(zfpRate, float64(maxBits)/float64(int(1)<<(2*rank))), true
	}
	return []uint32{zfpExpert, 0, minBits, maxBits, precision, uint32(exponent)}, true
}

// zfpReal returns the creation values of a mode that takes one real number.
func zfpReal(mode uint32, value float64) []uint32 {
	params := []uint32{mode, 0, 0, 0, 0, 0}
	putReal(params[2:], value)
	return params
}

// putReal stores a float64 in two values, the low half first.
func putReal(params []uint32, value float64) {
	bits := math.Float64bits(value)
	params[0], params[1] = uint32(bits), uint32(bits>>32)
}
