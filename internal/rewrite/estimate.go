package rewrite

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/storage"
)

// These are sizes for the excerpt that Estimate rewrites in memory.
const (
	SmallExcerptBytes = 12 * units.MiB
	LargeExcerptBytes = 48 * units.MiB
)

const (
	// Only the largest datasets are sampled, and the others are taken to be like the last of them.
	maxSampled = 6
	// These are the times to copy a file's structure and to compare it, as multiples of the time to read it.
	cloningFactor   = 2.5
	comparingFactor = 2
	// Moving data to the page cache and back is about this fast on any machine that matters here.
	copiedBytesPerSecond = 1 * units.GiB
)

// These are HDF5's defaults: the room in a node of a chunk index, and the unit in which it sets space aside for metadata.
const (
	indexNodeEntries   = 64
	metadataBlockBytes = 2 * units.KiB
)

// indexBytes estimates the size of a chunk index.
func indexBytes(chunks int64, rank int) int64 { return chunks * int64(8*rank+24) }

// unchangedBytes returns the output's size if no dataset changed. For a netCDF-3 input, the structure of netCDF-4 takes
// the place of its much smaller header.
func (j *Job) unchangedBytes() int64 {
	if j.converted == nil {
		return j.state.Size()
	}
	combined, err := j.structureWithSources()
	if err != nil {
		return j.state.Size()
	}
	return combined.Size() + metadataBlockBytes
}

// outputBytes returns the output's size, given the bytes that each converted dataset will store.
func (j *Job) outputBytes(stored func(*task) int64) int64 {
	size := j.unchangedBytes()
	var added int64
	for _, t := range j.ordered {
		if !t.inPipeline() {
			continue
		}
		rank := len(t.old.Shape)
		size -= t.stored.Bytes + indexBytes(t.stored.Chunks, rank)
		entries := t.plan.Targets.Len()
		if j.converted != nil && t.target.Chunk != nil { // The input had no index, whose first node is written whole.
			entries = max(entries, indexNodeEntries)
		}
		added += stored(t) + indexBytes(entries, rank)
	}
	return max(size, 0) + added
}

// unfilteredBytes returns what the new dataset would store without filters, including the parts of chunks past its
// edges.
func (t *task) unfilteredBytes() int64 {
	if t.target.Chunk == nil {
		return t.plan.WrittenBytes()
	}
	return t.plan.Targets.Len() * t.plan.Target.CellElements() * t.plan.ElementBytes
}

func (j *Job) largestOutput() int64 { return j.outputBytes((*task).unfilteredBytes) }

// A costPerByte is what each stored byte of a dataset costs: seconds to convert and to verify, and bytes in the output.
type costPerByte struct{ converting, verifying, stored float64 }

// Estimate predicts the Result, by rewriting an excerpt in memory. It leaves no file.
func (j *Job) Estimate(ctx context.Context, excerptBytes int64) (Result, error) {
	defer j.addIdleProcessor()()
	converted := slices.DeleteFunc(slices.Clone(j.ordered), func(t *task) bool {
		t.outBytes = t.stored.Bytes
		return !t.inPipeline() || t.plan.Sources.Len() == 0
	})
	slices.SortStableFunc(converted, func(a, b *task) int {
		return cmp.Compare(b.plan.StoredBytes(), a.plan.StoredBytes())
	})
	sampled := min(len(converted), maxSampled)

	var seconds, checking float64
	var p costPerByte
	copied := j.state.Size()
	for i, t := range converted {
		bytes := float64(t.plan.StoredBytes())
		if i < sampled {
			var err error
			p, err = j.sampleCost(ctx, t, excerptBytes/int64(sampled))
			if err != nil {
				return Result{}, fmt.Errorf("dataset %s: %w", t.name, err)
			}
			t.outBytes = int64(p.stored * bytes)
		}
		if len(t.target.Filters) == 0 {
			t.outBytes = t.unfilteredBytes()
		}
		copied -= t.stored.Bytes
		seconds += p.converting*bytes + 2*float64(t.plan.SpillBytes)/copiedBytesPerSecond
		checking += p.verifying * bytes
	}

	result := j.result()
	result.DryRun = true
	result.OutBytes = j.outputBytes(func(t *task) int64 { return t.outBytes })
	copying := float64(copied) / copiedBytesPerSecond
	seconds += copying + cloningFactor*j.listing.Seconds()
	if j.request.Verify {
		seconds += checking + copying + comparingFactor*j.listing.Seconds()
	}
	result.Seconds = j.preparing.Seconds() + max(seconds, j.diskSeconds(result.OutBytes, excerptBytes))
	for i := range result.Datasets {
		result.Datasets[i].Loss = nil
	}
	return result, nil
}

