package rewrite

import "sync"

// turns lets the workers of a queue take one step of each item in the order of the items. The queue must hand its items
// out one at a time.
type turns struct {
	changed sync.Cond
	next    int64
}

func newTurns() *turns { return &turns{changed: sync.Cond{L: new(sync.Mutex)}} }

// take waits until all items before i have had their turn, and then calls step. On nil turns, it calls step at once.
func (t *turns) take(i int64, step func() error) error {
	if t == nil {
		return step()
	}
	t.changed.L.Lock()
	defer t.changed.L.Unlock()
	for t.next != i {
		t.changed.Wait()
	}
	defer t.changed.Broadcast()
	t.next++
	return step()
}
