package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

type traceSummary struct {
	record.Trace
	Warnings, Notes []string
}

// withData has a netCDF file with a variable d of 40 maps of 30 by 20 floats, each map a chunk.
func withData(t *testing.T) workplace {
	w := newWorkplace(t)
	w.python(`import netCDF4
with netCDF4.Dataset('data.nc', 'w') as f:
    for name, size in ('time', 40), ('lat', 30), ('lon', 20): f.createDimension(name, size)
    d = f.createVariable('d', 'f4', ('time', 'lat', 'lon'), zlib=True, chunksizes=(1, 30, 20))
    d[:] = np.random.default_rng(1).integers(0, 99, (40, 30, 20))`)
	return w
}

const debianHDF5 = "-I/usr/include/hdf5/serial -lhdf5_serial"

// hdf5Builds returns the compiler's flags for each libhdf5. HDF5_PREFIXES may name further installations, with colons
// between them.
func hdf5Builds() []string {
	builds := []string{debianHDF5}
	for _, prefix := range filepath.SplitList(os.Getenv("HDF5_PREFIXES")) {
		builds = append(builds, fmt.Sprintf("-I%[1]s/include -L%[1]s/lib -Wl,-rpath,%[1]s/lib -lhdf5", prefix))
	}
	return builds
}

// withClient also has ./client, of testdata/client.c.
func withClient(t *testing.T) workplace {
	w := withData(t)
	w.buildClient("client", debianHDF5)
	return w
}

func (w workplace) buildClient(name, flags string) { w.compile("client.c", name, flags) }

// compile builds a C file of testdata.
func (w workplace) compile(source, name, flags string) { w.compileWith("gcc", source, name, flags) }

func (w workplace) compileWith(compiler, source, name, flags string) {
	w.Helper()
	source, err := filepath.Abs(filepath.Join("testdata", source))
	w.must(err)
	w.run(0, fmt.Sprintf("%s -pthread -o %s %q %s", compiler, name, source, flags))
}

// script writes a Python program, and returns its command.
func (w workplace) script(name, text string) string {
	w.must(os.WriteFile(filepath.Join(w.dir, name), []byte("import h5py, netCDF4, numpy as np\n"+text+"\n"), 0o666))
	return "/usr/bin/python3 " + name
}

// trace runs `h5gauge trace` with the rest of a line, and saves t.h5.
func (w workplace) trace(status int, rest string) (traceSummary, *outcome) {
	w.Helper()
	o := w.run(status, "h5gauge trace --out t.json --out t.h5 "+rest)
	w.requireNoScratch()
	return decode[traceSummary](w, w.read("t.json")), o
}

func (s traceSummary) dataset(w workplace, name string) record.TracedDataset {
	w.Helper()
	i := slices.IndexFunc(s.Datasets, func(d record.TracedDataset) bool { return d.Name == name })
	if i < 0 {
		w.Fatalf("%s is not among %+v", name, s.Datasets)
	}
	return s.Datasets[i]
}

func (s traceSummary) requireReads(w workplace, reads, bytes int64) record.TracedDataset {
	w.Helper()
	d := s.dataset(w, "/d")
	if d.Reads != reads || d.BytesRead != bytes || d.Writes != 0 {
		w.Errorf("%s: %d reads of %d bytes and %d writes, want %d of %d",
			s.Program, d.Reads, d.BytesRead, d.Writes, reads, bytes)
	}
	if s.HDF5Seconds <= 0 || s.HDF5Seconds > s.Seconds {
		w.Errorf("%s: %v of %v seconds in HDF5", s.Program, s.HDF5Seconds, s.Seconds)
	}
	return d
}

func causesOf(findings []record.Finding) (causes []string) {
	for _, f := range findings {
		causes = append(causes, string(f.Cause))
	}
	return causes
}

const seriesBytes = 40 * 4

