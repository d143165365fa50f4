package meta

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/record"
)

// fill makes the data that all items share.
func fill(data []byte, seed uint64) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	_, _ = rand.NewChaCha8(key).Read(data) // it never fails
}

// mark writes an item's number into the start of the shared data, so that each item differs.
func mark(data []byte, item int64) {
	var number [8]byte
	binary.LittleEndian.PutUint64(number[:], uint64(item+1))
	copy(data, number[:])
}

// checkListed returns an error unless a listing found every name that was made.
func (s itemRange) checkListed(names int64) error {
	made := s.end - s.first
	if s.Shared {
		made = s.Count
	}
	if names != made {
		return fmt.Errorf("verification failed: %d names are listed, and %d were made", names, made)
	}
	return nil
}

// inspect adds up the sizes of the files and, if the method verifies, reads each item back.
func (s itemRange) inspect(ctx context.Context) (reply outcome, err error) {
	items := s.store()
	err = items.eachFile(func(path string) error {
		info, err := os.Stat(path)
		if err == nil {
			reply.FileBytes += info.Size()
		}
		return err
	})
	want, got := s.data(), s.data()
	if err != nil || !s.Method.Verify || len(want) == 0 {
		return reply, err
	}
	fill(want, s.Method.Seed)
	err = items.begin(record.Open)
	for item := s.first; item < s.end && err == nil; item++ {
		mark(want, item)
		clear(got)
		if err = cmp.Or(ctx.Err(), items.apply(record.Open, item, got)); err == nil && !bytes.Equal(want, got) {
			err = fmt.Errorf("verification failed: item %d reads back differently from what was written", item)
		}
	}
	return reply, cmp.Or(err, items.end())
}

// removeAll removes the worker's folder. It fails if any item outlived the remove phase.
func (s itemRange) removeAll(rank int) error {
	if s.Shared && rank > 0 {
		return nil
	}
	items := s.store()
	var left int64
	err := items.begin(record.List)
	if err == nil {
		left, err = items.count()
	}
	err = cmp.Or(err, items.end(), os.RemoveAll(s.folder))
	if s.Method.Sync {
		_ = host.Sync(filepath.Dir(s.folder)) // or the next phase's sync would pay for it; not every file system can
	}
	if left > 0 {
		return fmt.Errorf("verification failed: %d names are still listed after their removal", left)
	}
	return err
}
