package trace

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/native/preload"
	"github.com/h5gauge/h5gauge/internal/record"
)

func TestAScriptSettlesTheInterface(t *testing.T) {
	const either, tables = record.InterfaceNetCDF4OrXarray, record.InterfacePyTablesOrPandas
	for _, c := range []struct{ found, script, want string }{
		{either, "import sys, xarray as xr", "xarray"},
		{either, "import pandas\nfrom netCDF4 import Dataset\n# import xarray", "netcdf4"},
		{either, "import netCDF4; import xarray.backends", either},
		{either, "from mine import xarray", either},
		{tables, "import pandas as pd\npd.read_hdf(name)", "pandas"},
		{tables, "import pandas\nif new:\n    import tables as tb", "pytables"},
		{tables, "import tables, pandas\npandas.HDFStore(name)", tables},
		{"h5py", "import xarray\nxarray.open_dataset(name, engine='h5netcdf')", record.InterfaceXarrayOnH5py},
		{"h5py", "import xarray, anndata", "h5py"},
		{"c", "import xarray", "c"},
	} {
		if got := signsIn(c.script).settle(c.found, "a.h5"); got != c.want {
			t.Errorf("%q with %q becomes %q, want %q", c.found, c.script, got, c.want)
		}
	}
}

// Each of these programs writes one dataset for each library, in a file that is named after its interface.
var interfacePrograms = []struct {
	source, text, build string
	files               int
}{
	{"plain.py", `import h5py, netCDF4, tables
h5py.File("h5py", "w")["d"] = [1]
with tables.open_file("pytables", "w") as f: f.create_array("/", "d", [1])
with netCDF4.Dataset("netcdf4", "w") as f: f.createVariable("d", "i4", f.createDimension("x", 1))[:] = 1`, "", 3},
	{"above.py", `import os, pandas, xarray
os.mkdir("out"); os.chdir("out")
pandas.Series([1]).to_hdf("pandas", key="d")
xarray.Dataset({"d": ("x", [1])}).to_netcdf("xarray", engine="netcdf4")`, "", 2},
	{"both.c", `#include <hdf5.h>
#include <netcdf.h>
int main(void) {
    int n, x, v, one = 1;
    hid_t f = H5Fcreate("c", H5F_ACC_EXCL, 0, 0), s = H5Screate_simple(1, (hsize_t[]){1}, 0);
    H5Dwrite(H5Dcreate2(f, "d", H5T_NATIVE_INT, s, 0, 0, 0), H5T_NATIVE_INT, 0, 0, 0, &one);
    nc_create("netcdf-c", NC_NETCDF4, &n); nc_def_dim(n, "x", 1, &x); nc_def_var(n, "d", NC_INT, 1, &x, &v);
    return nc_put_var_int(n, v, &one) || nc_close(n);
}`, "gcc -I/usr/include/hdf5/serial both.c -lnetcdf -lhdf5_serial", 2},
	{"both.f90", `use hdf5
use netcdf
integer(hid_t) :: f, s, d
integer :: e, n, x, v
call h5open_f(e); call h5fcreate_f("fortran", H5F_ACC_EXCL_F, f, e); call h5screate_simple_f(1, [1_hsize_t], s, e)
call h5dcreate_f(f, "d", H5T_NATIVE_INTEGER, s, d, e); call h5dwrite_f(d, H5T_NATIVE_INTEGER, [1], [1_hsize_t], e)
e = nf90_create("netcdf-fortran", NF90_NETCDF4, n); e = nf90_def_dim(n, "x", 1, x)
e = nf90_def_var(n, "d", NF90_INT, [x], v); e = nf90_put_var(n, v, [1]); e = nf90_close(n)
end`, "gfortran -I/usr/include -I/usr/include/hdf5/serial both.f90 -lnetcdff -lhdf5_serial_fortran", 2},
}

func TestTheInterfaceOfRealPrograms(t *testing.T) {
	library, err := preload.Library()
	must(t, err)
	for _, p := range interfacePrograms {
		t.Run(p.source, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			run := func(variables []string, words ...string) {
				cmd := exec.Command(words[0], words[1:]...)
				cmd.Dir = dir
				cmd.Env = append(append(os.Environ(), "PATH=/usr/bin:/bin", "OPENBLAS_NUM_THREADS=1"), variables...)
				if output, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, output)
				}
			}
			must(t, os.WriteFile(filepath.Join(dir, p.source), []byte(p.text), 0o600))
			program := []string{"/usr/bin/python3", p.source}
			if p.build != "" {
				run(nil, "/bin/sh", "-c", p.build)
				program = []string{"./a.out"}
			}
			logs := &logFolder{path: t.TempDir(), totalBytes: maxLogBytes}
			began := time.Now()
			settings := Watch{CacheBytes: -1, CacheSlots: -1}.settingsVariable(began, logs, nil)
			run([]string{preloadVariable(library), settings}, program...)
			trace := &record.Trace{Seconds: time.Since(began).Seconds()}
			summarise(&record.Record{Section: trace}, logs)

			files := map[string]bool{}
			for _, d := range trace.Datasets {
				files[d.File] = true
				expect(t, filepath.Base(d.File), d.Interface)
			}
			if len(files) != p.files {
				t.Errorf("the trace has datasets in %v", files)
			}
		})
	}
}
