package publish

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/isolate"
)

// These are the calls that some file systems lack. Tests replace them.
var (
	openUnnamed = func(dir string, mode os.FileMode) (*os.File, error) {
		return os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, mode)
	}
	renameNoReplace = func(from, to string) error {
		return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	}
	link = func(from, to string) error {
		return unix.Linkat(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.AT_SYMLINK_FOLLOW)
	}
)

// A File is being written for a Target. Where the file system has O_TMPFILE, it has no name until Publish,
// so nothing is left however the process ends. Elsewhere it has a hidden name, which guard removes.
type File struct {
	*os.File
	target    *Target
	hidden    string // "" while it has no name
	release   func() // tells guard that the hidden name is gone
	published bool
}

// Create returns an empty file in the Target's folder, with mode less the umask. The caller must call Discard.
func (t *Target) Create(mode os.FileMode) (*File, error) {
	f := &File{target: t, release: func() {}}
	var err error
	f.File, err = openUnnamed(filepath.Dir(t.path), mode)
	if err == nil {
		if unix.Access(f.Name(), unix.F_OK) == nil { // it can get a name only through /proc
			return f, nil
		}
		_ = f.Close() // it is empty
	}
	f.File, err = os.OpenFile(f.chooseHiddenName(), os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		f.release()
		return nil, errors.Unwrap(err) // the hidden name means nothing to the user
	}
	return f, nil
}

// Adopt returns a finished file as one for the Target, on whose file system it must lie. The caller must call Discard.
func (t *Target) Adopt(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &File{File: file, target: t, hidden: path, release: func() {}}, nil
}

// hiddenName returns a random name in dir. It is not made from the Target's name, which may be as long as a name can
// be.
func hiddenName(dir string) string { return filepath.Join(dir, ".h5gauge-"+rand.Text()) }

// chooseHiddenName picks the file's hidden name, and has it removed if the process dies.
func (f *File) chooseHiddenName() string {
	f.hidden = hiddenName(filepath.Dir(f.target.path))
	f.release = isolate.Temporary(f.hidden)
	return f.hidden
}

// Name returns a path by which this process can open the file again before Publish.
func (f *File) Name() string {
	if f.hidden != "" {
		return f.hidden
	}
	return "/proc/self/fd/" + strconv.Itoa(int(f.Fd()))
}

// Publish syncs the file and gives it the Target's name, in one step. It fails with ErrTaken or ErrBusy
// where Check would. Afterwards the Target may replace this file, and no other.
func (f *File) Publish() error {
	t := f.target
	if err := f.Sync(); err != nil {
		return err
	}
	if f.hidden != "" { // a network file system may report an error, or change the file's time, only now
		if err := f.Close(); err != nil {
			return err
		}
	}
	if err := f.takeName(); err != nil {
		return err
	}
	f.published = true
	t.old, _ = os.Lstat(t.path) // if that fails, nothing more is replaced
	t.ours = true
	if folder, err := os.Open(filepath.Dir(t.path)); err == nil { // one that cannot be listed cannot be synced
		_ = errors.Join(folder.Sync(), folder.Close()) // nor can one on some file systems
	}
	return nil
}

// takeName gives the file the Target's name, while it holds the lock on the file that it replaces.
func (f *File) takeName() error {
	t := f.target
	unlock, err := t.lock(true)
	if err != nil {
		return err
	}
	defer unlock()
	replaces, err := t.holdsOldFile()
	if err != nil {
		return err
	}
	if f.hidden == "" && !replaces {
		if err := link(f.Name(), t.path); err == nil || errors.Is(err, unix.EEXIST) {
			return takenIfExists(err)
		}
	}
	if err := f.takeHiddenName(); err != nil {
		return err
	}
	if replaces {
		return unix.Rename(f.hidden, t.path)
	}
	return takenIfExists(moveToFreeName(f.hidden, t.path))
}

func takenIfExists(err error) error {
	if errors.Is(err, os.ErrExist) {
		return ErrTaken
	}
	return err
}

// takeHiddenName gives an unnamed file a hidden name, which can then be renamed. Without hard links, that takes a copy.
func (f *File) takeHiddenName() error {
	if f.hidden != "" {
		return nil
	}
	unnamed, source := f.File, f.Name()
	if link(source, f.chooseHiddenName()) == nil {
		return nil
	}
	named, err := os.OpenFile(f.hidden, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	f.File = named
	defer unnamed.Close() //nolint:errcheck // it was synced
	permissions, err := PermissionsOf(source)
	if err != nil {
		return err
	}
	if _, err := f.SetPermissions(permissions); err != nil {
		return err
	}
	if _, err := unnamed.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if _, err := io.Copy(named, unnamed); err != nil {
		return err
	}
	return named.Sync()
}

// moveToFreeName renames a file, and fails with os.ErrExist if there is one at to. NFS has no flags for rename, and FAT
// and many FUSE file systems have no hard links either. There an empty file reserves the name for a moment.
func moveToFreeName(from, to string) error {
	if err := renameNoReplace(from, to); err == nil || errors.Is(err, unix.EEXIST) {
		return err
	}
	if err := link(from, to); err == nil || errors.Is(err, unix.EEXIST) {
		return err // Discard removes the hidden name
	}
	empty, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_ = empty.Close() // nothing was written
	if err := unix.Rename(from, to); err != nil {
		_ = os.Remove(to) // the rename's error is the cause
		return err
	}
	return nil
}

// Discard closes the file, and deletes it unless it was published.
func (f *File) Discard() {
	if !f.published {
		_ = f.Truncate(0) // libhdf5 may keep a descriptor after a failure, which would hold the space
	}
	_ = f.Close() // it was synced, or is not wanted
	if f.hidden != "" {
		_ = os.Remove(f.hidden) // it may have been renamed
	}
	f.release()
}

// Scratch returns a file in dir that only its owner can read, and that is gone once it is closed.
func Scratch(dir string) (*os.File, error) {
	if file, err := openUnnamed(dir, 0o600); err == nil {
		return file, nil
	}
	name := hiddenName(dir)
	release := isolate.Temporary(name)
	defer release()
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(name); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