// diskSeconds estimates the time to write and sync a number of bytes, by timing up to probeBytes beside the output. It
// is 0 if that fails.
func (j *Job) diskSeconds(bytes, probeBytes int64) float64 {
	file, err := publish.Scratch(j.outputDir())
	if err != nil {
		return 0
	}
	defer file.Close() //nolint:errcheck // nothing in it is needed
	noise := make([]byte, units.MiB)
	_, _ = rand.Read(noise) // it never fails
	began := time.Now()
	var written int64
	for ; written < min(bytes, probeBytes) && err == nil; written += units.MiB {
		_, err = file.Write(noise)
	}
	if errors.Join(err, file.Sync()) != nil || written == 0 {
		return 0
	}
	return time.Since(began).Seconds() * max(float64(bytes)/float64(written), 1)
}

// excerpt returns a box of about the given size, in the middle of what is stored. It starts from one source chunk. It
// grows first along the axes on which target chunks are longer, so that its target chunks are as close to the real ones
// as they can be, and may reach twice the size for that.
func excerpt(p blocks.Plan, bytes int64) blocks.Box {
	elements := max(bytes/p.ElementBytes, 1)
	shape := p.Source.Shape
	cells := blocks.Grid{Shape: shape, Cell: slices.Clone(p.Source.Cell)}
	grow := func(goal []int64, limit int64) {
		for grown := true; grown; {
			grown = false
			for a := range slices.Backward(shape) {
				if cells.Cell[a] < min(goal[a], shape[a]) && 2*cells.CellElements() <= limit {
					cells.Cell[a] *= 2
					grown = true
				}
			}
		}
	}
	grow(p.Target.Cell, 2*elements)
	grow(shape, elements)
	box := blocks.NewBox(len(shape))
	p.Source.Box(p.Sources.At((p.Sources.Len()-1)/2), box)
	cells.Box(cells.At(box.Start), box)
	for box.Elements() > 2*elements { // a part of one large chunk
		longest := slices.Index(box.Extent, slices.Max(box.Extent))
		box.Extent[longest] = (box.Extent[longest] + 1) / 2
	}
	for a, cell := range p.Target.Cell { // Only the dataset's own edge cuts target chunks short.
		if extent := box.Extent[a]; cell < extent && extent < shape[a] {
			box.Extent[a] -= extent % cell
		}
	}
	return box
}

// fitChunk returns a chunk that fits in shape and has about as many elements as chunk. What it loses along one axis it
// gains along the slowest others, since small chunks take longer and compress worse.
func fitChunk(chunk, shape []int64) []int64 {
	fitted := slices.Clone(chunk)
	lost := 1.0
	for a, extent := range shape {
		fitted[a] = min(chunk[a], extent)
		lost *= float64(chunk[a]) / float64(fitted[a])
	}
	for a, extent := range shape {
		parts := max(math.Round(float64(extent)/(float64(fitted[a])*lost)), 1)
		if lost > 1.5 && fitted[a] < extent {
			grown := int64(math.Ceil(float64(extent) / parts))
			lost *= float64(fitted[a]) / float64(grown)
			fitted[a] = grown
		}
	}
	return fitted
}

// excerptPlan returns the plan for a box of the dataset, as if the box were all of it.
func (t *task) excerptPlan(box blocks.Box) (blocks.Plan, error) {
	p := t.plan
	var stored blocks.Some
	inside := p.Source.Overlapping(box)
	for i := range inside.Len() {
		if blocks.Contains(p.Sources, inside.At(i)) {
			stored = append(stored, i)
		}
	}
	return blocks.Make(blocks.Job{
		Shape: box.Extent, Source: p.Source.Cell, Target: fitChunk(p.Target.Cell, box.Extent),
		ElementBytes: p.ElementBytes, Stored: stored,
		MemoryBytes: p.MemoryBytes + box.Elements()*p.ElementBytes, Threads: p.Threads,
		SourceCopies: t.sourceCopies(), TargetCopies: t.targetCopies(), OnePass: true,
	})
}

