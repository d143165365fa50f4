//go:build mpi

package mpi

// These are the folders of Debian's Open MPI. A wrapper compiler in CC selects another library. MPICH's
// brings its own under another name, so the mpich tag leaves -lmpi out.

// #cgo !mpich,amd64 CFLAGS: -isystem /usr/lib/x86_64-linux-gnu/openmpi/include
// #cgo !mpich,arm64 CFLAGS: -isystem /usr/lib/aarch64-linux-gnu/openmpi/include
// #cgo !mpich LDFLAGS: -lmpi
// #include <mpi.h>
// #include <stdlib.h>
//
// static void h5g_nonblocking(char *send, int sends, int *to, int *send_counts, int *send_offsets,
//                             char *receive, int receives, int *from, int *receive_counts, int *receive_offsets,
//                             MPI_Comm comm)
// {
//     MPI_Request requests[sends + receives + 1];
//     int         n = 0;
//     for (int i = 0; i < receives; i++)
//         if (receive_counts[i] > 0)
//             MPI_Irecv(receive + receive_offsets[i], receive_counts[i], MPI_BYTE, from[i], 0, comm, &requests[n++]);
//     for (int i = 0; i < sends; i++)
//         if (send_counts[i] > 0)
//             MPI_Isend(send + send_offsets[i], send_counts[i], MPI_BYTE, to[i], 0, comm, &requests[n++]);
//     MPI_Status *volatile ignored = MPI_STATUSES_IGNORE; // or GCC takes MPICH's constant for an empty array
//     MPI_Waitall(n, requests, ignored);
// }
//
// static void h5g_sendrecv(char *send, int sent, int to, char *receive, int received, int from, MPI_Comm comm)
// {
//     MPI_Sendrecv(send, sent, MPI_BYTE, to < 0 ? MPI_PROC_NULL : to, 0,
//                  receive, received, MPI_BYTE, from < 0 ? MPI_PROC_NULL : from, 0, comm, MPI_STATUS_IGNORE);
// }
//
// static void h5g_alltoallv(char *send, int *send_counts, int *send_offsets,
//                           char *receive, int *receive_counts, int *receive_offsets, MPI_Comm comm)
// {
//     MPI_Alltoallv(send, send_counts, send_offsets, MPI_BYTE,
//                   receive, receive_counts, receive_offsets, MPI_BYTE, comm);
// }
//
// static void h5g_max(int64_t *values, int n, MPI_Comm comm)
// {
//     MPI_Allreduce(MPI_IN_PLACE, values, n, MPI_INT64_T, MPI_MAX, comm);
// }
import "C"

import (
	"strings"
	"unsafe"
)

// Built reports whether this build has MPI.
const Built = true

type comm struct {
	handle     C.MPI_Comm
	rank, size int
	localRanks []int64
}

var data Comm

// Data returns the communicator for measured traffic, or nil before Start. It is separate from the one that Start
// returns, so that a rank that gives up in the middle of an exchange cannot confuse the group's own messages.
func Data() Comm { return data }

// start initialises MPI. It asks for no thread support, as most simulations do, so only the main thread may call MPI.
// At any higher level Open MPI takes its locks, which slows small collective transfers by an eighth.
func start() Comm {
	var rank, size, localRank C.int
	C.MPI_Init(nil, nil)
	C.MPI_Comm_rank(C.MPI_COMM_WORLD, &rank)
	C.MPI_Comm_size(C.MPI_COMM_WORLD, &size)
	var host, duplicate C.MPI_Comm
	C.MPI_Comm_split_type(C.MPI_COMM_WORLD, C.MPI_COMM_TYPE_SHARED, rank, C.MPI_INFO_NULL, &host)
	C.MPI_Comm_rank(host, &localRank)
	C.MPI_Comm_dup(C.MPI_COMM_WORLD, &duplicate)
	world := &comm{handle: C.MPI_COMM_WORLD, rank: int(rank), size: int(size), localRanks: make([]int64, size)}
	world.Allgather([]int64{int64(localRank)}, world.localRanks)
	data = &comm{handle: duplicate, rank: world.rank, size: world.size, localRanks: world.localRanks}
	return world
}

