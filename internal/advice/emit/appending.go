package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// This file has what differs in the program for a new dataset that is written by appending.

func appendAxis(e *record.Explanation) (axis int, found bool) {
	var writes []string
	for _, p := range e.Patterns {
		if p.Op == record.Write {
			writes = append(writes, p.Pattern)
		}
	}
	return AppendAxis(e.Subject.Dataset(), writes)
}

// AppendAxis returns the one axis along which all the patterns extend a dataset, while they cover the others whole.
// The code for such a dataset creates it empty.
func AppendAxis(d storage.Dataset, writes []string) (axis int, found bool) {
	if !d.Extendable {
		return 0, false
	}
	for _, text := range writes {
		p, _, err := plan.ParseFor(text, d)
		if err != nil || p.Walk != plan.Sweep || len(p.Box) != len(d.Shape) {
			return 0, false
		}
		for a, length := range p.Box {
			if length == plan.Whole || length >= d.Shape[a] {
				continue
			}
			if found && a != axis {
				return 0, false
			}
			axis, found = a, true
		}
	}
	return axis, found
}

// firstShape returns the shape with which the dataset is created.
func (f fix) firstShape() []int64 {
	shape := slices.Clone(f.subject.Shape)
	if f.appends {
		shape[f.axis] = 0
	}
	return shape
}

// limits returns the greatest length of each axis, with a form's word for an unlimited one.
// HDF5 refuses a chunk that is longer than a limited axis.
func (f fix) limits(unlimited string) (words []string) {
	for a, length := range f.subject.Shape {
		if !f.appends || a == f.axis || a < len(f.Chunk) && f.Chunk[a] > length {
			words = append(words, unlimited)
		} else {
			words = append(words, fmt.Sprint(length))
		}
	}
	return words
}

// reversedLimits returns the limits for a language that lists the axes in reverse.
func (f fix) reversedLimits(unlimited string) []string {
	words := f.limits(unlimited)
	slices.Reverse(words)
	return words
}

// howToFill returns the comment that says where the values go, which for appending is the given one.
func (f fix) howToFill(variable, appending string) string {
	if f.appends {
		return appending
	}
	return "Write your values to " + variable + " here."
}

// pythonAppend returns the statement that writes block after the first n elements of the growing axis.
func (f fix) pythonAppend() string {
	return fmt.Sprintf("data[%sn:n + block.shape[%d]] = block", strings.Repeat(":, ", f.axis), f.axis)
}

func (f fix) h5pyAppend() string {
	return fmt.Sprintf(`To append an array called block:
    #   n = data.shape[%[1]d]
    #   data.resize(n + block.shape[%[1]d], axis=%[1]d)
    #   %s`, f.axis, f.pythonAppend())
}

func (f fix) netCDF4Append() string {
	return fmt.Sprintf("n = data.shape[%d]; %s", f.axis, f.pythonAppend())
}

// tupleOf returns words as a tuple of Python or Julia.
func tupleOf(words []string) string {
	if len(words) == 1 {
		return "(" + words[0] + ",)"
	}
	return "(" + strings.Join(words, ", ") + ")"
}
