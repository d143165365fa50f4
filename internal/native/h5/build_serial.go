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

func (c *call) useMPIO(C.hid_t, drivers.MPIO) { c.refuse("this build has no MPI") }

func (c *call) transferList(drivers.Driver) C.hid_t { return C.H5P_DEFAULT }

// WhyIndependent returns "" if the library made the last transfer collective, and else the reason.
func (d *Dataset) WhyIndependent() string { return "this build has no MPI" }
