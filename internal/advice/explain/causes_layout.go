package explain

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/plan"
)

// tuneHint is appended to advice about a chunk that was chosen for one pattern.
const tuneHint = "`h5gauge tune` finds the best for all your patterns"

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
	advice := fmt.Sprintf("A chunk that suits the access, such as %s, cuts that to %s in %s; %s",
		units.List(r.after.setup.Dataset.Chunk), bytes(handledBytes(r.after)), count(r.after.Calls(), "call"), tuneHint)
	if !d.chunked() {
		return r.lossf("The box lies across the storage order or is much smaller than the sieve buffer (%s): "+
			"each call takes %s of %s, which moves %s for %s wanted. %s.",
			units.Bytes(p.setup.SieveBytes), count(p.Cost[model.Runs]/p.Cost[model.Transfers], "run"),
			bytes(runBytes(p)), movedInCalls(p), d.wanted(), advice)
	}
	fault := "The chunk (%s) is far larger than the box"
	if d.liesAcross() {
		fault = "The chunk shape (%s) lies across the access"
	}
	return r.lossf(fault+": a call touches %s and uses %s%% of the data there, so %s is handled in %s "+
		"for %s wanted. %s.",
		units.List(d.dataset.Chunk), units.Plural(chunksPerTransfer(p), "chunk"), units.Figure(100*d.usedShare(p)),
		bytes(handledBytes(p)), count(p.Calls(), "system call"), d.wanted(), advice)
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
	return r.lossf("The chunks are tiny (%s), and each has its own index entry and system call: "+
		"the pattern touches %s, and moves %s for %s wanted. A chunk of %s makes that %s; %s.",
		units.Bytes(d.dataset.ChunkBytes()), count(r.before.Cost[model.Chunks], "chunk"), movedInCalls(r.before),
		d.wanted(), units.List(chunk), movedInCalls(r.after), tuneHint)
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
	return r.lossf("The chunks (%s) overhang the data (%s): they hold %s as many bytes, "+
		"and the padding is handled and cached with the rest. A chunk of %s handles %s in place of %s.",
		units.List(d.dataset.Chunk), units.List(d.dataset.Shape), units.Times(d.padding()),
		units.List(chunk), bytes(handledBytes(r.after)), bytes(handledBytes(r.before)))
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
	advice := "use smaller boxes, or larger chunks"
	if d.question.ChunkRule().Fixed != "" {
		advice = "use smaller boxes"
	}
	return r.lossf("One call touches %s, and the library takes about %s of memory to map them, for %s of data. "+
		"A call that touches %s takes %s: %s.",
		units.Plural(plan.MostChunks(d.current.sequence, d.dataset.Chunk), "chunk"), bytes(memory),
		units.Bytes(d.totals.LargestBytes), units.Plural(modestCall, "chunk"),
		units.Bytes(modestCall*targets.ChunkMapBytes), advice)
}
