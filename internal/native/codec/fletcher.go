package codec

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

const checksumBytes = 4

func (*Coder) addChecksum(out, in []byte, _ []uint32) int {
	n := copy(out, in)
	binary.LittleEndian.PutUint32(out[n:], fletcher32(in))
	return n + checksumBytes
}

func (*Coder) checkChecksum(out, in []byte, _ []uint32) (int, error) {
	n := len(in) - checksumBytes
	if n < 0 {
		return 0, errUndecodable
	}
	sum := fletcher32(in[:n])
	swapped := bits.RotateLeft32(bits.ReverseBytes32(sum), 16) // as HDF5 wrote it before 1.6.3
	if stored := binary.LittleEndian.Uint32(in[n:]); stored != sum && stored != swapped {
		return 0, errors.New("the checksum is wrong")
	}
	return copy(out, in[:n]), nil
}

// fletcher32 is HDF5's form of that checksum: over big-endian words, and in ones' complement, so that
// a sum is 0 only if every word is.
func fletcher32(data []byte) uint32 {
	const blockBytes = 1 << 20 // the sums of this many bytes cannot overflow
	var words, running uint64
	for len(data) > 1 {
		n := min(len(data), blockBytes) &^ 1
		for i := 0; i < n; i += 2 {
			words += uint64(binary.BigEndian.Uint16(data[i:]))
			running += words
		}
		words = fold(words)
		running = fold(running)
		data = data[n:]
	}
	if len(data) == 1 {
		words += uint64(data[0]) << 8
		running += words
	}
	return uint32(fold(running)<<16 | fold(words))
}

// fold reduces a sum to 16 bits, by adding the carries back in.
func fold(sum uint64) uint64 {
	for sum > 0xffff {
		sum = sum&0xffff + sum>>16
	}
	return sum
}
