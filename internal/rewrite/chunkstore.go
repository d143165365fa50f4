package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/storage"
)

// A chunkStore reads and writes a dataset in whole, decoded chunks. For contiguous storage the chunks are the cells of
// the Grid.
type chunkStore struct {
	dataset *h5.Dataset
	blocks.Grid
	element storage.Type
	fill    []byte
	filters []storage.Filter // with their stored values
	shape   []int64          // the dataset's own; the Grid's may include cells past its end
	raw     bool             // our codecs run the filters, and not the library
	uneven  bool             // not every chunk is stored at its full size, though there is no filter
	chunked bool
	loss    *lossTracker   // nil unless what is written is read back
	sum     *inputSum      // nil unless what is read is summed
	writer  codec.Deflater // what wrote most of the chunks, if that is known
	shift   []int64        // where the Grid begins in the dataset; nil for its origin
}

// newChunkStore returns a chunkStore for a dataset. For the input, about must have its totals.
func newChunkStore(dataset *h5.Dataset, about h5.Description, grid blocks.Grid, fill []byte) (*chunkStore, error) {
	filters, err := dataset.Pipeline()
	return &chunkStore{
		dataset: dataset, Grid: grid, element: about.Type, fill: fill, filters: filters, shape: about.Shape,
		chunked: about.Chunk != nil, raw: isRaw(about), uneven: about.Stored.Uneven,
	}, err
}

// isRaw reports whether our codecs can run a dataset's filters, on chunks as they are stored.
func isRaw(about h5.Description) bool {
	return about.Chunk != nil && !about.RawEdges && codec.Handles(about.Filters)
}

func (s *chunkStore) chunkBytes() int64 { return s.CellElements() * s.element.Size }

// array returns data as the whole chunk that starts at w.box, which may reach past the dataset.
func (s *chunkStore) array(w *worker, data []byte) blocks.Array {
	return blocks.Array{Box: blocks.Box{Start: w.box.Start, Extent: s.Cell}, Data: data}
}

// read sets w.box to the part of a chunk that lies in the dataset, and returns the chunk in w's memory.
func (s *chunkStore) read(w *worker, cell int64) (blocks.Array, error) {
	s.Box(cell, w.box)
	origin := w.box.Start
	if s.shift != nil {
		origin = slices.Clone(origin)
		for a := range origin {
			origin[a] += s.shift[a]
		}
	}
	data, err := s.decode(w, origin, w.box.Extent)
	if err == nil && s.sum != nil {
		s.sum.add(s, origin, w.box.Extent, data)
	}
	return s.array(w, data), err
}

// decode returns the whole chunk at origin. Only the part within extent need be valid.
func (s *chunkStore) decode(w *worker, origin, extent []int64) ([]byte, error) {
	if !s.raw {
		data := w.Buffer(s.chunkBytes())
		return data, s.readError(origin, s.dataset.ReadBox(origin, extent, s.Cell, data))
	}
	stored, mask, err := s.readStored(origin, w.Buffer)
	if err != nil {
		return nil, s.readError(origin, err)
	}
	data, err := s.unfilter(w, origin, stored, mask)
	return data, s.readError(origin, err)
}

// readStored returns a chunk as it is stored. If the dataset is uneven, the chunk's true size is not known. The library
// then reads the cells that lie in the dataset, and the others get the fill value.
func (s *chunkStore) readStored(origin []int64, buffer func(int64) []byte) (stored []byte, mask uint32, err error) {
	if !s.uneven {
		return s.dataset.ReadChunk(origin, buffer)
	}
	stored = buffer(s.chunkBytes())
	blocks.Repeat(stored, s.fill)
	return stored, 0, s.dataset.ReadBox(origin, s.inside(origin, s.Cell), s.Cell, stored)
}

// unfilter decodes a stored chunk. A chunk that was stored short is valid if it has every cell that lies in the
// dataset; its other cells get the fill value.
func (s *chunkStore) unfilter(w *worker, origin []int64, stored []byte, mask uint32) ([]byte, error) {
	data, err := w.DecodeFrom(s.writer, stored, mask, s.filters, s.chunkBytes())
	if err != nil || int64(len(data)) == s.chunkBytes() {
		return data, err
	}
	var last int64
	for a, extent := range s.inside(origin, s.Cell) {
		last = last*s.Cell[a] + extent - 1
	}
	held := int64(len(data)) / s.element.Size
	if held <= last {
		return nil, fmt.Errorf("it holds %d bytes, and a chunk has %d", len(data), s.chunkBytes())
	}
	short := w.Spare(held * s.element.Size)
	copy(short, data)
	whole := w.Buffer(s.chunkBytes())
	blocks.Repeat(whole, s.fill)
	copy(whole, short)
	return whole, nil
}

// inside returns the extents of the part of a box that lies in the dataset's own shape.
func (s *chunkStore) inside(origin, extent []int64) []int64 {
	clipped := make([]int64, len(origin))
	for a := range clipped {
		clipped[a] = min(extent[a], s.shape[a]-origin[a])
	}
	return clipped
}

func (s *chunkStore) readError(origin []int64, err error) error {
	return unreadable(s.chunked, origin, err)
}

// unreadable adds the place to a read error, and marks it as ErrDamaged unless the system caused it. It returns nil for
// nil.
func unreadable(chunked bool, origin []int64, err error) error {
	if err == nil {
		return nil
	}
	if _, tooLarge := errors.AsType[h5.TooLargeError](err); tooLarge || remote.IsFailure(err) {
		return err
	}
	place := "the data"
	if chunked {
		place = "the chunk"
	}
	if len(origin) > 0 {
		place += " at " + units.List(origin)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("%s: %w", place, errno)
	}
	return fmt.Errorf("%s is %w: %w", place, ErrDamaged, err)
}

// gather returns the whole chunk of w.box from its tile. What lies past the dataset's edge has the fill
// value, since it shows when the dataset grows.
func (s *chunkStore) gather(w *worker, tile blocks.Array) blocks.Array {
	whole := slices.Equal(w.box.Extent, s.Cell)
	if whole && slices.Equal(tile.Extent, s.Cell) {
		return tile
	}
	chunk := s.array(w, w.Buffer(s.chunkBytes()))
	if !whole {
		blocks.Repeat(chunk.Data, s.fill)
	}
	blocks.Copy(chunk, tile, w.box, s.element.Size)
	return chunk
}

// write stores what gather returned. It encodes the chunk at once, and has inTurn make the call that stores it.
func (s *chunkStore) write(w *worker, chunk blocks.Array, deflater codec.Deflater, inTurn func(store func() error) error) error {
	if s.raw {
		stored, mask := w.EncodeWith(deflater, chunk.Data, s.filters)
		return inTurn(func() error { return s.dataset.WriteChunk(chunk.Start, stored, mask) })
	}
	err := inTurn(func() error { return s.dataset.WriteBox(w.box.Start, w.box.Extent, s.Cell, chunk.Data) })
	if err != nil || s.loss == nil {
		return err
	}
	back := w.Spare(s.chunkBytes())
	copy(back, chunk.Data)
	if err := s.dataset.ReadBox(w.box.Start, w.box.Extent, s.Cell, back); err != nil {
		return err
	}
	return s.loss.add(s.element, chunk.Data, back)
}

// workBytes returns a chunk's itemBytes for a queue. Even a tiny filtered chunk is worth sharing, since its codec runs
// outside the library.
func (s *chunkStore) workBytes() int64 {
	if len(s.filters) > 0 {
		return max(s.chunkBytes(), minSharedBytes)
	}
	return s.chunkBytes()
}
