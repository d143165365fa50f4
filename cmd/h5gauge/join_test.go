package main

import (
	"slices"
	"strings"
	"testing"
)

// dayMaker defines day(), which writes some steps of one netCDF series. Every value depends on its step.
const dayMaker = `
import netCDF4
def day(name, steps, chunk=(1, 3, 4), edit=None, format='NETCDF4'):
    steps = np.array(steps, int)
    with netCDF4.Dataset(name, 'w', format=format) as f:
        f.title, f.history = 'series', name
        f.createDimension('time', None); f.createDimension('y', 3); f.createDimension('x', 4)
        f.createVariable('y', 'f4', ('y',))[:] = [10, 20, 30]
        f.createVariable('time', 'f8', ('time',))[:] = steps
        f['time'].units = 'days since 2000-01-01'
        v = f.createVariable('v', 'f4', ('time', 'y', 'x'), zlib=True, chunksizes=chunk, fill_value=-1)
        v[:] = steps[:, None, None] * 12 + np.arange(12).reshape(3, 4)
        v.units = 'K'
        if edit: edit(f)
`

func TestInputsOfUnequalLengthAndChunksJoinInTheOrderOfTheirCoordinate(t *testing.T) {
	w := newWorkplace(t)
	w.python(dayMaker + `
def more(f):
    steps = f['time'][:]
    names = f.createVariable('name', str, ('time',))
    for i, step in enumerate(steps): names[i] = 'day %d' % step
    f.createVariable('across', 'i2', ('x', 'time'))[:] = np.tile(steps, (4, 1))
    short = f.createVariable('short', 'i4', ('time',), fill_value=-7)
    if len(steps): short[0] = steps[0]
day('a.nc', range(5, 12), (3, 2, 3), more); day('b.nc', range(5), edit=more); day('c.nc', [], edit=more)
day('d.nc', range(20, 23), (8, 1, 1), more)
open('list', 'wb').write(b'\xef\xbb\xbfb.nc\r\n\r\n c.nc \r\nd.nc')`)
	w.run(0, "chmod 644 *.nc; chmod 600 d.nc")
	result := w.rechunk("a.nc --files-from - all.nc --join time --chunk time=4,y=2,x=2 < list")
	if !result.Verified || !slices.Equal(result.Joined.Inputs, []string{"b.nc", "a.nc", "d.nc", "c.nc"}) || result.Joined.Length != 15 {
		t.Errorf("%+v, %+v", result, result.Joined)
	}
	w.python(`
import netCDF4, os
f = netCDF4.Dataset('all.nc')
steps = np.r_[0:12, 20:23]
assert (f['time'][:] == steps).all() and f.dimensions['time'].isunlimited() and f.history == 'b.nc'
assert (f['v'][:] == steps[:, None, None] * 12 + np.arange(12).reshape(3, 4)).all() and f['v'].chunking() == [4, 2, 2]
assert list(f['name'][:]) == ['day %d' % s for s in steps] and (f['across'][:] == steps).all()
assert list(f['short'][:].filled()) == [s if s in (0, 5, 20) else -7 for s in steps]
assert list(f['y'][:]) == [10, 20, 30] and os.stat('all.nc').st_mode & 0o777 == 0o600`)
	w.run(0, "h5gauge rechunk [a-d].nc dry.nc --join 0 --dry-run && test ! -e dry.nc").fitsTheTerminal().says(
		"4 files joined along axis time", "gap between a.nc and d.nc", "These differ in other inputs: history.", "Nothing was written")
}

func TestAJoinNamesTheTwoFilesAndTheVariableThatDiffer(t *testing.T) {
	w := newWorkplace(t)
	w.python(dayMaker + `
day('a.nc', [0, 1]); day('b.nc', [2]); day('overlap.nc', [1, 2])
def values(f): f['y'][0] = 11
day('values.nc', [2], edit=values)
day('units.nc', [2], edit=lambda f: f['v'].setncattr('units', 'degC'))
day('far.nc', [2], edit=lambda f: f['y'].setncattr('units', 'km'))
day('marked.nc', [2], edit=lambda f: f['y'].setncattr('missing_value', np.float32(20)))
day('packed.nc', [2], edit=lambda f: f['v'].setncattr('scale_factor', 2.0))
day('extra.nc', [2], edit=lambda f: f.createVariable('w', 'f4'))
with h5py.File('tables.h5', 'w') as f: f['d'] = [1]; f.attrs['PYTABLES_FORMAT_VERSION'] = '2.1'`)
	for other, texts := range map[string][]string{
		"overlap": {"/time", "overlap"}, "values": {"/y", "values differ"}, "units": {"/v", `"degC"`}, "far": {"/y", `"km"`},
		"marked": {"/y", "missing"}, "packed": {"/v", "--unpack"}, "extra": {"/w", "only the second"},
	} {
		w.refuses("h5gauge rechunk a.nc "+other+".nc out.nc --join time", append(texts, "a.nc and "+other+".nc")...)
	}
	for arguments, text := range map[string]string{
		"a.nc b.nc b.nc --force --join time":       "only ever read",
		"a.nc b.nc out.nc --join depth":            "time, x, y",
		"a.nc b.nc out.nc --stack time":            "already",
		"a.nc missing.nc out.nc --join time":       "missing.nc: no such file",
		"tables.h5 out.h5 --join 0":                "PyTables",
		"--files-from <(yes a.nc) out.nc --join 0": "at most 100,000",
	} {
		w.refuses("h5gauge rechunk "+arguments, text)
	}
}

