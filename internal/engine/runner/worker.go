package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/aligned"
	"github.com/h5gauge/h5gauge/internal/base/scope"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A worker is what a member keeps from one task to the next.
type worker struct {
	*assignment
	member *group.Member
	buffer []byte
	pools  []payload.Cache // one for the write, and one for each update
}

// An assignment is one worker's part in a case.
type assignment struct {
	Case    Case
	method  Method
	traits  Traits
	rank    int
	backend storage.Backend
	scopes  *scope.Recorder
	path    string
	dataset storage.Dataset // as this worker's file holds it
	work    []phaseWork     // by phase
}

// A phaseWork is what one worker does between opening a file and closing it.
type phaseWork struct {
	whole   plan.Sequence // the sequence of all workers together
	split   plan.Split
	own     plan.Sequence // this worker's share of it
	origin  origin
	source  payload.Source // nil if it only reads
	updates bool           // it writes to a file that exists

	duration     time.Duration // for how long it repeats its sequence; 0 for once
	syncEach     bool
	flushes      bool              // a flush or a sync may follow a write
	timed        bool              // it is measured, and so runs at the case's depth
	versions     *payload.Versions // the source, if places are written again with other data
	firstVersion uint64
}

// workerOf returns the member's worker, which it creates on first use.
func workerOf(m *group.Member) *worker {
	if _, ours := m.State.(*worker); !ours { // in a suite, another job may have left its own
		m.State = &worker{member: m}
	}
	return m.State.(*worker)
}

// assign prepares everything that the case's phases need, so that they can begin at once.
func (w *worker) assign(c Case, method Method, path string) error {
	a := &assignment{
		Case:    c,
		method:  method,
		traits:  c.traits(),
		rank:    w.member.Rank,
		scopes:  scope.New(clock),
		path:    path,
		dataset: c.Dataset,
	}
	a.backend = c.Target.New(Env{Shared: c.Shared && c.Workers > 1, Recorder: a.scopes})
	w.releaseVersions()
	w.assignment = a // which lets go of the last case's pool
	split := c.split()
	split.Padded = a.traits.Collective
	for _, s := range c.phases() {
		totals := s.Totals()
		rank := a.rank
		if c.Shared && totals.Writes == 0 { // read what another worker wrote
			rank = (rank + 1) % c.Workers
		}
		a.work = append(a.work, phaseWork{
			whole:    s,
			split:    split,
			own:      split.Share(s, rank),
			duration: method.Duration,
			syncEach: method.SyncEach,
			flushes:  method.SyncEach || totals.Flushes > 0,
			timed:    true,
		})
		if c.Depth > 1 {
			w.reserve(slotBytes(s) * int64(c.Depth))
		}
		if totals.Reads > 0 || totals.BatchWrites > 0 || method.Verify {
			w.reserve(totals.LargestBytes)
		}
	}
	if c.private() {
		a.usePrivateFile()
	}
	if c.Write == nil {
		return nil
	}
	return w.attachSources()
}

// attachSources gives each write phase its data. An update's data differs from all that was written before it.
func (w *worker) attachSources() error {
	const versionsApart = 85 // for a box of one element only the lowest byte counts
	writing := []*phaseWork{&w.work[0]}
	for i := range w.Case.Updates {
		writing = append(writing, &w.work[1+len(w.Case.Reads)+i])
	}
	w.pools = append(w.pools, make([]payload.Cache, len(writing))...)[:len(writing)]
	for i, s := range writing {
		data := w.Case.Data
		data.Seed += uint64(i)
		pool, err := w.pools[i].Pool(data, s.whole)
		if err != nil {
			return err
		}
		s.source = pool
		s.updates = i > 0 || w.Case.updates()
		if i > 0 || s.duration > 0 {
			s.versions = payload.NewVersions(pool, w.dataset.Type)
			s.firstVersion = uint64(i) * versionsApart
			s.source = s.versions
		}
	}
	return nil
}

// releaseVersions takes the last case's version marks off the pools, which the next case may reuse.
func (w *worker) releaseVersions() {
	if w.assignment == nil {
		return
	}
	for _, s := range w.work {
		if s.versions != nil {
			s.versions.Release()
		}
	}
}

// usePrivateFile gives the worker a file of its own, for the part of the dataset that it uses.
func (a *assignment) usePrivateFile() {
	suffix := filepath.Ext(a.path)
	a.path = fmt.Sprintf("%s-worker%d%s", strings.TrimSuffix(a.path, suffix), a.rank, suffix)
	var shares []plan.Sequence
	for _, s := range a.work {
		shares = append(shares, s.own)
	}
	start, part := window(a.Case.Dataset, shares)
	a.dataset = part
	for i := range a.work {
		a.work[i].origin = start
	}
}

// reserve makes the transfer buffer at least the given size.
func (w *worker) reserve(bytes int64) {
	if int64(len(w.buffer)) < bytes {
		w.buffer = aligned.Touched(bytes)
	}
}

// fillWork returns this worker's part in writing its whole file untimed, or only the given chunks.
func (w *worker) fillWork(chunks []int64) (phaseWork, error) {
	pattern := payload.Slabs(w.dataset)
	if chunks != nil {
		pattern = plan.Pattern{Box: w.dataset.Chunk}
	}
	slabs, err := plan.Apply(w.dataset, pattern, plan.Write, 0)
	if err != nil {
		return phaseWork{}, err
	}
	s := phaseWork{whole: slabs, split: plan.Split{Workers: 1}, own: slabs}
	if w.Case.Shared {
		s.split = plan.Split{Workers: w.Case.Workers, Padded: w.traits.Collective}
		s.own = s.split.Share(slabs, w.rank)
	} else if chunks != nil {
		s.own = slabs.Subset(int64(len(chunks)), func(turn int64) int64 { return chunks[turn] })
	}
	data := w.Case.Data
	if w.Case.updates() { // or a lost write could leave the right bytes
		data.Seed = ^data.Seed
	}
	s.source, err = data.Stream(slabs)
	return s, err
}

// perform runs a phase, and returns its timing.
func (w *worker) perform(ctx context.Context, s phaseWork) (Timing, error) {
	p := &phaseRun{assignment: w.assignment, phaseWork: s, buffer: w.buffer, member: w.member}
	return p.run(ctx)
}

// verify checks this worker's part of what a phase wrote to its file. If the phase had a duration, done holds
// the number of operations that each worker made.
func (w *worker) verify(ctx context.Context, s phaseWork, done []int64) error {
	w.reserve(s.whole.Totals().LargestBytes)
	logOf := func(own plan.Sequence, rank int) writeLog {
		if s.duration == 0 {
			return writeLog{own, own.Len()}
		}
		return writeLog{own, done[rank]}
	}
	writers := []writeLog{logOf(s.own, w.rank)}
	if w.Case.Shared {
		split := s.split
		split.Padded = split.Padded && s.duration > 0 // otherwise the empty calls do not matter
		writers = nil
		for rank := range split.Workers {
			writers = append(writers, logOf(split.Share(s.whole, rank), rank))
		}
	}
	v := verifier{assignment: w.assignment, phaseWork: s, ctx: ctx, buffer: w.buffer}
	err := v.verify(writers)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("verification failed: %w", err)
	}
	return err
}

// files lists this worker's member files. A shared file is listed by the first worker alone.
func (w *worker) files() ([]string, error) {
	if w.Case.Shared && w.rank > 0 {
		return nil, nil
	}
	return w.backend.Files(w.path)
}
