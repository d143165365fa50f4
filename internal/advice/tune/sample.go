package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/tune/contest"
	"github.com/h5gauge/h5gauge/internal/advice/tune/coverage"
	"github.com/h5gauge/h5gauge/internal/advice/tune/sample"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
)

// takeSample reads the data of trials, and notes how much of a file that is.
func takeSample(
	ctx context.Context, rec *record.Record, q Request, survey source.Survey, limits sample.Limits,
) (*sample.Sample, error) {
	d := q.Dataset
	file := cmp.Or(q.File, q.Like)
	if file == nil {
		return sample.Take(ctx, q.Field(), d, coverage.Full(d), limits)
	}
	if isEmpty(file) {
		rec.Warn("nothing was written to the dataset; the times and sizes are for one that is full of synthetic values")
		return sample.Take(ctx, payload.Smooth{Seed: q.Seed, Type: d.Type}, d, coverage.Full(d), limits)
	}
	written := coverage.Full(d)
	if slices.Equal(file.Shape, d.Shape) {
		var err error
		written, err = writtenPart(file)
		if err != nil {
			return nil, err
		}
	}
	taken, err := sample.Take(ctx, q.Field(), d, written, limits)
	if err != nil {
		return nil, err
	}
	switch {
	case written.Sparse():
		rec.Notes = append(rec.Notes, fmt.Sprintf("%s of %s were written. The sizes assume that a new layout stores only "+
			"the chunks that overlap them; a tool that copies everything fills in the rest.",
			units.Bytes(written.Elements()*d.Type.Size), units.Bytes(d.Bytes())))
	case q.File != nil && !file.Stored.Counted && survey.Written < 0.99:
		rec.Warn(survey.Unwritten() + " of the dataset was never written, and its index is too large to list; " +
			"the test files hold the fill value there, so the times and sizes are rough")
	}
	if !taken.Whole {
		rec.Notes = append(rec.Notes, fmt.Sprintf("The test files hold a sample of %s of the dataset's own values, taken from %s across the dataset.",
			units.Bytes(taken.Bytes()), units.Plural(taken.Places(), "place")))
	}
	return taken, nil
}

// isEmpty reports whether nothing was ever written to the dataset.
func isEmpty(file *source.Source) bool {
	return file.Unallocated || file.Chunk != nil && file.Stored.Counted && file.Stored.Chunks == 0
}

// writtenPart lists the chunks of a file that lacks some.
func writtenPart(file *source.Source) (coverage.Map, error) {
	if file.Chunk == nil || !file.Stored.Counted || float64(file.Stored.Chunks) >= file.GridChunks() {
		return coverage.Full(file.Dataset), nil
	}
	var stored []int64
	err := file.With(func(dataset *h5.Dataset) error {
		return dataset.StoredChunks(&file.Description, func(c h5.Chunk) bool {
			stored = append(stored, file.ChunkGrid().Number(c.Origin))
			return true
		})
	})
	if err != nil {
		return coverage.Map{}, fmt.Errorf("%s %w: %w", file.File, source.ErrUnreadable, err)
	}
	return coverage.Of(file.Dataset, stored), nil
}

// realBytes returns the dataset's size by the index of the user's file, or 0 if that has no data.
func (s *tuner) realBytes() float64 {
	switch {
	case s.File == nil || isEmpty(s.File):
		return 0
	case s.Dataset.Chunk == nil || !s.File.Stored.Counted:
		return s.setup.Compression.FileBytes(s.Dataset)
	}
	return float64(s.File.Stored.Bytes) + model.OverheadBytes(s.Dataset, float64(s.File.Stored.Chunks))
}

// correctSizes corrects the sizes that were scaled up by what the index of the user's file shows.
func (s *tuner) correctSizes(rec *record.Record, candidates []record.Candidate) []record.Candidate {
	const tolerated = 1.25
	if s.realBytes() == 0 || !model.Compresses(s.Dataset) {
		return candidates
	}
	candidates = slices.Clone(candidates)
	if !s.sample.Whole {
		factor, err := s.fileOverSample()
		switch {
		case err != nil:
			rec.Warn("the sizes on disk come from a sample, and could not be checked against the whole dataset: " + err.Error())
			factor = 1
		case factor > tolerated || factor < 1/tolerated:
			rec.Warn(fmt.Sprintf("the whole dataset takes %s the space that the tested sample suggests, so its parts "+
				"differ and the times may be outside their intervals; raise --budget for a larger sample",
				units.Times(factor)))
		}
		candidates = contest.Rescaled(candidates, factor)
	}
	for i, c := range candidates { // the current layout comes first
		if !c.FileMeasured && c.Filters.Equal(candidates[0].Filters) && slices.Equal(c.Chunk, s.Dataset.Chunk) {
			candidates[i].FileBytes = int64(s.realBytes())
		}
	}
	return candidates
}

// fileOverSample returns the mean stored size of an element of the user's file, divided by that of the sampled
// elements.
func (s *tuner) fileOverSample() (float64, error) {
	const looks = 2048
	d := s.Dataset
	grid := d.ChunkGrid()
	var sampled, found float64
	err := s.File.With(func(dataset *h5.Dataset) error {
		for _, element := range s.sample.Elements(looks) {
			chunk := grid.Box(grid.Number(element))
			stored, err := dataset.StoredBytes(chunk.Start)
			if err != nil {
				return err
			}
			if stored > 0 {
				sampled += float64(stored) / float64(chunk.Elements())
				found++
			}
		}
		return nil
	})
	if err != nil || found == 0 {
		return 1, err
	}
	whole := s.setup.Compression.Data * float64(d.Type.Size)
	if s.File.Stored.Counted {
		whole = float64(s.File.Stored.Bytes) / float64(s.sample.Written.Elements())
	}
	return whole / (sampled / found), nil
}
