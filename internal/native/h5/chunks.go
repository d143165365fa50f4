package h5

// #include "objects.h"
import "C"

import (
	"fmt"
	"iter"
	"slices"
)

// Totals are what a dataset has stored. Contiguous data that was written is one chunk.
type Totals struct {
	Counted bool // false if the index is too large to read in a moment; the figures are then 0, or estimates
	Chunks  int64
	Bytes   int64 // after the filters, and without the index

	// Uneven is set if the dataset has no filter, and yet not every chunk was stored at its full size, as
	// H5Dwrite_chunk allows. The library reports the full size for each of them.
	Uneven bool
}

// maxCountedChunks is how many entries of a chunk index the library walks in a few tenths of a second. A walk cannot be
// interrupted.
const maxCountedChunks = 1 << 22

// minEntryBytes is a lower bound on the file space of a chunk and its entry in a B-tree.
const minEntryBytes = 16

// GridChunks returns how many chunks cover the dataset, written or not. It may exceed any integer.
func (d *Description) GridChunks() float64 {
	chunks := 1.0
	for a, chunk := range d.Chunk {
		chunks *= float64((d.Shape[a] + chunk - 1) / max(chunk, 1))
	}
	return chunks
}

// totals reads the whole chunk index of the dataset that about describes, unless that would take long.
func (c *call) totals(id, space C.hid_t, about *Description) Totals {
	if about.Virtual {
		return Totals{Counted: true}
	}
	if about.GridChunks() > maxCountedChunks && !c.hasSmallIndex(id) {
		return Totals{}
	}
	return c.countStored(id, space, about)
}

// storageBytes returns the size of a dataset's stored data. The library also returns 0 for a failure, which only the
// error stack shows.
func (c *call) storageBytes(dataset C.hid_t) int64 {
	bytes := int64(C.H5Dget_storage_size(dataset))
	if bytes == 0 && C.H5Eget_num(C.H5E_DEFAULT) > 0 {
		check(c, C.int(-1))
	}
	return bytes
}

// countStored reads the whole chunk index, however large it is.
func (c *call) countStored(id, space C.hid_t, about *Description) Totals {
	totals := Totals{Counted: true, Bytes: c.storageBytes(id)}
	unfiltered := len(about.Filters) == 0
	switch {
	case totals.Bytes == 0:
	case about.Chunk == nil:
		totals.Chunks = 1
	case unfiltered && float64(totals.Bytes) == about.GridChunks()*float64(about.ChunkBytes()):
		totals.Chunks = int64(about.GridChunks()) // this saves a second walk through the index
	default:
		var chunks C.hsize_t
		check(c, C.H5Dget_num_chunks(id, space, &chunks))
		totals.Chunks = int64(chunks)
		totals.Uneven = unfiltered && totals.Bytes != totals.Chunks*about.ChunkBytes()
	}
	return totals
}

func (c *call) indexType(id C.hid_t) (kind C.H5D_chunk_index_t) {
	check(c, C.H5Dget_chunk_index_type(id, &kind))
	return kind
}

// indexIsTree reports whether the index has entries for written chunks only. The other kinds are arrays.
func (c *call) indexIsTree(id C.hid_t) bool {
	kind := c.indexType(id)
	return kind == C.H5D_CHUNK_IDX_BTREE || kind == C.H5D_CHUNK_IDX_BT2
}

// hasSmallIndex reports whether the dataset's index is a B-tree in a file too small to hold maxCountedChunks entries.
func (c *call) hasSmallIndex(id C.hid_t) bool {
	var size C.hsize_t
	check(c, C.H5Fget_filesize(c.temp(C.H5Iget_file_id(id)), &size))
	return c.indexIsTree(id) && size/minEntryBytes <= maxCountedChunks
}

// A Chunk is a chunk that was written.
type Chunk struct {
	Origin []int64 // its first element
	Bytes  int64   // in the file
}

// StoredChunks calls visit for each written chunk in row-major order, until that returns false. The
// dataset is chunked, and about has its Totals. The time grows with the grid of chunks at worst.
func (d *Dataset) StoredChunks(about *Description, visit func(Chunk) bool) error {
	totals := about.Stored
	if totals.Counted && totals.Chunks == 0 {
		return nil
	}
	if listed := d.sparseChunks(about); listed != nil {
		slices.Values(listed)(visit)
		return nil
	}
	var found int64
	return d.LookUpChunks(about, func(chunk Chunk) bool {
		found++
		allFound := totals.Counted && found == totals.Chunks
		return visit(chunk) && !allFound
	})
}

// LookUpChunks asks for the chunk at every place in the grid, as a reader would, and calls visit for each
// one that was written, until that returns false. It needs no Totals.
func (d *Dataset) LookUpChunks(about *Description, visit func(Chunk) bool) error {
	for origin := range gridOrigins(about.Shape, about.Chunk) {
		bytes, err := d.StoredBytes(origin)
		if err != nil {
			return fmt.Errorf("the chunk at %v: %w", origin, err)
		}
		if bytes > 0 && !visit(Chunk{Origin: slices.Clone(origin), Bytes: bytes}) {
			break
		}
	}
	return nil
}

// stepsPerMiss is how many entries of an index the library walks while it fails to look one chunk up.
const stepsPerMiss = 100

// sparseChunks has the library list the index, if that is faster than looking up every place in the grid. Otherwise it
// returns nil. It also returns nil if the listed origins are wrong, as they are for some indices in some versions.
func (d *Dataset) sparseChunks(about *Description) []Chunk {
	count := about.Stored.Chunks
	grid := about.GridChunks()
	if !about.Stored.Counted || float64(count) > grid/2 {
		return nil
	}
	rank := len(about.Shape)
	var origins []int64
	err := d.do("list the chunks", func(c *call) {
		walked := grid // for each query
		if c.indexIsTree(d.state.id) {
			walked = float64(count) / 2
		}
		if C.H5G_ITERATES_CHUNKS == 0 && float64(count)*walked > stepsPerMiss*grid {
			return
		}
		origins = make([]int64, count*int64(rank))
		check(c, C.h5g_chunk_origins(d.state.id, d.state.file_space, C.int(rank), C.hsize_t(count), sizes(origins)))
	})
	if err != nil {
		return nil
	}
	var chunks []Chunk
	for _, origin := range slices.SortedFunc(slices.Chunk(origins, rank), slices.Compare) {
		repeated := len(chunks) > 0 && slices.Equal(origin, chunks[len(chunks)-1].Origin)
		if repeated || !onGrid(origin, about.Shape, about.Chunk) {
			return nil
		}
		bytes, err := d.StoredBytes(origin)
		if err != nil || bytes == 0 {
			return nil
		}
		chunks = append(chunks, Chunk{Origin: origin, Bytes: bytes})
	}
	return chunks
}

func onGrid(origin, shape, chunk []int64) bool {
	for a, index := range origin {
		if index < 0 || index >= shape[a] || index%chunk[a] != 0 {
			return false
		}
	}
	return true
}

// gridOrigins yields the first element of every chunk in row-major order. It reuses the slice that it yields.
func gridOrigins(shape, chunk []int64) iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		origin := make([]int64, len(shape))
		for more := !slices.Contains(shape, 0); more && yield(origin); {
			more = false
			for a := len(shape) - 1; a >= 0 && !more; a-- {
				origin[a] += chunk[a]
				more = origin[a] < shape[a]
				if !more {
					origin[a] = 0
				}
			}
		}
	}
}
