package trial

import (
	"maps"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/coverage"
	"github.com/h5gauge/h5gauge/internal/base/units"
)

// missingSeekSeconds returns the time that a cold read of a part would wait in the whole file, and does not in the
// trial's. Where there was no room for all the neighbours, the touched chunks lie closer together, and share nodes of
// the index and read-ahead. It is 0 for a sparse dataset, where a chunk's number does not tell its place in the file.
func (p Planner) missingSeekSeconds(t Trial, part Part) float64 {
	d := t.Dataset
	seekSeconds := p.Prices.Of(d.Filters).Prices[model.Seeks]
	if t.Chunks == nil || seekSeconds == 0 || p.Prices.Sparse(d) {
		return 0
	}
	t.Parts = []Part{part}
	chunks, _ := touched(t, coverage.Full(d), math.MaxInt) // no count exceeds that limit
	inWhole := slices.Sorted(maps.Keys(chunks))
	inTrial := make([]int64, len(inWhole))
	for i, number := range inWhole {
		place, _ := slices.BinarySearch(t.Chunks, number)
		inTrial[i] = int64(place)
	}
	storedBytes := p.Prices.FileBytes(d) / model.ChunkCount(d)
	return seekSeconds * float64(max(seeks(inWhole, storedBytes)-seeks(inTrial, storedBytes), 0))
}

// seeks returns how often a cold read waits for the disk, for chunks at the given ascending places in a file. It waits
// for a chunk unless the one before it is near enough for the kernel to read ahead, and then for a new leaf of the index too.
func seeks(places []int64, storedBytes float64) (count int) {
	const leafChunks, nearBytes = 57, 12 * units.KiB
	for i, place := range places {
		if i > 0 && float64(place-places[i-1]-1)*storedBytes <= nearBytes {
			continue
		}
		count++
		if i == 0 || place/leafChunks != places[i-1]/leafChunks {
			count++
		}
	}
	return count
}
