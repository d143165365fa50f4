package benchmarks

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// storedData is every chunk of a file's /d, as it is stored.
type storedData struct {
	chunks     [][]byte
	filters    []storage.Filter
	chunkBytes int64
}

func readStored(b *testing.B, path string) (data storedData) {
	file, err := input.Open(path)
	must(b, err)
	dataset, err := file.OpenDataset("d", h5.Cache{})
	must(b, err)
	about, err := dataset.Describe()
	must(b, err)
	about.Stored, err = dataset.CountStored(&about)
	must(b, err)
	data.chunkBytes = about.ChunkBytes()
	data.filters, err = dataset.Pipeline()
	must(b, err)
	must(b, dataset.StoredChunks(&about, func(chunk h5.Chunk) bool {
		stored, _, err := dataset.ReadChunk(chunk.Origin, func(n int64) []byte { return make([]byte, n) })
		must(b, err)
		data.chunks = append(data.chunks, stored)
		return true
	}))
	must(b, dataset.Close())
	must(b, file.Close())
	return data
}

// A codecWork is the floor of a rewrite: what its codecs do, on chunks that are in memory already.
type codecWork struct {
	b         *testing.B
	in, out   storedData
	plain     [][]byte         // the output's chunks, decoded
	deflaters []codec.Deflater // for each of them, the one that gives the bytes of the output
}

func newCodecWork(b *testing.B, in, out string) *codecWork {
	w := &codecWork{b: b, in: readStored(b, in), out: readStored(b, out)}
	var coder codec.Coder
	defer coder.Close()
	choices := codec.Deflaters(w.out.filters)
	last := choices[0]
	for _, stored := range w.out.chunks {
		plain, err := coder.Decode(stored, 0, w.out.filters, w.out.chunkBytes)
		must(b, err)
		plain = slices.Clone(plain)
		wrote := func(d codec.Deflater) bool {
			again, _ := coder.EncodeWith(d, plain, w.out.filters)
			return bytes.Equal(again, stored)
		}
		if !wrote(last) {
			found := slices.IndexFunc(choices, wrote)
			if found < 0 {
				b.Fatal("no encoder gives the bytes of a chunk")
			}
			last = choices[found]
		}
		w.plain = append(w.plain, plain)
		w.deflaters = append(w.deflaters, last)
	}
	return w
}

// seconds returns the time of the work with verification, and without.
func (w *codecWork) seconds(threads int) []float64 {
	decode := func(coder *codec.Coder, d codec.Deflater, data storedData, i int) {
		if _, err := coder.DecodeFrom(d, data.chunks[i], 0, data.filters, data.chunkBytes); err != nil {
			w.b.Error(err)
		}
	}
	reading := onThreads(threads, len(w.in.chunks), func(coder *codec.Coder, i int) {
		decode(coder, codec.Deflater{}, w.in, i)
	})
	writing := onThreads(threads, len(w.plain), func(coder *codec.Coder, i int) {
		coder.EncodeWith(w.deflaters[i], w.plain[i], w.out.filters)
	})
	verifying := onThreads(threads, len(w.plain), func(coder *codec.Coder, i int) {
		decode(coder, w.deflaters[i], w.out, i)
	})
	return []float64{reading + writing + verifying, reading + writing}
}

// onThreads returns the time in which work is called for every number below count.
func onThreads(threads, count int, work func(coder *codec.Coder, i int)) float64 {
	var running sync.WaitGroup
	var taken atomic.Int64
	began := time.Now()
	for range threads {
		running.Go(func() {
			var coder codec.Coder
			defer coder.Close()
			for i := int(taken.Add(1)); i <= count; i = int(taken.Add(1)) {
				work(&coder, i-1)
			}
		})
	}
	running.Wait()
	return time.Since(began).Seconds()
}
