package main

import "testing"

const oneRun = "h5gauge run --backend sec2 --repeat 1 --no-sync --page-cache warm --no-save "

func TestLZFNeedsNoPluginInWorkers(t *testing.T) {
	w := newWorkplace(t)
	out := w.run(0, "HDF5_PLUGIN_PATH=$PWD "+oneRun+"--shape 256K --chunk 64K --filter shuffle,lzf --workers 2 --json")
	c := decode[summary](w, out.stdout.Bytes()).Cases[0]
	if !c.Verified || c.Filters != "shuffle,lzf" || c.FileBytes >= 4*64<<10 {
		t.Errorf("got %+v", c)
	}
}

func TestAMissingPluginIsNamedAndExplainNeedsNone(t *testing.T) {
	w := newWorkplace(t)
	w.python(`with h5py.File('d.h5', 'w') as f:
    d = f.create_dataset('d', (8, 64), 'f4', chunks=(1, 64),
        compression=32015, compression_opts=(3,), allow_unknown_filter=True)
    d.id.write_direct_chunk((0, 0), b'zstd')`)
	const bare = "HDF5_PLUGIN_PATH=$PWD "
	w.run(0, bare+"h5gauge explain d.h5 --no-save").says("zstd:3")
	w.run(0, bare+"h5gauge explain d.h5 --no-save --chunk 8,8 --filter blosc:9").says("ignores", "level=0..9")
	w.refuses(bare+"h5gauge tune d.h5", "d.h5: dataset /d", "hdf5plugin")
	w.refuses(bare+oneRun+"--like d.h5", "d.h5", "hdf5plugin")
	w.refuses(bare+oneRun+"--chunk 64K --filter zfp", "hdf5-filter-plugin-zfp-serial")
}

func TestRunMeasuresALossyFilterUnverified(t *testing.T) {
	w := newWorkplace(t)
	w.python("h5py.File('d.h5', 'w').create_dataset('d', data=np.random.rand(64, 64), chunks=(1, 64), scaleoffset=2)")
	w.run(0, oneRun+"--like d.h5 --chunk 8,8").says("is not verified: scaleoffset:digits=2")
}
