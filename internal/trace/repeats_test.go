package trace

import (
	"math"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// Five passes take 1 s, and look-ups between them another. Keeping the first pass saves the look-ups too.
func TestKeepingAWholePassSavesEveryOtherRead(t *testing.T) {
	for length, want := range map[int64]float64{1000: 1.8, 2000: 0.8} {
		d := &record.TracedDataset{
			Shape: []int64{length}, Type: "u1", BytesRead: 5010, RepeatedBytes: 4000, Seconds: 2,
			Sequences: make([]record.Sequence, 1),
			Patterns:  []record.TracedPattern{{Bytes: 10, Seconds: 1}, {Bytes: 5000, Seconds: 1}},
		}
		use := datasetUse{TracedDataset: d}
		use.repeats.bytes = 4000
		use.repeats.seconds = 0.8
		if got := use.repeatedSeconds(); math.Abs(got-want) > 1e-9 {
			t.Errorf("of %d elements, reading once saves %g s, want %g", length, got, want)
		}
	}
}
