package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

type tuning struct {
	summary
	Limits     record.Limits
	Candidates []record.Candidate
	Advice     map[string]*record.Candidate
}

// Which candidate wins depends on the clock, so these tests hold for any winner. The gains are large enough
// that one always does.
func TestTuneSearchesForADatasetInAGroup(t *testing.T) {
	w := newWorkplace(t)
	w.python(`h5py.File('d.h5', 'w').create_dataset('a/b/d', data=np.random.rand(1000, 16, 16), chunks=(1, 16, 16), compression=1)`)
	before := w.read("d.h5")
	const flags = " d.h5 --read ':,1,1 count=2 reopen' --page-cache warm --no-sync --no-save" + oldCache
	got := decode[tuning](w, w.run(0, "h5gauge tune --budget 3s --json"+flags).stdout.Bytes())
	if !slices.ContainsFunc(got.Candidates, func(c record.Candidate) bool { return c.Role != record.H5py && c.Chunk.String() != "1,16,16" }) {
		t.Errorf("the search gave no candidate: %+v", got.Candidates)
	}
	for _, role := range record.AdviceRoles {
		if _, ok := got.Advice[role]; !ok {
			t.Errorf("the advice has no key %s", role)
		}
	}
	// These values hardly compress, so the winner may be contiguous, with no chunk.
	fix := got.Advice[record.Rechunk]
	if fix == nil || strings.HasPrefix(fix.Chunk.String(), "1,") || fix.CacheBytes != 1<<20 || fix.KeepOpen {
		t.Errorf("got %+v, want a layout for series that needs no edited program", fix)
	}
	w.run(0, "h5gauge explain --chunk 50,4,4 --measure --repeat 1"+flags).says("measured")
	w.requireNoScratch()
	if !slices.Equal(before, w.read("d.h5")) {
		t.Error("the user's file changed")
	}
}

// Each limit stands in the way of something: the series would be fastest with no filter, which
// grows the file, or with a cache of all 13 MB, and one whole trial would fill the disk.
func TestTuneKeepsItsLimits(t *testing.T) {
	w := newWorkplace(t)
	w.python(reportedCases)
	line := "h5gauge tune cases.h5:maps --read ':,1,1 walk=random count=5' --read '1,:,: count=5 weight=2' " +
		"--filter gzip:1 --filter shuffle,gzip:1 --filter none " +
		"--dir small --max-scratch 8M --max-cache 2M --max-growth 10% --budget 8s --out t.json" + oldCache
	out := w.run(0, w.onSmallDisk("9M", line)).fitsButForTheFix().says("chunks=True", "Each pattern", "Each choice of filters")
	got := decode[tuning](w, w.read("t.json"))

	if got.Advice[record.Rechunk] == nil {
		t.Errorf("no new layout is advised:\n%s", &out.stdout)
	}
	for role, fix := range got.Advice {
		if fix != nil && (fix.Filters.String() == "none" || fix.FileBytes > got.Candidates[0].FileBytes*11/10) {
			t.Errorf("%s is %+v:\n%s", role, fix, &out.stdout)
		}
	}
	for _, c := range got.Candidates {
		if c.CacheBytes > 2<<20 {
			t.Errorf("%+v breaks a limit:\n%s", c, &out.stdout)
		}
	}
	for _, filters := range []string{"gzip:1", "shuffle,gzip:1", "none"} {
		hasRow := slices.ContainsFunc(got.Candidates[1:], func(c record.Candidate) bool {
			return c.Filters.String() == filters && c.FileBytes > 0 && c.WriteSeconds > 0 && c.ReadSeconds > 0
		})
		if !hasRow {
			t.Errorf("%s has no row:\n%s", filters, &out.stdout)
		}
	}
	if l := got.Limits; l.BudgetSeconds != 8 || l.CacheBytes != 2<<20 || l.Growth != 0.1 {
		t.Errorf("the limits are recorded as %+v", l)
	}
	i := slices.IndexFunc(got.Candidates, func(c record.Candidate) bool { return c.Role == record.H5py })
	w.python("print(h5py.File('auto.h5', 'w').create_dataset('d', (200, 90, 180), 'f4', chunks=True).chunks)").
		says(strings.ReplaceAll(got.Candidates[i].Chunk.String(), ",", ", "))
}

func TestTheFixOfASavedSearchFitsTheTerminal(t *testing.T) {
	w := newWorkplace(t)
	for _, name := range []string{"tune", "tune-filters", "tune-trace"} {
		saved, err := filepath.Abs(filepath.Join("testdata", "format2", name+".h5.gz"))
		w.must(err)
		w.must(os.WriteFile(filepath.Join(w.dir, name+".h5"), w.unzip(saved), 0o666))
		w.run(0, "h5gauge report "+name+".h5").fitsTheTerminal().says("The fix to paste")
	}
}

func TestTuneNamesACauseInTheProgram(t *testing.T) {
	w := newWorkplace(t)
	w.python(reportedCases)
	w.run(0, "h5gauge tune cases.h5:one --read 1 --budget 2s --no-save").says("In the program")
}

func TestTuneSaysWhatHelpsVariableLengthData(t *testing.T) {
	w := newWorkplace(t)
	w.python(`h5py.File('d.h5', 'w').create_dataset('d', data=['a', 'bc'], dtype=h5py.string_dtype(), chunks=(1,))`)
	w.refuses("h5gauge tune d.h5", "d.h5: dataset /d", "variable-length", "fixed length")
}

