package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
)

func TestDefaultOutputs(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, "h5gauge run --repeat 6 --shape 64,64,64 --breakdown").fitsTheTerminal().
		says("posix", "sec2", "stdio", "core", "family", "split", "Median of 6 repeats", "data verified", ".cubex (a copy for the Cube performance viewer)",
			"HDF5 writes", "p99.9", "kernel write")
	if len(w.glob("h5gauge-2*.h5")) != 1 || len(w.glob("h5gauge-2*.cubex")) != 1 || len(w.glob("*")) != 2 {
		t.Fatalf("the folder holds %v", w.glob("*"))
	}
	w.run(0, "h5dump h5gauge-2*.h5").says("format_version", "h5gauge run --repeat 6 --shape 64,64,64 --breakdown", `ATTRIBUTE "units"`)
	w.run(0, "tar xOf h5gauge-2*.cubex anchor.xml").says("<uniq_name>time<", "<name>sec2<", "<name>write<", "<name>sync<")
	w.run(0, "h5gauge info; h5gauge --version").says(h5.Library().Version, "available: posix", "gzip", release)
}

func TestEveryBackendStoresTheSameBytes(t *testing.T) {
	w := newWorkplace(t)
	s := w.summary("h5gauge run --backend all --shape 300,1000 --type i2 --transfer 64,300 --family-size 256K --repeat 1 --keep")
	want := w.read(s.Cases[0].Files[0])
	for _, c := range s.Cases {
		if strings.HasSuffix(c.Backend, "direct") && (!w.onDisk() || c.Backend == "direct" && !h5.Library().Direct) ||
			strings.Contains(c.Backend, "mpio") || c.Backend == "posix-collective" {
			if c.Status != "skipped" || c.Reason == "" {
				t.Errorf("%s is %s: %s", c.Backend, c.Status, c.Reason)
			}
			continue
		}
		if p := c.Phases[1]; !c.Verified || p.Bytes != 600000 || p.Transfers != 20 || len(p.Seconds) != 1 || p.Rate.Low != nil {
			t.Errorf("%s: %+v", c.Backend, c)
		}
		name, how := c.Files[0], ""
		switch c.Backend {
		case "family":
			name, how = drivers.LibraryName(drivers.Family{}, strings.Replace(name, "00000", "", 1)), "--filedriver=family"
		case "split", "multi":
			name, how = name[:len(name)-len("-m.h5")], "--filedriver="+c.Backend
		}
		if !strings.HasSuffix(name, ".bin") {
			w.run(0, fmt.Sprintf("h5dump %s -d data -b LE -o dump.bin '%s'", how, name))
			name = "dump.bin"
		}
		if len(want) != 600000 || !bytes.Equal(w.read(name), want) {
			t.Errorf("%s stores other bytes than posix", c.Backend)
		}
	}
}

func TestKernelCountsAndPageCache(t *testing.T) {
	w := newWorkplace(t)
	if !w.onDisk() {
		t.Skip("the temporary folder is in memory")
	}
	const line = "h5gauge run --backend posix,sec2 --shape 256,1024 --transfer 16,: --read 16,: --read :,256 --repeat 1"
	cold, warm := w.summary(line).Cases, w.summary(line+" --page-cache warm").Cases
	for i, want := range []record.Traffic{{WrittenBytes: 1 << 20, WriteCalls: 16}, {ReadBytes: 1 << 20, ReadCalls: 16},
		{ReadBytes: 1 << 20, ReadCalls: 1024}} {
		if p := warm[0].Phases[i]; p.OS != want || p.PageCache != "warm" {
			t.Errorf("warm phase %d: %+v", i, p)
		}
		if p := cold[1].Phases[i]; p.PageCache != "cold" || i > 0 && p.OS.StorageReadBytes < 1<<20 || p.Versus == nil {
			t.Fatalf("cold phase %d: %+v", i, p)
		}
		if ours, theirs := cold[1].Phases[i], cold[0].Phases[i]; !near(ours.Versus.Ratio, theirs.Seconds[0]/ours.Seconds[0]) {
			t.Errorf("phase %d: %v s against %v s is given as %+v", i, ours.Seconds, theirs.Seconds, ours.Versus)
		}
	}
	s := w.summary(line + " --dir /dev/shm")
	if s.Cases[0].Phases[1].PageCache != "warm" || !strings.Contains(s.Warnings[0], "tmpfs") {
		t.Errorf("on tmpfs: %+v", s)
	}
	w.refuses(line+" --dir /dev/shm --backend posix-direct", "posix-direct", "in memory")
}

