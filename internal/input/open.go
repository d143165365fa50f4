package input

import (
	"errors"
	"fmt"
	"os"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// Open opens a user's HDF5 file read-only, and explains a failure in the user's terms. It is the only way in which
// such a file is first opened. If libhdf5 then crashes or hangs on the file, a supervisor names it.
func Open(name string) (*h5.File, error) {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, os.ErrNotExist):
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
		return nil, errors.New("this is a netCDF-3 file, which is not HDF5; convert it with `nccopy -k nc4 IN OUT`")
	case errors.Is(err, h5.ErrNotHDF5):
		return nil, fmt.Errorf("%w; name an HDF5 or netCDF-4 file", h5.ErrNotHDF5)
	case errors.Is(err, h5.ErrTruncated):
		return nil, fmt.Errorf("%w: it is shorter than its header says; copy or download it again", h5.ErrTruncated)
	case errors.Is(err, h5.ErrLocked):
		return nil, fmt.Errorf("the file is locked: %w; try again when that has closed it, or use a copy", h5.ErrLocked)
	case errors.Is(err, h5.ErrMarkedOpen):
		return nil, fmt.Errorf("%w, as by a SWMR writer; if that has ended, clear the mark with `h5clear -s %s`. "+
			"While it runs, only a SWMR reader (h5py's `swmr=True`) can open the file: wait, or clear a copy",
			h5.ErrMarkedOpen, quote.Word(name))
	}
	return file, err
}
