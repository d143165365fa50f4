package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/plan"
)

// DefaultNote tells the user of the workload that SetPatterns assumes when given none.
const DefaultNote = "No pattern was given, so the figures are for reading the whole dataset in storage order. " +
	"Describe your own access with --read."

// SetPatterns makes the workload from patterns that write a new file, and patterns that read.
// With neither, it reads everything in whole chunks.
func (q *Question) SetPatterns(writes, reads []plan.Pattern) error {
	q.Undescribed = len(writes)+len(reads) == 0
	if q.Undescribed {
		reads = []plan.Pattern{plan.DefaultBox(q.Dataset)}
	}
	q.Accesses = nil
	if q.Library.Kind() == reader.NetCDF && slices.ContainsFunc(slices.Concat(writes, reads), strided) {
		q.remarks = append(q.remarks, stridesRemark)
	}
	if err := q.addPatterns(writes, plan.Write); err != nil {
		return err
	}
	return q.addPatterns(reads, plan.Read)
}

const stridesRemark = "A strided selection is assumed to be one call. Python's netCDF4 1.7.4 on netCDF 4.10 makes one for " +
	"each index instead, which can be far slower; `variable.use_nc_get_vars(True)` stops that."

func strided(p plan.Pattern) bool { return len(p.Stride) > 0 && slices.Max(p.Stride) > 1 }

func (q *Question) addPatterns(patterns []plan.Pattern, kind plan.Kind) error {
	for _, pattern := range patterns {
		sequence, err := q.apply(pattern, kind)
		if err != nil {
			return err
		}
		q.Accesses = append(q.Accesses, model.Access{Sequence: sequence, Weight: cmp.Or(pattern.Weight, 1)})
	}
	return nil
}

// mostSplitBoxes bounds the memory of a batched pattern that is taken apart into calls.
const mostSplitBoxes = 1 << 17

// apply returns the calls that the user's library makes of a pattern. netCDF has no call for
// several boxes, so it makes one for each box of a batch.
func (q *Question) apply(pattern plan.Pattern, kind plan.Kind) (plan.Sequence, error) {
	sequence, err := plan.Apply(q.Dataset, pattern, kind, q.Seed)
	if err != nil || pattern.Batch <= 1 || q.Library.Kind() != reader.NetCDF {
		return sequence, err
	}
	const why = "netCDF makes a separate call for each selection of a batch"
	if sequence.Plan().Len() > mostSplitBoxes {
		return nil, fmt.Errorf("'%v': %s; leave out batch=, or give a count of at most %d",
			pattern, why, mostSplitBoxes)
	}
	q.remarks = append(q.remarks, fmt.Sprintf("In '%v', %s.", pattern, why))
	calls, err := plan.NewList(q.Dataset, sequence.String(), plan.Collect(sequence))
	if err != nil {
		return nil, err
	}
	return plan.WithBatchLimit(calls, 1) // of a list, this keeps each batch's order and the calls between batches
}

// Cases returns what to run to hold the predictions against the library, and notes on what that
// leaves out. The user's file is only read. Any other dataset is written to a scratch file, once
// for each access that writes, and the reads follow the first.
func (q *Question) Cases() ([]runner.Case, []string, error) {
	var writes, reads []plan.Sequence
	for _, access := range q.Accesses {
		if access.Sequence.Totals().Writes > 0 {
			writes = append(writes, access.Sequence)
		} else {
			reads = append(reads, access.Sequence)
		}
	}
	c := runner.Case{
		Target:  targets.HDF5{Options: q.OptionsFor(q.Dataset)},
		Dataset: q.Dataset,
		Data:    q.Data(),
		Reads:   reads,
		Workers: 1,
	}

	notes := q.measuringNotes()
	if q.File != nil {
		if len(writes) > 0 {
			notes = append(notes, "The write was not measured, because explain never changes your file. "+
				"`h5gauge run --like` measures it on a copy.")
		}
		if len(reads) == 0 {
			return nil, notes, nil
		}
		c.Existing = q.File.File
		return []runner.Case{c}, notes, nil
	}

	if len(writes) == 0 {
		fill, err := plan.Apply(q.Dataset, plan.DefaultBox(q.Dataset), plan.Write, q.Seed)
		if err != nil {
			return nil, nil, err
		}
		writes = append(writes, fill)
	}
	var cases []runner.Case
	for _, write := range writes {
		c.Write = write
		cases = append(cases, c)
		c.Reads = nil
	}
	return cases, notes, nil
}

// measuringNotes returns notes on where the linked libhdf5 behaves unlike the user's library.
func (q *Question) measuringNotes() []string {
	if q.Library.Kind() == reader.NetCDF {
		return []string{"The measurement calls HDF5 directly, with netCDF's chunk cache, so it leaves out netCDF's own time."}
	}
	theirs := model.Setup{Dataset: q.Dataset}
	q.applyLibrary(&theirs)
	ours := theirs
	ours.SievesChunks = reader.Library{}.SievesChunks()
	if sameDefaults(ours, theirs) {
		return nil
	}
	return []string{fmt.Sprintf("The measurement uses h5gauge's library (%v), which reads uncached chunks "+
		"in pieces of another size than your program's (%v).", reader.Library{}, q.Library)}
}
