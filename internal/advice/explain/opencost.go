package explain

import (
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/remote"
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
		info, err := remote.Stat(q.File.File)
		if err != nil {
			return o, err
		}
		o.fileBytes = float64(info.Size())
	}
	var err error
	o.headerBytes, err = q.origin().OtherHeaderBytes()
	return o, err
}
