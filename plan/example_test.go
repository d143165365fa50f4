package plan_test

import (
	"fmt"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func ExamplePlan() {
	d := storage.Dataset{Shape: []int64{5, 8}, Type: storage.Type{Class: storage.Float, Size: 4}, Chunk: []int64{2, 4}}
	pattern, _ := plan.Parse("3,4 order=1,2")
	steps, _ := plan.New(d, pattern, 0)
	grid := plan.NewGrid(d.Shape, d.Chunk)
	for box := range steps.All() {
		fmt.Println("at", box.Start, "extent", box.Count, "chunks", grid.Touched(box))
	}
	// Output:
	// at [0 0] extent [3 4] chunks 2
	// at [3 0] extent [2 4] chunks 2
	// at [0 4] extent [3 4] chunks 2
	// at [3 4] extent [2 4] chunks 2
}
