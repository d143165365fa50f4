// Package runner applies the measuring rules to cases, on a group of processes, and puts what
// it observes into a record. It holds the only timed transfer loop, and names no back end.
//
// New gives a Runner; its Admit checks cases and gives a Batch; only a Batch can be run.
package runner

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// Limits of a run.
const (
	MaxCases   = 10000
	MaxRepeats = 10000
)

// A Method says how to measure.
type Method struct {
	Repeats int
	WarmUp  bool // run one round first, and discard it
	Cold    bool // evict before each read
	Sync    bool
	Verify  bool
	Keep    bool   // leave the last round's files
	Seed    uint64 // with which the cases' data and sequences were made
	// ByScope reads the kernel's counters at each scope's end and not only at the phase's,
	// for a few microseconds each.
	ByScope  bool
	InDetail bool // keep a timeline and tallies of each repeat

	Duration time.Duration // if not 0, each phase makes transfers for this long, and starts over as needed
	SyncEach bool          // fsync after every transfer that writes

	// A Budget adds repeats until another round would end after it. With a Precision, they end when every interval
	// is that narrow, as a share of its median. Without one, each case ends when it is settled.
	Precision float64
	Budget    time.Duration
}

// A Case is a back end with a dataset and what to do with it.
type Case struct {
	Target  Target
	Dataset storage.Dataset
	Data    payload.Spec
	// Write makes the file. If it reads too, it works on a file that was filled beforehand.
	// It is nil to read Existing instead.
	Write plan.Sequence
	Reads []plan.Sequence
	// Updates come last, and write in place. They may read too.
	Updates []plan.Sequence

	Dir      string // one of the runner's folders; if empty, its first
	Existing string // a file that is only read
	FileName string // in the scratch folder; by default, one that tells the case apart
	Label    string
	Knobs    string // the settings that tell it from other cases of its back end
	Lossy    bool   // its filters change the values, so that what it writes cannot be verified
	Optional bool   // skip the case if it cannot run, instead of refusing the run
	Variant  bool   // it is held against the last case before it that is no variant, and not against POSIX
	// Uncompressed says that the dataset was asked for with filters, which the back end does not have.
	Uncompressed bool

	Workers int  // at least 1; only patterns can be divided among more
	Depth   int  // transfers that each keeps in flight, if more than 1
	Cyclic  bool // the workers take the boxes in turn, instead of in blocks
	// Grid, if not nil, is the number of workers along each axis. Each takes its block of the boxes of a sweep.
	Grid   []int64
	Shared bool // one file for all workers
	// Shuffle, if not 0, seeds the order in which each worker takes the boxes of a pattern,
	// which must not overlap.
	Shuffle uint64
}

// phases returns the sequence of each phase.
func (c *Case) phases() []plan.Sequence {
	if c.Write == nil {
		return c.Reads
	}
	return slices.Concat([]plan.Sequence{c.Write}, c.Reads, c.Updates)
}

// op returns what a record calls a phase.
func (c *Case) op(phase int) string {
	switch {
	case c.Write == nil || phase > 0 && phase <= len(c.Reads):
		return record.Read
	case phase == 0 && !c.updates():
		return record.Write
	}
	return record.Update
}

// flag names a phase as the flag that asks for it.
func (c *Case) flag(phase int) string {
	return fmt.Sprintf("--%s '%s'", c.op(phase), c.phases()[phase])
}

func (c *Case) traits() Traits { return c.Target.Describe(c.Dataset) }

// split returns how the case's sequences are divided among its workers.
func (c *Case) split() plan.Split {
	return plan.Split{Workers: c.Workers, Cyclic: c.Cyclic, Grid: c.Grid, Shuffle: c.Shuffle}
}

// private reports whether several workers have a file each.
func (c *Case) private() bool { return c.Workers > 1 && !c.Shared }

// updates reports whether the write phase reads too, and so needs a full file to begin with.
func (c *Case) updates() bool { return c.Write != nil && c.Write.Totals().Reads > 0 }

// leavesHoles reports whether a read could meet elements that its file was not given.
func (c *Case) leavesHoles() bool {
	if c.Write == nil || len(c.phases()) == 1 || c.updates() {
		return false
	}
	if !plan.GeometryOf(c.Write).Covers {
		return true
	}
	differs := func(later plan.Sequence) bool { return later.String() != c.Write.String() }
	return c.private() && slices.ContainsFunc(c.phases(), differs)
}

