package codec

import (
	"bytes"
	"compress/zlib"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

func shuffleAndGzip(width, level uint32) []storage.Filter {
	return []storage.Filter{{ID: storage.Shuffle, Params: []uint32{width}}, {ID: storage.Gzip, Params: []uint32{level}}}
}

// mixedBytes returns elements in which each byte position is constant, or has a few values, or has any.
func mixedBytes(random *rand.Rand, n, width int) []byte {
	masks := make([]byte, width)
	for i := range masks {
		masks[i] = []byte{0, 1, 7, 255}[random.IntN(4)]
	}
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(random.Uint32()) & masks[i%width]
	}
	return data
}

func TestDeflatersAreTriedInAFixedOrder(t *testing.T) {
	for want, filters := range map[string][]storage.Filter{
		"huffman*4,quick-isal:1 huffman*2,quick-isal:1 " +
			"quick-isal:1 quick-isal:2 isal:1 isal:2 quick-isal:1*2,libdeflate:1 quick-isal:1*1,libdeflate:1 libdeflate:1 " +
			"quick-isal:1*2,libdeflate quick-isal:1*1,libdeflate libdeflate zlib": shuffleAndGzip(4, 2),
		"huffman*1,quick-isal:1 quick-isal:1 quick-isal:2 isal:1 isal:2 libdeflate:1 libdeflate:2 libdeflate zlib": shuffleAndGzip(4, 4)[1:],
		"": shuffleAndGzip(4, 0),
	} {
		var names []string
		for _, d := range Deflaters(filters) {
			names = append(names, d.String())
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%v: %s", filters, got)
		}
	}
}

func TestEveryDeflaterWritesOneWholeZlibStream(t *testing.T) {
	defer func(bytes int) { maxRunBytes = bytes }(maxRunBytes)
	maxRunBytes = 100_000
	var coder Coder
	defer coder.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for _, width := range []int{1, 2, 3, 4, 8, 300} {
		filters := shuffleAndGzip(uint32(width), 2)
		for _, n := range []int{1, 255, 256, 257, 1027, 2048, 66_001, 210_000} {
			chunk := mixedBytes(random, n, width)
			want, _ := coder.Encode(chunk, filters[:1])
			want = slices.Clone(want)
			for _, d := range Deflaters(filters) {
				stored, mask := coder.EncodeWith(d, chunk, filters)
				rest := bytes.NewReader(stored)
				stream, err := zlib.NewReader(rest)
				if err != nil {
					t.Fatal(err)
				}
				got, err := io.ReadAll(stream)
				if err != nil || mask != 0 || rest.Len() != 0 || !bytes.Equal(got, want) {
					t.Errorf("%v, %d bytes in %d planes: mask %d, %d bytes left, %v", d, n, width, mask, rest.Len(), err)
				}
			}
		}
	}
}

// If libdeflate silently took every chunk, the other tests would still pass.
func TestISALWritesThePlanesThatItIsGiven(t *testing.T) {
	var coder Coder
	defer coder.Close()
	chunk := make([]byte, 40_000)
	for i := range chunk {
		chunk[i] = byte(i / 400)
	}
	const flush = "\x00\x00\xff\xff"
	for d, want := range map[Deflater]int{{isalLevel: 1}: 3, {isalLevel: 2}: 3, {isalLevel: 1, isalPlanes: 2}: 2, {}: 0} {
		stored, _ := coder.EncodeWith(d, chunk, shuffleAndGzip(4, 4))
		if got := bytes.Count(stored, []byte(flush)); got != want {
			t.Errorf("%v ends %d planes, and not %d", d, got, want)
		}
	}
}

func TestUnsearchedPlanesHaveNoMatches(t *testing.T) {
	var coder Coder
	defer coder.Close()
	const elements = 10_000
	chunk := make([]byte, 2*elements)
	for i := range chunk {
		chunk[i] = byte(i / 2 % 16)
	}
	// Sixteen values take four bits each without matches, and next to nothing with them.
	for planes := range 3 {
		stored, _ := coder.EncodeWith(Deflater{unsearched: planes, isalLevel: 1, shortcuts: true}, chunk, shuffleAndGzip(2, 4))
		if got := len(stored) / (elements / 2); got != planes {
			t.Errorf("%d planes without matches take %d bytes", planes, len(stored))
		}
	}
}

// Without a dictionary, ISA-L compresses about one of these chunks in 500 differently at another address.
func TestTheBytesDependOnNeitherTheCoderNorItsPastNorTheAlignment(t *testing.T) {
	coders := make([]Coder, 16)
	random := rand.New(rand.NewPCG(3, 4))
	filters := shuffleAndGzip(4, 4)
	for i := range 4000 {
		chunk := make([]byte, 2000+random.IntN(64))
		for k := range chunk {
			chunk[k] = byte(random.IntN(5))
		}
		d := Deflaters(filters)[i%6]
		first, _ := coders[random.IntN(8)].EncodeWith(d, chunk, filters)
		moved := append(make([]byte, i%64), chunk...)[i%64:]
		second, _ := coders[8+random.IntN(8)].EncodeWith(d, moved, filters)
		if !bytes.Equal(first, second) {
			t.Errorf("chunk %d differs with %v", i, d)
		}
	}
	for i := range coders {
		coders[i].Close()
	}
}

func TestEachDecoderReadsEveryStreamAndNoDamagedOne(t *testing.T) {
	var coder Coder
	defer coder.Close()
	filters := shuffleAndGzip(4, 2)
	chunk := make([]byte, 1200)
	for i := range chunk {
		chunk[i] = byte(i * i >> (i % 4 * 5))
	}
	for _, writer := range []Deflater{{isalLevel: 1}, {isalLevel: 1, isalPlanes: 2}, Zlib} {
		stored, _ := coder.EncodeWith(writer, chunk, filters)
		stored = slices.Clone(stored)
		for _, reader := range []Deflater{{}, {isalLevel: 1}} {
			decode := func(stream []byte) (same bool, err error) {
				got, err := coder.DecodeFrom(reader, stream, 0, filters, int64(len(chunk)))
				return bytes.Equal(got, chunk), err
			}
			if same, err := decode(stored); !same {
				t.Errorf("%v misreads %v (%v)", reader, writer, err)
			}
			for i := 1; i < len(stored); i++ {
				flipped := slices.Clone(stored)
				flipped[i] ^= 1
				if same, err := decode(flipped); err == nil && (!same || i >= len(stored)-adler32Bytes) {
					t.Errorf("%v misses a change in byte %d from %v", reader, i, writer)
				}
				if _, err := decode(stored[:i]); err == nil {
					t.Errorf("%v reads %d of %d bytes from %v", reader, i, len(stored), writer)
				}
			}
		}
	}
}
