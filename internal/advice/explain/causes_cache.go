package explain

import (
	"fmt"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// reopening finds the cost of closing and opening the file or the dataset between transfers.
func reopening(d *diagnosis) *loss {
	if !d.reopens() {
		return nil
	}
	proviso := ""
	r := d.remedyBetween(d.current, d.withoutReopens)
	if r == nil && d.chunked() {
		proviso = "Even with a large cache, "
		r = d.remedyBetween(d.simulate(d.current, anyCache), d.withAnyCache)
	}
	const few = 10
	reopens := d.totals.FileReopens + d.totals.DatasetReopens
	if r == nil || reopens < few && movesInCalls(r.before) == movesInCalls(r.after) {
		return nil
	}
	if proviso != "" { // The cache's finding asks for both changes, and has their gain.
		r.gain = max(d.current.seconds/d.withoutReopens.seconds, 1)
	}
	opens := units.Plural(1+reopens, "time")
	effect := "makes HDF5 read the metadata again"
	if d.chunked() {
		effect = "empties the chunk cache and " + effect
	}
	var what string
	switch {
	case d.totals.FileReopens == 0:
		what = fmt.Sprintf("the dataset (%s) empties its buffers", opens)
	case d.totals.DatasetReopens > 0:
		what = fmt.Sprintf("the file or the dataset (%s) empties its buffers", opens)
	case d.totals.FileReopens+1 >= d.totals.Transfers():
		what = fmt.Sprintf("the file for each %s (%s) %s", d.call(), opens, effect)
	default:
		what = fmt.Sprintf("the file (%s) %s", opens, effect)
	}
	return r.lossf("Reopening %s. %sHDF5 %s. Keep the file and the dataset open, and it %s.",
		what, proviso, movesInCalls(r.before), movesInCalls(r.after))
}

// keptOpenClause returns the clause that says what must stay open for a larger cache to help, or "".
func (d *diagnosis) keptOpenClause() string {
	switch {
	case d.totals.FileReopens > 0:
		return ", and the file kept open"
	case d.totals.DatasetReopens > 0:
		return ", and the dataset kept open"
	}
	return ""
}

// largerCache returns the remedy for a cache that is too small, and its text. It is nil if no cache helps.
func (d *diagnosis) largerCache() (*remedy, string) {
	if !gains(d.withSlots, d.withAnyCache) {
		return nil, ""
	}
	size := int64(min(d.neededCache(), storage.MaxBytes))
	slots := d.slotsFor(d.withAnyCache.Reach)
	r := d.remedyBetween(d.withSlots, d.simulate(d.withoutReopens, withCache(size, slots)))
	if r == nil {
		return nil, ""
	}
	cache := units.Bytes(size)
	if slots != d.current.setup.CacheSlots {
		cache += fmt.Sprintf(" (rdcc_nslots=%d)", slots)
	}
	text := fmt.Sprintf("With a cache of at least %s%s, it %s", cache, d.keptOpenClause(), movesInCalls(r.after))
	if size > practicalCache {
		text += d.lowMemoryAdvice()
	}
	return r, text
}

// lowMemoryAdvice returns the text of the remedies that need no larger cache, or "" if none helps.
func (d *diagnosis) lowMemoryAdvice() string {
	var ways []string
	chunk := d.fittedChunk()
	if after := d.simulate(d.withoutReopens, d.rechunk(chunk)); gains(d.withoutReopens, after) {
		ways = append(ways, fmt.Sprintf("rechunk to %s, so that it %s", d.chunkInWords(chunk), moves(after)))
	}
	if after := d.simulate(d.withoutReopens, editing(plan.ChunkByChunk)); gains(d.withoutReopens, after) {
		ways = append(ways, "finish each chunk before going to the next (walk=chunks), so that it "+moves(after))
	}
	if len(ways) == 0 {
		return ""
	}
	return ". If that is too much memory, " + strings.Join(ways, "; or ")
}

func (d *diagnosis) cacheHoldsAChunk() bool {
	return d.dataset.ChunkBytes() <= d.current.setup.CacheBytes
}

// workingSetLargerThanCache finds chunks that are evicted before they are used again.
func workingSetLargerThanCache(d *diagnosis) *loss {
	if !d.cacheHoldsAChunk() {
		return nil
	}
	r, advice := d.largerCache()
	if r == nil {
		return nil
	}
	used := "used"
	if d.totals.Writes == 0 {
		used = "read"
	} else if d.totals.Reads == 0 {
		used = "written"
	}
	return r.lossf("The chunk cache holds %s, but the calls keep coming back to %s of %s, so chunks are evicted "+
		"before they are %s again. HDF5 %s, and %s. %s.",
		units.Bytes(d.current.setup.CacheBytes), units.Plural(d.withAnyCache.Reach, "chunk"),
		units.Bytes(d.dataset.ChunkBytes()), used, d.traffic(d.current), moves(d.current), advice)
}

// chunkLargerThanCache finds chunks that the cache can never hold.
func chunkLargerThanCache(d *diagnosis) *loss {
	if d.cacheHoldsAChunk() {
		return nil
	}
	r, advice := d.largerCache()
	if r == nil {
		return nil
	}
	p := d.current
	fact := fmt.Sprintf("A chunk (%s) is larger than the chunk cache (%s)",
		units.Bytes(d.dataset.ChunkBytes()), units.Bytes(p.setup.CacheBytes))
	if len(d.dataset.Filters) == 0 {
		return r.lossf("%s and has no filter, so HDF5 bypasses the cache and takes the data in pieces of %s. It %s. %s.",
			fact, bytes(elementBytes(p)/p.Cost[model.Runs]), movesInCalls(p), advice)
	}
	work := "reads and decompresses"
	if d.totals.Reads == 0 {
		work = "decompresses and rewrites"
	}
	return r.lossf("%s, so it is never kept, and every call %s it again. HDF5 %s, and %s. %s.",
		fact, work, d.traffic(p), moves(p), advice)
}

// slotCollisions finds chunks that evict each other from hash slots although the cache has room.
func slotCollisions(d *diagnosis) *loss {
	r := d.remedyBetween(d.withoutReopens, d.withSlots)
	if r == nil {
		return nil
	}
	return r.lossf("The chunk cache has room, but chunks collide in its %s and evict each other, so HDF5 %s. "+
		"With %s%s, it %s.", units.Plural(d.current.setup.CacheSlots, "hash slot"), d.traffic(d.current),
		units.Plural(d.enoughSlots(), "slot"), d.keptOpenClause(), d.traffic(d.withSlots))
}