// validate returns an error if the case is malformed, whatever its back end. The group has the given number of
// members.
func (c *Case) validate(members int) error {
	switch {
	case (c.Write == nil) == (c.Existing == ""):
		return errors.New("a case either writes a new file or reads an existing one")
	case c.Write != nil && c.Write.Totals().Writes == 0:
		return fmt.Errorf("'%s' is to write the file, and has no write", c.Write)
	case c.Write == nil && len(c.Updates) > 0:
		return errors.New("an existing file is only read")
	case len(c.phases()) == 0:
		return errors.New("there is nothing to measure")
	case c.Workers < 1 || c.Workers > members:
		return fmt.Errorf("it has %d workers, and the group has %d", c.Workers, members)
	}
	for _, read := range c.Reads {
		if totals := read.Totals(); totals.Writes+totals.Extends > 0 {
			return fmt.Errorf("'%s' is to read the file, and changes it", read)
		}
	}
	for i, s := range c.phases() {
		if err := c.validateSequence(s); err != nil {
			return fmt.Errorf("%s: %w", c.flag(i), err)
		}
	}
	return nil
}

func (c *Case) validateSequence(s plan.Sequence) error {
	d := s.Dataset()
	if !slices.Equal(d.Shape, c.Dataset.Shape) || d.Type != c.Dataset.Type {
		return errors.New("it is for a dataset of another shape or type")
	}
	return c.split().Check(s)
}

// flags names the case as the flags that ask for it.
func (c *Case) flags() string {
	text := "--backend " + c.traits().Name
	if c.Dataset.Chunk != nil {
		text += " --chunk " + units.List(c.Dataset.Chunk)
	}
	if len(c.Dataset.Filters) > 0 {
		text += " --filter " + storage.FormatFilters(c.Dataset.Filters)
	}
	return text
}

// workload returns a key that is equal for cases that differ only in their back end and filters.
func (c *Case) workload() string {
	d := c.Dataset
	key := fmt.Sprint(c.Dir, d.Shape, d.Type, d.Chunk, c.Workers, c.Cyclic, c.Grid, c.Shared && c.Workers > 1, c.Depth)
	for i, s := range c.phases() {
		key += fmt.Sprint(c.flag(i), s.Totals())
	}
	return key
}

// describe returns the cases as the record holds them before anything is measured. The first of them will have
// index first in the record, which their Baseline fields allow for.
func describe(cases []Case, first int) []record.Case {
	byWork := map[string]int{}
	for i := range slices.Backward(cases) { // so that the first of several variants is the baseline
		byWork[cases[i].traits().Name+cases[i].workload()] = first + i
	}
	rows := make([]record.Case, len(cases))
	original := -1
	for i := range cases {
		c := &cases[i]
		rows[i] = c.row()
		baseline, ok := byWork[c.traits().Baseline+c.workload()]
		if ok && len(c.Dataset.Filters) == 0 {
			rows[i].Baseline = baseline
		}
		if c.Variant {
			rows[i].Baseline = original
		} else {
			original = first + i
		}
	}
	return rows
}

// row returns the case as the record holds it, with no baseline and no observations.
func (c *Case) row() record.Case {
	traits := c.traits()
	row := record.Case{
		Backend:      traits.Name,
		Library:      traits.Library,
		Label:        c.Label,
		Knobs:        c.Knobs,
		Dir:          c.Dir,
		Grid:         c.Grid,
		Shape:        c.Dataset.Shape,
		Type:         c.Dataset.Type.String(),
		Layout:       c.Dataset.Layout(),
		Uncompressed: c.Uncompressed,
		Extendable:   c.Dataset.Extendable,
		Workers:      c.Workers,
		Depth:        max(c.Depth, 1),
		Shared:       c.Shared,
		Settings:     traits.Settings,
		Baseline:     -1,
		Status:       record.Skipped,
		Reason:       "the run ended before its first repeat",
	}
	for i, s := range c.phases() {
		phase := record.Phase{Op: c.op(i), Pattern: s.String(), BoxBytes: s.Totals().LargestBytes}
		if c.Shuffle != 0 {
			phase.Pattern += " (shuffled)"
		}
		row.Phases = append(row.Phases, phase)
	}
	return row
}
