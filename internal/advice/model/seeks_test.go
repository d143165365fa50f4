package model

import (
	"testing"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// tune finds the price of a seek from such reads, so a count that is too high would make every seek too cheap.
func TestOneValueFromAnUncachedChunkTakesOneSeek(t *testing.T) {
	d := storage.Dataset{Shape: []int64{1280, 1024}, Chunk: []int64{128, 256}, Type: storage.Type{Class: storage.Float, Size: 4}}
	pattern, err := plan.Parse("1,1 step=128,1024")
	if err != nil {
		t.Fatal(err)
	}
	reads, err := plan.Apply(d, pattern, plan.Read, 1)
	if err != nil {
		t.Fatal(err)
	}
	p, err := Predict(Setup{Dataset: d, CacheSlots: 521}, reads, 1e6)
	if err != nil || p.Cost[Transfers] != 10 || p.Cost[Seeks] != 10.5 { // the index's one node counts half
		t.Errorf("%v reads take %v seeks: %v", p.Cost[Transfers], p.Cost[Seeks], err)
	}
}
