package main

import (
	"strings"
	"testing"
)

func TestSwapActsOnlyOnReadsOfTheSameFile(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import os
os.mkdir('new')
for name, value in ('a=1.h5', 1), ('new/a=1.h5', 2), ('b.h5', 3): h5py.File(name, 'w')['d'] = [value]
os.link('a=1.h5', 'hard.h5')`)
	program := w.script("a.py", "import sys\nprint('value', h5py.File(sys.argv[1], sys.argv[2])['d'][0])")
	const swap = "--swap a=1.h5=new/a=1.h5 -- "
	for line, texts := range map[string][]string{
		swap + program + " ./a=1.h5 r":             {"value 2", "It was given new/a=1.h5 in place of a=1.h5"},
		swap + program + " hard.h5 r":              {"value 2"},
		swap + program + " a=1.h5 r+":              {"value 1", "for writing"},
		swap + program + " b.h5 r":                 {"value 3", "never opened"},
		"--swap .=new -- " + program + " a=1.h5 r": {"value 2"},
		"--swap .=new -- " + program + " b.h5 r":   {"value 3"},
	} {
		w.run(0, "touch new/a=1.h5") // an open for writing has modified the old file
		_, o := w.trace(0, line)
		o.says(texts...)
	}
	w.run(0, "H5GAUGE_SWAP=.=new H5GAUGE_CHUNK_CACHE=x h5gauge trace --no-save -- "+program+" a=1.h5 r").says("value 1")
}

// oldAndNew writes two files that a program can tell apart, in the order in which rechunk would.
const oldAndNew = `import os, shutil
for folder, value in ('old', 1), ('new', 2):
    shutil.rmtree(folder, ignore_errors=True)
    os.mkdir(folder)
    with h5py.File(folder + '/a.h5', 'w') as f: f['d'] = [value]`

const swapHelpers = `import h5py, os
def show():
    with h5py.File('old/a.h5') as f: print(f['d'][0], end=' ')
def create(name):
    with h5py.File(name, 'w') as f: f['d'] = [7]
def edit(name):
    with h5py.File(name, 'r+') as f: f['d'][0] = 7
`

func (w workplace) swapped(swap, script string) *outcome {
	w.Helper()
	return w.run(0, "h5gauge trace --no-save --swap "+swap+" -- /usr/bin/python3 - <<'END'\n"+swapHelpers+script+"\nEND")
}

func TestSwapRefusesAFileThatIsOlderThanTheOneItStandsFor(t *testing.T) {
	w := newWorkplace(t)
	w.python(oldAndNew + "\nos.utime('new/a.h5', (1e9, 1e9))")
	for _, swap := range []string{"old/a.h5=new/a.h5", "old=new"} {
		w.run(125, "h5gauge trace --swap "+swap+" -- touch ran").says("old/a.h5 was modified after new/a.h5")
	}
	if len(w.glob("ran")) > 0 {
		t.Error("the program ran")
	}
}

func TestSwapWarnsOfAnOlderFileThatWasMovedIntoPlace(t *testing.T) {
	w := newWorkplace(t)
	const trace, warning = "h5gauge trace --no-save --swap old=new -- true", "If it is now another file"
	w.python(oldAndNew)
	if o := w.run(0, trace); strings.Contains(o.stderr.String(), warning) {
		t.Errorf("an untouched file is doubted:\n%s", &o.stderr)
	}
	w.run(0, "cp -p old/a.h5 b.h5; mv b.h5 old/a.h5; "+trace).says(warning)
}

func TestSwapEndsWhenAFileChanges(t *testing.T) {
	for name, c := range map[string]struct{ change, want string }{
		"edited":    {"edit('old/a.h5')", "2 7"},
		"recreated": {"create('old/a.h5')", "2 7"},
		"replaced by an older file": {
			"create('b.h5'); os.utime('b.h5', (1e9, 1e9)); os.replace('b.h5', 'old/a.h5')", "2 7",
		},
		"in a replaced folder":      {"os.rename('old', 'gone'); os.mkdir('old'); create('old/a.h5'); os.system('rm -r gone')", "2 7"},
		"edited by another process": {"os.fork() or (edit('old/a.h5'), os._exit(0)); os.wait()", "2 7"},
		"written and not flushed":   {"f = h5py.File('old/a.h5', 'r+'); f['d'][0] = 7", "2 7"},
		"the new file edited":       {"edit('new/a.h5')", "2 1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t)
			for _, swap := range []string{"old/a.h5=new/a.h5", "old=new"} {
				w.python(oldAndNew)
				o := w.swapped(swap, "show()\n"+c.change+"\nshow()").says("changed while the program ran")
				if got := strings.TrimSpace(o.stdout.String()); got != c.want {
					t.Errorf("--swap %s: the program read %s, want %s", swap, got, c.want)
				}
			}
		})
	}
}

func TestAWriteThroughASwappedFilesNameReachesTheOldFile(t *testing.T) {
	w := newWorkplace(t)
	for _, write := range []string{"edit(name)", "create(name)", "create('b.h5'); os.replace('b.h5', name)"} {
		w.python(oldAndNew)
		w.swapped("old/a.h5=new/a.h5", `with h5py.File('old/a.h5') as f: name = f['d'].file.filename; print(name, f['d'][0])
`+write).says("old/a.h5 2")
		w.python("print([int(h5py.File(folder + '/a.h5')['d'][0]) for folder in ('old', 'new')])").says("[7, 2]")
	}
}
