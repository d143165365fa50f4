package main

import (
	"fmt"
	"os/exec"
	"testing"
)

func TestNumpyMapsWhatMmapWrote(t *testing.T) {
	w := newWorkplace(t)
	cases := w.summary("h5gauge run --backend mmap,sec2 --shape 300,500 --transfer 7,64 --repeat 1 --keep").Cases
	w.python(fmt.Sprintf(`import h5py, numpy
want = h5py.File(%q)['data'][:]
assert numpy.memmap(%q, dtype=want.dtype, mode='r', shape=want.shape).tobytes() == want.tobytes()`,
		cases[1].Files[0], cases[0].Files[0]))
}

func TestReadsThroughFUSEAreNotCalledCold(t *testing.T) {
	w := newWorkplace(t)
	probe := exec.Command("unshare", "-m", "sh", "-c", "mkdir below above && bindfs below above && umount above")
	probe.Dir = w.dir
	if probe.Run() != nil || !w.onDisk() {
		t.Skip("this needs bindfs, the right to mount, and a disk")
	}
	for _, backend := range []string{"posix", "posix-direct"} {
		w.run(0, "unshare -m sh -c 'bindfs below above; h5gauge run --dir above --shape 1MiB --repeat 1 --no-save --backend "+
			backend+"; umount above'").says("reads were warm (from a cache), not cold: a FUSE")
	}
}
