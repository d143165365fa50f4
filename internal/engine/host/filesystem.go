package host

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// A FileSystem is the mount that holds a path.
type FileSystem struct {
	Type, Mount, Device, Options string
	FreeBytes, BlockBytes        int64
	InMemory                     bool
}

// FileSystemOf describes the file system that holds path.
func FileSystemOf(path string) (FileSystem, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return FileSystem{}, err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return FileSystem{}, err
	}
	var stat unix.Statfs_t
	if err := unix.Statfs(resolved, &stat); err != nil {
		return FileSystem{}, err
	}
	fs := FileSystem{
		Type:       "unknown",
		FreeBytes:  int64(stat.Bavail) * stat.Frsize,
		BlockBytes: stat.Bsize,
		InMemory:   inMemory(resolved),
	}
	if stat.Blocks == 0 { // ramfs and some FUSE mounts report no size
		fs.FreeBytes = math.MaxInt64
	}
	mounts, err := mountinfo.GetMounts(nil)
	if m := mountOf(resolved, mounts); m != nil {
		fs.Type = m.FSType
		fs.Mount = m.Mountpoint
		fs.Device = m.Source
		fs.Options = joinOptions(m.Options, m.VFSOptions)
	}
	return fs, err
}

// mountOf returns the innermost mount that holds a resolved path, or nil. A later mount hides an earlier one.
func mountOf(path string, mounts []*mountinfo.Info) *mountinfo.Info {
	var found *mountinfo.Info
	for _, m := range mounts {
		folder := strings.TrimSuffix(m.Mountpoint, "/") + "/"
		if !strings.HasPrefix(path+"/", folder) {
			continue
		}
		if found == nil || len(m.Mountpoint) >= len(found.Mountpoint) {
			found = m
		}
	}
	return found
}

const gpfsMagic = 0x47504653

// fileSystemMagic returns the number that statfs gives for the type of path's file system, or 0.
func fileSystemMagic(path string) int64 {
	var stat unix.Statfs_t
	_ = unix.Statfs(path, &stat)
	return stat.Type
}

func inMemory(path string) bool {
	magic := fileSystemMagic(path)
	return magic == unix.TMPFS_MAGIC || magic == unix.RAMFS_MAGIC
}

// CheckWritable returns an error, with a remedy, if files cannot be created in dir.
func CheckWritable(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return errors.New("the folder does not exist; create it or choose another")
	case err == nil && !info.IsDir():
		return errors.New("this is not a folder; choose one")
	}
	err = unix.Access(dir, unix.W_OK|unix.X_OK)
	if errors.Is(err, unix.EACCES) && inContainer() {
		return fmt.Errorf("the folder is not writable by user %d; "+
			`give docker run --user "$(id -u):$(id -g)", or choose another`, os.Getuid())
	}
	if err != nil {
		return fmt.Errorf("the folder is not writable (%w); choose another", err)
	}
	return nil
}

// inContainer looks for the files that Docker and Podman leave.
func inContainer() bool {
	return unix.Access("/.dockerenv", unix.F_OK) == nil || unix.Access("/run/.containerenv", unix.F_OK) == nil
}

// CheckDirect returns an error if O_DIRECT would not bypass the page cache in dir. It leaves no file.
func CheckDirect(dir string) error {
	if inMemory(dir) { // tmpfs accepts the flag and ignores it
		return errors.New("this file system is in memory, so O_DIRECT bypasses nothing")
	}
	probe, err := os.CreateTemp(dir, ".h5gauge-probe-")
	if err != nil {
		return err
	}
	var refusal error
	if _, err := unix.FcntlInt(probe.Fd(), unix.F_SETFL, unix.O_DIRECT); err != nil {
		refusal = errors.New("this file system rejects O_DIRECT")
	}
	return errors.Join(refusal, os.Remove(probe.Name()), probe.Close())
}

// joinOptions returns the options of a mount and of its file system, each once.
func joinOptions(ofMount, ofFileSystem string) string {
	var all []string
	for option := range strings.SplitSeq(ofMount+","+ofFileSystem, ",") {
		if option != "" && !slices.Contains(all, option) {
			all = append(all, option)
		}
	}
	return strings.Join(all, ",")
}
