//go:build mpi

package h5

// These are Debian's folders. CC, CGO_CFLAGS and CGO_LDFLAGS come first, and so select another copy.

// #cgo !mpich CFLAGS: -I/usr/include/hdf5/openmpi
// #cgo !mpich,amd64 CFLAGS: -isystem /usr/lib/x86_64-linux-gnu/openmpi/include
// #cgo !mpich,arm64 CFLAGS: -isystem /usr/lib/aarch64-linux-gnu/openmpi/include
// #cgo !mpich,amd64 LDFLAGS: -L/usr/lib/x86_64-linux-gnu/hdf5/openmpi
// #cgo !mpich,arm64 LDFLAGS: -L/usr/lib/aarch64-linux-gnu/hdf5/openmpi
// #cgo mpich CFLAGS: -I/usr/include/hdf5/mpich
// #cgo mpich,amd64 LDFLAGS: -L/usr/lib/x86_64-linux-gnu/hdf5/mpich
// #cgo mpich,arm64 LDFLAGS: -L/usr/lib/aarch64-linux-gnu/hdf5/mpich
// #cgo LDFLAGS: -lhdf5
// #cgo !mpich LDFLAGS: -lmpi
// #cgo noescape h5g_io_mode
// #cgo nocallback h5g_io_mode
// #include "shim.h"
//
// static H5D_mpio_actual_io_mode_t h5g_io_mode(hid_t list, uint32_t *causes)
// {
//     H5D_mpio_actual_io_mode_t mode = H5D_MPIO_NO_COLLECTIVE;
//     uint32_t                  local;
//     H5Pget_mpio_actual_io_mode(list, &mode);
//     if (mode == H5D_MPIO_NO_COLLECTIVE)
//         H5Pget_mpio_no_collective_cause(list, &local, causes);
//     return mode;
// }
import "C"

import (
	"fmt"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/internal/base/scope"
)

func (c *call) useMPIO(list C.hid_t, d drivers.MPIO) {
	var hints C.MPI_Info
	C.MPI_Info_create(&hints)
	for key, value := range d.Hints {
		C.MPI_Info_set(hints, c.cString(key), c.cString(value))
	}
	check(c, C.H5Pset_fapl_mpio(list, C.MPI_COMM_WORLD, hints))
	C.MPI_Info_free(&hints)
}

// transferList returns the transfer list for a driver's datasets. The caller closes it, unless it is the default.
func (c *call) transferList(d drivers.Driver) C.hid_t {
	if mpio, ok := d.(drivers.MPIO); !ok || !mpio.Collective {
		return C.H5P_DEFAULT
	}
	list := check(c, C.H5Pcreate(C.H5P_CLS_DATASET_XFER_ID_g))
	check(c, C.H5Pset_dxpl_mpio(list, C.H5FD_MPIO_COLLECTIVE))
	return list
}

var independentCauses = []struct {
	bit  C.uint32_t
	text string
}{
	{C.H5D_MPIO_DATATYPE_CONVERSION, "the elements are converted"},
	{C.H5D_MPIO_MPI_OPT_TYPES_ENV_VAR_DISABLED, "HDF5_MPI_OPT_TYPES switches it off"},
	{C.H5D_MPIO_NOT_CONTIGUOUS_OR_CHUNKED_DATASET, "the dataset is neither contiguous nor chunked"},
	{C.H5D_MPIO_PARALLEL_FILTERED_WRITES_DISABLED, "this library cannot write filtered chunks in parallel"},
}

// WhyIndependent returns "" if the library made the last transfer collective, and else the reason.
func (d *Dataset) WhyIndependent() string {
	if d.state.transfer_list == C.H5P_DEFAULT {
		return scope.NotAskedFor
	}
	lock.Lock()
	defer lock.Unlock()
	var causes C.uint32_t
	switch C.h5g_io_mode(d.state.transfer_list, &causes) {
	case C.H5D_MPIO_CONTIGUOUS_COLLECTIVE, C.H5D_MPIO_CHUNK_COLLECTIVE:
		return ""
	case C.H5D_MPIO_CHUNK_INDEPENDENT, C.H5D_MPIO_CHUNK_MIXED:
		return "the library moved chunks that few ranks share independently"
	}
	for _, cause := range independentCauses {
		if causes&cause.bit != 0 {
			return cause.text
		}
	}
	if causes == 0 {
		return "the library gives no cause"
	}
	return fmt.Sprintf("the library gives cause %#x", causes)
}
