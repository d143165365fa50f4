package requests

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
)

// A cause is named only if its remedy gains this factor, and saves the time of this many requests.
const (
	leastGain     = 1.5
	leastRequests = 8
)

// A diagnosis finds why one piece of work is slow for one reader.
type diagnosis struct {
	*File
	reader readers.Reader
	log    *Log
	cost   record.RemoteCost
	doing  string        // the work, to follow "When"
	access *model.Access // nil unless the user described the work
}

// finding returns the cause with a text, or nil if a remedy that leaves the given seconds gains too little.
func (d diagnosis) finding(cause record.Cause, seconds float64, format string, args ...any) *record.Finding {
	saved := d.cost.Seconds - seconds
	if d.cost.Seconds < leastGain*seconds || saved < leastRequests*readers.Typical.LatencySeconds {
		return nil
	}
	return &record.Finding{Cause: cause, Gain: d.cost.Seconds / seconds, Seconds: saved, Text: fmt.Sprintf(format, args...)}
}

// inWords returns a cost as "12 requests for 3.0 MiB (400 ms)".
func inWords(c record.RemoteCost) string {
	return fmt.Sprintf("%s for %s (%s)", units.Plural(c.Requests, "request"), units.Bytes(c.Bytes), units.Seconds(c.Seconds))
}

// scatteredMetadata replays the log as if the metadata came first.
func (d diagnosis) scatteredMetadata() *record.Finding {
	packed := d.log.packed(d.listing)
	const problem = "The headers and chunk indexes lie among the values. When %s, %s makes %s. With the metadata first"
	if d.reader.Name != readers.Plain {
		cost := d.Cost(packed, d.reader)
		return d.finding(record.ScatteredMetadata, cost.Seconds, problem+", it would make %s.",
			d.doing, d.reader.Name, inWords(d.cost), inWords(cost))
	}
	// With no cache, the place of the metadata makes no difference. But it may keep a cache from helping.
	cached := readers.Named(readers.BlockCache)
	cost := d.Cost(packed, cached)
	if d.Cost(d.log, cached).Seconds < leastGain*cost.Seconds {
		return nil
	}
	return d.finding(record.ScatteredMetadata, cost.Seconds, problem+" and a reader that has a cache, such as %s, it would be %s.",
		d.doing, d.reader.Name, inWords(d.cost), cached.Name, inWords(cost))
}

// packed returns the log as it would be if the metadata that it or the listing reads came first, with the values after
// it in their present order. The listing may be nil.
func (l *Log) packed(listing *Log) *Log {
	sizes := map[int64]int64{}
	for _, open := range slices.Concat(l.Opens, cmp.Or(listing, l).Opens) {
		for _, read := range open {
			if !read.Raw {
				sizes[read.Offset] = max(sizes[read.Offset], read.Bytes)
			}
		}
	}
	offsets := slices.Sorted(maps.Keys(sizes))
	before := make([]int64, len(offsets)+1) // the bytes of metadata before each of the offsets
	for i, offset := range offsets {
		size := sizes[offset]
		if i+1 < len(offsets) {
			size = min(size, offsets[i+1]-offset)
		}
		before[i+1] = before[i] + size
	}
	moved := *l
	moved.File.PageBytes = 0
	moved.Opens = nil
	for _, open := range l.Opens {
		open = slices.Clone(open)
		for i, read := range open {
			place, _ := slices.BinarySearch(offsets, read.Offset)
			open[i].Offset = before[place]
			if read.Raw {
				open[i].Offset = read.Offset + before[len(offsets)] - before[place]
			}
		}
		moved.Opens = append(moved.Opens, open)
	}
	return &moved
}

// wastedReadAhead replays the log through smaller blocks.
func (d diagnosis) wastedReadAhead() *record.Finding {
	const leastWaste = 3
	needed := d.log.Traffic(readers.Named(readers.Plain)).Bytes
	if d.cost.Bytes < leastWaste*needed {
		return nil
	}
	bytes := slices.MinFunc(blockSizes, func(a, b int64) int {
		return cmp.Compare(d.Cost(d.log, withBlocks(a)).Seconds, d.Cost(d.log, withBlocks(b)).Seconds)
	})
	cost := d.Cost(d.log, withBlocks(bytes))
	return d.finding(record.WastedReadAhead, cost.Seconds,
		"When %s, %s fetches %s, of which HDF5 needs %s. Through fsspec's block cache with blocks of %s, it would be %s in place of %s.",
		d.doing, d.reader.Name, units.Bytes(d.cost.Bytes), units.Bytes(needed), units.Bytes(bytes), inWords(cost), units.Seconds(d.cost.Seconds))
}

