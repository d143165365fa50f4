package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const everyFormat = " --out new.h5 --out new.json --out new.csv --out new.md --out new.cubex --out new.html"

// fixture returns the path of a result that a release saved.
func fixture(name string) string {
	path, _ := filepath.Abs(filepath.Join("testdata", "format1", name))
	return path
}

func TestReportRepeatsTheCommand(t *testing.T) {
	for _, line := range []string{
		"run --shape 40,50 --transfer 1,: --transfer 10,: --chunk none --chunk 5,5 --backend all --breakdown --repeat 2 --keep",
		"run --shape 4K --workers 1 --workers 2 --backend posix --transfer 100",
		"explain --shape 90,90 --chunk 90,9 --filter gzip --read 1,: --write :,9 --measure --repeat 1", "explain --shape 90,90",
		"tune --shape 200,300 --chunk 200,1 --read 1,: --budget 3s --emit c", "h5perf -D r,t -c 10,10",
	} {
		t.Run(line, func(t *testing.T) {
			w := newWorkplace(t)
			first, again := w.run(0, "h5gauge "+line+" --out first.h5 --out first.json"), w.run(0, "h5gauge report first.h5"+everyFormat)
			if first.stdout.String() != again.stdout.String() || first.stdout.Len() == 0 {
				t.Errorf("the command printed\n%s\nand report\n%s", &first.stdout, &again.stdout)
			}
			if want := w.read("first.json"); !bytes.Equal(w.read("new.json"), want) || !bytes.Equal(w.run(0, "h5gauge report --json new.h5").stdout.Bytes(), want) {
				t.Error("JSON from the saved record differs from the command's")
			}
		})
	}
}

// Saving a fixture again must keep every dataset and attribute that it has.
func TestSavedResultsKeepOpening(t *testing.T) {
	for name, says := range map[string]string{
		"run.h5": "posix reaches", "mpi.h5": "every transfer was collective", "explain.h5": "chunks loaded", "tune.h5": "With a rewrite",
		"h5perf.h5": "Read Open-Close (2 iteration(s))", "beff.h5": "storage on", "network.h5": "network on",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t)
			w.run(0, "h5gauge report --full --breakdown "+fixture(name)+" >/dev/null && h5gauge report "+fixture(name)+everyFormat).says(says)
			w.python(fmt.Sprintf(`old, new = h5py.File(%q), h5py.File('new.h5')
def same(name, item):
    assert all(new[name].attrs[k] == v for k, v in item.attrs.items() if k not in ('description', 'format_version')), name
    assert isinstance(item, h5py.Group) or (new[name][:] == item[:]).all(), name
same('/', old)
old.visititems(same)`, fixture(name)))
			w.run(0, "h5gauge compare new.h5 "+fixture(name)+" --fail-slower 1%").says("no clear difference")
		})
	}
}

func TestCSVHasARowForEachObservation(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, "h5gauge run --shape 64,64 --transfer 8,: --backend posix,sec2 --workers 2 --repeat 3 --out r.csv")
	rows, err := csv.NewReader(bytes.NewReader(w.read("r.csv"))).ReadAll()
	w.must(err)
	if last := rows[len(rows)-1]; len(rows) != 1+2*2*3*2 || last[slices.Index(rows[0], "bytes")] != "8192" || last[slices.Index(rows[0], "shape")] != "64x64" {
		t.Errorf("the rows are %q", rows)
	}
}

const hostile = `=1+2 "é'<script>alert(1)</script>|*a*&`

// withHostileText copies a fixture to r.h5, with hostile text in place of its names.
func (w workplace) withHostileText(name string) {
	w.python(fmt.Sprintf(`import shutil
shutil.copy(%q, 'r.h5')
text = %q
with h5py.File('r.h5', 'r+') as f:
    f.attrs['command_line'] = f['environment'].attrs['host'] = f['environment'].attrs['dir'] = text
    for column in ('hosts/value', 'cases/label', 'subject/file', 'subject/dataset'):
        if column in f:
            values = np.array([(text + str(i // 6)).encode() for i in range(len(f[column]))])
            del f[column]
            f[column] = values.astype(h5py.string_dtype('utf-8', 60))`, fixture(name), hostile))
}

func TestTextStaysText(t *testing.T) {
	w := newWorkplace(t)
	w.withHostileText("run.h5")
	w.run(0, "h5gauge report r.h5"+everyFormat).says(hostile)
	rows, err := csv.NewReader(bytes.NewReader(w.read("new.csv"))).ReadAll()
	if w.must(err); rows[1][slices.Index(rows[0], "label")] != "'"+hostile+"0" || decode[summary](w, w.read("new.json")).Environment.Dir != hostile {
		t.Errorf("the first row is %q", rows[1])
	}
	prose, _, _ := strings.Cut(string(w.read("new.md")), "```")
	if strings.Contains(prose, "<script>") || !strings.Contains(prose, `\<script\>alert(1)\</script\>\|\*a\*\&`) {
		t.Errorf("the Markdown is\n%s", prose)
	}
	w.run(0, "tar xf new.cubex anchor.xml")
	w.python("import xml.etree.ElementTree as tree\nassert '<script>' in tree.parse('anchor.xml').find('.//systemtreenode/name').text")
}

