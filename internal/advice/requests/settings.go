package requests

import (
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
)

// A Workload is what a program does with a remote file. Each part opens the file anew.
type Workload struct {
	Accesses []model.Access
	Lists    bool // it also lists the file
}

// blockSizes are those that are tried for fsspec's block cache.
var blockSizes = []int64{4 * units.MiB, units.MiB, 16 * units.MiB, 256 * units.KiB, 64 * units.KiB}

// withBlocks returns fsspec's block cache with blocks of a size.
func withBlocks(bytes int64) readers.Reader {
	r := readers.Named(readers.BlockCache)
	r.BlockBytes = bytes
	return r
}

// A further setting must make the workload this many times as fast as it is without.
const worthSetting = 1.1

// BestSetting tries the settings that a reader's program could give, and returns the fastest on the network.
func (f *File) BestSetting(w Workload, name string, maxCacheBytes int64) (record.ReaderSetting, error) {
	best, err := f.withSetting(w, record.ReaderSetting{For: name})
	unedited := best.Seconds
	try := func(s record.ReaderSetting) {
		if err != nil {
			return
		}
		s, err = f.withSetting(w, s)
		if err == nil && worthSetting*s.Seconds < best.Seconds {
			best = s
		}
	}
	caches := []record.ReaderSetting{{For: name}}
	if d := f.Setup.Dataset; d.Chunk != nil && d.ChunkBytes() <= maxCacheBytes {
		slots := model.SlotsFor(d, maxCacheBytes/d.ChunkBytes(), 521)
		caches = append(caches, record.ReaderSetting{For: name, CacheBytes: maxCacheBytes, CacheSlots: slots})
	}
	for _, s := range caches {
		try(s)
		if !readers.Named(name).FileObject {
			paged := s
			paged.PageBufferBytes = 64 * units.MiB
			try(paged)
		}
		for _, s.BlockBytes = range blockSizes {
			try(s)
		}
	}
	best.DefaultSeconds = unedited
	return best, err
}

// withSetting returns a setting with what the workload then costs.
func (f *File) withSetting(w Workload, s record.ReaderSetting) (record.ReaderSetting, error) {
	r := readers.Named(s.For)
	if s.BlockBytes > 0 {
		r = withBlocks(s.BlockBytes)
	}
	r.PageBufferBytes = max(r.PageBufferBytes, s.PageBufferBytes)
	setup := f.SetupFor(r, f.Setup)
	if s.CacheBytes > 0 {
		setup.CacheBytes, setup.CacheSlots = s.CacheBytes, s.CacheSlots
	}
	var requests float64
	add := func(log *Log, weight float64) {
		cost := f.Cost(log, r)
		requests += weight * float64(cost.Requests)
		s.Seconds += weight * cost.Seconds
	}
	for i := range w.Accesses {
		log, err := f.accessWith(&w.Accesses[i], setup)
		if err != nil {
			return s, err
		}
		add(log, w.Accesses[i].Weight)
	}
	if w.Lists {
		log, err := f.Listing()
		if err != nil {
			return s, err
		}
		add(log, 1)
	}
	s.Requests = int64(requests + 0.5)
	return s, nil
}
