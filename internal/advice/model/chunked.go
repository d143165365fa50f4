package model

import (
	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/storage"
)

// chunked simulates a chunked dataset.
type chunked struct {
	*simulation
	cache      *cache
	chunkBytes int64
	extent     []int64         // how far an extendable dataset has grown
	touched    map[int64]int64 // for each chunk that was touched, the bytes written to it or missed in it
	stored     map[int64]int64 // the size in the file of each chunk that the sequence has written
	changes    indexChanges

	logsWrites   bool
	cachedWrites []cachedWrite // in order, while logsWrites is set

	sieve             *sieve
	newest, newestEnd int64 // the chunk at the end of the file, and how much of it is there
}

func newChunked(s *simulation) *chunked {
	d := s.Dataset
	c := &chunked{
		simulation: s,
		chunkBytes: d.ChunkBytes(),
		extent:     d.Shape,
		touched:    map[int64]int64{},
		stored:     map[int64]int64{},
		sieve:      newSieve(s, d.ChunkBytes()),
		newest:     -1,
		changes:    indexChanges{leaves: map[int64]bool{}},
	}
	c.cache = newCache(s.Setup, &s.cost[Scans], c.store)
	if c.grows() {
		c.extent = make([]int64, len(d.Shape))
	}
	return c
}

// grows reports whether the dataset starts empty and is extended.
func (c *chunked) grows() bool { return c.creates && c.Dataset.Extendable }

// bypasses reports whether a chunk is accessed in place, as one is that has no filter and does
// not fit the cache.
func (c *chunked) bypasses(v *visit) bool { return c.cache.capacity == 0 && !c.filters(v.validBytes) }

func (c *chunked) openDataset() {
	for a, chunk := range c.Dataset.Chunk {
		c.cache.bits[a] = hashBits(arith.CeilDiv(c.extent[a], chunk))
	}
}

func (c *chunked) writeDirty() {
	for e := c.cache.root.next; e != &c.cache.root; e = e.next {
		c.work += 0.2
		c.store(e)
	}
}

func (c *chunked) closeDataset() { c.cache.empty() }

// extend follows H5Dset_extent, which rounds down where opening rounds up.
func (c *chunked) extend(shape []int64) {
	moved := false
	for a, chunk := range c.Dataset.Chunk {
		if shape[a] <= c.extent[a] {
			continue
		}
		c.extent[a] = shape[a]
		c.resized = true
		bits := hashBits(shape[a] / chunk)
		if a > 0 && bits != c.cache.bits[a] {
			moved = true
		}
		c.cache.bits[a] = bits
	}
	if moved {
		c.cache.rehash()
	}
}

// reach extends the dataset, in one step, until it holds the boxes.
func (c *chunked) reach(boxes []storage.Selection) {
	var shape [storage.MaxRank]int64
	for _, box := range boxes {
		if box.Elements() == 0 {
			continue
		}
		for a := range box.Start {
			shape[a] = max(shape[a], box.End(a))
		}
	}
	c.extend(shape[:len(c.extent)])
}

// fewestVisits is how many of a list's chunks are simulated even if gathering them took all the effort.
const fewestVisits = 64

func (c *chunked) transfer(boxes []storage.Selection) {
	if c.grows() {
		c.reach(boxes)
	}
	if len(boxes) > 1 {
		for n, v := range c.gather(boxes) {
			c.visit(v)
			if c.exhausted() && n >= fewestVisits {
				return
			}
		}
		return
	}
	even := evenRuns(boxes[0])
	for piece := range c.pieces.Pieces(boxes[0]) {
		v := c.locate(piece)
		v.piece = piece
		v.bytes = piece.Elements() * c.Dataset.Type.Size
		v.runs = c.countRuns(piece, even)
		c.visit(&v)
		if c.exhausted() {
			return
		}
	}
}

// visit simulates one transfer's access to one chunk.
func (c *chunked) visit(v *visit) {
	c.cost[Visits]++
	c.countWanted(v.bytes, v.runs)
	c.work += 3 + mapWork(len(c.touched))

	e := c.cache.hit(v.chunk, v.slot)
	if e == nil {
		e = c.miss(v)
	} else if c.writing {
		c.touched[v.chunk] += v.bytes
		if c.logsWrites {
			c.cachedWrites = append(c.cachedWrites, cachedWrite{v.chunk, v.bytes})
		}
	}
	if e == nil {
		return
	}
	if c.writing {
		e.dirty = true
		e.unwritten = max(e.unwritten-v.bytes, 0)
	} else {
		e.unread = max(e.unread-v.bytes, 0)
	}
}

// A cachedWrite is a write to a chunk that was in the cache. Its data costs nothing until the chunk is stored.
type cachedWrite struct{ chunk, bytes int64 }

// repeatWrites counts the data of the cachedWrites from the first on some more times.
func (c *chunked) repeatWrites(first int, times int64) {
	for i := first; i < len(c.cachedWrites); i++ {
		w := &c.cachedWrites[i]
		c.touched[w.chunk] += times * w.bytes
		w.bytes += times * w.bytes // An outer loop may repeat it again.
	}
}