func TestTraceCountsEachClientExactly(t *testing.T) {
	w := withClient(t)
	const loop = "\nfor i in range(12): np.asarray(d[:, i * 7 % 30, i * 13 % 20])"
	for _, c := range []struct {
		command, library string
		reads, bytes     int64
	}{
		{w.script("a.py", "d = h5py.File('data.nc')['d']"+loop), "hdf5", 12, 12 * seriesBytes},
		{w.script("b.py", "d = netCDF4.Dataset('data.nc')['d']"+loop), "netcdf", 12, 12 * seriesBytes},
		{w.script("c.py", "import xarray\nd = xarray.open_dataset('data.nc').d"+loop), "netcdf", 12, 12 * seriesBytes},
		{"ncks -O -d lat,3 -d lon,4 data.nc series.nc", "netcdf", 1, seriesBytes},
		{"./client plain data.nc", "hdf5", 10, 10 * seriesBytes},
	} {
		s, o := w.trace(0, "--file data.nc -- "+c.command)
		d := s.requireReads(w, c.reads, c.bytes)
		if !strings.HasPrefix(d.Library, c.library) || !strings.HasPrefix(d.Patterns[0].Pattern, ":,1,1") {
			t.Errorf("%s: library %s, patterns %v", c.command, d.Library, d.Patterns)
		}
		o.says("was inside HDF5", "data.nc:/d took", "pattern ':,1,1")
	}
}

func TestTraceSeesTheTrueCache(t *testing.T) {
	w := withData(t)
	own := w.script("a.py", "h5py.File('data.nc', rdcc_nbytes=123456, rdcc_nslots=101)['d'][0]")
	set := w.script("b.py", "d = netCDF4.Dataset('data.nc')['d']\nd.set_var_chunk_cache(654321, 103)\nd[0]")
	for line, want := range map[string][2]int64{
		"-- " + own:                  {123456, 101},
		"-- " + set:                  {654321, 103},
		"--chunk-cache 0 -- " + own:  {0, 0}, // the library then keeps no slots
		"--chunk-slots 7 -- " + own:  {123456, 7},
		"--chunk-cache 3M -- " + set: {3 << 20, 103},
	} {
		s, _ := w.trace(0, line)
		if d := s.dataset(w, "/d"); [2]int64{d.CacheBytes, d.CacheSlots} != want {
			t.Errorf("%s: a cache of %d with %d slots, want %v", line, d.CacheBytes, d.CacheSlots, want)
		}
	}
}

func TestTraceTakesEveryFormOfCall(t *testing.T) {
	w := withData(t)
	for _, flags := range hdf5Builds() {
		w.buildClient("client", flags)
		s, o := w.trace(0, "-- ./client forms data.nc")
		stored, err := strconv.ParseInt(strings.Fields(o.stdout.String())[0], 10, 64)
		w.must(err)
		const whole = 40 * 30 * 20 * 4
		var newer int64
		if library := s.Datasets[0].Library; library >= "hdf5:1.14" {
			newer = 2
		}
		d := s.requireReads(w, 14+newer, 10*seriesBytes+3*4+12*4+whole+stored+newer*whole)
		if d.RawChunks != 1 || d.Lists != 2 || d.ListedBoxes != 5 || d.ConvertedBytes != whole || d.MemoryType != "float64" {
			t.Errorf("%s: %+v", flags, d)
		}
	}
}

func TestTraceFindsALibraryUnderAnotherName(t *testing.T) {
	w := withData(t)
	w.run(0, `mkdir wheel && cd wheel
		module=$(/usr/bin/python3 -c 'import h5py._debian_h5py_serial as h; print(h.__path__[0])') && cp -r $module h5py
		library=$(ldd h5py/defs.*.so | awk '/libhdf5_serial.so/ { print $3 }') && name=$(basename $library)
		high=$(ldd h5py/defs.*.so | awk '/libhdf5_serial_hl.so/ { print $3 }')
		cp $library libhdf5-0a1b2c3d.so && cp $high libhdf5_hl-4e5f6a7b.so
		for file in *.so; do patchelf --set-soname $file $file; done
		for file in h5py/*.so libhdf5_hl*; do
			patchelf --replace-needed $name libhdf5-0a1b2c3d.so --replace-needed $(basename $high) libhdf5_hl-4e5f6a7b.so $file
			patchelf --set-rpath $PWD $file
		done
		mkdir package && cp $(dirname $module)/__init__.py package/ && mv h5py package/_debian_h5py_serial && mv package h5py`)
	both := w.script("both.py", `a, b = h5py.File('data.nc')['d'], netCDF4.Dataset('data.nc')['d']
for i in range(5): assert (a[:, i, i] == b[:, i, i]).all()
maps = open('/proc/self/maps').read()
assert 'libhdf5-0a1b2c3d' in maps and 'libhdf5_serial.so' in maps`)
	s, _ := w.trace(0, "-- env PYTHONPATH=wheel "+both)
	s.requireReads(w, 10, 10*seriesBytes)
}

