package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

const notationsFile = `
with h5py.File('f.h5', 'w') as f:
    f['time'] = np.arange(40)
    f['time'].make_scale('time')
    big = f.create_dataset('big', data=np.zeros((40, 90, 180), 'f4'), chunks=(40, 10, 10), compression='gzip')
    big.dims[0].attach_scale(f['time'])
    f['g/tas'] = np.zeros((4, 30, 40), 'f4')
    f['rows'] = np.zeros(50, [('Id', '>i2'), ('text', 'S30')])`

func TestNotationsReachEveryCommand(t *testing.T) {
	w := newWorkplace(t)
	w.python(notationsFile)
	w.run(0, "h5gauge explain f.h5 --read 'tas[:,10,20]' --no-save").says("/g/tas", "is ':,1,1 at=0,10,20 count=1'")
	w.refuses("h5gauge explain f.h5:big --read 'time[3]'", "/time", "one dataset at a time")
	w.run(0, "h5gauge explain f.h5:big --read time=1 --chunk time=8 --no-save").says("is '1,:,:'", "is 8,10,10")
	w.run(0, "h5gauge explain f.h5:big --no-save").says("(pattern ':,30,:')")
	w.refuses("h5gauge explain f.h5:big --read '[:,10,20]'", "':,10,20'", "'d[:,10,20]'")

	const run = "h5gauge run --repeat 1 --no-sync "
	p := w.summary(run + "--backend posix --shape 64K --transfer 4K").Cases[0].Phases[0]
	if p.Bytes != 65536 || p.Transfers != 16 {
		t.Errorf("64 KiB in boxes of 4 KiB: %+v", p)
	}
	w.run(0, run+"--backend sec2 --like f.h5:big --no-save").says("each write and read covers", "':,30,:')")

	const field = run + "--like f.h5:rows --read '10 field=Id' "
	cases := w.summary(field).Cases
	if cases[0].Status != "skipped" || !cases[1].Verified || cases[1].Phases[1].Bytes != 100 {
		t.Errorf("reading a field: %+v", cases[:2])
	}
	w.refuses(field+"--backend posix,sec2", "--backend posix", "one field")
}

func TestEachFilterIsACase(t *testing.T) {
	w := newWorkplace(t)
	const line = "h5gauge run --shape 64,64 --chunk 32,32 --repeat 1 --no-sync --filter gzip:1 --filter gzip:9 "
	var got []string
	for _, c := range w.summary(line + "--backend posix,sec2 --filter none --filter gzip:1").Cases {
		got = append(got, fmt.Sprint(c.Backend, " ", c.Filters, " ", c.Phases[0].Versus != nil))
	}
	const want = "posix none false; sec2 gzip:1 false; sec2 gzip:9 false; sec2 none true"
	if strings.Join(got, "; ") != want {
		t.Errorf("the cases are %q, want %s", got, want)
	}
	w.run(0, line+"--backend posix,sec2 --no-save").
		says("posix (uncompressed)", "; gzip:1; each write", "; gzip:9; each write", "gzip:1 sec2", "gzip:9 sec2")
	w.run(0, line+"--backend posix --no-save").says("posix (uncompressed)", "posix cannot apply filters")
	w.run(0, line+"--backend posix,sec2 --shared --workers 2 --no-save").
		says("no comparison with POSIX for sec2", "cannot share")
}

func TestAReadOfTheSameBytesIsNotCalledCold(t *testing.T) {
	w := newWorkplace(t)
	if !w.onDisk() {
		t.Skip("the temporary folder is in memory")
	}
	const line = "h5gauge run --shape 1MiB --read '256KiB count=40' --backend posix,core --repeat 1"
	cases := w.summary(line).Cases
	if p := cases[1].Phases[1]; p.PageCache != "warm" || p.Versus == nil {
		t.Errorf("the read is %+v", p)
	}
	w.run(0, line+" --no-save").says("reads warm", "The share that came from storage is", "% for posix")
}

// counted runs a block of h5py calls, and prints its version of the library and what the kernel saw.
const counted = `
def io():
    return np.array([int(line.split()[1]) for line in open('/proc/self/io')][:4])
def calls():
    %s
calls()
before = io()
calls()
print(h5py.version.hdf5_version, *(io() - before))`

func TestCallsCostTheKernelWhatH5pysDo(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
with h5py.File('f.h5', 'w') as f:
    f.create_dataset('d', data=np.random.default_rng(1).random((600, 500)), chunks=(600, 250), compression='gzip')
    f.create_dataset('r', (20000,), [('a', 'f8'), ('b', 'S56')], chunks=(1000,))[:] = (1, b'x')`)
	const read = "h5gauge explain --measure --repeat 1 "
	const write = "h5gauge run --backend sec2 --repeat 1 --no-sync --read none --type f8 "
	for line, calls := range map[string]string{
		read + "f.h5:d --read '1,: step=20,500 batch=10'": "with h5py.File('f.h5') as f: d = f['d']; " +
			"[d[list(range(i, i + 200, 20))] for i in (0, 200, 400)]",
		read + "f.h5:r --read ': field=a'": "with h5py.File('f.h5') as f: f['r']['a']",
		write + "--shape 200 --chunk 100 --write '1 flush'": "with h5py.File('w.h5', 'w') as f: " +
			"d = f.create_dataset('d', 200, 'f8', chunks=(100,)); " +
			"[(d.__setitem__(i, 1), f.flush()) for i in range(200)]",
		write + "--shape 400,500 --chunk 400,500 --filter shuffle --write ':,1 step=400,50 batch=5'": "" +
			"with h5py.File('w.h5', 'w') as f: " +
			"d = f.create_dataset('d', (400, 500), 'f8', chunks=(400, 500), shuffle=True); " +
			"[d.__setitem__((slice(None), list(range(i, i + 250, 50))), np.ones((400, 5))) for i in (0, 250)]",
	} {
		var version string
		var want [4]float64
		printed := w.python(fmt.Sprintf(counted, calls)).stdout.String()
		_, err := fmt.Sscan(printed, &version, &want[0], &want[1], &want[2], &want[3])
		w.must(err)
		if version != h5.Library().Version {
			t.Skip("h5py has another version of the library")
		}
		seen := w.summary(line).Cases[0].Phases[0].OS
		for i, got := range []int64{seen.ReadBytes, seen.WrittenBytes, seen.ReadCalls, seen.WriteCalls} {
			slack := []float64{4096, 4}[i/2]
			if math.Abs(float64(got)-want[i]) > want[i]/20+slack {
				t.Errorf("%s: the kernel saw %+v, and of h5py %v", line, seen, want)
			}
		}
	}
}
