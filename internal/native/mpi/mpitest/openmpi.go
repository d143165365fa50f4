//go:build !mpich

package mpitest

import "fmt"

// RankVariable tells a process its rank.
const RankVariable = "OMPI_COMM_WORLD_RANK"

// OpenMPI reports whether the launcher takes Open MPI's flags.
const OpenMPI = true

// Launcher returns the start of a command line for a job of this many ranks, which talk through shared
// memory and loopback, whatever the number of cores and whoever the user is.
func Launcher(ranks int) string {
	return fmt.Sprintf("mpirun --allow-run-as-root --oversubscribe --bind-to none "+
		"--mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none "+
		"--mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 -n %d ", ranks)
}
