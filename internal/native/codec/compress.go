package codec

// #include "codec.h"
import "C"

import (
	"errors"
	"unsafe"

	"github.com/h5gauge/h5gauge/internal/native/lzf"
)

var errUndecodable = errors.New("the data is not valid")

const defaultZstdLevel = 3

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
