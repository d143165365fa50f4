package h5

// #include "shim.h"
//
// static herr_t h5g_count_link(hid_t group, const char *name, const H5L_info_t *info, void *count)
// {
//     ++*(int64_t *)count;
//     return 0;
// }
//
// static herr_t h5g_count_attribute(hid_t object, const char *name, const H5A_info_t *info, void *count)
// {
//     return h5g_count_link(object, name, NULL, count);
// }
//
// static int64_t h5g_count(hid_t file, const char *group, int attributes)
// {
//     int64_t count = 0;
//     herr_t  status = attributes
//         ? H5Aiterate_by_name(file, group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, h5g_count_attribute, &count, H5P_DEFAULT)
//         : H5Literate_by_name(file, group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, h5g_count_link, &count, H5P_DEFAULT);
//     return status < 0 ? -1 : count;
// }
//
// static herr_t h5g_stat(hid_t file, const char *name)
// {
//     H5O_info_t info;
// #if H5_VERSION_GE(1, 12, 0)
//     return H5Oget_info_by_name3(file, name, &info, H5O_INFO_BASIC, H5P_DEFAULT);
// #else
//     return H5Oget_info_by_name2(file, name, &info, H5O_INFO_BASIC, H5P_DEFAULT);
// #endif
// }
import "C"

// A MemberKind is what the metadata benchmark creates: a group, a dataset or an attribute.
type MemberKind int

// The kinds. Datasets and attributes are arrays of bytes.
const (
	GroupMember MemberKind = iota
	DatasetMember
	AttributeMember
)

// A Member is a group or dataset of the root group, or an attribute of the group Holder.
type Member struct {
	Kind         MemberKind
	Holder, Name string
}

// byteSpace returns a temporary one-dimensional dataspace with the length of data.
func (c *call) byteSpace(data []byte) C.hid_t {
	length := C.hsize_t(len(data))
	return c.temp(C.H5Screate_simple(1, &length, nil))
}

// CreateMember creates a member, writes its data unless it is a group, and closes it.
func (f *File) CreateMember(m Member, data []byte) error {
	return f.do("create a member", func(c *call) {
		const defaults = C.H5P_DEFAULT
		var id C.hid_t
		switch name, element := c.cString(m.Name), C.H5T_NATIVE_UINT8_g; m.Kind {
		case GroupMember:
			id = check(c, C.H5Gcreate2(f.id, name, defaults, defaults, defaults))
		case DatasetMember:
			id = check(c, C.H5Dcreate2(f.id, name, element, c.byteSpace(data), defaults, defaults, defaults))
			if len(data) > 0 {
				check(c, C.H5Dwrite(id, element, C.H5S_ALL, C.H5S_ALL, defaults, pointerTo(data)))
			}
		case AttributeMember:
			id = check(c, C.H5Acreate_by_name(f.id, c.cString(m.Holder), name, element, c.byteSpace(data), defaults, defaults, defaults))
			check(c, C.H5Awrite(id, element, pointerTo(data)))
		}
		check(c, C.H5Idec_ref(id)) // closing writes, and so may fail
	})
}

// OpenMember opens a member, reads its values into data, which must have their size, and closes it.
func (f *File) OpenMember(m Member, data []byte) error {
	return f.do("open a member", func(c *call) {
		const defaults = C.H5P_DEFAULT
		switch name, element := c.cString(m.Name), C.H5T_NATIVE_UINT8_g; m.Kind {
		case GroupMember:
			c.temp(C.H5Gopen2(f.id, name, defaults))
		case DatasetMember:
			id := c.temp(C.H5Dopen2(f.id, name, defaults))
			if len(data) > 0 {
				check(c, C.H5Dread(id, element, c.byteSpace(data), C.H5S_ALL, defaults, pointerTo(data)))
			}
		case AttributeMember:
			id := c.temp(C.H5Aopen_by_name(f.id, c.cString(m.Holder), name, defaults, defaults))
			if int(C.H5Aget_storage_size(id)) != len(data) {
				c.refuse("attribute %s has another size than it was given", m.Name)
				return
			}
			check(c, C.H5Aread(id, element, pointerTo(data)))
		}
	})
}

// StatMember looks a member up, without opening it.
func (f *File) StatMember(m Member) error {
	return f.do("look up a member", func(c *call) {
		if m.Kind != AttributeMember {
			check(c, C.h5g_stat(f.id, c.cString(m.Name)))
			return
		}
		var info C.H5A_info_t
		check(c, C.H5Aget_info_by_name(f.id, c.cString(m.Holder), c.cString(m.Name), &info, C.H5P_DEFAULT))
	})
}

// RemoveMember deletes a member.
func (f *File) RemoveMember(m Member) error {
	return f.do("remove a member", func(c *call) {
		if m.Kind == AttributeMember {
			check(c, C.H5Adelete_by_name(f.id, c.cString(m.Holder), c.cString(m.Name), C.H5P_DEFAULT))
			return
		}
		check(c, C.H5Ldelete(f.id, c.cString(m.Name), C.H5P_DEFAULT))
	})
}

// CountMembers iterates over the attributes of m's Holder if m is an attribute, and otherwise over the links of the
// root group. It returns their number.
func (f *File) CountMembers(m Member) (count int64, err error) {
	err = f.do("list the members", func(c *call) {
		if m.Kind == AttributeMember {
			count = int64(check(c, C.h5g_count(f.id, c.cString(m.Holder), 1)))
			return
		}
		count = int64(check(c, C.h5g_count(f.id, c.cString("/"), 0)))
	})
	return count, err
}
