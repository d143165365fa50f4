package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

func script(name string) string {
	path, _ := filepath.Abs(filepath.Join("testdata", name))
	return "/usr/bin/python3 " + quote.Word(path)
}

func (w workplace) rechunk(arguments string) rewrite.Result {
	w.Helper()
	return decode[rewrite.Result](w, w.run(0, "h5gauge rechunk --json --force "+arguments).stdout.Bytes())
}

// faithful rewrites in.h5, and has h5py find that only the reported datasets differ, in their layout alone.
func (w workplace) faithful(flags string) rewrite.Result {
	w.Helper()
	before := w.read("in.h5")
	result := w.rechunk("in.h5 out.h5 " + flags)
	var changed []string
	for _, d := range result.Datasets {
		changed = append(changed, d.Name)
	}
	judge := script("same.py")
	if len(result.LeftOut) == 0 {
		judge = "GROW=1 " + judge
	}
	w.run(0, judge+" in.h5 out.h5 "+quote.Command(changed))
	if !result.Verified || !slices.Equal(before, w.read("in.h5")) || result.OutBytes != int64(len(w.read("out.h5"))) {
		w.Errorf("%s: %+v", flags, result)
	}
	return result
}

// layouts returns "name chunk filters" for each dataset.
func layouts(result rewrite.Result) string {
	var lines []string
	for _, d := range result.Datasets {
		lines = append(lines, fmt.Sprint(d.Name, " ", units.List(d.Chunk), " ", d.Filters))
	}
	return strings.Join(lines, "; ")
}

func (w workplace) requireLayouts(result rewrite.Result, want string) {
	w.Helper()
	if got := layouts(result); got != want {
		w.Errorf("got %s\nwant %s", got, want)
	}
}

func TestAwkwardFilesLoseNothing(t *testing.T) {
	for seed := range 8 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorkplace(t)
			flags := w.run(0, fmt.Sprint(script("awkward.py"), " ", seed, " in.h5; chmod 640 in.h5")).stdout.String()
			if result := w.faithful("--dataset '/change/*' " + flags); len(result.Datasets) < 12 {
				t.Errorf("only %s changed", layouts(result))
			}
		})
	}
}

func TestTwoPassesAndContiguousStorageKeepEveryValue(t *testing.T) {
	w := newWorkplace(t)
	w.python(`with h5py.File('in.h5', 'w') as f:
    values = np.random.default_rng(1).integers(99, size=(101, 53, 97)).astype('>f8')
    f.create_dataset('maps', data=values, chunks=(1, 53, 97), compression=1, shuffle=True)
    f.create_dataset('sparse', values.shape, '>f8', chunks=(2, 53, 50), fillvalue=-1)[7:90, :, 60:] = values[7:90, :, 60:]
    f['flat'] = values`)
	w.run(0, "mkdir spill")
	for _, d := range w.faithful("--dataset '*' --chunk 101,3,5 --max-memory 1M --dir spill").Datasets {
		if d.Passes != 2 && d.Name != "/flat" {
			t.Errorf("%+v", d)
		}
	}
	w.run(0, "h5diff in.h5 out.h5 && rmdir spill")
	w.requireLayouts(w.faithful("--dataset '*' --chunk None --filter none --max-memory 1M"), "/flat  none; /maps  none; /sparse  none")
	w.python("assert not any(d.chunks for d in h5py.File('out.h5').values())")
}

const climateFile = `import netCDF4
with netCDF4.Dataset('in.nc', 'w') as f:
    f.title = 'a test'
    for name, size in dict(time=None, level=2, lat=6, lon=8, nv=2).items():
        f.createDimension(name, size)
    f.createVariable('time', 'f8', 'time')[:] = range(20)
    f['time'].bounds = 'time_edges'
    f.createVariable('time_edges', 'f8', ('time', 'nv'))[:] = np.ones((20, 2))
    f.createVariable('land', 'u1', ('lat', 'lon'))[:] = 1
    f.createVariable('tas', 'f4', ('time', 'lat', 'lon'), zlib=True, fill_value=-9, chunksizes=(1, 6, 8))[:15] = np.random.rand(15, 6, 8)
    f.createVariable('wind', 'i2', ('time', 'level', 'lat', 'lon'), chunksizes=(1, 1, 6, 8))[:] = 3
    f.createGroup('g').createVariable('rain', 'f4', ('lon', 'time'), fletcher32=True, chunksizes=(8, 1))[:] = 2
`

func TestAxisNamesChangeEveryVariableAndNothingElse(t *testing.T) {
	w := newWorkplace(t)
	w.python(climateFile)
	result := w.rechunk("in.nc out.nc --chunk 'time=30, lon=99'")
	w.requireLayouts(result, "/g/rain 8,30 fletcher32; /tas 30,6,8 shuffle,gzip:4; /wind 30,1,6,8 none")
	if !strings.Contains(result.Notes[0], "clipped to 8,30") {
		t.Errorf("the notes are %q", result.Notes)
	}
	changed := w.run(1, "diff <(ncdump -s -n x in.nc) <(ncdump -s -n x out.nc)").stdout.String()
	if strings.Count(changed, "\n>") != 3 || strings.Count(changed, "_ChunkSizes") != 6 {
		t.Errorf("ncdump differs in:\n%s", changed)
	}
	w.run(0, "h5diff in.nc out.nc")
	w.python(`import netCDF4
with netCDF4.Dataset('out.nc', 'a') as f:
    f['time'][25] = 1
    assert f['tas'][15:].mask.all() and f['wind'][20:].mask.all() and f['tas'].shape == (26, 6, 8)`)

	w.requireLayouts(w.rechunk("in.nc out.nc --chunk time=4"), "/g/rain 8,4 fletcher32; /tas 4,6,8 shuffle,gzip:4; /wind 4,1,6,8 none")
	w.requireLayouts(w.rechunk("in.nc:time out.nc --chunk time=4"), "/time 4 none")
	w.requireLayouts(w.rechunk("in.nc out.nc --dataset '**/[rt]a*' --filter lzf"), "/g/rain 8,1 lzf; /tas 1,6,8 lzf")
	w.refuses("h5gauge rechunk in.nc x.nc --chunk Time=4", "Time", "lat, level, lon, nv, time")
	w.refuses("h5gauge rechunk in.nc x.nc --chunk nv=1", "bounds", "--dataset")
	w.refuses("h5gauge rechunk in.nc x.nc --dataset tas --chunk none --filter none", "/tas", "can grow")
}