func TestSyncReachesEveryMember(t *testing.T) {
	w := newWorkplace(t)
	const line = "strace -f -y -e trace=fsync -o trace h5gauge run --backend family,split --family-size 64K --shape 40000 " +
		"--read none --repeat 1 --no-save"
	w.run(0, line+"; cat trace").says("family00000.h5>", "family00002.h5>", "split.h5-m.h5>", "split.h5-r.h5>")
	w.run(1, line+" --no-sync; grep fsync trace")
}

func TestPatternsLayoutsAndSettings(t *testing.T) {
	w := newWorkplace(t)
	for _, flags := range []string{
		"--transfer '7,9,: walk=chunks order=1,2,3' --chunk 14,9,10",
		"--write '5,5,5 walk=random count=40' --read ':,1,1 reopen count=5' --chunk none --chunk 8,8,8",
		"--write '1,:,: reopen' --read ':,:,: stride=2,3,4' --chunk 64,4,4 --extendable --filter shuffle,gzip:1,fletcher32",
		"--write '9,9,9 step=5,20,7 at=1,2,3' --chunk 6,6,6 --extendable --read none",
		"--chunk 10,10,10 --filter szip --fill-time never --chunk-cache 0 --alignment 512 --type '>i2'",
	} {
		for _, c := range w.summary("h5gauge run --backend posix,sec2,core --repeat 1 --shape '(20, 30, 40)' " + flags).Cases {
			if !c.Verified || c.Filters != "none" && c.Phases[0].Versus != nil {
				t.Errorf("%s: %+v", flags, c)
			}
		}
	}
	c := w.summary("H5GAUGE_CHUNK_CACHE=16m h5gauge run --backend SEC2 --repeat 1 --shape 99 --chunk 9 --page-buffer 1M").Cases[0]
	if c.Settings["chunk-cache"] != "16M" || c.Settings["chunk-slots"] != fmt.Sprint(h5.Library().CacheSlots) ||
		c.Settings["page-size"] != "4K" {
		t.Errorf("the settings are %v", c.Settings)
	}
	w.run(0, "h5gauge run --repeat 6 --backend core --core-no-backing-store --read none --no-verify --shape 999 --no-save").says("HDF5 (core) writes at")
}

func TestReadsMeetNoHoles(t *testing.T) {
	w := newWorkplace(t)
	c := w.summary("h5gauge run --backend posix --type u1 --shape 64,4096 --write '1,: count=2' --read :,: --repeat 1 --keep").Cases[0]
	if data := w.read(c.Files[0]); len(data) != 64*4096 || bytes.Contains(data, make([]byte, 16)) || c.Phases[0].OS.WrittenBytes != 2*4096 {
		t.Errorf("the file has holes, or filling them was timed: %+v", c)
	}
}

func TestSyntheticDataCompressesLikeRealData(t *testing.T) {
	w := newWorkplace(t)
	c := w.summary("h5gauge run --backend sec2 --shape 40,90,180 --chunk 40,8,8 --filter shuffle,gzip:1 --write 1,:,: " +
		"--chunk-cache 16M --repeat 1").Cases[0]
	if ratio := float64(c.Phases[0].Bytes) / float64(c.FileBytes); !(ratio > 1.4 && ratio < 3) {
		t.Errorf("the data shrinks %.2f times", ratio)
	}
}

const usersFile = `
with h5py.File('my: data.h5', 'w') as f:
    f.create_dataset('g/big one', data=np.arange(24000).reshape(20, 30, 40).astype('>f4'), chunks=(7, 30, 9), compression='gzip', shuffle=True)
    f['small'] = np.arange(5)
    f['names'] = np.array([b'ab', b'cd'])
    f['lines'] = ['a', 'bc']
    f['scalar'] = 1
open('old.nc', 'wb').write(b'CDF\x01' + bytes(100))
open('cut.h5', 'wb').write(open('my: data.h5', 'rb').read()[:9000])`

