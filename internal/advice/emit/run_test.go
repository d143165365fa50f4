package emit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A folder is where snippets are run with the real programs.
type folder struct {
	*testing.T
	dir string
}

// SNIPPET_BIN names another folder with python3, such as a conda environment's.
var bin = os.Getenv("SNIPPET_BIN")

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

func (f folder) try(program, code string) (string, error) {
	cmd := exec.Command("/bin/sh", "-c", program)
	cmd.Dir = f.dir
	cmd.Env = append(os.Environ(), "PATH="+strings.TrimPrefix(bin+":/usr/bin:/bin", ":"), "OPENBLAS_NUM_THREADS=1")
	cmd.Stdin = strings.NewReader(code)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (f folder) run(program, code string) {
	f.Helper()
	if out, err := f.try(program, code); err != nil {
		f.Fatalf("%v:\n%s", err, out)
	}
}

// python runs a script in which paste(snippet) runs a snippet, so that the modules load only once.
func (f folder) python(script string, args ...any) {
	f.Helper()
	f.run("python3 -", `import os, h5py, numpy as np
def paste(snippet):
    names = {}
    exec(snippet, names)
    return names
def fails(run, snippet):
    before = {name: open(name, "rb").read() for name in os.listdir()}
    try:
        run(snippet)
    except Exception:
        assert before == {name: open(name, "rb").read() for name in os.listdir()}, "it left or changed a file"
    else:
        assert False, "it succeeded"
`+fmt.Sprintf(script, args...))
}

func snippetFor(form, file, dataset, old, filters string) string {
	rec := advised(file, dataset, newLayout(filters))
	rec.Tuning().Subject.Filters = presenttest.Pipeline(old)
	rec.Tuning().Subject.Library = hdf5
	if form == "xarray" || form == "netcdf4" {
		rec.Tuning().Subject.Library = netCDF
		c := rec.Candidate(record.Rechunk)
		c.CacheBytes, c.CacheSlots = 16<<20, 4133 // netCDF's default
	}
	return Snippet(rec, form)
}

func TestH5pyCreatesTheLayoutAndCopiesNothing(t *testing.T) {
	const name = "/gé/a:b,\"c\"\n"
	newFolder(t).python(`
def filters(d):
    pipeline = d.id.get_create_plist()
    return [pipeline.get_filter(i)[0] for i in range(pipeline.get_nfilters())]
for snippet, want in (%q, [2, 1]), (%q, [3, 2, 1]):
    layout = paste(snippet)["layout"]
    assert os.listdir() == []
    with h5py.File("mine", "w", driver="core", backing_store=False) as f:
        d = f.create_dataset("d", (100, 200), "f4", **layout)
        assert d.chunks == (50, 4) and filters(d) == want, snippet

snippet = %q
paste(snippet)
with h5py.File("data.h5") as f:
    d = f[%s]
    assert d.shape == (100, 200) and d.chunks == (50, 4) and filters(d) == [32000]
fails(paste, snippet)
`, snippetFor("h5py", "d.h5", "/d", "none", "shuffle,gzip:1"), snippetFor("h5py", "d.h5", "/d", "none", "fletcher32,shuffle,gzip:1"),
		snippetFor("h5py", "", name, "none", "lzf"), pythonString(name))
}

func TestNetCDFAndXarrayCreateTheLayoutAndCopyNothing(t *testing.T) {
	newFolder(t).python(`import netCDF4, xarray
for_netcdf, for_xarray = paste(%q)["layout"], paste(%q)["layout"]
assert os.listdir() == []
with netCDF4.Dataset("a.nc", "w") as f:
    f.createVariable("v", "f4", (f.createDimension("t", 100), f.createDimension("x", 200)), **for_netcdf)
xarray.Dataset({"v": (("t", "x"), np.ones((100, 200)))}).to_netcdf("b.nc", engine="netcdf4", encoding={"v": for_xarray})
for file in "a.nc", "b.nc":
    v = netCDF4.Dataset(file)["v"]
    assert v.chunking() == [50, 4] and v.filters()["complevel"] == 3 and not v.filters()["shuffle"], file
`, snippetFor("netcdf4", "p.nc", "/v", "none", "gzip:3"), snippetFor("xarray", "p.nc", "/v", "none", "gzip:3"))
}

func TestNetCDFOpensANameThatIsNotUTF8OrSaysThatItCannot(t *testing.T) {
	const file = "é caf\xe9.nc"
	newFolder(t).python(`import netCDF4
with netCDF4.Dataset("p.nc", "w") as f:
    f.createDimension("x", 200)
    f.createVariable("v", "i2", "x", chunksizes=(10,))[:] = 7
os.rename("p.nc", %s)
names = {}
exec(%q, names)
assert names["data"][3] == 7
`, pythonString(file), Snippet(advised(file, "/v", largerCache), "netcdf4"))

	const refusal = "cannot open a name that is not UTF-8"
	says(t, advised(file, "/v", largerCache), "xarray", refusal)
	says(t, advised("d.nc", "/v\xe9", largerCache), "xarray", refusal)
	says(t, advised("d.nc", "/v\xe9", largerCache), "netcdf4", refusal)
}

func TestALayoutWithAPluginKeepsValuesAndCompresses(t *testing.T) {
	if found, _ := filepath.Glob("/usr/lib/*/hdf5/serial/plugins/libh5zzfp.so"); found == nil {
		t.Skip("this needs Debian's filter plugins")
	}
	var snippets []string
	for _, filters := range []string{"zfp:reversible", "bitshuffle:codec=lz4", "lz4", "scaleoffset:bits=0"} {
		snippets = append(snippets, pythonString(snippetFor("h5py", "d.h5", "/d", filters, filters)))
	}
	newFolder(t).python(`
values = np.arange(20000, dtype="i4").reshape(100, 200) // 3000
for snippet in [%s]:
    with h5py.File("d.h5", "w") as f:
        f.create_dataset("d", data=values, **paste(snippet)["layout"])
    with h5py.File("d.h5") as f:
        assert f["d"].chunks == (50, 4) and (f["d"][:] == values).all(), snippet
        assert f["d"].id.get_storage_size() < values.nbytes / 3, snippet
`, strings.Join(snippets, ", "))
}

func TestRMakesTheLayoutAndOpensWithTheCache(t *testing.T) {
	if _, err := os.Stat("/usr/lib/R/site-library/rhdf5"); err != nil {
		t.Skip("this needs r-bioc-rhdf5")
	}
	const name = "caf\xe9 \"\u200b\"\n"
	f := newFolder(t)
	pipelines := []string{"shuffle,gzip:3", "szip", "lzf", "blosc:codec=zlib:level=3", "bzip2:3"}
	script := "library(rhdf5)\nout <- H5Fcreate(\"d.h5\")\n"
	for i, filters := range pipelines {
		script += snippetFor("r", "d.h5", "/d", "none", filters) + fmt.Sprintf(
			"H5Dclose(H5Dcreate(out, %s, \"H5T_IEEE_F32LE\", H5Screate_simple(c(200, 100)), dcpl = dcpl))\n",
			rString(fmt.Sprint(name, i)))
	}
	script += "h5closeAll()\n" + Snippet(advised("d.h5", name+"0", largerCache), "r") +
		"stopifnot(dim(H5Dread(data)) == c(200, 100))\n" + design("r")
	f.must(os.WriteFile(filepath.Join(f.dir, "fix.R"), []byte(script), 0o600))
	f.run("Rscript fix.R", script)
	f.python(`
assert h5py.File("data.h5")["v"].chunks == (50, 4)
f = h5py.File("d.h5")
for i, want in enumerate([[2, 1], [4], [32000], [32001], [307]]):
    d = f[%s + b"%%d" %% i]
    pipeline = [d.id.get_create_plist().get_filter(i) for i in range(len(want))]
    assert d.chunks == (50, 4) and [stage[0] for stage in pipeline] == want, pipeline
    assert want != [32001] or pipeline[0][2][2:] == (4, 800, 3, 1, 4), pipeline
`, pythonString(name))
}

func (f folder) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func TestEveryOtherFormSaysFirstThatRechunkCopies(t *testing.T) {
	for _, form := range Forms()[1:] {
		first, _, _ := strings.Cut(Snippet(advised("d.h5", "/v", largerCache, newLayout("gzip:1")), form), "\n")
		if !strings.Contains(first, "copies no data") || !strings.Contains(first, "h5gauge rechunk") {
			t.Errorf("%s starts with %q", form, first)
		}
	}
}

func TestOnlyAdviceThatNeedsACacheSetsOne(t *testing.T) {
	alone := newLayout("none")
	alone.CacheBytes, alone.CacheSlots = 64<<20, 1000 // the default from netCDF 4.9.3
	both := alone
	both.Role = record.RechunkAndCache
	rec := advised("d.nc", "/v", alone, both)
	rec.Tuning().Subject.Library = netCDF
	if snippet := Snippet(rec, "netcdf4"); strings.Contains(snippet, "set_var_chunk_cache") {
		t.Errorf("the reader's own library gets a cache:\n%s", snippet)
	}
	says(t, rec, "h5py", "rdcc_nbytes=67108864", "If the program can also set a cache of 64")

	rec = advised("d.nc", "/v", both)
	rec.Tuning().Subject.Library = netCDF
	says(t, rec, "netcdf4", "chunksizes=(50, 4)", "max(size, 67108864)")
}
