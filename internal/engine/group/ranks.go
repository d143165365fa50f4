package group

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"sync"
	"time"
)

// Messenger is the part of MPI that a group needs.
type Messenger interface {
	Rank() int
	Size() int
	Barrier()
	AllreduceMax(values []int64)
	Broadcast(message []byte) []byte
	Gather(message []byte) [][]byte
}

// A rank waits this long for the group to end in order before it abandons the job. Others may
// be stuck in a collective call that it left. After a signal, mpirun allows about a second.
const (
	graceAfterFailure = 3 * time.Second
	graceAfterSignal  = 500 * time.Millisecond
)

// Ranks is the group of an MPI job, as one rank sees it. Rank 0 leads, and is a member too;
// the others Serve.
type Ranks struct {
	messenger         Messenger
	member            Member
	requests, replies gobStream   // this rank's
	others            []gobStream // the replies of each rank, on rank 0
	abandon           func(cause error)

	mutex          sync.Mutex
	scratch        []string
	failed, closed bool
}

// A gobStream carries one gob stream over separate messages, so that each type is described only once.
type gobStream struct {
	buffer  bytes.Buffer
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func (s *gobStream) encode(value any) ([]byte, error) {
	s.buffer.Reset()
	if s.encoder == nil {
		s.encoder = gob.NewEncoder(&s.buffer)
	}
	err := s.encoder.Encode(value)
	return s.buffer.Bytes(), err
}

func (s *gobStream) decode(message []byte, value any) error {
	s.buffer.Write(message)
	if s.decoder == nil {
		s.decoder = gob.NewDecoder(&s.buffer)
	}
	return s.decoder.Decode(value)
}

// Join returns this rank's view of the group. If the group does not end soon after a task
// fails here or ctx is cancelled, it removes the scratch folders and calls abandon, which
// must exit: the launcher then ends the other ranks.
func Join(ctx context.Context, m Messenger, abandon func(cause error)) *Ranks {
	g := &Ranks{messenger: m, member: newMember(m.Rank()), abandon: abandon}
	var first sync.Once // only the first failure is the cause
	g.member.ReportFailure = func(err error) {
		first.Do(func() { g.abandonAfter(graceAfterFailure, withRank(m.Rank(), err)) })
	}
	g.member.Barrier = m.Barrier // every task is for all ranks
	g.member.MaxOverRanks = func(own int64) int64 {
		values := []int64{own}
		m.AllreduceMax(values)
		return values[0]
	}
	g.member.SetScratch = func(path string) {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		g.scratch = append(g.scratch, path)
	}
	context.AfterFunc(ctx, func() { g.abandonAfter(graceAfterSignal, withRank(m.Rank(), context.Cause(ctx))) })
	return g
}

func withRank(rank int, err error) error {
	host, _ := os.Hostname()
	return fmt.Errorf("rank %d on %s: %w", rank, host, err)
}

// abandonAfter abandons the job after the grace period, unless the group has been closed by then.
func (g *Ranks) abandonAfter(grace time.Duration, cause error) {
	time.AfterFunc(grace, func() {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		if !g.closed {
			for _, folder := range g.scratch {
				_ = os.RemoveAll(folder) // other ranks are removing it too
			}
			g.abandon(cause)
		}
	})
}

// Size implements Group.
func (g *Ranks) Size() int { return g.messenger.Size() }

// Run implements Group.
func (g *Ranks) Run(ctx context.Context, n int, t Task) ([]any, error) {
	r := request{Task: t, Members: n}
	if err := g.send(r); err != nil {
		return nil, err
	}
	messages, err := g.respond(ctx, r)
	values, failure := g.decodeReplies(messages)
	if err == nil {
		err = failure
	}
	if err != nil {
		g.failed = true
		return nil, err
	}
	return values[:n], nil
}

// decodeReplies returns every rank's value, and the failure of the lowest rank that has one.
// It goes on after a failure, since a stream cannot skip a message.
func (g *Ranks) decodeReplies(messages [][]byte) (values []any, failure error) {
	if g.others == nil {
		g.others = make([]gobStream, g.Size())
	}
	values = make([]any, len(messages))
	for rank, message := range messages {
		var r reply
		err := g.others[rank].decode(message, &r)
		if err == nil && r.Failure != nil {
			err = r.Failure
		}
		if failure == nil {
			failure = err
		}
		values[rank] = r.Value
	}
	return values, failure
}

func (g *Ranks) send(r request) error {
	message, err := g.requests.encode(r)
	if err == nil {
		g.messenger.Broadcast(message)
	}
	return err
}

// respond runs a request on this rank. On rank 0 it returns the encoded replies of all ranks.
func (g *Ranks) respond(ctx context.Context, r request) ([][]byte, error) {
	result := g.member.serve(ctx, r)
	if result.Failure != nil {
		result.Failure.Text = withRank(g.member.Rank, result.Failure).Error()
	}
	message, err := g.replies.encode(result)
	return g.messenger.Gather(message), err
}

// Serve runs the leader's tasks until it closes the group.
func (g *Ranks) Serve(ctx context.Context) error {
	for {
		var r request
		if err := g.requests.decode(g.messenger.Broadcast(nil), &r); err != nil {
			return err
		}
		if r.Task == nil {
			g.markClosed()
			return nil
		}
		if _, err := g.respond(ctx, r); err != nil {
			return err
		}
	}
}

func (g *Ranks) markClosed() (already bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	already = g.closed
	g.closed = true
	return already
}

// Close implements Group. A second call does nothing.
func (g *Ranks) Close() error {
	if g.markClosed() {
		return nil
	}
	return g.send(request{})
}

// Failed reports whether a task failed on any rank. Files may then be open on some ranks
// only, and finalizing MPI could wait for ever.
func (g *Ranks) Failed() bool { return g.failed }