func TestFiltersStayUnlessTheyWouldChangeValues(t *testing.T) {
	w := newWorkplace(t)
	w.python(`with h5py.File('in.h5', 'w') as f:
    values = np.random.default_rng(1).random((40, 64), 'f4')
    f.create_dataset('rounded', data=values, chunks=(1, 64), scaleoffset=2)
    f.create_dataset('szip', data=values, chunks=(1, 64), compression='szip')
    f['plain'] = values
with h5py.File('odd.h5', 'w') as f:
    f['d'] = values
    odd = f.create_dataset('odd', (8,), 'u1', chunks=(4,), compression=40000, compression_opts=(5, 6), allow_unknown_filter=True)
    odd.id.write_direct_chunk((4,), b'secret')`)
	result := w.faithful("--dataset rounded --dataset szip --chunk 20,16")
	if got := layouts(result); !strings.HasPrefix(got, "/rounded 20,16 shuffle,gzip:4; /szip 20,16 szip") || !strings.Contains(result.Notes[0], "lossy") {
		t.Errorf("got %s, with %q", got, result.Notes)
	}

	lossy := w.rechunk("in.h5 out.h5 --dataset plain --chunk 20,16 --filter scaleoffset:digits=1")
	w.python(fmt.Sprintf(`a, b = (h5py.File(name)['plain'][()].astype('f8') for name in ('in.h5', 'out.h5'))
assert abs(a - b).max() == %v > 0.01`, lossy.Datasets[0].MaxError))
	if lossy.Verified {
		t.Error("a lossy copy is called verified")
	}

	w.refuses("h5gauge rechunk odd.h5 x.h5 --dataset odd --chunk 8", "/odd", "40000")
	w.run(0, "h5gauge rechunk odd.h5 x.h5 --dataset d --chunk 8,8").fitsTheTerminal().says("/odd was copied and compared as stored")
	w.python(`odd = h5py.File('x.h5')['odd']
assert odd.id.read_direct_chunk((4,)) == (0, b'secret') and odd.id.get_create_plist().get_filter(0)[:3] == (40000, 1, (5, 6))`)

	w.rechunk("in.h5 zstd.h5 --dataset plain --chunk 7,9 --filter shuffle,zstd")
	w.rechunk("zstd.h5 out.h5 --dataset plain --chunk none --filter none")
	w.run(0, "h5diff in.h5 out.h5")
}

func TestADryRunTellsThePlanAndWritesNothing(t *testing.T) {
	w := newWorkplace(t)
	w.python(`h5py.File('in.h5', 'w').create_dataset('d', data=np.random.randint(9, size=(256, 64, 64)), chunks=(1, 64, 64), compression=1)`)
	const flags = "in.h5 out.h5 --chunk 256,4,4 --max-memory 2M --threads 2"
	w.run(0, "h5gauge rechunk --dry-run "+flags).fitsTheTerminal().says("would take about", "temporary file of 8.0 MiB", "of memory")
	planned := w.rechunk("--dry-run " + flags)
	w.run(0, "[[ $(ls -A) = in.h5 ]]")
	done := w.rechunk(flags)
	if size := float64(planned.OutBytes) / float64(done.OutBytes); size < 0.9 || size > 1.1 || planned.Verified || planned.Datasets[0].Passes != 2 {
		t.Errorf("planned %+v\ndone %+v", planned, done)
	}
	w.python("h5py.File('noise.h5', 'w')['d'] = np.random.randint(256, size=999, dtype='u1')")
	w.run(0, "h5gauge rechunk noise.h5 x.h5 --chunk 999 --filter lzf --dry-run").says("999 B") // it skips the filter
}

func TestWhatLiesInOtherFilesIsNamed(t *testing.T) {
	w := newWorkplace(t)
	w.python(`h5py.File('source.h5', 'w')['s'] = np.arange(1000)
with h5py.File('in.h5', 'w') as f:
    f['own'] = np.arange(10)
    f['link'] = h5py.ExternalLink('source.h5', 's')
    layout = h5py.VirtualLayout((1000,), int)
    layout[:] = h5py.VirtualSource('source.h5', 's', (1000,))
    f.create_virtual_dataset('virtual', layout)`)
	for _, flags := range []string{"--filter gzip:1", "--dataset link --chunk 5", "--dataset virtual --filter gzip:1"} {
		w.refuses("h5gauge rechunk in.h5 out.h5 "+flags, "source.h5")
	}
	w.refuses("h5gauge rechunk in.h5:own source.h5 --chunk 5 --force", "only ever read")
	if warnings := w.faithful("--dataset own --chunk 5").Warnings; len(warnings) > 0 {
		t.Errorf("beside its input, it warns %q", warnings)
	}
}
