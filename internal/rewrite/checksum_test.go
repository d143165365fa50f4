package rewrite

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// sumIn cuts a 6 by 10 array into chunks, with rubbish past the edges.
func sumIn(chunk []int64, values, fill []byte) (sum uint64) {
	size := int64(len(fill))
	c := newChecksum([]int64{6, 10}, chunk, fill)
	for top := int64(0); top < 6; top += chunk[0] {
		for left := int64(0); left < 10; left += chunk[1] {
			data := slices.Repeat([]byte{99}, int(chunk[0]*chunk[1]*size))
			for row := top; row < min(top+chunk[0], 6); row++ {
				copy(data[(row-top)*chunk[1]*size:], values[(row*10+left)*size:(row*10+min(left+chunk[1], 10))*size])
			}
			sum += c.ofChunk([]int64{top, left}, data)
		}
	}
	return sum
}

func TestAChecksumSeesValuesAndPlacesButNoLayout(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for _, size := range []int{1, 2, 3, 4, 8, 20} {
		values, fill := make([]byte, 60*size), slices.Repeat([]byte{7}, size)
		_, _ = random.Read(values)
		want := sumIn([]int64{6, 10}, values, fill)
		for _, chunk := range [][]int64{{1, 1}, {4, 3}, {6, 1}, {1, 16}} {
			if sumIn(chunk, values, fill) != want {
				t.Errorf("size %d: chunk %v has another sum", size, chunk)
			}
		}
		if sumIn([]int64{4, 3}, slices.Repeat(fill, 60), fill) != 0 {
			t.Errorf("size %d: fill values count", size)
		}
		for bit := range 8 * len(values) {
			flipped := slices.Clone(values)
			flipped[bit/8] ^= 1 << (bit % 8)
			if sumIn([]int64{4, 3}, flipped, fill) == want {
				t.Fatalf("size %d: bit %d does not count", size, bit)
			}
		}
		for shift := size; shift < len(values); shift += size {
			if sumIn([]int64{4, 3}, slices.Concat(values[shift:], values[:shift]), fill) == want {
				t.Fatalf("size %d: moving the values by %d bytes does not count", size, shift)
			}
		}
	}
}
