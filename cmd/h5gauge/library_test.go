package main

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

func TestANetCDFFileIsReadWithNetCDFsCache(t *testing.T) {
	w := newWorkplace(t)
	caches := w.python(`
import json, netCDF4
with netCDF4.Dataset('no-suffix', 'w') as f:
    f.createDimension('y', 600)
    f.createDimension('x', 500)
    f.createDimension('long', 5 << 20)
    f.createVariable('one', 'f4', ('y', 'x'), zlib=True, chunksizes=(600, 500))[:] = np.arange(500)
    f.createVariable('grown', 'f4', ('long',), zlib=True, chunksizes=(5 << 20,))
with netCDF4.Dataset('no-suffix') as f:
    print(json.dumps({netCDF4.__netcdf4libversion__: {n: f[n].get_var_chunk_cache()[:2] for n in f.variables}}))`)
	type subject struct {
		Library string
		Bytes   int64 `json:"cache_bytes"`
		Slots   int64 `json:"cache_slots"`
	}
	for version, variables := range decode[map[string]map[string][2]int64](w, caches.stdout.Bytes()) {
		for name, cache := range variables {
			o := w.run(0, "h5gauge explain --json --no-save no-suffix:"+name+" --library netcdf:"+version)
			got := decode[struct{ Subject []subject }](w, o.stdout.Bytes()).Subject[0]
			if got != (subject{"netcdf", cache[0], cache[1]}) {
				t.Errorf("%s: got %+v, and netCDF %s has %v", name, got, version, cache)
			}
		}
	}

	const rows = "no-suffix:one --read '1,: count=50'"
	p := w.explained(rows).Patterns[0]
	if p.Predicted.ChunkLoads != 1 || p.Predicted.ReadBytes > 64*units.KiB {
		t.Errorf("netCDF loads the chunk once, and explain says %+v", p.Predicted)
	}
	w.run(0, "h5gauge explain --no-save --library 'HDF5 1.14' "+rows).fitsTheTerminal().
		says("assumed to use HDF5 up to 1.14", "With HDF5 2.0 and later, whose chunk cache", "--library hdf5:2.1")
	w.refuses("h5gauge tune --library netcdf:1.7.2 "+rows, "--library", "netcdf:4.9.3")
}
