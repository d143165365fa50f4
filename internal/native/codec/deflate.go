package codec

// #include <zlib.h>
// #include "codec.h"
import "C"

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A Deflater is one way to compress for the gzip filter. Each writes a stream that zlib reads, and whose bytes depend
// on nothing but the chunk. The zero Deflater is libdeflate at the filter's level.
//
// ISA-L is several times as fast as libdeflate, and finds fewer matches. It does as well on noisy bytes, if each byte
// plane of a shuffled chunk gets its own Huffman codes. The first planes of little-endian numbers are the noisiest, so
// ISA-L can take those and leave the rest to libdeflate. Where bytes repeat only by chance, as in a detector's counts,
// Huffman codes alone are both faster and smaller than a search for matches.
type Deflater struct {
	unsearched int  // the number of leading planes that get Huffman codes and no search for matches
	isalLevel  int  // 0 if ISA-L is not used
	isalPlanes int  // the planes that ISA-L takes; 0 for all
	shortcuts  bool // of those, noise is stored as it is, and a plane of one value is not compressed each time
	level      int  // libdeflate's; 0 for the filter's
	zlib       bool // zlib does it all, as in libhdf5
}

// Zlib compresses as libhdf5's own filter does.
var Zlib = Deflater{zlib: true}

func (d Deflater) String() string {
	rest := "libdeflate"
	if d.level != 0 {
		rest = fmt.Sprint(rest, ":", d.level)
	}
	isal := fmt.Sprint("isal:", d.isalLevel)
	if d.shortcuts {
		isal = "quick-" + isal
	}
	if d.unsearched > 0 {
		isal = fmt.Sprintf("huffman*%d,%s", d.unsearched, isal)
	}
	switch {
	case d.zlib:
		return "zlib"
	case d.isalLevel == 0:
		return rest
	case d.isalPlanes == 0:
		return isal
	}
	return fmt.Sprintf("%s*%d,%s", isal, d.isalPlanes, rest)
}

const (
	defaultGzipLevel = 6
	maxGzipLevel     = 9
)

// Deflaters returns the choices for filters with their stored values, roughly from the fastest to Zlib. It returns nil
// if gzip does not compress in them.
func Deflaters(filters []storage.Filter) []Deflater {
	at := slices.IndexFunc(filters, func(f storage.Filter) bool { return f.ID == storage.Gzip })
	if at < 0 {
		return nil
	}
	asked := int(firstValueOr(filters[at].Params, defaultGzipLevel))
	if asked < 1 || asked > maxGzipLevel {
		return nil
	}
	planes := planesAfter(filters[:at])
	shares := slices.Compact([]int{planes / 2, planes / 4, 0})
	levels := slices.DeleteFunc([]int{1, 2, 4, 6}, func(level int) bool { return level >= asked })

	var choices []Deflater
	for _, share := range slices.Compact([]int{planes, max(planes/2, 1)}) {
		choices = append(choices, Deflater{unsearched: share, isalLevel: 1, shortcuts: true})
	}
	choices = append(choices,
		Deflater{isalLevel: 1, shortcuts: true}, Deflater{isalLevel: 2, shortcuts: true},
		Deflater{isalLevel: 1}, Deflater{isalLevel: 2})
	for _, level := range append(levels, 0) {
		for _, share := range shares {
			choices = append(choices, Deflater{isalLevel: min(share, 1), isalPlanes: share, shortcuts: share > 0, level: level})
		}
	}
	return append(choices, Zlib)
}

// planesAfter returns the number of byte planes in what the filters put out.
func planesAfter(filters []storage.Filter) int {
	for _, f := range slices.Backward(filters) {
		switch f.ID {
		case storage.Fletcher32:
		case storage.Shuffle:
			return max(int(firstValueOr(f.Params, 1)), 1)
		default:
			return 1
		}
	}
	return 1
}

func (c *Coder) deflate(out, in []byte, values []uint32) int {
	asked := int(firstValueOr(values, defaultGzipLevel))
	if c.choice.zlib {
		return deflateWithZlib(out, in, asked)
	}
	level := cmp.Or(c.choice.level, asked)
	if c.choice.isalLevel != 0 {
		if n := c.deflatePlanes(out, in, level); n > 0 {
			return n
		}
	}
	deflater := c.libdeflate(level)
	if deflater == nil { // no such level, at which the library's filter is skipped too
		return 0
	}
	return int(C.libdeflate_zlib_compress(deflater, start(in), length(in), start(out), length(out)))
}

