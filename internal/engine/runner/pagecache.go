package runner

import (
	"cmp"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// prepareCache evicts if the method asks for that, and returns the state that the phase will
// really meet, with the reason if it is not the one asked for.
func (b *Batch) prepareCache(workers *dispatcher, c *Case, index int) (state, note string) {
	newFile := index == 0 && c.Write != nil && !c.updates()
	switch {
	case c.traits().Unbuffered:
		if index > 0 && b.method.Verify && c.op(index) == record.Update { // or its writes would pay for dropping the verifier's cached pages
			workers.do(evictTask{})
		}
		if reason := cmp.Or(collect[string](workers, cacheBelowTask{})...); reason != "" && !newFile {
			return record.Warm, reason
		}
		return record.Cold, ""
	case !b.method.Cold, newFile && b.runner.inMemory(c.Dir):
		return record.Warm, ""
	case newFile: // it has no cached pages
		return record.Cold, ""
	}
	if stillWarm := cmp.Or(collect[string](workers, evictTask{})...); stillWarm != "" {
		return record.Warm, stillWarm
	}
	return record.Cold, ""
}

// leastColdShare is how much of a read must come from storage for it to be called cold.
const leastColdShare = 0.5

// noteStorageShare records what share of a cold read came from storage. If most of it came from a cache instead,
// it marks the phase as warm.
func noteStorageShare(p *record.Phase, c *Case, s plan.Sequence, readBytes int64) {
	if p.PageCache != record.Cold || readBytes == 0 || c.traits().Unbuffered {
		return
	}
	wanted := float64(readBytes)
	var fetched, asked float64
	for _, o := range p.Observations {
		fetched += float64(o.OS.StorageReadBytes)
		asked += float64(o.OS.ReadBytes)
	}
	distinct := float64(c.Dataset.Bytes()) // at most
	if c.private() {
		distinct *= float64(c.Workers)
	}
	distinct = min(distinct, float64(s.Totals().Bytes())) // it may have started over
	if fetched == 0 && distinct >= wanted {               // not every file system counts the bytes from storage
		return
	}
	// needed is what storage would give if nothing were cached. That a library asks for more than is
	// wanted is its own cost. It asks for less with filters or holes, and also with a cache of its own.
	needed := min(asked, wanted)
	if c.Existing == "" && len(c.Dataset.Filters) == 0 {
		needed = wanted
	}
	p.StorageShare = min(distinct/wanted, 1)
	if fetched > 0 {
		p.StorageShare = min(p.StorageShare, fetched/needed)
	}
	if p.StorageShare < leastColdShare {
		p.PageCache = record.Warm
		p.CacheNote = "it began cold, but most of it came from a cache, because it reads the same bytes again"
	}
}

// warmer reports whether repeat a of a phase read more from a cache than repeat b did.
func warmer(a, b *record.Phase) bool {
	if a.BeganCold() != b.BeganCold() {
		return b.BeganCold()
	}
	return cmp.Or(a.StorageShare, 1) < cmp.Or(b.StorageShare, 1) || a.StorageShare > 0 && b.StorageShare == 0
}
