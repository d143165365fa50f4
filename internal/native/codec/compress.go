package codec

// #include "codec.h"
import "C"

import (
	"errors"
	"unsafe"

	"github.com/h5gauge/h5gauge/internal/native/lzf"
)

var errUndecodable = errors.New("the data is not valid")

const (
	defaultGzipLevel = 6
	defaultZstdLevel = 3
)

func (c *Coder) deflate(out, in []byte, values []uint32) int {
	level := firstValueOr(values, defaultGzipLevel)
	if c.deflater == nil || c.level != level {
		C.libdeflate_free_compressor(c.deflater)
		c.deflater = C.libdeflate_alloc_compressor(C.int(level))
		c.level = level
	}
	if c.deflater == nil { // no such level, at which the library's filter is skipped too
		return 0
	}
	return int(C.libdeflate_zlib_compress(c.deflater, start(in), length(in), start(out), length(out)))
}

func (c *Coder) inflate(out, in []byte, _ []uint32) (int, error) {
	if c.inflater == nil {
		c.inflater = C.libdeflate_alloc_decompressor()
	}
	var n C.size_t
	result := C.libdeflate_zlib_decompress(c.inflater, start(in), length(in), start(out), length(out), &n)
	if result != C.LIBDEFLATE_SUCCESS {
		return 0, errUndecodable
	}
	return int(n), nil
}

// compressLZF skips a chunk that does not shrink, as h5py does.
func (*Coder) compressLZF(out, in []byte, _ []uint32) int { return lzf.Compress(out[:len(in)], in) }

func (*Coder) decompressLZF(out, in []byte, _ []uint32) (int, error) {
	n := lzf.Decompress(out, in)
	if n == 0 {
		return 0, errUndecodable
	}
	return n, nil
}

func (c *Coder) compressZstd(out, in []byte, values []uint32) int {
	if c.zstd == nil {
		c.zstd = C.ZSTD_createCCtx()
	}
	level := C.int(firstValueOr(values, defaultZstdLevel)) // it may be negative
	n := C.ZSTD_compressCCtx(c.zstd, start(out), length(out), start(in), length(in), level)
	if C.ZSTD_isError(n) != 0 {
		return 0
	}
	return int(n)
}

func (c *Coder) decompressZstd(out, in []byte, _ []uint32) (int, error) {
	if c.unzstd == nil {
		c.unzstd = C.ZSTD_createDCtx()
	}
	n := C.ZSTD_decompressDCtx(c.unzstd, start(out), length(out), start(in), length(in))
	if C.ZSTD_isError(n) != 0 {
		return 0, errUndecodable
	}
	return int(n), nil
}

// ZstdFilter returns zstd as libhdf5's H5Z_func_t, for a library that has no plugin for it.
func ZstdFilter() unsafe.Pointer { return C.h5g_zstd_filter }
