package publish

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// These are the calls that some file systems, or users, cannot make. Tests replace them.
var (
	fchmod    = unix.Fchmod
	fchown    = unix.Fchown
	fsetxattr = unix.Fsetxattr
)

// Permissions say who may use a file.
type Permissions struct {
	group uint32
	list  acl
	nfs4  []byte // an NFSv4 ACL that says more than the mode, or nil
}

// PermissionsOf reads a file's mode, group and access control list.
func PermissionsOf(path string) (Permissions, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Permissions{}, err
	}
	p := Permissions{group: groupOf(info), list: aclOfMode(info.Mode())}
	posix, err := attribute(path, posixAttribute)
	if err == nil && posix != nil {
		p.list, err = decodeACL(posix)
	}
	nfs4, nfs4Err := attribute(path, nfs4Attribute)
	if hasNamedEntries(nfs4) {
		p.nfs4 = nfs4
	}
	if err := errors.Join(err, nfs4Err); err != nil {
		return p, fmt.Errorf("cannot read the access control list of %s: %w", path, err)
	}
	return p, nil
}

func groupOf(info os.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Gid }

// attribute returns nil if the file has no such extended attribute.
func attribute(path, name string) ([]byte, error) {
	const maxBytes = 64 << 10 // XATTR_SIZE_MAX
	var value []byte
	n, err := unix.Getxattr(path, name, nil) // Most files have none, and a join asks about many.
	if err == nil {
		value = make([]byte, maxBytes)
		n, err = unix.Getxattr(path, name, value)
	}
	switch {
	case err == nil:
		return value[:n], nil
	case errors.Is(err, unix.ENODATA), errors.Is(err, unix.ENOTSUP):
		return nil, nil
	}
	return nil, err
}

// Writable returns the permissions, with the owner's right to read and write.
func (p Permissions) Writable() Permissions {
	const readWrite = 6
	p.list = p.list.with(tagOwner, p.list.commonRights(tagOwner)|readWrite)
	if p.nfs4 != nil { // it might deny the owner those rights
		p.nfs4 = nil
		p.list = aclOfMode(0o600)
	}
	return p
}

// Within returns the permissions, narrowed so that nobody can read the file who cannot read one with limit.
// The owner keeps all rights.
func (p Permissions) Within(limit Permissions) Permissions {
	if limit.Public() {
		return p
	}
	if p.group != limit.group {
		limit.list = limit.list.forAnotherGroup()
	}
	mode := p.list.mode()
	allowed := limit.list.mode()
	if p.nfs4 != nil || limit.nfs4 != nil {
		allowed = 0
	}
	if allowed&0o040 == 0 {
		mode &^= 0o070
	}
	if allowed&0o004 == 0 {
		mode &^= 0o007
	}
	return Permissions{group: p.group, list: aclOfMode(mode)}
}

// Public reports whether everyone may read the file.
func (p Permissions) Public() bool {
	return p.nfs4 == nil && p.list.mode()&groupOrOthersRead == groupOrOthersRead
}

const groupOrOthersRead = 0o044

// SetPermissions gives the file p, and nothing that it inherited from its folder. What cannot be set is replaced by
// something narrower, and described in differences. It is an error if the file system imposes a mode with which more
// people could read the file.
func (f *File) SetPermissions(p Permissions) (differences []string, err error) {
	fd := int(f.Fd())
	_ = fchown(fd, -1, int(p.group)) // some file systems ignore this, so Stat checks it
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	list := p.list
	sameGroup := groupOf(info) == p.group
	if !sameGroup {
		list = list.forAnotherGroup()
		if list.commonRights(tagGroup) != p.list.commonRights(tagGroup) || list.commonRights(tagOthers) != p.list.commonRights(tagOthers) {
			differences = append(differences,
				fmt.Sprintf("it cannot be given group %d, so its own group has no more rights than others", p.group))
		}
	}

	mode := list.mode()
	switch {
	case p.nfs4 != nil && sameGroup && fsetxattr(fd, nfs4Attribute, p.nfs4, 0) == nil:
		return differences, nil
	case p.nfs4 != nil:
		mode &= 0o700
		differences = append(differences, "it cannot be given the access control list, so only its owner may use it")
	case list.extended() && fsetxattr(fd, posixAttribute, list.encode(), 0) == nil: // that sets the mode too
		return differences, nil
	case list.extended():
		differences = append(differences,
			"it cannot be given the access control list, so those who were named there lose their rights")
	}
	return f.setMode(mode, differences)
}

// setMode leaves the file with a mode and no access control list.
func (f *File) setMode(mode os.FileMode, differences []string) ([]string, error) {
	fd := int(f.Fd())
	// With the entries of the folder's default ACL, the group's bits would let in everyone who is named there.
	_ = unix.Fremovexattr(fd, posixAttribute) // the next line checks it
	if _, err := unix.Fgetxattr(fd, posixAttribute, nil); err == nil {
		mode &^= 0o070
		differences = append(differences, "it keeps its folder's access control list, so its group has no rights")
	}
	_ = fchmod(fd, uint32(mode)) // the next lines check it
	now, err := PermissionsOf(f.Name())
	if err != nil {
		return nil, err
	}
	switch got := now.list.mode(); {
	case got&^mode&groupOrOthersRead != 0:
		return nil, fmt.Errorf("its file system gives it mode %04o in place of %04o, with which more people "+
			"could read it; choose another folder", got, mode)
	case got != mode:
		differences = append(differences, fmt.Sprintf("its file system gives it mode %04o in place of %04o", got, mode))
	}
	return differences, nil
}

// DefaultPermissions returns what the umask and the folder give a new file. It makes a file to find out, and leaves
// that empty, since someone may open it.
func (t *Target) DefaultPermissions() (Permissions, error) {
	file, err := t.Create(0o666)
	if err != nil {
		return Permissions{}, err
	}
	defer file.Discard()
	return PermissionsOf(file.Name())
}

// Private returns the permissions of a file that only its owner may use.
func Private() Permissions { return Permissions{list: aclOfMode(0o600)} }
