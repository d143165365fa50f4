package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/rewrite"
)

const noisyFile = `h5py.File('in.h5', 'w').create_dataset('d', data=np.random.rand(64, 4096), chunks=(1, 4096), compression=1)`

func (w workplace) requireFiles(names string) {
	w.Helper()
	if got := strings.Fields(w.run(0, "find . -type f -printf '%P\n' | sort").stdout.String()); strings.Join(got, " ") != names {
		w.Errorf("the folder holds %v, want %s", got, names)
	}
}

func TestRechunkRefusesBeforeItWrites(t *testing.T) {
	w := newWorkplace(t)
	w.python(noisyFile + "\nimport netCDF4\nnetCDF4.Dataset('old.nc', 'w', format='NETCDF3_CLASSIC').close()")
	w.run(0, "ln in.h5 hard.h5; ln -s in.h5 soft.h5; echo mine >taken.h5")
	for arguments, text := range map[string]string{
		"in.h5 ./in.h5 --chunk 8,8 --force":         "only ever read",
		"in.h5 hard.h5 --chunk 8,8 --force":         "only ever read",
		"in.h5 soft.h5 --chunk 8,8 --force":         "only ever read",
		"in.h5 taken.h5 --chunk 8,8":                "--force",
		"in.h5 nowhere/x.h5 --chunk 8,8":            "nowhere",
		"old.nc x.nc --chunk 8":                     "holds no dataset",
		"in.h5 x.h5":                                "--chunk, --filter, --metadata, --page-size or --advice",
		"in.h5 --chunk 8,8":                         "an input and an output",
		"in.h5 x.h5 --chunk ''":                     "empty",
		"in.h5 x.h5 --chunk 8":                      "one for each axis",
		"in.h5 x.h5 --chunk a=8":                    "does not name its axes",
		"in.h5 x.h5 --chunk none":                   "--filter none",
		"in.h5 x.h5 --chunk 8,8 --dataset dd":       "nearest names are /d",
		"in.h5 x.h5 --chunk 8,8 --dataset 'e*'":     "no dataset matches",
		"in.h5 x.h5 --chunk 64,4K --max-memory 1M":  "--max-memory",
		"in.h5 x.h5 --advice " + fixture("run.h5"):  "only tune",
		"in.h5 hard.h5 x.h5 --chunk 8,8":            "folder",
		"in.h5 ./in.h5 new/ --chunk 8,8":            "would both become",
		"in.h5 x.h5 --advice taken.h5 --chunk 8,8 ": "leave out",
	} {
		w.refuses("h5gauge rechunk "+arguments, text)
	}
	w.refuses("H5GAUGE_FORCE=1 h5gauge rechunk in.h5 taken.h5 --chunk 8,8", "--force")
	if string(w.read("taken.h5")) != "mine\n" {
		t.Error("an existing file changed")
	}
}

func TestForceKeepsAWritersFileAndTwoOutputsApart(t *testing.T) {
	w := newWorkplace(t)
	w.python(noisyFile)
	w.run(0, "cp in.h5 other.h5; mkdir fast; echo mine >fast/in.h5; ln -s in.h5 fast/other.h5")
	w.refuses("h5gauge rechunk in.h5 other.h5 fast/ --chunk 8,8 --force", "would both become")
	w.refuses("flock other.h5 h5gauge rechunk in.h5 other.h5 --chunk 8,8 --force", "open for writing")
	w.run(0, "cmp in.h5 other.h5 && grep -qx mine fast/in.h5")
}

func TestAnOutputMayHaveTheLongestName(t *testing.T) {
	w := newWorkplace(t)
	w.python(noisyFile)
	name := strings.Repeat("x", 252) + ".h5"
	w.run(0, "for i in 1 2; do h5gauge rechunk in.h5 "+name+" --chunk 8,8 --force || exit; done; h5diff in.h5 "+name)
}

func TestNoOutputIsOpenToMorePeopleThanItsInput(t *testing.T) {
	w := newWorkplace(t)
	w.python(noisyFile)
	for mode, want := range map[string]string{"600": "600 600 600 600", "640": "640 640 660 640", "644": "644 644 666 644"} {
		got := w.run(0, "umask 022; rm -f out.h5 r.*; touch r.md; chmod 666 r.md; chmod "+mode+` in.h5
			{ h5gauge rechunk in.h5 out.h5 --chunk 8,8 && h5gauge explain in.h5 --out r.h5 --out r.md &&
				h5gauge report r.h5 --out r.html; } >&2 && echo $(stat -c %a out.h5 r.h5 r.md r.html)`).stdout.String()
		if strings.TrimSpace(got) != want {
			t.Errorf("from mode %s: got %s, want %s", mode, got, want)
		}
	}
}

