package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// This file has what differs in the program for a new dataset that is written by appending.

// appendAxis returns the one axis along which all writes extend the dataset, while they cover the others whole.
func appendAxis(e *record.Explanation) (axis int, found bool) {
	if !e.Subject.Extendable {
		return 0, false
	}
	for _, written := range e.Patterns {
		if written.Op != record.Write {
			continue
		}
		p, _, err := plan.ParseFor(written.Pattern, e.Subject.Dataset())
		if err != nil || p.Walk != plan.Sweep || len(p.Box) != len(e.Subject.Shape) {
			return 0, false
		}
		for a, length := range p.Box {
			if length == plan.Whole || length >= e.Subject.Shape[a] {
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
