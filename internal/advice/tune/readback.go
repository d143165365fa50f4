package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// withDataset opens a trial file's dataset for the length of a call.
func (f trialFile) withDataset(use func(*h5.Dataset) error) error {
	written := source.Source{Description: h5.Description{Dataset: f.dataset, File: f.Path}}
	written.Name = "data"
	return written.With(use)
}

// storedBytes returns the size in the file of some chunks together.
func (f trialFile) storedBytes(chunks []int64) (total int64, err error) {
	err = f.withDataset(func(dataset *h5.Dataset) error {
		for _, number := range chunks {
			bytes, err := dataset.StoredBytes(f.dataset.ChunkGrid().Box(number).Start)
			if err != nil {
				return err
			}
			total += bytes
		}
		return nil
	})
	return total, err
}

// checkLossy reads back a file whose filters may change the values. They must still be near those that were
// written, which catches a misused filter.
func (f trialFile) checkLossy(ctx context.Context, b runner.Build) error {
	boxes, err := builtBoxes(b)
	if err != nil {
		return err
	}
	var seen errorNorms
	var want, got []byte
	err = f.withDataset(func(dataset *h5.Dataset) error {
		for _, box := range boxes {
			bytes := int(box.Elements() * b.Dataset.Type.Size)
			want = slices.Grow(want[:0], bytes)[:bytes]
			got = slices.Grow(got[:0], bytes)[:bytes]
			err := errors.Join(ctx.Err(), b.Data.Field.Fill(box, want), dataset.Transfer(&box, got, false))
			if err != nil {
				return err
			}
			seen.add(b.Dataset.Type, want, got)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("verification failed: %w", err)
	}
	if !seen.tolerable() {
		return errors.New("verification failed: the values read back are unlike those written, even for a lossy filter")
	}
	return nil
}

// builtBoxes returns boxes that cover what a build writes.
func builtBoxes(b runner.Build) ([]storage.Selection, error) {
	var boxes []storage.Selection
	for _, number := range b.Chunks {
		boxes = append(boxes, b.Dataset.ChunkGrid().Box(number))
	}
	if b.Chunks != nil {
		return boxes, nil
	}
	slabs, err := plan.New(b.Dataset, payload.Slabs(b.Dataset), 0)
	if err != nil {
		return nil, err
	}
	for box := range slabs.All() {
		boxes = append(boxes, storage.Box(box.Start, box.Count))
	}
	return boxes, nil
}

// An errorNorms holds the Euclidean norm of the values that were written, and that of their errors.
type errorNorms struct{ values, errors float64 }

// add adds elements as they were written and as they were read. It skips those that are not finite, for which no
// lossy filter promises anything.
func (l *errorNorms) add(t storage.Type, want, got []byte) {
	for at := int64(0); at < int64(len(want)); at += t.Size {
		written := input.Number(t, want[at:])
		if math.IsNaN(written) || math.IsInf(written, 0) {
			continue
		}
		l.values = math.Hypot(l.values, written)
		l.errors = math.Hypot(l.errors, written-input.Number(t, got[at:]))
	}
}

// tolerable reports whether the errors are at most half as large as the values.
func (l *errorNorms) tolerable() bool { return l.errors <= l.values/2 }
