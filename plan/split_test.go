package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func TestSharesPartitionThePattern(t *testing.T) {
	d := storage.Dataset{Shape: []int64{64, 64}, Type: climate.Type, Chunk: []int64{12, 64}}
	for _, c := range []struct {
		pattern string
		split   plan.Split
		want    string // the offset of each box, in rows
	}{
		{"4,:", plan.Split{Workers: 3}, "0 4 8 | 12 16 20 24 28 32 | 36 40 44 48 52 56 60 | "},
		{"4,:", plan.Split{Workers: 3, Cyclic: true}, "0 12 24 36 48 60 | 4 16 28 40 52 | 8 20 32 44 56 | "},
		{"4,:", plan.Split{Workers: 3, Padded: true}, "0 4 8 - - - - | 12 16 20 24 28 32 - | 36 40 44 48 52 56 60 | "},
		{"16,32", plan.Split{Workers: 4, Grid: []int64{2, 2}}, "0 16 | 0.5 16.5 | 32 48 | 32.5 48.5 | "},
		{"32,16 order=1,2", plan.Split{Workers: 2, Grid: []int64{1, 2}}, "0 32 0.25 32.25 | 0.5 32.5 0.75 32.75 | "},
		{"16,:", plan.Split{Workers: 3, Grid: []int64{3, 1}}, "0 | 16 | 32 48 | "},
	} {
		var got strings.Builder
		for rank := range c.split.Workers {
			for op := range plan.Ops(c.split.Share(sound(plan.Apply(d, sound(plan.Parse(c.pattern)), plan.Write, 1)), rank)) {
				if start := op.Boxes[0].Start; op.Elements() > 0 {
					fmt.Fprint(&got, float64(start[0])+float64(start[1])/64, " ")
				} else {
					got.WriteString("- ")
				}
			}
			got.WriteString("| ")
		}
		if got.String() != c.want {
			t.Errorf("'%s' by %+v: got %s", c.pattern, c.split, &got)
		}
	}
}
