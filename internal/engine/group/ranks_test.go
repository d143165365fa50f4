package group_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/h5gauge/h5gauge/internal/engine/group"
)

// A messenger is one rank of a job of goroutines. Each has a channel from rank 0, and one back.
type messenger struct {
	rank     int
	down, up []chan []byte
}

func (m messenger) Rank() int          { return m.rank }
func (m messenger) Size() int          { return len(m.down) }
func (messenger) AllreduceMax([]int64) {}
func (m messenger) Barrier()           { m.Broadcast(slices.Concat(m.Gather(nil)...)) }

func (m messenger) Broadcast(message []byte) []byte {
	if m.rank > 0 {
		return <-m.down[m.rank]
	}
	for _, down := range m.down[1:] {
		down <- slices.Clone(message)
	}
	return message
}

func (m messenger) Gather(message []byte) [][]byte {
	if m.rank > 0 {
		m.up[m.rank] <- slices.Clone(message)
		return nil
	}
	messages := [][]byte{message}
	for _, up := range m.up[1:] {
		messages = append(messages, <-up)
	}
	return messages
}

// job returns the leader of n ranks, and the causes for which any abandons. It runs in a synctest bubble.
func job(ctx context.Context, t *testing.T, n int) (*group.Ranks, chan error) {
	var down, up []chan []byte
	for range n {
		down = append(down, make(chan []byte))
		up = append(up, make(chan []byte))
	}
	abandoned := make(chan error, 4*n)
	join := func(rank int) *group.Ranks {
		return group.Join(ctx, messenger{rank, down, up}, func(cause error) { abandoned <- cause })
	}
	for rank := 1; rank < n; rank++ {
		go func() {
			if err := join(rank).Serve(ctx); err != nil {
				t.Error(err)
			}
		}()
	}
	leader := join(0)
	t.Cleanup(func() {
		if err := leader.Close(); err != nil {
			t.Error(err)
		}
	})
	return leader, abandoned
}

func TestRanksBeyondTheTaskSitItOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, _ := job(context.Background(), t, 3)
		wantCounts(t, g, "0:1", "1:1")
		wantCounts(t, g, "0:2", "1:2", "2:1")
		if g.Failed() {
			t.Error("the group has failed")
		}
	})
}

func TestRanksThatCloseAfterAFailureAbandonNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, abandoned := job(context.Background(), t, 3)
		_, err := g.Run(t.Context(), 3, fail{From: 1})
		wantError(t, err, "rank 1 on ", "write:")
		if !errors.Is(err, syscall.ENOSPC) || !g.Failed() {
			t.Errorf("got %v, and Failed is %v", err, g.Failed())
		}
		wantCounts(t, g, "0:1", "1:1", "2:1") // tasks can still clean up
		if err := g.Close(); err != nil {
			t.Error(err)
		}
		time.Sleep(time.Minute)
		if len(abandoned) > 0 {
			t.Errorf("abandoned for %v", <-abandoned)
		}
	})
}

// local is a task for a job of one rank, which has no need to encode its function.
type local struct {
	Name string
	run  func(*group.Member) error
}

func (l local) Run(_ context.Context, m *group.Member) (any, error) { return nil, l.run(m) }

func TestStuckRankAbandonsForItsFirstFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, abandoned := job(context.Background(), t, 1)
		folder := t.TempDir()
		first := errors.New("first")
		_, err := g.Run(t.Context(), 1, local{run: func(m *group.Member) error {
			m.SetScratch(folder)
			m.ReportFailure(first)
			return errors.New("while cleaning up")
		}})
		wantError(t, err, "while cleaning up")
		time.Sleep(time.Minute)
		if len(abandoned) != 1 {
			t.Fatalf("abandoned %d times, want once", len(abandoned))
		}
		if cause := <-abandoned; !errors.Is(cause, first) {
			t.Errorf("abandoned for %v", cause)
		}
		if _, err := os.Stat(folder); err == nil {
			t.Error("the scratch folder is left")
		}
	})
}

func TestSignalledRanksAbandonWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(context.Background())
		_, abandoned := job(ctx, t, 2)
		cancel(errors.New("terminated"))
		time.Sleep(time.Second)
		if len(abandoned) != 2 {
			t.Fatalf("%d ranks abandoned, want 2", len(abandoned))
		}
		wantError(t, <-abandoned, "terminated")
	})
}
