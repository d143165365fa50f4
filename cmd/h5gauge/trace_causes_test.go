package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestAReaderOfWholeChunksIsToldToRerunAndItsFilesAreGrouped(t *testing.T) {
	w := newWorkplace(t)
	s, o := w.trace(0, "--keep-arguments -- "+w.script("a.py", `for name in 'abc':
    with h5py.File(name + '.h5', 'w') as f: f['d'] = [0]`))
	w.same("a writer follows", s.Datasets[0].FollowsChunks, false)
	o.says("3 datasets in 3 files")

	w.python(`for name in 'abc':
    with h5py.File(name + '.h5', 'w') as f: f.create_dataset('d', data=np.ones((40, 900)), chunks=(8, 900))`)
	s, o = w.trace(0, "-- "+w.script("b.py", `for name in 'abc':
    d = h5py.File(name + '.h5')['d']
    for part in d.iter_chunks(): d[part]`))
	w.same("the reader follows", s.Datasets[0].FollowsChunks, true)
	o.fitsTheTerminal().says("may size its reads to the chunks", ".h5:/d and ", "15 reads, each covering 8 whole rows",
		"h5gauge tune --rerun --apply rechunked/ -- /usr/bin/python3 b.py")
	for _, wrong := range []string{"at most", "No cause"} {
		if strings.Contains(o.stderr.String(), wrong) {
			t.Errorf("the report says %q:\n%s", wrong, &o.stderr)
		}
	}
}

// hasCause explains with the rest of a line, and reports whether the first pattern has a cause.
func (w workplace) hasCause(cause record.Cause, rest string) bool {
	w.Helper()
	e := decode[tracedAnswer](w, w.run(0, "h5gauge explain --json --out e.h5 "+rest).stdout.Bytes())
	return slices.Contains(causesOf(e.Patterns[0].Findings), string(cause))
}

func TestCompressionIsACauseWhereTheLayoutIsNot(t *testing.T) {
	w := newWorkplace(t)
	// On these values, level 9 takes over ten times as long as level 1.
	w.python(`import zlib
chunk = zlib.compress(np.random.default_rng(1).integers(0, 4, 32768, 'u1'))
with h5py.File('a.h5', 'w') as f:
    d = f.create_dataset('d', (400, 32768), 'u1', chunks=(1, 32768), compression=9)
    for i in range(400): d.id.write_direct_chunk((i, 0), chunk)`)
	w.run(0, "h5gauge explain a.h5 --write 1,: --out e.h5").says("the compression filter is slow", "gzip:9", "gzip:1")
	w.same("a write in columns", w.hasCause(record.Compression, "a.h5 --write ':,1 count=4'"), false)
}

func TestAVirtualMappingIsACauseWhereTheShapesDiffer(t *testing.T) {
	w := newWorkplace(t)
	w.python(`def make(name, shape, place, chunks=(1, 64, 64)):
    layout = h5py.VirtualLayout(shape, 'u4')
    for m in range(2):
        with h5py.File(f'{name}{m}.h5', 'w') as f:
            layout[place(m)] = h5py.VirtualSource(f.create_dataset('d', data=np.ones((8, 64, 64), 'u4'), chunks=chunks))
    with h5py.File(name + '.h5', 'w') as f: f.create_virtual_dataset('d', layout)
make('modules', (8, 2, 64, 64), lambda m: np.s_[:, m])
make('plain', (8, 2, 64, 64), lambda m: np.s_[:, m], None)
make('stacked', (2, 8, 64, 64), lambda m: np.s_[m])
make('tiled', (8, 128, 64), lambda m: np.s_[:, 64 * m:64 * m + 64])
make('turns', (16, 64, 64), lambda m: np.s_[m::2])`)
	for rest, want := range map[string]bool{
		"modules.h5 --read 4,:,:,:": true, "modules.h5 --read 4,:,:": true, "modules.h5 --read 1,:,:,:": false,
		"plain.h5 --read 4,:,:,:": false, "stacked.h5 --read :,:,:,:": false, "tiled.h5 --read 4,:,:": false,
		"turns.h5 --read 4,:,:": true,
	} {
		w.same(rest, w.hasCause(record.VirtualMapping, rest), want)
	}
	s, _ := w.trace(0, "-- "+w.script("a.py", "h5py.File('modules.h5')['d'][:6, 1]"))
	if f := s.Datasets[0].Findings; len(f) != 1 || f[0].Cause != record.VirtualMapping || f[0].Seconds <= 0 {
		t.Errorf("the trace has the findings %v", f)
	}
	w.run(0, "h5gauge explain --trace t.h5 --out e.h5 >/dev/null && h5gauge report e.h5").
		says("modules1.h5:/d", "6 x 1 x 64 x 64", "24,576 lookups", "d[i]")
}

func TestAFileStandsForAFileObject(t *testing.T) {
	w := withSlowFiles(t)
	_, o := w.trace(0, "-- "+w.script("a.py", `d = h5py.File(open('a.h5', 'rb'))['d']
for i in range(20): d[:, i * 7 % 50, i * 13 % 90]`))
	o.says("name its file")
	w.refuses("h5gauge tune --trace t.h5 --apply fast.h5", "name its file")
	w.python("h5py.File('c.h5', 'w')['d'] = np.ones((100, 60, 90), 'f4')")
	w.refuses("h5gauge explain --trace t.h5 c.h5", "c.h5 cannot stand for", "another shape, type or layout")
	w.run(0, "h5gauge tune --trace t.h5 a.h5 --budget 2s --no-save --apply fast.h5 && h5diff a.h5 fast.h5").
		says("a.h5 is assumed to be the file that the program opened", "Verified")
}
