package publish

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

const noID = 1<<32 - 1

// oneReader lets user 1234 read and write, and the file's group do nothing. Its mode is 0660.
var oneReader = acl{{tagOwner, 6, noID}, {tagNamedUser, 6, 1234}, {tagGroup, 0, noID}, {tagMask, 6, noID}, {tagOthers, 0, noID}}

func setACL(t *testing.T, path, name string, list acl) {
	err := unix.Setxattr(path, name, list.encode(), 0)
	if errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.EINVAL) {
		t.Skip("this file system has no ACLs, or this namespace no user 1234")
	}
	must(t, err)
}

// newInput makes the file "in", in an empty current folder.
func newInput(t *testing.T, mode os.FileMode) {
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.WriteFile("in", nil, 0o600), os.Chmod("in", mode)))
}

func permissionsOf(t *testing.T, path string) Permissions {
	p, err := PermissionsOf(path)
	must(t, err)
	return p
}

// requireCopy publishes a file with p. It requires a list, and a difference that has a text, or none.
func requireCopy(t *testing.T, p Permissions, want acl, difference string) {
	t.Helper()
	f, err := New("out").Create(0o600)
	must(t, err)
	defer f.Discard()
	differences, err := f.SetPermissions(p)
	must(t, errors.Join(err, f.Publish()))
	said := strings.Join(differences, "; ")
	if got := permissionsOf(t, "out").list; !slices.Equal(got, want) || !strings.Contains(said, difference) || difference == "" && said != "" {
		t.Errorf("got %v and %q, want %v and %q", got, said, want, difference)
	}
}

func TestAnACLIsKept(t *testing.T) {
	newInput(t, 0o600)
	setACL(t, "in", posixAttribute, oneReader)
	requireCopy(t, permissionsOf(t, "in"), oneReader, "")
}

func TestAnACLThatCannotBeKeptGivesItsGroupNothing(t *testing.T) {
	newInput(t, 0o600)
	setACL(t, "in", posixAttribute, oneReader)
	replace(t, &fsetxattr, func(int, string, []byte, int) error { return unix.ENOTSUP })
	requireCopy(t, permissionsOf(t, "in"), aclOfMode(0o600), "access control list")
}

func TestTheFoldersDefaultACLIsNotInherited(t *testing.T) {
	newInput(t, 0o640)
	setACL(t, ".", "system.posix_acl_default", oneReader)
	requireCopy(t, permissionsOf(t, "in"), aclOfMode(0o640), "")
}

func TestTheGroupIsKept(t *testing.T) {
	newInput(t, 0o640)
	if os.Chown("in", -1, 4242) != nil {
		t.Skip("choosing any group needs root")
	}
	requireCopy(t, permissionsOf(t, "in"), aclOfMode(0o640), "")
	if group := permissionsOf(t, "out").group; group != 4242 {
		t.Errorf("the group is %d", group)
	}
}

func TestAnotherGroupGetsNoMoreThanOthers(t *testing.T) {
	replace(t, &fchown, func(int, int, int) error { return unix.EPERM })
	for _, c := range []struct {
		from, to   os.FileMode
		difference string
	}{{0o640, 0o600, "group 4242"}, {0o664, 0o644, "group 4242"}, {0o604, 0o600, "group 4242"}, {0o644, 0o644, ""}} {
		t.Chdir(t.TempDir())
		requireCopy(t, Permissions{group: 4242, list: aclOfMode(c.from)}, aclOfMode(c.to), c.difference)
	}
}

func TestAModeThatCannotBeSetIsAnErrorOnlyIfMoreCouldRead(t *testing.T) {
	newInput(t, 0o640)
	replace(t, &fchmod, func(int, uint32) error { return unix.EPERM })
	requireCopy(t, permissionsOf(t, "in"), aclOfMode(0o600), "mode 0600 in place of 0640")

	replace(t, &fchmod, func(fd int, _ uint32) error { return unix.Fchmod(fd, 0o755) })
	f := pending(t, New("wide"), "")
	defer f.Discard()
	if _, err := f.SetPermissions(permissionsOf(t, "in")); err == nil || !strings.Contains(err.Error(), "more people") {
		t.Errorf("got %v", err)
	}
}

