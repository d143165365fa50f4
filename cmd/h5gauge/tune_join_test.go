package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// seriesReader opens each of its files again for each series, and prints the sum of the values.
const seriesReader = `import sys
total = 0
for x in range(12):
    for name in sys.argv[1:]:
        with h5py.File(name) as f: total += int(f['v'][..., 3, x].sum())
print('total', total)`

func TestTuneGivesAJoinThatRechunkMakes(t *testing.T) {
	for name, c := range map[string]struct {
		write string
		flags string // empty if no join is advised
		shape []int64
	}{
		"a coordinate": {"day(name, [2 * i, 2 * i + 1])", "--join time", []int64{80, 20, 30}},
		"other units":  {"day(name, [2 * i, 2 * i + 1], 'K' if i < 39 else 'm')", "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t)
			w.python(`import netCDF4
def day(name, steps, units='K'):
    with netCDF4.Dataset(name, 'w') as f:
        for axis, length in ('time', None), ('y', 20), ('x', 30): f.createDimension(axis, length)
        f.createVariable('time', 'f8', ['time'])[:] = steps
        f.createVariable('v', 'i4', ['time', 'y', 'x'], zlib=True)[:] = np.full((2, 20, 30), steps[0])
        f['v'].units = units
for i in range(40):
    name = 'day %02d.nc' % i
    ` + c.write)
			program := w.script("series.py", seriesReader)
			_, traced := w.trace(0, "-- "+program+" day*.nc")
			o := w.run(0, "h5gauge tune --trace t.h5 --budget 2s --out advice.json").fitsButForTheFix()
			join := decode[struct{ Join record.Join }](w, w.read("advice.json")).Join
			if join.Advised() != (c.flags != "") || !slices.Equal(join.Shape, c.shape) {
				t.Fatalf("%+v\n%s", join, &o.stdout)
			}
			if !join.Advised() {
				return
			}
			o.says("With its 40 files joined into one", "edit the program to open that one file", "12 reads in place of 480", c.flags)
			_, command, _ := strings.Cut(o.stdout.String(), "To join the files")
			command, _, _ = strings.Cut(strings.TrimSpace(command), "\n\n")
			w.run(0, command).says("Verified")
			traced.says(strings.TrimSpace(w.run(0, program+" all.nc").stdout.String()))
		})
	}
}
