package beff

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/record"
)

// The methods of the network, by their index.
const (
	sendrecvMethod = iota
	alltoallvMethod
	nonblockingMethod
)

var networkMethods = []string{
	sendrecvMethod:    "sendrecv",
	alltoallvMethod:   "alltoallv",
	nonblockingMethod: "nonblocking",
}

const (
	mostLinks = 6
	// Each iteration uses the next part of the buffers, which are slackBytes longer than one iteration needs.
	slackBytes = 8 * units.MiB
)

// The steps of one timed loop, on every rank.
type (
	// prepareTask sets up the buffers and the links.
	prepareTask struct {
		Topology   topology
		Method     int
		Size, Loop int64
	}
	// loopTask replies with a record.Observation.
	loopTask struct{ Repeat int }
	// checkTask compares every byte of the last iteration.
	checkTask struct{}
)

func init() {
	for _, v := range []any{prepareTask{}, loopTask{}, checkTask{}, record.Observation{}} {
		gob.Register(v)
	}
}

// noiseBytes is the length of the random data that a rank sends over and over, from an offset of its own. It is
// a prime.
const noiseBytes = 65521

// An exchanger is a rank's buffers and its loop. All links send from the same two
// messages, and receive each into its own.
type exchanger struct {
	prepareTask
	comm          mpi.Comm
	noise         []byte
	links         []link
	send, receive []byte
	out, in       mpi.Parts
	offset        int64 // of this iteration, in both buffers
}

func newExchanger(comm mpi.Comm) *exchanger {
	e := &exchanger{comm: comm, noise: make([]byte, noiseBytes)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(e.noise) // never fails
	return e
}

// from returns what a rank's send buffer holds from an offset on, as far as the noise goes.
func (e *exchanger) from(rank int, offset int64) []byte {
	return e.noise[(offset+7919*int64(rank))%noiseBytes:]
}

func (t prepareTask) Run(_ context.Context, m *group.Member) (any, error) {
	if _, ok := m.State.(*exchanger); !ok {
		m.State = newExchanger(mpi.Data())
	}
	m.State.(*exchanger).prepare(t)
	return nil, nil
}

// prepare sets the links for a loop, and grows and clears the buffers.
func (e *exchanger) prepare(t prepareTask) {
	e.prepareTask = t
	e.links = t.Topology.links(e.comm.Rank(), e.comm.Size())
	if need := 2*t.Size + slackBytes; int64(len(e.send)) < need {
		e.send = nil
		e.out = mpi.Parts{}
		e.send = reallocate(max(need, 2*lastDoubled+slackBytes))
		for done := 0; done < len(e.send); {
			done += copy(e.send[done:], e.from(e.comm.Rank(), int64(done)))
		}
	}
	need := int64(len(e.links))*t.Size + slackBytes
	if int64(len(e.receive)) < need {
		e.receive = nil
		e.in = mpi.Parts{}
		e.receive = reallocate(max(need, mostLinks*lastDoubled+slackBytes))
	}
	clear(e.receive[:need]) // so that the last loop's data cannot pass the check
	e.out = e.parts(func(l link) int { return l.to }, func(i int) int { return i % 2 })
	e.in = e.parts(func(l link) int { return l.from }, func(i int) int { return i })
}

// reallocate returns the memory of a dropped buffer to the system, and then allocates its replacement.
func reallocate(bytes int64) []byte {
	debug.FreeOSMemory()
	return make([]byte, bytes)
}

// parts lays out one direction of the links. For Alltoallv, two messages for one peer, which
// are always next to each other, become one.
func (e *exchanger) parts(peer func(link) int, slot func(link int) int) (p mpi.Parts) {
	if e.Method == alltoallvMethod {
		p = mpi.ForEachRank(e.comm.Size())
	}
	for i, l := range e.links {
		rank := peer(l)
		offset := int32(int64(slot(i)) * e.Size)
		switch {
		case rank == mpi.NoRank:
		case e.Method != alltoallvMethod:
			p.Peers = append(p.Peers, int32(rank))
			p.Counts = append(p.Counts, int32(e.Size))
			p.Offsets = append(p.Offsets, offset)
		case p.Counts[rank] == 0:
			p.Counts[rank] = int32(e.Size)
			p.Offsets[rank] = offset
		default:
			p.Counts[rank] += int32(e.Size)
		}
	}
	return p
}

func (t loopTask) Run(_ context.Context, m *group.Member) (any, error) {
	e := m.State.(*exchanger)
	o := record.Observation{Repeat: t.Repeat, Worker: m.Rank, Transfers: e.Loop}
	for _, l := range e.links {
		if l.to != mpi.NoRank {
			o.Bytes += e.Size * e.Loop
		}
	}
	e.iteration() // which opens the connections, and is not timed
	err := e.check(1)
	e.comm.Barrier()
	began := time.Now()
	for range e.Loop {
		e.iteration()
		if err == nil { // the other ranks need this one to go on
			err = e.check(1)
		}
	}
	o.Seconds = time.Since(began).Seconds()
	return o, err
}

// iteration exchanges one message over every link, from the next offset in the buffers.
func (e *exchanger) iteration() {
	const line = 64 // an odd number of cache lines never comes back to the same offset at once
	e.offset = (e.offset + (int64(len(e.links))*e.Size/line|1)*line) % slackBytes
	e.out.Buffer = e.send[e.offset:]
	e.in.Buffer = e.receive[e.offset:]
	switch e.Method {
	case sendrecvMethod:
		for i, l := range e.links {
			out := e.out.Buffer[int64(i%2)*e.Size:][:e.Size]
			in := e.in.Buffer[int64(i)*e.Size:][:e.Size]
			e.comm.Sendrecv(out, l.to, in, l.from)
		}
	case alltoallvMethod:
		e.comm.Alltoallv(e.out, e.in)
	default:
		e.comm.Nonblocking(e.out, e.in)
	}
}

// check compares the last tail bytes of each message of the last iteration with what was sent.
func (e *exchanger) check(tail int64) error {
	for i, l := range e.links {
		for done := e.Size - tail; done < e.Size && l.from != mpi.NoRank; {
			want := e.from(l.from, e.offset+int64(i%2)*e.Size+done)
			want = want[:min(int64(len(want)), e.Size-done)]
			if !bytes.HasPrefix(e.in.Buffer[int64(i)*e.Size+done:], want) {
				return fmt.Errorf("a message of %d bytes from rank %d differs from what was sent", e.Size, l.from)
			}
			done += int64(len(want))
		}
	}
	return nil
}

func (checkTask) Run(_ context.Context, m *group.Member) (any, error) {
	e := m.State.(*exchanger)
	return nil, e.check(e.Size)
}
