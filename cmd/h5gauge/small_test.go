package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A detailed is the JSON of run, with the keys of small and mixed transfers.
type detailed struct {
	Cases []struct {
		Backend, Status string
		Depth           int
		Verified        bool
		Files           []string
		Phases          []struct {
			Op, Queue        string
			PageCache        string `json:"page_cache"`
			Bytes, Transfers int64
			Seconds          []float64
			IOPS             record.Estimate
			Timeline         []record.Interval
			Reads, Writes    *struct{ Bytes, Transfers int64 }
			OS               record.Traffic
		}
	}
}

func (w workplace) detailed(line string) detailed {
	w.Helper()
	return decode[detailed](w, w.run(0, line+" --json --no-save --repeat 1").stdout.Bytes())
}

func TestEveryBackendRunsForADuration(t *testing.T) {
	w := newWorkplace(t)
	const flags = " --shape 64,1024 --chunk none --chunk 8,512 --transfer '4,: flush' --update '1,256 walk=random reads=70%' --duration 30ms"
	for _, line := range []string{"--backend all", "--backend posix,sec2 --workers 2", "--backend posix --workers 2 --shared --depth 4"} {
		for _, c := range w.detailed("h5gauge run " + line + flags).Cases {
			if c.Status == record.Skipped {
				continue
			}
			if !c.Verified || len(c.Phases) != 3 {
				t.Fatalf("%s: %+v", line, c)
			}
			for _, p := range c.Phases {
				var bytes int64
				for _, interval := range p.Timeline {
					bytes += interval.Bytes
				}
				if p.Seconds[0] < 0.03 || bytes != p.Bytes || !near(p.IOPS.Median, float64(p.Transfers)/p.Seconds[0]) {
					t.Errorf("%s: %s has %+v", line, c.Backend, p)
				}
			}
			if read := c.Phases[1]; read.Bytes > 3*64*4096 && read.PageCache == record.Cold && c.Backend == "posix" {
				t.Errorf("%s: reading %d bytes is called cold", line, read.Bytes)
			}
			if mix := c.Phases[2]; mix.Reads.Transfers+mix.Writes.Transfers != mix.Transfers {
				t.Errorf("%s: the directions do not add up in %+v", line, mix)
			}
		}
	}
}

func TestADepthWritesTheSameFileAndCountsItsCalls(t *testing.T) {
	w := newWorkplace(t)
	backends := "posix"
	if w.onDisk() {
		backends += ",posix-direct"
	}
	for box, runs := range map[string]int64{"1,:": 1, "2,1024": 2} { // by the ring if there is one, and by threads
		cases := w.detailed("h5gauge run --shape 64,2048 --keep --depth 1,8 --backend " + backends +
			" --transfer '" + box + " walk=shuffle' --update '" + box + " walk=shuffle reads=50%'").Cases
		for _, c := range cases {
			read := c.Phases[1]
			if !c.Verified || !bytes.Equal(w.read(c.Files[0]), w.read(cases[0].Files[0])) || (read.Queue != "") != (c.Depth > 1) {
				t.Errorf("%s: %+v", box, c)
			}
			if calls := read.OS.ReadCalls; calls < 64*runs || calls > 64*runs+8 || read.OS.ReadBytes < 64*8192 {
				t.Errorf("%s: %s at depth %d shows %+v", box, c.Backend, c.Depth, read.OS)
			}
		}
	}
}

func TestSyncEachSyncsEveryBox(t *testing.T) {
	w := newWorkplace(t)
	for _, backend := range []string{"posix", "sec2", "stdio"} {
		w.run(0, "strace -f -e trace=fsync -o calls h5gauge run --no-save --repeat 1 --shape 20,64 --write 1,: --read none "+
			"--sync-each --backend "+backend).says("each write synced")
		if n := strings.Count(string(w.read("calls")), "fsync("); n < 2*20 || n > 2*20+8 { // with the warm-up
			t.Errorf("%s syncs %d times", backend, n)
		}
	}
}

func TestSmallTransfersAndCodecsHaveTheirTables(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, "h5gauge run --shape 1MiB --repeat 1 --backend posix,sec2 --depth 1 --depth 2 --read '4KiB walk=shuffle' "+
		"--update '4KiB reads=70%' --out r.html").fitsTheTerminal().
		says("IOPS", "p50 p99 p99.9", "its reads", "its writes", "sec2 skipped", "--workers 2")
	w.run(0, "cat r.html").says("Rate over time")
	w.python("h5py.File('d.h5', 'w').create_dataset('d', data=np.zeros((256, 1024), 'f4'), chunks=(64, 1024))")
	w.run(0, "h5gauge run --like d.h5 --repeat 1 --filter none --filter gzip:1 --filter shuffle,gzip:4 --out c.html").
		fitsTheTerminal().says("The filters side by side", "size ratio MiB/s MiB/s", "shuffle,gzip:4 sec2")
	w.run(0, "cat c.html").says("Size against speed")
	w.refuses("h5gauge run --read '4KiB reads=70%'", "--update")
	w.refuses("h5gauge run --depth 4 --sync-each --backend posix", "--sync-each")
	w.refuses("h5gauge run --duration 0", "--duration")
	w.refuses("h5gauge run --depth 4 --backend sec2", "--workers 4")
}
