package explain

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/plan"
)

// chunksPerTransfer returns how many chunks a transfer touches, on average.
func chunksPerTransfer(p *outcome) int64 {
	return rounded(p.Cost[model.Visits] / p.Cost[model.Transfers])
}

// liesAcross reports whether the box is longer than a chunk on one axis, and shorter on another.
func (d *diagnosis) liesAcross() bool {
	var longer, shorter bool
	for a, chunk := range d.dataset.Chunk {
		longer = longer || d.box[a] > chunk
		shorter = shorter || d.box[a] < chunk
	}
	return longer && shorter
}

// cacheHidesShape reports whether the cache that helps must hold much of the dataset. Such a
// cache hides a bad shape, and does not cure it.
func (d *diagnosis) cacheHidesShape() bool {
	return d.liesAcross() && d.neededCache() > min(max(float64(d.dataset.Bytes())/4, 8*units.MiB), practicalCache)
}

// usedShare returns how much a transfer wants of the chunks that it touches.
func (d *diagnosis) usedShare(p *outcome) float64 {
	if !d.chunked() {
		return 0
	}
	return elementBytes(p) / p.Cost[model.Visits] / float64(d.dataset.ChunkBytes())
}

// fitsBadly reports whether an outcome handles far more data than is wanted, or reads it in many tiny calls.
func (d *diagnosis) fitsBadly(p *outcome) bool {
	transfers := p.Cost[model.Transfers]
	excess := handledBytes(p) / elementBytes(p) / d.strideFactor / d.padding()
	wasteful := excess >= 4 && (handledBytes(p)-elementBytes(p))/transfers > 32*units.KiB
	movesTheIndex := d.usedShare(p) > 0.5

	inPlace := !d.chunked() || p.Cost[model.Bypasses] > 0
	scattered := inPlace && p.Calls() > 8*transfers+32 && p.Moved()/p.Calls() < tinyBytes
	return wasteful && !movesTheIndex || scattered
}

// shapeAcrossAccess finds a layout that does not suit the shape of the boxes.
func shapeAcrossAccess(d *diagnosis) *loss {
	base := better(d.withBestSettings, d.withAnyCache)
	if d.cacheHidesShape() {
		base = d.withSlots
	}
	if !d.fitsBadly(base) {
		return nil
	}
	layouts := []change{d.rechunk(d.fittedChunk())}
	if !plan.GeometryOf(base.sequence).Uniform {
		layouts = append(layouts, d.rechunk(d.balancedChunk()))
	}
	r := d.bestRemedy(base, layouts...)
	if r == nil {
		return nil
	}

	p := r.before
	advice := fmt.Sprintf("With a chunk of %s, it %s and makes %s. %s",
		d.chunkInWords(r.after.setup.Dataset.Chunk), handles(r.after), count(r.after.Calls(), "system call"), d.onlyForThis())
	if !d.chunked() {
		return r.lossf("The dataset is contiguous, and each %s takes %s of %s from it, through HDF5's sieve buffer "+
			"of %s. For %s requested, HDF5 %s. %s.",
			d.call(), count(p.Cost[model.Runs]/p.Cost[model.Transfers], "separate piece"), bytes(runBytes(p)),
			units.Bytes(p.setup.SieveBytes), d.wanted(), movesInCalls(p), advice)
	}
	fault := "is far larger than a " + d.call()
	if d.liesAcross() {
		fault = "has the wrong shape"
	}
	return r.lossf("The chunk of %s %s: each %s touches %s, and needs only %s%% of the data there. "+
		"For %s requested, HDF5 %s and makes %s. %s.",
		d.chunkInWords(d.dataset.Chunk), fault, d.call(), units.Plural(chunksPerTransfer(p), "chunk"),
		units.Figure(100*d.usedShare(p)), d.wanted(), handles(p), count(p.Calls(), "system call"), advice)
}

// tinyChunks finds chunks so small that their index entries and system calls dominate.
func tinyChunks(d *diagnosis) *loss {
	if !d.chunked() || d.dataset.ChunkBytes() >= tinyBytes || d.actual.Cost[model.Chunks] < 100 {
		return nil
	}
	chunk := d.grown(d.dataset.Chunk, 16*units.KiB, 32*units.KiB)
	r := d.bestRemedy(d.withBestSettings, d.rechunk(chunk))
	if r == nil {
		return nil
	}
	return r.lossf("The chunks are tiny (%s), and each needs its own index entry and system call. "+
		"For %s requested, HDF5 touches %s, and %s. With a chunk of %s, it %s. %s.",
		units.Bytes(d.dataset.ChunkBytes()), d.wanted(), count(r.before.Cost[model.Chunks], "chunk"),
		movesInCalls(r.before), d.chunkInWords(chunk), movesInCalls(r.after), d.onlyForThis())
}

// onlyForThis returns a sentence, without its full stop, that keeps a finding's chunk from being taken for advice.
func (d *diagnosis) onlyForThis() string {
	return "That chunk suits these " + d.call() + "s only, and others may get much slower; `h5gauge tune` weighs both"
}

// overhang finds chunks that reach far past the dataset's edges.
func overhang(d *diagnosis) *loss {
	if d.padding() < 1.4 || d.withBestSettings.Cost[model.Loads]+d.withBestSettings.Cost[model.Stores] == 0 {
		return nil
	}
	chunk := d.evenChunk()
	r := d.bestRemedy(d.withBestSettings, d.rechunk(chunk))
	if r == nil {
		return nil
	}
	return r.lossf("Chunks of %s reach past the edges of the %s dataset, so they hold %s as many bytes as it has. "+
		"HDF5 processes and caches that padding too, and %s. With a chunk of %s, it %s.",
		d.chunkInWords(d.dataset.Chunk), describe.Shape(d.dataset.Shape), units.Times(d.padding()),
		handles(r.before), d.chunkInWords(chunk), handles(r.after))
}

const (
	largeMemory = 64 * units.MiB
	modestCall  = 1000 // chunks
)

// callMemory finds transfers whose map of chunks takes much memory. It is the one cause for which no gain in
// time is claimed.
func callMemory(d *diagnosis) *loss {
	memory := targets.CallMemory(d.current.sequence)
	if memory < max(largeMemory, float64(d.totals.LargestBytes)) {
		return nil
	}
	r := remedy{gain: 1}
	advice := "Select less in each call, or use larger chunks"
	if d.question.ChunkRule().Fixed != "" {
		advice = "Select less in each call"
	}
	return r.lossf("One call touches %s, and HDF5 needs about %s of memory to keep track of them, for %s of data. "+
		"A call that touches %s needs %s. %s.",
		units.Plural(plan.MostChunks(d.current.sequence, d.dataset.Chunk), "chunk"), bytes(memory),
		units.Bytes(d.totals.LargestBytes), units.Plural(modestCall, "chunk"),
		units.Bytes(modestCall*targets.ChunkMapBytes), advice)
}
