package rewrite

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// A spill is the temporary file between two passes. It holds the pieces of the source chunks, each preceded by its
// chunk's number. The pieces are written in runs, each of which belongs to one block.
type spill struct {
	*pipeline
	file    *os.File
	end     atomic.Int64
	buckets map[int64]*bucket // by block
}

// A bucket collects the pieces of one block in memory, until they make a run.
type bucket struct {
	mutex   sync.Mutex
	pending []byte // the pieces that are not yet written; its capacity is fixed
	runs    []run
}

// A run is a range of the temporary file.
type run struct{ offset, bytes int64 }

// spillSources is the first of two passes. It cuts every source chunk into pieces, and writes those to a temporary
// file.
func (p *pipeline) spillSources(ctx context.Context, arena []byte) (*spill, error) {
	s := &spill{pipeline: p, buckets: map[int64]*bucket{}}
	var err error
	s.file, err = publish.Scratch(p.dir)
	if err != nil {
		return nil, s.failure(err)
	}
	for i := range p.Blocks().Len() {
		s.buckets[p.Blocks().At(i)] = &bucket{pending: arena[i*p.BucketBytes:][:0:p.BucketBytes]}
	}
	err = p.workers.each(ctx, p.Sources.Len(), p.from.workBytes(), func(w *worker, i int64) error {
		return s.cut(w, p.Sources.At(i))
	})
	for _, b := range s.buckets {
		if err == nil {
			err = s.flush(b)
		}
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *spill) close() { _ = s.file.Close() } // nothing in it is needed

// A spillError is a failure of the temporary file, and not of the output.
type spillError struct{ error }

func (e spillError) Unwrap() error { return e.error }

func (s *spill) failure(err error) error {
	if path, ok := errors.AsType[*os.PathError](err); ok {
		err = path.Err
	}
	return spillError{fmt.Errorf("the temporary file in %s: %w; choose another --dir, or raise --max-memory",
		s.dir, err)}
}

// cut reads a source chunk, and adds each of its pieces to the bucket of that piece's block.
func (s *spill) cut(w *worker, cell int64) error {
	chunk, err := s.read(w, cell)
	if err != nil {
		return err
	}
	overlapping := s.Block.Overlapping(w.box)
	for i := range overlapping.Len() {
		block := overlapping.At(i)
		s.Block.Box(block, w.block)
		w.part.Intersect(w.box, w.block)
		if err := s.add(w, s.buckets[block], cell, chunk); err != nil {
			return err
		}
	}
	return nil
}

// add puts the piece w.part of a chunk in a bucket, or straight in the file if it is larger than a bucket.
func (s *spill) add(w *worker, b *bucket, cell int64, chunk blocks.Array) error {
	size := blocks.PieceHeaderBytes + w.part.Elements()*s.ElementBytes
	pack := func(piece []byte) {
		binary.NativeEndian.PutUint64(piece, uint64(cell))
		blocks.Copy(blocks.Array{Box: w.part, Data: piece[blocks.PieceHeaderBytes:]}, chunk, w.part, s.ElementBytes)
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if size > s.BucketBytes {
		piece := w.Spare(size)
		pack(piece)
		return s.append(b, piece)
	}
	if int64(len(b.pending))+size > s.BucketBytes {
		if err := s.flush(b); err != nil {
			return err
		}
	}
	used := int64(len(b.pending))
	b.pending = b.pending[:used+size]
	pack(b.pending[used:])
	return nil
}

func (s *spill) flush(b *bucket) error {
	pieces := b.pending
	b.pending = b.pending[:0]
	if len(pieces) == 0 {
		return nil
	}
	return s.append(b, pieces)
}

func (s *spill) append(b *bucket, pieces []byte) error {
	size := int64(len(pieces))
	offset := s.end.Add(size) - size
	b.runs = append(b.runs, run{offset, size})
	if _, err := s.file.WriteAt(pieces, offset); err != nil {
		return s.failure(err)
	}
	return nil
}

// readQueue returns the work of the second pass for one block: reading its pieces into it.
func (s *spill) readQueue(step blocks.Step, block *blocks.Tiles) *queue {
	runs := s.buckets[step.Block].runs
	return &queue{count: int64(len(runs)), itemBytes: s.BucketBytes, do: func(w *worker, i int64) error {
		pieces := w.Buffer(runs[i].bytes)
		if _, err := s.file.ReadAt(pieces, runs[i].offset); err != nil {
			return s.failure(err)
		}
		for len(pieces) > 0 {
			s.Source.Box(int64(binary.NativeEndian.Uint64(pieces)), w.box)
			w.part.Intersect(w.box, step.Box)
			pieces = pieces[blocks.PieceHeaderBytes:]
			block.Put(w.cursor, blocks.Array{Box: w.part, Data: pieces}, w.part)
			pieces = pieces[w.part.Elements()*s.ElementBytes:]
		}
		return nil
	}}
}
