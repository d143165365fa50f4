package source

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func init() { gob.Register(Field{}) }

// ErrUnreadable marks a failure to read the data of a user's file.
var ErrUnreadable = errors.New("cannot be read, and may be damaged")

// A Field is a payload.Field with a file's values, for a dataset of the given shape and type.
// Where that shape is larger, the values repeat; where its rank differs, they are taken in
// row-major order.
type Field struct {
	Source Source
	Shape  []int64
	Type   storage.Type
}

// Grain implements payload.Field.
func (f Field) Grain() []int64 {
	if len(f.Shape) != len(f.Source.Shape) {
		return nil
	}
	return f.Source.Chunk
}

func (f Field) String() string { return f.Source.File + ":" + f.Source.Name }

// Fill implements payload.Field.
func (f Field) Fill(box storage.Selection, p []byte) error {
	err := f.Source.With(func(dataset *h5.Dataset) error {
		if f.Type != f.Source.Type {
			if err := dataset.Convert(f.Type); err != nil {
				return err
			}
		}
		read := func(s storage.Selection, values []byte) error { return dataset.Transfer(&s, values, false) }
		if len(f.Shape) != len(f.Source.Shape) {
			return f.reshape(box, p, read)
		}
		readTile := func(_ []int64, s storage.Selection, values []byte) error { return read(s, values) }
		return payload.Repeat(f.Source.Shape, f.Type.Size, box, p, readTile)
	})
	if remote.IsFailure(err) {
		return fmt.Errorf("%s: %w", f, err)
	}
	if err != nil {
		return fmt.Errorf("%s %w: %w", f, ErrUnreadable, err)
	}
	return nil
}

// reshape reads each run of the box as the same stretch of the source in row-major order.
func (f Field) reshape(box storage.Selection, p []byte, read func(storage.Selection, []byte) error) error {
	for piece := range plan.NewGrid(f.Shape, nil).Pieces(box) {
		for run := range piece.Runs(f.Shape) {
			for run.Len > 0 {
				s := largestBox(f.Source.Shape, run.Stored%f.Source.Elements(), run.Len)
				n := s.Elements()
				if err := read(s, p[run.Packed*f.Type.Size:][:n*f.Type.Size]); err != nil {
					return err
				}
				run = plan.Run{Stored: run.Stored + n, Packed: run.Packed + n, Len: run.Len - n}
			}
		}
	}
	return nil
}

// largestBox returns the largest contiguous box that starts at a row-major offset and has
// at most the given number of elements.
func largestBox(shape []int64, offset, elements int64) storage.Selection {
	s := storage.Box(shape, shape)
	for a := len(shape) - 1; a >= 0; a-- {
		s.Start[a] = offset % shape[a]
		offset /= shape[a]
		s.Count[a] = max(min(elements, shape[a]-s.Start[a]), 1)
		elements /= shape[a]
		if s.Count[a] < shape[a] { // a part of this axis leaves one index on each slower axis
			elements = 0
		}
	}
	return s
}

// With opens the dataset, with a cache that holds at least one chunk, for the length of a call.
func (s *Source) With(use func(*h5.Dataset) error) error {
	file, err := input.Open(s.File)
	if err != nil {
		return err
	}
	dataset, err := file.OpenDataset(s.Name, h5.Cache{Bytes: s.ChunkBytes(), Slots: 1})
	if err == nil {
		err = use(dataset)
		err = cmp.Or(err, dataset.Close())
	}
	return cmp.Or(err, file.Close())
}