func TestLike(t *testing.T) {
	w := newWorkplace(t)
	w.python(usersFile)
	before := w.read("my: data.h5")
	w.run(0, "h5gauge run --repeat 6 --like 'my: data.h5' --read 1,:,: --chunk 20,30,40 --chunk 1,30,40 --backend posix,sec2 "+
		"--no-save").fitsTheTerminal().
		says("/g/big one, the largest of 5", "posix (uncompressed)", "The configurations side by side", "chunk 1,30,40")
	for flags, want := range map[string]string{
		"--write 3,7,11":             "d[:] == s[:]).all() and d.chunks == s.chunks and d.dtype == s.dtype and (d.compression == 'gzip'",
		"--type f8 --shape 45,30,9":  "d[20:40] == s[:, :, :9]).all() and (d.dtype == 'f8'",
		"--shape 30,901 --chunk 5,5": "d[:].ravel()[:25000] == np.arange(25000) % 24000).all(",
	} {
		c := w.summary("h5gauge run --like 'my: data.h5:g/big one' --backend sec2 --repeat 1 --keep " + flags).Cases[0]
		w.python(fmt.Sprintf("d, s = h5py.File(%q)['data'], h5py.File('my: data.h5')['g/big one']\nassert (%s)", c.Files[0], want))
	}
	if !slices.Equal(before, w.read("my: data.h5")) {
		t.Error("the user's file changed")
	}
}

func TestBadInputIsRefusedBeforeAnyFileExists(t *testing.T) {
	w := newWorkplace(t)
	w.python(usersFile)
	w.run(0, "cp 'my: data.h5' data.json; mkdir folder.h5")
	for flags, want := range map[string][]string{
		"--shape 4,4 --chunk 2":                     {"--chunk 2", "rank"},
		"--shape 4,4 --read 1,1,1":                  {"--read 1,1,1", "rank"},
		"--shape 4,0":                               {"--shape 4,0", "at least 1"},
		"--shape 4T,4T":                             {"--shape 4T,4T", "too large"},
		"--shape 1,024":                             {"thousands"},
		"--shape " + strings.Repeat("1,", 33):       {"1 to 32"},
		"--shape 4,4 --write '1,1 order=1,1'":       {"--write", "permutation"},
		"--backend sec3":                            {"--backend sec3", "sec2"},
		"--type complex":                            {"--type complex", "float32"},
		"--shape 4,4 --chunk 8,8":                   {"--chunk 8,8", "larger than the dataset"},
		"--shape 4G --chunk 4G --backend sec2":      {"--chunk", "4 GiB"},
		"--filter gzip":                             {"--filter", "--chunk"},
		"--extendable":                              {"--extendable", "--chunk"},
		"--chunk 8 --filter 40000":                  {"--filter 40000", "HDF5_PLUGIN_PATH"},
		"--dir nowhere":                             {"--dir nowhere", "does not exist"},
		"--dir /proc":                               {"--dir"},
		"--shape 1T,1K":                             {"--shape", "free"},
		"--shape 256M --type u1 --chunk 1 --read :": {"memory", "larger chunks"},
		"--repeat 0":                                {"--repeat 0"},
		"--direct-block 1000":                       {"--direct-block 1000", "power of two"},
		"--backend core --core-no-backing-store":    {"--read none"},
		"--like old.nc":                             {"--like old.nc", "h5gauge rechunk old.nc new.nc"},
		"--like /etc/passwd":                        {"not an HDF5 file"},
		"--like cut.h5":                             {"truncated"},
		"--like 'my: data.h5:names'":                {"strings"},
		"--like 'my: data.h5:lines'":                {"variable-length"},
		"--like 'my: data.h5:smal'":                 {"nearest names are /small"},
		"--out 'my: data.h5'":                       {"--out", "not be overwritten"},
		"--out data.json":                           {"not be overwritten"},
		"--out folder.h5":                           {"not a regular file"},
		"--out result.txt":                          {"--out result.txt", ".cubex"},
		"--out nowhere/result.h5":                   {"does not exist"},
		"--colour":                                  {"colour", "--help"},
		"stray":                                     {"unexpected argument"},
	} {
		w.refuses("h5gauge run "+flags, want...)
	}
	w.refuses("ulimit -d 1000000; h5gauge run --backend core --shape 2G", "core", "memory")
	w.refuses("ulimit -d 1000000; h5gauge run --shape 2G --transfer :", "memory", "smaller transfer")
	w.refuses("ulimit -n 64; h5gauge run --shape 128M --backend family --family-size 1M", "--family-size 1M", "ulimit -n")
	w.refuses("h5gauge walk", "unknown command")
}
