package benchmarks

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A userProgram reads its files through a third-party library, and knows nothing of h5gauge.
type userProgram struct {
	name     string // as testdata/programs/make_data.py takes it
	command  string // a script of testdata/programs, or a command line
	datasets string // the flags that choose them for rechunk, unless the chunks name their axes
	fixes    []fix
}

// A fix is a change that was chosen by hand. Those that rewrite the files are the program's grid.
type fix struct {
	removes []record.Cause

	// Only one of these is set.
	rechunk  string // flags of h5gauge rechunk
	cache    string // flags of h5gauge trace
	argument string // selects an edited form of the program
}

func (f fix) String() string { return f.rechunk + f.cache + f.argument }

// chunks returns a rewrite for each shape.
func chunks(shapes ...string) (fixes []fix) {
	causes := []record.Cause{record.ShapeAcrossAccess, record.TinyChunks, record.Overhang, record.CallMemory}
	for _, shape := range shapes {
		fixes = append(fixes, fix{removes: causes, rechunk: "--chunk " + shape})
	}
	return fixes
}

func pipeline(filters string) fix {
	return fix{removes: []record.Cause{record.Compression}, rechunk: "--filter " + filters}
}

// largeCache holds the whole of any dataset here.
var largeCache = fix{
	removes: []record.Cause{record.ChunkLargerThanCache, record.WorkingSetLargerThanCache, record.SlotCollisions},
	cache:   "--chunk-cache 256M --chunk-slots 100003",
}

var (
	lightGzip = pipeline("shuffle,gzip:1")
	readOnce  = fix{removes: []record.Cause{record.RepeatedReads, record.CostPerCall}, argument: "--read-once"}
	keepOpen  = fix{removes: []record.Cause{record.Reopening, record.ManyOpens}, argument: "--keep-open"}
)

// No rewrite here grows a file by more than tune's default limit, or needs a filter that the program lacks.
var userPrograms = []userProgram{
	{
		name:    "dask",
		command: "hottest_days.py",
		fixes: append(
			chunks("time=365,lat=10,lon=10", "time=365,lat=30,lon=30", "time=365,lat=45,lon=90", "time=73,lat=30,lon=60"),
			lightGzip, largeCache),
	},
	{
		name:    "gdal",
		command: "gdal_translate -q -srcwin 6000 500 600 7000 NETCDF:terrain.nc:height window.tif",
		fixes: append(
			chunks("lat=128,lon=128", "lat=256,lon=256", "lat=512,lon=512", "lat=2000,lon=200"),
			lightGzip, largeCache),
	},
	{
		name:    "cdo",
		command: "cdo -s output -fldmax -selday,1,15 series.nc",
		fixes: append(
			chunks("time=1,lat=180,lon=360", "time=1,lat=90,lon=90", "time=4,lat=90,lon=180", "time=30,lat=45,lon=45"),
			lightGzip, largeCache),
	},
	{
		name:     "anndata",
		command:  "sample_cells.py",
		datasets: "--dataset /X/data --dataset /X/indices",
		fixes:    append(chunks("1024", "2048", "4096", "8192"), lightGzip, largeCache),
	},
	{
		// An indexed table must keep its chunk, so this grid is of pipelines. PyTables always has Blosc.
		name:     "pandas",
		command:  "query_trades.py",
		datasets: "--dataset /trades/table",
		fixes: []fix{
			pipeline("gzip:1"), lightGzip, pipeline("blosc:codec=lz4"), pipeline("blosc:codec=zstd"),
			largeCache, readOnce,
		},
	},
	{
		name:     "torch",
		command:  "load_images.py",
		datasets: "--dataset /images",
		fixes:    append(chunks("1,96,96", "4,96,96", "16,96,96", "8,48,48"), lightGzip, largeCache, keepOpen),
	},
	{
		name:     "pynwb",
		command:  "channel_ranges.py",
		datasets: "--dataset /acquisition/voltage/data",
		fixes:    append(chunks("750000,1", "50000,1", "50000,4", "25000,8"), lightGzip, largeCache),
	},
	{
		name:     "h5py",
		command:  "cut_patches.py",
		datasets: "--dataset /image",
		fixes:    append(chunks("32,32", "48,48", "64,64", "128,128"), pipeline("gzip:1"), largeCache, readOnce),
	},
}

// script returns the command line of a script of testdata/programs.
func script(name string, arguments ...string) []string {
	path, _ := filepath.Abs(filepath.Join("testdata/programs", name))
	return slices.Concat([]string{"python", path}, arguments)
}

func (p userProgram) commandLine() []string {
	if strings.HasSuffix(p.command, ".py") {
		return script(p.command)
	}
	return strings.Fields(p.command)
}

const programPackages = "python=3.12 xarray dask anndata pynwb gdal libgdal-netcdf cdo pytorch-cpu pandas pytables " +
	"h5netcdf netcdf4 fsspec scipy h5py"

// activatePrograms puts conda-forge's programs on the path until the benchmark ends. PROGRAMS names a prefix that
// has programPackages. Without it, their current versions are installed in a temporary one.
func activatePrograms(b *testing.B) {
	prefix := os.Getenv("PROGRAMS")
	if prefix == "" {
		if _, err := exec.LookPath("micromamba"); err != nil {
			b.Skip("micromamba is not installed and PROGRAMS names no prefix, so the programs were NOT measured")
		}
		prefix = filepath.Join(b.TempDir(), "programs")
		create := "micromamba create --yes --quiet --override-channels --channel conda-forge " + programPackages
		execute(b, ".", append(strings.Fields(create), "--prefix", prefix)...)
	}
	prefix, err := filepath.Abs(prefix)
	must(b, err)
	_, err = os.Stat(filepath.Join(prefix, "bin/python"))
	must(b, err)
	b.Setenv("PATH", filepath.Join(prefix, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	b.Setenv("GDAL_DRIVER_PATH", filepath.Join(prefix, "lib/gdalplugins"))
	b.Setenv("GDAL_DATA", filepath.Join(prefix, "share/gdal"))
	b.Setenv("PROJ_DATA", filepath.Join(prefix, "share/proj"))
}
