// Package scope keeps time, calls and bytes for a stack of named scopes.
package scope

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// A Total is what one scope gathered over all its visits.
type Total struct {
	Path       string        // names from the outermost scope, joined by "/"
	Visits     int64         // finished ones
	Time       time.Duration // inner scopes included
	Operations []Operation   // inner scopes left out
}

// An Operation is the calls and bytes counted under one name.
type Operation struct {
	Name         string
	Calls, Bytes int64
}

// The operations under which a back end on MPI counts its transfers.
const (
	Collective  = "collective"
	Independent = "independent: " // followed by the reason
)

// NotAskedFor is the reason after Independent for a transfer that was not meant to be collective.
const NotAskedFor = "it was not asked for"

// The scopes of two-phase I/O that have a bandwidth, from the outermost.
const (
	CollectiveCall = "collective"
	ContiguousIO   = "contiguous-io"
	POSIXCall      = "posix"
)

type node struct {
	Total
	name     string
	entered  time.Duration
	parent   *node
	children []*node
}

// A Recorder is a storage.Recorder that is safe for concurrent use. It allocates only when
// it first meets a scope or an operation.
type Recorder struct {
	clock   func() time.Duration
	mutex   sync.Mutex
	root    node
	current *node
}

// New returns a recorder that reads the given monotonic clock.
func New(clock func() time.Duration) *Recorder {
	r := &Recorder{clock: clock}
	r.current = &r.root
	return r
}

// Start enters a scope inside the current one. Entering it again adds to its totals.
func (r *Recorder) Start(name string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	parent := r.current
	i := slices.IndexFunc(parent.children, func(n *node) bool { return n.name == name })
	if i < 0 {
		i = len(parent.children)
		parent.children = append(parent.children, &node{name: name, parent: parent})
	}
	r.current = parent.children[i]
	r.current.entered = r.clock()
}

// Stop leaves the current scope. It is an error if that scope has another name.
func (r *Recorder) Stop(name string) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	n := r.current
	if n.parent == nil || n.name != name {
		return fmt.Errorf("scope %q was not the last one started", name)
	}
	n.Time += r.clock() - n.entered
	n.Visits++
	r.current = n.parent
	return nil
}

// Count adds to an operation of the current scope alone. Outside any scope it is dropped.
func (r *Recorder) Count(operation string, calls, bytes int64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	n := r.current
	i := slices.IndexFunc(n.Operations, func(o Operation) bool { return o.Name == operation })
	if i < 0 {
		i = len(n.Operations)
		n.Operations = append(n.Operations, Operation{Name: operation})
	}
	n.Operations[i].Calls += calls
	n.Operations[i].Bytes += bytes
}

// Take returns the totals, each scope before those inside it, and empties the recorder.
func (r *Recorder) Take() []Total {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	totals := r.root.flatten("", nil)
	r.root = node{}
	r.current = &r.root
	return totals
}

// flatten appends the totals of the scopes inside n, whose paths begin with prefix.
func (n *node) flatten(prefix string, totals []Total) []Total {
	for _, child := range n.children {
		child.Path = prefix + child.name
		totals = append(totals, child.Total)
		totals = child.flatten(child.Path+"/", totals)
	}
	return totals
}
