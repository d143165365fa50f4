package source

import (
	"fmt"
	"math/rand/v2"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// A Survey is what a sample of a dataset's chunks shows.
type Survey struct {
	Written float64 // the share of chunks that were written
	Ratio   float64 // their stored bytes for each byte of data
}

// Unwritten returns the share that was never written, in words.
func (s Survey) Unwritten() string {
	if s.Written < 0.01 {
		return "over 99%"
	}
	return fmt.Sprintf("about %.0f%%", 100*(1-s.Written))
}

// sampledChunks is how many chunks a survey looks up.
const sampledChunks = 256

// Survey looks up the first chunk and some random ones. A contiguous dataset is one chunk.
func (s *Source) Survey() (Survey, error) {
	if s.Chunk == nil {
		if s.Unallocated {
			return Survey{}, nil
		}
		return Survey{Written: 1, Ratio: 1}, nil
	}
	var written, storedBytes, dataBytes float64
	grid := s.ChunkGrid()
	random := rand.New(rand.NewPCG(1, 1))
	err := s.With(func(dataset *h5.Dataset) error {
		element := make([]int64, len(s.Shape))
		for i := range sampledChunks {
			for a, length := range s.Shape {
				element[a] = random.Int64N(length)
			}
			if i == 0 {
				clear(element)
			}
			chunk := grid.Box(grid.Number(element))
			stored, err := dataset.StoredBytes(chunk.Start)
			if err != nil {
				return err
			}
			if stored > 0 {
				written++
				storedBytes += float64(stored)
				dataBytes += float64(chunk.Elements() * s.Type.Size)
			}
		}
		return nil
	})
	if err != nil || written == 0 {
		return Survey{}, err
	}
	return Survey{Written: written / sampledChunks, Ratio: storedBytes / dataBytes}, nil
}
