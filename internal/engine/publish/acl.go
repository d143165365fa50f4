package publish

import (
	"encoding/binary"
	"os"
	"slices"
)

// The extended attributes in which Linux shows a file's access control list.
const (
	posixAttribute = "system.posix_acl_access"
	nfs4Attribute  = "system.nfs4_acl"
)

// The tags of a POSIX ACL's entries, from linux/posix_acl.h.
const (
	tagOwner = 1 << iota
	tagNamedUser
	tagGroup
	tagNamedGroup
	tagMask
	tagOthers
)

// An acl is a POSIX access control list. A file that has none is given the three entries of its mode.
type acl []aclEntry

type aclEntry struct {
	Tag, Rights uint16
	ID          uint32
}

const (
	aclVersion     = 2
	aclHeaderBytes = 4
	aclEntryBytes  = 8
)

func aclOfMode(mode os.FileMode) acl {
	bits := uint16(mode.Perm())
	return acl{{Tag: tagOwner, Rights: bits >> 6}, {Tag: tagGroup, Rights: bits >> 3 & 7}, {Tag: tagOthers, Rights: bits & 7}}
}

func decodeACL(attribute []byte) (acl, error) {
	entries := attribute[min(len(attribute), aclHeaderBytes):]
	list := make(acl, len(entries)/aclEntryBytes)
	_, err := binary.Decode(entries, binary.LittleEndian, list)
	return list, err
}

func (a acl) encode() []byte {
	header := binary.LittleEndian.AppendUint32(nil, aclVersion)
	attribute, _ := binary.Append(header, binary.LittleEndian, a) // the entries have a fixed size
	return attribute
}

// extended reports whether the list says more than a mode can.
func (a acl) extended() bool { return len(a) > 3 }

// commonRights returns the rights that every entry with one of the tags grants, after the mask.
func (a acl) commonRights(tags uint16) uint16 {
	rights := uint16(7)
	for _, entry := range a {
		if entry.Tag&tags == 0 {
			continue
		}
		rights &= entry.Rights
		if entry.Tag&(tagNamedUser|tagGroup|tagNamedGroup) != 0 {
			rights &= a.commonRights(tagMask)
		}
	}
	return rights
}

// with returns a copy of the list in which the entries with this tag have other rights.
func (a acl) with(tag, rights uint16) acl {
	a = slices.Clone(a)
	for i := range a {
		if a[i].Tag == tag {
			a[i].Rights = rights
		}
	}
	return a
}

// forAnotherGroup narrows the list for a file that belongs to another group, so that nobody gains a right. Members of
// the new group may have been in any group or none, and members of the old one now count as others.
func (a acl) forAnotherGroup() acl {
	return a.with(tagGroup, a.commonRights(tagGroup|tagNamedGroup|tagOthers)).with(tagOthers, a.commonRights(tagGroup|tagOthers))
}

// mode returns the widest mode that gives nobody more than the list does. An entry may deny its user what
// the group or others have.
func (a acl) mode() os.FileMode {
	group := a.commonRights(tagGroup | tagNamedUser)
	others := a.commonRights(tagOthers | tagNamedUser | tagNamedGroup)
	return os.FileMode(a.commonRights(tagOwner)<<6 | group<<3 | others)
}

// hasNamedEntries reports whether an NFSv4 ACL has an entry for a particular user or group, or cannot be parsed. The
// attribute is a count and then, for each entry, a type, flags, rights and a name, in XDR (RFC 7530, 6.2.1).
func hasNamedEntries(attribute []byte) bool {
	const countBytes, fixedBytes = 4, 16
	rest := attribute[min(len(attribute), countBytes):]
	for len(rest) >= fixedBytes {
		length := int64(binary.BigEndian.Uint32(rest[fixedBytes-4:]))
		padded := (length + 3) &^ 3
		rest = rest[fixedBytes:]
		if padded > int64(len(rest)) || !slices.Contains([]string{"OWNER@", "GROUP@", "EVERYONE@"}, string(rest[:length])) {
			return true
		}
		rest = rest[padded:]
	}
	return len(rest) > 0
}
