package host

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/aligned"
	"github.com/h5gauge/h5gauge/internal/base/units"
)

// Sync makes files and folders durable. A read-only descriptor is enough for that.
func Sync(paths ...string) error {
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := cmp.Or(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Evict drops the files from the page cache and checks that they are gone, since fadvise reports success either way. If
// a file may still be cached, stillWarm says why.
func Evict(paths []string) (stillWarm string, err error) {
	for _, path := range paths {
		stillWarm, err = evict(path)
		if stillWarm != "" || err != nil {
			break
		}
	}
	return stillWarm, err
}

func evict(path string) (stillWarm string, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close() //nolint:errcheck // read-only
	var stat unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &stat); err != nil {
		return "", os.NewSyscallError("fstat", err)
	}
	if inMemory(path) {
		return "the file system keeps its files in memory", nil
	}
	if fileSystemMagic(path) == gpfsMagic {
		return "GPFS keeps file data in its own page pool, which eviction does not reach", nil
	}
	_ = f.Sync() // dirty pages cannot be dropped; a read-only file system refuses, and has none

	if reason := CacheBelow(path); reason != "" {
		dropPages(f) // so that the reads at least reach the file system
		return reason, nil
	}

	// For other people's files, mincore answers that every page is resident.
	check := checkPageCache
	if user := os.Geteuid(); user != 0 && user != int(stat.Uid) {
		check = checkByReading
	}
	for attempt := range 3 { // read-ahead that is still in flight survives fadvise
		time.Sleep(time.Duration(attempt) * 20 * time.Millisecond)
		dropPages(f)
		stillWarm, err = check(f, stat.Size)
		if stillWarm == "" {
			break
		}
	}
	return stillWarm, err
}

// CacheBelow returns why no read of path can be proved cold, even one that misses or bypasses the page cache, or "".
func CacheBelow(path string) string {
	switch fileSystemMagic(path) {
	case unix.FUSE_SUPER_MAGIC:
		return "a FUSE file system may serve them from a cache below it, so eviction proves nothing"
	case unix.ECRYPTFS_SUPER_MAGIC:
		return "eCryptfs serves them from the cache of the file system below it, so eviction proves nothing"
	}
	return ""
}

func dropPages(f *os.File) { _ = unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED) }

// checkPageCache checks that no page of the file is resident, and that reading it does make a page resident. Otherwise
// the file system has a cache of its own, and an empty page cache proves nothing.
func checkPageCache(f *os.File, size int64) (stillWarm string, err error) {
	if stillWarm, err := checkResidency(f, size); stillWarm != "" || err != nil || size == 0 {
		return stillWarm, err
	}
	defer dropPages(f)
	_ = unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_RANDOM) // no read-ahead
	if _, err := unix.Pread(int(f.Fd()), aligned.Touched(aligned.Block), 0); err != nil {
		return "", os.NewSyscallError("read", err)
	}
	if resident, err := checkResidency(f, 1); resident != "" || err != nil {
		return "", err
	}
	return "this file system does not read through the page cache, so eviction proves nothing", nil
}

// checkResidency asks mincore whether any page of the first size bytes is in the page cache.
func checkResidency(f *os.File, size int64) (stillWarm string, err error) {
	page := int64(os.Getpagesize())
	var resident int64
	for offset := int64(0); offset < size; offset += units.GiB {
		length := min(size-offset, units.GiB)
		mapped, err := unix.Mmap(int(f.Fd()), offset, int(length), unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			return fmt.Sprintf("eviction cannot be proved, because the file cannot be mapped (%v)", err), nil
		}
		states := make([]byte, (length+page-1)/page)
		if err := cmp.Or(mincore(mapped, states), os.NewSyscallError("munmap", unix.Munmap(mapped))); err != nil {
			return "", err
		}
		for _, state := range states {
			resident += int64(state&1) * page
		}
	}
	if resident > 0 {
		return fmt.Sprintf("%s of a file stayed in the page cache after eviction", units.Bytes(resident)), nil
	}
	return "", nil
}

func mincore(mapped, states []byte) error {
	_, _, errno := unix.Syscall(unix.SYS_MINCORE,
		uintptr(unsafe.Pointer(&mapped[0])), uintptr(len(mapped)), uintptr(unsafe.Pointer(&states[0])))
	if errno != 0 {
		return os.NewSyscallError("mincore", errno)
	}
	return nil
}

// checkByReading reads a few pages across the file, each of which must reach storage, and
// then drops them again.
func checkByReading(f *os.File, size int64) (stillWarm string, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	meter, err := OpenMeter(false)
	if err != nil {
		return "", err
	}
	defer meter.Close()
	defer dropPages(f)
	_ = unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_RANDOM) // no read-ahead
	for offset := int64(0); offset < size; offset += max(size/16, 4*units.MiB) {
		offset, err = f.Seek(offset, unix.SEEK_DATA)
		if err != nil {
			break // only a hole is left
		}
		if _, err := f.ReadAt(make([]byte, 1), offset); err != nil {
			return "", err
		}
		if meter.SinceLast().StorageReadBytes == 0 {
			return "a read after eviction did not reach storage", nil
		}
	}
	return "", nil
}

// Prefetch reads files into the page cache, as far as they fit in a quarter of the available memory.
func Prefetch(paths []string) {
	room := Describe().AvailableBytes / 4
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil { // the next reader reports it
			continue
		}
		if info, err := f.Stat(); err == nil && info.Size() <= room {
			room -= info.Size()
			_, _ = io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{f}, make([]byte, units.MiB))
		}
		_ = f.Close()
	}
}
