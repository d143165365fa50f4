package explain

import (
	"os"
	"runtime"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/plan"
)

// An openCost is what netCDF reads each time it opens a file, beyond what libhdf5 needs for one dataset.
type openCost struct {
	headerBytes float64 // of the other objects
	fileBytes   float64
}

// bytes returns what all the opens of a sequence read. A new file is created and not opened, the first time.
func (o openCost) bytes(library reader.Library, s plan.Sequence) int64 {
	if library.Kind() != reader.NetCDF {
		return 0
	}
	totals := s.Totals()
	opens := float64(totals.FileReopens)
	probed := min(float64(library.ProbeBytes()), o.fileBytes)
	if totals.Reads == 0 { // the file grows meanwhile, to twice its mean size
		return rounded(opens * (o.headerBytes + min(probed, o.fileBytes/2)))
	}
	return rounded((opens + 1) * (o.headerBytes + probed))
}

// openCost measures the cost of opening the question's file.
func (q *Question) openCost(setup model.Setup) (openCost, error) {
	o := openCost{fileBytes: setup.Compression.FileBytes(q.Dataset)}
	if q.Library.Kind() != reader.NetCDF || q.synthetic() {
		return o, nil
	}
	if q.File != nil {
		info, err := os.Stat(q.File.File)
		if err != nil {
			return o, err
		}
		o.fileBytes = float64(info.Size())
	}
	var err error
	o.headerBytes, err = otherHeaderBytes(q.origin())
	return o, err
}

// mostHeaders is how many objects are read. The others are taken to be like them.
const mostHeaders = 2000

// otherHeaderBytes has the library read the header of every object in a dataset's file, and
// returns what the kernel read for that once the dataset was open.
func otherHeaderBytes(s *source.Source) (float64, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	meter, err := host.OpenMeter(false)
	if err != nil {
		return 0, err
	}
	defer meter.Close()
	file, err := input.Open(s.File)
	if err != nil {
		return 0, err
	}
	defer file.Close() //nolint:errcheck // read-only
	dataset, err := file.OpenDataset(s.Name, h5.Cache{})
	if err != nil {
		return 0, err
	}
	defer dataset.Close() //nolint:errcheck // read-only
	root, err := file.Root()
	if err != nil {
		return 0, err
	}

	meter.SinceLast()
	objects := []h5.Address{root}
	seen := map[h5.Address]bool{root: true}
	read := 0
	for ; read < min(len(objects), mostHeaders); read++ {
		members, _ := file.ReadHeader(objects[read]) // a damaged neighbour does not change this dataset's answer
		for _, link := range members {
			if link.Kind == h5.HardLink && !seen[link.Address] {
				seen[link.Address] = true
				objects = append(objects, link.Address)
			}
		}
	}
	return float64(meter.SinceLast().ReadBytes) * float64(len(objects)) / float64(read), nil
}
