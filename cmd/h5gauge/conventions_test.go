package main

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/rewrite"
)

func (w workplace) requireNote(result rewrite.Result, texts ...string) {
	w.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(result.Notes, "\n"), text) {
			w.Errorf("no note says %q: %q", text, result.Notes)
		}
	}
}

// Both stores have the same rows, in chunks so small that any advice would be for larger ones.
const pandasStores = `import pandas as pd, tables
frame = pd.DataFrame({'k': np.random.default_rng(0).integers(0, 1000, 20000)})
frame.to_hdf('made.h5', key='df', format='table', data_columns=['k'])
tables.copy_file('made.h5', 'in.h5', chunkshape=(16,), propindexes=True)
tables.copy_file('made.h5', 'unindexed.h5', chunkshape=(16,))
with tables.open_file('in.h5', 'a') as f:
    f.create_carray('/', 'other', obj=np.arange(5000))`

func TestIndexedTablesStillAnswerQueries(t *testing.T) {
	w := newWorkplace(t)
	w.python(pandasStores)
	w.refuses("h5gauge rechunk in.h5 x.h5 --chunk 1000", "/df/table", "ptrepack --propindexes")
	w.refuses("h5gauge rechunk in.h5 x.h5 --dataset df/_i_table/k/sorted --chunk 1,64", "ptrepack --propindexes")

	globbed := w.rechunk("in.h5 globbed.h5 --dataset '**' --chunk 3KiB")
	w.requireLayouts(globbed, "/other 384 none")
	w.requireNote(globbed, "/df/table is left unchanged", "part of a PyTables index")
	filtered := w.rechunk("in.h5 filtered.h5 --dataset '**' --filter shuffle,gzip:2")
	if got := layouts(filtered); !strings.Contains(got, "/df/table 16 shuffle,gzip:2") || len(filtered.Datasets) < 20 {
		t.Errorf("a new filter gave %s", got)
	}

	const read = " --read : --no-save"
	w.run(0, "h5gauge explain unindexed.h5"+read).says("Rechunk it to", "A chunk of")
	told := w.run(0, "h5gauge explain in.h5"+read).says("No other chunk is considered").stdout.String()
	if told = strings.Join(strings.Fields(told), " "); strings.Contains(told, "Rechunk it") || strings.Contains(told, "A chunk of") {
		t.Errorf("explain advises a chunk:\n%s", told)
	}
	w.run(0, "h5gauge explain in.h5 --chunk 1000"+read).says("would refuse this layout")
	w.run(0, "h5gauge tune in.h5 --budget 2s --apply tuned.h5"+read).says("advises no new layout")
	w.refuses("h5gauge tune in.h5 --filter szip"+read, "PyTables cannot use filter szip")

	w.run(0, "h5gauge tune unindexed.h5 --read : --budget 2s --out advice.h5")
	advised := w.rechunk("in.h5 advised.h5 --advice advice.h5")
	w.requireLayouts(advised, "")
	w.requireNote(advised, "/df/table is left unchanged")

	w.python(`import pandas as pd
frame = pd.read_hdf('made.h5')
for name in 'globbed.h5', 'filtered.h5', 'advised.h5':
    with pd.HDFStore(name) as store:
        assert store.get_storer('df').table.will_query_use_indexing('k == 7')
        for k in range(0, 1000, 200):
            assert store.select('df', f'k == {k}').equals(frame[frame.k == k]), (name, k)
        store.append('df', frame[:100])
        assert len(store.select('df', 'index < 50')) == 100`)
}

