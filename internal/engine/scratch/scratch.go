// Package scratch gives each run a fresh folder of its own, and removes those that killed runs left.
package scratch

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/isolate"
)

// Each folder has a marker file, which its owners keep locked for as long as they live. Once it is locked, it gets
// the boot ID of the kernel that holds the lock, since another kernel may not see that lock.
const (
	prefix     = "h5gauge-scratch-"
	markerName = ".in-use"
	// localMarkerName marks the folder that a host makes at the same path if it does not see the leader's.
	localMarkerName = ".in-use-here"
)

// A Folder is a run's scratch folder.
type Folder struct {
	Path    string // absolute
	marker  *os.File
	release func() // cancels the removal after a crash
}

// Make creates a folder in parent. bootID names the running kernel.
func Make(parent, bootID string) (*Folder, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	return mark(path, markerName, bootID)
}

// MakeLocal creates the folder at path on a host where it is not Visible. Several processes may.
func MakeLocal(path, bootID string) (*Folder, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	return mark(path, localMarkerName, bootID)
}

// mark creates and locks the marker of a new folder.
func mark(path, name, bootID string) (*Folder, error) {
	marker, err := os.OpenFile(filepath.Join(path, name), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		_ = os.Remove(path) // the first error is the cause
		return nil, err
	}
	// If the lock or the write fails, the only effect is that Sweep never removes the folder.
	if err := unix.Flock(int(marker.Fd()), unix.LOCK_SH); err == nil {
		_, _ = marker.WriteString(bootID)
	}
	return &Folder{Path: path, marker: marker, release: isolate.Temporary(path)}, nil
}

// Visible reports whether this host sees the folder that Make made at path.
func Visible(path string) bool {
	_, err := os.Stat(filepath.Join(path, markerName))
	return err == nil
}

// Remove deletes the folder with everything in it.
func (f *Folder) Remove() error {
	defer f.release()
	_ = f.marker.Close() // first, or NFS would keep the file under another name
	return os.RemoveAll(f.Path)
}

// Keep leaves the folder to the user, unless it is empty.
func (f *Folder) Keep() error {
	defer f.release()
	err := os.RemoveAll(f.marker.Name()) // while it is locked, or a sweep could take the folder
	_ = f.marker.Close()
	_ = os.Remove(f.Path) // fails unless it is empty
	return err
}

// Sweep removes the folders in parent that this user's killed runs left under this kernel. It also
// returns the others that seem abandoned.
func Sweep(parent, bootID string) (removed, left []string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || !entry.IsDir() {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		owner := abandonedBootID(filepath.Join(path, markerName)) + abandonedBootID(filepath.Join(path, localMarkerName))
		info, err := entry.Info()
		switch {
		case owner == "" || err != nil:
		case owner == bootID && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && os.RemoveAll(path) == nil:
			removed = append(removed, path)
		default:
			left = append(left, path)
		}
	}
	return removed, left
}

// abandonedBootID returns the boot ID in a marker that nobody has locked, or "" if it is missing, empty or locked.
func abandonedBootID(path string) string {
	marker, err := os.OpenFile(path, os.O_RDWR|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0) // NFS locks it only if it can be written
	if err != nil {
		return ""
	}
	defer marker.Close() //nolint:errcheck // nothing is written
	if unix.Flock(int(marker.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return ""
	}
	text := make([]byte, 256)
	n, _ := marker.ReadAt(text, 0)
	return string(text[:n])
}
