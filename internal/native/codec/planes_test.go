package codec

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOnlyEvenBytesAreNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, c := range []struct {
		bytes, values, zeros int
		want                 bool
	}{
		{2048, 256, 0, true}, {36_000, 256, 0, true}, {2047, 256, 0, false}, {36_000, 200, 0, false}, {36_000, 256, 1500, false},
	} {
		plane := make([]byte, c.bytes)
		for i := range c.bytes - c.zeros {
			plane[i] = byte(random.IntN(c.values))
		}
		if isNoise(plane) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestShortcutsGiveTheSameBytesInAnyCoder(t *testing.T) {
	var used Coder
	defer used.Close()
	random := rand.New(rand.NewPCG(7, 8))
	filters := shuffleAndGzip(4, 4)
	quick := Deflater{isalLevel: 1, shortcuts: true}
	for range 300 {
		count := 3000 + random.IntN(3)
		high := []byte{byte(random.IntN(3)), byte(random.IntN(3))}
		var chunk, noise []byte
		for range count {
			noise = append(noise, byte(random.Uint32()))
			chunk = append(chunk, byte(random.IntN(9)), noise[len(noise)-1], high[0], high[1])
		}
		var fresh Coder
		want, _ := fresh.EncodeWith(quick, chunk, filters)
		got, _ := used.EncodeWith(quick, chunk, filters)
		if !bytes.Equal(got, want) || !bytes.Contains(got, noise) {
			t.Fatalf("%d values that end in %v are stored otherwise", count, high)
		}
		back, err := fresh.Decode(slices.Clone(got), 0, filters, int64(len(chunk)))
		if err != nil || !bytes.Equal(back, chunk) {
			t.Fatalf("%d values that end in %v are misread (%v)", count, high, err)
		}
		fresh.Close()
	}
	if n := len(used.constants); n == 0 || n > maxConstantPlanes {
		t.Errorf("%d planes are kept", n)
	}
}
