//go:build mpi

package mpi

// #include <mpi.h>
// #include <stdlib.h>
//
// // The exchanges of measurements have the tag 0.
// #define H5G_POST_TAG 1
//
// typedef struct {
//     MPI_Request request;
//     void       *bytes;
// } h5g_posted;
//
// static h5g_posted *h5g_post(void *bytes, int length, int to, MPI_Comm comm)
// {
//     h5g_posted *p = malloc(sizeof *p);
//     if (!p)
//         abort();
//     p->bytes = bytes;
//     MPI_Isend(bytes, length, MPI_BYTE, to, H5G_POST_TAG, comm, &p->request);
//     return p;
// }
//
// static int h5g_has_left(h5g_posted *p)
// {
//     int done;
//     MPI_Test(&p->request, &done, MPI_STATUS_IGNORE);
//     if (done) {
//         free(p->bytes);
//         free(p);
//     }
//     return done;
// }
//
// static int h5g_probe(int *from, int *length, MPI_Comm comm)
// {
//     int        found;
//     MPI_Status status;
//     MPI_Iprobe(MPI_ANY_SOURCE, H5G_POST_TAG, comm, &found, &status);
//     if (!found) // the first probe may only have fetched the message from the network
//         MPI_Iprobe(MPI_ANY_SOURCE, H5G_POST_TAG, comm, &found, &status);
//     if (found) {
//         *from = status.MPI_SOURCE;
//         MPI_Get_count(&status, MPI_BYTE, length);
//     }
//     return found;
// }
//
// static void h5g_take(void *bytes, int length, int from, MPI_Comm comm)
// {
//     MPI_Recv(bytes, length, MPI_BYTE, from, H5G_POST_TAG, comm, MPI_STATUS_IGNORE);
// }
import "C"

import "slices"

// posted has the messages that MPI may still be reading. They lie in C's memory, since Post returns before they have left.
var posted []*C.h5g_posted

func (c *comm) Post(to int, message []byte) {
	posted = append(posted, C.h5g_post(C.CBytes(message), C.int(len(message)), C.int(to), c.handle))
}

func (c *comm) Posting() bool {
	posted = slices.DeleteFunc(posted, func(p *C.h5g_posted) bool { return C.h5g_has_left(p) != 0 })
	return len(posted) > 0
}

func (c *comm) Poll() (from int, message []byte) {
	c.Posting()
	var sender, length C.int
	if C.h5g_probe(&sender, &length, c.handle) == 0 {
		return NoRank, nil
	}
	message = make([]byte, length)
	C.h5g_take(address(message), length, sender, c.handle)
	return int(sender), message
}
