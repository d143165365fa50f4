package coverage

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/storage"
)

func elementsOf(box storage.Selection) (elements [][3]int64) {
	for i := range box.Elements() {
		rest := i / box.Count[2]
		elements = append(elements, [3]int64{
			box.Start[0] + rest/box.Count[1], box.Start[1] + rest%box.Count[1], box.Start[2] + i%box.Count[2],
		})
	}
	return elements
}

func TestAMapAgreesWithItsElements(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(most []int64) []int64 {
		return []int64{1 + random.Int64N(most[0]), 1 + random.Int64N(most[1]), 1 + random.Int64N(most[2])}
	}
	for range 200 {
		d := storage.Dataset{Shape: upTo([]int64{12, 9, 9})}
		d.Chunk = upTo(d.Shape)
		var stored []int64
		written := map[[3]int64]bool{}
		share := random.Float64()
		for number := range int64(model.ChunkCount(d)) {
			if number == 0 || random.Float64() < share {
				stored = append(stored, number)
				for _, element := range elementsOf(d.ChunkGrid().Box(number)) {
					written[element] = true
				}
			}
		}
		m := Of(d, stored)
		if m.Elements() != int64(len(written)) || m.Sparse() != (m.Elements() < d.Elements()) {
			t.Fatalf("%v with chunks %v has %d elements, want %d", d, stored, m.Elements(), len(written))
		}

		other := storage.Dataset{Shape: d.Shape, Chunk: upTo(d.Shape)}
		held := map[int64]bool{}
		for element := range written {
			held[other.ChunkGrid().Number(element[:])] = true
		}
		want := slices.Sorted(maps.Keys(held))
		if got := m.Held(other.Chunk, len(want)); !slices.Equal(got, want) || m.Held(other.Chunk, len(want)-1) != nil {
			t.Fatalf("%v with chunks %v holds %v of chunk %v, want %v", d, stored, got, other.Chunk, want)
		}
		if origin := m.Spread(random.Int64N(99), other.Chunk); !held[other.ChunkGrid().Number(origin)] {
			t.Fatalf("%v with chunks %v has no data in the chunk %v at %v", d, stored, other.Chunk, origin)
		}
		box := other.ChunkGrid().Box(want[len(want)/2])
		missing := box.Elements() - m.In(box.Start, other.Chunk)
		m.Gaps(box, func(gap storage.Selection) {
			missing -= gap.Elements()
			if slices.ContainsFunc(elementsOf(gap), func(e [3]int64) bool { return written[e] }) {
				t.Fatalf("%v with chunks %v has data in the gap %v", d, stored, gap)
			}
		})
		if missing != 0 {
			t.Fatalf("%v with chunks %v: the gaps of %v miss %d elements", d, stored, box, missing)
		}
	}
}

func TestHeldCountIsNearTheTrueOne(t *testing.T) {
	d := storage.Dataset{Shape: []int64{1000, 90, 180}, Chunk: []int64{1, 45, 180}}
	var stored []int64
	for number := range int64(430) {
		stored = append(stored, 600+number)
	}
	m := Of(d, stored)
	for _, chunk := range [][]int64{{1, 45, 180}, {1000, 4, 4}, {100, 7, 50}, {3, 90, 11}} {
		got, want := m.HeldCount(chunk, 256), float64(len(m.Held(chunk, math.MaxInt)))
		if math.Abs(got/want-1) > 0.05 {
			t.Errorf("chunk %v: about %.0f are held, want %.0f", chunk, got, want)
		}
	}
}