func deflateWithZlib(out, in []byte, level int) int {
	n := C.uLongf(len(out))
	if C.compress2((*C.Bytef)(start(out)), &n, (*C.Bytef)(start(in)), C.uLong(len(in)), C.int(level)) != C.Z_OK {
		return 0
	}
	return int(n)
}

// libdeflate returns the Coder's compressor for a level, or nil if there is no such level.
func (c *Coder) libdeflate(level int) *C.struct_libdeflate_compressor {
	if c.deflater == nil || c.level != level {
		C.libdeflate_free_compressor(c.deflater)
		c.deflater = C.libdeflate_alloc_compressor(C.int(level))
		c.level = level
	}
	return c.deflater
}

const (
	// A smaller plane does not pay for Huffman codes of its own.
	minPlaneBytes = 256
	// streamStart is zlib's header and the header of a one-byte stored block. ISA-L needs that byte as its history.
	streamStart  = "\x78\x01" + "\x00\x01\x00\xfe\xff"
	adler32Bytes = 4
)

// maxRunBytes is the most that ISA-L gets in one call, since it counts in 32 bits. A test lowers it.
var maxRunBytes = 1 << 30

// deflatePlanes writes a zlib stream in which each of ISA-L's planes begins a new block. It returns 0 if the chunk is
// too small for that, or if out is.
func (c *Coder) deflatePlanes(out, in []byte, level int) int {
	if len(in) < minPlaneBytes {
		return 0
	}
	planeBytes := len(in) / c.planes
	planes := cmp.Or(c.choice.isalPlanes, c.planes)
	end := planes * planeBytes
	if planes >= c.planes { // the last plane takes the bytes that shuffle leaves over
		end = len(in)
	}
	if planeBytes < minPlaneBytes {
		planeBytes = end
	}

	used := copy(out, streamStart)
	used += copy(out[used:], in[:1])
	room := out[:len(out)-adler32Bytes]
	for done := 1; done < len(in); {
		var n int
		next := len(in)
		if done < end {
			next = (done/planeBytes + 1) * planeBytes
			if end-next < planeBytes {
				next = end
			}
			next = min(next, done+maxRunBytes)
			n = c.deflatePlane(room[used:], in[done-1:next], done/planeBytes, next == len(in))
		} else {
			n = c.deflateRest(room[used:], in[done:], level)
		}
		if n == 0 {
			return 0
		}
		used += n
		done = next
	}
	binary.BigEndian.PutUint32(out[used:], uint32(C.libdeflate_adler32(1, start(in), length(in))))
	return used + adler32Bytes
}

// hasISAL makes ISA-L's state if the Coder has none, and reports whether there was memory for it.
func (c *Coder) hasISAL() bool {
	if c.isal == nil {
		c.isal = C.h5g_isal_new()
	}
	return c.isal != nil
}

// deflateWithISAL is h5g_isal_deflate.
func (c *Coder) deflateWithISAL(out, in []byte, level int, last bool) int {
	if !c.hasISAL() {
		return 0
	}
	var final C.int
	if last {
		final = 1
	}
	room := C.uint32_t(min(len(out), math.MaxInt32))
	return int(C.h5g_isal_deflate(c.isal, C.int(level), start(out), room, start(in), C.uint32_t(len(in)), final))
}

// deflateRest has libdeflate write the last blocks of a stream. It returns 0 if they do not fit.
func (c *Coder) deflateRest(out, in []byte, level int) int {
	deflater := c.libdeflate(level)
	if deflater == nil {
		return 0
	}
	return int(C.libdeflate_deflate_compress(deflater, start(in), length(in), start(out), length(out)))
}

// inflate uses ISA-L for what that wrote alone, whose many literals it decodes up to half as fast again. libdeflate is
// as fast or faster on other streams.
func (c *Coder) inflate(out, in []byte, _ []uint32) (int, error) {
	if c.choice.isalLevel != 0 && c.choice.isalPlanes == 0 && max(len(out), len(in)) <= maxRunBytes && c.hasISAL() {
		n := C.h5g_isal_inflate(c.isal, start(out), C.uint32_t(len(out)), start(in), C.uint32_t(len(in)))
		if n < 0 {
			return 0, errUndecodable
		}
		return int(n), nil
	}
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
