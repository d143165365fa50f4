package publish

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// ErrBusy means that a program is writing the file that would be replaced, and would lose its later writes.
var ErrBusy = errors.New("another program has this file open for writing; " +
	"choose another name, or try again when that program has closed it")

// lock fails with ErrBusy if the file to replace has a writer. Readers do not count, since they keep the old
// file. Until unlock, libhdf5 cannot open the file for writing. An exclusive lock also keeps other runs
// of this program from replacing it. A file that cannot be opened or locked is taken to have no writer.
func (t *Target) lock(exclusive bool) (unlock func(), err error) {
	if t.old == nil {
		return func() {}, nil
	}
	file, err := os.OpenFile(t.path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0)
	if err != nil {
		return func() {}, nil
	}
	unlock = func() { _ = file.Close() } // read-only
	fd := file.Fd()
	// A process that this one is starting may still hold the descriptor with which ours was written.
	busy := hasWriteLock(fd) || !t.ours && isOpenForWriting(fd)
	if !busy && (!exclusive || unix.Flock(int(fd), unix.LOCK_EX|unix.LOCK_NB) != nil) {
		busy = errors.Is(unix.Flock(int(fd), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
	}
	if busy {
		unlock()
		return nil, ErrBusy
	}
	return unlock, nil
}

// hasWriteLock finds the locks of fcntl, which libhdf5 takes where it has no flock.
func hasWriteLock(fd uintptr) bool {
	conflict := unix.Flock_t{Type: unix.F_RDLCK}
	return unix.FcntlFlock(fd, unix.F_OFD_GETLK, &conflict) == nil && conflict.Type == unix.F_WRLCK
}

// isOpenForWriting finds a writer that holds no lock, such as a SWMR writer: the kernel grants no read lease
// on its file. Only the file's owner and root may ask.
func isOpenForWriting(fd uintptr) bool {
	if !hasLeases(fd) {
		return false
	}
	_, err := unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_UNLCK) // closing releases it too
	}
	return errors.Is(err, unix.EAGAIN)
}

// hasLeases reports whether a file is on a local file system. NFS and SMB also refuse leases on idle files.
func hasLeases(fd uintptr) bool {
	const zfsMagic = 0x2fc12fc1
	local := []uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic,
	}
	var system unix.Statfs_t
	return unix.Fstatfs(int(fd), &system) == nil && slices.Contains(local, uint32(system.Type))
}