const maskedVariables = `import netCDF4
values = np.random.default_rng(0).normal(280, 5, (64, 64))
with netCDF4.Dataset('in.nc', 'w') as f:
    f.createDimension('t', None)
    f.createDimension('x', 64)
    def variable(name, values, fill=None, **attributes):
        v = f.createVariable(name, 'f4', ('t', 'x'), fill_value=fill, chunksizes=(16, 64))
        v.setncatts(attributes)
        v[:] = values
    variable('filled', np.ma.masked_greater(values, 283), -999.9, _ChunkSizes=np.int32([16, 64]))
    variable('nan', np.where(values > 283, np.nan, values))
    variable('bounded', values.clip(max=283.3), valid_max=np.float32(283.3))
    f.createVariable('names', str, 't', fill_value='none')[63] = 'z'`

func TestNetCDFReadsWhatItRead(t *testing.T) {
	w := newWorkplace(t)
	w.python(maskedVariables)
	w.refuses("h5gauge rechunk in.nc x.nc --dataset names --filter blosc", "/names", "variable-length")
	w.requireNote(w.rechunk("in.nc szip.nc --dataset '**' --filter szip"), "/names is left unchanged")
	w.requireNote(w.rechunk("in.nc lzf.nc --filter lzf"), "needs that plugin")
	w.rechunk("in.nc chunked.nc --chunk t=64,x=8")

	for flags, reason := range map[string]string{
		"filled --filter zfp:accuracy=0.01":     "_FillValue",
		"nan --filter scaleoffset:digits=0":     "NaN",
		"bounded --filter scaleoffset:digits=0": "valid_max",
	} {
		w.run(1, "h5gauge rechunk in.nc x.nc --no-verify --dataset "+flags).says(reason)
	}
	w.requireLayouts(w.rechunk("in.nc lossy.nc --dataset filled --filter scaleoffset:digits=2"), "/filled 16,64 scaleoffset:digits=2")
	if left := w.glob("x.nc"); len(left) > 0 {
		t.Errorf("a refusal left %q", left)
	}

	w.python(`import netCDF4
old = netCDF4.Dataset('in.nc')
for name in 'szip.nc', 'chunked.nc', 'lossy.nc':
    new = netCDF4.Dataset(name)
    assert list(new.variables) == list(old.variables) and list(new['names'][62:]) == ['none', 'z']
    assert (new['filled'][:].mask == old['filled'][:].mask).all() and abs(new['filled'][:] - old['filled'][:]).max() < 0.011
    assert list(new['filled']._ChunkSizes) == new['filled'].chunking(), name
assert netCDF4.Dataset('chunked.nc')['filled'].chunking() == [64, 8]`)
}

func TestASizeIsAChunkOfThatSizeOnAGrowingAxis(t *testing.T) {
	w := newWorkplace(t)
	w.python(`with h5py.File('in.h5', 'w') as f:
    f.create_dataset('empty', (0, 4), 'f4', maxshape=(None, 4))
    f.create_dataset('short', data=[1.0], maxshape=(None,), chunks=(2,))
    f.create_dataset('fixed', data=[1.0, 2.0])`)
	w.requireLayouts(w.faithful("--dataset '*' --chunk 64KiB"), "/empty 4096,4 none; /fixed 2 none; /short 8192 none")
	w.run(0, "h5gauge explain in.h5:short --chunk 64KiB --no-save").says("Chunk 8192")
	w.run(0, "h5gauge explain --shape 10 --extendable --chunk 64KiB --no-save").says("Chunk 16384")
}

// JLD2 writes a compressed array as one chunk, in the format of HDF5 1.10. It reads no other index of that format.
func TestJLD2GetsAnIndexThatItReads(t *testing.T) {
	w := newWorkplace(t)
	w.python(`with h5py.File('in.h5', 'w', userblock_size=512, libver='latest') as f:
    f.create_dataset('x', data=np.arange(1000), chunks=(1000,), compression='gzip')
open('in.h5', 'r+b').write(b'HDF5-based Julia Data Format, version 0.2.0')`)
	w.faithful("--chunk 100")
	if out := string(w.read("out.h5")); !strings.Contains(out, "TREE") || strings.Contains(out, "FAHD") {
		t.Error("the chunks are not indexed by a version 1 B-tree")
	}
}
