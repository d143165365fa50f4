package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

// ParseFor reads a pattern for a dataset. Beside the box that Parse reads, it takes a NumPy
// index ("tas[:,10,20]"), axes by name ("time=:,lat=1") and a size in bytes ("4K"). The
// pattern's String is plain text for Parse. The warnings tell of text that may not mean what
// its author thinks.
func ParseFor(text string, d storage.Dataset) (p Pattern, warnings []string, err error) {
	if err := d.Validate(); err != nil {
		return Pattern{}, nil, err
	}
	named, rest := cutNamed(text, d.Axes)
	box, options := splitOptions(rest)
	if err := p.parseOptions(options); err != nil {
		return Pattern{}, nil, err
	}
	box = strings.TrimRight(strings.TrimSpace(box), ";")
	switch {
	case named != nil && strings.Trim(box, ", ") != "":
		err = fmt.Errorf("%q follows the axes and is not an option; name every axis that you give", box)
	case named != nil:
		p.Box, err = namedExtents(named, d, make([]int64, len(d.Shape)))
	case isIndex(box):
		warnings, err = p.setIndex(box, d.Shape)
	case units.InBytes(box):
		err = p.setBytes(box, d)
	default:
		err = p.setBox(box)
	}
	if err != nil {
		return Pattern{}, nil, err
	}
	return p, warnings, nil
}

// Rank returns the number of axes that a pattern or a list of extents is written for, or 0 if
// it does not tell.
func Rank(text string) int {
	box, _ := splitOptions(text)
	if isIndex(box) {
		_, items := splitIndex(box)
		return len(items)
	}
	var p Pattern
	if units.InBytes(box) || p.parseBox(box) != nil {
		return 0
	}
	return len(p.Box)
}

// Sized reports whether the box of a pattern, or a list of extents, is a size in bytes.
func Sized(text string) bool {
	box, _ := splitOptions(text)
	return units.InBytes(box)
}

// setBox reads a plain box. It refuses numbers in square brackets, which could also be a NumPy index.
func (p *Pattern) setBox(text string) error {
	text = strings.TrimSpace(text)
	if units.InBytes(text) {
		return fmt.Errorf("%s is a size in bytes, which needs a dataset to become a selection", text)
	}
	if strings.HasPrefix(text, "[") && strings.ContainsAny(text, "0123456789") {
		items, err := units.SplitList(text)
		if err != nil {
			return err
		}
		return fmt.Errorf("%s could be a shape or a NumPy index; write '%s' for selections of that shape, "+
			"or 'd[%[2]s]' for the index", text, strings.Join(items, ","))
	}
	return p.parseBox(text)
}

// setBytes sets the box to the largest that is contiguous in storage order and within the size in text.
func (p *Pattern) setBytes(text string, d storage.Dataset) error {
	bytes, err := parseBytes(text, d.Type)
	if err != nil {
		return err
	}
	p.Box = Sequential(d, bytes).Box
	if p.Step == nil && p.Walk == Random { // any other walk steps by the box as it is
		p.Step = resolveWhole(p.Box, d.Shape)
	}
	return nil
}

// parseBytes reads a size that holds at least one element.
func parseBytes(text string, t storage.Type) (int64, error) {
	bytes, err := units.ParseSize(text)
	if err == nil && bytes < t.Size {
		return 0, fmt.Errorf("it is less than one element, which has %s", units.Plural(t.Size, "byte"))
	}
	return bytes, err
}

// resolveWhole returns extents with the length of its axis in place of each Whole.
func resolveWhole(extents, shape []int64) []int64 {
	extents = slices.Clone(extents)
	for a, extent := range extents {
		if extent == Whole {
			extents[a] = shape[a]
		}
	}
	return extents
}

// ParseShape reads the extents of a dataset with d's type: a list, a size in bytes, which is one
// axis, or some of d's axes by name, while the others keep their length.
func ParseShape(text string, d storage.Dataset) ([]int64, error) {
	if !units.InBytes(text) {
		return parseExtents(text, d, d.Shape)
	}
	bytes, err := parseBytes(text, d.Type)
	if err != nil {
		return nil, err
	}
	return []int64{bytes / d.Type.Size}, nil
}

// ParseChunk reads a chunk for d: a list of extents, where : is a whole axis; a size in bytes, which is
// at most that much in storage order; or axes by name, such as "time=365,lat=8". An axis that is not
// named keeps the extent of d's chunk, or is whole if d has none. If d is extendable, a size may reach
// past its first axis.
func ParseChunk(text string, d storage.Dataset) ([]int64, error) {
	limits := d.Shape
	if d.Extendable {
		limits = slices.Repeat([]int64{-1}, len(d.Shape))
	}
	return ParseChunkWithin(text, d, limits)
}

