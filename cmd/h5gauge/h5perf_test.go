package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

const original = "/usr/bin/h5perf_serial"

// Rates and times differ, and so does the library's version when the tests use another copy.
var varying = regexp.MustCompile(` *\d+\.\d+( MB/s| s\)|s\n)|Version [\d.]+`)

func (w workplace) files(dir string) (names []string) {
	w.must(filepath.WalkDir(filepath.Join(w.dir, dir), func(path string, _ os.DirEntry, err error) error {
		names = append(names, strings.TrimPrefix(path, filepath.Join(w.dir, dir)))
		return err
	}))
	return names
}

func TestH5perfMatchesTheOriginal(t *testing.T) {
	lines := []string{
		"", "-e 1000", "-e 4K -x 512 -c 256", "-e1K,1K -x64,256", "-e 2M -x 1M -A posix", "-x 5,5,5 -e 10,20,15", "-r 2,1",
		"-r 3,1,2 -x 50,50,100",
		"-e 4,6,8,10 -x 2,3,4,5 -r 2,4,1,3", "-e 4,6,8,10 -x 2,6,8,10 -c 2,2,2,2", "-c 20,30", "-c 20,30 -t",
		"-c 200,300 -t -x 20,40", "-t", "-wt -c 10,10",
		"-A HDF5", "-A Posix,hdf5 -i 3", "-A posix -c 1000,10 -v core", "-e 010,020 -x 05,020", "-w", "-i 0", "-a 4K -T 1",
		"-D r", "-D t,r -i 2", "-D 1 -v family", "-D 4,v -v multi", "-D 3 -w",
		"-o report.txt", "--api hdf5 --file-driver=stdio --num-iterations 2", "--align=512 --threshold 2 --debug t",
		"--order 2,1 --extendable --chunk=10,20 --output report.txt",
		"-v family -e 2K,2K -x 256,2K", "-v SPLIT -c 50,50", "HDF5_PREFIX=data USER=me -D 1",
		"HDF5_PREFIX=data/ LOGIN=you -D 2 -v split", "HDF5_PREFIX=data", "HDF5_PREFIX= -w",
	}
	for _, driver := range []string{"sec2", "stdio", "core", "split", "multi", "family"} {
		lines = append(lines, "-v "+driver, "-e 64,32,16 -x 8,8,8 -c 4,16,16 -t -v "+driver)
	}
	for _, line := range lines {
		t.Run(line, func(t *testing.T) {
			w := newWorkplace(t)
			variables := regexp.MustCompile(`^([A-Z5_]+=\S* ?)*`).FindString(line)
			flags := strings.TrimPrefix(line, variables)
			report := func(dir, program, flags string) string {
				out := w.run(0, fmt.Sprintf("mkdir -p %s/data; cd %[1]s; env -u USER -u LOGIN HDF5_NOCLEANUP= %s %s %s && { cat "+
					"report.txt 2>/dev/null; true; }", dir, variables, program, flags))
				return varying.ReplaceAllString(out.stdout.String(), "")
			}
			// The original cannot parse its own --chunk.
			want := report("theirs", original, strings.Replace(flags, "--chunk=", "-c ", 1))
			if diff := cmp.Diff(want, report("ours", "h5gauge h5perf", flags)) + cmp.Diff(w.files("theirs"),
				w.files("ours")); diff != "" || !strings.Contains(want, "Throughput") {
				t.Fatal(diff)
			}
			for _, name := range w.files("ours") {
				w.requireSameContent(name)
			}
		})
	}
}

// requireSameContent compares a kept file with the original's. The tools read a family or
// a split or multi file by one name, so only one member of each stands for all.
func (w workplace) requireSameContent(name string) {
	stem, member, _ := strings.Cut(name, "#sio_tmp")
	dump := func(driver, name string) string {
		return fmt.Sprintf("for side in ours theirs; do (cd $side%s && h5dump --filedriver=%s -p -b -o $OLDPWD/$side.bin '%s' | "+
			"grep -v OFFSET) >$side.txt; done; grep -q Dataset_ ours.txt && cmp ours.txt theirs.txt && "+
			"test -s ours.bin && cmp ours.bin theirs.bin", stem, driver, name)
	}
	if line, ok := map[string]string{
		".posix":   fmt.Sprintf("cmp 'ours%s' 'theirs%[1]s'", name),
		".h5":      fmt.Sprintf("test -z \"$(h5diff -c 'ours%s' 'theirs%[1]s' 2>&1)\" && ", name) + dump("sec2", "#sio_tmp.h5"),
		"00000.h5": fmt.Sprintf("test -z \"$(h5diff -c 'ours%s#sio_tmp%%05d.h5' 'theirs%[1]s#sio_tmp%%05d.h5' 2>&1)\"", stem),
		".h5-m.h5": dump("split", "#sio_tmp.h5"),
		"-s.h5":    dump("multi", "#sio_tmp"),
	}[member]; ok {
		w.run(0, "set -o pipefail; "+line)
	}
}