func TestADamagedChunkIsNamedAndLeavesNothing(t *testing.T) {
	w := newWorkplace(t)
	w.python(noisyFile + `
with h5py.File('in.h5', 'r+') as f:
    f['d'].id.write_direct_chunk((40, 0), b'not gzip')
    f['other'] = np.ones((9, 9))`)
	w.refuses("h5gauge rechunk in.h5 out.h5 --chunk 8,8", "dataset /d", "chunk at 40,0", "damaged")
	w.refuses("h5gauge rechunk in.h5 out.h5 --chunk 8,8 --dataset other", "dataset /d", "chunk at 40,0", "damaged")
	w.requireFiles("in.h5")
}

func TestRechunkOnADiskThatIsTooSmall(t *testing.T) {
	w := newWorkplace(t)
	w.python(noisyFile)
	const rechunk = "h5gauge rechunk in.h5 --chunk 64,64 "
	const empty = "; status=$?; [[ -z $(ls -A small) ]] && exit $status"
	w.run(2, w.onSmallDisk("1M", rechunk+"small/out.h5"+empty)).says("not enough space")
	w.run(2, w.onSmallDisk("1M", rechunk+"out.h5 --max-memory 1M --dir small"+empty)).says("not enough space", "--dir")
	w.run(1, "ulimit -f 1000; "+rechunk+"out.h5").says("cannot write out.h5: file too large", "nothing was written")
	w.run(1, "ulimit -f 1000; "+rechunk+"out.h5 --max-memory 1M").says("the temporary file", "nothing was written")
	w.requireFiles("in.h5")
}

// The copy of a huge, empty dataset into one chunk after another would take minutes.
func TestASignalLeavesNothingOfARewrite(t *testing.T) {
	for _, c := range []struct {
		out    string
		signal syscall.Signal
		status int
	}{{"out.h5", syscall.SIGQUIT, 131}, {"./", syscall.SIGTERM, 143}, {"./", syscall.SIGKILL, -1}} {
		t.Run(c.signal.String(), func(t *testing.T) {
			w := newWorkplace(t)
			w.python(`import os, zlib
os.mkdir('from')
with h5py.File('from/in.h5', 'w') as f:
    d = f.create_dataset('d', (2000, 2**22), 'u1', chunks=(1, 2**22), compression=9)
    zeros = zlib.compress(bytes(2**22))
    for i in range(2000):
        d.id.write_direct_chunk((i, 0), zeros)`)
			running := w.start("exec h5gauge rechunk from/in.h5 --chunk 1,1M " + c.out)
			for deadline := time.Now().Add(hung); !w.isWriting() && time.Now().Before(deadline); {
				time.Sleep(5 * time.Millisecond)
			}
			running.signal(c.signal).wait(c.status)
			if c.signal != syscall.SIGKILL {
				running.says("stopped by a signal")
			}
			w.requireNoProcess()
			w.requireFiles("from/in.h5")
		})
	}
}

// isWriting reports whether a process has written to a file in the folder that is hidden, or has no name.
func (w workplace) isWriting() bool {
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		path, _ := os.Readlink(descriptor)
		if !strings.HasPrefix(path, w.dir+"/#") && !strings.HasPrefix(path, w.dir+"/.h5gauge-") {
			return false
		}
		info, err := os.Stat(descriptor)
		return err == nil && info.Size() > 0
	})
}

func TestOneBadInputDoesNotStopTheRest(t *testing.T) {
	w := newWorkplace(t)
	w.withBadFiles()
	w.python("for name in 'az': h5py.File(name + '.h5', 'w')['d'] = np.arange(64)")
	const inputs = "a.h5 cycle.h5 absent.h5 z.h5 fast/ --chunk 4"
	out := w.run(2, "h5gauge rechunk --json "+inputs).says("cycle.h5: ", "absent.h5: ", "2 of 4 files failed")
	batch := decode[rewrite.Batch](w, out.stdout.Bytes())
	if batch.Failed != 2 || batch.Verified || !batch.Files[3].Verified || batch.Files[1].Error == "" {
		t.Errorf("got %+v", batch)
	}
	if inFiles := max(batch.Files[0].Seconds, batch.Files[3].Seconds); batch.Seconds <= inFiles {
		t.Errorf("the total of %v s has nothing but the %v s inside the rewrites", batch.Seconds, inFiles)
	}
	w.run(0, "h5diff a.h5 fast/a.h5 && h5diff z.h5 fast/z.h5")
	if written, _ := os.ReadDir(w.dir + "/fast"); len(written) != 2 {
		t.Errorf("the folder holds %v", written)
	}
	w.run(0, "h5gauge rechunk a.h5 z.h5 fast --chunk 8 --force").fitsTheTerminal().says("/d contiguous 8 none 2", "Wrote 2 files", "Verified")
	w.run(0, "h5gauge rechunk a.h5 z.h5 never/ --chunk 8 --dry-run && [[ ! -e never ]]").says("2 files would take")
}
