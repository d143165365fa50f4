// Package weighted sums the elements of an array, each times a weight that depends on its place. It is the inner loop
// of a rewrite's checksum, and is in C for the processor's vector instructions.
package weighted

// #cgo CFLAGS: -O2
// #cgo noescape h5g_weighted_sum
// #cgo nocallback h5g_weighted_sum
// #include "weighted.h"
import "C"

import (
	"hash/maphash"
	"unsafe"

	"github.com/h5gauge/h5gauge/storage"
)

// An Axis is one axis of a box in an array.
type Axis struct {
	Count    int64
	ByteStep int64  // what a step adds to the offset; on the last axis, the size of an element
	KeyStep  uint64 // what it adds to the key, from which an element's weight is made
}

// Sum adds up each element's difference from fill times an odd weight, over a box that begins at data and is not
// empty. key is that of its first element. Sums can be compared only within one process.
func Sum(data, fill []byte, key uint64, axes []Axis) uint64 {
	width := len(fill)
	if width != 1 && width != 2 && width != 4 && width != 8 {
		return sumRecords(data, maphash.Bytes(recordSeed, fill), width, key, axes)
	}
	var room [storage.MaxRank + 1]C.struct_h5g_axis
	list := room[:0]
	if len(axes) == 1 {
		list = append(list, C.struct_h5g_axis{count: 1})
	}
	end := int64(width)
	for _, a := range axes {
		end += (a.Count - 1) * a.ByteStep
		list = append(list, C.struct_h5g_axis{
			count: C.int64_t(a.Count), byte_step: C.int64_t(a.ByteStep), key_step: C.uint64_t(a.KeyStep),
		})
	}
	_ = data[end-1] // C checks no bounds
	first := unsafe.Pointer(&data[0])
	return uint64(C.h5g_weighted_sum(first, unsafe.Pointer(&fill[0]), C.int(width), C.uint64_t(key), &list[0], C.int(len(list))))
}

var recordSeed = maphash.MakeSeed()

// sumRecords sums elements of any size, by their hashes. base is that of the fill value.
func sumRecords(data []byte, base uint64, width int, key uint64, axes []Axis) (sum uint64) {
	if len(axes) == 0 {
		return (maphash.Bytes(recordSeed, data[:width]) - base) * (key ^ key>>29 | 1)
	}
	for i := range axes[0].Count {
		sum += sumRecords(data[i*axes[0].ByteStep:], base, width, key+uint64(i)*axes[0].KeyStep, axes[1:])
	}
	return sum
}
