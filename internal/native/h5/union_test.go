package h5

import (
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

// A trial on a smaller dataset wraps the points of an index list around, so that they are out of order.
func TestAUnionTakesItsBoxesInAnyOrder(t *testing.T) {
	shape := []int64{200}
	d := storage.Dataset{Name: "d", Shape: shape, Chunk: []int64{10}, Type: storage.Type{Class: storage.Uint, Size: 1}}
	dataset := create(t, memoryFile(t), d)
	values := make([]byte, shape[0])
	for i := range values {
		values[i] = byte(i)
	}
	must(t, dataset.Transfer(wholeOf(shape), values, true))
	lists := [][]byte{{92, 159, 62}, {159, 92, 62}, {62, 159, 92}, {100, 150, 50, 0}, {7, 3, 7}}
	for i, points := range slices.Concat(lists, lists) {
		var boxes []storage.Selection
		for _, point := range points {
			boxes = append(boxes, storage.Box([]int64{int64(point)}, []int64{1}))
		}
		got := make([]byte, len(points))
		must(t, dataset.TransferUnion(boxes, i >= len(lists), got, false))
		if want := slices.Compact(slices.Sorted(slices.Values(points))); !slices.Equal(got[:len(want)], want) {
			t.Errorf("the points %v gave %v", points, got)
		}
	}
}
