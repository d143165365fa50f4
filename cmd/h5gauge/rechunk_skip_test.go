package main

import "testing"

func TestSkipExistingTrustsOnlyWhatItWouldWrite(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import os, netCDF4
for year in 1, 2:
    os.mkdir(f'y{year}')
    values = np.arange(64.)
    values[37] = year
    with h5py.File(f'y{year}/a.h5', 'w') as f: f['d'] = values
    with netCDF4.Dataset(f'y{year}/b.nc', 'w', format='NETCDF3_CLASSIC') as f:
        f.createDimension('x', None)
        f.createVariable('d', 'f8', ('x',))[:] = values`)
	const flags = " --dataset d --skip-existing --chunk "
	w.run(0, "h5gauge rechunk y1/* out/"+flags+"8; cp -r out plain").says("Wrote 2 files")
	w.run(0, "h5gauge rechunk y1/* out/"+flags+"8").says("Skipped 2 files")
	w.run(0, "h5gauge rechunk y1/* plain/"+flags+"8").says("Skipped 2 files") // The copies have no stamp.
	w.run(2, "h5gauge rechunk y1/* out/"+flags+"4").says("is not what this command would write", "2 of 2 files failed")
	w.run(2, "h5gauge rechunk y2/* out/"+flags+"8").says("values differ", "2 of 2 files failed")

	// The input gets other values, and keeps its inode, size and time of modification.
	w.run(2, "touch -r y1/a.h5 y2/a.h5; cp -p y2/a.h5 y1/; h5gauge rechunk y1/* out/"+flags+"8").
		says("out/a.h5 exists", "values differ", "Skipped 1 file")
	w.run(0, "h5gauge rechunk y2/* out/ --force"+flags+"8").says("Wrote 2 files", "Verified")
	w.python("assert h5py.File('out/a.h5')['d'][37] == h5py.File('out/b.nc')['d'][37] == 2")

	const lossy = flags + "8 --filter scaleoffset:digits=2"
	w.run(0, "h5gauge rechunk y1/a.h5 lossy/"+lossy+"; cp -r lossy copied")
	w.run(0, "h5gauge rechunk y1/a.h5 copied/"+lossy).says("Skipped 1 file", "was not compared")
	w.run(2, "touch -d yesterday copied/*; h5gauge rechunk y1/a.h5 copied/"+lossy).says("it is older")
}

func TestSkipExistingNoticesAChangedSourceOfAVirtualDataset(t *testing.T) {
	w := newWorkplace(t)
	w.python(`with h5py.File('source.h5', 'w') as f: f['d'] = np.arange(64.)
layout = h5py.VirtualLayout((64,), 'f8')
layout[:] = h5py.VirtualSource('source.h5', 'd', (64,))
with h5py.File('v.h5', 'w') as f: f.create_virtual_dataset('d', layout)`)
	const rechunk = "h5gauge rechunk v.h5 out/ --dataset d --chunk 8 --skip-existing"
	w.run(0, rechunk+" && "+rechunk).says("Wrote", "Skipped 1 file")
	w.python("with h5py.File('source.h5', 'a') as f: f['d'][37] = -1")
	w.run(2, rechunk).says("values differ")
}
