package h5

// #include "shim.h"
// hid_t h5g_register_unnamed(const char *name, hid_t sec2_access);
import "C"

import (
	"strings"
	"sync/atomic"
	"syscall"
)

// unnamedDriver is the identifier of the driver that h5g_register_unnamed makes, once it is registered.
var unnamedDriver atomic.Int64

// allowUnnamed changes an access list for sec2 so that it can open name, if that is the link in /proc/self/fd to a file
// with no name, such as O_TMPFILE makes. With sec2 itself the library fails to resolve that link.
func (c *call) allowUnnamed(access C.hid_t, name string) {
	var file syscall.Stat_t
	if !strings.HasPrefix(name, "/proc/self/fd/") || syscall.Stat(name, &file) != nil || file.Nlink > 0 {
		return
	}
	if unnamedDriver.Load() <= 0 {
		unnamedDriver.Store(int64(check(c, C.h5g_register_unnamed(c.cString(name), access))))
	}
	check(c, C.H5Pset_driver(access, C.hid_t(unnamedDriver.Load()), nil))
}
