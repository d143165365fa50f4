package rerun

import (
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

const (
	firstChunkBytes = 256 * units.KiB
	sizeStep        = 4
	leastChunkBytes = 4 * units.KiB
	mostChunkBytes  = 16 * units.MiB
)

// A proposer says which layouts to try next. It begins with those from tune's trials. Where the program shapes its
// reads after the chunks, trials of one trace say nothing of other chunks. There it fits chunks to the region that the
// program wants, which each run on other chunks shows better, and moves their size towards the faster runs.
type proposer struct {
	targets []Target
	readers []reader // for each target
	tried   [][]storage.Layout

	// The chunk size of the fastest run so far, and its time.
	bestBytes   int64
	bestSeconds float64
	lastBytes   int64 // the size of the last proposal, or 0 if it came from the trials
}

// A reader is what the traces have shown of the program's reads of one target.
type reader struct {
	first   traffic
	follows bool
	window  window
}

func newProposer(targets []Target, first *record.Trace) *proposer {
	p := &proposer{targets: targets, bestBytes: firstChunkBytes, bestSeconds: math.Inf(1)}
	for _, target := range targets {
		r := reader{first: target.trafficIn(first), follows: target.Follows}
		r.window.observe(target.costliestIn(first))
		p.readers = append(p.readers, r)
	}
	return p
}

// next returns a layout for each target, or nil if nothing more is worth a run.
func (p *proposer) next() []storage.Layout {
	p.lastBytes = 0
	if layouts := p.fromTrials(0); p.take(layouts) {
		return layouts
	}
	if slices.ContainsFunc(p.readers, func(r reader) bool { return r.follows }) {
		for _, bytes := range []int64{p.bestBytes, p.bestBytes * sizeStep, p.bestBytes / sizeStep} {
			if layouts := p.fitted(bytes); bytes >= leastChunkBytes && bytes <= mostChunkBytes && p.take(layouts) {
				p.lastBytes = bytes
				return layouts
			}
		}
		return nil
	}
	for place := 1; place < mostFromTrials; place++ {
		if layouts := p.fromTrials(place); p.take(layouts) {
			return layouts
		}
	}
	return nil
}

// fromTrials returns each target's layout of a place among its Proposals, or else its first, or else its present one.
func (p *proposer) fromTrials(place int) (layouts []storage.Layout) {
	for _, target := range p.targets {
		switch {
		case place < len(target.Proposals):
			layouts = append(layouts, target.Proposals[place])
		case len(target.Proposals) > 0:
			layouts = append(layouts, target.Proposals[0])
		default:
			layouts = append(layouts, target.Dataset.Layout())
		}
	}
	return layouts
}

// fitted returns the trials' best layouts, with a chunk of the given size where the program follows the chunks.
func (p *proposer) fitted(bytes int64) []storage.Layout {
	layouts := p.fromTrials(0)
	for i, target := range p.targets {
		if r := p.readers[i]; r.follows && r.window != nil && !target.Fixed {
			chunk := r.window.chunk(target.Dataset.Shape, bytes/target.Dataset.Type.Size)
			layouts[i] = storage.Layout{Chunk: chunk, Filters: target.Filters}
		}
	}
	return layouts
}

// take reports whether the layouts are new, and notes them as tried.
func (p *proposer) take(layouts []storage.Layout) bool {
	same := func(other []storage.Layout) bool { return slices.EqualFunc(layouts, other, storage.Layout.SameLayout) }
	unchanged := slices.EqualFunc(layouts, p.targets, func(l storage.Layout, t Target) bool {
		return l.SameLayout(t.Dataset.Layout())
	})
	if unchanged || slices.ContainsFunc(p.tried, same) {
		return false
	}
	p.tried = append(p.tried, layouts)
	return true
}

// learn takes in the trace and the time of a run on the last proposal. Other chunks settle whether the program follows
// them: its calls either change with them or do not.
func (p *proposer) learn(layouts []storage.Layout, t *record.Trace, seconds float64) {
	for i, target := range p.targets {
		if slices.Equal(layouts[i].Chunk, target.Dataset.Chunk) {
			continue
		}
		r := &p.readers[i]
		r.follows = target.trafficIn(t).differsFrom(r.first)
		r.window.observe(target.costliestIn(t))
	}
	if p.lastBytes > 0 && seconds < p.bestSeconds {
		p.bestBytes = p.lastBytes
		p.bestSeconds = seconds
	}
}
