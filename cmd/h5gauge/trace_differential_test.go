package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// A comparison is a program that must give the same output, files and exit status alone and traced.
type comparison struct {
	command string // for a folder beside the test's files, which it reaches by ..
	status  int
	flags   string // of trace
	then    string // follows the program in the same shell
}

// aloneAndTraced runs a program twice, each time in an empty folder of the same path. It returns the trace and what
// the traced run printed.
func (w workplace) aloneAndTraced(c comparison) (traceSummary, *outcome) {
	w.Helper()
	run := func(folder, launcher string) *outcome {
		w.Helper()
		return w.run(c.status, fmt.Sprintf("rm -rf %[1]s; mkdir run; cd run\n%s %s; status=$?\n%s\ncd ..; mv run %[1]s; exit $status",
			folder, launcher, c.command, c.then))
	}
	alone := run("alone", "env")
	traced := run("traced", "h5gauge trace --out ../t.json "+c.flags+" --")
	if traced.stdout.String() != alone.stdout.String() || !strings.HasPrefix(traced.stderr.String(), alone.stderr.String()) {
		w.Errorf("%s\nalone:\n%s%s\ntraced:\n%s%s", c.command, &alone.stdout, &alone.stderr, &traced.stdout, &traced.stderr)
	}
	files := w.glob("alone/*")
	if others := w.glob("traced/*"); len(others) != len(files) {
		w.Errorf("%s leaves %v alone, and %v traced", c.command, files, others)
	}
	for _, file := range files {
		if name := filepath.Base(file); !bytes.Equal(w.read(file), w.read("traced/"+name)) {
			w.Errorf("%s writes another %s when it is traced", c.command, name)
		}
	}
	return decode[traceSummary](w, w.read("t.json")), traced
}

// scriptBeside is script for a program that runs in a folder beside the test's files.
func (w workplace) scriptBeside(text string) string {
	return strings.Replace(w.script("a.py", text), "a.py", "../a.py", 1)
}

func TestTracingDoesNotChangeAnH5pyWriter(t *testing.T) {
	w := newWorkplace(t)
	s, _ := w.aloneAndTraced(comparison{status: 3, command: w.scriptBeside(`with h5py.File('a.h5', 'w') as f:
    f['plain'] = [1, 2]
    f['group/text'] = ['a', 'bc']
    d = f.create_dataset('d', (0, 9), 'f4', maxshape=(None, 9), chunks=(4, 9), compression=1)
    for i in range(6): d.resize(i + 1, 0); d[i] = i
    d.attrs['unit'] = 'K'
    try: f['missing']
    except KeyError as error: print(error)
    print(d[[1, 4]].sum(), f['group/text'][1], h5py.h5f.get_obj_count(f.id))
exit(3)`)})
	for name, writes := range map[string]int64{"/plain": 1, "/group/text": 1, "/d": 6} {
		if d := s.dataset(w, name); d.Writes != writes {
			t.Errorf("%s has %d writes, want %d", name, d.Writes, writes)
		}
	}
}

func TestTracingDoesNotChangeANetCDFWriter(t *testing.T) {
	w := newWorkplace(t)
	s, _ := w.aloneAndTraced(comparison{command: w.scriptBeside(`with netCDF4.Dataset('a.nc', 'w') as f:
    f.createDimension('time', None)
    d = f.createVariable('d', 'f4', ('time',), zlib=True)
    text = f.createGroup('g').createVariable('text', str, ('time',))
    for i in range(5): d[i] = i; text[i] = 'x' * i
with netCDF4.Dataset('a.nc', 'a') as f:
    f['d'][5] = 9
    print(f['d'][:], f['g/text'][3])`)})
	if d, text := s.dataset(w, "/d"), s.dataset(w, "/g/text"); d.Writes != 6 || d.Reads != 1 || text.Writes != 5 {
		t.Errorf("the trace has %+v and %+v", d, text)
	}
}

func TestTracingDoesNotChangeACProgram(t *testing.T) {
	w := withData(t)
	for _, flags := range hdf5Builds() {
		w.buildClient("client", flags)
		for _, mode := range []string{"forms", "fails", "forks"} {
			s, _ := w.aloneAndTraced(comparison{command: "../client " + mode + " ../data.nc"})
			if d := s.dataset(w, "/d"); d.Reads < 10 {
				t.Errorf("%s: the trace has %+v", mode, d)
			}
		}
	}
}

