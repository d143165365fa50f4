package trial

import (
	"maps"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/coverage"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A trial's SizeSample is large enough once it has this many chunks, or this many bytes.
const (
	sizeSampleChunks = 2048
	sizeSampleBytes  = 16 * units.MiB
)

// canChooseChunks reports whether a trial of a workload can do with only some chunks of a dataset.
func canChooseChunks(d storage.Dataset, w price.Workload) bool {
	d.Extendable = false
	changes := func(a model.Access) bool { return writes(a.Sequence) }
	return d.Chunk != nil && d.Validate() == nil && !slices.ContainsFunc(w, changes)
}

// withChunks returns the trial with the chunks that its layout holds. If those are more than room,
// it has the ones that its parts touch, their neighbours and a SizeSample. If the touched ones are too
// many as well, it is left with all.
func (p Planner) withChunks(t Trial, room int) Trial {
	d := t.Dataset
	written := coverage.Full(d)
	if p.Prices.Sparse(d) {
		written = p.Prices.Written()
		t.Chunks = written.Held(d.Chunk, room)
	}
	if t.storedUnits() <= float64(room) {
		return t
	}
	var sampled int
	if model.Compresses(d) {
		sampled = int(min(sizeSampleChunks, sizeSampleBytes/d.ChunkBytes()+1))
	}
	chunks, ok := touched(t, written, room-min(sampled, (room+3)/4))
	if !ok {
		return t
	}
	wanted := slices.Sorted(maps.Keys(chunks))
	most := room - (room-len(chunks))/2 // the other half is for the neighbours
	for i := 0; i < sampled && len(chunks) < most || len(chunks) == 0; i++ {
		number := d.ChunkGrid().Number(written.Spread(int64(i), d.Chunk))
		t.SizeSample = append(t.SizeSample, number)
		chunks[number] = true
	}
	addNeighbours(chunks, wanted, d, written, room)
	t.Chunks = slices.Sorted(maps.Keys(chunks))
	t.Copy = false
	return t
}

// addNeighbours adds the chunks that lie around the wanted ones in the real file, while there is
// room. Side by side, those would share their pages, their read-ahead and their nodes of the index,
// and a cold read would seem several times as fast as it is.
func addNeighbours(chunks map[int64]bool, wanted []int64, d storage.Dataset, written coverage.Map, room int) {
	const nodeChunks, readAheadBytes = 64, 512 * units.KiB
	count := d.ChunkGrid().Len()
	var ends []int64
	for i, number := range wanted { // one that lies between two others has its neighbours
		if i == 0 || i == len(wanted)-1 || wanted[i+1]-wanted[i-1] > 2 {
			ends = append(ends, number)
		}
	}
	for distance := range max(nodeChunks, readAheadBytes/d.ChunkBytes()) {
		before := len(chunks)
		for _, end := range ends {
			for _, number := range [...]int64{end + distance + 1, end - distance - 1} {
				if len(chunks) >= room {
					return
				}
				if number < 0 || number >= count || chunks[number] {
					continue
				}
				if written.In(d.ChunkGrid().Box(number).Start, d.Chunk) > 0 {
					chunks[number] = true
				}
			}
		}
		if len(chunks) == before && distance >= nodeChunks {
			return
		}
	}
}

// touched returns the numbers of the chunks with data that a trial touches, unless they are more than limit.
func touched(t Trial, written coverage.Map, limit int) (chunks map[int64]bool, ok bool) {
	d := t.Dataset
	pieces := plan.NewGrid(d.Shape, d.Chunk)
	chunks = map[int64]bool{}
	for _, part := range t.Parts {
		for op := range plan.Ops(part.Sequence) {
			for _, box := range op.Boxes {
				for piece := range pieces.Pieces(box) {
					number := d.ChunkGrid().Number(piece.Origin)
					if !chunks[number] && written.In(piece.Origin, d.Chunk) > 0 {
						chunks[number] = true
					}
					if len(chunks) > limit {
						return nil, false
					}
				}
			}
		}
	}
	return chunks, true
}

// firstChunks returns the SizeSample of a trial that is not InPlace, whose first chunks are as typical as any.
func firstChunks(d storage.Dataset) []int64 {
	if !model.Compresses(d) {
		return nil
	}
	numbers := make([]int64, min(d.ChunkGrid().Len(), sizeSampleChunks))
	for i := range numbers {
		numbers[i] = int64(i)
	}
	return numbers
}
