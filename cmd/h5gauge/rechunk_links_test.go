package main

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// linkMakers has Python functions that each give a file a dataset "own", and a dataset "s" that holds its
// values or takes them from another file.
const linkMakers = `import os
def make(path):
    os.makedirs(os.path.dirname(path) or '.', exist_ok=True)
    f = h5py.File(path, 'w')
    f['own'] = np.arange(8)
    return f
def values(path, value):
    with make(path) as f: f['s'] = np.full(4, value, 'u1')
def link(path, name):
    with make(path) as f: f['s'] = h5py.ExternalLink(name, 's')
def virtual(path, name):
    layout = h5py.VirtualLayout((4,), 'u1')
    layout[:] = h5py.VirtualSource(name, 's', (4,))
    with make(path) as f: f.create_virtual_dataset('s', layout)
def series(path, name):
    space = h5py.h5s.create_simple((0,), (h5py.h5s.UNLIMITED,))
    space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (4,), (4,))
    settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    settings.set_virtual(space, name.encode(), b's', h5py.h5s.create_simple((4,)))
    with make(path) as f: h5py.h5d.create(f.id, b's', h5py.h5t.STD_U8LE, space, settings)
def raw(path, name):
    with make(path) as f: f.create_dataset('s', (4,), 'u1', external=[(name, 0, 4)])
def raw_values(path, value):
    open(path, 'wb').write(bytes([value] * 4))
`

const ownChunk = " --dataset own --chunk 2"

// requireValues has h5py, in a file's folder, read the distinct values of its dataset "s".
func (w workplace) requireValues(path, want string) {
	w.Helper()
	got := w.python("import os\npath = os.path.abspath('" + path + "')\nos.chdir(os.path.dirname(path))\n" +
		"print(*np.unique(h5py.File(path)['s']))").stdout.String()
	if strings.TrimSpace(got) != want {
		w.Errorf("%s reads %s, want %s", path, got, want)
	}
}

func TestALinkNeverLeadsToOtherDataUnasked(t *testing.T) {
	for kind, files := range map[string]string{
		"link":     "link('a%/m.h5', 'x'); values('a%/x', 1); values('b/x', 2)",
		"virtual":  "virtual('a%/m.h5', 'x'); values('a%/x', 1); values('b/x', 2)",
		"raw data": "raw('a%/m.h5', 'x'); make('b/o'); raw_values('a%/x', 1); raw_values('b/x', 2)",
		"moved":    "link('a%/m.h5', '/gone/x'); values('a%/x', 1); values('b/x', 2)",
		"series":   "series('a%/m.h5', 'x%b'); values('a%/x0', 1); values('a%/x1', 1); values('b/x0', 2)",
		"symbolic link to a linking file": "link('a%/m.h5', 'x'); link('a%/x', 'y'); values('a%/y', 1); " +
			"values('b/y', 2); os.symlink('../a%/x', 'b/x')",
	} {
		t.Run(kind, func(t *testing.T) {
			w := newWorkplace(t)
			w.python(linkMakers + files)
			w.refuses("h5gauge rechunk a%/m.h5 b/m.h5"+ownChunk, "/s", "--links absolute")
			w.refuses("cd a%; h5gauge rechunk m.h5 ../m.h5"+ownChunk, "not found", "--links absolute")
			if !w.rechunk("a%/m.h5 a%/beside.h5" + ownChunk).Verified {
				t.Error("a copy beside its input is not verified")
			}

			if r := w.rechunk("a%/m.h5 b/m.h5 --links absolute" + ownChunk); !r.Verified || len(r.Notes) != 1 {
				t.Errorf("with absolute links: %+v", r)
			}
			w.requireValues("b/m.h5", "1")

			r := w.rechunk("a%/m.h5 b/kept.h5 --links keep" + ownChunk)
			if r.Verified || !r.ReadBack || r.ChangedLinks != 1 || len(r.Warnings) != 1 {
				t.Errorf("with the links kept: %+v", r)
			}
			w.requireValues("b/kept.h5", "2")
		})
	}
}

func TestALinkToNothingMustNotFindAFile(t *testing.T) {
	w := newWorkplace(t)
	w.python(linkMakers + `link('a/m.h5', 'x'); values('b/x', 2)
series('a/series.h5', 'n%b'); values('a/n0', 1); os.link('a/n0', 'b/n0'); values('b/n1', 2)`)
	w.refuses("h5gauge rechunk a/m.h5 b/m.h5 --links absolute"+ownChunk, "not found from a/m.h5", "--links keep")
	w.refuses("h5gauge rechunk a/m.h5 a/x"+ownChunk, "not found from a/m.h5")
	w.refuses("h5gauge rechunk a/series.h5 b/m.h5 --links absolute"+ownChunk, "the file n1")
	w.run(0, "h5gauge rechunk a/m.h5 m.h5"+ownChunk).says("Verified")
	w.run(0, "h5gauge rechunk a/m.h5 b/m.h5 --links keep"+ownChunk).says("do not lead where the input's do")
}

