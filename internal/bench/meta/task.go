package meta

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"os"

	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A task is a timed operation on all of a worker's items, or one of the steps between them.
type task struct {
	Subject metaCase
	Step    string
}

// The untimed steps.
const (
	stepPrepare = "prepare"
	stepEvict   = "evict"
	stepInspect = "inspect" // add up the files' sizes, and verify the items
	stepClear   = "clear"
)

// An outcome is a worker's reply to an untimed step.
type outcome struct {
	StillWarm string // why its files are still in the page cache, or ""
	FileBytes int64
}

func init() {
	gob.Register(task{})
	gob.Register(outcome{})
}

// A store holds one worker's items.
type store interface {
	// begin and end enclose a phase.
	begin(op string) error
	end() error
	// sync makes durable what a phase that has ended changed.
	sync(op string) error
	// apply does any operation but list to one item. Create writes data, and open reads into it.
	apply(op string, item int64, data []byte) error
	// count lists the names, and returns how many there are.
	count() (int64, error)
	// eachFile calls do with the path of each of the store's files.
	eachFile(do func(path string) error) error
}

// An itemRange is one worker's items, [first, end), and the folder that holds them.
type itemRange struct {
	*metaCase
	first, end int64
	folder     string
}

// itemsOf returns a worker's equal share of the items.
func (s *metaCase) itemsOf(rank int) itemRange {
	own := itemRange{metaCase: s, folder: s.Folder}
	own.first = s.Count * int64(rank) / int64(s.Workers)
	own.end = s.Count * int64(rank+1) / int64(s.Workers)
	if !s.Shared {
		own.folder += fmt.Sprintf("-worker%d", rank)
	}
	return own
}

func (s itemRange) store() store {
	if s.inFolder() {
		return newFolder(s)
	}
	return &container{itemRange: s}
}

// data returns a buffer for one item's data.
func (s itemRange) data() []byte {
	switch s.Kind {
	case record.Groups:
		return nil
	case record.Attributes:
		return make([]byte, attributeBytes)
	}
	return make([]byte, s.ItemBytes)
}

func (t task) Run(ctx context.Context, m *group.Member) (any, error) {
	s := t.Subject.itemsOf(m.Rank)
	var reply outcome
	switch t.Step {
	case stepPrepare:
		return reply, os.MkdirAll(s.folder, 0o700)
	case stepEvict:
		if s.Shared { // evict the items that this worker opens next
			s = t.Subject.itemsOf((m.Rank + 1) % s.Workers)
		}
		err := s.store().eachFile(func(path string) error {
			stillWarm, err := host.Evict([]string{path})
			reply.StillWarm = cmp.Or(reply.StillWarm, stillWarm)
			return cmp.Or(err, ctx.Err())
		})
		return reply, err
	case stepInspect:
		return s.inspect(ctx)
	case stepClear:
		return reply, s.removeAll(m.Rank)
	case record.Stat, record.Open:
		if s.Shared { // take what another worker made, which another host has not cached
			s = t.Subject.itemsOf((m.Rank + 1) % s.Workers)
		}
	}
	return s.time(ctx, m, t.Step)
}

// time applies an operation to all of the worker's items, as one timed phase.
func (s itemRange) time(ctx context.Context, m *group.Member, op string) (runner.Timing, error) {
	items, data := s.store(), s.data()
	fill(data, s.Method.Seed)
	var itemBytes int64
	if op == record.Create || op == record.Open {
		itemBytes = int64(len(data))
	}
	watch := &runner.Stopwatch{DeviceOf: s.folder}
	applyAll := func() error {
		if op == record.List {
			names, err := items.count()
			watch.Count(names)
			return cmp.Or(err, s.checkListed(names))
		}
		return watch.Each(s.first, s.end, itemBytes, func(item int64) error {
			mark(data, item)
			return items.apply(op, item, data)
		})
	}
	err := watch.Time(ctx, m, false, func() error {
		err := watch.Scope(record.ScopeOperations, func() error {
			err := items.begin(op)
			if err == nil {
				err = applyAll()
			}
			return cmp.Or(err, items.end())
		})
		if err != nil || !s.Method.Sync || !changes(op) {
			return err
		}
		return watch.Scope(record.ScopeSync, func() error { return items.sync(op) })
	})
	return watch.Timing(), err
}
