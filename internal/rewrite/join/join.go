// Package join makes one rewrite of many files. It checks that they agree, puts them in order, and gives a
// rewrite.Request the structure of the joined file and the sources of its values.
package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input/cf"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// MaxInputs is the most files that one join takes.
const MaxInputs = 100_000

// Options say how files are joined.
type Options struct {
	Axis   string // a name, or a number from 0; with Stack, the name of the new axis
	Stack  bool   // each input is one step along a new first axis
	Unpack bool   // variables that are packed in different ways become floats
}

// A Plan is the inputs of a join, and what its caller decides.
type Plan struct {
	Inputs []string
	Options

	// Leaders returns the datasets of an HDF5 file whose axis is meant by a number.
	Leaders  func(filename string) ([]string, error)
	Progress func(done float64, doing string)
}

// A Join is a checked join. Its Request can be used until it is closed.
type Join struct {
	Request rewrite.Request

	Plan
	selection
	inputs    []rewrite.Input        // in the order of the arguments, by which all lists here are indexed
	order     []int                  // the inputs in the order in which they are copied
	expected  map[*dimension][]int64 // where verification expects each input to begin
	differing map[attributeName]bool
	structure *os.File
	pool      pool
}

// Prepare reads every input once, and refuses inputs that cannot be joined. It writes only a temporary file with the
// structure. The request has its output and its options.
func Prepare(ctx context.Context, request rewrite.Request, plan Plan) (*Join, error) {
	h5.KeepFreedMemory()
	j := &Join{Request: request, Plan: plan}
	if err := j.prepare(ctx); err != nil {
		j.Close()
		if changed := rewrite.CheckUnchanged(j.inputs); changed != nil {
			return nil, changed
		}
		return nil, err
	}
	return j, nil
}

func (j *Join) prepare(ctx context.Context) error {
	if err := j.findInputs(); err != nil {
		return err
	}
	if err := rewrite.CheckName(j.Request.Out, j.Request.Force, slices.Concat(j.Request.Keep, j.Inputs)...); err != nil {
		return err
	}
	if err := j.survey(ctx); err != nil {
		return err
	}
	if err := j.putInOrder(); err != nil {
		return err
	}
	var err error
	j.expected, err = j.placeInputs()
	if err != nil {
		return err
	}
	j.Request.In = j.Inputs[j.order[0]]
	j.Request.Inputs = j.inputs
	j.Request.Joined = &rewrite.Joined{Axis: j.axisName(), Stacked: j.Stack, Length: j.dimensions[0].length()}
	for _, i := range j.order {
		j.Request.Joined.Inputs = append(j.Request.Joined.Inputs, j.Inputs[i])
	}
	if err := j.writeStructure(ctx); err != nil {
		return err
	}
	j.addSources()
	j.noteAttributes()
	return nil
}

// Close closes the inputs that are open, and the structure.
func (j *Join) Close() {
	j.pool.close()
	if j.structure != nil {
		_ = j.structure.Close() // nothing in it is needed
	}
}

// CheckCount refuses a number of inputs that no join takes.
func CheckCount(inputs int) error {
	switch {
	case inputs == 0:
		return errors.New("there is no input to join")
	case inputs > MaxInputs:
		return fmt.Errorf("a join takes at most %s inputs; join them in parts, and then join the parts", units.Count(MaxInputs))
	}
	return nil
}

// findInputs records the state of each input, before any is read.
func (j *Join) findInputs() error {
	if err := CheckCount(len(j.Inputs)); err != nil {
		return err
	}
	seen := map[[2]uint64]bool{}
	var repeated []string
	for _, name := range j.Inputs {
		in, err := rewrite.InputAt(name)
		if err != nil {
			return err
		}
		j.inputs = append(j.inputs, in)
		stat := in.State.Sys().(*syscall.Stat_t)
		identity := [2]uint64{stat.Dev, stat.Ino}
		if seen[identity] {
			repeated = append(repeated, name)
		}
		seen[identity] = true
	}
	if len(repeated) > 0 {
		j.Request.Warnings = append(j.Request.Warnings,
			"some files are among the inputs more than once, and their values are repeated: "+someOf(repeated))
	}
	return nil
}

func (j *Join) note(format string, args ...any) {
	j.Request.Notes = append(j.Request.Notes, fmt.Sprintf(format, args...))
}

// axisName returns the name of the axis, or its number if it has none.
func (j *Join) axisName() string { return cmp.Or(j.dimensions[0].name, j.Axis) }

// mismatch returns the error for two inputs that cannot be joined because of an object.
func (j *Join) mismatch(first, second int, path string, why error) error {
	return fmt.Errorf("%s and %s cannot be joined because of %s: %w", j.Inputs[first], j.Inputs[second], path, why)
}

// blame puts an input's name in front of an error. A nil error stays nil.
func (j *Join) blame(input int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", j.Inputs[input], err)
}

// putInOrder orders the inputs by the first coordinate of the axis, or else as they were given. The groups of a netCDF
// file may each have a dimension of the axis's name, and then their coordinates must agree on the order.
func (j *Join) putInOrder() error {
	var leading *dimension
	for _, d := range j.dimensions {
		if d.spans == nil {
			continue
		}
		order, gaps, err := cf.Order(d.spans)
		if conflict, ok := errors.AsType[*cf.Conflict](err); ok {
			return j.mismatch(conflict.First, conflict.Second, d.coordinate.path, conflict.Err)
		}
		if err != nil {
			return err
		}
		if leading == nil {
			leading = d
			j.order = order
		}
		if !slices.Equal(d.withValues(order), d.withValues(j.order)) {
			return fmt.Errorf("%s and %s put the inputs in different orders", leading.coordinate.path, d.coordinate.path)
		}
		j.noteGaps(d, gaps)
	}
	if leading == nil {
		for i := range j.Inputs {
			j.order = append(j.order, i)
		}
	}
	if !slices.IsSorted(j.order) {
		j.note("The inputs are put in the order of %s, which begins in %s.", leading.coordinate.path, j.Inputs[j.order[0]])
	}
	for _, d := range j.dimensions {
		d.offsets = []int64{0}
		for _, i := range j.order {
			d.offsets = append(d.offsets, d.length()+d.lengths[i])
		}
	}
	return nil
}

func (j *Join) noteGaps(d *dimension, gaps []cf.Gap) {
	const shown = 10
	for _, gap := range gaps[:min(len(gaps), shown)] {
		j.note("%s has a gap between %s and %s: the next value is %.3g steps away.",
			d.coordinate.path, j.Inputs[gap.Before], j.Inputs[gap.After], gap.Steps)
	}
	if len(gaps) > shown {
		j.note("%s has %s.", d.coordinate.path, units.Plural(len(gaps)-shown, "more gap"))
	}
}