// smallChunks looks for a larger chunk, if the reader makes about a request for each one.
func (d diagnosis) smallChunks() *record.Finding {
	dataset := d.Setup.Dataset
	loads := d.log.Cost[model.Loads]
	if d.access == nil || loads < leastRequests || float64(d.cost.Requests) < loads/2 {
		return nil
	}
	one := []model.Access{{Sequence: d.access.Sequence, Weight: 1}}
	larger := dataset
	larger.Chunk = d.BestByEstimate(d.Setup, one, dataset.Chunk)
	t, _ := d.Estimate(d.Setup, one, larger.Chunk)
	if larger.ChunkBytes() < 2*dataset.ChunkBytes() {
		return nil
	}
	return d.finding(record.SmallChunks, d.Seconds(t),
		"When %s, %s makes %s, since HDF5 fetches %s of about %s one by one. Chunks of %s would take about %s.",
		d.doing, d.reader.Name, inWords(d.cost), units.Plural(int64(loads), "chunk"),
		units.Bytes(int64(d.log.Cost[model.ReadBytes]/loads)), describe.Chunk(larger),
		inWords(record.RemoteCost{Requests: t.Requests, Bytes: t.Bytes, Seconds: d.Seconds(t)}))
}

// findings returns each cause once, for the reader that it costs most, with the costliest first.
func findings(diagnoses []diagnosis) (all []record.Finding) {
	for _, find := range []func(diagnosis) *record.Finding{diagnosis.scatteredMetadata, diagnosis.smallChunks, diagnosis.wastedReadAhead} {
		var worst *record.Finding
		for _, d := range diagnoses {
			if f := find(d); f != nil && (worst == nil || f.Seconds > worst.Seconds) {
				worst = f
			}
		}
		if worst != nil {
			all = append(all, *worst)
		}
	}
	sortBySeconds(all)
	return all
}

func sortBySeconds(all []record.Finding) {
	slices.SortStableFunc(all, func(a, b record.Finding) int { return cmp.Compare(b.Seconds, a.Seconds) })
}

// GoodChunkBytes is the chunk that CMIP7 asks for. At typical rates it takes about as long to arrive as to wait for.
const GoodChunkBytes = 4 * units.MiB

// smallChunksInFile finds datasets that are slow to read whole, one chunk at a time. Any of them may matter to the file's
// readers, and the costliest to read may not be the largest.
func (o Options) smallChunksInFile(contents *source.Contents) *record.Finding {
	const leastGain = 3 // A chunk of a third of the good size is no fault.
	var now, then readers.Traffic
	var names []string
	for _, e := range contents.Datasets {
		if e.Chunk == nil || e.File != contents.File || e.Role == input.HiddenIndex {
			continue
		}
		own := readers.Traffic{Requests: e.Stored.Chunks, Bytes: e.Stored.Bytes}
		larger := own
		larger.Requests = min(arith.CeilDiv(min(e.Stored.Chunks*e.ChunkBytes(), e.Bytes()), GoodChunkBytes), own.Requests)
		if own.Requests > 1 && o.Seconds(own) >= leastGain*o.Seconds(larger) {
			names = append(names, e.Label())
			now = readers.Traffic{Requests: now.Requests + own.Requests, Bytes: now.Bytes + own.Bytes}
			then = readers.Traffic{Requests: then.Requests + larger.Requests, Bytes: now.Bytes}
		}
	}
	if len(names) == 0 {
		return nil
	}
	which := names[0] + " has"
	if len(names) > 1 {
		which = fmt.Sprintf("%s and %s have", names[0], units.Plural(len(names)-1, "other dataset"))
	}
	d := diagnosis{cost: record.RemoteCost{Seconds: o.Seconds(now)}}
	return d.finding(record.SmallChunks, o.Seconds(then),
		"%s chunks of about %s in the file. To read them all, a reader with no cache makes %s (%s); with chunks of %s it would make %s (%s).",
		which, units.Bytes(now.Bytes/now.Requests), units.Plural(now.Requests, "request"), units.Seconds(o.Seconds(now)),
		units.Bytes(GoodChunkBytes), units.Count(then.Requests), units.Seconds(o.Seconds(then)))
}
