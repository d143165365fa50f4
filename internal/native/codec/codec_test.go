package codec_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// oneChunk creates a dataset that the library filters.
func oneChunk(t *testing.T, pipeline string, size, elements int64) (*h5.File, *h5.Dataset, []storage.Filter) {
	file := must[*h5.File](t)(h5.InMemory(h5.Access{}))
	d := storage.Dataset{
		Name: "d", Shape: []int64{elements}, Chunk: []int64{elements}, Type: storage.Type{Class: storage.Uint, Size: size},
		Filters: must[[]storage.Filter](t)(storage.ParseFilters(pipeline)),
	}
	dataset := must[*h5.Dataset](t)(file.CreateDataset(d, h5.Cache{Bytes: 1, Slots: 1}, h5.FillIfSet))
	t.Cleanup(func() { _ = file.Close() })
	return file, dataset, must[[]storage.Filter](t)(dataset.Pipeline())
}

func TestTheLibraryAndTheCoderReadEachOther(t *testing.T) {
	h5.RegisterFallback(storage.Filter{ID: storage.Zstd}, codec.ZstdFilter())
	var coder codec.Coder
	defer coder.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for _, pipeline := range []string{
		"gzip:0", "gzip:9", "shuffle", "fletcher32", "lzf", "zstd", "shuffle,gzip:4,fletcher32", "fletcher32,shuffle,lzf",
	} {
		for _, c := range []struct{ size, elements, spread int64 }{{1, 1, 256}, {1, 7001, 1}, {2, 333, 4}, {4, 1000, 256}, {8, 70001, 256}} {
			values := make([]byte, c.size*c.elements)
			for i := range values {
				values[i] = 255 - byte(random.Int64N(c.spread))
			}
			origin, extent := []int64{0}, []int64{c.elements}

			_, theirs, filters := oneChunk(t, pipeline, c.size, c.elements)
			must[any](t)(nil, theirs.WriteBox(origin, extent, extent, values))
			stored, mask, err := theirs.ReadChunk(origin, coder.Buffer)
			must[any](t)(nil, err)
			if got, err := coder.Decode(stored, mask, filters, int64(len(values))); err != nil || !bytes.Equal(got, values) {
				t.Errorf("%s %v: the library's chunk decodes wrongly (%v)", pipeline, c, err)
			}

			file, ours, _ := oneChunk(t, pipeline, c.size, c.elements)
			chunk := coder.Buffer(int64(len(values)))
			copy(chunk, values)
			stored, mask = coder.Encode(chunk, filters)
			must[any](t)(nil, ours.WriteChunk(origin, stored, mask))
			must[any](t)(nil, ours.Close())
			ours = must[*h5.Dataset](t)(file.OpenDataset("d", h5.Cache{}))
			got := make([]byte, len(values))
			if err := ours.ReadBox(origin, extent, extent, got); err != nil || !bytes.Equal(got, values) {
				t.Errorf("%s %v: the library reads our chunk wrongly (%v)", pipeline, c, err)
			}
			must[any](t)(nil, errors.Join(theirs.Close(), ours.Close()))
		}
	}
}

func TestADamagedChunkIsAnError(t *testing.T) {
	const size = 4096
	var coder codec.Coder
	defer coder.Close()
	for _, pipeline := range []string{"gzip:4", "fletcher32", "zstd", "lzf"} {
		filters := must[[]storage.Filter](t)(storage.ParseFilters(pipeline))
		chunk := coder.Buffer(size)
		for i := range chunk {
			chunk[i] = byte(i / 50)
		}
		stored, _ := coder.Encode(chunk, filters)
		stored = slices.Clone(stored)
		for _, kept := range []int{1, len(stored) / 2} {
			cut := coder.Buffer(int64(kept))
			copy(cut, stored)
			if got, err := coder.Decode(cut, 0, filters, size); err == nil && len(got) == size {
				t.Errorf("%s decodes %d of %d bytes", pipeline, kept, len(stored))
			}
		}
	}
}
