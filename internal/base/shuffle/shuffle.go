// Package shuffle computes a seeded permutation one element at a time, without storing it.
package shuffle

import "math/bits"

// At returns element i of a permutation of [0, n) that depends on seed. It applies a bijection on the enclosing power
// of two until the result lies in the range.
func At(i, n int64, seed uint64) int64 {
	width := bits.Len64(uint64(n - 1))
	mask := uint64(1)<<width - 1
	x := uint64(i)
	for {
		for round := range uint64(3) {
			x = (x*0x9e3779b97f4a7c15 + (seed+round)*0xbf58476d1ce4e5b9>>20) & mask
			x ^= x >> (width/2 + 1)
		}
		if x < uint64(n) {
			return int64(x)
		}
	}
}
