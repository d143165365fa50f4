package main

import (
	"os"
	"syscall"
	"testing"
)

func TestLogsLeaveRoomForTheProgram(t *testing.T) {
	w := withData(t)
	program := w.scriptBeside(`import os
for i in range(40):
    if not os.fork(): h5py.File('../data.nc')['d'][1, 1, 1]; os._exit(0)
    os.wait()
with open('result', 'wb') as f: f.write(bytes(int(os.statvfs('.').f_blocks * os.statvfs('.').f_frsize * 0.85)))`)
	onDisk := func(size, flags string) traceSummary {
		w.run(0, w.onSmallDisk(size, "cd small; h5gauge trace --out ../t.json "+flags+" -- "+program))
		return decode[traceSummary](w, w.read("t.json"))
	}
	onDisk("1m", "").requireReads(w, 40, 40*4)
	onDisk("16m", "--dir .").requireReads(w, 40, 40*4)

	s := onDisk("1m", "--dir .")
	w.run(0, "cat t.json").says("could not be traced", "may take only")
	if reads := s.dataset(w, "/d").Reads; reads == 0 || reads >= 40 {
		t.Errorf("%d reads are logged in a tenth of a small disk", reads)
	}
}

func TestTheNextTraceRemovesTheLogsOfAKilledOne(t *testing.T) {
	w := withClient(t)
	const trace = "h5gauge trace --no-save --dir . -- "
	o := w.start("exec " + trace + "./client waits data.nc")
	w.awaitResult()
	w.run(0, trace+"true")
	if len(w.glob("h5gauge-scratch-*/*/*.counts")) != 1 {
		t.Error("a running trace has lost its log")
	}
	o.signal(syscall.SIGKILL).wait(-1)
	w.run(0, trace+"true")
	w.requireNoScratch()
}

func TestTraceFollowsAProgramThatBecomesAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user")
	}
	w := withClient(t)
	w.run(0, "chmod a+rx . .. client data.nc")
	s, _ := w.trace(0, "-- setpriv --reuid 65534 --regid 65534 --clear-groups ./client plain data.nc")
	s.requireReads(w, 10, 10*seriesBytes)
}
