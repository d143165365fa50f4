package traced

import (
	"fmt"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestAListIsBlamedForMergingOnlyIfItsSelectionTookThatTime(t *testing.T) {
	const boxes = 3000
	script := "read 0 1 0 1\n"
	for i := 1; i < boxes; i++ {
		script += fmt.Sprintf("and %d 1\n", 4*i+i*i%3)
	}
	for selecting, want := range map[float64]bool{0.2: true, 0.0001: false} {
		d := readOnce("/d", 1, 8)
		d.Shape = []int64{4 * boxes}
		d.Chunk = d.Shape
		d.Lists = 1
		d.ListedBoxes = boxes
		d.Sequences[0].Script = []string{script}
		trace := traceOf(d)
		trace.Calls = []record.CallCount{{Kind: record.Selections, Seconds: selecting}}
		if err := Diagnose(t.Context(), trace); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(trace.Datasets[0].Findings); strings.Contains(got, "h5py 3.7") != want {
			t.Errorf("after %v s of selecting, the findings are %s", selecting, got)
		}
	}
}
