package h5

// #include <stdlib.h>
// #include "shim.h"
import "C"

import (
	"fmt"
	"os"
	"path/filepath"
	"unsafe"
)

// useOwnPlugins makes lib/h5gauge/plugins the library's only folder of plugins, if this program was installed with one.
// Such an installation has a libhdf5 of its own, and the plugins that it finds on the host were built for another.
func useOwnPlugins() error {
	program, _ := os.Executable() // without it, the usual folders stay
	folder := filepath.Join(filepath.Dir(program), "..", "lib", "h5gauge", "plugins")
	if _, err := os.Stat(folder); err == nil && program != "" {
		return searchOnly(folder)
	}
	return nil
}

// searchOnly replaces the folders in which the library looks for plugins by one.
func searchOnly(folder string) error {
	path := C.CString(folder)
	defer C.free(unsafe.Pointer(path))
	var count C.uint
	status := C.H5PLsize(&count)
	for ; count > 0 && status >= 0; count-- {
		status = C.H5PLremove(count - 1)
	}
	if status < 0 || C.H5PLappend(path) < 0 {
		return fmt.Errorf("libhdf5 could not be told to use the filter plugins in %s", folder)
	}
	return nil
}