// ParseChunkWithin is ParseChunk for a dataset that can grow to the given length on each axis, or without
// end where that is negative.
func ParseChunkWithin(text string, d storage.Dataset, limits []int64) ([]int64, error) {
	var whole Pattern
	if strings.Contains(text, ":") && whole.parseBox(text) == nil && len(whole.Box) == len(d.Shape) {
		return resolveWhole(whole.Box, d.Shape), nil
	}
	if !units.InBytes(text) {
		base := d.Chunk
		if len(d.Chunk) != len(d.Shape) {
			base = d.Shape
		}
		return parseExtents(text, d, base)
	}
	bytes, err := parseBytes(text, d.Type)
	if err != nil {
		return nil, err
	}
	return chunkOfSize(d, limits, bytes), nil
}

// chunkOfSize returns a chunk of at most the given bytes. It covers the present shape in storage order.
// Any room that is left goes to the axes that can grow, the empty ones first.
func chunkOfSize(d storage.Dataset, limits []int64, bytes int64) []int64 {
	var empty, filled []int
	d.Shape = slices.Clone(d.Shape)
	for a, length := range d.Shape {
		d.Shape[a] = max(length, 1)
		if length == 0 {
			empty = append(empty, a)
		} else {
			filled = append(filled, a)
		}
	}
	d.Chunk = resolveWhole(Sequential(d, bytes).Box, d.Shape)
	if !slices.Equal(d.Chunk, d.Shape) {
		return d.Chunk
	}
	for _, a := range slices.Concat(empty, filled) {
		extent := bytes / (d.ChunkBytes() / d.Chunk[a])
		if limits[a] >= 0 {
			extent = min(extent, limits[a])
		}
		d.Chunk[a] = max(d.Chunk[a], extent)
	}
	return d.Chunk
}

// parseExtents reads a list, or axes by name with the others as they are in base.
func parseExtents(text string, d storage.Dataset, base []int64) ([]int64, error) {
	if !strings.Contains(text, "=") {
		return units.ParseList(text, 1)
	}
	named, err := parseNamed(text)
	if err != nil {
		return nil, err
	}
	extents, err := namedExtents(named, d, slices.Clone(base))
	return resolveWhole(extents, d.Shape), err
}

// parseNamed reads a list in which every axis is named, such as "time=365,lat=8".
func parseNamed(text string) (named []option, err error) {
	for text = strings.Trim(text, "(){}[] "); text != ""; {
		match := namedAxis.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("%q has no name; name every axis that you give, as in time=365,lat=8", text)
		}
		named = append(named, option{name: match[1], value: match[2]})
		text = text[len(match[0]):]
	}
	return named, nil
}

// ChunkAxes returns the axes that a text for ParseChunk names, and nil for any other kind of text.
func ChunkAxes(text string) (axes []string) {
	named, _ := parseNamed(text)
	for _, axis := range named {
		axes = append(axes, axis.name)
	}
	return axes
}

// namedAxis matches a name, its value, and what separates them from the next.
var namedAxis = regexp.MustCompile(`^\s*([^\s=,;:\[\]][^=,;:\[\]]*?)\s*=\s*([^\s,;]*)([\s,;]*)`)

// cutNamed splits a pattern into the axes that it names at its start, and the rest. Before the first space, a
// name that is both an axis and an option, such as step, means the axis.
func cutNamed(text string, axes []string) (named []option, rest string) {
	firstWord := true
	for {
		match := namedAxis.FindStringSubmatch(text)
		if match == nil {
			return named, text
		}
		name := match[1]
		isAxis := slices.Contains(axes, name)
		isOption := slices.Contains(optionNames, strings.ToLower(name))
		startsWithBox := strings.ContainsAny(name[:1], "0123456789.({") || strings.ContainsAny(name, " \t\r\n")
		switch {
		case isAxis && (firstWord || !isOption):
		case isOption, startsWithBox:
			return named, text
		}
		named = append(named, option{name: name, value: match[2]})
		text = text[len(match[0]):]
		firstWord = firstWord && strings.TrimSpace(match[3]) == match[3]
	}
}

// namedExtents sets the named axes in extents. A colon gives Whole.
func namedExtents(named []option, d storage.Dataset, extents []int64) (_ []int64, err error) {
	for i, axis := range named {
		if !slices.Contains(d.Axes, axis.name) || len(d.Axes) != len(extents) {
			return nil, unknownAxis(axis.name, d.Axes)
		}
		if slices.ContainsFunc(named[:i], func(o option) bool { return o.name == axis.name }) {
			return nil, fmt.Errorf("%s is given twice; keep one", axis.name)
		}
		extent := int64(Whole)
		if axis.value != ":" {
			extent, err = parsePositive(axis.value)
		}
		if err != nil {
			return nil, fmt.Errorf("%s=%s: %w; an axis takes a length, or : for all of it, and not a position",
				axis.name, axis.value, err)
		}
		for a, name := range d.Axes {
			if name == axis.name {
				extents[a] = extent
			}
		}
	}
	return extents, nil
}

// unknownAxis returns the error for a name that is not among the dataset's axes.
func unknownAxis(name string, axes []string) error {
	names := slices.DeleteFunc(slices.Clone(axes), func(axis string) bool { return axis == "" })
	if len(names) == 0 {
		return errors.New("this dataset's axes have no names; give an extent for each axis, in order, as in 1,180,360")
	}
	return fmt.Errorf("no axis is called %q; choose from %s", name, strings.Join(names, ", "))
}
