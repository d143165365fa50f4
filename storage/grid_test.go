package storage_test

import (
	"fmt"
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

func TestChunkGridNumbersClippedChunksInRowMajorOrder(t *testing.T) {
	g := storage.ChunkGrid{Shape: []int64{5, 7}, Chunk: []int64{2, 4}}
	if got := fmt.Sprint(g.Counts(), g.Len(), g.PaddedElements()); got != "[3 2] 6 48" {
		t.Errorf("the grid's sizes are %s", got)
	}
	for number, want := range []string{"[0 0] [2 4]", "[0 4] [2 3]", "[2 0] [2 4]", "[2 4] [2 3]", "[4 0] [1 4]", "[4 4] [1 3]"} {
		box := g.Box(int64(number))
		last := []int64{box.End(0) - 1, box.End(1) - 1}
		if fmt.Sprint(box.Start, box.Count) != want || g.Number(box.Start) != int64(number) || g.Number(last) != int64(number) {
			t.Errorf("chunk %d is %+v, want %s", number, box, want)
		}
	}
}