// miss does what the library does for a chunk that is not cached, and returns its entry if
// it is cached afterwards.
func (c *chunked) miss(v *visit) *entry {
	c.work += 5 + mapWork(len(c.touched))
	touched, known := c.touched[v.chunk]
	if !known {
		c.cost[Chunks]++
	}
	c.touched[v.chunk] = touched + v.bytes

	stored := c.find(v)
	needsFill := c.writing && stored == 0 && !c.FillNever
	inPlace := c.bypasses(v) && !needsFill
	overwritten := c.writing && v.bytes >= c.chunkBytes
	switch {
	case stored == 0 && !c.writing:
		c.cost[Unwritten]++
		if c.FillNever || inPlace {
			return nil
		}
	case inPlace && c.SievesChunks && c.SieveBytes > 0:
		c.bypassThroughSieve(v, stored == 0)
		return nil
	case inPlace:
		c.bypass(v, !known)
		return nil
	case stored > 0 && !overwritten:
		c.load(v, stored, !known)
		c.countInflatedData(v, touched)
	}
	if c.cache.capacity == 0 {
		c.store(&entry{chunk: v.chunk, validBytes: v.validBytes, dirty: c.writing})
		return nil
	}
	return c.cache.admit(v.chunk, v.slot, v.validBytes)
}

// find returns a chunk's size in the file, or 0 if it is not there, and counts the search.
func (c *chunked) find(v *visit) int64 {
	written := c.stored[v.chunk]
	if c.creates {
		if c.cost[Opens] > 1 { // new chunks go at the end of the index
			c.descend(min(v.chunk, int64(len(c.stored))))
		}
		return written
	}
	existing := c.lookUp(v)
	if written > 0 {
		return written
	}
	return existing
}

// countFirstRead counts a chunk's first read. It is sequential if the chunk before it was read too.
func (c *chunked) countFirstRead(chunk, bytes int64) {
	c.cost[FreshBytes] += float64(bytes)
	if _, follows := c.touched[chunk-1]; !follows {
		c.cost[Seeks]++
	}
}

// load reads a whole chunk.
func (c *chunked) load(v *visit, stored int64, first bool) {
	c.cost[Loads]++
	c.countReads(1, float64(stored))
	if c.log != nil {
		c.log(v.origin, 0, stored)
	}
	if first {
		c.countFirstRead(v.chunk, stored)
	}
	if c.filters(v.validBytes) {
		c.cost[Inflations]++
		c.cost[InflatedBytes] += float64(c.chunkBytes)
	}
}

// countInflatedData counts the data, as opposed to fill value, in a chunk that was loaded. In a new file that is
// the bytes written to it so far.
func (c *chunked) countInflatedData(v *visit, written int64) {
	switch {
	case !c.filters(v.validBytes):
	case c.creates:
		c.cost[InflatedData] += float64(min(written, v.validBytes))
	default:
		c.cost[InflatedData] += float64(c.dataBytes(v))
	}
}

// store writes a whole chunk, if it has changed.
func (c *chunked) store(e *entry) {
	if !e.dirty {
		return
	}
	e.dirty = false
	dataBytes := e.validBytes
	if c.creates { // the rest is the fill value
		dataBytes = min(c.touched[e.chunk], dataBytes)
	}
	stored := c.storedSize(e.validBytes, dataBytes)
	c.cost[Stores]++
	c.countWrites(1, float64(stored))
	if c.filters(e.validBytes) {
		c.cost[Deflations]++
		c.cost[DeflatedBytes] += float64(c.chunkBytes)
		c.cost[DeflatedData] += float64(dataBytes)
	}
	c.place(e.chunk, stored)
}

// bypass accesses a chunk in place, with one call for each run.
func (c *chunked) bypass(v *visit, first bool) {
	c.cost[Bypasses]++
	if c.writing {
		c.countWrites(float64(v.runs), float64(v.bytes))
		c.place(v.chunk, c.chunkBytes)
		return
	}
	c.countReads(float64(v.runs), float64(v.bytes))
	if c.log != nil {
		c.logRuns(v)
	}
	pages := min(v.bytes+v.runs*pageBytes, c.chunkBytes)
	if pages == c.chunkBytes {
		if first {
			c.countFirstRead(v.chunk, pages)
		}
		return
	}
	// The runs lie apart, and probably where no earlier one did, so each takes one seek.
	if first {
		c.cost[FreshBytes] += float64(pages)
	}
	earlierBytes := float64(c.touched[v.chunk] - v.bytes)
	cachedShare := earlierBytes * float64(pages) / float64(v.bytes) / float64(c.chunkBytes)
	c.cost[Seeks] += float64(v.runs) * max(1-cachedShare, 0)
}

// mostRuns is how many runs of one visit are simulated; the rest cost the same.
const mostRuns = 1 << 16

// bypassThroughSieve is bypass with a sieve buffer, which starts empty and reaches no further than the chunk's
// end.
func (c *chunked) bypassThroughSieve(v *visit, isNew bool) {
	c.cost[Bypasses]++
	base := v.chunk * c.chunkBytes
	if isNew {
		c.newest = v.chunk
		c.newestEnd = base
	}
	sieve := c.sieve
	sieve.empty()
	sieve.origin = v.origin
	sieve.base = base
	sieve.limit = base + c.chunkBytes
	sieve.fileEnd = sieve.limit
	if v.chunk == c.newest {
		sieve.fileEnd = c.newestEnd
	}

	before := c.cost
	size := c.Dataset.Type.Size
	var simulated float64
	for run := range v.eachRun(c.Dataset.Chunk) {
		sieve.access(base+run.Stored*size, base+(run.Stored+run.Len)*size)
		simulated++
		if simulated == mostRuns {
			c.skippedRuns = true
			break
		}
	}
	sieve.writeDirty()
	c.repeat(before, float64(v.runs)/simulated-1)
	c.work += simulated * runWork

	if c.writing {
		c.place(v.chunk, c.chunkBytes)
	}
	if v.chunk == c.newest {
		c.newestEnd = sieve.fileEnd
	}
}
