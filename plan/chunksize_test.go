package plan_test

import (
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func TestASizeReachesPastTheAxesThatCanGrow(t *testing.T) {
	const endless = -1
	double := storage.Type{Class: storage.Float, Size: 8}
	for _, c := range []struct{ shape, limits, want []int64 }{
		{[]int64{1}, []int64{endless}, []int64{8192}},
		{[]int64{1}, []int64{100}, []int64{100}},
		{[]int64{0}, []int64{0}, []int64{1}},
		{[]int64{0, 3}, []int64{endless, 3}, []int64{2730, 3}},
		{[]int64{4, 10}, []int64{4, endless}, []int64{4, 2048}},
		{[]int64{4, 16}, []int64{endless, endless}, []int64{512, 16}},
		{[]int64{4, 0}, []int64{endless, endless}, []int64{4, 2048}},
		{[]int64{4, 16}, []int64{8, endless}, []int64{8, 1024}},
		{[]int64{4, 16}, []int64{4, 16}, []int64{4, 16}},
		{[]int64{9, 3000}, []int64{9, endless}, []int64{2, 3000}},
	} {
		got, err := plan.ParseChunkWithin("64KiB", storage.Dataset{Shape: c.shape, Type: double}, c.limits)
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("got %v and %v, want %+v", got, err, c)
		}
	}
	got, err := plan.ParseChunk("64KiB", storage.Dataset{Shape: []int64{4, 16}, Type: double, Extendable: true})
	if err != nil || !slices.Equal(got, []int64{512, 16}) {
		t.Errorf("an extendable dataset got %v and %v", got, err)
	}
}
