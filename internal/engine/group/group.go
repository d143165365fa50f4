// Package group runs tasks on one process, on local worker processes or on MPI ranks.
// A leader issues each task and waits for all its members, so every task is also a barrier.
package group

import (
	"context"
	"fmt"
)

// A Task is a step that members take together. To travel between processes, its type and
// its reply's are registered with encoding/gob.
type Task interface {
	Run(ctx context.Context, m *Member) (reply any, err error)
}

// A Member is one process of a group, as a task sees it.
type Member struct {
	Rank int
	// State holds what one task leaves for the next.
	State any
	// A task calls Failing at its first error, before any clean-up that could wait
	// for other members.
	ReportFailure func(error)
	// A task calls SetScratch with each folder that must be removed if the member has to abandon the run.
	SetScratch func(path string)
	// Barrier waits for all ranks under MPI, where that is quicker than a task. Elsewhere it does nothing.
	Barrier func()
	// MaxOverRanks returns the largest value that any MPI rank passes. Elsewhere it returns its argument.
	MaxOverRanks func(int64) int64
}

func newMember(rank int) Member {
	return Member{
		Rank:          rank,
		ReportFailure: func(error) {},
		SetScratch:    func(string) {},
		Barrier:       func() {},
		MaxOverRanks:  func(own int64) int64 { return own },
	}
}

// A Group is a fixed set of members.
type Group interface {
	Size() int
	// Run has the first n members run the task at once, and returns their replies by rank.
	Run(ctx context.Context, n int, t Task) ([]any, error)
	// Close ends the members. When it returns, none of them touches a file any more.
	Close() error
}

// Do is Group.Run for replies of a known type.
func Do[Reply any](ctx context.Context, g Group, n int, t Task) ([]Reply, error) {
	untyped, err := g.Run(ctx, n, t)
	if err != nil {
		return nil, err
	}
	replies := make([]Reply, len(untyped))
	for rank, reply := range untyped {
		typed, ok := reply.(Reply)
		if !ok {
			return nil, fmt.Errorf("member %d replied with a %T", rank, reply)
		}
		replies[rank] = typed
	}
	return replies, nil
}

// Single returns the group of this process alone.
func Single() Group { return &single{newMember(0)} }

type single struct{ member Member }

func (*single) Size() int    { return 1 }
func (*single) Close() error { return nil }

func (s *single) Run(ctx context.Context, _ int, t Task) ([]any, error) {
	reply, err := t.Run(ctx, &s.member)
	return []any{reply}, err
}
