package h5

// #include "shim.h"
// hid_t h5g_register_unnamed(const char *name, hid_t sec2_access, int hollow);
import "C"

import (
	"strings"
	"sync/atomic"
	"syscall"
)

// These are the identifiers of the drivers that h5g_register_unnamed makes, once they are registered.
var unnamedDriver, hollowDriver atomic.Int64

// allowUnnamed changes an access list for sec2 so that it can open name, if that is the link in /proc/self/fd to a file
// with no name, such as O_TMPFILE makes. With sec2 itself the library fails to resolve that link. If hollow is set, such
// a file gets holes in the place of its datasets' values.
func (c *call) allowUnnamed(access C.hid_t, name string, hollow bool) {
	var file syscall.Stat_t
	if !strings.HasPrefix(name, "/proc/self/fd/") || syscall.Stat(name, &file) != nil || file.Nlink > 0 {
		return
	}
	driver, flag := &unnamedDriver, C.int(0)
	if hollow {
		driver, flag = &hollowDriver, 1
	}
	if driver.Load() <= 0 {
		driver.Store(int64(check(c, C.h5g_register_unnamed(c.cString(name), access, flag))))
	}
	check(c, C.H5Pset_driver(access, C.hid_t(driver.Load()), nil))
}
