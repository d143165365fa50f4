package weighted

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func TestSumFollowsItsFormulaForRowsOfAnyLength(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for _, width := range []int64{1, 2, 4, 8} {
		spread := func(element []byte) uint64 {
			var word [8]byte
			copy(word[:], element[:width])
			value := binary.NativeEndian.Uint64(word[:])
			return value ^ value>>32
		}
		data := make([]byte, 100*width)
		_, _ = random.Read(data)
		fill := data[:width]
		for columns := int64(1); columns <= 13; columns++ {
			axes := []Axis{{2, 50 * width, random.Uint64()}, {3, 15 * width, random.Uint64()}, {columns, width, random.Uint64()}}
			first := random.Uint64()
			var want uint64
			for i := range 6 * columns {
				key := first
				offset := width
				for a, index := range []int64{i / columns / 3, i / columns % 3, i % columns} {
					key += uint64(index) * axes[a].KeyStep
					offset += index * axes[a].ByteStep
				}
				want += (spread(data[offset:]) - spread(fill)) * (key ^ key>>29 | 1)
			}
			if got := Sum(data[width:], fill, first, axes); got != want {
				t.Errorf("%d columns of %d bytes: got %x, want %x", columns, width, got, want)
			}
		}
	}
}
