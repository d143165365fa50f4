package requests

import (
	"math"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
)

// MaxChunkBytes is the largest chunk that is considered. A reader must hold and decompress a whole one for any read.
const MaxChunkBytes = 32 * units.MiB

// Climb moves from a chunk to its best neighbour for as long as that lowers the score, which must remember its results.
func Climb(shape, chunk []int64, score func(chunk []int64) float64) []int64 {
	for lowest, moved := score(chunk), true; moved; {
		moved = false
		for _, next := range search.Neighbours(shape, chunk) {
			if s := score(next); s < 0.999*lowest {
				lowest, chunk, moved = s, next, true
			}
		}
	}
	return chunk
}

// Estimate returns what some accesses would cost a reader that makes a request for each read, if the dataset had
// another chunk. It needs no file, and takes the chunks to compress as the present ones do.
func (o Options) Estimate(setup model.Setup, accesses []model.Access, chunk []int64) (t readers.Traffic, seconds float64) {
	const effort = 2e4
	setup.Dataset.Chunk = chunk
	setup.Totals = nil
	if setup.Dataset.ChunkBytes() > MaxChunkBytes {
		return t, math.Inf(1)
	}
	setup = o.SetupFor(readers.Named(readers.Plain), setup)
	for _, access := range accesses {
		p, err := model.Predict(setup, access.Sequence, effort)
		if err != nil {
			return t, math.Inf(1)
		}
		one := readers.Traffic{Requests: int64(p.Cost[model.ReadCalls] + p.Cost[model.Opens]), Bytes: int64(p.Cost[model.ReadBytes])}
		t.Requests += one.Requests
		t.Bytes += one.Bytes
		seconds += access.Weight * (o.Seconds(one) + p.Cost[model.InflatedBytes]*model.Typical[model.InflatedBytes])
	}
	return t, seconds
}

// BestByEstimate climbs from a chunk by Estimate.
func (o Options) BestByEstimate(setup model.Setup, accesses []model.Access, from []int64) []int64 {
	known := map[string]float64{}
	return Climb(setup.Dataset.Shape, from, func(chunk []int64) float64 {
		key := units.List(chunk)
		if _, ok := known[key]; !ok {
			_, known[key] = o.Estimate(setup, accesses, chunk)
		}
		return known[key]
	})
}
