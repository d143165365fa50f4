package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// This file names the axes of a dataset, and chooses the units for those of a chart.

// axisNames returns a name for each of the subject's axes, or nil if none has one of its own.
func axisNames(s record.Subject) []string {
	if len(s.Axes) != len(s.Shape) || strings.Join(s.Axes, "") == "" {
		return nil
	}
	names := slices.Clone(s.Axes)
	for a, name := range names {
		if name == "" {
			names[a] = fmt.Sprintf("axis %d", a+1)
		}
	}
	return names
}

// axisOrder returns a sentence on the order of a chunk's extents, or "" if the axes have no names.
func axisOrder(s record.Subject) string {
	names := axisNames(s)
	if len(names) < 2 {
		return ""
	}
	return "A chunk's extents are those of " + doc.List(names) + "."
}

// patternTitle names a pattern by what its box takes of each axis, where the axes have names.
func patternTitle(s record.Subject, p record.Pattern) string {
	names := axisNames(s)
	box, ok := firstBox(s.Dataset(), p.Pattern)
	if names == nil || !ok {
		return view.PatternName(p)
	}
	var extents []string
	for a, name := range names {
		extent := box.Count[a] * box.Block[a]
		if extent == s.Shape[a] && extent > 1 {
			extents = append(extents, name+"=all")
		} else {
			extents = append(extents, fmt.Sprintf("%s=%d", name, extent))
		}
	}
	title := p.Op + " " + strings.Join(extents, ", ")
	if _, options, found := strings.Cut(strings.TrimSpace(p.Pattern), " "); found {
		title += " (" + options + ")"
	}
	return title
}

// A unit is a multiple of a second or a byte.
type unit struct {
	name string
	size float64
}

var (
	timeUnits = []unit{{"us", 1e-6}, {"ms", 1e-3}, {"seconds", 1}, {"hours", 3600}}
	byteUnits = []unit{{"bytes", 1}, {"KiB", units.KiB}, {"MiB", units.MiB}, {"GiB", units.GiB}, {"TiB", 1 << 40}}
)

// unitFor returns the largest of the units that some value reaches.
func unitFor(choices []unit, values []float64) unit {
	chosen := choices[0]
	for _, u := range choices {
		if slices.ContainsFunc(values, func(v float64) bool { return v >= u.size }) {
			chosen = u
		}
	}
	return chosen
}
