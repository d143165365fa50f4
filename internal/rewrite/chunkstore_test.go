package rewrite

import (
	"bytes"
	"testing"

	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/storage"
)

func TestAShortChunkMustHoldEveryCellOfTheDataset(t *testing.T) {
	shape := []int64{2, 2}
	s := &chunkStore{
		Grid:  blocks.Grid{Shape: shape, Cell: []int64{3, 3}},
		shape: shape, element: storage.Type{Size: 1}, fill: []byte{9},
	}
	var w worker
	defer w.Close()
	for stored, want := range map[string][]byte{
		"abcd":      nil,
		"abcde":     []byte("abcde\x09\x09\x09\x09"),
		"abcdefghi": []byte("abcdefghi"),
	} {
		got, err := s.unfilter(&w, []int64{0, 0}, []byte(stored), 0)
		if !bytes.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q decodes to %q (%v)", stored, got, err)
		}
	}
}