func TestTuneRefusesBadFlags(t *testing.T) {
	w := newWorkplace(t)
	for flags, want := range map[string]string{
		"--budget 1ms": "too short to measure anything; give at least",
		strings.Repeat("--read 1,1,1 ", 32) + "--budget 3s": "give at least 9s",
		"--budget soon":     "not a time",
		"--max-growth lots": "percentage",
		"--emit cobol":      "julia",
		"--emit nccopy":     "rechunk",
		"--read 1":          "rank",
		"--filter 40000":    "--filter 40000: libhdf5 cannot write",
	} {
		w.refuses("h5gauge tune --shape 200,90,180 "+flags, want)
	}
}

// advise makes the tune fixture be about a small netCDF file with awkward names, and saves its advice in every form.
func (w workplace) advise(chunk, filters string) {
	w.python(fmt.Sprintf(`import netCDF4, shutil
with netCDF4.Dataset(%[1]q, 'w') as f:
    axes = [f.createDimension(name, size) for name, size in zip('tyx', (20, 30, 40))]
    f.createVariable(%[2]q, 'f4', ('t', 'y', 'x'), chunksizes=(1, 30, 40), zlib=True, complevel=1)[:] = np.arange(24000).reshape(20, 30, 40)
with h5py.File(shutil.copy(%[3]q, 't.h5'), 'r+') as f:
    def put(column, values):
        del f[column]
        f[column] = np.array([v.encode() for v in values]).astype(h5py.string_dtype('utf-8', 60))
    for name, value in dict(file=%[1]q, dataset='/' + %[2]q, shape='20,30,40', chunk='1,30,40', filters='shuffle,gzip:1').items():
        put('subject/' + name, [value])
    new = f['candidates/role'][:] == b'rechunk'
    put('candidates/chunk', [%[4]q if n else '1,30,40' for n in new])
    put('candidates/filters', [%[5]q if n else 'shuffle,gzip:1' for n in new])`,
		awkwardFile+".nc", awkwardName, fixture("tune.h5"), chunk, filters))
	w.run(0, "for form in rechunk h5py xarray netcdf4 c; do h5gauge report t.h5 --emit $form >$form.txt || exit; done")
}

const awkwardFile, awkwardName = `it's a "file" $(false) é`, `sea 'ice' "$x"`

func TestEmittedFixesMakeTheLayout(t *testing.T) {
	for _, c := range []struct{ chunk, filters, want string }{
		{"20,3,4", "shuffle,gzip:1", "((20, 3, 4), 1, True)"},
		{"5,6,7", "gzip:5", "((5, 6, 7), 5, False)"},
		{"", "none", "(None, None, False)"},
	} {
		t.Run(c.want, func(t *testing.T) {
			w := newWorkplace(t)
			w.advise(c.chunk, c.filters)
			w.run(0, "sh rechunk.txt")
			w.python(fmt.Sprintf(`d = h5py.File(%q)[%q]
assert (d[:].ravel() == np.arange(24000)).all()
print((d.chunks, d.compression_opts, d.shuffle))`, awkwardFile+".rechunked.nc", awkwardName)).says(c.want)
			w.run(0, `cat h5py.txt <(echo 'file.close()') netcdf4.txt xarray.txt | /usr/bin/python3 - &&
				{ echo '#include <hdf5.h>'; echo 'int main(void) {'; cat c.txt; echo 'return data < 0 || dcpl < 0; }'; } >fix.c &&
				gcc -I/usr/include/hdf5/serial fix.c -lhdf5_serial && ./a.out`)
			if c.chunk == "5,6,7" {
				w.run(0, "h5gauge report t.h5 --emit julia,r").says("chunk=(7, 6, 5)", "c(7, 6, 5)", `\$(false)`)
			}
		})
	}
}

func TestTuneOnUnevenAndSparseFiles(t *testing.T) {
	w := newWorkplace(t)
	w.python(`with h5py.File('d.h5', 'w') as f:
    d = f.create_dataset('uneven', data=np.zeros((300, 128, 128), 'f4'), chunks=(1, 128, 128), compression=1)
    d[200:] = np.random.rand(100, 128, 128)
    f.create_dataset('sparse', (4000, 512, 512), 'f4', chunks=(1, 512, 512), compression=1)[:3] = np.random.rand(3, 512, 512)`)
	for _, c := range []struct {
		name, read, says string
		bytes            float64
	}{
		{"uneven", "1,:,: at=200,0,0 count=20", "places across the dataset", 5.9e6},
		{"sparse", ":,1,1 count=5", "only the chunks that overlap them", 2.83e6},
	} {
		out := w.run(0, "h5gauge tune d.h5:"+c.name+" --read '"+c.read+"' --budget 2s --out "+c.name+".json").says(c.says)
		size := float64(decode[tuning](w, w.read(c.name+".json")).Candidates[0].FileBytes)
		if size < 0.95*c.bytes || size > 1.05*c.bytes {
			t.Errorf("a dataset of %.0f B is given as %.0f B:\n%s", c.bytes, size, &out.stdout)
		}
	}
	text := w.run(0, "h5gauge explain d.h5:sparse --read ':,1,1 count=5' --no-save").stdout.String()
	if regexp.MustCompile(`cuts that to [\d.]+ GiB`).MatchString(strings.Join(strings.Fields(text), " ")) {
		t.Errorf("the findings count chunks that are not there:\n%s", text)
	}
}