func TestAnNFS4ListThatCannotBeKeptLeavesOnlyTheOwner(t *testing.T) {
	list := func(names ...string) []byte {
		attribute := binary.BigEndian.AppendUint32(nil, uint32(len(names)))
		for _, name := range names {
			attribute = binary.BigEndian.AppendUint32(append(attribute, make([]byte, 12)...), uint32(len(name)))
			attribute = append(append(attribute, name...), make([]byte, -len(name)&3)...)
		}
		return attribute
	}
	named := list("OWNER@", "ann@example.org", "EVERYONE@")
	if hasNamedEntries(nil) || hasNamedEntries(list("OWNER@", "GROUP@", "EVERYONE@")) || !hasNamedEntries(named) {
		t.Error("a list of the mode alone is not told from one that names a user")
	}
	newInput(t, 0o644)
	replace(t, &fsetxattr, func(int, string, []byte, int) error { return unix.ENOTSUP })
	p := permissionsOf(t, "in")
	p.nfs4 = named
	requireCopy(t, p, aclOfMode(0o600), "only its owner")
}

// allows is the check of acl(5), for a user who is not the owner and has a bit for each of their groups.
func allows(list acl, fileGroup, user, groups uint32, right uint16) bool {
	rights := map[uint16]uint16{tagMask: 7}
	for _, e := range list {
		rights[e.Tag] = e.Rights
	}
	member, granted := false, false
	for _, e := range list {
		switch {
		case e.Tag == tagNamedUser && e.ID == user:
			return e.Rights&rights[tagMask]&right != 0
		case e.Tag == tagGroup && groups>>fileGroup&1 != 0, e.Tag == tagNamedGroup && groups>>e.ID&1 != 0:
			member = true
			granted = granted || e.Rights&rights[tagMask]&right != 0
		}
	}
	return granted || !member && rights[tagOthers]&right != 0
}

func TestNarrowingGivesNobodyANewRight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := acl{{Tag: tagOwner}, {tagNamedUser, 0, 1}, {Tag: tagGroup}, {tagNamedGroup, 0, 1}, {tagNamedGroup, 0, 2}, {Tag: tagMask}, {Tag: tagOthers}}
		for i := range list {
			list[i].Rights = rapid.Uint16Range(0, 7).Draw(t, "rights")
		}
		group := rapid.Uint32Range(1, 3).Draw(t, "new group")
		moved := list.forAnotherGroup()
		for person := range uint32(32) {
			user, groups := person/16, person%16
			for _, right := range []uint16{1, 2, 4} {
				now := allows(moved, group, user, groups, right) || allows(aclOfMode(moved.mode()), group, user, groups, right) ||
					allows(aclOfMode(list.mode()), 0, user, groups, right)
				if now && !allows(list, 0, user, groups, right) {
					t.Fatalf("user %d in groups %04b gains right %d", user, groups, right)
				}
			}
		}
	})
}

func TestWithinLeavesNoReaderThatTheLimitLacks(t *testing.T) {
	const ours, theirs = 1, 2
	denying := acl{{tagOwner, 6, 0}, {tagNamedUser, 0, 7}, {tagGroup, 4, 0}, {tagMask, 4, 0}, {tagOthers, 4, 0}}
	for name, c := range map[string]struct {
		limit Permissions
		want  os.FileMode
	}{
		"public":        {Permissions{group: theirs, list: aclOfMode(0o444)}, 0o664},
		"same group":    {Permissions{group: ours, list: aclOfMode(0o440)}, 0o660},
		"another group": {Permissions{group: theirs, list: aclOfMode(0o640)}, 0o600},
		"a user denied": {Permissions{group: ours, list: denying}, 0o600},
		"an NFSv4 list": {Permissions{group: ours, list: aclOfMode(0o644), nfs4: []byte{1}}, 0o600},
	} {
		if got := (Permissions{group: ours, list: aclOfMode(0o664)}).Within(c.limit).list.mode(); got != c.want {
			t.Errorf("%s: got %04o, want %04o", name, got, c.want)
		}
	}
}
