package tuneremote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/requests"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/storage"
)

// trialEffort logs some tens of thousands of reads of chunks.
const trialEffort = 4e6

// errOtherChunk is for a candidate whose chunk the rewrite would not give the dataset.
var errOtherChunk = errors.New("the library that wrote the file does not allow that chunk")

// try writes a candidate's trial file as its rewrite would, and prices that. Unless whole is set, the file is hollow.
// With a setting, it also finds the best one for the reader that this is for.
func (t *tuner) try(ctx context.Context, c *record.Candidate, whole bool, setting *record.ReaderSetting) error {
	spec, err := apply.Advised(t.rec, c, t.File.File, nil)
	if err != nil {
		return err
	}
	job, err := apply.Prepare(ctx, t.Rewrite, spec)
	if err != nil {
		return err
	}
	defer job.Close()
	began := time.Now()
	var trial *rewrite.Trial
	if whole {
		trial, err = job.WholeTrial(ctx)
	} else {
		trial, err = job.HollowTrial(ctx, t.storedBytes)
	}
	if err != nil {
		return err
	}
	defer trial.Close() //nolint:errcheck // nothing in it is needed
	c.RechunkFlags = spec.Flags()
	c.FileBytes = trial.Bytes
	c.FileMeasured = whole
	if whole {
		c.RewriteSeconds = time.Since(began).Seconds()
	}
	about, err := describe(trial.Path, t.Dataset.Name)
	if err != nil {
		return err
	}
	if !slices.Equal(about.Chunk, c.Chunk) {
		return errOtherChunk
	}
	setup := t.setup
	setup.Dataset.Chunk = about.Chunk
	setup.Dataset.Filters = about.Filters
	setup.NoRawReads = about.Compact || about.Unallocated
	return t.price(c, &requests.File{Options: *t.Remote, Path: trial.Path, Setup: setup, Effort: trialEffort}, setting)
}

func describe(path, dataset string) (h5.Description, error) {
	file, err := h5.Open(path, h5.ReadOnly, h5.Access{})
	if err != nil {
		return h5.Description{}, err
	}
	defer file.Close() //nolint:errcheck // read-only
	return file.Describe(dataset)
}

// storedBytes estimates the size of a new chunk, from how well its dataset compresses now.
func (t *tuner) storedBytes(dataset string, dataBytes, chunkBytes int64) int64 {
	ratio := cmp.Or(t.ratios[dataset], t.setup.Compression.Data)
	return int64(ratio*float64(dataBytes) + t.setup.Compression.Fill*float64(chunkBytes-dataBytes))
}

// price gives a candidate the outcome of every common reader on a file. The setting may be nil.
func (t *tuner) price(c *record.Candidate, file *requests.File, setting *record.ReaderSetting) (err error) {
	listing, err := file.Listing()
	if err != nil {
		return err
	}
	c.Remote = nil
	for _, r := range readers.All {
		listed := file.Cost(listing, r)
		o := record.RemoteOutcome{RemoteCost: record.RemoteCost{Reader: r.Name}, ListingSeconds: listed.Seconds}
		if t.workload.Lists {
			o.RemoteCost = listed
		}
		for i, access := range t.workload.Accesses {
			log, err := file.Access(&t.workload.Accesses[i], r)
			if err != nil {
				return err
			}
			cost := file.Cost(log, r)
			decoding := t.decodeSeconds * log.Cost[model.InflatedBytes]
			o.Requests += int64(math.Round(access.Weight * float64(cost.Requests)))
			o.Bytes += int64(access.Weight * float64(cost.Bytes))
			o.Seconds += access.Weight * cost.Seconds
			o.DecodeSeconds += access.Weight * decoding
			o.PatternSeconds = append(o.PatternSeconds, cost.Seconds+decoding)
		}
		c.Remote = append(c.Remote, o)
	}
	if setting != nil {
		*setting, err = file.BestSetting(t.workload, setting.For, t.Limits.CacheBytes)
	}
	return err
}

// timeDecoding returns the seconds that the dataset's filters take for each byte that they deliver, on a few chunks.
func (t *tuner) timeDecoding() (seconds float64, err error) {
	const sampleBytes, mostChunks = 2 * units.MiB, 16
	d := t.File
	if len(d.Filters) == 0 || d.ChunkBytes() > requests.MaxChunkBytes*8 {
		return float64(len(d.Filters)) * model.Typical[model.InflatedBytes], nil
	}
	grid := d.ChunkGrid()
	buffer := make([]byte, d.ChunkBytes())
	var boxes []storage.Selection
	err = d.With(func(dataset *h5.Dataset) error {
		return dataset.StoredChunks(&d.Description, func(chunk h5.Chunk) bool {
			boxes = append(boxes, grid.Box(grid.Number(chunk.Origin)))
			return len(boxes) < mostChunks && int64(len(boxes))*d.ChunkBytes() < sampleBytes
		})
	})
	seconds = math.Inf(1)
	for pass := 0; pass < 3 && err == nil && len(boxes) > 0; pass++ { // The first also fetches them.
		err = d.With(func(dataset *h5.Dataset) (err error) {
			began := time.Now()
			for _, box := range boxes {
				err = cmp.Or(err, dataset.Transfer(&box, buffer[:box.Elements()*d.Type.Size], false))
			}
			seconds = min(seconds, time.Since(began).Seconds()/float64(len(boxes)*len(buffer)))
			return err
		})
	}
	if err != nil {
		return 0, fmt.Errorf("dataset %s: %w", d.Name, err)
	}
	if len(boxes) == 0 {
		return 0, nil
	}
	return seconds, nil
}
