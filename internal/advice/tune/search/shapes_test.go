package search

import (
	"fmt"
	"testing"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func TestTypicalExtentsAreTheLargestBoxAndTheCommonOnes(t *testing.T) {
	var ops []plan.Op
	for _, extents := range [][]int64{{1, 2}, {3, 1}, {1, 2}, {40, 2}, {1, 2}} {
		ops = append(ops, plan.Op{Boxes: []storage.Selection{storage.Box([]int64{0, 0}, extents)}})
	}
	list, err := plan.NewList(storage.Dataset{Shape: []int64{50, 50}, Type: storage.Type{Class: storage.Uint, Size: 1}}, "list", ops)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(typicalExtents(list)); got != "[[40 2] [1 2]]" {
		t.Errorf("got %s", got)
	}
}
