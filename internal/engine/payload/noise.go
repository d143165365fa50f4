package payload

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/h5gauge/h5gauge/internal/base/aligned"
	"github.com/h5gauge/h5gauge/storage"
)

// A stamp marks a transfer with a number, by XOR on the lowest byte of its first elements.
// That leaves the values finite and close to what they were.
type stamp struct {
	lowByte, elementBytes int
	on                    []byte
	number                uint64
}

func newStamp(t storage.Type) stamp {
	s := stamp{elementBytes: int(t.Size)}
	if t.BigEndian {
		s.lowByte = s.elementBytes - 1
	}
	return s
}

// move takes the stamp off the last transfer and puts it on p.
func (s *stamp) move(p []byte, number uint64) []byte {
	s.flip()
	s.on = p
	s.number = number
	s.flip()
	return p
}

// flip applies the stamp, or removes it if it was applied.
func (s *stamp) flip() {
	rest := s.number
	for i := s.lowByte; rest != 0 && i < len(s.on); i += s.elementBytes {
		s.on[i] ^= byte(rest)
		rest >>= 8
	}
}

// noise lends one of a few overlapping windows on random bytes. The windows make a transfer
// differ from most others all along its length, and are few so that they stay in the CPU's cache.
type noise struct {
	stamp
	shape   []int64
	buffer  []byte
	spacing uint64
}

const noiseWindows = 16

func newNoise(seed uint64, d storage.Dataset, boxBytes int64) *noise {
	n := &noise{stamp: newStamp(d.Type), shape: d.Shape, spacing: 64}
	if boxBytes >= aligned.Block {
		n.spacing = aligned.Block
	}
	n.buffer = aligned.Make((boxBytes+7)&^7 + noiseWindows*int64(n.spacing))
	random := rand.NewPCG(seed, 0)
	for i := 0; i < len(n.buffer); i += 8 {
		binary.LittleEndian.PutUint64(n.buffer[i:], random.Uint64())
	}
	if d.Type.Class == storage.Float { // without the top bit of the exponent, no value is NaN
		for i := n.elementBytes - 1 - n.lowByte; i < len(n.buffer); i += n.elementBytes {
			n.buffer[i] &^= 0x40
		}
	}
	return n
}

func (n *noise) Lend(s storage.Selection) ([]byte, error) {
	var place int64
	bytes := int64(n.elementBytes)
	for a, size := range n.shape {
		place = place*size + s.Start[a]
		bytes *= s.Count[a] * s.Block[a]
	}
	window := uint64(place) * 0x9e3779b97f4a7c15 / (1 << 64 / noiseWindows)
	return n.move(n.buffer[window*n.spacing:][:bytes], uint64(place)), nil
}
