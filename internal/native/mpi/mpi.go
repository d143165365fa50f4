// Package mpi is a thin binding to MPI. Without the mpi build tag it only knows whether a
// launcher started this process.
package mpi

import (
	"fmt"
	"os"
	"strconv"

	"github.com/h5gauge/h5gauge/storage"
)

// A Comm is all ranks of the job. Every rank makes its collective calls in the same order,
// one at a time. MPI ends the job when a call fails, so none returns an error.
type Comm interface {
	Rank() int
	Size() int
	// LocalRanks returns, for each rank, its index among the ranks of its host.
	LocalRanks() []int64

	Barrier()
	// Broadcast returns rank 0's message.
	Broadcast(message []byte) []byte
	// Gather returns every rank's message on rank 0, and nil elsewhere.
	Gather(message []byte) [][]byte
	Allgather(own, all []int64)
	// AllreduceMax replaces each value by the largest that any rank has there.
	AllreduceMax(values []int64)
	// Alltoall sends one value to each rank.
	Alltoall(send, receive []int64)
	Alltoallv(send, receive Parts)

	// Sendrecv sends one message while it receives another. A peer may be NoRank.
	Sendrecv(send []byte, to int, receive []byte, from int)
	// Nonblocking is Irecv for each part to receive, Isend for each to send, and Waitall.
	// Empty parts are no messages; those between two ranks match in order.
	Nonblocking(send, receive Parts)

	// Post starts to send a copy of a message, which must not be empty, and Posting reports whether any has yet to
	// leave. Poll returns a posted message that has arrived, or nil. None of them waits for another rank to call it.
	Post(to int, message []byte)
	Posting() bool
	Poll() (from int, message []byte)
}

// NoRank is the peer at the edge of a grid: nothing is sent to it or comes from it.
const NoRank = -1

// MaxBytes is the most that one call can move, because MPI counts in 32 bits.
const MaxBytes = 1<<31 - 1

// Parts divide a buffer among peers. For Alltoallv, part i is rank i's.
type Parts struct {
	Buffer                 []byte
	Peers, Counts, Offsets []int32
}

// ForEachRank returns an empty part for each of size ranks.
func ForEachRank(size int) Parts {
	p := Parts{Peers: make([]int32, size), Counts: make([]int32, size), Offsets: make([]int32, size)}
	for rank := range p.Peers {
		p.Peers[rank] = int32(rank)
	}
	return p
}

// Part returns the bytes of part i.
func (p Parts) Part(i int) []byte { return p.Buffer[p.Offsets[i]:][:p.Counts[i]] }

// A Launch is this process's rank and its job's size, as the launcher's variables give them. Some launchers give only a
// lower bound on the size.
type Launch struct{ Rank, Size int }

// launchers are the variables that each kind of launcher sets. The first whose rank is set counts.
var launchers = []struct{ rank, size string }{
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
	{"PMI_RANK", "PMI_SIZE"},              // MPICH and its descendants, and srun --mpi=pmi2
	{"PALS_RANKID", "PALS_LOCAL_SIZE"},    // HPE Cray, which tells only the ranks of this host
	{"PMIX_RANK", "SLURM_STEP_NUM_TASKS"}, // srun --mpi=pmix, and other PMIx launchers
}

// Launched reads the launcher's variables. The size is 0 if no launcher started this process.
func Launched() Launch {
	for _, names := range launchers {
		if rank, err := strconv.Atoi(os.Getenv(names.rank)); err == nil {
			size, _ := strconv.Atoi(os.Getenv(names.size))
			return Launch{Rank: rank, Size: max(size, rank+1)}
		}
	}
	// srun with any other plugin. A batch script has a SLURM_PROCID too, but is no step; a step of one task
	// needs no MPI; and the shell of srun --pty is the only task that takes commands.
	rank, _ := strconv.Atoi(os.Getenv("SLURM_PROCID"))
	size, _ := strconv.Atoi(os.Getenv("SLURM_STEP_NUM_TASKS"))
	if size < 2 || os.Getenv("SLURM_PROCID") == "" || os.Getenv("SLURM_PTY_PORT") != "" {
		return Launch{}
	}
	return Launch{Rank: rank, Size: size}
}

// Start joins the job that launched this process. It returns nil if there is none, and an
// error if each rank would run on its own.
func Start() (Comm, error) {
	launch := Launched()
	switch {
	case launch.Size == 0, launch.Size == 1 && !Built:
		return nil, nil
	case !Built:
		return nil, fmt.Errorf("this build has no MPI, so the launcher would run %d separate copies; "+
			"build with `make mpi`, or use --workers without mpirun", launch.Size)
	}
	comm := start()
	if comm.Size() < launch.Size {
		return nil, fmt.Errorf("the launcher started %d ranks, but %s sees %d; use the mpirun of that library, or give srun its --mpi",
			launch.Size, Library(), comm.Size())
	}
	return comm, nil
}

// Require returns a storage.Unsupported error if MPI cannot be used.
func Require() error {
	switch {
	case !Built:
		return storage.Unsupported("this build has no MPI; build with `make mpi` and start it with mpirun")
	case !running():
		return storage.Unsupported("this needs MPI; start h5gauge with mpirun")
	}
	return nil
}
