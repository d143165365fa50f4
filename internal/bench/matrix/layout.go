package matrix

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

const (
	defaultBytes = 128 * units.MiB
	defaultRank  = 3
)

// DefaultShape returns a shape of about the given bytes, or with 0 of 128 MiB, with
// axes of about equal length. Its rank is that of the first
// text, a pattern or a chunk, that shows a rank. If the texts are only sizes in bytes, it has one axis.
func DefaultShape(t storage.Type, bytes int64, texts []string) []int64 {
	rank := defaultRank
	for _, text := range texts {
		if given := plan.Rank(text); given > 0 {
			rank = min(given, storage.MaxRank)
			break
		}
		if plan.Sized(text) {
			rank = 1
		}
	}
	shape := slices.Repeat([]int64{1}, rank)
	for doubling := range bits.Len64(uint64(defaultBytes/t.Size) >> 1) {
		shape[doubling%rank] *= 2
	}
	// Only the first axis follows the size, so that the default pattern stays the same and compare can pair it.
	shape[0] = max(shape[0]*cmp.Or(bytes, defaultBytes)/defaultBytes, 1)
	return shape
}

// A Family is the layouts of one dataset that differ in their chunk alone.
type Family struct {
	Plain      storage.Dataset  // the shape and type
	Filters    []storage.Filter // of the chunked layouts
	Extendable bool             // the chunked layouts are
	// Unlimited says that the dataset is like one that can grow, whose chunk may therefore be
	// longer than an axis.
	Unlimited bool
}

// With returns the layout with a chunk, or the contiguous one for nil.
func (f Family) With(chunk []int64) (storage.Dataset, error) {
	layout := f.Plain
	if chunk != nil {
		layout.Chunk = chunk
		layout.Filters = f.Filters
		layout.Extendable = f.Extendable
		if f.Unlimited && layout.Validate() != nil {
			layout.Extendable = true
		}
	}
	return layout, layout.Validate()
}
