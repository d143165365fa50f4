package price

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Cache is the size of a chunk cache. One of no bytes is switched off.
type Cache struct{ Bytes, Slots int64 }

// An Option is a way to run a workload: a layout with a cache.
type Option struct {
	Layout   storage.Dataset
	Cache    Cache
	KeepOpen bool // the program stops reopening the file and the dataset
}

// Key returns a text that is equal for datasets of the same shape, chunk and filters.
func Key(d storage.Dataset) string {
	return fmt.Sprint(d.Shape, d.Chunk, storage.FormatFilters(d.Filters))
}

// Same reports whether two datasets have the same Key.
func Same(a, b storage.Dataset) bool { return Key(a) == Key(b) }

// A Workload is one or more accesses to one dataset, each of which opens the file anew.
type Workload []model.Access

// Under returns the workload on the option's layout, and without reopening if the option says so.
func (w Workload) Under(o Option) (Workload, error) {
	changed := slices.Clone(w)
	for i := range changed {
		s, err := plan.On(w[i].Sequence, o.Layout)
		if err == nil && o.KeepOpen {
			s, err = plan.KeptOpen(s)
		}
		if err != nil {
			return nil, fmt.Errorf("'%s': %w", w[i].Sequence, err)
		}
		changed[i].Sequence = s
	}
	return changed, nil
}

// Reopens reports whether an access reopens the file or the dataset.
func (w Workload) Reopens() bool {
	return slices.ContainsFunc(w, func(a model.Access) bool {
		totals := a.Sequence.Totals()
		return totals.FileReopens+totals.DatasetReopens > 0
	})
}

// MostChunks returns the most chunks of the given shape that one transfer touches.
func (w Workload) MostChunks(chunk []int64) int64 {
	var most int64
	for _, access := range w {
		most = max(most, plan.MostChunks(access.Sequence, chunk))
	}
	return most
}

// Halved returns the extents with the longest halved until they hold at most limit bytes.
func Halved(extents []int64, elementBytes, limit int64) []int64 {
	d := storage.Dataset{Shape: slices.Clone(extents), Type: storage.Type{Size: elementBytes}}
	for d.Bytes() > limit && d.Elements() > 1 {
		a := slices.Index(d.Shape, slices.Max(d.Shape))
		d.Shape[a] = (d.Shape[a] + 1) / 2
	}
	return d.Shape
}
