//go:build !mpi

package h5

// These are Debian's folders. CGO_CFLAGS and CGO_LDFLAGS come first, and so select another copy.

// #cgo CFLAGS: -I/usr/include/hdf5/serial
// #cgo linux,amd64 LDFLAGS: -L/usr/lib/x86_64-linux-gnu/hdf5/serial
// #cgo linux,arm64 LDFLAGS: -L/usr/lib/aarch64-linux-gnu/hdf5/serial
// #cgo LDFLAGS: -lhdf5
// #include "shim.h"
import "C"

import "github.com/h5gauge/h5gauge/drivers"

const parallel = false

func (c *call) useMPIO(C.hid_t, drivers.MPIO) { c.refuse("this build has no MPI") }

func (c *call) transferList(drivers.Driver) C.hid_t { return C.H5P_DEFAULT }

// Collective reports whether the last transfer was collective, and if not, why.
func (d *Dataset) Collective() (collective bool, why string) { return false, "" }

func mpioName(name string) string { return name }