func TestTraceFollowsThreadsForksAndChildren(t *testing.T) {
	w := withClient(t)
	for _, c := range []struct {
		command   string
		reads     int64
		processes int
		parallel  bool
	}{
		{"./client threads data.nc", 210, 1, true},
		{"./client forks data.nc", 25, 4, true},
		{"sh -c './client plain data.nc; cd /; $OLDPWD/client plain $OLDPWD/data.nc'", 20, 2, false},
	} {
		s, _ := w.trace(0, "-- "+c.command)
		d := s.requireReads(w, c.reads, c.reads*seriesBytes)
		if len(s.Processes) != c.processes || len(d.Sequences) != c.processes || s.Parallel != c.parallel {
			t.Errorf("%s: %d processes, %d sequences, parallel %v", c.command, len(s.Processes), len(d.Sequences), s.Parallel)
		}
	}
}

func TestTraceNamesWhatOnlyItCanSee(t *testing.T) {
	w := withData(t)
	const open = "d = h5py.File('data.nc')['d']\n"
	for cause, text := range map[record.Cause]string{
		record.Reopening:      "for i in range(30):\n    with h5py.File('data.nc') as f: f['d'][i]",
		record.RepeatedReads:  open + "for i in range(30): d[3]",
		record.CostPerCall:    open + "for i in range(600): d[0, i // 20, i % 20]",
		record.IndexList:      open + "for i in range(30): d[[0, 1, 3, 4, 7, 9, 12, 16, 17, 20, 23, 25, 28, 30, 33, 35, 39], i]",
		record.TypeConversion: open + "d.astype('f8')[...]",
		record.ManyOpens:      "for i in range(1000): h5py.File('data.nc').close()",
		record.ManyAttributes: "f = h5py.File('data.nc')\nfor i in range(1000): f.attrs['_NCProperties']",
		record.Flushing: `f = h5py.File('new.h5', 'w')
d = f.create_dataset('d', (0, 9), 'f4', maxshape=(None, 9), chunks=(64, 9))
for i in range(50): d.resize(i + 1, 0); d[i] = i; f.flush()`,
	} {
		s, _ := w.trace(0, "-- "+w.script("a.py", text))
		findings := s.Findings
		for _, d := range s.Datasets {
			findings = append(findings, d.Findings...)
		}
		if !slices.Contains(causesOf(findings), string(cause)) {
			t.Errorf("%s is not among %v", cause, causesOf(findings))
		}
		if cause != record.Flushing {
			continue
		}
		if d := s.Datasets[0]; d.Writes != 50 || d.BytesWritten != 50*36 || d.Extends != 50 || d.Flushes < 50 {
			t.Errorf("the writer: %+v", d)
		}
	}
	s, _ := w.trace(0, "-- "+w.script("a.py", open+"for i in range(40): d[i]"))
	if d := s.Datasets[0]; len(d.Findings)+len(s.Findings) > 0 || d.Patterns[0].Pattern != "1,:,:" {
		t.Errorf("a sound reader has %v, and %v", d.Patterns, d.Findings)
	}
}

