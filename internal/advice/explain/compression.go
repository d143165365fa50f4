package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// fillRatio is about what gzip makes of a run of zeros.
const fillRatio = 0.003

// substituteFilters compress in place of filters that are not installed.
var substituteFilters = []storage.Filter{{ID: storage.Shuffle}, {ID: storage.Gzip, Params: []uint32{1}}}

// compression returns how large the dataset's chunks are, or would be. If a filter is missing it is an estimate,
// as compressionNote then says.
func (q *Question) compression(survey source.Survey) (model.Compression, error) {
	if !model.Compresses(q.Dataset) {
		return model.Compression{Data: 1, Fill: 1}, nil
	}
	var err error
	if q.borrowsRatio() {
		survey, err = q.Like.Survey()
	}
	if q.File != nil || q.borrowsRatio() {
		return model.Compression{Data: cmp.Or(survey.Ratio, 1), Fill: fillRatio}, err
	}
	sample := sampleLayout(q.Dataset, units.MiB)
	if q.CheckData() != nil {
		sample.Filters = substituteFilters
	}
	ratio, err := sampledRatio(sample, q.Field(), q.Seed)
	return model.Compression{Data: ratio, Fill: fillRatio}, err
}

// borrowsRatio reports whether a copy that cannot be made is taken to compress as its original does.
func (q *Question) borrowsRatio() bool {
	return q.Like != nil && model.Compresses(q.Like.Dataset) && q.CheckData() != nil
}

// compressionNote says how the size of chunks that do not exist was found, or is empty.
func (q *Question) compressionNote(c model.Compression) string {
	if q.File != nil || !model.Compresses(q.Dataset) {
		return ""
	}
	percent := fmt.Sprintf("%.0f%%", 100*c.Data)
	missing := q.CheckData()
	switch {
	case q.borrowsRatio():
		return fmt.Sprintf("The copy is assumed to compress as the file does, to %s of its size, because %v.", percent, missing)
	case missing != nil:
		return fmt.Sprintf("The data is assumed to compress as with %s, to %s of its size, because %v.",
			storage.FormatFilters(substituteFilters), percent, missing)
	case q.synthetic():
		return "There is no file, so the figures are for synthetic data, which compresses to " + percent + " of its size."
	}
	return ""
}

// sampleLayout cuts the chunk to the data and to about mostBytes: a part of a large chunk tells as much.
func sampleLayout(d storage.Dataset, mostBytes int64) storage.Dataset {
	d.Name = "data"
	d.Extendable = false
	d.Chunk = slices.Clone(d.Chunk)
	for a := range d.Chunk {
		d.Chunk[a] = min(d.Chunk[a], d.Shape[a])
	}
	for a := 0; d.ChunkBytes() > mostBytes && a < len(d.Chunk); a++ {
		d.Chunk[a] = max(d.Chunk[a]*mostBytes/d.ChunkBytes(), 1)
	}
	return d
}

// sampledRatio compresses a few chunks of a field in memory, and returns their stored size over their raw size.
func sampledRatio(d storage.Dataset, field payload.Field, seed uint64) (ratio float64, err error) {
	count := min(max(2*units.MiB/d.ChunkBytes(), 1), 64)
	pattern := plan.Pattern{Box: d.Chunk, Step: d.Chunk, Walk: plan.Random, Count: count}
	chunks, err := plan.Apply(d, pattern, plan.Write, seed)
	if err != nil {
		return 0, err
	}
	file, err := h5.InMemory(h5.Access{})
	if err != nil {
		return 0, err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	dataset, err := file.CreateDataset(d, h5.Cache{}, h5.FillIfSet)
	if err != nil {
		return 0, err
	}
	defer func() { err = cmp.Or(err, dataset.Close()) }()

	data := make([]byte, d.ChunkBytes())
	for box := range chunks.Plan().All() {
		if err := field.Fill(box, data); err != nil {
			return 0, err
		}
		if err := dataset.Transfer(&box, data, true); err != nil {
			return 0, err
		}
		stored, err := dataset.StoredBytes(box.Start)
		if err != nil {
			return 0, err
		}
		ratio += float64(stored) / float64(len(data)) / float64(count)
	}
	return ratio, nil
}