func TestH5perfAccessesTheSameOffsets(t *testing.T) {
	w := newWorkplace(t)
	accesses := func(program, flags string, call *regexp.Regexp, offset, size int) (list []string) {
		w.run(0, "strace -f -y -s 0 -e trace=lseek,read,write,pread64,pwrite64 -e signal=none -o trace "+program+" -A posix "+
			""+flags+" && grep sio_tmp trace >calls")
		for _, m := range call.FindAllStringSubmatch(string(w.read("calls")), -1) {
			list = append(list, m[offset]+"+"+m[size])
		}
		return list
	}
	for _, flags := range []string{"-e 20,40", "-e 20,40 -x 5,40", "-e 4,6,8 -x 2,3,4 -r 2,3,1", "-e 4,6,8 -x 2,3,8",
		"-e 4,6,8 -x 2,6,8", "-e 64 -x 16"} {
		want := accesses(original, flags, regexp.MustCompile(`lseek\(.*>, (\d+), SEEK_SET.*\n.*(?:read|write)\(.*, (\d+)\) +=`), 1, 2)
		got := accesses("h5gauge h5perf", flags, regexp.MustCompile(`p(?:read|write)64\(.*, (\d+), (\d+)\) +=`), 2, 1)
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: %s", flags, cmp.Diff(want, got))
		}
	}
}

func TestH5perfDoesNotMislead(t *testing.T) {
	w := newWorkplace(t)
	for flags, want := range map[string]string{
		"-r 1,1": "permutation", "-r 0,1": "at least 1", "-r 1,3": "permutation", "-e 1.5K": "whole number",
		"-c 0,0": "-c 0,0", "-c 200,10": "larger than the dataset",
		"-e 10,10 -x 5": "rank", "-A mpiio": "posix", "-v sec3": "sec2", "-i many": "whole number", "-D q": "level",
		"-z": "-h", "-e 10 10": "unexpected argument",
		"-e 1T,1K": "another HDF5_PREFIX", "-o nowhere/report": "does not exist", "--out result.txt": ".cubex",
	} {
		w.refuses("HDF5_NOCLEANUP=1 HDF5_PREFIX=. USER=me h5gauge h5perf "+flags, want)
	}
	if h5.Library().Direct && w.onDisk() {
		w.run(0, "strace -f -e trace=open,openat h5gauge h5perf -v direct -D v").says("O_DIRECT", "driver=direct")
	} else if !h5.Library().Direct {
		w.refuses("h5gauge h5perf -v direct", "-v direct", "without the direct driver")
	}
	w.run(0, "h5gauge h5perf -t").says("-t has no effect without -c")
	w.run(0, "h5perf_serial -h").says("Usage: h5gauge h5perf")
	w.run(0, "h5gauge h5perf -e 10,10 -x 3,3 -D v --write-only --out clipped.json")
	if c := decode[summary](w, w.read("clipped.json")).Cases[1]; !c.Verified || c.Phases[0].Bytes != 100 ||
		c.Phases[0].Transfers != 16 || len(w.glob("*")) != 1 {
		t.Errorf("measured %+v and left %v", c, w.glob("*"))
	}
	hint := w.run(0, "TERM=xterm script -qec 'h5gauge h5perf -c 10,10 -t -v family -w' /dev/null").stdout.String()
	_, hint, _ = strings.Cut(hint, "With sync and cold reads: ")
	w.run(0, strings.TrimSpace(hint)+" --no-save --repeat 1").says("Chunks of 10,10 elements", "'10,20 order=1,2'", "family", "writes synced")
}