func TestALongTraceKeepsItsCountsAndSaysThatItIsPartial(t *testing.T) {
	w := newWorkplace(t)
	w.python("h5py.File('data.h5', 'w')['d'] = np.ones((40, 30, 20), 'f4')")
	w.buildClient("client", debianHDF5)
	s, o := w.trace(0, "-- ./client long data.h5 110000")
	if d := s.requireReads(w, 110010, 110010*seriesBytes); !d.Partial {
		t.Error("the sequence is not marked as partial")
	}
	o.says("partial", "100,000")
}

func TestTraceIsSavedInEveryFormatWithoutValues(t *testing.T) {
	w := newWorkplace(t)
	program := w.script("a.py", `f = h5py.File('<b>=1+1.h5', 'w')
f.attrs['note'] = 'a secret'
d = f.create_dataset('<i>', data=np.array([b'a secret'] * 900).reshape(30, 30), chunks=(3, 30))
for i in range(30): d[:, i]`)
	_, o := w.trace(0, "--out t.html --out t.md --out t.csv --out t.cubex -- "+program)
	report, _, _ := strings.Cut(strings.TrimSpace(o.stderr.String()), "Saved ")
	report, _, _ = strings.Cut(report, "warning: other work on this host")
	report, _, _ = strings.Cut(report, "warning: a CPU limit or other work")
	if again := w.run(0, "h5gauge report t.h5").stdout.String(); again != report {
		t.Errorf("the saved trace reads\n%s\nand the first report\n%s", again, report)
	}
	for _, name := range w.glob("t.*") {
		if strings.Contains(string(w.read(name)), "a secret") {
			t.Errorf("%s holds a value", name)
		}
	}
	page := string(w.read("t.html"))
	if strings.Count(page, "<svg") != 3 || strings.Contains(page, "<i>") || !strings.Contains(page, "chunk grid") {
		t.Errorf("the page has %d charts, or a name as markup", strings.Count(page, "<svg"))
	}
	w.run(0, "tar xOf t.cubex anchor.xml").says("other calls", "&lt;i&gt;")
	w.run(0, "cat t.csv").says(",30,1,7200,7200,")
	o = w.run(0, "h5gauge trace --json --no-save -- "+program)
	if s := decode[traceSummary](w, o.stderr.Bytes()); s.Datasets[0].Reads != 30 || o.stdout.Len() > 0 {
		t.Errorf("--json gives %+v, and prints %q", s, &o.stdout)
	}
}

func TestWholeReadsCountTheExtentThatADatasetThenHas(t *testing.T) {
	w := newWorkplace(t)
	s, _ := w.trace(0, "-- "+w.script("a.py", `def read(d): d.id.read(h5py.h5s.ALL, h5py.h5s.ALL, np.zeros(100, 'u1'))
for length in 50, 20:
    with h5py.File('a.h5', 'w') as f:
        read(f.create_dataset('recreated', data=np.ones(length, 'u1')))
with h5py.File('b.h5', 'w') as f:
    d = f.create_dataset('shrunk', (50,), 'u1', chunks=(10,))
    read(d); d.resize((20,)); read(d)`))
	for _, name := range []string{"/recreated", "/shrunk"} {
		if d := s.dataset(w, name); d.Reads != 2 || d.BytesRead != 70 {
			t.Errorf("%s has %d reads of %d bytes, want 2 of 70", name, d.Reads, d.BytesRead)
		}
	}
}

func TestTraceCountsOnlyTheFieldsThatAreRead(t *testing.T) {
	w := newWorkplace(t)
	w.python("h5py.File('a[1].h5', 'w')['d'] = np.zeros(100, 'f8,i2,f4')")
	for index, bytes := range map[string]int64{"['f1']": 200, "['f1', 'f2']": 600} {
		w.trace(0, "-- "+w.script("a.py", "h5py.File('a[1].h5')['d']"+index))
		s := decode[traceSummary](w, w.run(0, "h5gauge report t.h5 --json").stdout.Bytes())
		if d := s.requireReads(w, 1, bytes); d.Patterns[0].Bytes != bytes {
			t.Errorf("%s: %+v", index, d.Patterns)
		}
	}
	w.run(0, "mkdir other; cd other; h5gauge explain --no-save --trace ../t.h5 --file 'a[1].h5'")
}
