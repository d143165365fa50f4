package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"
)

// withBadFiles writes link.h5, whose dataset d is in a named pipe, and cycle.h5, in which the index of d
// is its own child: libhdf5 either refuses that or overflows its stack.
func (w workplace) withBadFiles() {
	w.python(`
import os, struct
os.mkfifo('pipe.h5')
with h5py.File('link.h5', 'w') as f:
    f['d'] = h5py.ExternalLink('pipe.h5', 'd')
with h5py.File('cycle.h5', 'w') as f:
    f.create_dataset('d', data=np.arange(64), chunks=(32,))
image = bytearray(open('cycle.h5', 'rb').read())
node = image.index(b'TREE\x01')
image[node + 5] = 1
for child in node + 48, node + 80:
    struct.pack_into('<Q', image, child, node)
open('cycle.h5', 'wb').write(image)`)
}

func TestABadFileEndsInAMessage(t *testing.T) {
	w := newWorkplace(t)
	w.withBadFiles()
	for _, command := range []string{"explain ", "tune ", "run --like="} {
		w.refuses("h5gauge "+command+"link.h5:d", "link.h5", "pipe")
		w.run(0, "h5gauge "+command+"cycle.h5:d --no-save; [[ $? = [12] ]]").says("cycle.h5")
	}
	w.requireNoScratch()
	w.requireNoProcess()
}

// The marks of a result are in a global heap, on which libhdf5 may spin.
func TestADamagedOutputIsLeftAlone(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, "h5gauge report "+fixture("h5perf.h5")+" --out r.h5")
	image := w.read("r.h5")
	heap := strings.Index(string(image), "GCOL")
	clear(image[heap+16:][:16]) // its first object is free space of no length
	w.must(os.WriteFile(w.dir+"/r.h5", image, 0o666))
	for _, line := range []string{"run --repeat 6 --shape 4K --out r.h5", "report r.h5"} {
		w.refuses("H5GAUGE_PATIENCE=0.2s h5gauge "+line, "r.h5")
	}
	if string(w.read("r.h5")) != string(image) {
		t.Error("the file has changed")
	}
}

func TestAGuardedCommandEndsWithItsSupervisor(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorkplace(t)
			running := w.start("exec h5gauge explain --shape 4M --write 4M --read 4M --measure --repeat 10000 --out result.json")
			w.awaitResult()
			running.signal(signal).wait(status)
			w.requireNoProcess()
			w.requireCompletedRounds()
		})
	}
}

// The command cannot finish, because it prints to a pipe that is full.
func TestASecondSignalEndsACleanUp(t *testing.T) {
	w := newWorkplace(t)
	running := w.start("mkfifo full; exec 3<>full; dd if=/dev/zero of=full oflag=nonblock 2>/dev/null; " + endless + " >&3")
	w.awaitResult()
	again := time.NewTicker(50 * time.Millisecond)
	defer again.Stop()
	go func() {
		for range again.C {
			_ = running.cmd.Process.Signal(syscall.SIGINT) // it may have ended
		}
	}()
	running.wait(130).says("stopped by a signal")
}

func TestAnOutputThatCannotBeReplacedIsRefusedFirst(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, `chmod 755 ..; chmod 777 .; cp "$(command -v h5gauge)" .; echo old >r.csv; chmod 444 r.csv
		mkdir -m 1777 common; echo old >common/r.csv; chmod 666 common/r.csv; echo old >theirs.csv; chmod 644 theirs.csv`)
	w.refuses("h5gauge run --out r.csv", "r.csv", "read-only")
	w.refuses("h5gauge h5perf -o r.csv", "r.csv", "read-only")
	if as := asOrdinaryUser(); as != "" {
		w.refuses(as+"./h5gauge run --out theirs.csv", "read-only")
		w.refuses(as+"./h5gauge run --out common/r.csv", "another user's")
	}
}

func TestALimitOnMemoryIsNamed(t *testing.T) {
	w := newWorkplace(t)
	w.refuses("ulimit -v 500000; h5gauge info", "`ulimit -v` is 500000")
	w.run(1, "ulimit -v 1700000; h5gauge run --repeat 6 --shape 400M --transfer : --backend sec2 --no-save").says("memory", "`ulimit -v`")
	w.requireNoScratch()
}

func TestNamesKeepTheirBytesAndBackticks(t *testing.T) {
	const file, dataset = `b'caf\xe9.h5'`, "b'/\\xff \\\\xff `x` y'"
	w := newWorkplace(t)
	w.python(fmt.Sprintf(`
import json, os, subprocess
file, name = %s, %s
with h5py.File(file, 'w') as f:
    f.create_dataset(name, data=np.ones((512, 2048)), chunks=(512, 2048), compression='gzip')
subprocess.run(['h5gauge', 'explain', file, '--read', '1,: count=9', '--out', 'r.h5'], check=True)
subprocess.run('h5gauge report r.h5 --out r.json --out r.md --out r.html', shell=True, check=True)
result = json.load(open('r.json'))
subject = result['subject'][0]
assert os.fsencode(subject['file']).endswith(file) and os.fsencode(subject['dataset']) == name, subject
os.remove('r.h5')
subprocess.run(result['command_line'], shell=True, check=True)`, file, dataset))
	for name, wants := range map[string][]string{
		"r.html": {`caf\xe9.h5`, `/\xff \x5cxff ` + "`x` y", "<code>h5gauge tune</code>"},
		"r.md":   {`caf\\xe9.h5`, `/\\xff \\x5cxff ` + "\\`x\\` y", "`h5gauge tune`"},
	} {
		for _, want := range wants {
			if text := string(w.read(name)); !strings.Contains(text, want) || !utf8.ValidString(text) {
				t.Errorf("%s is not UTF-8, or lacks %s", name, want)
			}
		}
	}
}
