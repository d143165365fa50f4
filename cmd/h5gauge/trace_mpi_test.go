//go:build mpi

package main

import (
	"cmp"
	"fmt"
	"os"
	"testing"

	"github.com/h5gauge/h5gauge/internal/native/mpi/mpitest"
)

// parallelBuild returns the compiler and its flags for the parallel libhdf5 that the tests were built with.
func parallelBuild() (compiler, flags string) {
	flavour := "mpich"
	if mpitest.OpenMPI {
		flavour = "openmpi"
	}
	if libraries := os.Getenv("CGO_LDFLAGS"); libraries != "" {
		return cmp.Or(os.Getenv("CC"), "gcc"), os.Getenv("CGO_CFLAGS") + " " + libraries + " -lhdf5 -lmpi"
	}
	return "mpicc." + flavour, fmt.Sprintf("-I/usr/include/hdf5/%[1]s -lhdf5_%[1]s", flavour)
}

func TestMPITracingDoesNotChangeAProgramWithOneWritingRank(t *testing.T) {
	w := newWorkplace(t)
	compiler, flags := parallelBuild()
	w.compileWith(compiler, "onewriter.c", "onewriter", flags)
	for writer, traceFlags := range []string{"", "--chunk-cache 2M"} {
		s, o := w.aloneAndTraced(comparison{command: fmt.Sprint(mpirun(2), "../onewriter ", writer), flags: traceFlags})
		o.says("hit rate 0")
		for _, name := range []string{"/a", "/b", "/c", "/d"} {
			if d := s.dataset(w, name); d.Writes != 1 || d.BytesWritten != 32 || len(s.Processes) != 2 {
				t.Errorf("rank %d writes: %d processes, and %+v", writer, len(s.Processes), d)
			}
		}
	}
}
