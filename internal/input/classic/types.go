package classic

import (
	"encoding/binary"
	"math/bits"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// types has netCDF's types by their numbers. Those from ubyte on came with CDF-5.
var types = map[int64]storage.Type{
	1:  {Class: storage.Int, Size: 1},
	2:  h5.NetCDFChar,
	3:  {Class: storage.Int, Size: 2},
	4:  {Class: storage.Int, Size: 4},
	5:  {Class: storage.Float, Size: 4},
	6:  {Class: storage.Float, Size: 8},
	7:  {Class: storage.Uint, Size: 1},
	8:  {Class: storage.Uint, Size: 2},
	9:  {Class: storage.Uint, Size: 4},
	10: {Class: storage.Int, Size: 8},
	11: {Class: storage.Uint, Size: 8},
}

// defaultFills has netCDF's fill value of each type, as a file stores it.
var defaultFills = map[storage.Type]string{
	types[1]:  "\x81",
	types[2]:  "\x00",
	types[3]:  "\x80\x01",
	types[4]:  "\x80\x00\x00\x01",
	types[5]:  "\x7c\xf0\x00\x00",
	types[6]:  "\x47\x9e\x00\x00\x00\x00\x00\x00",
	types[7]:  "\xff",
	types[8]:  "\xff\xff",
	types[9]:  "\xff\xff\xff\xff",
	types[10]: "\x80\x00\x00\x00\x00\x00\x00\x02",
	types[11]: "\xff\xff\xff\xff\xff\xff\xff\xfe",
}

// inClassicModel reports whether a netCDF-4 file of the classic model may have a type.
func inClassicModel(t storage.Type) bool { return t.Class != storage.Uint && t != types[10] }

var machineIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// toNative changes values of a size from the file's byte order, which is big-endian, to the machine's.
func toNative(values []byte, size int64) {
	if size == 1 || machineIsBigEndian {
		return
	}
	le := binary.LittleEndian
	switch size {
	case 2:
		const low = 0x00ff00ff00ff00ff
		for ; len(values) >= 8; values = values[8:] {
			four := le.Uint64(values)
			le.PutUint64(values, four&low<<8|four>>8&low)
		}
		for ; len(values) >= 2; values = values[2:] {
			values[0], values[1] = values[1], values[0]
		}
	case 4:
		for ; len(values) >= 8; values = values[8:] {
			le.PutUint64(values, bits.RotateLeft64(bits.ReverseBytes64(le.Uint64(values)), 32))
		}
		if len(values) == 4 {
			le.PutUint32(values, bits.ReverseBytes32(le.Uint32(values)))
		}
	default:
		for ; len(values) >= 8; values = values[8:] {
			le.PutUint64(values, bits.ReverseBytes64(le.Uint64(values)))
		}
	}
}
