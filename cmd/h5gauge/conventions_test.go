package main

import (
	"fmt"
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
	w.run(0, "h5gauge explain unindexed.h5"+read).says("Rechunk it to", "With a chunk of")
	told := w.run(0, "h5gauge explain in.h5"+read).says("No other chunk is considered").stdout.String()
	if told = strings.Join(strings.Fields(told), " "); strings.Contains(told, "Rechunk it") || strings.Contains(told, "With a chunk of") {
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

// writesZFP reports whether this libhdf5 has the zfp plugin, which conda-forge's builds lack.
func (w workplace) writesZFP() bool {
	return !strings.Contains(w.run(0, oneRun+"--shape 64K --chunk 64K --filter zfp:accuracy=1 2>&1 || true").stdout.String(), "cannot write filter zfp")
}

func TestNetCDFReadsWhatItRead(t *testing.T) {
	w := newWorkplace(t)
	w.python(maskedVariables)
	w.refuses("h5gauge rechunk in.nc x.nc --dataset names --filter blosc", "/names", "variable-length")
	w.requireNote(w.rechunk("in.nc szip.nc --dataset '**' --filter szip"), "/names is left unchanged")
	w.requireNote(w.rechunk("in.nc lzf.nc --filter lzf"), "needs that plugin")
	w.rechunk("in.nc chunked.nc --chunk t=64,x=8")

	refusals := map[string]string{"nan --filter scaleoffset:digits=0": "NaN", "bounded --filter scaleoffset:digits=0": "valid_max"}
	if w.writesZFP() {
		refusals["filled --filter zfp:accuracy=0.01"] = "_FillValue"
	}
	for flags, reason := range refusals {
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

func TestALossyFilterKeepsMissingCellsOrWritesNothing(t *testing.T) {
	for seed := range 2 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorkplace(t)
			w.run(0, fmt.Sprint(script("awkward.py"), " ", seed, " in.h5"))
			filters := "scaleoffset:digits=0"
			if w.writesZFP() {
				filters += " zfp:accuracy=0.5"
			}
			// HDF5 1.14 cannot read back all that its scale-offset filter writes.
			w.run(0, `for name in filled marked nan bounded; do for filter in `+filters+`; do
    h5gauge rechunk in.h5 $name-${filter%:*}.out --dataset missing/$name --filter $filter 2>log ||
        grep -E '(which values are missing|failure during read).*nothing was written' log || exit
done; done`)
			w.python(`import glob
def missing(d):
    marker = d.attrs.get('_FillValue', d.attrs.get('missing_value', np.nan))
    return np.isnan(d) | (d[()] == marker) | (d[()] > d.attrs.get('valid_max', np.inf))
written = glob.glob('*.out')
assert 'filled-scaleoffset.out' in written
for name in written:
    old, new = (h5py.File(f)['missing'][name.split('-')[0]] for f in ('in.h5', name))
    assert missing(old).any() and (missing(old) == missing(new)).all(), name`)
		})
	}
}

func TestASizeIsAChunkOfThatSizeOnAGrowingAxis(t *testing.T) {
	w := newWorkplace(t)
	w.python(`with h5py.File('in.h5', 'w') as f:
    f.create_dataset('empty', (0, 4), 'f4', maxshape=(None, 4))
    f.create_dataset('short', data=[1.0], maxshape=(None,), chunks=(2,))
    f.create_dataset('fixed', data=[1.0, 2.0])`)
	w.requireLayouts(w.faithful("--dataset '*' --chunk 64KiB"), "/empty 4096,4 none; /fixed 2 none; /short 8192 none")
	w.run(0, "h5gauge explain in.h5:short --chunk 64KiB --no-save").says("Chunk 8,192 elements")
	w.run(0, "h5gauge explain --shape 10 --extendable --chunk 64KiB --no-save").says("Chunk 16,384 elements")
}

// JLD2 writes a compressed array as one chunk, in the format of HDF5 1.10. It reads no other index of that format.
func TestJLD2GetsAFileThatItReadsAndWillNotEdit(t *testing.T) {
	w := newWorkplace(t)
	w.python(`with h5py.File('in.h5', 'w', userblock_size=512, libver='latest') as f:
    f.create_dataset('x', data=np.arange(1000), chunks=(1000,), compression='gzip')
open('in.h5', 'r+b').write(b'HDF5-based Julia Data Format, version 0.2.0')`)
	w.requireNote(w.rechunk("in.h5 out.h5 --chunk 100"), "will refuse to add to it")
	w.run(0, "h5diff in.h5 out.h5")
	const chunkTree = "TREE\x01"
	out := string(w.read("out.h5"))
	if !strings.Contains(out, chunkTree) || strings.Contains(out, "FAHD") {
		t.Error("the chunks are not indexed by a version 1 B-tree")
	}
	if version := out[512+8]; version != 0 {
		t.Errorf("the superblock has version %d, so JLD2 would edit the file", version)
	}
}

// JLD2 keeps each object's Julia type in an attribute, and leaves out the message from which libhdf5 counts them.
func TestAttributesThatTheLibraryDoesNotCountAreCopied(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import ctypes
with h5py.File('in.h5', 'w', libver='latest') as f:
    f.create_dataset('d', data=np.arange(10), track_times=False).attrs['julia_type'] = 7
    start = h5py.h5o.get_info(f['d'].id).addr
image = bytearray(open('in.h5', 'rb').read())
first = start + 6 + (1 << (image[start + 5] & 3))
end = first + int.from_bytes(image[start + 6 : first], 'little')
image[image.index(bytes([0x15, 18, 0]), first, end)] = 0  # the attribute info message becomes a null one
checksum = ctypes.CDLL(h5py.defs.__file__).H5_checksum_metadata
checksum.argtypes, checksum.restype = (ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint32), ctypes.c_uint32
image[end : end + 4] = checksum(bytes(image[start:end]), end - start, 0).to_bytes(4, 'little')
open('in.h5', 'wb').write(image)
attributes = h5py.File('in.h5')['d'].attrs
assert len(attributes) == 0 and list(attributes) == ['julia_type']`)
	w.faithful("--chunk 5")
	w.python("assert h5py.File('out.h5')['d'].attrs['julia_type'] == 7")
}

// JLD2 asks for strings to be filled only if a fill value is set. libhdf5 always fills them, and stores that.
func TestStringsWithAFillTimeThatTheLibraryReplaces(t *testing.T) {
	w := newWorkplace(t)
	w.python(`with h5py.File('in.h5', 'w') as f:
    f['strings'] = ['a', 'bc']
image = open('in.h5', 'rb').read()
on_allocation, if_set = (bytes([2, 2, when, 1, 0, 0, 0, 0]) for when in (0, 2))  # the fill value message
assert image.count(on_allocation) == 1
open('in.h5', 'wb').write(image.replace(on_allocation, if_set))
with h5py.File('in.h5', 'a') as f:
    assert f['strings'].id.get_create_plist().get_fill_time() == h5py.h5d.FILL_TIME_IFSET
    f['d'] = np.arange(10)`)
	if result := w.rechunk("in.h5 out.h5 --dataset d --chunk 5"); !result.Verified {
		t.Errorf("got %+v", result)
	}
	w.python("assert list(h5py.File('out.h5')['strings']) == [b'a', b'bc']")
}
