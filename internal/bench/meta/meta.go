// Package meta measures creating, looking up, opening, listing and removing many small things:
// files in a folder, and members of one HDF5 file.
package meta

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
)

// What can be measured.
var (
	Kinds   = []string{record.PlainFiles, record.HDF5Files, record.Groups, record.Datasets, record.Attributes}
	Formats = []string{"oldest", "newest"}
)

// Limits of a benchmark.
const (
	MaxCount     = 100_000_000
	MaxItemBytes = 16 * units.MiB
)

// A Benchmark is what to measure, and how.
type Benchmark struct {
	record.Meta
	Kinds, Formats []string
	Workers        []int
	Shared         bool // the workers' files lie in one folder
	Method         runner.Method
}

// A metaCase is one kind of item, format and number of workers, as the workers get it.
type metaCase struct {
	record.Meta
	Kind, Format string
	Workers      int
	Shared       bool
	Method       runner.Method
	Folder       string
}

// inFolder reports whether each item is a file, and not a member of one HDF5 file.
func (s *metaCase) inFolder() bool { return s.Kind == record.PlainFiles || s.Kind == record.HDF5Files }

// cases returns every combination to measure, each with its own folder under scratch.
func (b *Benchmark) cases(scratch string) (all []metaCase) {
	for _, workers := range b.Workers {
		for _, kind := range b.Kinds {
			formats := b.Formats
			if kind == record.PlainFiles {
				formats = []string{""}
			}
			for _, format := range formats {
				s := metaCase{Meta: b.Meta, Kind: kind, Format: format, Workers: workers, Method: b.Method}
				s.Shared = b.Shared && s.inFolder()
				s.Folder = filepath.Join(scratch, "case"+strconv.Itoa(len(all)+1))
				all = append(all, s)
			}
		}
	}
	return all
}

// row returns the case as the record holds it before anything is measured.
func (s *metaCase) row() record.Case {
	row := record.Case{
		Backend: "posix", Label: s.Kind, Workers: s.Workers, Depth: 1, Shared: s.Shared, Baseline: -1,
		Settings: map[string]string{"kind": s.Kind}, Status: record.Skipped, Reason: "the run ended before its first repeat",
	}
	if s.Format != "" {
		row.Backend = "sec2"
		row.Library = record.LibHDF5
		row.Label += ", " + s.Format + " format"
		row.Settings["format"] = s.Format
	}
	for _, op := range record.MetadataOps {
		row.Phases = append(row.Phases, record.Phase{Op: op, Pattern: s.Kind})
	}
	return row
}

// Check refuses what cannot be measured.
func (b *Benchmark) Check(freeBytes int64) error {
	const overhead = 8 * units.KiB // of a file, at most
	if workers := slices.Max(b.Workers); b.Count < int64(workers) {
		return fmt.Errorf("--count %d is less than the %s; raise it", b.Count, units.Plural(workers, "worker"))
	}
	if needed := b.Count * (b.ItemBytes + overhead); needed > freeBytes {
		return fmt.Errorf("--count %d needs %s of scratch space, and %s is free; lower it or --size, or choose another --dir",
			b.Count, units.Bytes(needed), units.Bytes(freeBytes))
	}
	return nil
}

// Run gives the record its section and its cases. The runner has the group g.
func (b *Benchmark) Run(ctx context.Context, r *runner.Runner, g group.Group, rec *record.Record, hooks runner.Hooks) error {
	scratch, err := r.Scratch(ctx, b.Shared)
	if err != nil {
		return err
	}
	rec.Section = &b.Meta
	cases := b.cases(scratch)
	var rows []*record.Case
	for _, s := range cases {
		rec.Cases = append(rec.Cases, s.row())
	}
	for i := range rec.Cases {
		rows = append(rows, &rec.Cases[i])
	}
	return r.Interleave(ctx, b.Method, rec, rows, hooks, func(i, _ int) (runner.Repeat, error) {
		return cases[i].runRepeat(ctx, r, g)
	})
}

// runRepeat takes a case through its phases once, and leaves nothing behind.
func (s *metaCase) runRepeat(ctx context.Context, r *runner.Runner, g group.Group) (runner.Repeat, error) {
	seen := runner.Repeat{Verified: s.Method.Verify}
	untimed := func(step string) (replies []outcome, err error) {
		return group.Do[outcome](ctx, g, s.Workers, task{Subject: *s, Step: step})
	}
	if _, err := untimed(stepPrepare); err != nil {
		return seen, err
	}
	for _, op := range record.MetadataOps {
		phase, err := s.measure(ctx, r, g, op)
		if err != nil {
			if g.Size() == 1 {
				_, _ = untimed(stepClear) // to make room for the other cases
			}
			return seen, fmt.Errorf("%s: %w", op, err)
		}
		seen.Phases = append(seen.Phases, phase)
		if op != record.List {
			continue
		}
		replies, err := untimed(stepInspect)
		for _, reply := range replies {
			seen.FileBytes += reply.FileBytes
		}
		if err != nil {
			return seen, err
		}
	}
	_, err := untimed(stepClear)
	return seen, err
}

// namesStayCached is why no phase on the files of a folder is called cold.
const namesStayCached = "h5gauge does not empty the kernel's caches of names and inodes, since that needs root and affects the whole host"

// measure times one operation on all workers, after evicting the files if it is to be cold.
func (s *metaCase) measure(ctx context.Context, r *runner.Runner, g group.Group, op string) (record.Phase, error) {
	var stillWarm string
	if s.Method.Cold && (s.inFolder() && op == record.Open || !s.inFolder() && op != record.Create) {
		replies, err := group.Do[outcome](ctx, g, s.Workers, task{Subject: *s, Step: stepEvict})
		if err != nil {
			return record.Phase{}, err
		}
		for _, reply := range replies {
			stillWarm = cmp.Or(stillWarm, reply.StillWarm)
		}
	}
	if s.Method.Cold && s.inFolder() {
		stillWarm = cmp.Or(stillWarm, namesStayCached)
	}
	phase, _, err := r.Measure(ctx, s.Workers, task{Subject: *s, Step: op}, true)
	phase.PageCache = record.Warm
	phase.CacheNote = stillWarm
	if s.Method.Cold && stillWarm == "" {
		phase.PageCache = record.Cold
	}
	return phase, err
}
