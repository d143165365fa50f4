package h5

// #include "shim.h"
// hid_t h5g_register_unnamed(const char *name, hid_t sec2_access);
import "C"

import (
	"strings"
	"sync/atomic"
	"syscall"
)

// unnamedDriver is the driver's identifier, once it is registered.
var unnamedDriver atomic.Int64

// allowUnnamed changes an access list for sec2 so that it can open name, if that is the link in /proc/self/fd
// to a file with no name, as O_TMPFILE makes. With sec2 itself the library fails to resolve that link.
func (c *call) allowUnnamed(access C.hid_t, name string) {
	var file syscall.Stat_t
	if !strings.HasPrefix(name, "/proc/self/fd/") || syscall.Stat(name, &file) != nil || file.Nlink > 0 {
		return
	}
	if unnamedDriver.Load() <= 0 {
		unnamedDriver.Store(int64(check(c, C.h5g_register_unnamed(c.text(name), access))))
	}
	check(c, C.H5Pset_driver(access, C.hid_t(unnamedDriver.Load()), nil))
}