func TestTuneRefusesALostLinkBeforeItSearches(t *testing.T) {
	w := newWorkplace(t)
	w.python(linkMakers + "link('a/m.h5', 'x'); values('a/x', 1)")
	w.refuses("h5gauge tune a/m.h5:own --apply m.h5", "--apply m.h5", "--links absolute")
}

func TestForceNeverReplacesWhatTheInputReads(t *testing.T) {
	w := newWorkplace(t)
	w.python(linkMakers + `raw('sub/raw.h5', 'raw.bin'); raw_values('raw.bin', 1)
link('far.h5', 'sub/near.h5'); virtual('sub/near.h5', 'end.h5'); values('sub/end.h5', 1)
series('series.h5', 'n%b'); values('n0', 1); values('n1', 1)
link('linked.h5', 'p.h5'); virtual('virtual.h5', 'p.h5'); raw('prefixed.h5', 'p.h5'); values('prefix/p.h5', 1)
values('p/p.h5', 2); link('other.h5', 'prefix/p.h5')
link('blind.h5', 'cut.h5'); values('cut.h5', 1); os.truncate('cut.h5', 600)`)
	const sums = "find . -type f | sort | xargs cksum"
	before := w.run(0, sums).stdout.String()
	const flags = " --force --links keep" + ownChunk
	for _, line := range []string{
		"h5gauge rechunk sub/raw.h5 raw.bin",
		"h5gauge rechunk far.h5 sub/end.h5",
		"h5gauge rechunk series.h5 n1",
		"HDF5_EXT_PREFIX=none:prefix h5gauge rechunk linked.h5 prefix/p.h5",
		"HDF5_VDS_PREFIX='${ORIGIN}/prefix' h5gauge rechunk virtual.h5 prefix/p.h5",
		"HDF5_EXTFILE_PREFIX='${ORIGIN}prefix' h5gauge rechunk prefixed.h5 prefix/p.h5",
	} {
		w.refuses(line+flags, "only ever read")
	}
	w.refuses("h5gauge rechunk blind.h5 n1"+flags, "cannot be read", "cut.h5")
	w.run(2, "h5gauge rechunk p/p.h5 other.h5 prefix/"+flags+"; status=$?; rm prefix/other.h5; exit $status").
		says("prefix/p.h5 holds data that other.h5 links to")
	if after := w.run(0, sums).stdout.String(); after != before {
		t.Errorf("the files were\n%sand are\n%s", before, after)
	}
}

func TestFilesRewrittenTogetherMayPointToEachOther(t *testing.T) {
	w := newWorkplace(t)
	w.python(linkMakers + `virtual('m.h5', 'x.h5'); values('x.h5', 1); values('stale/x.h5', 2)
link('p.h5', 'q.h5'); values('q.h5', 1)
with h5py.File('q.h5', 'r+') as f: f['back'] = h5py.ExternalLink('p.h5', 'own')
values('half/q.h5', 2)`)
	out := w.run(0, "h5gauge rechunk m.h5 x.h5 p.h5 q.h5 new/ --json"+ownChunk)
	if batch := decode[rewrite.Batch](w, out.stdout.Bytes()); !batch.Verified || len(batch.Files) != 4 || batch.Files[0].In != "m.h5" {
		t.Errorf("got %+v", batch)
	}
	w.requireValues("new/m.h5", "1")
	w.requireValues("new/p.h5", "1")

	// A file that keeps the name of a failed output must not be read in its place.
	w.run(2, "h5gauge rechunk m.h5 x.h5 stale/"+ownChunk).says("stale/x.h5 exists", "--links absolute", "2 of 2 files failed")
	w.run(2, "h5gauge rechunk p.h5:absent q.h5 never/"+ownChunk).says("2 of 2 files failed")
	w.run(2, "h5gauge rechunk p.h5 q.h5 half/"+ownChunk).says("2 of 2 files failed")
	// In a circle, one output is written before the other fails.
	w.python(`with h5py.File('p.h5', 'r+') as f:
    f.create_dataset('bad', (4,), 'u1', compression=1).id.write_direct_chunk((0,), b'not gzip')`)
	w.run(2, "h5gauge rechunk p.h5 q.h5 circle/"+ownChunk).says("circle/q.h5 points to circle/p.h5", "2 of 2 files failed")
	w.run(0, "[[ ! -e stale/m.h5 && ! -e never && ! -e half/p.h5 && ! -e circle ]]")
}
