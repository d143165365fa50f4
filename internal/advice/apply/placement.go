package apply

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/storage"
)

// PlacementFrom returns the least that a rewrite must be told to turn one layout of a file into another.
func PlacementFrom(old, wanted storage.FileLayout) (p rewrite.Placement) {
	switch {
	case wanted.PageBytes > 0:
		return rewrite.Placement{PageBytes: wanted.PageBytes}
	case wanted.MetadataFirst:
		p.Metadata = rewrite.First
	case old.MetadataFirst:
		p.Metadata = rewrite.Anywhere
	}
	if old.PageBytes > 0 {
		p.PageBytes = rewrite.NoPages
	}
	return p
}

// largestCoordinateChunk is the size up to which a coordinate becomes one chunk.
const largestCoordinateChunk = 16 * units.MiB

// joinCoordinateChunks gives one chunk to each coordinate and its bounds that has several, and no other change. xarray
// reads those whole when it opens a file, and CMIP7 asks for that of time.
func (c *chooser) joinCoordinateChunks() error {
	entries, err := c.datasets()
	if err != nil {
		return err
	}
	var joined []string
	for _, entry := range slices.SortedFunc(slices.Values(entries), byPath) {
		changed := slices.ContainsFunc(c.Changes, func(change rewrite.Change) bool { return change.Dataset == entry.Name })
		if changed || !isHelper(entry) || entry.Stored.Chunks < 2 || entry.Bytes() > largestCoordinateChunk ||
			entry.Filters.Lossy() || c.checkOwn(entry) != nil {
			continue
		}
		change := rewrite.Change{Dataset: entry.Name, Chunk: entry.Shape}
		err := rewrite.CheckConventions(c.conventions, &entry.Description, change)
		if input.IsRefusal(err) {
			continue
		}
		if err != nil {
			return blame(entry, err)
		}
		c.Changes = append(c.Changes, change)
		joined = append(joined, entry.Path)
	}
	if len(joined) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("With the metadata first, each coordinate becomes one chunk, so that it takes "+
			"one request: %s.", firstNames(joined)))
	}
	return nil
}
