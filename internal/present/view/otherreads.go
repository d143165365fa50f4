package view

import (
	"fmt"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// WorstPrice returns a sentence on the plain read that a candidate's layout slows most, or "" if it clearly slows none.
func WorstPrice(s record.Subject, c *record.Candidate) string {
	worst, found := record.WorstRead(c.OtherReads)
	if !found {
		return ""
	}
	return fmt.Sprintf("Reading %s becomes %s as slow (from %s to %s, by the model).", OtherReadName(s, worst),
		units.Times(worst.Slowdown()), units.Seconds(worst.BeforeSeconds), units.Seconds(worst.AfterSeconds))
}

// OtherReadName names what a plain read takes, with the axis's name if it has one, and otherwise as an index.
func OtherReadName(s record.Subject, r record.OtherRead) string {
	if r.Kind == record.WholeRead || r.Axis < 0 || r.Axis >= len(s.Shape) {
		return "the whole dataset"
	}
	name := ""
	if len(s.Axes) == len(s.Shape) {
		name = s.Axes[r.Axis]
	}
	switch {
	case r.Kind == record.LineRead && name != "":
		return "one point along all of " + name
	case r.Kind == record.LineRead:
		return "one line " + indexText(len(s.Shape), r.Axis, ":", "i")
	case len(s.Shape) == 1:
		return "one element"
	case strings.EqualFold(name, "time"):
		return "one time step"
	case name != "":
		return "one slice at a fixed " + name
	case len(s.Shape) == 2 && r.Axis == 0:
		return "one row"
	case len(s.Shape) == 2:
		return "one column"
	}
	return "one slice " + indexText(len(s.Shape), r.Axis, "i", ":")
}

// indexText returns a NumPy index that has one text on the axis, and another everywhere else.
func indexText(rank, axis int, on, elsewhere string) string {
	return "[" + strings.Repeat(elsewhere+",", axis) + on + strings.Repeat(","+elsewhere, rank-axis-1) + "]"
}
