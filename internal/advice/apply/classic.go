package apply

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input/classic"
)

// largeHelperBytes is the size from which coordinates and bounds are worth a filter, as those of a curved grid are.
const largeHelperBytes = 64 * units.KiB

// onlyFilters reports whether the spec gives netCDF-3 variables filters, and leaves their chunks open.
func (s Spec) onlyFilters() bool { return s.converts && s.Refilter && s.Chunk.String() == "" }

// chooseVariables takes every data variable of a netCDF-3 file that has an axis, and its large coordinates and bounds.
func (c *chooser) chooseVariables() error {
	entries, err := c.datasets()
	if err != nil {
		return err
	}
	for _, entry := range slices.SortedFunc(slices.Values(entries), byPath) {
		if len(entry.Shape) == 0 || isHelper(entry) && entry.Bytes() < largeHelperBytes {
			continue
		}
		if err := c.addOrLeave(entry); err != nil {
			return err
		}
	}
	return nil
}

// chunkForFilters returns the chunk that a netCDF-3 variable needs for the spec's filters, or nil if there are none.
func (s Spec) chunkForFilters(entry *source.Entry) []int64 {
	if len(s.Filters) == 0 {
		return nil
	}
	return classic.FilteredChunk(entry.Dataset)
}
