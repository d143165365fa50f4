package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

func TestATracedProgramRunsAsItWouldAlone(t *testing.T) {
	w := withClient(t)
	w.run(0, `echo 'int getuid(void) { return 4242; }' | gcc -shared -fPIC -xc -o own.so -`)
	for _, c := range []struct {
		before, command string
		status          int
	}{
		{"echo typed |", "sh -c 'cat; echo $0 $# >&2; exit 7' -- --out ''", 7},
		{"", "./client fails data.nc", 0},
		{"", "./client forms data.nc", 0},
		{"exec 5<data.nc;", "ls /proc/self/fd", 0},
		{"", "sh -c 'env | grep -v -e ^LD_PRELOAD= -e ^H5GAUGE_WATCH= -e ^_= | sort; umask; ulimit -a'", 0},
		{"", "grep -e SigIgn -e SigBlk /proc/self/status", 0},
		{"trap '' HUP INT PIPE;", "grep -e SigIgn -e SigBlk /proc/self/status", 0},
		{"env --block-signal=TERM,INT,CHLD,USR1", "grep SigBlk /proc/self/status", 0},
		{"exec <&-;", "cat", 1},
		{"exec >&-;", "echo lost", 1},
		{"", "ls -A -I t.h5", 0},
		{"ulimit -Sn 300;", "sh -c 'ulimit -Sn'", 0},
		{"LD_PRELOAD=$PWD/own.so", "id -ru", 0},
	} {
		alone := w.run(c.status, c.before+" env "+c.command)
		traced := w.run(c.status, c.before+" h5gauge trace --out t.h5 -- "+c.command)
		if traced.stdout.String() != alone.stdout.String() || !strings.HasPrefix(traced.stderr.String(), alone.stderr.String()) {
			t.Errorf("%s\nalone:\n%s%s\ntraced:\n%s%s", c.command, &alone.stdout, &alone.stderr, &traced.stdout, &traced.stderr)
		}
	}
}

func TestTraceReportsWhatAProgramDidUntilASignal(t *testing.T) {
	w := withClient(t)
	for _, signal := range []syscall.Signal{syscall.SIGSEGV, syscall.SIGKILL} {
		s, o := w.trace(128+int(signal), fmt.Sprintf("-- ./client crash data.nc %d", signal))
		s.requireReads(w, 10, 10*seriesBytes)
		o.says("A signal ended it")
	}
	for _, c := range []struct {
		signal syscall.Signal
		group  bool
	}{{syscall.SIGINT, true}, {syscall.SIGTERM, false}} {
		w.run(0, "rm -f result.json")
		o := w.start("exec setsid env --default-signal h5gauge trace --out t.json -- ./client waits data.nc")
		w.awaitResult()
		target := o.cmd.Process.Pid
		if c.group {
			target = -target
		}
		w.must(syscall.Kill(target, c.signal))
		o.wait(128+int(c.signal)).says("A signal ended it", "No cause of slowness was found in the slowest")
		decode[traceSummary](w, w.read("t.json")).requireReads(w, 10, 10*seriesBytes)
	}
}

func TestTheProgramGoesOnWithoutALog(t *testing.T) {
	w := withClient(t)
	const command = "h5gauge trace --no-save --dir small -- ./client long data.nc 3000"
	w.run(0, w.onSmallDisk("64k", "cat /dev/zero >small/full 2>/dev/null\n"+command)).
		says("2 objects are open", "log could not be written")
	w.run(0, w.onSmallDisk("64k", "mount -o remount,ro small\n"+command)).
		says("2 objects are open", "the log cannot be written in small")
}

func TestTraceSaysWhyItSawNoCall(t *testing.T) {
	w := withData(t)
	w.run(0, "nccopy -k classic data.nc classic.nc; echo 'int main(void) {}' | gcc -static -xc -o static -")
	w.buildClient("linked", "-I/usr/include/hdf5/serial -l:libhdf5_serial.a -lz -lsz -lm -lcurl -lcrypto")
	for command, reason := range map[string]string{
		"true":                              "No process loaded a shared libhdf5",
		w.script("b.py", ""):                "The program loaded netCDF",
		"/usr/bin/python3 -c 'import h5py'": "The program loaded libhdf5",
		"./static":                          "linked statically",
		"./linked plain data.nc":            "has HDF5 linked statically",
		"ncdump -h classic.nc":              "classic.nc is a netCDF-3 file",
		w.script("a.py", "netCDF4.Dataset('classic.nc')['d'][0]"): "netCDF-3",
	} {
		_, o := w.trace(0, "-- "+command)
		o.says("No HDF5 call was seen", reason)
	}
	w.refuses("h5gauge explain --trace t.h5", "no read or write")
}

func TestTraceFailsAsEnvDoes(t *testing.T) {
	w := withData(t)
	for line, want := range map[string]struct {
		status int
		text   string
	}{
		"-- ./missing":                        {127, "cannot run ./missing"},
		"-- ./data.nc":                        {126, "permission denied"},
		"touch ran":                           {125, "put -- before the program"},
		"--":                                  {125, "put -- before the program"},
		"--nonsense -- touch ran":             {125, "nonsense"},
		"--out data.nc -- touch ran":          {125, "suffix"},
		"--dir nowhere -- touch ran":          {125, "no such folder"},
		"--swap data.nc -- touch ran":         {125, "OLD=NEW"},
		"--swap data.nc=lost.nc -- touch ran": {125, `no file "lost.nc"`},
		"--swap data.nc=data.nc -- touch ran": {125, "same file"},
		"--chunk-cache plenty -- touch ran":   {125, "--chunk-cache plenty"},
	} {
		w.run(want.status, "h5gauge trace "+line).says(want.text)
	}
	w.run(125, "ulimit -v 1000000; h5gauge trace -- touch ran").says("ulimit -v")
	w.run(125, "CC=false XDG_CACHE_HOME=$PWD/cache h5gauge trace -- touch ran").says("cannot build the tracing library")
	if left := append(w.glob("ran"), w.glob("*h5gauge*")...); len(left) > 0 {
		t.Errorf("there are %v", left)
	}
}
