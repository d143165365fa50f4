package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/storage"
)

// A trialFile is a dataset written to the scratch folder.
type trialFile struct {
	runner.File
	dataset storage.Dataset
}

// A trialFiles holds the files that were written, so that candidates of one layout share a file, and the final
// keeps those of the screening that are large enough. Its keys are from fileKey.
type trialFiles struct {
	runner *runner.Runner
	files  map[string]trialFile
}

func newTrialFiles(r *runner.Runner) *trialFiles {
	return &trialFiles{runner: r, files: map[string]trialFile{}}
}

func fileKey(d storage.Dataset, chunks []int64) string {
	return fmt.Sprint(price.Key(d), d.Type, chunks)
}

// file writes a dataset, or only some of its chunks, unless that is done already. With Verify the file
// is read back, and one that fails leaves nothing behind.
func (s *trialFiles) file(ctx context.Context, b runner.Build) (trialFile, error) {
	key := fileKey(b.Dataset, b.Chunks)
	if file, ok := s.files[key]; ok {
		return file, nil
	}
	roughly := b.Verify && b.Dataset.Filters.Lossy()
	b.Verify = b.Verify && !roughly
	b.Target = targets.HDF5{}
	built, err := s.runner.Build(ctx, b)
	file := trialFile{File: built, dataset: b.Dataset}
	if err == nil && roughly {
		err = file.checkLossy(ctx, b)
	}
	if err != nil {
		_ = os.Remove(built.Path) // it may not exist, and the first error is the cause
		return trialFile{}, fmt.Errorf("cannot write a test file: %w", err)
	}
	s.files[key] = file
	return file, nil
}

// keepOnly removes every file but those with the given keys.
func (s *trialFiles) keepOnly(keys ...string) error {
	var err error
	for key, file := range s.files {
		if !slices.Contains(keys, key) {
			err = errors.Join(err, os.Remove(file.Path))
			delete(s.files, key)
		}
	}
	return err
}

// withCache returns the library with the options and a cache.
func withCache(options hdf5io.Options, cache price.Cache) targets.HDF5 {
	options.CacheBytes = cmp.Or(cache.Bytes, hdf5io.Off)
	options.CacheSlots = cache.Slots
	return targets.HDF5{Options: options}
}

// A trialError is a failure while measuring.
type trialError struct {
	turn   int // the place of what failed, among the cases or the candidates that were given
	reason string
}

func (e *trialError) Error() string { return "its test failed: " + e.reason }

// runCases appends the measured cases to the record. It is a trialError if one fails.
func runCases(
	ctx context.Context, r *runner.Runner, method runner.Method, cases []runner.Case,
	rec *record.Record, hooks runner.Hooks,
) error {
	batch, err := r.Admit(ctx, method, cases)
	if err != nil {
		return err
	}
	first := len(rec.Cases)
	if err := batch.Run(ctx, rec, hooks); err != nil {
		return err
	}
	for i, c := range rec.Cases[first:] {
		if c.Status == record.Failed {
			return &trialError{turn: i, reason: c.Reason}
		}
	}
	return nil
}