func TestTracingDoesNotRefreshAVirtualDataset(t *testing.T) {
	w := newWorkplace(t)
	for _, flags := range hdf5Builds() {
		w.compile("virtual.c", "virtual", flags)
		s, o := w.aloneAndTraced(comparison{command: "../virtual"})
		o.says("extent 4 read 4 read 4 extent 500 read 500 read 500", "the bytes of 4 calls are not counted")
		if d := s.dataset(w, "/view"); !d.Virtual || d.Reads != 4 || d.Unsized != 4 || len(d.Shape) != 1 {
			t.Errorf("%s: the trace has %+v", flags, d)
		}
	}
}

func TestAVirtualDatasetOfFixedSizeIsCountedExactly(t *testing.T) {
	w := withData(t)
	w.python(`layout = h5py.VirtualLayout((40, 30, 20), 'f4')
for half in np.s_[:20], np.s_[20:]: layout[half] = h5py.VirtualSource('data.nc', 'd', (40, 30, 20))[half]
h5py.File('view.h5', 'w').create_virtual_dataset('d', layout)`)
	for _, flags := range hdf5Builds() {
		w.buildClient("client", flags)
		s, _ := w.trace(0, "-- ./client whole view.h5")
		if d := s.requireReads(w, 11, 10*seriesBytes+40*30*20*4); !d.Virtual || fmt.Sprint([]int64(d.Shape)) != "[40 30 20]" {
			t.Errorf("%s: the trace has %+v", flags, d)
		}
	}
}

func TestTracingDoesNotSearchAFileForNames(t *testing.T) {
	w := newWorkplace(t)
	w.python(`f = h5py.File('a.h5', 'w')
for i in range(200): f['many/%d' % i] = i
for value, name in enumerate(('cell', 'struct/member', 'struct/inner/member')): f['z/' + name] = value
f['references'] = np.array([f['z/cell'].ref, f['z/struct'].ref], h5py.ref_dtype)`)
	for _, flags := range hdf5Builds() {
		w.compile("pathless.c", "pathless", flags)
		s, _ := w.aloneAndTraced(comparison{command: "../pathless ../a.h5", flags: "--dataset 'z/**'"})
		for _, name := range []string{"/z/cell", "/z/struct/member", "/z/struct/inner/member"} {
			if d := s.dataset(w, name); d.Reads != 1 {
				t.Errorf("%s: the trace has %+v", flags, d)
			}
		}
	}
	s, _ := w.trace(0, "-- "+w.script("a.py", `for key in 'reference', 'name', 'reference':
    with h5py.File('a.h5') as f: f[f['references'][0] if key == 'reference' else 'z/cell'][()]`))
	if d := s.dataset(w, "/z/cell"); d.Reads != 3 {
		t.Errorf("a dataset that is reached in two ways has %d reads in its row", d.Reads)
	}
}

// The daemon begins its work once trace has ended, and gives descriptor 2 to a data file.
func TestTracingDoesNotChangeADaemon(t *testing.T) {
	w := withData(t)
	w.run(0, "mkfifo begin ended")
	w.aloneAndTraced(comparison{then: "echo >../begin; cat ../ended", command: w.scriptBeside(`import os
if os.fork(): os._exit(0)
os.setsid()
os.closerange(0, 3)
begin, ended = open('../begin'), open('../ended', 'w')
with open('result', 'w') as result:
    print('descriptor', result.fileno(), h5py.File('../data.nc')['d'][1, 1, 1], file=result)
ended.close()`)})
	w.run(0, "cat traced/result").says("descriptor 2")
}

func TestTracingDoesNotChangeASanitizerBuild(t *testing.T) {
	w := withData(t)
	w.run(0, `echo 'const char *__asan_default_options(void) { return "exitcode=9"; }' >options.c`)
	for _, flags := range []string{"address", "address -static-libasan", "address -rdynamic options.c", "undefined"} {
		w.buildClient("client", "-fsanitize="+flags+" "+debianHDF5)
		s, _ := w.aloneAndTraced(comparison{command: "../client plain ../data.nc"})
		s.requireReads(w, 10, 10*seriesBytes)
	}
}

func TestATracedProgramCanUnloadAPlugin(t *testing.T) {
	w := withData(t)
	w.compile("pluginhost.c", "host", "-ldl")
	for _, flags := range hdf5Builds() {
		w.compile("plugin.c", "plugin.so", "-shared -fPIC "+flags)
		s, o := w.aloneAndTraced(comparison{command: "../host ../plugin.so"})
		o.says("call 1 call 1 call 1")
		s.requireReads(w, 3, 3*40*30*20*4)
	}
}
