package record

import (
	"math"
	"testing"
)

func TestEffectiveBandwidthOfATableWorkedOutByHand(t *testing.T) {
	// Two sizes, two cartesian patterns and a random one, two methods, two repetitions.
	table := Bandwidths{Random: []bool{false, false, true}, Rates: [][][][]float64{
		{{{1, 0.5}, {0.2, 0.3}}, {{2, 4}, {6, 1}}, {{10, 12}, {3, 2}}},
		{{{2, 1}, {3, 2.5}}, {{10, 9}, {2, 2}}, {{5, 4}, {20, 15}}},
	}}
	// The maxima are 1, 6, 12 and 3, 10, 20, so the means over the sizes are 2, 8 and 16.
	for part, want := range map[Subset]float64{
		{}:                          8, // sqrt(sqrt(2*8) * 16)
		{OnlyCartesian: true}:       4,
		{OnlyRandom: true}:          16,
		{Pattern: 2}:                8,
		{Pattern: 2, Method: 1}:     7,    // (4+10)/2
		{Pattern: 3, Repetition: 2}: 13.5, // (12+15)/2
		{Size: 1}:                   math.Sqrt(math.Sqrt(6) * 12),
		{Method: 2}:                 math.Sqrt(math.Sqrt(1.65*4) * 11.5),
	} {
		if got := table.Effective(part); math.Abs(got-want) > 1e-9 {
			t.Errorf("%+v gives %v, want %v", part, got, want)
		}
	}
	reads := Bandwidths{Random: []bool{false}, Rates: [][][][]float64{{{{18}}}}}
	if got := Effective([]Bandwidths{table, reads}, Subset{}); math.Abs(got-12) > 1e-9 {
		t.Errorf("writing at 8 and reading at 18 give %v", got)
	}
}