func TestPlainFilesJoinByNumberAndStack(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
for i in range(40):
    with h5py.File('p%02d.h5' % i, 'w') as f:
        d = f.create_dataset('g/frames', (4, 4, 50), 'u2', chunks=(1, 4, 50), compression='gzip', fillvalue=9)
        d[:3] = i
        f['stamps'] = np.arange(4) + 4 * i
        f['mask'] = np.eye(4, 50)
        f['label'] = 'the same'
        f['soft'] = h5py.SoftLink('/mask')`)
	w.refuses("h5gauge rechunk p*.h5 --join 0 --force", "p39.h5", "looks like an input")
	w.run(0, "ulimit -n 40; h5gauge rechunk p*.h5 joined.h5 --join 0 --threads 2 && h5gauge rechunk p*.h5 stacked.h5 --stack scan --chunk scan=8")
	w.python(`
frames = np.full((40, 4, 4, 50), 9); frames[:, :3] = np.arange(40)[:, None, None, None]
f = h5py.File('joined.h5')
assert np.array_equal(f['g/frames'], frames.reshape(160, 4, 50)) and np.array_equal(f['stamps'], np.arange(160))
assert np.array_equal(f['soft'], np.eye(4, 50)) and f['label'][()] == b'the same'
f = h5py.File('stacked.h5')
assert np.array_equal(f['g/frames'], frames) and f['g/frames'].chunks[0] == 8 and f['g/frames'].dims[0].label == 'scan'
assert np.array_equal(f['stamps'], np.arange(160).reshape(40, 4)) and list(f['label']) == [b'the same'] * 40`)
}

func TestAStackOfNetCDFFilesHasANewDimension(t *testing.T) {
	w := newWorkplace(t)
	w.python(dayMaker + `
for name, member, format in ('a.nc', 7, 'NETCDF4'), ('b.nc', 3, 'NETCDF3_CLASSIC'):
    def more(f):
        f['v'][0] = member
        f['v'].coordinates = 'height member'
        f.createVariable('height', 'f4')[:] = 2
        f.createVariable('member', 'i4')[:] = member
    day(name, [0, 1], edit=more, format=format)`)
	w.run(0, "h5gauge rechunk a.nc b.nc run.nc --stack run && h5gauge rechunk a.nc b.nc member.nc --stack member")
	w.python(`
import netCDF4
for axis, members in ('run', [7, 3]), ('member', [3, 7]):
    with netCDF4.Dataset(axis + '.nc') as f:
        assert f['v'].dimensions == (axis, 'time', 'y', 'x') and list(f['v'][:, 0, 0, 0]) == members
        assert f['member'].dimensions == (axis,) and list(f['member'][:]) == members
        assert f['y'].dimensions == ('y',) and f['height'].dimensions == ()
    f = h5py.File(axis + '.nc')
    assert all(h5py.h5ds.is_attached(f['v'].id, f[name].id, a) for a, name in enumerate([axis, 'time', 'y', 'x']))`)
}

func TestAVirtualDatasetBecomesARealOne(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
import os
os.mkdir('far')
numbers = h5py.VirtualLayout((4, 6, 5), 'f4')
for i in range(3):
    with h5py.File('s%d.h5' % i, 'w') as f: f.create_dataset('s', data=np.full((6, 5), i, 'i2'), chunks=(4, 5), compression='gzip')
    numbers[i] = h5py.VirtualSource('s%d.h5' % i, 's', (6, 5))
with h5py.File('in.h5', 'w') as f: f.create_virtual_dataset('v', numbers, fillvalue=-1).attrs['a'] = 5`)
	w.run(0, "chmod 600 s1.h5")
	if result := w.rechunk("in.h5 far/out.h5 --chunk 4,2,2 --filter gzip:1"); !result.Verified || !strings.HasPrefix(layouts(result), "/v 4,2,2") {
		t.Errorf("%+v", result)
	}
	w.refuses("h5gauge rechunk in.h5 s0.h5 --force --chunk 4,2,2", "only ever read")
	w.run(0, "rm s1.h5; test $(stat -c %a far/out.h5) = 600")
	w.refuses("h5gauge rechunk in.h5 out.h5 --dataset v --chunk 4,2,2", "s1.h5")
	w.python(`
v = h5py.File('far/out.h5')['v']
assert not v.is_virtual and v.attrs['a'] == 5 and (v[:] == np.array([0, 1, 2, -1])[:, None, None]).all()`)
}
