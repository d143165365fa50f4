package targets

import (
	"encoding/gob"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// ChunkMapBytes is the memory that libhdf5 takes for each chunk that one transfer touches.
const ChunkMapBytes = 6656

// CallMemory returns the bytes that libhdf5 takes for a sequence's largest transfer, beside its cache.
func CallMemory(s plan.Sequence) float64 {
	chunk := s.Dataset().Chunk
	if chunk == nil {
		return 0
	}
	return chunkMap(plan.MostChunks(s, chunk)).Bytes
}

// HDF5 is libhdf5 with one of its drivers.
type HDF5 struct{ hdf5io.Options }

func init() {
	for _, d := range append(drivers.All(), drivers.MPIO{}) {
		gob.Register(d)
	}
}

// driver returns libhdf5 with a driver and the settings.
func (s Settings) driver(d drivers.Driver) HDF5 {
	options := s.HDF5
	options.Driver = d
	resolved, _ := drivers.Resolve(d) // the back end's Check reports an unusable setting
	if direct, ok := resolved.(drivers.Direct); ok && options.Alignment == 0 {
		// Unaligned, the direct driver reads before every write.
		options.Alignment = direct.BlockBytes
		options.Threshold = direct.BlockBytes
	}
	return HDF5{options}
}

// Describe implements runner.Target.
func (h HDF5) Describe(d storage.Dataset) runner.Traits {
	about := drivers.Describe(h.Driver)
	traits := runner.Traits{
		Name:       about.Name,
		Settings:   hdf5io.New(h.Options).Settings(d),
		Library:    record.LibHDF5,
		Suffix:     ".h5",
		Baseline:   Name(POSIX{Direct: about.Unbuffered}),
		Can:        runner.AnySequence | runner.Filter,
		Unbuffered: about.Unbuffered,
		InMemory:   about.InMemory,
		PadsChunks: true,
		CacheBytes: h.cacheBytes(d),
		TransferMemory: func(s plan.Sequence, _ int) (runner.Need, error) {
			return chunkMap(plan.MostChunks(s, d.Chunk)), nil
		},
	}
	alone := h
	alone.Native = false
	if h.Native {
		traits.Alone = alone
	}
	resolved, _ := drivers.Resolve(h.Driver) // the back end's Check reports an unusable setting
	switch driver := resolved.(type) {
	case drivers.Family:
		traits.MemberBytes = driver.MemberBytes
		traits.MemberFlag = "--family-size"
	case drivers.Core:
		traits.CacheBytes += min(driver.IncrementBytes, storage.MaxBytes)
		if driver.NoBackingStore {
			traits.NoFile = "--core-no-backing-store"
			traits.Baseline = ""
		}
	case drivers.MPIO:
		alone.Driver = drivers.Sec2{}
		traits.Alone = alone
		traits.Collective = true
		traits.Threaded = true
		if driver.Collective {
			traits.Baseline = Name(Collective{})
		}
	}
	return traits
}

// cacheBytes returns the memory of the library's caches and buffers, beyond its defaults.
func (h HDF5) cacheBytes(d storage.Dataset) int64 {
	bytes := min(max(h.SieveBytes, 0), d.Bytes()) + min(h.PageBufferBytes, 2*d.Bytes())
	if d.Chunk == nil {
		return bytes
	}
	cache := min(max(h.CacheBytes, 0), 2*d.Bytes())
	slots := 8 * min(h.CacheSlots, storage.MaxBytes/8)
	copies := int64(1 + min(len(d.Filters), 2)) // a filter holds a chunk's input and output at once
	return bytes + cache + slots + copies*d.ChunkBytes()
}

// chunkMap returns the memory that the library needs for a transfer that touches the given number of chunks.
func chunkMap(chunks int64) runner.Need {
	return runner.Need{
		Bytes:  float64(chunks) * ChunkMapBytes,
		What:   "mapping one transfer to " + units.Plural(chunks, "chunk"),
		Remedy: "use larger chunks or a smaller transfer",
	}
}

// New implements runner.Target.
func (h HDF5) New(env runner.Env) storage.Backend {
	h.Recorder = env.Recorder
	return hdf5io.New(h.Options)
}
