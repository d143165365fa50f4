package trial

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func TestATrialWithFewNeighboursIsChargedForTheSeeksThatItLacks(t *testing.T) {
	// A column touches 20 chunks of 1 KiB, which lie 500 chunks apart. Each takes two seeks in the whole file.
	d := storage.Dataset{Shape: []int64{20, 500 * 256}, Chunk: []int64{1, 256}, Type: element}
	planner := plannerOf(model.Access{Sequence: patterned(t, d, plan.Read, ":,1 at=0,64000 count=1"), Weight: 1})
	planner.Prices = table.With(nil, price.Pipeline{Prices: model.Prices{model.Seeks: 1}})
	for _, c := range []struct{ chunks, least, most float64 }{
		{20, 38, 38}, // side by side, they take the two seeks of the first
		{420, 11, 13},
		{2600, 0, 0},
		{20000, 0, 0},
	} {
		trial, err := planner.Plan(price.Option{Layout: d, Cache: roomy}, Limits{ample, ample, c.chunks * 1124})
		if err != nil {
			t.Fatal(err)
		}
		if got := trial.Parts[0].MissingSeconds; got < c.least || got > c.most {
			t.Errorf("with room for %v chunks, %v seeks are missing", c.chunks, got)
		}
	}
}
