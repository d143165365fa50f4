package benchmarks

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// smallFiles is the size of the archive that is held against nccopy.
const smallFiles = 2000

// Each file is a day of four maps, and has about 45 KiB.
const makeSmallFiles = `
import sys, netCDF4, numpy as np
random = np.random.default_rng(1)
for day in range(int(sys.argv[1])):
    with netCDF4.Dataset(f'in/{day:04}.nc', 'w') as f:
        for axis, length in ('time', 4), ('lat', 36), ('lon', 72):
            f.createDimension(axis, None if axis == 'time' else length)
            f.createVariable(axis, 'f8', (axis,))[:] = np.arange(length) + (4 * day if axis == 'time' else 0)
        tas = f.createVariable('tas', 'f4', ('time', 'lat', 'lon'), zlib=True, complevel=4, chunksizes=(1, 36, 72))
        tas.units = 'K'
        tas[:] = random.normal(280, 2, (4, 36, 72)).round(2)`

// An archive is a folder whose folder "in" has small netCDF files.
type archive struct {
	*testing.B
	dir   string
	files []string
}

func newArchive(b *testing.B) archive {
	a := archive{B: b, dir: b.TempDir()}
	must(b, os.Mkdir(filepath.Join(a.dir, "in"), 0o777))
	execute(b, a.dir, "/usr/bin/python3", "-c", makeSmallFiles, fmt.Sprint(smallFiles))
	for day := range smallFiles {
		a.files = append(a.files, fmt.Sprintf("in/%04d.nc", day))
	}
	return a
}

// rewrite runs a command that gives each of count files an output in the empty folder "out".
func (a archive) rewrite(count int, command ...string) execution {
	out := filepath.Join(a.dir, "out")
	must(a.B, os.Mkdir(out, 0o777))
	execute(a.B, a.dir, "sync")
	e := execute(a.B, a.dir, command...)
	written, err := os.ReadDir(out)
	if err != nil || len(written) != count {
		a.Fatalf("%s wrote %d of %d files: %v", command[0], len(written), count, err)
	}
	must(a.B, os.RemoveAll(out))
	return e
}

// ours returns the seconds of the default command, which verifies and syncs each file.
func (a archive) ours(files []string) float64 {
	command := h5gauge("rechunk --json --chunk time=4,lat=6,lon=6", files...)
	e := a.rewrite(len(files), append(command, "out/")...)
	if !decode[rewrite.Batch](a.B, e).Verified {
		a.Fatal("the files are not verified")
	}
	return e.elapsed.Seconds()
}

// nccopy returns the seconds of a loop that writes the same chunks. Like ours, it keeps the filters.
func (a archive) nccopy(files []string) float64 {
	const loop = `for file; do nccopy -c tas:4,6,6 "$file" "out/${file#in/}" || exit; done`
	return a.rewrite(len(files), append([]string{"sh", "-c", loop, "-"}, files...)...).elapsed.Seconds()
}

// A loop costs the same for each file, so in each round it gets only another tenth of them. Ours gets them all, and
// a tenth too, which shows how its time grows.
func BenchmarkBatchAgainstNccopy(b *testing.B) {
	const parts = 10
	const count = smallFiles / parts
	a := newArchive(b)
	turn := 0
	loop := func() float64 {
		first := turn % parts * count
		turn++
		return parts * a.nccopy(a.files[first:first+count])
	}
	seconds := timeInRounds(fewPairs, loop,
		func() float64 { return a.ours(a.files) },
		func() float64 { return a.ours(a.files[:count]) })
	nccopy, whole, tenth := seconds[0], seconds[1], seconds[2]
	relative(b, nccopy, whole).hold(b, "x-nccopy", noLessThan(1))
	relative(b, whole, tenth).hold(b, "time/tenth", noMoreThan(12))
}
