package storage_test

import (
	"fmt"

	"github.com/h5gauge/h5gauge/storage"
)

func ExampleDataset() {
	element, _ := storage.ParseType(">i2")
	filters, _ := storage.ParseFilters("shuffle,gzip:4")
	d := storage.Dataset{Shape: []int64{730, 180, 360}, Type: element, Chunk: []int64{1, 180, 360}, Filters: filters}
	fmt.Println(d.Validate(), d.Bytes(), d.ChunkBytes())

	series := storage.Box([]int64{0, 90, 360}, []int64{730, 1, 1})
	fmt.Println(d.CheckSlab(&series, 730*2))
	// Output:
	// <nil> 94608000 129600
	// the selection leaves the dataset along axis 3
}
