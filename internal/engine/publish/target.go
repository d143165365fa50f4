// Package publish writes a file so that it appears whole or not at all, replaces only the file that
// its caller has seen, and is open to no more people than a given file.
package publish

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// ErrTaken means that a Target's name now has another file than the one that was seen.
var ErrTaken = errors.New("another program wrote a file of this name meanwhile, and that file was kept; " +
	"choose another name")

// A Target is a name to write, and the one file that may be replaced there.
type Target struct {
	path string      // with no symbolic link
	old  os.FileInfo // nil if nothing may be replaced
	ours bool        // old was published through this Target
}

// New returns a Target at which nothing may be replaced.
func New(path string) *Target { return &Target{path: Resolve(path)} }

// Replacing returns a Target at which the file that is there now, if there is one, may be replaced.
func Replacing(path string) *Target {
	t := New(path)
	t.old, _ = os.Lstat(t.path) // nil on failure
	return t
}

// Path returns the name that is written, as Resolve gives it.
func (t *Target) Path() string { return t.path }

// Replaces reports whether there is a file to replace.
func (t *Target) Replaces() bool { return t.old != nil }

// Check returns ErrTaken or ErrBusy if Publish would fail with that error now.
func (t *Target) Check() error {
	unlock, err := t.lock(false)
	if err != nil {
		return err
	}
	defer unlock()
	_, err = t.holdsOldFile()
	return err
}

// holdsOldFile reports whether the file that may be replaced is at the Target's name. Any other file there is ErrTaken.
// Files are told apart by time and size, since inode numbers are reused, and on FUSE they change.
func (t *Target) holdsOldFile() (bool, error) {
	now, err := os.Lstat(t.path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return false, nil
	case err != nil:
		return false, errors.Unwrap(err)
	case t.old == nil || now.Size() != t.old.Size() || !now.ModTime().Equal(t.old.ModTime()):
		return true, ErrTaken
	}
	return true, nil
}

// Resolve returns the absolute name, with no symbolic link in it, of the file that a write to path
// would reach. The file need not exist. A folder that does not exist stays as it is spelled.
func Resolve(path string) string {
	const maxLinks = 40 // as in Linux
	if !filepath.IsAbs(path) {
		// filepath.Abs would cancel ".." against a name that may be a symbolic link.
		if current, err := syscall.Getwd(); err == nil {
			path = current + "/" + path
		}
	}
	for range maxLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder)
		if err != nil {
			return path
		}
		path = filepath.Join(folder, name)
		next, err := os.Readlink(path)
		if err != nil {
			return path
		}
		path = next
		if !filepath.IsAbs(next) {
			path = folder + "/" + next
		}
	}
	return path
}