func running() bool {
	var initialized, finalized C.int
	C.MPI_Initialized(&initialized)
	C.MPI_Finalized(&finalized)
	return initialized != 0 && finalized == 0
}

// Library names the MPI library.
func Library() string {
	var text [C.MPI_MAX_LIBRARY_VERSION_STRING]C.char
	var length C.int
	C.MPI_Get_library_version(&text[0], &length)
	line, _, _ := strings.Cut(C.GoString(&text[0]), "\n")
	name, _, _ := strings.Cut(line, ",")
	return strings.Join(strings.Fields(name), " ")
}

// Finalize leaves the job, together with every other rank.
func Finalize() { C.MPI_Finalize() }

func address[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

func chars(s []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(s))) }

func ints(s []int32) *C.int { return (*C.int)(unsafe.SliceData(s)) }

func (c *comm) Rank() int           { return c.rank }
func (c *comm) Size() int           { return c.size }
func (c *comm) LocalRanks() []int64 { return c.localRanks }
func (c *comm) Barrier()            { C.MPI_Barrier(c.handle) }

func (c *comm) Broadcast(message []byte) []byte {
	length := []int32{int32(len(message))}
	C.MPI_Bcast(address(length), 1, C.MPI_INT, 0, c.handle)
	if c.rank > 0 {
		message = make([]byte, length[0])
	}
	C.MPI_Bcast(address(message), C.int(len(message)), C.MPI_BYTE, 0, c.handle)
	return message
}

func (c *comm) Gather(message []byte) (messages [][]byte) {
	var all Parts
	if c.rank == 0 {
		all = ForEachRank(c.size)
	}
	length := []int32{int32(len(message))}
	C.MPI_Gather(address(length), 1, C.MPI_INT, address(all.Counts), 1, C.MPI_INT, 0, c.handle)
	total := int32(0)
	for rank, count := range all.Counts {
		all.Offsets[rank] = total
		total += count
	}
	all.Buffer = make([]byte, total)
	C.MPI_Gatherv(address(message), C.int(len(message)), C.MPI_BYTE,
		address(all.Buffer), ints(all.Counts), ints(all.Offsets), C.MPI_BYTE, 0, c.handle)
	for rank := range all.Counts {
		messages = append(messages, all.Part(rank))
	}
	return messages
}

func (c *comm) Allgather(own, all []int64) {
	count := C.int(len(own))
	C.MPI_Allgather(address(own), count, C.MPI_INT64_T, address(all), count, C.MPI_INT64_T, c.handle)
}

func (c *comm) AllreduceMax(values []int64) {
	C.h5g_max((*C.int64_t)(&values[0]), C.int(len(values)), c.handle)
}

func (c *comm) Alltoall(send, receive []int64) {
	C.MPI_Alltoall(address(send), 1, C.MPI_INT64_T, address(receive), 1, C.MPI_INT64_T, c.handle)
}

func (c *comm) Alltoallv(send, receive Parts) {
	C.h5g_alltoallv(chars(send.Buffer), ints(send.Counts), ints(send.Offsets),
		chars(receive.Buffer), ints(receive.Counts), ints(receive.Offsets), c.handle)
}

func (c *comm) Sendrecv(send []byte, to int, receive []byte, from int) {
	C.h5g_sendrecv(chars(send), C.int(len(send)), C.int(to),
		chars(receive), C.int(len(receive)), C.int(from), c.handle)
}

// Nonblocking is one call to C, because MPI may hold Go's memory only until that returns.
func (c *comm) Nonblocking(send, receive Parts) {
	sends := C.int(len(send.Peers))
	receives := C.int(len(receive.Peers))
	C.h5g_nonblocking(chars(send.Buffer), sends, ints(send.Peers), ints(send.Counts), ints(send.Offsets),
		chars(receive.Buffer), receives, ints(receive.Peers), ints(receive.Counts), ints(receive.Offsets), c.handle)
}
