package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// shortJobs has a quick line for every command that makes scratch files, and for every driver.
func shortJobs(w workplace) []string {
	jobs := []string{
		"explain --shape 512,1024 --chunk 64,64 --write 64,: --measure --repeat 1",
		"tune --shape 512,1024 --chunk 512,1 --read '1,: count=4' --budget 2s",
		"h5perf -e 2K,1K -x 256,1K -v core", "h5perf -e 2K,1K -x 256,1K -A posix",
		"run --shape 2M --repeat 1 --workers 2 --backend posix,split",
	}
	backends := strings.Join(fileDrivers, ",")
	if w.onDisk() {
		backends += ",posix-direct"
	}
	if w.onDisk() && h5.Library().Direct {
		backends += ",direct"
	}
	return append(jobs, "run --shape 2M --repeat 1 --backend "+backends)
}

func TestAwkwardFoldersSharedByTwoRuns(t *testing.T) {
	w := newWorkplace(t)
	const enter = "mkdir -p 'a%sb 50%d:é'; cd 'a%sb 50%d:é'; "
	for _, job := range shortJobs(w) {
		line := "h5gauge " + job + " --out 'r %s:é'"
		w.run(0, enter+"set -o pipefail; "+line+"1.h5 & ("+line+"2.h5 2>&1) | true && wait $! && "+
			`h5gauge report r*1.h5 && h5gauge report r*2.h5 && [ "$(ls -A | wc -l)" = 2 ]`)
	}
}

// asOrdinaryUser returns the words that run a command without root's rights, if this test has them.
func asOrdinaryUser() string {
	if os.Geteuid() != 0 {
		return ""
	}
	return "setpriv --reuid 54321 --regid 54321 --clear-groups "
}

func TestAsAnOrdinaryUser(t *testing.T) {
	w := newWorkplace(t)
	as := asOrdinaryUser()
	w.python("h5py.File('theirs.h5', 'w')['d'] = np.arange(2**20)")
	w.run(0, `chmod 755 ..; chmod 777 .; chmod 444 theirs.h5; mkdir -m 555 closed; cp "$(command -v h5gauge)" .`)
	for _, job := range shortJobs(w) {
		w.run(0, as+"./h5gauge "+job+" --out r.json")
	}
	for _, job := range []string{"run --shape 4M --backend sec2", "explain theirs.h5 --measure"} {
		phases := w.summary(as + "./h5gauge " + job + " --repeat 1").Cases[0].Phases
		if p := phases[len(phases)-1]; w.onDisk() && (p.PageCache != "cold" || p.OS.StorageReadBytes < p.Bytes) {
			t.Errorf("%s: %+v", job, p)
		}
	}
	w.refuses(as+"./h5gauge run --dir closed", "not writable")
	w.refuses(as+"./h5gauge run --out closed/r.h5", "not writable")
}

// Whatever limit a command meets, it ends with one of its own statuses, names the cause and leaves nothing.
func TestLimitsOnFilesAndDescriptors(t *testing.T) {
	w := newWorkplace(t)
	for _, job := range append(shortJobs(w), "beff --budget 10h") {
		w.run(1, "ulimit -f 200; h5gauge "+job+" --out r.json").says("file too large")
		w.refuses("ulimit -n 7; h5gauge "+job, "`ulimit -n` is 7")
		if !strings.HasPrefix(job, "beff") {
			w.run(0, "(ulimit -n 16; h5gauge "+job+" --out r.h5) 2>errors || grep -E 'too many open files|ulimit -n' errors; "+
				"status=$?; cat errors >&2; exit $status")
		}
		w.requireNoScratch()
	}
}

// strace fails one system call on the scratch files: the first write is the file's creation, and the
// last come at its close. A sync that fails is how a network file system reports a full disk.
func TestAFullDiskAtEachStep(t *testing.T) {
	for _, backend := range fileDrivers {
		t.Run(backend, func(t *testing.T) {
			w := newWorkplace(t)
			line := "h5gauge run --shape 512K --transfer 32K --chunk 128K --repeat 1 --read none --no-save --backend " + backend
			calls := strings.Split(w.run(0, "strace -y -e trace=write,pwrite64,fsync -o trace "+line+" >/dev/null && grep -E "+
				"'^(p?write|fsync)' trace").stdout.String(), "\n")
			numbers, steps := map[string]int{}, []string{}
			for _, call := range calls {
				name, _, _ := strings.Cut(call, "(")
				numbers[name]++
				if strings.Contains(call, "/case1-") {
					steps = append(steps, fmt.Sprintf("%s:error=ENOSPC:when=%d", name, numbers[name]))
				}
			}
			steps = steps[:len(steps)/2] // the warm-up
			for i, step := range steps {
				if i < 2 || i == len(steps)/2 || i >= len(steps)-6 {
					w.run(1, "strace -o /dev/null -e inject="+step+" "+line).says(backend+" failed", "no space left on device")
				}
			}
			w.requireNoScratch()
			if len(steps) < 2 {
				t.Errorf("the steps are %v", steps)
			}
		})
	}
}

// strace sends the signal at a system call that only one phase makes.
func TestSignalsInEachPhase(t *testing.T) {
	w := newWorkplace(t)
	for signal, status := range map[string]int{"INT": 130, "TERM": 143} {
		for _, phase := range []string{"mkdirat:when=1", "pwrite64:when=2", "fsync:when=1", "fadvise64:when=1",
			"mincore:when=1", "pread64:when=40", "unlinkat:when=1", "renameat:when=1"} {
			w.run(status, "strace -o /dev/null -e inject="+phase+":signal="+signal+" h5gauge run --shape 4M --backend "+
				"posix,family --repeat 10000 --out r.h5").says("stopped by a signal")
		}
		for _, job := range []string{"tune --shape 999,999 --chunk 1,999 --read :,1", "beff --loop 9", "h5perf -i 9999",
			"explain --shape 4M --measure --repeat 9999"} {
			w.run(status, "strace -f -o /dev/null -e trace=pwrite64 -e inject=pwrite64:when=30:signal="+signal+
				" h5gauge "+job+" --out r.h5 --out r.html")
		}
		w.run(0, "h5gauge report r.h5; rm -f r.html")
		if len(w.glob("*")) != 1 {
			t.Errorf("left %v", w.glob("*"))
		}
	}
}

func TestLikeInAContainer(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, w.onSmallDisk("1M", "true"))
	running := w.start("exec unshare -r --pid --fork --mount-proc " + strings.TrimPrefix(endless, "exec "))
	w.awaitResult()
	for _, pid := range w.processes() { // it is process 1 of its namespace
		w.must(syscall.Kill(pid, syscall.SIGTERM))
	}
	running.wait(143)
	w.requireCompletedRounds()
	w.requireNoScratch()

	const overlay = "mkdir small/l small/u small/w small/m; mount -t overlay -o " +
		"lowerdir=small/l,upperdir=small/u,workdir=small/w none small/m"
	if probe := exec.Command("bash", "-c", "cd "+w.dir+"; "+w.onSmallDisk("1M", overlay)); probe.Run() == nil {
		w.run(0, w.onSmallDisk("1M", overlay+"; h5gauge run --repeat 6 --dir small/m --shape 4K --backend sec2 --no-save")).says("overlay " +
			"file system and not on a volume")
	}
}
