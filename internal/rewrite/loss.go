package rewrite

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/storage"
)

// A Loss is what a lossy filter did to a dataset.
type Loss struct {
	MaxError float64 `json:"max_error"` // the largest difference between two finite values
}

// A lossTracker collects a Loss from several goroutines.
type lossTracker struct {
	missing *input.Missing
	mutex   sync.Mutex
	total   *Loss
}

// add compares values as they were written with the same values read back. It fails if a missing value has become
// valid, or a valid one missing.
func (g *lossTracker) add(t storage.Type, before, after []byte) error {
	var part Loss
	for x, y := range changedNumbers(t, before, after) {
		if harm := g.missing.Harm(x, y); harm != "" {
			return fmt.Errorf("the lossy filter would change which values are missing: %s; "+
				"choose a lossless filter", harm)
		}
		part.include(t, x, y)
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.total.MaxError = max(g.total.MaxError, part.MaxError)
	return nil
}

// checkLossyEdge refuses a lossy filter where the last chunk reaches past the end of an axis that can grow.
// That part holds the fill value and shows once the dataset grows, but cannot be read back now.
// scaleoffset keeps the fill value exact.
func (t *task) checkLossyEdge() error {
	i := slices.IndexFunc(t.target.Filters, func(f storage.Filter) bool { return f.Lossy() && f.ID != storage.ScaleOffset })
	if i < 0 || input.Number(t.old.Type, t.old.Fill) == 0 {
		return nil
	}
	for a, length := range t.old.Shape {
		if t.old.Limit[a] != length && length%t.target.Chunk[a] != 0 {
			return fmt.Errorf("axis %d can grow, and filter %s would turn the fill values past its end into valid ones; "+
				"give a chunk that divides its length, %d, or a lossless filter", a+1, t.target.Filters[i].Name(), length)
		}
	}
	return nil
}

// isMeasurable reports whether input.Number can read the type.
func isMeasurable(t storage.Type) bool {
	return t.Class != storage.Opaque && (t.Class != storage.Float || t.Size != 2)
}

// changedNumbers yields each value that differs between before and after, in both forms. The type must be measurable.
func changedNumbers(t storage.Type, before, after []byte) iter.Seq2[float64, float64] {
	return func(yield func(x, y float64) bool) {
		for at := int64(0); at < int64(len(before)); at += t.Size {
			if bytes.Equal(before[at:at+t.Size], after[at:at+t.Size]) {
				continue
			}
			x := input.Number(t, before[at:])
			y := input.Number(t, after[at:])
			if t.Class == storage.Float && x == y { // a zero has changed its sign
				continue
			}
			if !yield(x, y) {
				return
			}
		}
	}
}

// include raises MaxError to cover a value that has changed.
func (l *Loss) include(t storage.Type, before, after float64) {
	difference := math.Abs(before - after)
	switch {
	case math.IsNaN(before) && math.IsNaN(after):
	case math.IsNaN(difference):
		l.MaxError = math.Inf(1)
	case t.Class == storage.Float:
		l.MaxError = max(l.MaxError, difference)
	default: // large integers that differ may round to one float
		l.MaxError = max(l.MaxError, difference, 1)
	}
}

func compareNumbers(t storage.Type, before, after []byte) (loss Loss) {
	for x, y := range changedNumbers(t, before, after) {
		loss.include(t, x, y)
	}
	return loss
}
