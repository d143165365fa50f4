package model

import (
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// ChunkCount returns the number of chunks in the dataset, for the model's arithmetic.
func ChunkCount(d storage.Dataset) float64 { return float64(d.ChunkGrid().Len()) }

// Compresses reports whether the size of a dataset's chunks depends on their values.
func Compresses(d storage.Dataset) bool {
	return slices.ContainsFunc(d.Filters, func(f storage.Filter) bool {
		return f.ID != storage.Shuffle && f.ID != storage.Fletcher32
	})
}

// Compression tells how large a filtered chunk is in the file.
type Compression struct {
	Data     float64 // stored bytes for each byte of data
	Fill     float64 // and for each byte of fill value
	Overhead float64 // and for each chunk
}

// stored returns the size in the file of a filtered chunk that holds dataBytes of data.
func (c Compression) stored(d storage.Dataset, dataBytes int64) int64 {
	return max(int64(math.Round(c.ChunkBytes(d, dataBytes))), 1)
}

// ChunkBytes returns the mean size in the file of a filtered chunk that holds dataBytes of data.
func (c Compression) ChunkBytes(d storage.Dataset, dataBytes int64) float64 {
	return c.Data*float64(dataBytes) + c.Fill*float64(d.ChunkBytes()-dataBytes) + c.Overhead
}

// OverheadBytes returns the size of the header and the index in a file with the given number of chunks.
func OverheadBytes(d storage.Dataset, chunks float64) float64 {
	return (chunks/(nodeEntries-1)+1)*nodeBytes(d) + headerBytes
}

// filters reports whether a chunk that has validBytes inside the dataset passes through filters.
func (s *simulation) filters(validBytes int64) bool {
	return len(s.Dataset.Filters) > 0 && (!s.RawEdges || validBytes == s.Dataset.ChunkBytes())
}

// storedSize returns the size in the file of a chunk that has validBytes inside the dataset, dataBytes of them
// not fill value.
func (s *simulation) storedSize(validBytes, dataBytes int64) int64 {
	if !s.filters(validBytes) {
		return s.Dataset.ChunkBytes()
	}
	return s.Compression.stored(s.Dataset, dataBytes)
}

// FileBytes returns the size of a file that holds the whole dataset.
func (c Compression) FileBytes(d storage.Dataset) float64 {
	dataBytes := float64(d.Bytes())
	if d.Chunk == nil {
		return dataBytes + headerBytes
	}
	if len(d.Filters) == 0 {
		c = Compression{Data: 1, Fill: 1}
	}
	chunks := ChunkCount(d)
	fillBytes := chunks*float64(d.ChunkBytes()) - dataBytes
	return c.Data*dataBytes + c.Fill*fillBytes + chunks*c.Overhead + OverheadBytes(d, chunks)
}
