package input

import (
	"errors"
	"fmt"
	"os"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/input/classic"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// Open opens a user's HDF5 file read-only, and explains a failure in the user's terms. It is the only way in which
// such a file is first opened. If libhdf5 then crashes or hangs on the file, a supervisor names it.
func Open(name string) (*h5.File, error) {
	info, err := remote.Stat(name)
	switch {
	case errors.Is(err, os.ErrNotExist) && !remote.IsURL(name):
		return nil, errors.New("no such file; check the path")
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("this is not a regular file; name an HDF5 file")
	}
	h5.Distrust(name)
	file, err := h5.Open(name, h5.ReadOnly, h5.Access{})
	switch {
	case errors.Is(err, h5.ErrNotHDF5) && h5.IsNetCDF3(name):
		return nil, describeNetCDF3(name)
	case errors.Is(err, h5.ErrNotHDF5):
		return nil, fmt.Errorf("%w; name an HDF5 or netCDF-4 file", h5.ErrNotHDF5)
	case errors.Is(err, h5.ErrTruncated):
		return nil, fmt.Errorf("%w: it is shorter than its header says; copy or download it again", h5.ErrTruncated)
	case errors.Is(err, h5.ErrLocked):
		return nil, fmt.Errorf("the file is locked: %w; try again when that program has closed it, or use a copy", h5.ErrLocked)
	case errors.Is(err, h5.ErrMarkedOpen):
		return nil, fmt.Errorf("%w, as by a SWMR writer; if the writer has ended, clear the mark with `h5clear -s %s`. "+
			"While it runs, only a SWMR reader (h5py's `swmr=True`) can open the file: wait, or clear a copy",
			h5.ErrMarkedOpen, quote.Word(name))
	}
	return file, err
}

// describeNetCDF3 returns the error for a netCDF-3 file that is given to a command which needs HDF5.
func describeNetCDF3(name string) error {
	file, err := classic.Open(name)
	if err != nil {
		return fmt.Errorf("this is a netCDF-3 file, and it cannot be used: %w", err)
	}
	defer file.Close()
	return fmt.Errorf("this is a netCDF-3 file (%s), which is not HDF5 and has no chunks or filters; `%s` makes it netCDF-4",
		file.Variant, ConversionCommand(name))
}

// ConversionCommand returns the command that makes a compressed netCDF-4 file of a netCDF-3 file.
func ConversionCommand(name string) string {
	out := "new.nc"
	if remote.Base(name) == out {
		out = "new4.nc"
	}
	return quote.Command([]string{"h5gauge", "rechunk", name, out, "--filter", "shuffle,gzip:1"})
}

// A File is an input of a rewrite: an HDF5 file, or a netCDF-3 file that is seen as the netCDF-4 file which it becomes.
type File struct {
	Name    string
	Classic *classic.File // nil for HDF5; otherwise it has the values of every variable that is not a scalar
}

// OpenAny is the way in which a rewrite opens each of its inputs. It reads only the header of a netCDF-3 file. Structure
// explains what is wrong with any other file.
func OpenAny(name string) (file *File, err error) {
	file = &File{Name: name}
	if h5.IsNetCDF3(name) {
		file.Classic, err = classic.Open(name)
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Structure opens the HDF5 file that has the input's objects. The caller closes it.
func (f *File) Structure() (*h5.File, error) {
	if f.Classic != nil {
		return f.Classic.Structure()
	}
	return Open(f.Name)
}

// StructureName returns a name under which Open finds the Structure, until the file is closed.
func (f *File) StructureName() (string, error) {
	if f.Classic != nil {
		return f.Classic.StructureName()
	}
	return f.Name, nil
}

// Close closes the file, but not a Structure.
func (f *File) Close() {
	if f.Classic != nil {
		f.Classic.Close()
	}
}
