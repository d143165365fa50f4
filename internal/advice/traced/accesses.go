package traced

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A sequenceGroup is one process's sequence, which represents those of other processes with the same pattern.
type sequenceGroup struct {
	*record.Sequence
	members int
	bytes   int64 // of all members, including the calls that were not logged
	seconds float64
}

// groupSequences returns at most limit groups of a dataset's sequences, the costliest first. The first group also
// represents the sequences that fit in none.
func groupSequences(d *record.TracedDataset, limit int) []sequenceGroup {
	sequences := slices.Clone(d.Sequences)
	slices.SortStableFunc(sequences, func(a, b record.Sequence) int { return cmp.Compare(b.Seconds, a.Seconds) })
	var all []sequenceGroup
	var ungrouped sequenceGroup
	for i := range sequences {
		s := &sequences[i]
		alike := slices.IndexFunc(all, func(c sequenceGroup) bool {
			return trace.WithoutPositions(c.Pattern) == trace.WithoutPositions(s.Pattern)
		})
		joined := &ungrouped
		switch {
		case s.Pattern == "":
		case alike >= 0 && len(sequences) > limit:
			joined = &all[alike]
		case len(all) < limit:
			all = append(all, sequenceGroup{Sequence: s})
			joined = &all[len(all)-1]
		}
		joined.members++
		joined.bytes += s.Bytes
		joined.seconds += s.Seconds
	}
	if len(all) > 0 {
		all[0].members += ungrouped.members
		all[0].bytes += ungrouped.bytes
		all[0].seconds += ungrouped.seconds
	}
	return all
}

// setAccesses gives the question an access for each group of sequences. Its weight makes up for the datasets,
// processes and calls that it represents.
func (s *Study) setAccesses(limit int) error {
	d := s.Traced()
	others := float64(s.group.Bytes()) / float64(d.Bytes())
	if len(s.group) > 1 {
		s.note("This is one of %s with the same layout and use, and the figures cover them all.", units.Plural(len(s.group), "traced dataset"))
	}
	all := groupSequences(d, limit)
	for _, c := range all {
		name := c.Pattern
		if len(all) > 1 {
			name += fmt.Sprintf(" (process %d)", c.Process+1)
		}
		if d.Virtual {
			name += explain.VirtualSuffix
		}
		lists, err := s.sequences(c.Sequence, name)
		if err != nil {
			return err
		}
		var logged int64
		for _, list := range lists {
			logged += list.Totals().Bytes()
		}
		if logged == 0 {
			continue
		}
		weight := others
		if c.Partial || d.Virtual { // a virtual dataset's lists have only the part that one source gives
			weight *= float64(c.bytes) / float64(logged)
		} else {
			weight *= float64(c.bytes) / float64(c.Bytes)
		}
		for _, list := range lists {
			s.Accesses = append(s.Accesses, model.Access{Sequence: list, Weight: weight})
			s.shares = append(s.shares, c.seconds/max(d.Seconds, 1e-9)*partOfTime(d, list, len(lists)))
		}
		s.noteWeight(c, logged)
	}
	if len(s.Accesses) == 0 {
		return errors.New("the trace has none of its reads or writes")
	}
	return nil
}

// partOfTime returns the part of a sequence's time that goes to one of its lists. If it has two, one has the writes and
// the other the reads.
func partOfTime(d *record.TracedDataset, list plan.Sequence, lists int) float64 {
	if lists == 1 {
		return 1
	}
	var reading float64
	for _, p := range d.Patterns {
		if p.Op == record.Read {
			reading += p.Seconds / max(d.Seconds, 1e-9)
		}
	}
	if list.Totals().Writes > 0 {
		return 1 - reading
	}
	return reading
}

// noteWeight tells the user what a sequence stands for besides its own logged calls.
func (s *Study) noteWeight(c sequenceGroup, loggedBytes int64) {
	if c.Partial && !s.Traced().Virtual {
		s.note("The trace of '%s' is partial: it has the first %s of %s, and the rest is assumed to be alike. %s.",
			c.Pattern, units.Bytes(loggedBytes), units.Bytes(c.Bytes), trace.LimitText)
	}
	if c.members > 1 {
		s.note("The calls '%s' are those of one process, and stand for those of %s.", c.Pattern, units.Plural(c.members, "process"))
	}
}

// sequences returns a process's calls as the model takes them: one that only writes makes a new
// dataset, and one that also reads changes a full one.
func (s *Study) sequences(traced *record.Sequence, name string) ([]plan.Sequence, error) {
	d := s.Traced()
	ops, err := trace.Operations(d, traced, s.Dataset)
	if err != nil {
		return nil, err
	}
	if d.Virtual {
		ops = s.Source.Virtual().Project(ops)
	}
	if len(ops) == 0 {
		return nil, nil
	}
	write := slices.IndexFunc(ops, func(op plan.Op) bool { return op.Kind == plan.Write })
	reads := slices.ContainsFunc(ops, isRead)
	parts := [][]plan.Op{ops}
	switch {
	case write < 0:
	case d.Created && reads:
		s.note("The program reads what it has written, which is treated as all the writes first, and then all the reads.")
		reading := slices.DeleteFunc(slices.Clone(ops), func(op plan.Op) bool {
			return op.Kind == plan.Write || op.Kind == plan.Extend || op.Kind == plan.Flush
		})
		parts = [][]plan.Op{slices.DeleteFunc(ops, isRead), reading[slices.IndexFunc(reading, isRead):]}
	case !d.Created && !reads && d.Extends == 0:
		s.note("The program overwrites stored values, which is treated as an update that first reads a stored value.")
		corner := ops[write].Boxes[0].Start
		element := storage.Box(corner, slices.Repeat([]int64{1}, len(corner)))
		parts[0] = slices.Insert(ops, 0, plan.Op{Kind: plan.Read, Boxes: []storage.Selection{element}})
	}
	var lists []plan.Sequence
	for _, part := range parts {
		list, err := plan.NewList(s.Dataset, name, part)
		if err != nil {
			return nil, err
		}
		lists = append(lists, list)
	}
	return lists, nil
}

func isRead(op plan.Op) bool { return op.Kind == plan.Read }