// sampleCost rewrites and verifies an excerpt of a dataset in memory.
func (j *Job) sampleCost(ctx context.Context, t *task, bytes int64) (costPerByte, error) {
	const maxChunks = 8192
	smallest := min(t.plan.Source.CellElements(), t.plan.Target.CellElements()) * t.plan.ElementBytes
	box := excerpt(t.plan, min(bytes, maxChunks*smallest))
	plan, err := t.excerptPlan(box)
	if err != nil {
		return costPerByte{}, err
	}
	original, err := j.in.OpenDatasetAt(t.node.Address, noCache)
	if err != nil {
		return costPerByte{}, err
	}
	defer original.Close() //nolint:errcheck // read-only
	memory, err := h5.InMemory(h5.Access{})
	if err != nil {
		return costPerByte{}, err
	}
	defer memory.Close() //nolint:errcheck // nothing in it is needed
	about := h5.Description{Dataset: storage.Dataset{
		Name: "excerpt", Shape: box.Extent, Type: t.old.Type, Chunk: plan.Target.Cell, Filters: t.target.Filters,
	}}
	copied, err := memory.CreateDataset(about.Dataset, noCache, h5.FillIfSet)
	if err != nil {
		return costPerByte{}, err
	}
	source, sourceErr := t.cellReader(original, plan.Source, box.Start)
	target, targetErr := newChunkStore(copied, about, plan.Target, t.old.Fill)
	p := pipeline{Plan: plan, from: source, to: target, meter: &progressMeter{}}
	p.HeldBlocks = 1 // so that reading and writing are timed apart
	if err = cmp.Or(sourceErr, targetErr); err == nil {
		p.chooser, err = t.newChooser(ctx, plan, original, box.Start, target)
	}
	if err == nil {
		err = t.adoptRealChoice(ctx, p.chooser, original, target, 2*bytes)
	}
	began, chosenAhead := time.Now(), p.chooser.duration()
	if err == nil {
		err = p.run(ctx)
	}
	reading := time.Since(began) - p.writing - (p.chooser.duration() - chosenAhead)
	t.deflaters = p.chooser.used(target)
	if err := cmp.Or(err, copied.Close()); err != nil {
		return costPerByte{}, err
	}
	written, err := memory.OpenDataset(about.Name, noCache)
	if err != nil {
		return costPerByte{}, err
	}
	defer written.Close() //nolint:errcheck // nothing in it is needed
	p.to, err = t.writtenStore(written, about, plan.Target)
	if err != nil {
		return costPerByte{}, err
	}
	return t.scaleCost(ctx, p, about, reading)
}

// scaleCost verifies an excerpt that p has written, and scales the times of reading, writing and verifying to the whole
// dataset.
func (t *task) scaleCost(ctx context.Context, p pipeline, about h5.Description, reading time.Duration) (costPerByte, error) {
	v := verification{Job: &Job{}, workers: newWorkerPool(p.Threads, len(about.Shape))}
	defer v.workers.close()
	began := time.Now()
	if _, err := v.sum(ctx, p.to, p.Targets, nil); err != nil {
		return costPerByte{}, err
	}
	summing := time.Since(began)
	stored, err := p.to.dataset.StorageBytes()

	// An excerpt of few chunks leaves threads idle that the whole keeps busy.
	busy := func(chunks blocks.List) float64 { return float64(min(chunks.Len(), int64(p.Threads))) }
	sources := float64(t.plan.Sources.Len()) / float64(p.Sources.Len()) * busy(p.Sources) / busy(t.plan.Sources)
	written := float64(t.plan.WrittenBytes()) / float64(p.WrittenBytes())
	targets := written * busy(p.Targets) / busy(t.plan.Targets)
	bytes := float64(t.plan.StoredBytes())
	verifying := summing.Seconds() * targets
	if t.values != nil { // only a Source is read again
		verifying += reading.Seconds() * sources
	}
	choosing := p.chooser.duration().Seconds() // the excerpt has a sample as large as the dataset's
	return costPerByte{
		converting: (choosing + reading.Seconds()*sources + p.writing.Seconds()*targets) / bytes,
		verifying:  verifying / bytes,
		stored:     float64(stored) * written / bytes,
	}, err
}
