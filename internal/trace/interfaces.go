package trace

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// interfaceOf returns the library that a program's own code calls, as far as the watcher's hints tell. xarray and
// pandas reach HDF5 through other modules, and xarray has no object of its own, but both load pandas.
func interfaceOf(hints int64, throughNetCDF bool) string {
	has := func(bits int64) bool { return hints&bits == bits }
	switch {
	case throughNetCDF && has(loadedNetCDF4|loadedPandas):
		return record.InterfaceNetCDF4OrXarray
	case throughNetCDF && has(loadedNetCDF4):
		return record.InterfaceNetCDF4
	case has(fromH5py):
		return record.InterfaceH5py
	case has(fromPyTables | loadedPandas):
		return record.InterfacePyTablesOrPandas
	case has(fromPyTables):
		return record.InterfacePyTables
	case has(fromRhdf5):
		return record.InterfaceR
	case has(loadedInterpreter): // the program calls some other binding
		return ""
	case throughNetCDF && has(loadedNetCDFFortran):
		return record.InterfaceNetCDFFortran
	case throughNetCDF:
		return record.InterfaceNetCDFC
	case has(loadedHDF5Fortran):
		return record.InterfaceFortran
	}
	return record.InterfaceC
}

// scriptSigns says which libraries a Python script shows signs of calling.
type scriptSigns struct{ h5py, h5netcdf, netCDF4, xarray, pyTables, pandas bool }

// pythonImport matches what a statement imports, or the module that it imports from.
var pythonImport = regexp.MustCompile(`(?:^|;)\s*(?:from\s+(\w+)|import\s+([^;]*))`)

func signsIn(script string) (s scriptSigns) {
	imported := map[string]bool{}
	for line := range strings.Lines(script) {
		line, _, _ = strings.Cut(line, "#")
		mentions := func(word string) bool { return strings.Contains(line, word) }
		// Many scripts import pandas for other work, so only its calls for HDF5 count.
		s.pandas = s.pandas || mentions("HDFStore") || mentions("read_hdf") || mentions("to_hdf")
		s.h5netcdf = s.h5netcdf || mentions("h5netcdf")
		if !mentions("import") {
			continue
		}
		for _, match := range pythonImport.FindAllStringSubmatch(line, -1) {
			for item := range strings.SplitSeq(match[1]+match[2], ",") {
				path, _, _ := strings.Cut(strings.TrimSpace(item), " ")
				module, _, _ := strings.Cut(path, ".")
				imported[module] = true
			}
		}
	}
	s.h5py = imported["h5py"]
	s.netCDF4 = imported["netCDF4"]
	s.xarray = imported["xarray"]
	s.pyTables = imported["tables"]
	return s
}

// settle returns the one library that the script calls, if it shows signs of only one of those in question.
func (s scriptSigns) settle(found, file string) string {
	isNetCDF := strings.HasPrefix(filepath.Ext(file), ".nc")
	switch {
	case found == record.InterfaceNetCDF4OrXarray && s.xarray && !s.netCDF4:
		return record.InterfaceXarray
	case found == record.InterfaceNetCDF4OrXarray && s.netCDF4 && !s.xarray:
		return record.InterfaceNetCDF4
	case found == record.InterfacePyTablesOrPandas && s.pandas && !s.pyTables:
		return record.InterfacePandas
	case found == record.InterfacePyTablesOrPandas && s.pyTables && !s.pandas:
		return record.InterfacePyTables
	case found == record.InterfaceH5py && s.xarray && !s.h5py && (s.h5netcdf || isNetCDF):
		return record.InterfaceXarrayOnH5py
	}
	return found
}

// readScript returns the start of a regular file, and "" for anything else. Opening a named pipe must not wait.
func readScript(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // read-only
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, units.MiB)) // what could be read is enough
	return string(text)
}
