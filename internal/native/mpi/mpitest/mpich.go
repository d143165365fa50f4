//go:build mpich

package mpitest

import "fmt"

// RankVariable tells a process its rank.
const RankVariable = "PMI_RANK"

// OpenMPI reports whether the launcher takes Open MPI's flags.
const OpenMPI = false

// Launcher returns the start of a command line for a job of this many ranks, which talk through shared memory.
func Launcher(ranks int) string {
	return fmt.Sprintf("mpiexec.hydra -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 -genv UCX_TLS self,sm -n %d ", ranks)
}
