package runner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A phaseRun is one worker's run through one phase, from open to close and sync.
type phaseRun struct {
	*assignment
	phaseWork
	buffer []byte // for reading, and for gathering a batch
	member *group.Member

	file   openFile
	next   plan.Op // the operation after a write, while finishWrite looks at it
	queues queueKinds
	Stopwatch
	progress
}

// An openFile is a Writer or a Reader, with whichever transfers it has.
type openFile struct {
	handle
	reader storage.SlabReader
	writer storage.Writer // nil for a Reader
}

// A handle has the methods that a Writer and a Reader share.
type handle interface {
	Begin(storage.Dataset) error
	End() error
	Close() error
}

// run performs the phase under the stopwatch.
func (p *phaseRun) run(ctx context.Context) (Timing, error) {
	stages := p.stages()
	if p.versions != nil {
		p.versions.Version = p.firstVersion
	}
	if p.Case.Depth > 1 { // a thread in a system call would otherwise keep another from its next
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), p.Case.Depth+2)))
	}
	p.DeviceOf = filepath.Dir(p.path)
	err := p.Time(ctx, p.member, p.traits.Threaded || p.Case.Depth > 1, func() error {
		p.startTimers()
		return p.runStages(stages)
	})
	if err != nil {
		err = p.fail(err)
	}
	totals := p.whole.Totals()
	t := p.Timing()
	t.Observation.Scopes = p.takeScopes()
	t.Queues = p.queues
	t.Done = p.done
	t.Mixed = totals.Reads > 0 && totals.Writes > 0
	t.CutShort = p.done < p.own.Len()
	if p.method.InDetail {
		t.Timeline = new(p.line)
	}
	return t, err
}

// takeScopes returns the scopes that were recorded, and resets the recorder.
func (p *phaseRun) takeScopes() []record.Scope {
	var scopes []record.Scope
	for _, total := range p.scopes.Take() {
		s := record.Scope{Path: total.Path, Visits: total.Visits, Seconds: total.Time.Seconds()}
		for _, op := range total.Operations {
			s.Operations = append(s.Operations, record.Operation(op))
		}
		scopes = append(scopes, s)
	}
	return scopes
}

// fail tells the group of a failure, closes the file if that is safe, and returns the error with its cause.
func (p *phaseRun) fail(err error) error {
	err = p.withCause(err)
	p.member.ReportFailure(fmt.Errorf("%s failed: %w%s", p.traits.Name, err, remedy(err)))
	if p.file.handle != nil && !p.traits.Collective { // the other ranks are not in that collective call
		_ = p.file.Close() // the first error is the cause
	}
	return err
}

// withCause adds to a failed collective write the cause that MPI-IO does not pass on, where
// it can be seen.
func (p *phaseRun) withCause(err error) error {
	explained := remedy(err) != "" || errors.Is(err, context.Canceled)
	if explained || !p.traits.Collective || p.source == nil {
		return err
	}
	if disk, statErr := host.FileSystemOf(filepath.Dir(p.path)); statErr == nil && disk.FreeBytes < units.MiB {
		return fmt.Errorf("%w: %w", err, unix.ENOSPC)
	}
	if host.Limit(unix.RLIMIT_FSIZE) < p.dataset.Bytes() {
		return fmt.Errorf("%w: %w", err, unix.EFBIG)
	}
	return err
}

// A stage is an outermost scope of a phase.
type stage struct {
	scope string
	do    func() error
}

// stages returns the steps of the phase, in order.
func (p *phaseRun) stages() []stage {
	stages := []stage{{record.ScopeOpen, func() error { return p.open(p.updates) }}}
	if ramp, ok := p.source.(*payload.Ramp); ok {
		generate := func() error {
			ramp.Generate()
			return nil
		}
		stages = append(stages, stage{record.ScopePrepare, generate})
	}
	begin := record.ScopeLookup
	if p.source != nil && !p.updates {
		begin = record.ScopeCreate
	}
	replay := p.replay
	if p.Case.Depth > 1 && p.timed {
		replay = p.newQueuedRun().replay
	}
	stages = append(stages,
		stage{begin, func() error { return p.file.Begin(p.dataset) }},
		stage{record.ScopeTransfer, replay},
		stage{record.ScopeFlush, func() error { return p.file.End() }},
		stage{record.ScopeClose, func() error { return p.file.Close() }},
	)
	if p.source != nil && p.method.Sync && p.traits.NoFile == "" {
		stages = append(stages, stage{record.ScopeSync, p.syncFiles})
	}
	return stages
}

// runStages runs each stage in its scope. It is everything that is timed.
func (p *phaseRun) runStages(stages []stage) error {
	for _, s := range stages {
		p.scopes.Start(s.scope)
		if err := s.do(); err != nil {
			return err
		}
		if p.method.ByScope {
			p.addTraffic(p.meter.SinceLast())
		}
		if err := p.scopes.Stop(s.scope); err != nil {
			return err
		}
	}
	return nil
}

// addTraffic adds system calls to the phase's counts and to the current scope.
func (p *phaseRun) addTraffic(lap record.Traffic) {
	p.seen.OS = p.seen.OS.Plus(lap, 1)
	if lap.WriteCalls > 0 {
		p.scopes.Count(record.KernelWrite, lap.WriteCalls, lap.WrittenBytes)
	}
	if lap.ReadCalls > 0 {
		p.scopes.Count(record.KernelRead, lap.ReadCalls, lap.ReadBytes)
	}
}

// open opens the file. A phase that writes creates it anew, unless exists is set.
func (p *phaseRun) open(exists bool) error {
	if p.source == nil {
		reader, err := p.backend.Open(p.path)
		if err != nil {
			return err
		}
		p.file = openFile{handle: reader, reader: reader}
		return nil
	}
	open := p.backend.Create
	if exists {
		open = p.backend.(storage.Updater).Update // Admit has seen that it is one
	}
	writer, err := open(p.path)
	if err != nil {
		return err
	}
	p.file = openFile{handle: writer, writer: writer, reader: writeOnly{}}
	if reader, ok := writer.(storage.SlabReader); ok {
		p.file.reader = reader
	}
	return nil
}

// writeOnly stands in for the reads of a Writer that has none.
type writeOnly struct{}

func (writeOnly) ReadSlab(storage.Selection, []byte) error { return lacks(ReadWhileWriting) }

// syncFiles syncs every member file. A phase calls it after the close, because no serial driver syncs, and
// closing writes again.
func (p *phaseRun) syncFiles() error {
	files, err := p.backend.Files(p.path)
	if err != nil {
		return err
	}
	return host.Sync(files...)
}
