package view

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestTheWidestGapIsBetweenIntervals(t *testing.T) {
	low := record.ResultRate{Result: 0, Median: 100, Low: 90, High: 110}
	high := record.ResultRate{Result: 1, Median: 200, Low: 190, High: 210}
	bare := record.ResultRate{Result: 2, Median: 300}
	wide := record.ResultRate{Result: 2, Median: 300, Low: 100, High: 400}
	for _, c := range []struct {
		levels []record.ResultRate
		want   string
	}{
		{[]record.ResultRate{low}, "no measurement in common"},
		{[]record.ResultRate{low, bare}, "too few repeats"},
		{[]record.ResultRate{low, wide}, "no clear difference"},
		{[]record.ResultRate{low, high, bare}, "200 MiB/s in b and 100 in a"},
		{[]record.ResultRate{low, high, {Result: 2, Median: 300, Low: 120, High: 400}}, "300 MiB/s in c and 100 in a"},
		{[]record.ResultRate{low, high, wide}, "200 MiB/s in b and 100 in a"},
	} {
		got := widestGap(&record.Overview{
			Results: []record.Result{{Label: "a"}, {Label: "b"}, {Label: "c"}},
			Figures: []record.Figure{{Name: "write", Unit: "MiB/s", Rates: c.levels}},
		})
		if !strings.Contains(got, c.want) {
			t.Errorf("%v gives %q, want %q", c.levels, got, c.want)
		}
	}
}
