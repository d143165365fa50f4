package group

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// WorkerArgument and a rank start this program as a local worker, which must call Work.
const WorkerArgument = "local-worker"

// MaxWorkers is the limit on local workers.
const MaxWorkers = 256

// A worker's two pipes are its first descriptors after the standard ones.
const (
	requestsDescriptor = 3
	repliesDescriptor  = 4
)

// A local is a group of worker processes. Their leader runs no task itself, so that it can end them at any moment.
type local struct {
	stderr   io.Writer
	workers  []*exec.Cmd
	requests []*gob.Encoder
	pipes    []*os.File
	events   chan event
	alive    sync.WaitGroup
	ended    error
}

// An event is a worker's reply, or its death.
type event struct {
	rank int
	reply
	death error
}

// Local starts n copies of this program, with stderr, if not nil, as their standard error.
// After a task has failed, the group is ended.
func Local(n int, stderr io.Writer) (Group, error) {
	g := &local{stderr: stderr, events: make(chan event, 2*n)} // a reply and a death from each never block
	for rank := range n {
		if err := g.start(rank); err != nil {
			return nil, g.end(fmt.Errorf("cannot start worker %d: %w", rank, err))
		}
	}
	return g, nil
}

func (g *local) start(rank int) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirRequests.Close() //nolint:errcheck // the worker has its own copy
	g.pipes = append(g.pipes, requests)

	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirReplies.Close() //nolint:errcheck // the worker has its own copy
	g.pipes = append(g.pipes, replies)

	cmd := exec.Command(program, WorkerArgument, strconv.Itoa(rank))
	cmd.Stderr = g.stderr
	cmd.ExtraFiles = []*os.File{theirRequests, theirReplies}
	// In a process group of their own, workers do not get the terminal's Ctrl-C before their leader.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	g.workers = append(g.workers, cmd)
	g.requests = append(g.requests, gob.NewEncoder(requests))
	g.alive.Go(func() { g.listen(rank, cmd, gob.NewDecoder(replies)) })
	return nil
}

// listen sends an event for each of a worker's replies, and a last one when the worker has ended.
func (g *local) listen(rank int, cmd *exec.Cmd, replies *gob.Decoder) {
	for {
		var r reply
		if err := replies.Decode(&r); err != nil {
			break
		}
		g.events <- event{rank: rank, reply: r}
	}
	_ = cmd.Process.Kill() // in case it lives and only its reply was unusable
	_ = cmd.Wait()         // the state tells how it ended
	death := fmt.Errorf("worker %d (process %d) died: %v", rank, cmd.Process.Pid, cmd.ProcessState)
	g.events <- event{rank: rank, death: death}
}

func (g *local) Size() int { return len(g.workers) }

func (g *local) Run(ctx context.Context, n int, t Task) ([]any, error) {
	if g.ended != nil {
		return nil, g.ended
	}
	for _, requests := range g.requests[:n] {
		err := requests.Encode(request{Task: t, Members: n})
		if err != nil && !errors.Is(err, syscall.EPIPE) { // a death is reported below
			return nil, g.end(err)
		}
	}
	values := make([]any, n)
	for range n {
		select {
		case <-ctx.Done():
			return nil, g.end(ctx.Err())
		case e := <-g.events:
			if e.death != nil {
				return nil, g.end(e.death)
			}
			if e.Failure != nil {
				return nil, g.end(fmt.Errorf("worker %d: %w", e.rank, e.Failure))
			}
			values[e.rank] = e.Value
		}
	}
	return values, nil
}

// end kills the workers and waits for them. It returns cause, as every later Run does.
func (g *local) end(cause error) error {
	g.ended = cause
	for _, cmd := range g.workers {
		_ = cmd.Process.Kill() // it may be gone already
	}
	g.alive.Wait()
	for _, pipe := range g.pipes {
		_ = pipe.Close() // nothing is left to deliver
	}
	return cause
}

func (g *local) Close() error {
	_ = g.end(errors.New("the workers have ended"))
	return nil
}

// Work serves the leader that started this process. It exits as soon as the leader is
// gone, even in the middle of a task.
func Work(rank int) error {
	requests := make(chan request)
	go func() {
		decoder := gob.NewDecoder(os.NewFile(requestsDescriptor, "requests"))
		for {
			var r request
			if decoder.Decode(&r) != nil {
				os.Exit(1)
			}
			requests <- r
		}
	}()
	member := newMember(rank)
	replies := gob.NewEncoder(os.NewFile(repliesDescriptor, "replies"))
	for {
		result := member.serve(context.Background(), <-requests)
		if err := replies.Encode(result); err != nil {
			return err
		}
	}
}
