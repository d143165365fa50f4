// Package classic reads netCDF-3 files in their three variants, and presents each as the netCDF-4 file that netCDF-C
// would make of it: a structure in memory, and a reader for the values of each variable. It follows the File Format
// Specifications in the netCDF User's Guide, and PnetCDF's specification of CDF-5.
//
// It uses no library, because none fits:
//   - netCDF-C, which github.com/fhs/go-netcdf wraps, links a libhdf5 of its own. That would be a second one in a build
//     against a parallel or a newer libhdf5. It also reads zeros past the end of a truncated file, with no error.
//   - github.com/batchatco/go-native-netcdf reads fill values there, and refuses a streamed file. It reads through one
//     file position into new Go slices, so threads cannot share a file or keep to a memory limit.
//   - github.com/ctessum/cdf lacks CDF-5.
//
// The tests hold the results against netCDF-C.
package classic

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// A Variant is one of the three formats of netCDF-3. Its value is the fourth byte of a file.
type Variant byte

// The variants, which are also known as CDF-1, CDF-2 and CDF-5.
const (
	Classic  Variant = 1
	Offset64 Variant = 2
	Data64   Variant = 5
)

var variantNames = map[Variant]string{Classic: "classic", Offset64: "64-bit offset", Data64: "64-bit data"}

func (v Variant) String() string { return variantNames[v] }

// A File is an open netCDF-3 file. Its header is sound, and the file held all of its values when it was opened.
type File struct {
	Variant Variant
	Info    os.FileInfo // from before anything was read

	file      remote.File
	size      int64
	model     h5.NetCDF
	variables []*Variable // in the order of the model's
	byDataset map[string]*Variable
	end       int64    // where the header, the values and their padding end
	named     *os.File // what StructureName names
}

// Open reads and checks the header of a file. It makes no call to libhdf5.
func Open(name string) (*File, error) {
	file, err := remote.Open(name)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	f := &File{file: file}
	if err := f.load(); err != nil {
		_ = file.Close() // read-only
		return nil, err
	}
	return f, nil
}

func (f *File) load() error {
	info, err := f.file.Stat()
	if err != nil {
		return errors.Unwrap(err)
	}
	f.Info = info
	f.size = info.Size()
	h, err := readHeader(io.NewSectionReader(f.file, 0, f.size), f.size)
	if err != nil {
		return err
	}
	f.Variant = h.variant
	f.model = h.NetCDF
	if err := f.locate(h); err != nil {
		return err
	}
	return f.nameDatasets()
}

// Close closes the file, and ends what StructureName names. A Structure lasts until it is closed itself.
func (f *File) Close() {
	_ = f.file.Close() // read-only
	if f.named != nil {
		_ = f.named.Close() // it is in memory
	}
}

// Variable returns the variable whose dataset has a path in the Structure. It returns nil if there is none, as for the
// dataset of a dimension that has no variable.
func (f *File) Variable(path string) *Variable { return f.byDataset[strings.TrimPrefix(path, "/")] }

// Variables returns the variables in their order.
func (f *File) Variables() []*Variable { return f.variables }

// damaged returns the error for a header that breaks the format's rules.
func damaged(format string, args ...any) error {
	return fmt.Errorf("the netCDF-3 header is damaged: "+format, args...)
}

// truncated returns the error for a file that ends too soon.
func truncated(format string, args ...any) error {
	return fmt.Errorf("%w: %s; copy or download it again", h5.ErrTruncated, fmt.Sprintf(format, args...))
}
