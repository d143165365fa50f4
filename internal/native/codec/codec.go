// Package codec runs HDF5's commonest filters outside libhdf5, so that chunks are coded on every
// core at once. It writes what the library's own filters and their plugins read.
package codec

// #cgo CFLAGS: -O3
// #cgo LDFLAGS: -ldeflate -lisal -lz -lzstd
// #include "codec.h"
import "C"

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/klauspost/compress/flate"

	"github.com/h5gauge/h5gauge/internal/native/lzf"
	"github.com/h5gauge/h5gauge/storage"
)

// A stage is the two directions of one filter. Neither is called with an empty input.
type stage struct {
	// encode returns the bytes that it put in out, or 0 to have the chunk skip this filter.
	encode func(c *Coder, out, in []byte, values []uint32) int
	decode func(c *Coder, out, in []byte, values []uint32) (int, error)
}

var stages = map[int]stage{
	storage.Gzip:       {(*Coder).deflate, (*Coder).inflate},
	storage.Shuffle:    {(*Coder).shuffle, (*Coder).unshuffle},
	storage.Fletcher32: {(*Coder).addChecksum, (*Coder).checkChecksum},
	storage.LZF:        {(*Coder).compressLZF, (*Coder).decompressLZF},
	storage.Zstd:       {(*Coder).compressZstd, (*Coder).decompressZstd},
}

// Handles reports whether a Coder can run every one of the filters.
func Handles(filters []storage.Filter) bool {
	return !slices.ContainsFunc(filters, func(f storage.Filter) bool {
		_, known := stages[f.ID]
		return !known || f.ID == storage.LZF && lzf.Filter() == nil
	})
}

// Room returns the most bytes that a chunk can take at any stage of a pipeline. A Coder holds twice that.
func Room(chunkBytes int64) int64 { return chunkBytes + chunkBytes/16 + 1024 }

// A Coder has the buffers and the codecs' state of one goroutine. What it returns lasts until its
// next call. The zero Coder is ready, and Close frees it.
type Coder struct {
	front, back []byte // in C's memory; each stage reads front and writes back, and then they swap

	choice Deflater // for the chunk that is being coded
	planes int      // the byte planes in the input of its current stage

	constants map[constantPlane][]byte // their deflate blocks

	huffman  *flate.Writer
	isal     *C.struct_h5g_isal
	inflater *C.struct_libdeflate_decompressor
	deflater *C.struct_libdeflate_compressor
	level    int // the deflater's
	unzstd   *C.ZSTD_DCtx
	zstd     *C.ZSTD_CCtx
}

// Buffer returns n bytes, in which the caller puts what it then gives to Encode or Decode.
func (c *Coder) Buffer(n int64) []byte { return reserve(&c.front, n) }

// Spare returns n bytes that do not overlap what Buffer, Encode or Decode returned last, and leaves that intact.
func (c *Coder) Spare(n int64) []byte { return reserve(&c.back, n) }

// reserve returns n bytes of a buffer. If the buffer has to grow, its contents are lost.
func reserve(buffer *[]byte, n int64) []byte {
	if int64(len(*buffer)) < n {
		C.free(start(*buffer))
		*buffer = unsafe.Slice((*byte)(C.malloc(C.size_t(n))), n)
	}
	return (*buffer)[:n]
}

// Encode passes a chunk through filters with their stored values. The mask has a bit for each that it skipped.
func (c *Coder) Encode(chunk []byte, filters []storage.Filter) (stored []byte, mask uint32) {
	return c.EncodeWith(Deflater{}, chunk, filters)
}

// EncodeWith is Encode with one of the filters' Deflaters.
func (c *Coder) EncodeWith(d Deflater, chunk []byte, filters []storage.Filter) (stored []byte, mask uint32) {
	c.choice = d
	for i, f := range filters {
		c.planes = planesAfter(filters[:i])
		out := reserve(&c.back, Room(int64(len(chunk))))
		n := stages[f.ID].encode(c, out, chunk, f.Params)
		if n == 0 {
			mask |= 1 << i
			continue
		}
		chunk = out[:n]
		c.front, c.back = c.back, c.front
	}
	return chunk, mask
}

// Decode is the reverse of Encode, for a chunk of chunkBytes. It returns fewer bytes if the chunk was
// stored short. An error means that it is damaged.
func (c *Coder) Decode(stored []byte, mask uint32, filters []storage.Filter, chunkBytes int64) ([]byte, error) {
	return c.DecodeFrom(Deflater{}, stored, mask, filters, chunkBytes)
}

// DecodeFrom is Decode for a chunk that d probably wrote. That affects only the speed.
func (c *Coder) DecodeFrom(d Deflater, stored []byte, mask uint32, filters []storage.Filter, chunkBytes int64) ([]byte, error) {
	c.choice = d
	for i, f := range slices.Backward(filters) {
		if mask&(1<<i) != 0 || len(stored) == 0 {
			continue
		}
		out := reserve(&c.back, max(Room(chunkBytes), int64(len(stored))))
		n, err := stages[f.ID].decode(c, out, stored, f.Params)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name(), err)
		}
		stored = out[:n]
		c.front, c.back = c.back, c.front
	}
	return stored[:min(int64(len(stored)), chunkBytes)], nil
}

// Close frees the Coder's memory, and leaves it as new.
func (c *Coder) Close() {
	C.free(start(c.front))
	C.free(start(c.back))
	C.free(unsafe.Pointer(c.isal))
	C.libdeflate_free_decompressor(c.inflater)
	C.libdeflate_free_compressor(c.deflater)
	C.ZSTD_freeDCtx(c.unzstd)
	C.ZSTD_freeCCtx(c.zstd)
	*c = Coder{}
}

func start(p []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(p)) }

func length(p []byte) C.size_t { return C.size_t(len(p)) }

func firstValueOr(values []uint32, otherwise uint32) uint32 {
	if len(values) == 0 {
		return otherwise
	}
	return values[0]
}
