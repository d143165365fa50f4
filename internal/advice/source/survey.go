package source

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// A Survey is what a sample of a dataset's chunks shows.
type Survey struct {
	Written float64 // the share of chunks that were written
	Ratio   float64 // their stored bytes for each byte of data
	Example []int64 // the origin of a chunk of middling size, or nil if none was written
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

// A sample is a chunk that was written.
type sample struct {
	origin                 []int64
	storedBytes, dataBytes float64
}

func (s sample) ratio() float64 { return s.storedBytes / s.dataBytes }

// Survey looks up the first chunk and some random ones. A contiguous dataset is one chunk.
func (s *Source) Survey() (Survey, error) {
	if s.Chunk == nil {
		if s.Unallocated {
			return Survey{}, nil
		}
		return Survey{Written: 1, Ratio: 1, Example: make([]int64, len(s.Shape))}, nil
	}
	var samples []sample
	err := s.With(func(dataset *h5.Dataset) (err error) {
		samples, err = s.sampleChunks(dataset)
		return err
	})
	if err != nil || len(samples) == 0 {
		return Survey{}, err
	}
	var total sample
	for _, one := range samples {
		total.storedBytes += one.storedBytes
		total.dataBytes += one.dataBytes
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.ratio(), b.ratio()) })
	return Survey{
		Written: float64(len(samples)) / sampledChunks,
		Ratio:   total.ratio(),
		Example: samples[len(samples)/2].origin,
	}, nil
}

// sampleChunks returns those of the chunks looked up that were written.
func (s *Source) sampleChunks(dataset *h5.Dataset) ([]sample, error) {
	var samples []sample
	random := rand.New(rand.NewPCG(1, 1))
	for i := range sampledChunks {
		origin := make([]int64, len(s.Shape))
		for a, chunk := range s.Chunk {
			origin[a] = random.Int64N(s.Shape[a]) / chunk * chunk
		}
		if i == 0 {
			clear(origin)
		}
		stored, err := dataset.StoredBytes(origin)
		if err != nil {
			return nil, err
		}
		if stored == 0 {
			continue
		}
		dataBytes := s.Type.Size
		for a, chunk := range s.Chunk {
			dataBytes *= min(chunk, s.Shape[a]-origin[a])
		}
		samples = append(samples, sample{origin: origin, storedBytes: float64(stored), dataBytes: float64(dataBytes)})
	}
	return samples, nil
}
