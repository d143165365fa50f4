package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/storage"
)

// A store reads and writes a dataset in whole, decoded chunks. Contiguous storage has slabs in their place.
type store struct {
	dataset *h5.Dataset
	blocks.Grid
	element storage.Type
	fill    []byte
	filters []storage.Filter // with their stored values
	shape   []int64          // the dataset's own; the Grid's may include cells past its end
	raw     bool             // we run the filters, and not the library
	uneven  bool             // not every chunk is stored at its full size, though there is no filter
	chunked bool
	loss    *lossGauge // nil unless what is written is read back
	shift   []int64    // where the Grid begins in the dataset; nil for its origin
}

// newStore returns the store of a dataset. To read the input, about must have its totals.
func newStore(dataset *h5.Dataset, about h5.Description, grid blocks.Grid, fill []byte) (*store, error) {
	filters, err := dataset.Pipeline()
	return &store{
		dataset: dataset, Grid: grid, element: about.Type, fill: fill, filters: filters, shape: about.Shape,
		chunked: about.Chunk != nil, raw: isRaw(about), uneven: about.Stored.Uneven,
	}, err
}

// isRaw reports whether we can run a dataset's filters ourselves, on chunks as they are stored.
func isRaw(about h5.Description) bool {
	return about.Chunk != nil && !about.RawEdges && codec.Handles(about.Filters)
}

func (s *store) chunkBytes() int64 { return s.CellElements() * s.element.Size }

// array returns a chunk's whole box, which may reach past the dataset, over data.
func (s *store) array(w *worker, data []byte) blocks.Array {
	return blocks.Array{Box: blocks.Box{Start: w.box.Start, Extent: s.Cell}, Data: data}
}

// read sets w.box to the part of a chunk that lies in the dataset, and returns the chunk in w's memory.
func (s *store) read(w *worker, cell int64) (blocks.Array, error) {
	s.Box(cell, w.box)
	origin := w.box.Start
	if s.shift != nil {
		origin = slices.Clone(origin)
		for a := range origin {
			origin[a] += s.shift[a]
		}
	}
	data, err := s.decode(w, origin, w.box.Extent)
	return s.array(w, data), err
}

// decode returns a whole chunk, of which extent is needed.
func (s *store) decode(w *worker, origin, extent []int64) ([]byte, error) {
	if !s.raw {
		data := w.Buffer(s.chunkBytes())
		return data, s.blame(origin, s.dataset.ReadBox(origin, extent, s.Cell, data))
	}
	stored, mask, err := s.readStored(origin, w.Buffer)
	if err != nil {
		return nil, s.blame(origin, err)
	}
	data, err := s.unfilter(w, origin, stored, mask)
	return data, s.blame(origin, err)
}

// readStored returns a chunk as it is stored. Where the true size is not known, the library reads the cells
// that lie in the dataset, and the others get the fill value.
func (s *store) readStored(origin []int64, buffer func(int64) []byte) (stored []byte, mask uint32, err error) {
	if !s.uneven {
		return s.dataset.ReadChunk(origin, buffer)
	}
	stored = buffer(s.chunkBytes())
	blocks.Repeat(stored, s.fill)
	return stored, 0, s.dataset.ReadBox(origin, s.inside(origin, s.Cell), s.Cell, stored)
}

// unfilter decodes a stored chunk. One that a writer stored short is sound if it has every cell that lies in the
// dataset, and the others get the fill value.
func (s *store) unfilter(w *worker, origin []int64, stored []byte, mask uint32) ([]byte, error) {
	data, err := w.Decode(stored, mask, s.filters, s.chunkBytes())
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
func (s *store) inside(origin, extent []int64) []int64 {
	clipped := make([]int64, len(origin))
	for a := range clipped {
		clipped[a] = min(extent[a], s.shape[a]-origin[a])
	}
	return clipped
}

func (s *store) blame(origin []int64, err error) error { return unreadable(s.chunked, origin, err) }

// unreadable names the place of a failure to read, if there was one.
func unreadable(chunked bool, origin []int64, err error) error {
	if err == nil {
		return nil
	}
	if _, tooLarge := errors.AsType[h5.TooLargeError](err); tooLarge {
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
func (s *store) gather(w *worker, tile blocks.Array) blocks.Array {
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

// write stores what gather returned.
func (s *store) write(w *worker, chunk blocks.Array) error {
	if s.raw {
		stored, mask := w.Encode(chunk.Data, s.filters)
		return s.dataset.WriteChunk(chunk.Start, stored, mask)
	}
	err := s.dataset.WriteBox(w.box.Start, w.box.Extent, s.Cell, chunk.Data)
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

// workBytes is what a chunk counts for in a queue. Even a tiny one takes a codec some time outside the library.
func (s *store) workBytes() int64 {
	if len(s.filters) > 0 {
		return max(s.chunkBytes(), minSharedBytes)
	}
	return s.chunkBytes()
}
