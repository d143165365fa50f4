package host

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cachedFile returns an open file in dir, with its contents in the page cache.
func cachedFile(t *testing.T, dir string) (f *os.File, size int64) {
	t.Helper()
	f, err := os.CreateTemp(dir, "h5gauge-test-")
	must(t, err)
	t.Cleanup(func() {
		must(t, f.Close())
		must(t, os.Remove(f.Name()))
	})
	size = 64 << 10
	_, err = f.WriteString(strings.Repeat("x", int(size)))
	must(t, err)
	return f, size
}

func TestParseCounters(t *testing.T) {
	got := parseCounters([]byte("rchar: 1\nwchar: 2\nsyscr: 3\nsyscw: 4\nread_bytes: 5\nwrite_bytes: 6\ncancelled_write_bytes: 7\n"))
	want := record.Traffic{ReadBytes: 1, WrittenBytes: 2, ReadCalls: 3, WriteCalls: 4, StorageReadBytes: 5}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestMeterLeavesOutItsOwnReads(t *testing.T) {
	f, _ := cachedFile(t, t.TempDir())
	fd := int(f.Fd())
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	meter, err := OpenMeter(false)
	must(t, err)
	defer meter.Close()

	// The runtime may make a call of its own on this thread, but not in every lap.
	want := record.Traffic{ReadBytes: 30, ReadCalls: 1, WrittenBytes: 200, WriteCalls: 2}
	var got record.Traffic
	p := make([]byte, 100)
	for range 20 {
		for range 2 {
			_, err = unix.Pwrite(fd, p, 0)
			must(t, err)
		}
		_, err = unix.Pread(fd, p[:30], 0)
		must(t, err)
		got = meter.SinceLast()
		if got == want {
			return
		}
	}
	t.Errorf("got %+v, want %+v", got, want)
}

func TestProofsTellWarmFromCold(t *testing.T) {
	dir := t.TempDir()
	if inMemory(dir) {
		t.Skip("the temporary folder is in memory")
	}
	for name, check := range map[string]func(*os.File, int64) (string, error){"mincore": checkResidency, "reading": checkByReading} {
		f, size := cachedFile(t, dir)
		if stillWarm, err := check(f, size); stillWarm == "" || err != nil {
			t.Errorf("by %s, a file just written is cold: %v", name, err)
		}
		if stillWarm, err := Evict([]string{f.Name()}); stillWarm != "" || err != nil {
			t.Fatalf("Evict gives %q, %v", stillWarm, err)
		}
		if stillWarm, err := check(f, size); stillWarm != "" || err != nil {
			t.Errorf("by %s, an evicted file gives %q, %v", name, stillWarm, err)
		}
	}
}

func TestMemoryIsNeverCold(t *testing.T) {
	const dir = "/dev/shm"
	fs, err := FileSystemOf(dir)
	if err != nil || fs.Type != "tmpfs" {
		t.Skipf("%s is no tmpfs: %+v, %v", dir, fs, err)
	}
	if !fs.InMemory || CheckDirect(dir) == nil {
		t.Errorf("%+v passes for a disk", fs)
	}
	warm, _ := cachedFile(t, dir)
	other, _ := cachedFile(t, t.TempDir())
	if stillWarm, err := Evict([]string{warm.Name(), other.Name()}); !strings.Contains(stillWarm, "in memory") || err != nil {
		t.Errorf("Evict gives %q, %v", stillWarm, err)
	}
}

func TestMissingFilesAreErrors(t *testing.T) {
	dir := t.TempDir()
	missing := filepath.Join(dir, "missing")
	must(t, Sync(dir))
	if err := Sync(dir, missing); !os.IsNotExist(err) {
		t.Errorf("Sync gives %v", err)
	}
	if _, err := Evict([]string{missing}); !os.IsNotExist(err) {
		t.Errorf("Evict gives %v", err)
	}
	if _, err := FileSystemOf(missing); !os.IsNotExist(err) {
		t.Errorf("FileSystemOf gives %v", err)
	}
}

func TestMountOf(t *testing.T) {
	mounts := []*mountinfo.Info{
		{Mountpoint: "/data/fast", FSType: "xfs"},
		{Mountpoint: "/", FSType: "ext4"},
		{Mountpoint: "/data", FSType: "autofs"},
		{Mountpoint: "/data", FSType: "nfs"},
	}
	for path, want := range map[string]string{"/": "ext4", "/database": "ext4", "/data": "nfs", "/data/a": "nfs", "/data/fast/a": "xfs"} {
		if got := mountOf(path, mounts); got == nil || got.FSType != want {
			t.Errorf("%s is on %+v, want %s", path, got, want)
		}
	}
}

func TestFileSystemOfFollowsLinks(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink("/proc", link))
	fs, err := FileSystemOf(link)
	must(t, err)
	if fs.Type != "proc" || fs.Mount != "/proc" || fs.FreeBytes != math.MaxInt64 {
		t.Errorf("got %+v, want /proc with no limit", fs)
	}
}

func TestChecksOfAFolder(t *testing.T) {
	dir := t.TempDir()
	must(t, CheckWritable(dir))
	_ = CheckDirect(dir) // the answer depends on the file system
	if left, err := os.ReadDir(dir); len(left) > 0 || err != nil {
		t.Errorf("the checks leave %v, %v", left, err)
	}
	f, _ := cachedFile(t, dir)
	for path, want := range map[string]string{f.Name(): "not a folder", filepath.Join(dir, "missing"): "does not exist"} {
		if err := CheckWritable(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", path, err, want)
		}
	}
}

func TestDescribe(t *testing.T) {
	name, err := os.Hostname()
	must(t, err)
	m := Describe()
	if m.Name != name || m.MemoryBytes == math.MaxInt64 || m.AvailableBytes <= 0 || m.AvailableBytes > m.MemoryBytes {
		t.Errorf("got %+v on %s", m, name)
	}
}
