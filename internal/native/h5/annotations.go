package h5

// #include "objects.h"
//
// static int64_t h5g_hard_links(hid_t id)
// {
//     H5O_info_t info;
// #if H5_VERSION_GE(1, 12, 0)
//     herr_t status = H5Oget_info3(id, &info, H5O_INFO_BASIC);
// #else
//     herr_t status = H5Oget_info2(id, &info, H5O_INFO_BASIC);
// #endif
//     return status < 0 ? -1 : (int64_t)info.rc;
// }
import "C"

import (
	"errors"
	"syscall"
	"unsafe"
)

// An Annotation is the value of an attribute. It is empty for a type that is neither text nor a number.
type Annotation struct {
	Texts   []string
	Numbers []float64
	Integer bool // the Numbers are stored as integers
}

// Annotations returns those of the named attributes that an object has. The path must hold only hard links.
func (f *File) Annotations(path string, names ...string) (map[string]Annotation, error) {
	found := map[string]Annotation{}
	err := f.do("read the attributes of "+path, func(c *call) {
		id := c.temp(C.H5Oopen(f.id, c.text(path), C.H5P_DEFAULT))
		for _, name := range names {
			if c.err == nil && c.hasAttribute(id, name) {
				found[name] = c.annotation(id, name)
			}
		}
	})
	return found, err
}

func (c *call) annotation(id C.hid_t, name string) Annotation {
	attribute, count := c.openAttribute(id, name)
	class := C.H5Tget_class(c.temp(C.H5Aget_type(attribute)))
	if class != C.H5T_INTEGER && class != C.H5T_FLOAT {
		return Annotation{Texts: c.texts(id, name)}
	}
	if count == 0 || count > maxLabelBytes {
		return Annotation{}
	}
	numbers := make([]float64, count)
	check(c, C.H5Aread(attribute, C.H5T_NATIVE_DOUBLE_g, unsafe.Pointer(&numbers[0])))
	return Annotation{Numbers: numbers, Integer: class == C.H5T_INTEGER}
}

// Traits are the facts about a dataset that its Description leaves out.
type Traits struct {
	Address    Address
	HardLinks  int64
	References bool // its elements are or hold references
}

// Traits reads those of a dataset. The path must hold only hard links.
func (f *File) Traits(path string) (traits Traits, err error) {
	err = f.do("open "+path, func(c *call) {
		id := c.temp(C.H5Dopen2(f.id, c.text(path), C.H5P_DEFAULT))
		traits.Address = c.addressOf(id)
		traits.HardLinks = int64(check(c, C.h5g_hard_links(id)))
		traits.References = C.H5Tdetect_class(c.temp(C.H5Dget_type(id)), C.H5T_REFERENCE) > 0
	})
	return traits, err
}

// IsGroup reports whether the object at an address is a group.
func (f *File) IsGroup(address Address) (isGroup bool, err error) {
	err = f.do("read its header", func(c *call) {
		isGroup = C.H5Iget_type(c.temp(C.h5g_open_address(f.id, C.uint64_t(address)))) == C.H5I_GROUP
	})
	return isGroup, err
}

// AddressOf returns the address of the object at a path, which must hold only hard links.
func (f *File) AddressOf(path string) (address Address, err error) {
	err = f.do("open "+path, func(c *call) {
		address = c.addressOf(c.temp(C.H5Oopen(f.id, c.text(path), C.H5P_DEFAULT)))
	})
	return address, err
}

// IsReadFailure reports whether the system failed to read a file. Such an error says nothing about what the
// file holds, and may not happen again. A file that is missing or forbidden is not one.
func IsReadFailure(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		return false
	}
	switch errno {
	case syscall.ENOENT, syscall.ENOTDIR, syscall.EISDIR, syscall.ELOOP, syscall.ENAMETOOLONG,
		syscall.EACCES, syscall.EPERM, syscall.EINVAL:
		return false
	}
	return true
}

// ignoreMalformed forgets a failure that comes from attributes which do not follow a convention.
func (c *call) ignoreMalformed() {
	if !IsReadFailure(c.err) {
		c.err = nil
	}
}
