package source

import (
	"runtime"

	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// An Index is a model.Index on the real file. It makes the library look chunks up as a
// transfer would and counts what the kernel reads for that, which is exact for every kind
// of index and needs no model of the metadata cache. Its goroutine stays on one thread
// until Close.
type Index struct {
	source  *Source
	meter   *host.Meter
	file    *h5.File
	dataset *h5.Dataset
}

// NewIndex returns the dataset's index, not yet open.
func (s *Source) NewIndex() (*Index, error) {
	runtime.LockOSThread()
	meter, err := host.OpenMeter(false)
	if err != nil {
		runtime.UnlockOSThread()
		return nil, err
	}
	return &Index{source: s, meter: meter}, nil
}

// Open implements model.Index.
func (x *Index) Open() error {
	x.release()
	var err error
	x.file, err = input.Open(x.source.File)
	if err != nil {
		return err
	}
	x.dataset, err = x.file.OpenDataset(x.source.Name, h5.Cache{})
	return err
}

// StoredBytes implements model.Index.
func (x *Index) StoredBytes(origin []int64) (int64, error) {
	if x.dataset == nil {
		return 0, storage.ErrState
	}
	return x.dataset.StoredBytes(origin)
}

// Traffic implements model.Index.
func (x *Index) Traffic() (bytes, calls int64) {
	lap := x.meter.SinceLast()
	return lap.ReadBytes, lap.ReadCalls
}

func (x *Index) release() { // read-only, so closing cannot lose anything
	if x.dataset != nil {
		_ = x.dataset.Close()
	}
	if x.file != nil {
		_ = x.file.Close()
	}
	x.dataset = nil
	x.file = nil
}

// Close releases the file and the thread.
func (x *Index) Close() {
	x.release()
	x.meter.Close()
	runtime.UnlockOSThread()
}

// mostHeaders is how many objects are read. The others are taken to be like them.
const mostHeaders = 2000

// OtherHeaderBytes has the library read the header of every object in the dataset's file, and
// returns what the kernel read for that once the dataset was open.
func (s *Source) OtherHeaderBytes() (float64, error) {
	x, err := s.NewIndex()
	if err != nil {
		return 0, err
	}
	defer x.Close()
	if err := x.Open(); err != nil {
		return 0, err
	}
	root, err := x.file.Root()
	if err != nil {
		return 0, err
	}

	x.meter.SinceLast()
	objects := []h5.Address{root}
	seen := map[h5.Address]bool{root: true}
	read := 0
	for ; read < min(len(objects), mostHeaders); read++ {
		members, _ := x.file.ReadHeader(objects[read]) // a damaged neighbour does not change this dataset's answer
		for _, link := range members {
			if link.Kind == h5.HardLink && !seen[link.Address] {
				seen[link.Address] = true
				objects = append(objects, link.Address)
			}
		}
	}
	return float64(x.meter.SinceLast().ReadBytes) * float64(len(objects)) / float64(read), nil
}
