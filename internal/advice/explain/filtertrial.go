package explain

import (
	"cmp"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// A filterTrial is what a pipeline did to a sample of the user's values.
type filterTrial struct {
	filters     storage.Pipeline
	read, write float64 // processor seconds for a byte of data
	ratio       float64 // stored bytes for a byte of data
}

// filterTrials are those of the dataset's own pipeline, and of the lossless ones that could replace it.
type filterTrials struct {
	sampleBytes int64
	current     filterTrial
	others      []filterTrial // nil if nothing could be tried
}

// otherPipelines are lossless and fast. Those that are not installed are passed over.
var otherPipelines = []string{
	"shuffle,gzip:1", "gzip:1", "shuffle,zstd:1", "zstd:1", "shuffle,lz4", "lz4", "shuffle,lzf", "lzf", "none",
}

// These limit the sample, so that the trials take a fraction of a second.
const (
	sampleBytes       = 512 * units.KiB
	samplePieceBytes  = 128 * units.KiB
	samplePieces      = 64
	largestSampled    = 256 * units.MiB // a chunk that has to be inflated for its piece
	repeatedBelowTime = 0.01            // seconds; a shorter pass is run again, and the fastest counts
)

// tryFilters times pipelines on a sample of the user's values, once for a question. Whatever keeps it from that, such as
// a missing plugin or a damaged chunk, only leaves it without trials: an explanation does not depend on the values.
// The parameter storedRatio is the dataset's stored bytes for a byte of data.
func (q *Question) tryFilters(storedRatio float64) *filterTrials {
	if q.filterTrials != nil {
		return q.filterTrials
	}
	trials := new(filterTrials)
	q.filterTrials = trials
	current, _, err := storage.Recreate(q.Dataset.Filters)
	if q.synthetic() || err != nil || q.Dataset.Filters.Lossy() || q.CheckData() != nil {
		return trials
	}
	layout, values, err := q.sampleValues()
	if err != nil || len(values) == 0 {
		return trials
	}
	trials.sampleBytes = int64(len(values))
	trials.current, err = tryPipeline(layout, current, values)
	if err != nil {
		return trials
	}
	for _, filters := range q.allowedPipelines(current) {
		trial, err := tryPipeline(layout, filters, values)
		if err != nil {
			continue
		}
		if trial.preference() == uncompressed && q.File != nil { // this growth is known from the file itself
			trial.ratio = trials.current.ratio / storedRatio
		}
		trials.others = append(trials.others, trial)
	}
	return trials
}

// allowedPipelines returns the otherPipelines that the file's producer can read, with the checksum of the current one.
func (q *Question) allowedPipelines(current storage.Pipeline) (allowed []storage.Pipeline) {
	checksum := slices.IndexFunc(current, func(f storage.Filter) bool { return f.ID == storage.Fletcher32 })
	for _, text := range otherPipelines {
		filters, err := storage.ParseFilters(text)
		if checksum >= 0 {
			filters = append(filters, current[checksum])
		}
		if err != nil || current.Equal(filters) {
			continue
		}
		if _, err := q.CheckPipeline(filters); err == nil {
			allowed = append(allowed, filters)
		}
	}
	return allowed
}

// sampleValues returns a dataset whose chunks are pieces of the user's written chunks, and its values.
func (q *Question) sampleValues() (layout storage.Dataset, values []byte, err error) {
	origin := q.origin()
	if origin.Type != q.Dataset.Type || len(origin.Shape) != len(q.Dataset.Shape) || origin.ChunkBytes() > largestSampled {
		return layout, nil, nil
	}
	layout = storage.Dataset{Name: "data", Shape: origin.Shape, Type: origin.Type, Chunk: q.Dataset.Chunk}
	layout = sampleLayout(layout, samplePieceBytes)
	for a, extent := range q.Dataset.Chunk {
		layout.Chunk[a] = evenExtent(min(extent, layout.Shape[a]), layout.Chunk[a])
	}
	pieces := min(max(sampleBytes/layout.ChunkBytes(), 1), samplePieces, max(largestSampled/4/max(origin.ChunkBytes(), 1), 1))
	random := rand.New(rand.NewPCG(q.Seed, 1))
	err = origin.With(func(dataset *h5.Dataset) error {
		for try := 0; try < 4*samplePieces && int64(len(values)) < pieces*layout.ChunkBytes(); try++ {
			box := storage.Box(make([]int64, len(layout.Shape)), layout.Chunk)
			for a, extent := range layout.Chunk {
				box.Start[a] = extent * random.Int64N(layout.Shape[a]/extent)
			}
			if origin.Chunk != nil {
				grid := origin.ChunkGrid()
				if stored, err := dataset.StoredBytes(grid.Box(grid.Number(box.Start)).Start); err != nil || stored == 0 {
					continue
				}
			}
			piece := make([]byte, layout.ChunkBytes())
			if err := dataset.Transfer(&box, piece, false); err != nil {
				return err
			}
			values = append(values, piece...)
		}
		return nil
	})
	layout.Shape = slices.Clone(layout.Chunk)
	layout.Shape[0] *= int64(len(values)) / layout.ChunkBytes()
	return layout, values, err
}

// tryPipeline writes the values into a dataset in memory, and reads them back.
func tryPipeline(layout storage.Dataset, filters storage.Pipeline, values []byte) (trial filterTrial, err error) {
	layout.Filters = filters
	if err := h5.CheckFilters(layout); err != nil {
		return trial, err
	}
	file, err := h5.InMemory(h5.Access{})
	if err != nil {
		return trial, err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	noCache := h5.Cache{Bytes: 1, Slots: 1}
	dataset, err := file.CreateDataset(layout, noCache, h5.FillNever)
	if err != nil {
		return trial, err
	}
	defer func() { err = cmp.Or(err, dataset.Close()) }()

	whole := storage.Box(make([]int64, len(layout.Shape)), layout.Shape)
	writing, err := processorSeconds(func() error { return dataset.Transfer(&whole, values, true) })
	if err != nil {
		return trial, err
	}
	buffer := slices.Clone(values)
	reading, err := processorSeconds(func() error { return dataset.Transfer(&whole, buffer, false) })
	if err != nil {
		return trial, err
	}
	stored, err := dataset.StorageBytes()
	bytes := float64(len(values))
	return filterTrial{filters, reading / bytes, writing / bytes, float64(stored) / bytes}, err
}

// processorSeconds returns the least processor time of a few runs of work. A busy host hardly changes that.
func processorSeconds(work func() error) (float64, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	now := func() time.Duration {
		var clock unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &clock) // fails only for a bad argument
		return time.Duration(clock.Nano())
	}
	least := math.Inf(1)
	for range 3 {
		start := now()
		if err := work(); err != nil {
			return 0, err
		}
		least = min(least, (now() - start).Seconds())
		if least >= repeatedBelowTime {
			break
		}
	}
	return max(least, 1e-9), nil
}