func TestUnusableResultsAreRefused(t *testing.T) {
	w := newWorkplace(t)
	w.python(usersFile + fmt.Sprintf(`
import shutil
open('short.h5', 'wb').write(open(%[1]q, 'rb').read()[:20000])
def changed(name):
    shutil.copy(%[1]q, name)
    return h5py.File(name, 'r+')
def replaced(name, column, **how):
    with changed(name) as f:
        del f[column]
        f.create_dataset(column, **how)
changed('newer.h5').attrs['format_version'] = 2
changed('rows.h5').attrs['rows_observations'] = 2**50
changed('parent.h5')['observations/parent'][-1] = 999
changed('nan.h5')['observations/seconds'][0] = np.nan
changed('workers.h5')['cases/workers'][0] = 5
changed('command.h5').attrs['command'] = 'beff'
del changed('missing.h5')['phases/op']
replaced('length.h5', 'observations/bytes', data=[1, 2])
replaced('huge.h5', 'cases/backend', shape=(2**40,), dtype='S100', chunks=(1,))`, fixture("run.h5")))
	for name, want := range map[string]string{
		"'my: data.h5'": "not an h5gauge result", "old.nc": "name the .h5 result", "none.h5": "no such file", ".": "not a regular file", "short.h5": "truncated", "newer.h5": "format version 2",
		"rows.h5": "more than the file holds", "parent.h5": "refers to rows", "nan.h5": "not a possible value", "workers.h5": "5 workers", "command.h5": "damaged",
		"missing.h5": "damaged", "length.h5": "observations/bytes", "huge.h5": "cases/backend", "": "missing",
	} {
		w.refuses("ulimit -d 1000000; h5gauge report --out new.json "+name, want)
	}
	w.refuses("h5gauge compare "+fixture("run.h5")+" newer.h5", "newer.h5", "upgrade")
	w.refuses("h5gauge report "+fixture("run.h5")+" --out "+fixture("run.h5"), "only ever read")
}

func TestCompare(t *testing.T) {
	w := newWorkplace(t)
	w.python(fmt.Sprintf(`import shutil
with h5py.File(shutil.copy(%q, 'slow.h5'), 'r+') as f:
    f['observations/seconds'][:6] *= 100
    f['cases/chunk'][-1] = b'1,1'
    f['environment'].attrs['hdf5'] = '9.9.9'
with h5py.File(shutil.copy(%q, 'lmax.h5'), 'r+') as f:
    f['beff/lmax_bytes'][0] //= 2
with h5py.File(shutil.copy(%[2]q, 'slow-beff.h5'), 'r+') as f:
    f['observations/seconds'][:] *= 3`, fixture("run.h5"), fixture("beff.h5")))
	line := "h5gauge compare " + fixture("run.h5") + " slow.h5"
	w.run(0, line).fitsTheTerminal().says("slower", "-99.0%", "no clear difference", "Only in the old result", "Only in the new result", "-> 9.9.9")
	w.run(1, line+" --fail-slower '10 %'").says("1 pair clearly slower")
	w.run(0, line+" --fail-slower 99.9% --json").says(`"clear": true`)
	w.run(0, "h5gauge compare --fail-slower 10% slow.h5 "+fixture("run.h5")).says("faster")
	w.run(2, "h5gauge compare --fail-slower 10% slow.h5 "+fixture("h5perf.h5")).says("no pair")
	w.run(1, "h5gauge compare --fail-slower 10% "+fixture("beff.h5")+" slow-beff.h5").says("b_eff overall slower", "-66.7%")
	w.refuses("h5gauge compare lmax.h5 "+fixture("beff.h5"), "Lmax", "--max-size")
	w.refuses("h5gauge compare slow.h5 "+fixture("beff.h5"), "only with another")
	w.refuses(line+" --fail-slower 0.1", "10%")
}

// Damage is either refused or, where it hits text without a checksum or unused space, changes no figure.
func TestDamagedResults(t *testing.T) {
	w, r := newWorkplace(t), rand.New(rand.NewPCG(1, 2))
	whole, want := w.read(fixture("h5perf.h5")), w.run(0, "h5gauge report "+fixture("h5perf.h5")+" | grep Throughput").stdout.String()
	for trial := range 60 {
		damaged := slices.Clone(whole)
		for range 1 + trial%3*10 {
			damaged[r.IntN(len(damaged))] ^= 1 << r.IntN(8)
		}
		w.must(os.WriteFile(filepath.Join(w.dir, "r.h5"), damaged, 0o666))
		if got := w.run(0, "h5gauge report r.h5 >out && grep Throughput out || [ $? = 2 ]").stdout.String(); got != "" && got != want {
			t.Fatalf("trial %d prints\n%s", trial, got)
		}
	}
}
