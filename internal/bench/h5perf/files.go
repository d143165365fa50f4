package h5perf

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/internal/record"
)

const (
	posixFile = "#sio_tmp.posix"
	hdf5File  = "#sio_tmp.h5"
)

// Folder returns where the files go: the given folder, or else HDF5_PREFIX, in a subfolder named by USER
// or LOGIN if that exists or can be made, or else the current one. It also reports whether it made one.
func Folder(given string) (dir string, made bool) {
	if given != "" {
		return given, false
	}
	prefix := os.Getenv("HDF5_PREFIX")
	user := cmp.Or(os.Getenv("USER"), os.Getenv("LOGIN"))
	if prefix == "" || user == "" {
		return prefix, false
	}
	own := prefix + "/" + user
	err := os.Mkdir(own, 0o755)
	if err != nil && !errors.Is(err, os.ErrExist) {
		return prefix, false
	}
	return own, err == nil
}

// Deliver moves the kept files from the scratch folder to dir, where scripts expect them.
func (o *Options) Deliver(rec *record.Record, dir string) error {
	for _, c := range rec.Cases {
		if c.HDF5() && len(c.Files) > 0 {
			if err := o.removeEarlier(dir); err != nil {
				return err
			}
		}
		for i, path := range c.Files {
			target := filepath.Join(dir, filepath.Base(path))
			if err := os.Rename(path, target); err != nil {
				return err
			}
			c.Files[i] = target
			if !c.HDF5() {
				_ = os.Chmod(target, 0o600) // as the original makes it, where the file system has modes
			}
		}
	}
	return nil
}

// removeEarlier removes an earlier run's HDF5 files, or the library would open the extra members of a larger
// family.
func (o *Options) removeEarlier(dir string) error {
	earlier, err := drivers.Files(o.Driver, filepath.Join(dir, hdf5File))
	if err != nil {
		return err
	}
	for _, path := range earlier {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
