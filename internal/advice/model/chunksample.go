package model

import (
	"math"
	"math/rand/v2"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// How often the library misses its cache hardly depends on what the chunks hold: it caches an
// unwritten one too. So the misses of a long sequence come from simulating its start, and what a
// miss costs comes from a sample of the chunks all along it.

const (
	lookupWork            = 2000 // the effort that earns the lookup of one chunk
	leastLookups          = 256
	enoughLookups         = 64   // fewer say little about the other chunks
	enoughRandomTransfers = 1000 // a random walk has been everywhere after this many transfers
)

// A chunkStats describes the chunks that a sequence visits, on average.
type chunkStats struct {
	absent    float64 // the share of chunks that were never written
	meanBytes float64 // the size in the file of the others
	meanData  float64 // the bytes in them that are not fill value
}

// fetches returns the misses that found their chunk in the file.
func (c Cost) fetches() float64 { return c[Loads] + c[Bypasses] }

// DataBytes returns the bytes read that are no metadata.
func (c Cost) DataBytes() float64 { return c[ReadBytes] - c[MetadataBytes] }

// withAbsent returns the cost of a read, if the given share of the chunks that it fetched had been unwritten.
func (s *simulation) withAbsent(c Cost, share float64) Cost {
	if share == 0 {
		return c
	}
	c[Unwritten] += share * c.fetches()
	for _, term := range []Term{
		ReadCalls, ReadBytes, MetadataCalls, MetadataBytes, Seeks, FreshBytes,
		Loads, Inflations, InflatedBytes, InflatedData, Bypasses,
	} {
		c[term] *= 1 - share
	}
	headers := share * c[Opens] // they are read all the same
	calls, bytes := s.headerReads()
	return c.withMetadata(c[MetadataCalls]+headers*calls, c[MetadataBytes]+headers*bytes)
}

// withMetadata returns the cost with its metadata reads replaced by the given ones.
func (c Cost) withMetadata(calls, bytes float64) Cost {
	c[ReadCalls] += calls - c[MetadataCalls]
	c[ReadBytes] += bytes - c[MetadataBytes]
	c[MetadataCalls] = calls
	c[MetadataBytes] = bytes
	return c
}

// StandIn returns the setup with no index, in which chunks are on average as the prediction found them.
func (p Prediction) StandIn(setup Setup) Setup {
	setup.Index = nil
	if p.Cost[Unwritten] > 0 {
		setup.Absent = p.Cost[Unwritten] / (p.Cost[Unwritten] + p.fetches())
	}
	if p.Cost[Stores]+p.Cost[Bypasses] == 0 && p.Cost[Loads] > 0 && !setup.RawEdges {
		setup.Compression = Compression{Overhead: p.DataBytes() / p.Cost[Loads]}
	}
	return setup
}

// sawTypicalChunks reports whether the chunks that were looked up stand for all of the sequence's.
func (s *simulation) sawTypicalChunks() bool {
	if !s.extrapolated {
		return true
	}
	if s.boxes.Random && s.cost[Transfers] >= enoughRandomTransfers {
		return true
	}
	return s.knowsTotals() && float64(s.Totals.Chunks) == ChunkCount(s.Dataset) && !Compresses(s.Dataset)
}

func (s *simulation) knowsTotals() bool { return s.Index != nil && s.Totals != nil }

// correctBySample corrects a prediction that was extrapolated from the start of a read-only sequence, by a
// sample of the chunks all along it.
func (s *simulation) correctBySample(start Prediction) (Prediction, error) {
	p := start
	if start.Cost[Unwritten] > 0 || s.found < enoughLookups {
		full := s.Setup
		full.Index = nil
		full.Written = nil
		var err error
		p, err = newSimulation(full, s.sequence, s.totals, s.effort/2).run()
		if err != nil {
			return Prediction{}, err
		}
		p.Simulated = start.Simulated
	}
	found := s.correctByTotals(s.sampleChunks(), p.fetches() > 1.1*p.Cost[Chunks])
	if s.err != nil {
		return Prediction{}, s.err
	}
	p.Cost = s.withAbsent(p.Cost, found.absent)
	p.Cost[InflatedData] = p.Cost[Inflations] * found.meanData
	if Compresses(s.Dataset) && p.Cost[Bypasses] == 0 {
		p.Cost[ReadBytes] = p.Cost[MetadataBytes] + p.Cost[Loads]*found.meanBytes
	}
	if s.found >= enoughLookups { // the real index costs as much for each chunk as it did at the start
		rest := (p.fetches() - s.cost.fetches()) / s.cost.fetches()
		scaled := s.cost.plus(Cost{}, s.cost, max(rest, 0))
		p.Cost = p.withMetadata(scaled[MetadataCalls], scaled[MetadataBytes])
	}
	// What was really looked up is read, however rare it is.
	if p.DataBytes() < s.cost.DataBytes() {
		p.Cost[ReadBytes] = p.Cost[MetadataBytes] + s.cost.DataBytes()
		for _, term := range []Term{Loads, Inflations, InflatedBytes, Bypasses, ReadCalls, FreshBytes} {
			p.Cost[term] = max(p.Cost[term], s.cost[term])
		}
	}
	return p, nil
}

// sampleChunks looks up chunks all along the sequence.
func (s *simulation) sampleChunks() chunkStats {
	origins := s.sampleOrigins(int64(max(s.effort/lookupWork, leastLookups)))
	grid := s.Dataset.ChunkGrid()
	var stored, bytes, data float64
	for _, origin := range origins {
		v := visit{origin: origin, validBytes: grid.Box(grid.Number(origin)).Elements() * s.Dataset.Type.Size}
		if size := s.storedAt(&v); size > 0 {
			stored++
			bytes += float64(size)
			data += float64(s.dataBytes(&v))
		}
	}
	return chunkStats{
		absent:    1 - stored/float64(max(len(origins), 1)),
		meanBytes: bytes / max(stored, 1),
		meanData:  data / max(stored, 1),
	}
}

// correctByTotals corrects a sample by the index's totals. If chunks are fetched again and again, the totals
// give too much weight to the chunks at the edges, and then only bound the share that is absent.
func (s *simulation) correctByTotals(found chunkStats, refetches bool) chunkStats {
	if s.boxes.LeastBytes == 0 || !s.knowsTotals() {
		return found
	}

	chunks := float64(s.Totals.Chunks)
	if s.boxes.Covers && (!refetches || found.absent > 0.5) {
		found.absent = 1 - chunks/ChunkCount(s.Dataset)
		found.meanBytes = float64(s.Totals.Bytes) / max(chunks, 1)
		return found
	}
	leastTouched := math.Ceil(float64(s.boxes.LeastBytes) / float64(s.Dataset.ChunkBytes()))
	found.absent = max(found.absent, 1-chunks/leastTouched)
	return found
}

// sampleOrigins returns the origins of the chunks of count visits: one at random from each equal stretch of the
// sequence's visits.
func (s *simulation) sampleOrigins(count int64) [][]int64 {
	random := rand.New(rand.NewPCG(1, 1))
	boxes := plan.SampleBoxes(s.sequence, count, random)
	var visits float64
	for _, box := range boxes {
		visits += float64(s.pieces.Touched(box))
	}
	step := visits / float64(count)
	var origins [][]int64
	var before float64 // the visits of earlier boxes
	next := random.Float64() * step
	for _, box := range boxes {
		touched := float64(s.pieces.Touched(box))
		for int64(len(origins)) < count && next < before+touched {
			origins = append(origins, s.chunkAt(box, (next-before)/touched))
			next = (float64(len(origins)) + random.Float64()) * step
		}
		before += touched
	}
	return origins
}

// chunkAt returns the origin of the chunk that lies a share of the way through those that a box touches.
func (s *simulation) chunkAt(box storage.Selection, share float64) []int64 {
	origin := make([]int64, len(box.Start))
	for a, chunk := range s.Dataset.Chunk {
		var place float64
		if box.Stride[a] > chunk && box.Count[a] > 1 { // the stride skips chunks
			place, share = math.Modf(share * float64(box.Count[a]*box.Block[a]))
			selected := int64(place)
			origin[a] = box.Start[a] + selected/box.Block[a]*box.Stride[a] + selected%box.Block[a]
		} else {
			chunks := (box.End(a)-1)/chunk - box.Start[a]/chunk + 1
			place, share = math.Modf(share * float64(chunks))
			origin[a] = box.Start[a] + int64(place)*chunk
		}
		origin[a] = min(origin[a], box.End(a)-1) / chunk * chunk
	}
	return origin
}
