package requests

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
	"github.com/h5gauge/h5gauge/storage"
)

// An index is a model.Index that logs what the library reads of the real file.
type index struct {
	*File
	log     Log
	file    *h5.Recording // nil while it is closed
	dataset *h5.Dataset
	err     error // the first of logRaw

	located bool // origin and offset are those of the last values that were read
	origin  []int64
	offset  int64
}

func (x *index) openFile() (err error) {
	x.close()
	x.file, err = h5.Record(x.Path)
	if err != nil || !x.ReadsAllHeaders && !x.usesNetCDF() {
		return err
	}
	root, err := x.file.Root()
	objects := []h5.Address{root}
	seen := map[h5.Address]bool{root: true}
	for i := 0; i < len(objects) && !h5.IsReadFailure(err); i++ {
		var members []h5.Link
		members, err = x.file.ReadHeader(objects[i])
		for _, link := range members {
			if link.Kind == h5.HardLink && !seen[link.Address] {
				seen[link.Address] = true
				objects = append(objects, link.Address)
			}
		}
	}
	if h5.IsReadFailure(err) { // A damaged neighbour does not change the answer.
		return err
	}
	return nil
}

// Open implements model.Index.
func (x *index) Open() (err error) {
	if err := x.openFile(); err != nil {
		return err
	}
	x.dataset, err = x.file.OpenDataset(x.Setup.Dataset.Name, h5.Cache{})
	return err
}

// StoredBytes implements model.Index.
func (x *index) StoredBytes(origin []int64) (int64, error) {
	if x.dataset == nil {
		return 0, storage.ErrState
	}
	return x.dataset.StoredBytes(origin)
}

// Traffic implements model.Index. The log has that traffic.
func (*index) Traffic() (bytes, calls int64) { return 0, 0 }

// logRaw is a model.RawLog.
func (x *index) logRaw(origin []int64, offset, bytes int64) {
	if x.dataset == nil {
		return
	}
	if !x.located || !slices.Equal(origin, x.origin) {
		var err error
		x.offset, err = x.file.Offset(x.dataset, origin)
		x.err = cmp.Or(x.err, err)
		x.origin = append(x.origin[:0], origin...)
		x.located = true
	}
	x.file.Reads = append(x.file.Reads, readers.Read{Offset: x.offset + offset, Bytes: bytes, Raw: true})
}

func (x *index) close() { // The file is only read, so closing cannot lose anything.
	if x.dataset != nil {
		_ = x.dataset.Close()
	}
	if x.file != nil {
		x.log.File = x.file.Extent
		x.log.Opens = append(x.log.Opens, x.file.Reads)
		_ = x.file.Close()
	}
	x.dataset = nil
	x.file = nil
}

// finish closes the file, and returns the log.
func (x *index) finish(p model.Prediction) *Log {
	x.close()
	x.log.Prediction = p
	x.log.asksTwice = x.usesNetCDF()
	return &x.log
}
