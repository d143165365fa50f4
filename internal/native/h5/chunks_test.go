package h5

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/h5gauge/h5gauge/storage"
)

func TestStoredChunks(t *testing.T) {
	written := [][]int64{{0, 4}, {2, 0}, {2, 4}, {4, 2}}
	for name, c := range map[string]struct {
		shape   []int64
		filters []storage.Filter
	}{
		"dense, by looking up":  {shape: []int64{5, 5}},
		"filtered":              {shape: []int64{6, 6}, filters: []storage.Filter{{ID: storage.Fletcher32}}},
		"too sparse to look up": {shape: []int64{1 << 25, 1 << 25}},
	} {
		origins := written
		if c.shape[0] == 5 {
			origins = append(slices.Clone(written), []int64{4, 4})
		}
		element := storage.Type{Class: storage.Uint, Size: 1}
		d := create(t, memoryFile(t),
			storage.Dataset{Name: "d", Shape: c.shape, Type: element, Chunk: []int64{2, 2}, Filters: c.filters})
		var want []Chunk
		bytes := int64(4 + 4*len(c.filters))
		for _, origin := range origins {
			box := storage.Box(origin, []int64{1, 1})
			must(t, d.Transfer(&box, []byte{1}, true))
			want = append(want, Chunk{Origin: origin, Bytes: bytes})
		}
		about, err := d.Describe()
		must(t, err)
		about.Stored, err = d.CountStored(&about)
		must(t, err)
		if count := int64(len(want)); about.Stored != (Totals{Counted: true, Chunks: count, Bytes: count * bytes}) {
			t.Errorf("%s: the totals are %+v", name, about.Stored)
		}
		var got []Chunk
		must(t, d.StoredChunks(&about, func(chunk Chunk) bool {
			got = append(got, chunk)
			return true
		}))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
